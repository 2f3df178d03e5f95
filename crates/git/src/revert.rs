//! Works out what `git revert` would make of a change, and writes nothing.

use std::ops::Range;

use changegraph_domain::CommitSha;
use changegraph_domain::snapshot::RevertOutcome;

use crate::lines::hunks;
use crate::{BlobId, FileChange, Repository, Result};

/// A larger file that was edited again is taken to conflict.
const MAX_BYTES: u64 = 32 << 20;

#[derive(PartialEq)]
enum Merge {
    Applies,
    AlreadyUndone,
    Conflicts,
}

/// Lines of the change's version of a file, and what took their place.
type Edit<'a> = (Range<usize>, Vec<&'a [u8]>);

impl Repository {
    /// For the change that leads from `base` to `head`.
    pub fn try_revert(
        &self,
        (base, head): (&CommitSha, &CommitSha),
        onto: &CommitSha,
    ) -> Result<RevertOutcome> {
        let since = self.diff(head, onto)?;
        let (mut conflicts, mut applies) = (Vec::new(), false);
        for file in self.diff(base, head)?.iter() {
            let is_same =
                |it: &&FileChange| *it.renamed_from.as_ref().unwrap_or(&it.path) == file.path;
            let merged = match since.iter().find(is_same) {
                Some(later) => merge(file, later.after.as_ref(), self)?,
                None => Merge::Applies,
            };
            applies |= merged == Merge::Applies;
            conflicts.extend((merged == Merge::Conflicts).then(|| file.path.clone()));
        }
        Ok(match (conflicts.is_empty(), applies) {
            (false, _) => RevertOutcome::Conflicts(conflicts),
            (true, true) => RevertOutcome::Applies,
            (true, false) => RevertOutcome::NothingToUndo,
        })
    }
}

fn merge(file: &FileChange, now: Option<&BlobId>, git: &Repository) -> Result<Merge> {
    let (before, after) = (file.before[0].as_ref(), file.after.as_ref());
    if now == before {
        return Ok(Merge::AlreadyUndone);
    }
    if now == after || before == after {
        return Ok(Merge::Applies);
    }
    let [before, after, now] = [before, after, now].map(|blob| match blob {
        Some(blob) => git.blob_if_cloned(blob, MAX_BYTES),
        None => Ok(None),
    });
    Ok(match (before?, after?, now?) {
        (Some(before), Some(after), Some(now)) => merge_lines(&before, &after, &now),
        _ => Merge::Conflicts,
    })
}

fn merge_lines(before: &[u8], after: &[u8], now: &[u8]) -> Merge {
    let (mut undoing, since) = (edits(after, before), edits(after, now));
    undoing.retain(|edit| !since.contains(edit));
    // Git refuses two edits that only touch, too.
    let meet = |(a, _): &Edit<'_>, (b, _): &Edit<'_>| a.start <= b.end && b.start <= a.end;
    if undoing.is_empty() {
        Merge::AlreadyUndone
    } else if undoing.iter().any(|edit| since.iter().any(|later| meet(edit, later))) {
        Merge::Conflicts
    } else {
        Merge::Applies
    }
}

fn edits<'a>(old: &'a [u8], new: &'a [u8]) -> Vec<Edit<'a>> {
    let [old, new] =
        [old, new].map(|bytes| Vec::from_iter(bytes.split_inclusive(|&byte| byte == b'\n')));
    let hunks = hunks(old.into_iter(), new.iter().copied());
    hunks.into_iter().map(|hunk| (hunk.before, new[hunk.after].to_vec())).collect()
}
