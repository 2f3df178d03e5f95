//! Finds the sources whose records may be incomplete.

use changegraph_domain::Time;
use changegraph_domain::snapshot::Source;
use changegraph_sources::is_monitor;
use changegraph_store::{ApiAccess, Tx};
use chrono::TimeDelta;

use crate::Result;

const LONG_SILENCE: TimeDelta = TimeDelta::hours(48);

/// Silence is measured in the payloads' own times and up to onset, so it is the same whenever the
/// deliveries arrived and whenever the incident is ranked.
pub(super) async fn doubtful(tx: &mut Tx, onset: Time) -> Result<Vec<Source>> {
    let is_silent = |&(provider, at): &_| onset - at >= LONG_SILENCE && !is_monitor(provider);
    let silent = tx.last_activity(onset).await?.into_iter().filter(is_silent);
    let blank =
        |provider| Source { provider, silent_since: None, has_dead_letters: false, fault: None };
    let mut sources: Vec<_> =
        silent.map(|(provider, at)| Source { silent_since: Some(at), ..blank(provider) }).collect();
    if !sources.is_empty() {
        let unreadable = tx.sources_with_dead_letters().await?;
        sources.iter_mut().for_each(|it| it.has_dead_letters = unreadable.contains(&it.provider));
    }
    for ApiAccess { provider, refusal, .. } in tx.api_accesses().await? {
        let Some(refusal) = refusal else { continue };
        match sources.iter_mut().find(|source| source.provider == provider) {
            Some(source) => source.fault = Some(refusal),
            None => sources.push(Source { fault: Some(refusal), ..blank(provider) }),
        }
    }
    Ok(sources)
}
