//! Cuts from a service's log the deploys that bear on one incident.

use std::collections::BTreeSet;

use changegraph_domain::event::ActivationKind;
use changegraph_domain::snapshot::{Activation, Deploys, Incident, Release};
use changegraph_domain::{Environment, Time};
use chrono::TimeDelta;

use crate::log::Entry;
use crate::{Baseline, CLOCK_SKEW, LONGEST_WINDOW};

#[derive(Debug, Default)]
pub struct DeployHistory {
    /// Oldest first, with no duplicates, as the other two are.
    pub log: Vec<Entry>,
    /// The starts and failures of rollouts.
    pub rollouts: Vec<Entry>,
    /// All that went to the environment's canaries.
    pub canary: Vec<Entry>,
    /// As in [`Deploys::environments`].
    pub environments: Vec<Environment>,
}

/// A failure that takes hours to show can clear no release that is newer than this.
const SLOW_BURN_MINUTES: u32 = 24 * 60;

/// The deploys from the last known good or the start of the longest window, whichever is older.
/// `rollout_landed_at` is when [`DeployHistory::doubtful_commit`] landed.
pub fn around(
    incident: &Incident,
    release: Option<&Release>,
    history: &DeployHistory,
    rollout_landed_at: Option<Time>,
    soak_minutes: u32,
) -> Deploys {
    let onset = incident.onset;
    // What landed after onset is a hotfix.
    let had_landed = rollout_landed_at.is_none_or(|landed| landed <= onset);
    let named = Vec::from_iter(release.iter().flat_map(|it| &it.matches).map(|found| &found.sha));
    let (log, unfinished) = history.with_unfinished(incident, &named, had_landed);
    let rolling_out = (history.possible_rollout(onset))
        .filter(|_| had_landed && unfinished.is_none())
        .map(|rollout| rollout.deployment.clone());
    let (later, log): (Vec<_>, Vec<_>) = log.iter().partition(|Entry { activation, .. }| {
        activation.built_at > incident.observed_at + CLOCK_SKEW
            && rolling_out.as_ref() != Some(&activation.deployment)
    });
    let proven = proven_to_serve(&log, release).map(|entry| entry.id);
    let (served, staged): (Vec<_>, Vec<_>) =
        log.into_iter().partition(|entry| entry.has_served() || proven == Some(entry.id));

    let mut deploys = Deploys {
        given: false,
        soak_minutes,
        slow_burn_minutes: (incident.symptom().is_slow_burn())
            .then_some(SLOW_BURN_MINUTES.max(soak_minutes)),
        unfinished,
        activations: activations(served),
        unserved: Vec::new(),
        later: activations(later.into_iter().filter(|entry| entry.has_served())),
        environments: history.environments.clone(),
        rolling_out,
    };
    deploys.activations.dedup_by(|later, earlier| later.deployment == earlier.deployment);
    date_unknown_targets(&mut deploys.activations);

    let baseline = Baseline::find(incident, release, &deploys);
    let oldest = baseline.good.map(|good| good.index).or(baseline.failing.activation);
    let since = oldest.map_or(onset - LONGEST_WINDOW, |oldest| deploys.activations[oldest].at);
    deploys.unserved =
        activations(staged.into_iter().filter(|it| (since..=onset).contains(&it.activation.at)));
    let window_start =
        deploys.activations.iter().rposition(|it| it.at < onset - LONGEST_WINDOW).unwrap_or(0);
    deploys.activations.drain(..oldest.map_or(window_start, |oldest| oldest.min(window_start)));
    deploys
}

/// Changes that landed before this need no explanation, unless they are new in the failing release.
pub fn considered_since(onset: Time, deploys: &Deploys) -> Time {
    let oldest_activation = deploys.activations.first().map_or(onset, |activation| activation.at);
    oldest_activation.min(onset - LONGEST_WINDOW) - TimeDelta::days(1)
}

/// A failure that names a staged build's commit shows that the build served after all.
fn proven_to_serve<'a>(log: &[&'a Entry], release: Option<&Release>) -> Option<&'a Entry> {
    let named = &release?.matches.first()?.sha;
    let builds = || log.iter().filter(|entry| entry.activation.sha.as_ref() == Some(named));
    builds().next_back().copied().filter(|_| !builds().any(|entry| entry.has_served()))
}

/// A deployment that we first hear of in a rollback is older than all that we know. Taking it to be
/// a week older keeps what was rolled back from seeming to be in it.
fn date_unknown_targets(activations: &mut [Activation]) {
    let Some(oldest) = activations.iter().map(|it| it.built_at).min() else { return };
    let is_unknown = |it: &&Activation| it.kind == ActivationKind::Rollback && it.built_at == it.at;
    let targets: BTreeSet<_> =
        activations.iter().filter(is_unknown).map(|target| target.deployment.clone()).collect();
    for activation in activations.iter_mut().filter(|it| targets.contains(&it.deployment)) {
        activation.built_at = oldest - LONGEST_WINDOW;
    }
}

fn activations<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Vec<Activation> {
    entries.into_iter().map(|entry| entry.activation.clone()).collect()
}
