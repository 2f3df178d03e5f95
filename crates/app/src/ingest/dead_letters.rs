//! Deliveries that could not be applied.

use changegraph_domain::{Actor, Provider};
use changegraph_scrub::scrub;
use changegraph_store::Tx;

use crate::error::found;
use crate::ingest::remapping::rank_all_again;
use crate::{App, Result};

impl App {
    /// Puts one dead letter, or all, back in the inbox, and returns how many.
    pub async fn retry_dead_letters(&self, actor: Actor, id: Option<i64>) -> Result<u64> {
        let mut tx = self.begin_remapping(actor.tenant).await?;
        let before = unreadable_change_sources(&mut tx).await?;
        let count = tx.retry_dead_letters(id).await?;
        finish(tx, &before, id, count).await
    }

    /// Gives up on one dead letter, or all, and returns how many.
    pub async fn discard_dead_letters(&self, actor: Actor, id: Option<i64>) -> Result<u64> {
        let mut tx = self.begin_remapping(actor.tenant).await?;
        let before = unreadable_change_sources(&mut tx).await?;
        let count = tx.discard_dead_letters(id).await?;
        finish(tx, &before, id, count).await
    }
}

/// Makes dead letters of deliveries, each with its cause.
pub(crate) async fn add(tx: &mut Tx, failed: &[(i64, String)]) -> Result<()> {
    if failed.is_empty() {
        return Ok(());
    }
    let before = unreadable_change_sources(tx).await?;
    for (id, cause) in failed {
        let cause = scrub(cause);
        tracing::warn!(tenant = %tx.tenant(), delivery = id, %cause, "a delivery became a dead letter");
        tx.mark_dead(*id, &cause).await?;
    }
    update_rankings(tx, &before).await
}

async fn finish(mut tx: Tx, before: &[Provider], id: Option<i64>, count: u64) -> Result<u64> {
    id.map(|id| found(count > 0, || format!("dead letter {id} in this tenant"))).transpose()?;
    update_rankings(&mut tx, before).await?;
    tx.commit().await?;
    Ok(count)
}

/// Rankings say whether a source with no recent activity was silent or could not be read.
async fn update_rankings(tx: &mut Tx, before: &[Provider]) -> Result<()> {
    if unreadable_change_sources(tx).await? != before {
        rank_all_again(tx).await?;
    }
    Ok(())
}

async fn unreadable_change_sources(tx: &mut Tx) -> Result<Vec<Provider>> {
    let mut providers = tx.sources_with_dead_letters().await?;
    providers.retain(|&provider| !changegraph_sources::is_monitor(provider));
    Ok(providers)
}
