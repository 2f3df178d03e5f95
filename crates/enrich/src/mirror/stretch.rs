//! Finds the stretch of history that bears on an incident, and places the deploys in it.

use std::collections::{BTreeMap, BTreeSet};

use changegraph_domain::{CommitSha, Time};
use changegraph_git::{Commit, Repository, Result};
use changegraph_timeline::changes::{Delivered, History, landing_time};

use crate::Request;

pub(crate) const MAX_COMMITS: usize = 5000;
/// How far the mainline is followed in search of a point in time.
const MAX_MAINLINE: usize = 1000;

pub(super) struct Stretch {
    pub(super) history: History,
    pub(super) tip: Option<CommitSha>,
    /// The deployed commits that the repository has.
    pub(super) traced: BTreeSet<CommitSha>,
    /// The heads that webhooks told of and that the repository has.
    pub(super) landed: BTreeSet<CommitSha>,
    pub(super) merge_bases: BTreeMap<CommitSha, CommitSha>,
    /// The commits whose patch the last known good has under another SHA.
    pub(super) copies: BTreeSet<CommitSha>,
    pub(super) cut_at: Option<u32>,
}

impl Stretch {
    pub(super) fn find(request: &Request<'_>, git: &Repository) -> Result<Self> {
        let Request { baseline, deploys, delivered, .. } = *request;
        let traced = git.present(deploys.all().filter_map(|it| it.sha.as_ref()))?;
        let landed = git.present(delivered.heads_since(request.since()))?;
        let tip = match git.present(baseline.failing.sha)?.pop_first() {
            Some(failing) => Some(failing),
            None => default_branch_at(request.built_at(), delivered, git)?,
        };
        let if_traced =
            |index: usize| deploys.activations[index].sha.as_ref().filter(|it| traced.contains(it));
        let good = baseline.good.and_then(|good| if_traced(good.index));

        let oldest_traced = (0..deploys.activations.len()).find_map(if_traced);
        let floor = match good.or(oldest_traced).or(tip.as_ref()) {
            Some(anchor) => floor_below(anchor, request.since(), delivered, git)?,
            None => None,
        };
        // A column may be dropped by a migration that has landed, and that no deploy has yet.
        let undeployed = match request.incident.symptom().missing_schema_name() {
            Some(_) if !deploys.given => default_branch_at(request.incident.onset, delivered, git)?,
            _ => None,
        };
        let tips = traced.iter().chain(&landed).chain(&undeployed).chain(&tip).cloned().collect();
        let mut commits = git.commits(&tips, floor.as_ref(), MAX_COMMITS)?;

        let mut merge_bases = BTreeMap::new();
        let mut copies = BTreeSet::new();
        if let Some(tip) = &tip {
            for deployed in good.into_iter().chain(baseline.live.and_then(if_traced)) {
                merge_bases
                    .extend(git.merge_base(deployed, tip)?.map(|base| (deployed.clone(), base)));
            }
            match good.map(|good| (good, merge_bases.get(good))) {
                Some((good, Some(base))) if base != good => {
                    copies = git.copied_commits(good, tip)?
                }
                Some((good, None)) => {
                    graft(&mut commits, git.mainline(tip, MAX_COMMITS)?.last(), good)
                }
                _ => {}
            }
        }

        let cut_at = (commits.len() == MAX_COMMITS).then_some(MAX_COMMITS as u32);
        Ok(Self {
            history: History::new(commits),
            tip,
            traced,
            landed,
            merge_bases,
            copies,
            cut_at,
        })
    }
}

/// After history was rewritten from its very start, the new first commit counts as a change of `good`.
fn graft(commits: &mut [Commit], root: Option<&Commit>, good: &CommitSha) {
    if let Some(root) = commits.iter_mut().find(|it| Some(&**it) == root && it.parents.is_empty()) {
        root.parents.push(good.clone());
    }
}

pub(crate) fn default_branch_at(
    time: Time,
    delivered: &Delivered,
    git: &Repository,
) -> Result<Option<CommitSha>> {
    let Some(head) = git.default_branch() else { return Ok(None) };
    for commit in git.first_parents(head).take(MAX_MAINLINE) {
        let commit = commit?;
        if landing_time(&commit, delivered) <= time {
            return Ok(Some(commit.sha));
        }
    }
    git.mainline_at(head, time)
}

/// The ancestor of `anchor` from which on down history is too old to be considered.
pub(crate) fn floor_below(
    anchor: &CommitSha,
    since: Time,
    delivered: &Delivered,
    git: &Repository,
) -> Result<Option<CommitSha>> {
    for (depth, commit) in (1..).zip(git.first_parents(anchor)) {
        let commit = commit?;
        if depth == MAX_MAINLINE || landing_time(&commit, delivered) < since {
            return Ok(Some(commit.sha));
        }
    }
    Ok(None)
}
