//! Finds the one delivery that trips a bug, so that it becomes a dead letter and blocks no other.

mod taster;

use std::sync::Arc;

use changegraph_domain::TenantId;
use changegraph_scrub::scrub;
use changegraph_store::Error as StoreError;
use taster::Taster;
pub use taster::taste_deliveries;
use tokio::task::spawn_blocking;

use crate::apply::{BATCH_BYTES, BATCH_DELIVERIES};
use crate::supervise::catch_panic;
use crate::{App, Error, Result};

impl App {
    /// Applies a batch. One that fails as a whole, through no fault of the database, is gone through
    /// one by one up to its first culprit.
    pub(crate) async fn apply_or_isolate(&self, tenant: TenantId) -> Result<bool> {
        if let Ok(progressed) = self.try_batch(tenant, BATCH_DELIVERIES).await? {
            return Ok(progressed);
        }
        for _ in 0..BATCH_DELIVERIES {
            let Some(oldest) = self.oldest_delivery(tenant).await? else { break };
            match self.try_batch(tenant, 1).await? {
                Ok(true) => {}
                Ok(false) => break,
                Err(cause) => {
                    return self.set_aside(tenant, oldest, 1, &cause).await.map(|()| true);
                }
            }
        }
        Ok(true)
    }

    /// Nothing can catch a stack overflow or a lack of memory. If a delivery ended the last worker
    /// that way, it is in some tenant's next batch, so another process reads those first.
    pub(crate) async fn set_aside_fatal_deliveries(&self) -> Result<()> {
        let mut taster = Taster::new(Arc::clone(&self.taster));
        for tenant in self.store.tenants_with_deliveries().await? {
            let mut tx = self.store.begin(tenant).await?;
            let deliveries = tx.pending_deliveries(BATCH_DELIVERIES, BATCH_BYTES).await?;
            drop(tx);
            let tasted = spawn_blocking(move || (taster.fatal_among(&deliveries), taster)).await;
            let Ok((fatal, used)) = tasted else { break };
            taster = used;
            for (id, cause) in fatal {
                self.set_aside(tenant, id, BATCH_DELIVERIES, &cause).await?;
            }
        }
        Ok(())
    }

    /// The inner error is the fault of something in the batch.
    async fn try_batch(
        &self,
        tenant: TenantId,
        limit: i64,
    ) -> Result<std::result::Result<bool, String>> {
        match catch_panic(self.apply_batch(tenant, limit)).await {
            Ok(Err(Error::Store(error @ (StoreError::Refused(_) | StoreError::Exists)))) => {
                Ok(Err(error.to_string()))
            }
            Ok(applied) => applied.map(Ok),
            Err(message) => Ok(Err(format!("applying it panicked: {message}"))),
        }
    }

    async fn oldest_delivery(&self, tenant: TenantId) -> Result<Option<i64>> {
        let oldest = self.store.begin(tenant).await?.pending_deliveries(1, BATCH_BYTES).await?;
        Ok(oldest.first().map(|it| it.id))
    }

    /// Leaves a delivery alone that is no longer `among` the oldest: another worker has been at it.
    async fn set_aside(&self, tenant: TenantId, id: i64, among: i64, cause: &str) -> Result<()> {
        let mut tx = self.store.begin(tenant).await?;
        tx.lock_graph().await?;
        if tx.pending_deliveries(among, BATCH_BYTES).await?.iter().any(|it| it.id == id) {
            let cause = scrub(cause);
            tracing::error!(%tenant, delivery = id, %cause, "a delivery became a dead letter");
            tx.mark_dead(id, &cause).await?;
        }
        Ok(tx.commit().await?)
    }
}
