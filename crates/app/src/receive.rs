//! Takes a webhook in: verify, claim, answer. Everything else is left to the workers.

use changegraph_adapters::{Headers, Signature};
use changegraph_domain::{ConnectionId, Provider, TenantId};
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
    tenant: TenantId,
    connection: ConnectionId,
    provider: Provider,
    secret: SecretString,
    overlapping_secrets: Vec<SecretString>,
    signature: Signature,
}

impl Intake {
    pub fn provider(&self) -> Provider {
        self.provider
    }
}

impl App {
    pub async fn intake(
        &self,
        connection: ConnectionId,
        headers: &(impl Headers + Sync),
    ) -> Result<Intake> {
        let endpoint = self.store.endpoint(connection).await?;
        let endpoint =
            endpoint.ok_or_else(|| Error::NotFound(format!("connection {connection}")))?;
        let open = |sealed: &Vec<u8>| self.key.open(sealed, connection.uuid());
        Ok(Intake {
            tenant: endpoint.tenant,
            connection,
            provider: endpoint.provider,
            signature: Signature::from_headers(endpoint.provider, headers, Utc::now())?,
            secret: open(&endpoint.sealed_secret)?,
            overlapping_secrets: endpoint
                .overlapping_secrets
                .iter()
                .map(open)
                .collect::<Result<_>>()?,
        })
    }

    /// Once this returns `Ok`, the delivery is on disk.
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
        let delivery = NewDelivery {
            connection: intake.connection,
            claim: &envelope.claim,
            claim_lifetime: envelope.claim_lifetime,
            // No signature covers the header, and dead letters show it.
            event: &scrub(&envelope.event),
            origin: envelope.origin.as_deref(),
            body,
        };
        let mut tx = self.store.begin(intake.tenant).await?;
        let claim = tx.claim(&delivery).await?;
        tx.commit().await?;
        self.inbox_filled.notify_one();
        Ok(claim)
    }
}
