//! Finds the lines that a commit changed, and carries them forward to the failing commit.
//!
//! Each commit's version of a file is compared straight with the failing one. Unlike blame, that
//! also places the lines that a commit deleted, and those that a later one wrote over.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use changegraph_domain::CommitSha;
use changegraph_domain::snapshot::{EditKind, LineEdit};
use changegraph_git::lines::{Carried, Hunk, Lines, carry};
use changegraph_git::{FileChange, Result};
use changegraph_scrub::scrub_lines;

use crate::contents::Contents;

const EXCERPT_LINES: usize = 6;
/// How many of a change's edits are kept for each frame in the file.
const EDITS_PER_FRAME: usize = 2;

/// What one commit itself did to one file.
pub(crate) struct OwnDiff {
    before: Rc<Lines>,
    after: Rc<Lines>,
    hunks: Vec<Hunk>,
}

impl OwnDiff {
    /// `None` for a binary or huge file.
    pub(crate) fn read(file: &FileChange, contents: &mut Contents) -> Result<Option<Self>> {
        let Some(after) = contents.lines(&file.path, file.after.as_ref())? else { return Ok(None) };
        let mut own: Option<Self> = None;
        for parent in &file.before {
            let Some(before) = contents.lines(&file.path, parent.as_ref())? else {
                return Ok(None);
            };
            let mut hunks = before.diff(&after);
            hunks.retain(|hunk| before.is_changed_by(hunk, &after));
            match &mut own {
                None => own = Some(Self { before, after: Rc::clone(&after), hunks }),
                // A merge's own edits are those that none of its parents had.
                Some(own) => own.hunks = common(&own.hunks, &hunks),
            }
        }
        Ok(own)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.hunks.is_empty()
    }

    /// The lines of code that it removed or added.
    pub(crate) fn changed_lines(&self) -> impl Iterator<Item = &str> {
        let sides = self
            .hunks
            .iter()
            .flat_map(|it| [(&self.before, it.before.clone()), (&self.after, it.after.clone())]);
        sides.flat_map(|(lines, range)| {
            range.filter(|&at| !lines.keys()[at].is_empty()).map(|at| lines.text()[at].as_str())
        })
    }

    /// The edits nearest to `frame_lines`, in the line numbers of `tip`.
    pub(crate) fn carried_to(
        &self,
        tip: &Lines,
        commit: &CommitSha,
        frame_lines: &[u32],
    ) -> Vec<LineEdit> {
        let onward = self.after.diff(tip);
        let rewrapped: Vec<_> =
            onward.iter().filter(|hunk| !self.after.is_changed_by(hunk, tip)).collect();
        // A line that was only wrapped anew still stands, on all the lines of its hunk.
        let follow = |line: usize| match (
            rewrapped.iter().find(|hunk| hunk.before.contains(&line)),
            carry(line, &onward),
        ) {
            (Some(hunk), _) => (EditKind::Written, hunk.after.clone()),
            (None, Carried::Kept(at)) => (EditKind::Written, at..at + 1),
            (None, Carried::Replaced(at)) => (EditKind::Overwritten, at..at + 1),
        };
        let runs: Vec<_> =
            self.hunks.iter().flat_map(|hunk| self.runs(hunk, &follow, commit)).collect();
        nearest(runs, frame_lines, |run| &run.edit)
            .into_iter()
            .map(|run| self.with_excerpts(run, frame_lines))
            .collect()
    }

