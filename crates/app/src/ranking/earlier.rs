//! The confirmed causes that bear on a ranking. Its own incident's is never among them.

use std::collections::BTreeSet;

use changegraph_domain::snapshot::{Culprit, EarlierCause, Snapshot};
use changegraph_domain::{Cause, CommitSha, RepoId, ShaPrefix, Time};
use changegraph_git::Repository;
use changegraph_store::{IncidentCause, Tx};
use chrono::TimeDelta;

use crate::Result;

const OLDEST: TimeDelta = TimeDelta::days(365);
const MOST_CAUSES: usize = 50;
/// Of a larger commit only the files on this stack count: most of it was not to blame.
const MOST_FILES: usize = 20;

pub(super) struct Earlier {
    /// Newest first.
    causes: Vec<IncidentCause>,
    /// What pushes said of their commits, for want of a mirror.
    pushed: Vec<(CommitSha, Vec<String>)>,
}

impl Earlier {
    pub(super) async fn load(tx: &mut Tx, repo: Option<&RepoId>, onset: Time) -> Result<Self> {
        let mut causes = tx.causes().await?;
        causes.retain(|it| {
            (onset - OLDEST..onset).contains(&it.onset) && it.confirmed.cause != Cause::None
        });
        // Our IDs, which settle ties in the list, differ from tenant to tenant.
        causes.sort_by_cached_key(|it| {
            (onset - it.onset, it.title.clone(), it.confirmed.cause.to_string())
        });
        causes.truncate(MOST_CAUSES);
        let shas: Vec<_> = causes.iter().filter_map(|it| it.confirmed.cause.sha()).collect();
        let pushed = match repo.filter(|_| !shas.is_empty()) {
            Some(repo) => tx.landed_commits(repo, &shas, onset).await?,
            None => Vec::new(),
        };
        Ok(Self { causes, pushed })
    }

    /// Those that share a file or an ID with one of the snapshot's changes.
    pub(super) fn bearing_on(
        &self,
        snapshot: &Snapshot,
        git: Option<&Repository>,
    ) -> changegraph_git::Result<Vec<EarlierCause>> {
        let changes = || snapshot.code.iter().flat_map(|code| &code.changes);
        let touched: BTreeSet<_> = changes().flat_map(|it| it.files.iter().flatten()).collect();
        let on_stack: BTreeSet<_> =
            changes().flat_map(|it| &it.stack_files).map(|it| &it.path).collect();
        let called = snapshot.called.iter().flat_map(|service| &service.other_changes);
        let ids: BTreeSet<_> =
            snapshot.other_changes.iter().chain(called).map(|it| &it.id).collect();

        let mut found: Vec<EarlierCause> = Vec::new();
        for IncidentCause { title, onset, confirmed, .. } in &self.causes {
            let culprit = match &confirmed.cause {
                Cause::Sha(sha) => self.commit(sha, snapshot, git)?.and_then(|(sha, mut files)| {
                    let relevant = if files.len() > MOST_FILES { &on_stack } else { &touched };
                    files.retain(|path| relevant.contains(path));
                    (!files.is_empty()).then_some(Culprit::Commit { sha, files })
                }),
                Cause::Change(id) => ids.contains(id).then(|| Culprit::Change(id.clone())),
                Cause::None => None,
            };
            // One commit often opens several incidents, and is one mistake all the same.
            let is_new = |it: &Culprit| {
                matches!(it, Culprit::Change(_)) || found.iter().all(|other| other.culprit != *it)
            };
            if let Some(culprit) = culprit.filter(is_new) {
                found.push(EarlierCause { incident: title.clone(), onset: *onset, culprit });
            }
        }
        Ok(found)
    }

    /// A commit and its files, unless it came after the failing commit or is another repository's.
    fn commit(
        &self,
        named: &ShaPrefix,
        snapshot: &Snapshot,
        git: Option<&Repository>,
    ) -> changegraph_git::Result<Option<(CommitSha, Vec<String>)>> {
        let Some(code) = &snapshot.code else { return Ok(None) };
        let (Some(git), Some(tip)) = (git, &code.tip) else {
            let is_later = |sha: &CommitSha| {
                code.changes
                    .iter()
                    .any(|it| !it.in_tip && it.commits.iter().any(|it| it.sha == *sha))
            };
            return Ok(self
                .pushed
                .iter()
                .find(|(sha, _)| named.names(sha) && !is_later(sha))
                .cloned());
        };
        let Some(sha) = git.resolve(named.as_str())?.filter(|sha| named.names(sha)) else {
            return Ok(None);
        };
        if git.merge_base(&sha, tip)?.as_ref() != Some(&sha) {
            return Ok(None);
        }
        // A merge stands for all that its pull request brought.
        let Some(parent) = git.commit(&sha)?.parents.into_iter().next() else { return Ok(None) };
        let files = git.diff(&parent, &sha)?.iter().map(|file| file.path.clone()).collect();
        Ok(Some((sha, files)))
    }
}
