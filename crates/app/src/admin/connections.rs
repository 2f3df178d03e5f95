//! A tenant's webhook endpoints, and their secrets.

use changegraph_domain::{Actor, ConnectionId, Environment, Provider, Time};
use changegraph_store::{Connection, Tx};
use chrono::TimeDelta;
use secrecy::{ExposeSecret, SecretString};
use uuid::Uuid;

use crate::ingest::sync::drop_mirrors;
use crate::ttl_cache::until_forgotten;
use crate::{App, Error, Result};

impl App {
    /// `watched_environments` are the non-production ones whose failures open incidents too.
    pub async fn add_connection(
        &self,
        actor: Actor,
        provider: Provider,
        secret: &SecretString,
        watched_environments: Vec<Environment>,
    ) -> Result<Connection> {
        let id = ConnectionId::from(Uuid::new_v4());
        let connection = Connection { id, provider, watched_environments, last_delivery_at: None };
        let mut tx = self.begin(actor).await?;
        tx.add_connection(&connection, &self.seal_webhook_secret(secret, &connection)?).await?;
        tx.commit().await?;
        Ok(connection)
    }

    pub async fn connections(&self, actor: Actor) -> Result<Vec<Connection>> {
        Ok(self.begin(actor).await?.connections().await?)
    }

    /// Earlier secrets are accepted for at most `overlap` more. With no `secret`, only that changes.
    /// Returns when the overlap ends, unless it has.
    pub async fn set_connection_secret(
        &self,
        actor: Actor,
        id: ConnectionId,
        secret: Option<&SecretString>,
        overlap: TimeDelta,
    ) -> Result<Option<Time>> {
        let mut tx = self.begin(actor).await?;
        let connection = existing(&mut tx, id).await?;
        if let Some(secret) = secret {
            let sealed = self.seal_webhook_secret(secret, &connection)?;
            tx.retire_secret(id, overlap).await?;
            tx.set_connection_secret(id, Some(&sealed)).await?;
        }
        let end = tx.limit_overlap(id, overlap).await?;
        tx.commit().await?;
        until_forgotten().await;
        Ok(end)
    }

    pub async fn remove_connection(&self, actor: Actor, id: ConnectionId) -> Result<()> {
        self.remove_api_credentials(actor, id).await?;
        let mut tx = self.begin_remapping(actor.tenant).await?;
        tx.set_connection_secret(id, None).await?;
        tx.unbind(id).await?;
        drop_mirrors(&mut tx, id).await?;
        tx.limit_overlap(id, TimeDelta::zero()).await?;
        tx.commit().await?;
        until_forgotten().await;
        Ok(())
    }

    fn seal_webhook_secret(&self, secret: &SecretString, of: &Connection) -> Result<Vec<u8>> {
        check_secret(secret)?;
        let scheme = changegraph_sources::find(of.provider)?.profile().scheme;
        scheme.check_secret(secret).map_err(|error| Error::Invalid(error.to_string()))?;
        self.key.seal(secret, of.id.uuid())
    }
}

pub(super) async fn existing(tx: &mut Tx, id: ConnectionId) -> Result<Connection> {
    let found = tx.connections().await?.into_iter().find(|connection| connection.id == id);
    found.ok_or_else(|| Error::NotFound(format!("connection {id} in this tenant")))
}

pub(crate) fn check_secret(secret: &SecretString) -> Result<()> {
    if secret.expose_secret().trim().is_empty() {
        return Err(Error::Invalid(
            "the webhook secret is empty, so anyone could sign with it".to_owned(),
        ));
    }
    Ok(())
}
