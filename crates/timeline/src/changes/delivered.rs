//! What the forge's webhooks said of a repository.

use std::collections::HashMap;

use changegraph_domain::event::{PullRequest, Push, PushedCommit};
use changegraph_domain::{CommitSha, Time};

#[derive(Debug, Default)]
pub struct Delivered {
    pushes: Vec<Push>,
    merges: Vec<Merge>,
    /// Where each commit stands in the push that counts for it.
    pushed: HashMap<CommitSha, (usize, usize)>,
    merged: HashMap<CommitSha, usize>,
}

#[derive(Debug)]
pub struct Merge {
    pub sha: CommitSha,
    pub at: Time,
    pub pull_request: PullRequest,
}

impl Delivered {
    /// Of pushes, and of pull requests, the most that are read at once.
    pub const LIMIT: u32 = 5000;

    /// Pull requests that are not merged are left out: they can hold shipped commits by accident.
    pub fn new(mut pushes: Vec<Push>, pull_requests: Vec<PullRequest>) -> Self {
        pushes.sort_by_cached_key(|push| {
            let made = push.commits.last().map(|commit| commit.committed_at);
            (push.at, made, push.after.clone(), push.branch.clone())
        });
        let mut merges: Vec<_> = pull_requests
            .into_iter()
            .filter_map(|pull_request| {
                let (sha, at) = pull_request.merge()?;
                Some(Merge { sha: sha.clone(), at, pull_request })
            })
            .collect();
        merges.sort_by_key(|merge| (merge.at, merge.pull_request.number));

        // The first push to the default branch counts, else the first to any branch.
        let mut pushed = HashMap::new();
        for to_default_branch in [true, false] {
            for (index, push) in pushes.iter().enumerate() {
                if push.to_default_branch == to_default_branch {
                    for (position, commit) in push.commits.iter().enumerate() {
                        pushed.entry(commit.sha.clone()).or_insert((index, position));
                    }
                }
            }
        }
        // A fast-forward merge shares its SHA with the pull request that made that commit.
        let merged =
            merges.iter().enumerate().rev().map(|(i, merge)| (merge.sha.clone(), i)).collect();
        Self { pushes, merges, pushed, merged }
    }

    /// The heads that landed from `since` on, by a merge or by a push to the default branch.
    pub fn heads_since(&self, since: Time) -> impl Iterator<Item = &CommitSha> {
        let pushes = self.pushes.iter().filter(|push| push.to_default_branch);
        let heads = pushes.map(|push| (push.at, &push.after));
        let heads = heads.chain(self.merges.iter().map(|merge| (merge.at, &merge.sha)));
        heads.filter(move |&(at, _)| at >= since).map(|(_, sha)| sha)
    }

    /// Oldest first.
    pub fn pushes(&self) -> &[Push] {
        &self.pushes
    }

    /// Oldest first.
    pub fn merges(&self) -> &[Merge] {
        &self.merges
    }

    pub fn merge(&self, sha: &CommitSha) -> Option<&Merge> {
        self.merged.get(sha).map(|&index| &self.merges[index])
    }

    /// The index of the push that brought a commit.
    pub fn push_of(&self, sha: &CommitSha) -> Option<usize> {
        self.pushed.get(sha).map(|&(push, _)| push)
    }

    pub fn push_ending_with(&self, head: &CommitSha) -> Option<&Push> {
        Some(&self.pushes[self.push_of(head)?]).filter(|push| push.after == *head)
    }

    /// How many commits came in the push that ended with `head`.
    pub fn push_size(&self, head: &CommitSha) -> Option<usize> {
        Some(self.push_ending_with(head)?.commits.len())
    }

    pub fn commit(&self, sha: &CommitSha) -> Option<&PushedCommit> {
        self.pushed.get(sha).map(|&(push, position)| &self.pushes[push].commits[position])
    }

    pub fn landed_at(&self, sha: &CommitSha) -> Option<Time> {
        let pushed = || self.push_of(sha).map(|index| self.pushes[index].at);
        self.merge(sha).map(|merge| merge.at).or_else(pushed)
    }
}
