//! Which environment's deploys a failure means, when several fit its name.

use std::cmp::Reverse;
use std::collections::HashMap;

use changegraph_domain::{CommitSha, Environment, Time};

use crate::DeployHistory;
use crate::log::Entry;

/// Takes the log of the one that ran the failing release at `time`. Else of the one with the newest
/// code, which has every suspect that the others have. Else of the one that got its code last.
///
/// The logs are never merged: a region that is behind the others would look like a rollback.
pub fn likeliest_first(
    mut logs: Vec<(Environment, Vec<Entry>)>,
    time: Time,
    is_release: impl Fn(&CommitSha) -> bool,
) -> DeployHistory {
    let had_served = |entry: &&Entry| entry.has_served() && entry.activation.at <= time;
    let mut first_live = HashMap::new();
    for Entry { activation, .. } in logs.iter().flat_map(|(_, log)| log).filter(had_served) {
        let at = first_live.entry(activation.sha.clone()).or_insert(activation.at);
        *at = activation.at.min(*at);
    }
    logs.sort_by_key(|(_, log)| {
        Reverse(log.iter().rfind(had_served).map(|Entry { activation: live, .. }| {
            (live.sha.as_ref().is_some_and(&is_release), first_live[&live.sha], live.at)
        }))
    });
    let (environments, logs): (_, Vec<_>) = logs.into_iter().unzip();
    let chosen = logs.into_iter().next().unwrap_or_default().into_iter();
    let (rollouts, log) = chosen.partition(|entry| entry.activation.kind.is_partial());
    DeployHistory { log, rollouts, canary: Vec::new(), environments }
}
