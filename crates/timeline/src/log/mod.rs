//! What one service had live in one environment, from all that its sources reported.

mod cluster;

use std::collections::{BTreeSet, HashMap, HashSet};

use changegraph_domain::event::ActivationKind::{
    Build, FailedRollout, Promotion, Rollback, Rollout,
};
use changegraph_domain::snapshot::Activation;
use changegraph_domain::{CommitSha, DeployWitness};
use chrono::TimeDelta;
use uuid::Uuid;

use crate::LONGEST_CANARY;

/// How far apart two sources may time the same deploy.
pub const DUPLICATE_WINDOW: TimeDelta = TimeDelta::hours(1);

/// One source's word that a deployment was built, went live, or was gone back to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub id: Uuid,
    pub project: String,
    pub witness: DeployWitness,
    pub activation: Activation,
    pub standing: Standing,
}

/// The entries whose image the manifests name, of several that a cluster listed together.
pub type Declared = HashSet<Uuid>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::AsRefStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Standing {
    Served,
    /// A build that succeeded, and was not seen to get traffic.
    Staged,
    /// It tells of no new deploy: another entry has the same one, or it never ran.
    Duplicate,
    /// A rollout that began or failed, and of which nothing later is known.
    Unfinished,
    /// The start of a rollout, whose end a later entry tells.
    Ended,
}

/// Pairs of a commit and an ancestor of it, as far as git has been asked.
pub type Ancestry = BTreeSet<(CommitSha, CommitSha)>;

impl Entry {
    pub fn has_served(&self) -> bool {
        self.standing == Standing::Served
    }

    /// Whether a cluster named both in one report.
    fn is_listed_with(&self, other: &Self) -> bool {
        let (one, two) = (&self.activation, &other.activation);
        self.witness == DeployWitness::Pipeline
            && (&self.project, one.at, one.kind) == (&other.project, two.at, two.kind)
    }

    fn deployment(&self) -> (&str, &str) {
        (&self.project, &self.activation.deployment)
    }
}

/// Turns reports, in any order, into the log, oldest first. Each gets its standing and its true kind.
pub fn decide(reports: Vec<Entry>, ancestry: &Ancestry, declared: &Declared) -> Vec<Entry> {
    let mut reports = without_promoted_builds(reports);
    sort(&mut reports, ancestry);
    cluster::mark_chart_versions(&mut reports);
    mark_failures_that_never_ran(&mut reports);
    cluster::mark_lingering(&mut reports, declared);
    let (mut set_aside, mut log): (Vec<_>, Vec<_>) =
        reports.into_iter().partition(|it| it.activation.kind.is_partial() || !it.has_served());
    mark_staged(&mut log);
    for index in duplicates(&log) {
        log[index].standing = Standing::Duplicate;
    }
    mark_returns(&mut log, ancestry);

    log.append(&mut set_aside);
    sort(&mut log, ancestry);
    cluster::mark_reports_of_what_is_live(&mut log);
    mark_rollouts(&mut log);
    log
}

fn sort(log: &mut [Entry], ancestry: &Ancestry) {
    log.sort_by_cached_key(|Entry { id, activation, .. }| {
        let Activation { at, kind, built_at, deployment, .. } = activation;
        (*at, *kind != Rollout, kind.as_ref().to_owned(), *built_at, deployment.clone(), *id)
    });
    // Of images that a cluster lists together, the latest commit is the one that stays.
    let is_later = |one: &Entry, next: &Entry| {
        let shas = || one.activation.sha.clone().zip(next.activation.sha.clone());
        one.is_listed_with(next) && shas().is_some_and(|shas| ancestry.contains(&shas))
    };
    for end in 1..log.len() {
        let later = log[..end].iter().rev().take_while(|it| is_later(it, &log[end])).count();
        log[end - later..=end].rotate_right(1);
    }
}

/// A forge reports each start. So a deployment that fails with none was cancelled or refused first.
fn mark_failures_that_never_ran(log: &mut [Entry]) {
    let mut started = HashSet::new();
    for entry in log.iter_mut().filter(|it| it.witness == DeployWitness::Forge) {
        let Activation { deployment, kind, .. } = &entry.activation;
        if *kind == Rollout {
            started.insert(deployment.clone());
        } else if *kind == FailedRollout && !started.contains(deployment) {
            entry.standing = Standing::Duplicate;
        }
    }
}

fn mark_rollouts(log: &mut [Entry]) {
    for index in 0..log.len() {
        let Activation { kind, at, ref sha, .. } = log[index].activation;
        if kind.is_partial() && log[index].standing != Standing::Duplicate {
            let mut soon =
                log[index + 1..].iter().take_while(|it| it.activation.at - at <= LONGEST_CANARY);
            let has_ended = kind == Rollout && soon.any(|it| it.activation.sha == *sha);
            log[index].standing = if has_ended { Standing::Ended } else { Standing::Unfinished };
        }
    }
}

