//! Takes a webhook in: verify, claim, answer. Everything else is left to the workers.

use changegraph_adapters::{Headers, Signature, Verifier, installation_of};
use changegraph_domain::{ConnectionId, GitHubAppId, Provider, TenantId};
use changegraph_scrub::scrub;
use changegraph_store::{Claim, NewDelivery};
use chrono::Utc;
use secrecy::SecretString;

use crate::{App, Error, Result};

pub fn webhook_path(connection: ConnectionId) -> String {
    format!("/webhooks/{connection}")
}

/// A request to a known connection that carries a signature, and whose body is worth reading.
pub struct Intake {
    recipient: Recipient,
    provider: Provider,
    secret: SecretString,
    overlapping_secrets: Vec<SecretString>,
    signature: Signature,
}

enum Recipient {
    Connection(TenantId, ConnectionId),
    /// The installation in the signed body selects the connection.
    App(GitHubAppId),
}

impl Intake {
    pub fn provider(&self) -> Provider {
        self.provider
    }

    /// Tells whether a large body is worth bringing into memory.
    pub fn verifier(&self) -> Verifier<'_> {
        self.signature.verifier([&self.secret].into_iter().chain(&self.overlapping_secrets))
    }
}

impl App {
    /// `path` ends with a connection's ID, or with a GitHub App's.
    pub async fn intake(
        &self,
        path: ConnectionId,
        headers: &(impl Headers + Sync),
    ) -> Result<Intake> {
        let (recipient, provider, (secret, overlapping_secrets)) =
            match self.store.endpoint(path).await? {
                Some(endpoint) => {
                    let open = |sealed: &Vec<u8>| self.key.open(sealed, path.uuid());
                    let overlapping =
                        endpoint.overlapping_secrets.iter().map(open).collect::<Result<_>>()?;
                    let secrets = (open(&endpoint.sealed_secret)?, overlapping);
                    (Recipient::Connection(endpoint.tenant, path), endpoint.provider, secrets)
                }
                None => {
                    let id = GitHubAppId::from(path.uuid());
                    let app = self.github_app_with_id(id).await?;
                    let app = app.ok_or_else(|| Error::NotFound(format!("connection {path}")))?;
                    (Recipient::App(id), Provider::GitHub, app.webhook_secrets())
                }
            };
        let signature = Signature::from_headers(provider, headers, Utc::now())?;
        Ok(Intake { recipient, provider, secret, overlapping_secrets, signature })
    }

    /// Once this returns `Ok`, the delivery is on disk, unless it is for an App's installation that
    /// has no tenant. Binding that recovers it.
    pub async fn receive(
        &self,
        intake: Intake,
        headers: &(impl Headers + Sync),
        body: &[u8],
    ) -> Result<Claim> {
        let verify = |secret| intake.signature.verify(secret, headers, body);
        let envelope = verify(&intake.secret).or_else(|refusal| {
            intake.overlapping_secrets.iter().find_map(|it| verify(it).ok()).ok_or(refusal)
        })?;
        let Some((tenant, connection)) = self.route(intake.recipient, body).await? else {
            return Ok(Claim::First);
        };
        let delivery = NewDelivery {
            connection,
            claim: &envelope.claim,
            claim_lifetime: envelope.claim_lifetime,
            // No signature covers the header, and dead letters show it.
            event: &scrub(&envelope.event),
            origin: envelope.origin.as_deref(),
            body,
        };
        let mut tx = self.store.begin(tenant).await?;
        let claim = tx.claim(&delivery).await?;
        tx.commit().await?;
        self.inbox_filled.notify_one();
        Ok(claim)
    }

    async fn route(&self, to: Recipient, body: &[u8]) -> Result<Option<(TenantId, ConnectionId)>> {
        match to {
            Recipient::Connection(tenant, connection) => Ok(Some((tenant, connection))),
            Recipient::App(app) => {
                let Some(installation) = installation_of(body) else { return Ok(None) };
                let bound = self.store.bindings(app, Some(installation)).await?.pop();
                Ok(bound.map(|it| (it.tenant, it.connection)))
            }
        }
    }
}
