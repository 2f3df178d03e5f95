//! Ranking everything again after a change that can move an incident to another service.

use changegraph_domain::TenantId;
use changegraph_store::{Job, Tx};
use chrono::TimeDelta;

use super::locate;
use crate::ingest::timeline::Outdated;
use crate::{App, Catalog, Result};

impl App {
    /// Waits for the batch in progress, so that no incident is opened unseen by the re-ranking.
    pub(crate) async fn begin_remapping(&self, tenant: TenantId) -> Result<Tx> {
        let mut tx = self.store.begin(tenant).await?;
        tx.lock_graph().await?;
        Ok(tx)
    }
}

/// Any incident may now belong to another service, or have a mirror.
pub(crate) async fn finish_remapping(mut tx: Tx, before: &Catalog) -> Result<()> {
    remap(&mut tx, Some(before)).await?;
    Ok(tx.commit().await?)
}

/// With the catalog from `before`, only the services that differ have their timelines decided again.
pub(crate) async fn remap(tx: &mut Tx, before: Option<&Catalog>) -> Result<()> {
    let catalog = Catalog::load(tx).await?;
    let mut timeline = Outdated::default();
    locate::follow_up(tx, &catalog, true, &mut timeline).await?;
    timeline.refresh(tx, &catalog, before).await?;
    rank_all_again(tx).await
}

pub(crate) async fn rank_all_again(tx: &mut Tx) -> Result<()> {
    let incidents = tx.incidents_since(None).await?;
    Ok(tx.enqueue(incidents.into_iter().map(Job::RankIncident), TimeDelta::zero()).await?)
}
