//! What the operator does with a connection's API access.

use changegraph_domain::{Actor, ConnectionId};
use changegraph_sources::api::Credentials;
use changegraph_store::{Job, SyncProgress, Tx};
use chrono::TimeDelta;
use tokio_util::sync::CancellationToken;

use crate::admin::connections::existing;
use crate::ingest::remapping::rank_all_again;
use crate::ingest::sync::{first_steps, import, reconcile_if_due};
use crate::{App, Result};

/// How far back an import reaches, unless the operator says otherwise.
pub const IMPORT_DAYS: u16 = 30;

impl App {
    /// Sets or replaces the credentials, ends any refusal, and begins to import `history`.
    pub async fn set_api_credentials(
        &self,
        actor: Actor,
        id: ConnectionId,
        credentials: &Credentials,
        history: TimeDelta,
    ) -> Result<()> {
        let mut tx = self.begin_remapping(actor.tenant).await?;
        let provider = existing(&mut tx, id).await?.provider;
        let was_refused = is_refused(&mut tx, id).await?;
        tx.set_api_access(id, &self.seal_credentials(actor.tenant, id, credentials)?, history)
            .await?;
        import(&mut tx, id, &first_steps(provider, None)).await?;
        finish(tx, was_refused).await
    }

    /// From now on the connection makes no API calls. What it fetched stays.
    pub async fn remove_api_credentials(&self, actor: Actor, id: ConnectionId) -> Result<()> {
        let mut tx = self.begin_remapping(actor.tenant).await?;
        existing(&mut tx, id).await?;
        let was_refused = is_refused(&mut tx, id).await?;
        tx.remove_api_access(id).await?;
        finish(tx, was_refused).await
    }

    /// One for each connection that has credentials.
    pub async fn sync_progress(&self, actor: Actor) -> Result<Vec<SyncProgress>> {
        Ok(self.begin(actor).await?.sync_progress().await?)
    }

    /// Begins a round of reconciliation, and makes what has failed due again.
    pub async fn request_sync(&self, actor: Actor, id: ConnectionId) -> Result<()> {
        let mut tx = self.begin_remapping(actor.tenant).await?;
        if let Some(access) = tx.api_access(id).await? {
            reconcile_if_due(&mut tx, &access, TimeDelta::zero()).await?;
            tx.retry_steps(id).await?;
            tx.enqueue([Job::SyncConnection(id)], TimeDelta::zero()).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Runs some of a connection's steps in this process, if any are due and no worker has them.
    pub async fn help_to_sync(
        &self,
        actor: Actor,
        id: ConnectionId,
        stop: &CancellationToken,
    ) -> Result<()> {
        self.run_if_free(actor.tenant, Job::SyncConnection(id), stop).await
    }
}

async fn is_refused(tx: &mut Tx, id: ConnectionId) -> Result<bool> {
    Ok(tx.api_access(id).await?.is_some_and(|access| access.refusal.is_some()))
}

/// A refusal is part of every incident's evidence.
async fn finish(mut tx: Tx, ends_refusal: bool) -> Result<()> {
    if ends_refusal {
        rank_all_again(&mut tx).await?;
    }
    Ok(tx.commit().await?)
}
