//! Decides whether each change was running when the failure began, and since when.

use changegraph_domain::Time;
use changegraph_domain::event::{ActivationKind, OtherChangeKind};
use changegraph_domain::snapshot::{
    Activation, CalledService, Code, CodeChange, CodeSource, ConfigFolder, OtherChange, Snapshot,
};

use crate::{Baseline, Exclusion, config};

/// Something that may have caused an incident.
#[derive(Debug, Clone, Copy)]
pub enum Subject<'a> {
    Code(&'a CodeChange),
    /// A change to a folder of another repository that configures the failing service.
    Config(&'a ConfigFolder, &'a CodeChange),
    Other(&'a OtherChange),
    /// The commit that was already live was built and deployed again.
    Redeploy(&'a Activation),
    Rollback(&'a Activation),
    /// A deploy whose contents are not known.
    Deploy(&'a Activation),
    /// A deploy of a service that the failing one calls.
    CalledDeploy(&'a CalledService, &'a Activation),
}

/// When a change went live, and how we know.
#[derive(Debug, Clone, Copy)]
pub struct Arrival {
    pub at: Time,
    /// The activation that brought it. `None` when the time that it was made stands in.
    pub activation: Option<usize>,
    pub certainty: Certainty,
}

/// How surely a change is new in the failing release.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Certainty {
    /// By ancestry, or for a change with no commit by its own record.
    Proven,
    /// By the order of pushes, for want of a mirror.
    PushOrder,
    /// Its repository reports no deploys, so it is taken to apply when it lands.
    Landed,
    /// It is in the failing commit, but nothing shows that it was absent before.
    Present,
    /// By time alone.
    Inferred,
}

pub(crate) struct Placed<'a> {
    pub(crate) subject: Subject<'a>,
    pub(crate) standing: Standing<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Standing<'a> {
    New(Arrival),
    InGood(Arrival),
    Excluded(Exclusion<'a>),
}

impl<'a> Placed<'a> {
    pub(crate) fn new_code(&self) -> Option<&'a CodeChange> {
        match (self.subject, self.standing) {
            (Subject::Code(change), Standing::New(_)) => Some(change),
            _ => None,
        }
    }
}

impl<'a> Subject<'a> {
    pub fn code(self) -> Option<&'a CodeChange> {
        if let Self::Code(change) = self { Some(change) } else { None }
    }

    /// Its commits, whether they hold code or configuration.
    pub fn commit(self) -> Option<&'a CodeChange> {
        if let Self::Code(change) | Self::Config(_, change) = self { Some(change) } else { None }
    }

    /// What its source calls a change with no commit.
    pub fn change_id(self) -> Option<&'a str> {
        match self {
            Self::Code(_) | Self::Config(..) => None,
            Self::Other(change) => Some(&change.id),
            Self::Redeploy(it)
            | Self::Rollback(it)
            | Self::Deploy(it)
            | Self::CalledDeploy(_, it) => Some(&it.deployment),
        }
    }

    /// Whether `other` is this change, one of its commits, or a deploy known only by that commit.
    pub fn is(self, other: Subject<'_>) -> bool {
        match (self.commit(), other) {
            (Some(own), Subject::Code(other) | Subject::Config(_, other)) => {
                own.commits.iter().any(|it| it.sha == other.sha) || own.sha == other.sha
            }
            (Some(own), Subject::Deploy(deploy) | Subject::CalledDeploy(_, deploy)) => {
                deploy.sha.as_ref() == Some(&own.sha)
            }
            _ => self.change_id() == other.change_id(),
        }
    }

    /// When it was merged, edited or activated.
    pub fn made_at(&self) -> Time {
        match self {
            Self::Code(change) | Self::Config(_, change) => change.landed_at,
            Self::Other(change) => change.at,
            Self::Redeploy(it)
            | Self::Rollback(it)
            | Self::Deploy(it)
            | Self::CalledDeploy(_, it) => it.at,
        }
    }
}