/// The steps, each from one live commit to the next, that only git can show to be rollbacks.
pub fn doubtful_steps(log: &[Entry]) -> Vec<(CommitSha, CommitSha)> {
    let served = Vec::from_iter(log.iter().filter(|entry| entry.has_served()));
    (served.windows(2).filter(|pair| may_be_rollback(pair[1])))
        .filter_map(|pair| pair[0].activation.sha.clone().zip(pair[1].activation.sha.clone()))
        .filter(|(old, new)| old != new)
        .collect()
}

fn without_promoted_builds(reports: Vec<Entry>) -> Vec<Entry> {
    let promoted: HashSet<_> = (reports.iter().filter(|it| it.activation.kind == Promotion))
        .map(|promotion| promotion.activation.deployment.clone())
        .collect();
    let is_kept = |Entry { activation, .. }: &Entry| {
        activation.kind != Build || !promoted.contains(&activation.deployment)
    };
    reports.into_iter().filter(is_kept).collect()
}

/// A finished build stands in for going live only until its project reports a promotion or a
/// rollback. After either, a build may be staged: a rollback turns automatic promotion off.
fn mark_staged(log: &mut [Entry]) {
    let mut promotes_since = HashMap::new();
    for entry in log.iter().filter(|entry| entry.activation.kind != Build) {
        promotes_since.entry(entry.project.clone()).or_insert(entry.activation.at);
    }
    for Entry { project, activation, standing, .. } in log {
        let is_staged = activation.kind == Build
            && promotes_since.get(project).is_some_and(|&since| since <= activation.at);
        *standing = if is_staged { Standing::Staged } else { Standing::Served };
    }
}

/// The indices of the entries that repeat their own project, or one that is believed first.
fn duplicates(log: &[Entry]) -> Vec<usize> {
    let mut by_commit = HashMap::<_, Vec<_>>::new();
    for (index, entry) in log.iter().enumerate() {
        by_commit.entry(&entry.activation.sha).or_default().push(index);
    }
    by_commit.remove(&None);
    let mut last_served = HashMap::new();
    let is_duplicate = |&index: &usize| {
        let entry = &log[index];
        let mut same_commit = by_commit.get(&entry.activation.sha).into_iter().flatten();
        let last = entry.has_served().then(|| last_served.insert(&entry.project, entry)).flatten();
        last.is_some_and(|last| repeats(entry, last))
            || same_commit.any(|&original| retells(log, index, original))
    };
    (0..log.len()).filter(is_duplicate).collect()
}

/// A rolling release, for one, is promoted when it starts and again when it is complete.
fn repeats(entry: &Entry, last: &Entry) -> bool {
    entry.deployment() == last.deployment()
        && (entry.activation.kind != Rollback || last.activation.kind == Rollback)
}

fn retells(log: &[Entry], index: usize, original: usize) -> bool {
    let (entry, between) = (&log[index], &log[index.min(original)..index.max(original)]);
    let original = &log[original];
    // With another commit in between, this is a return to the first.
    let is_return = || {
        let mut shas = between.iter().filter(|other| other.project == entry.project);
        shas.any(|other| {
            other.activation.sha.is_some() && other.activation.sha != entry.activation.sha
        })
    };
    entry.witness != DeployWitness::Platform
        && (original.witness, &original.project) < (entry.witness, &entry.project)
        && (entry.activation.at - original.activation.at).abs() <= DUPLICATE_WINDOW
        // A forge also hears of a build that is only staged. A pipeline says that it serves.
        && (original.has_served() || entry.witness == DeployWitness::Forge)
        && !is_return()
}

/// Only a platform reports a rollback as one. Elsewhere it is a deploy of a commit that is an
/// ancestor of the one that it replaces, or that first went live before that did.
fn mark_returns(log: &mut [Entry], ancestry: &Ancestry) {
    let mut first_live = HashMap::<CommitSha, Activation>::new();
    let mut live: Option<CommitSha> = None;
    for entry in log.iter_mut().filter(|entry| entry.has_served()) {
        let replaced = std::mem::replace(&mut live, entry.activation.sha.clone());
        let Some(sha) = live.clone() else { continue };
        let first = first_live.entry(sha.clone()).or_insert_with(|| entry.activation.clone());
        let (first_at, first_built_at) = (first.at, first.built_at);
        let goes_back = replaced.is_some_and(|replaced| {
            first_at < first_live[&replaced].at || ancestry.contains(&(replaced, sha))
        });
        if goes_back && may_be_rollback(entry) {
            entry.activation.kind = Rollback;
        }
        // Its source may report it as a new build, though the code is old.
        if entry.activation.kind == Rollback {
            entry.activation.built_at = entry.activation.built_at.min(first_built_at);
        }
    }
}

fn may_be_rollback(entry: &Entry) -> bool {
    entry.witness != DeployWitness::Platform && entry.activation.kind == Promotion
}
