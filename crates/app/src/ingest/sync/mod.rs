//! Runs the steps that read the sources' APIs: to import history, to fill in what a delivery left
//! out, and to recover what never arrived.
//!
//! Steps wait in the database, so an interruption costs at most the one in progress. One job per
//! connection takes them in turn, which keeps its calls serial.

mod credentials;
pub(crate) mod github_app;
mod graph;
mod mirrors;
mod run;

use changegraph_domain::event::GraphEvent;
use changegraph_domain::{ConnectionId, Provider, SourceRole, Time};
pub(crate) use changegraph_sources::api::Step;
use changegraph_sources::{api_of, has_role};
use changegraph_store::{Job, Purpose, Tx};
use chrono::TimeDelta;
pub(crate) use mirrors::drop_mirrors;
pub(crate) use run::reconcile_if_due;

use crate::Result;

/// Vendors send several webhooks for one event, and one may make a lookup needless.
const LOOKUP_DELAY: TimeDelta = TimeDelta::milliseconds(500);

pub(crate) fn first_steps(provider: Provider, last_round: Option<Time>) -> Vec<Step> {
    api_of(provider).map(|api| api.first_steps(last_round)).unwrap_or_default()
}

pub(crate) fn lookups(provider: Provider, events: &[GraphEvent]) -> Vec<Step> {
    api_of(provider).map(|api| api.lookups(events)).unwrap_or_default()
}

/// Runs `steps` ahead of any import. The connection must have API access, and `tx` the graph's lock.
pub(crate) async fn look_up(tx: &mut Tx, connection: ConnectionId, steps: &[Step]) -> Result<()> {
    tx.add_steps(connection, Purpose::Lookup, steps, LOOKUP_DELAY).await?;
    Ok(tx.enqueue([Job::SyncConnection(connection)], LOOKUP_DELAY).await?)
}

/// As [`look_up`], but they run last.
pub(crate) async fn import(tx: &mut Tx, connection: ConnectionId, steps: &[Step]) -> Result<()> {
    tx.add_steps(connection, Purpose::Import, steps, TimeDelta::zero()).await?;
    Ok(tx.enqueue([Job::SyncConnection(connection)], TimeDelta::zero()).await?)
}

/// Has each source of code import the repositories that it has not. `tx` has the graph's lock.
pub(crate) async fn import_new_repositories(tx: &mut Tx) -> Result<()> {
    for access in tx.api_accesses().await? {
        if has_role(access.provider, SourceRole::Code) {
            import(tx, access.connection, &first_steps(access.provider, None)).await?;
        }
    }
    Ok(())
}