pub(crate) fn place<'a>(snapshot: &'a Snapshot, baseline: &Baseline<'a>) -> Vec<Placed<'a>> {
    let onset = snapshot.incident.onset;
    let timeline = Timeline { activations: &snapshot.deploys.activations, baseline, onset };
    let mut placed = Vec::new();
    if let Some(code) = &snapshot.code {
        let traced = Vec::from_iter(timeline.activations.iter().map(|it| is_traced(code, it)));
        placed.extend(code.changes.iter().map(|change| Placed {
            subject: Subject::Code(change),
            standing: timeline.code_standing(code, &traced, change),
        }));
        cancel_reverts(&mut placed);
    }
    placed.extend(timeline.deploy_subjects(snapshot.code.as_ref()));
    placed.extend(snapshot.other_changes.iter().map(|change| Placed {
        subject: Subject::Other(change),
        standing: timeline.other_standing(change),
    }));
    timeline.admit_early_migration(&mut placed);
    placed.extend(snapshot.config.iter().flat_map(|it| config::place(it, baseline, onset)));
    placed
}

/// Whether the activation at `index` has a change. Where ancestry is not known, time stands in.
pub(crate) fn contains(
    code: &Code,
    (index, release): (usize, &Activation),
    change: &CodeChange,
) -> bool {
    has_change(is_traced(code, release), (index, release), change)
}

fn has_change(
    is_traced: bool,
    (index, release): (usize, &Activation),
    change: &CodeChange,
) -> bool {
    match is_traced {
        true => change.is_shipped_in(index),
        false => change.landed_at <= release.built_at,
    }
}

fn is_traced(code: &Code, activation: &Activation) -> bool {
    activation.sha.as_ref().is_some_and(|sha| code.traced.contains(sha))
}

struct Timeline<'a, 'b> {
    activations: &'a [Activation],
    baseline: &'b Baseline<'a>,
    onset: Time,
}

