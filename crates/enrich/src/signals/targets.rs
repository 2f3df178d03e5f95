//! Chooses the few edits that a snapshot keeps.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use changegraph_domain::CommitSha;
use changegraph_domain::snapshot::{EditKind, LineEdit, SymbolLines};
use changegraph_git::{BlobId, Result};
use changegraph_scrub::scrub_lines;

use crate::facts::{Carried, ChangedFile, Contents, Run};

const EXCERPT_LINES: usize = 6;

/// What matters in one file.
#[derive(Default)]
pub(super) struct Targets<'a> {
    /// Those of its frames.
    pub(super) lines: Vec<u32>,
    /// The frames' functions, and what those use.
    pub(super) symbols: Vec<&'a SymbolLines>,
}

impl Targets<'_> {
    /// Those of a commit's edits to `file` that bear on these targets, with excerpts.
    pub(super) fn edits(
        &self,
        carried: &Carried,
        (commit, file): (&CommitSha, &ChangedFile),
        contents: &mut Contents,
    ) -> Result<Vec<LineEdit>> {
        let all = carried.runs.iter().map(|run @ &Run { kind, first, last, .. }| {
            // A function means the same wherever it stands. A part of one does not.
            let has_function = || self.symbols.iter().any(|it| (first..=last).contains(&it.first));
            let kind =
                if kind == EditKind::Moved && !has_function() { EditKind::Written } else { kind };
            let (commit, removed, added) = (commit.clone(), Vec::new(), Vec::new());
            (run, LineEdit { commit, kind, first, last, removed, added })
        });
        let with_excerpts = |(Run { hunk, lines, .. }, mut edit): (&Run, LineEdit)| {
            let target = self.lines.iter().min_by_key(|&&line| edit.distance_to(line));
            let offset = target.map_or(0, |line| line.saturating_sub(edit.first) as usize);
            let in_hunk = lines.start - hunk.after.start + offset;
            edit.added = excerpt(file.after.as_ref(), lines, offset, contents)?;
            edit.removed = excerpt(file.before[0].as_ref(), &hunk.before, in_hunk, contents)?;
            Ok(edit)
        };
        self.keep(all.collect(), |(_, edit)| edit).into_iter().map(with_excerpts).collect()
    }

    /// Keeps the items whose edits are nearest to each line, and one that lies in each symbol.
    pub(super) fn keep<T>(&self, items: Vec<T>, edit: impl Fn(&T) -> &LineEdit) -> Vec<T> {
        let edits = || items.iter().map(&edit).enumerate();
        let mut kept = BTreeSet::new();
        let mut keep = |found: Option<(usize, _)>| kept.extend(found.map(|(index, _)| index));
        for &line in &self.lines {
            let lasting = edits().filter(|(_, it)| it.kind.is_decisive());
            keep(lasting.min_by_key(|(_, it)| it.distance_to(line)));
            keep(edits().min_by_key(|(_, it)| it.distance_to(line)));
        }
        for symbol in &self.symbols {
            let distance =
                |it: &LineEdit| self.lines.iter().map(|&line| it.distance_to(line)).min();
            let inside = edits().filter(|(_, it)| it.is_within(symbol));
            keep(inside.min_by_key(|(_, it)| (!it.kind.is_decisive(), distance(it))));
        }
        let items = items.into_iter().enumerate();
        items.filter(|(index, _)| kept.contains(index)).map(|(_, item)| item).collect()
    }
}

/// A few of the lines in `range`, around the one at `offset`.
fn excerpt(
    blob: Option<&BlobId>,
    range: &Range<usize>,
    offset: usize,
    contents: &mut Contents,
) -> Result<Vec<String>> {
    if range.is_empty() {
        return Ok(Vec::new());
    }
    let skipped =
        offset.saturating_sub(EXCERPT_LINES / 2).min(range.len().saturating_sub(EXCERPT_LINES));
    let wanted = range.start + skipped..range.end.min(range.start + skipped + EXCERPT_LINES);
    let lines = contents.cached(("excerpt", blob, &wanted), |contents| {
        let source = contents.text(blob)?.unwrap_or_default();
        // Only the surrounding lines can show that these are the middle of a private key.
        Ok(scrub_lines(&Vec::from_iter(source.text().all()), wanted.clone()))
    });
    lines.map(Arc::unwrap_or_clone)
}
