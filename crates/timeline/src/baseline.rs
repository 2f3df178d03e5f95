//! Finds the failing commit and the last known good.

use std::borrow::Borrow;

use changegraph_domain::event::ActivationKind;
use changegraph_domain::snapshot::{
    Activation, Deploys, Incident, Release, ReleaseMatch, Snapshot,
};
use changegraph_domain::{CommitSha, Time};
use chrono::TimeDelta;

use crate::episodes::{earlier_episodes, episodes_on};
use crate::{CLOCK_SKEW, TIMING_TELLS};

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
    /// The commit that the stack was taken in, where that is a later one, such as a hotfix.
    pub observed_in: Option<&'a CommitSha>,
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
    /// It went live only this long before a failure that builds up slowly.
    TooRecent(TimeDelta),
    HadTheIssue,
    /// It is new itself, and the release that was rolling out may not have served yet.
    MayBeFailing,
}

impl<'a> Baseline<'a> {
    pub fn find(incident: &Incident, release: Option<&'a Release>, deploys: &'a Deploys) -> Self {
        let activations = &deploys.activations;
        let live = activations.iter().rposition(|activation| activation.at <= incident.onset);
        let rolling_out = (activations.iter()).position(|it| {
            it.at > incident.onset && deploys.rolling_out.as_ref() == Some(&it.deployment)
        });
        let failing = Failing::find(incident, release, activations, rolling_out.or(live));
        let is_a_guess = failing.release.is_none()
            && rolling_out.is_some_and(|it| activations[it].at > incident.onset + CLOCK_SKEW);
        let earlier = failing.activation.or(live.map(|live| live + 1)).unwrap_or(0);

        let mut baseline = Self { failing, live, good: None, passed_over: Vec::new() };
        for (index, activation) in activations[..earlier].iter().enumerate().rev() {
            match quiet_time(incident, deploys, index) {
                Ok(_)
                    if is_a_guess
                        && Some(index) == live
                        && incident.onset - activation.at <= TIMING_TELLS =>
                {
                    baseline.passed_over.push((activation, PassedOver::MayBeFailing));
                }
                Ok(quiet) => {
                    baseline.good = Some(Good { index, activation, quiet });
                    break;
                }
                Err(reason) => baseline.passed_over.push((activation, reason)),
            }
        }
        baseline
    }

    /// As [`Self::find`], with what ancestry adds: a release older than our records has no last
    /// known good among them.
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let mut baseline =
            Self::find(&snapshot.incident, snapshot.release.as_ref(), &snapshot.deploys);
        let good = baseline.good.and_then(|good| good.activation.sha.as_ref());
        let base =
            good.zip(snapshot.code.as_ref()).and_then(|(good, code)| code.merge_bases.get(good));
        if baseline.failing.activation.is_none() && base.is_some() && base == baseline.failing.sha {
            (baseline.good, baseline.passed_over) = (None, Vec::new());
        }
        baseline
    }
}

impl<'a> Failing<'a> {
    fn find(
        incident: &Incident,
        release: Option<&'a Release>,
        activations: &'a [Activation],
        live: Option<usize>,
    ) -> Self {
        let Incident { onset, observed_at, .. } = *incident;
        let activation_of = |sha: &CommitSha| {
            let serves = |activation: &Activation| activation.sha.as_ref() == Some(sha);
            (activations.iter().rposition(|it| serves(it) && it.at <= onset))
                // Traffic can move before the promotion is reported.
                .or_else(|| activations.iter().position(serves))
        };
        let matches = release.map_or(&[][..], |release| &release.matches);
        let named =
            matches.iter().find(|found| activation_of(&found.sha).is_some()).or(matches.first());
        let activation = named.and_then(|found| activation_of(&found.sha));

        // An alert with a threshold sends its first stack long after the failure began.
        let is_late = observed_at > onset + CLOCK_SKEW;
        let came_later = is_late && live.is_some() && activation > live;
        if let Some(found) = named.filter(|_| !came_later) {
            return Self {
                sha: Some(&found.sha),
                release: Some(found),
                activation,
                observed_in: None,
            };
        }
        let sha = live.and_then(|live| activations[live].sha.as_ref());
        let live_when_observed =
            || activations.iter().rfind(|it| is_late && it.at <= observed_at)?.sha.as_ref();
        let observed_in =
            named.map(|found| &found.sha).or_else(live_when_observed).filter(|&it| Some(it) != sha);
        Self { sha, release: None, activation: live, observed_in }
    }
}

/// How long an activation served without the issue, if that makes it good.
fn quiet_time(
    incident: &Incident,
    deploys: &Deploys,
    index: usize,
) -> Result<TimeDelta, PassedOver> {
    let activations = &deploys.activations;
    if was_rolled_back(activations, index, incident.onset) {
        return Err(PassedOver::RolledBack);
    }
    if had_the_issue(incident, activations, index) {
        return Err(PassedOver::HadTheIssue);
    }
    let soak = TimeDelta::minutes(deploys.soak_minutes.into());
    let (from, until) = (activations[index].at, served_until(incident, activations, index));
    if until - from < soak {
        return Err(PassedOver::TooBrief(until - from));
    }
    let age = incident.onset - from;
    if deploys.slow_burn_minutes.is_some_and(|minutes| age.num_minutes() < minutes.into()) {
        return Err(PassedOver::TooRecent(age));
    }
    let quiet = until - quiet_since(incident, activations, from, until);
    Some(quiet).filter(|&quiet| quiet >= soak).ok_or(PassedOver::HadTheIssue)
}

/// Whether the failure began on a release, or lasted all the time that it served. One that ends
/// soon after a release goes live was fixed by it.
pub fn had_the_issue(incident: &Incident, activations: &[Activation], index: usize) -> bool {
    let (from, until) = (activations[index].at, served_until(incident, activations, index));
    episodes_on(incident, activations, &activations[index]) > 0
        || quiet_since(incident, activations, from, until) > until.max(from)
}

pub fn was_rolled_back(activations: &[impl Borrow<Activation>], index: usize, onset: Time) -> bool {
    // Promoting an older deployment by hand is a rollback by another name.
    let is_older = |next: &Activation| {
        next.built_at < activations[index].borrow().built_at
            && activations[..index].iter().any(|it| it.borrow().deployment == next.deployment)
    };
    let next = activations.get(index + 1).map(Borrow::borrow).filter(|next| next.at <= onset);
    next.is_some_and(|next| next.kind == ActivationKind::Rollback || is_older(next))
}

fn served_until(incident: &Incident, activations: &[Activation], index: usize) -> Time {
    activations.get(index + 1).map_or(incident.onset, |next| next.at.min(incident.onset))
}

/// The end of the last episode that began before `until`, or `from` if that is later.
fn quiet_since(incident: &Incident, activations: &[Activation], from: Time, until: Time) -> Time {
    let episodes = earlier_episodes(incident, activations).filter(|episode| episode.from < until);
    episodes.fold(from, |since, episode| since.max(episode.to))
}