impl<'a> Timeline<'a, '_> {
    /// `traced` says of each activation whether its ancestry is known.
    fn code_standing(&self, code: &Code, traced: &[bool], change: &CodeChange) -> Standing<'a> {
        let contains =
            |index: usize| has_change(traced[index], (index, &self.activations[index]), change);
        if !change.in_tip {
            let served = (self.activations.iter().enumerate())
                .rfind(|(index, it)| it.at <= self.onset && change.is_shipped_in(*index));
            return Standing::Excluded(match served {
                None if change.landed_at > self.onset => Exclusion::AfterOnset,
                served => Exclusion::NotDeployed { served: served.map(|(_, it)| it.at) },
            });
        }

        let is_late = change.landing_reported && change.landed_at > self.onset;
        if is_late && self.baseline.failing.activation.is_none() {
            return Standing::Excluded(Exclusion::AfterOnset);
        }

        let good = self.baseline.good;
        let in_good = good.map(|good| good.index).filter(|&good| contains(good));
        let newest = in_good.or(self.baseline.failing.activation).or(self.baseline.live);
        // What was rolled back and shipped again went live the second time.
        let lacking = newest.and_then(|newest| (0..=newest).rev().find(|&index| !contains(index)));
        let activation = lacking.filter(|&lacking| Some(lacking) != newest).map(|index| index + 1);

        let in_failing_commit =
            code.tip.is_some() && code.tip.as_ref() == self.baseline.failing.sha;
        let certainty = match (lacking, &code.source) {
            _ if !in_failing_commit => Certainty::Inferred,
            (None, _) => Certainty::Present,
            (Some(lacking), _) if !traced[lacking] => Certainty::Inferred,
            (_, CodeSource::Mirror { .. }) => Certainty::Proven,
            (_, CodeSource::Payloads { .. }) => Certainty::PushOrder,
        };
        let at = match (activation, lacking) {
            (Some(index), _) => self.activations[index].at,
            (None, Some(lacking)) => change.landed_at.max(self.activations[lacking].at),
            (None, None) => {
                let first_seen_live = newest.map(|_| self.activations[0].at);
                first_seen_live.map_or(change.landed_at, |live| live.min(change.landed_at))
            }
        };
        let arrival = Arrival { at: at.min(self.onset), activation, certainty };
        if in_good.is_some() { Standing::InGood(arrival) } else { Standing::New(arrival) }
    }

    /// The activations since the last known good that are a change in their own right.
    fn deploy_subjects(&self, code: Option<&Code>) -> Vec<Placed<'a>> {
        let Some(failing) = self.baseline.failing.activation else { return Vec::new() };
        let since = self.baseline.good.map_or(0, |good| good.index + 1);
        let subject = |index: usize| {
            let activation = &self.activations[index];
            let previous = self.activations[..index].last();
            if activation.kind == ActivationKind::Rollback {
                (index == failing).then_some(Subject::Rollback(activation))
            } else if activation.sha.is_some() && previous.is_some_and(|p| p.sha == activation.sha)
            {
                Some(Subject::Redeploy(activation))
            } else {
                (code.is_none() || activation.sha.is_none()).then_some(Subject::Deploy(activation))
            }
        };
        (since..=failing)
            .filter_map(|index| {
                let at = self.activations[index].at.min(self.onset);
                let arrival = Arrival { at, activation: Some(index), certainty: Certainty::Proven };
                Some(Placed { subject: subject(index)?, standing: Standing::New(arrival) })
            })
            .collect()
    }

    fn other_standing(&self, change: &OtherChange) -> Standing<'a> {
        if change.at > self.onset {
            return Standing::Excluded(Exclusion::AfterOnset);
        }
        let mut arrival = Arrival::proven(change.at);
        if change.kind == OtherChangeKind::Env {
            let next_build = self.activations.iter().position(|activation| {
                activation.built_at >= change.at && activation.at <= self.onset
            });
            match next_build {
                Some(index) => {
                    (arrival.at, arrival.activation) = (self.activations[index].at, Some(index));
                }
                None => arrival.certainty = Certainty::Inferred,
            }
        }
        Standing::by_time(arrival, self.baseline)
    }

    /// That a column is gone shows that the migration which drops it has run, deployed or not. An
    /// event that told of a migration since it landed told of that run.
    fn admit_early_migration(&self, placed: &mut [Placed<'a>]) {
        let dropping = placed.iter().enumerate().rev().find_map(|(index, it)| {
            let has_landed =
                |it: &&CodeChange| it.landed_at <= self.onset && it.clues.drops.is_some();
            Some((index, it.subject.code().filter(has_landed)?))
        });
        let Some((index, change)) = dropping else { return };
        let is_undeployed =
            matches!(placed[index].standing, Standing::Excluded(Exclusion::NotDeployed { .. }));
        if !is_undeployed && placed[index].new_code().is_none() {
            return;
        }
        let mut at = self
            .baseline
            .live
            .map_or(change.landed_at, |live| change.landed_at.max(self.activations[live].at));
        for run in placed.iter_mut() {
            if let (Subject::Other(event), Standing::New(_)) = (run.subject, run.standing)
                && event.kind == OtherChangeKind::Migration
                && event.at >= change.landed_at
            {
                (at, run.standing) = (event.at, Standing::Excluded(Exclusion::Ran(change)));
            }
        }
        if is_undeployed {
            placed[index].standing = Standing::New(Arrival::proven(at));
        }
    }
}

impl Arrival {
    /// With none of the failing service's deploys.
    pub(crate) fn proven(at: Time) -> Self {
        Self { at, activation: None, certainty: Certainty::Proven }
    }
}

impl Standing<'_> {
    /// For a change that is in no release.
    pub(crate) fn by_time(arrival: Arrival, baseline: &Baseline<'_>) -> Self {
        match baseline.good {
            Some(good) if arrival.at <= good.activation.at => Self::InGood(arrival),
            _ => Self::New(arrival),
        }
    }
}

/// Sets aside each new change that a later new change undoes, together with that later one.
fn cancel_reverts<'a>(placed: &mut [Placed<'a>]) {
    for later in 0..placed.len() {
        let Some(revert) = placed[later].new_code().filter(|it| it.undoes.is_some()) else {
            continue;
        };
        let undone = (0..later).find_map(|earlier| {
            Some((
                earlier,
                placed[earlier].new_code().filter(|it| Some(&it.sha) == revert.undoes.as_ref())?,
            ))
        });
        if let Some((earlier, original)) = undone {
            placed[earlier].standing = Standing::Excluded(Exclusion::RevertedBy(revert));
            placed[later].standing = Standing::Excluded(Exclusion::Reverts(original));
        }
    }
}
