//! Follows which repositories a GitHub App's installation may read.

use changegraph_domain::ConnectionId;
use changegraph_sources::github::GITHUB;
use changegraph_sources::github::installation::InstallationEvent;
use changegraph_store::{PendingDelivery, Tx};

use super::{drop_mirrors, first_steps, look_up};
use crate::Result;
use crate::ingest::remapping::remap;

/// Acts on what a delivery says of its own installation. `tx` has the graph's lock.
pub(crate) async fn notice(tx: &mut Tx, delivery: &PendingDelivery) -> Result<()> {
    if let Some(event) = InstallationEvent::of(&delivery.event, &delivery.body)
        && tx.binding(delivery.connection).await?.is_some()
    {
        if event == InstallationEvent::Deleted {
            drop_mirrors(tx, delivery.connection).await?;
        }
        look_again(tx, delivery.connection).await?;
    }
    Ok(())
}

/// Has the installation read from GitHub, even if that has been refusing it.
pub(crate) async fn look_again(tx: &mut Tx, connection: ConnectionId) -> Result<()> {
    if tx.api_access(connection).await?.is_none() {
        return Ok(());
    }
    if tx.end_refusal(connection).await? {
        remap(tx, None).await?;
    }
    look_up(tx, connection, &first_steps(GITHUB, None)).await
}