    fn runs<'a>(
        &self,
        hunk: &'a Hunk,
        follow: &dyn Fn(usize) -> (EditKind, Range<usize>),
        commit: &CommitSha,
    ) -> Vec<Run<'a>> {
        let run = |line: usize, (kind, at_tip): (EditKind, Range<usize>)| {
            let first = at_tip.start as u32 + 1;
            let (last, removed, added) = (first.max(at_tip.end as u32), Vec::new(), Vec::new());
            let edit = LineEdit { commit: commit.clone(), kind, first, last, removed, added };
            Run { edit, hunk, lines: line..line + usize::from(kind != EditKind::Deleted) }
        };
        if !has_code(&self.after, &hunk.after) {
            let below = follow(hunk.after.end).1.start;
            return vec![run(hunk.after.end, (EditKind::Deleted, below..below))];
        }
        let mut runs: Vec<Run<'_>> = Vec::new();
        for line in hunk.after.clone() {
            let next = run(line, follow(line));
            match runs.last_mut() {
                Some(last)
                    if last.edit.kind == next.edit.kind
                        && next.edit.first <= last.edit.last + 1 =>
                {
                    (last.edit.last, last.lines.end) = (next.edit.last, next.lines.end);
                }
                _ => runs.push(next),
            }
        }
        runs.retain(|run| has_code(&self.after, &run.lines));
        runs
    }

    fn with_excerpts(
        &self,
        Run { mut edit, hunk, lines }: Run<'_>,
        frame_lines: &[u32],
    ) -> LineEdit {
        let target = frame_lines.iter().min_by_key(|&&line| edit.distance_to(line));
        let offset = target.map_or(0, |line| line.saturating_sub(edit.first) as usize);
        edit.added = excerpt(&self.after, &lines, offset);
        edit.removed = excerpt(&self.before, &hunk.before, lines.start - hunk.after.start + offset);
        edit
    }
}

/// Lines of one hunk that share one fate.
struct Run<'a> {
    edit: LineEdit,
    hunk: &'a Hunk,
    /// In the commit's own version.
    lines: Range<usize>,
}

/// Keeps the items whose edits are nearest to each frame, or the first few if no line is known.
pub(crate) fn nearest<T>(
    items: Vec<T>,
    frame_lines: &[u32],
    edit: impl Fn(&T) -> &LineEdit,
) -> Vec<T> {
    let mut kept = BTreeSet::<usize>::new();
    for &line in if frame_lines.is_empty() { &[0] } else { frame_lines } {
        let mut order: Vec<_> = (0..items.len()).collect();
        order.sort_by_key(|&index| {
            let edit = edit(&items[index]);
            (edit.kind == EditKind::Overwritten, edit.distance_to(line))
        });
        kept.extend(order.iter().take(EDITS_PER_FRAME));
        kept.extend(order.iter().min_by_key(|&&index| edit(&items[index]).distance_to(line)));
    }
    let items = items.into_iter().enumerate();
    items.filter(|(index, _)| kept.contains(index)).map(|(_, item)| item).collect()
}

fn has_code(lines: &Lines, range: &Range<usize>) -> bool {
    lines.keys()[range.clone()].iter().any(|key| !key.is_empty())
}

/// The parts of `hunks` whose result is new against another parent too.
fn common(hunks: &[Hunk], others: &[Hunk]) -> Vec<Hunk> {
    let overlap = |hunk: &Hunk, other: &Hunk| {
        let after = hunk.after.start.max(other.after.start)..hunk.after.end.min(other.after.end);
        let both_delete_here = hunk.after.is_empty() && hunk.after == other.after;
        (!after.is_empty() || both_delete_here).then(|| Hunk { before: hunk.before.clone(), after })
    };
    hunks.iter().flat_map(|hunk| others.iter().filter_map(|other| overlap(hunk, other))).collect()
}

/// A few of the lines in `range`, around the one at `offset`.
fn excerpt(lines: &Lines, range: &Range<usize>, offset: usize) -> Vec<String> {
    let skipped =
        offset.saturating_sub(EXCERPT_LINES / 2).min(range.len().saturating_sub(EXCERPT_LINES));
    let start = range.start + skipped;
    // Only the surrounding lines can show that these are the middle of a private key.
    let text: Vec<_> = lines.text().iter().map(String::as_str).collect();
    scrub_lines(&text, start..range.end.min(start + EXCERPT_LINES))
}
