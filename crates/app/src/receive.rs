//! Takes a webhook in: verify, claim, answer. Everything else is left to the workers.

use changegraph_adapters::{Headers, Signature};
use changegraph_domain::{ConnectionId, TenantId};
use changegraph_scrub::scrub;
use changegraph_store::{Claim, NewDelivery};
use secrecy::SecretString;

use crate::{App, Error, Result};

pub fn webhook_path(connection: ConnectionId) -> String {
    format!("/webhooks/{connection}")
}

/// A request to a known connection that carries a signature, and whose body is worth reading.
pub struct Intake {
    tenant: TenantId,
    connection: ConnectionId,
    secret: SecretString,
    signature: Signature,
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
        Ok(Intake {
            tenant: endpoint.tenant,
            connection,
            signature: Signature::from_headers(endpoint.provider, headers)?,
            secret: self.key.open(&endpoint.sealed_secret, connection.uuid())?,
        })
    }

    /// Once this returns `Ok`, the delivery is on disk.
    pub async fn receive(
        &self,
        intake: Intake,
        headers: &(impl Headers + Sync),
        body: &[u8],
    ) -> Result<Claim> {
        let envelope = intake.signature.verify(&intake.secret, headers, body)?;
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
