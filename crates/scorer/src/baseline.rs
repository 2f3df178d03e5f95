//! Finds the failing commit and the last known good.

use changegraph_domain::episode::OnsetKind;
use changegraph_domain::event::ActivationKind;
use changegraph_domain::snapshot::{Activation, Deploys, Incident, Release, ReleaseMatch};
use changegraph_domain::{CommitSha, Time};
use chrono::TimeDelta;

/// Indices are into the snapshot's activations.
#[derive(Debug)]
pub struct Baseline<'a> {
    pub failing: Failing<'a>,
    /// What was serving at onset, which a stale client may not have been using.
    pub live: Option<usize>,
    pub good: Option<Good<'a>>,
    /// The activations that were tried before the last known good was found, newest first.
    pub passed_over: Vec<(&'a Activation, PassedOver)>,
}

#[derive(Debug)]
pub struct Failing<'a> {
    pub sha: Option<&'a CommitSha>,
    /// Set when the failure's own release named the commit.
    pub release: Option<&'a ReleaseMatch>,
    /// `None` when the commit was not seen to go live.
    pub activation: Option<usize>,
}

#[derive(Debug, Clone, Copy)]
pub struct Good<'a> {
    pub index: usize,
    pub activation: &'a Activation,
    /// How long it served without the issue.
    pub quiet: TimeDelta,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PassedOver {
    RolledBack,
    TooBrief(TimeDelta),
    HadTheIssue,
}

impl<'a> Baseline<'a> {
    pub fn find(incident: &Incident, release: Option<&'a Release>, deploys: &'a Deploys) -> Self {
        let activations = &deploys.activations;
        let live = activations.iter().rposition(|activation| activation.at <= incident.onset);
        let failing = Failing::find(incident.onset, release, activations, live);
        let earlier = failing.activation.or(live.map(|live| live + 1)).unwrap_or(0);

        let mut baseline = Self { failing, live, good: None, passed_over: Vec::new() };
        for (index, activation) in activations[..earlier].iter().enumerate().rev() {
            match quiet_time(incident, deploys, index) {
                Ok(quiet) => {
                    baseline.good = Some(Good { index, activation, quiet });
                    break;
                }
                Err(reason) => baseline.passed_over.push((activation, reason)),
            }
        }
        baseline
    }
}

impl<'a> Failing<'a> {
    fn find(
        onset: Time,
        release: Option<&'a Release>,
        activations: &'a [Activation],
        live: Option<usize>,
    ) -> Self {
        let activation_of = |sha: &CommitSha| {
            let serves = |activation: &Activation| activation.sha.as_ref() == Some(sha);
            (activations.iter().rposition(|a| serves(a) && a.at <= onset))
                // Traffic can move before the promotion is reported.
                .or_else(|| activations.iter().position(|a| serves(a) && a.built_at <= onset))
        };
        let matches = release.map_or(&[][..], |release| &release.matches);
        let deployed = matches.iter().find(|found| activation_of(&found.sha).is_some());
        match deployed.or(matches.first()) {
            Some(found) => Self {
                sha: Some(&found.sha),
                release: Some(found),
                activation: activation_of(&found.sha),
            },
            None => Self {
                sha: live.and_then(|live| activations[live].sha.as_ref()),
                release: None,
                activation: live,
            },
        }
    }
}

/// How long an activation served without the issue, if that makes it good.
fn quiet_time(
    incident: &Incident,
    deploys: &Deploys,
    index: usize,
) -> Result<TimeDelta, PassedOver> {
    let activation = &deploys.activations[index];
    let next = deploys.activations.get(index + 1).filter(|next| next.at <= incident.onset);
    // Promoting an older deployment by hand is a rollback by another name.
    let is_older = |next: &Activation| {
        next.built_at < activation.built_at
            && deploys.activations[..index].iter().any(|a| a.deployment == next.deployment)
    };
    if next.is_some_and(|next| next.kind == ActivationKind::Rollback || is_older(next)) {
        return Err(PassedOver::RolledBack);
    }

    let soak = TimeDelta::minutes(deploys.soak_minutes.into());
    let until = next.map_or(incident.onset, |next| next.at);
    if until - activation.at < soak {
        return Err(PassedOver::TooBrief(until - activation.at));
    }
    // An escalating issue was there all along: what is new is the spike.
    let counts_earlier = incident.onset_kind != OnsetKind::Escalation;
    let quiet_since = (incident.earlier_episodes.iter())
        .filter(|episode| counts_earlier && episode.from < until)
        .fold(activation.at, |since, episode| since.max(episode.to));
    Some(until - quiet_since).filter(|&quiet| quiet >= soak).ok_or(PassedOver::HadTheIssue)
}
