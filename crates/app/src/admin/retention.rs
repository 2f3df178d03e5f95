//! Erases what is kept only for a while. Nothing that a ranking reads is among it.

use std::time::Duration;

use changegraph_domain::TenantId;
use changegraph_store::Perishable;
use chrono::TimeDelta;
use tokio::time::sleep;

use crate::{App, Result};

const EVERY: Duration = Duration::from_secs(600);
/// Small enough that no webhook or ranking waits behind one.
const BATCH: u32 = 500;
const KEEP_SYNC_MEMORY: TimeDelta = TimeDelta::days(30);
const KEEP_HELD_DELIVERIES: TimeDelta = TimeDelta::days(7);
const KEEP_WORKFLOW_RUNS: TimeDelta = TimeDelta::days(30);
const KEEP_NOTIFICATIONS: TimeDelta = TimeDelta::days(7);

/// The periods that the operator chooses.
#[derive(Debug, Clone, Copy)]
pub struct Retention {
    pub bodies: TimeDelta,
    pub analyses: TimeDelta,
}

impl Retention {
    fn periods(self) -> [(Perishable, TimeDelta); 9] {
        [
            (Perishable::Bodies, self.bodies),
            (Perishable::Analyses, self.analyses),
            (Perishable::AnalysisBases, self.analyses),
            (Perishable::SyncMemory, KEEP_SYNC_MEMORY),
            (Perishable::Reports, KEEP_NOTIFICATIONS),
            (Perishable::AbandonedMessages, KEEP_NOTIFICATIONS),
            (Perishable::WorkflowRuns, KEEP_WORKFLOW_RUNS),
            (Perishable::Sessions, TimeDelta::zero()),
            (Perishable::RetiredSecrets, TimeDelta::zero()),
        ]
    }
}

impl App {
    pub(crate) async fn enforce_retention(&self) {
        loop {
            if let Err(error) = self.expire_for_all_tenants().await {
                tracing::error!("old data could not be erased: {:#}", anyhow::Error::from(error));
            }
            sleep(EVERY).await;
        }
    }

    /// One tenant's trouble does not make the others keep their data.
    async fn expire_for_all_tenants(&self) -> Result<()> {
        let mut outcome = Ok(());
        for tenant in self.tenants().await? {
            outcome = outcome.and(self.expire(tenant.id).await);
        }
        self.store.expire_held_deliveries(KEEP_HELD_DELIVERIES).await?;
        outcome
    }

    async fn expire(&self, tenant: TenantId) -> Result<()> {
        for (what, age) in self.retention.periods() {
            loop {
                let mut tx = self.store.begin(tenant).await?;
                let erased = tx.expire(what, age, BATCH).await?;
                tx.commit().await?;
                if erased < BATCH.into() {
                    break;
                }
            }
        }
        Ok(())
    }
}
