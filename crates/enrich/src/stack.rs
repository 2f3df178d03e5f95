//! What changes did to the files on the stack.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use changegraph_domain::CommitSha;
use changegraph_domain::snapshot::{
    CodeChange, LineEdit, LocatedFrame, Location, StackFileChange, SymbolLines,
};
use changegraph_git::lines::carry;
use changegraph_git::{BlobId, FileChange, Result};

use crate::changes::stack_paths;
use crate::contents::Contents;
use crate::edits::{OwnDiff, nearest};

/// The files on the stack and those that its functions use, under every name that they had.
pub(crate) struct Stack<'a> {
    /// In each file that matters, the lines near which edits are kept.
    targets: HashMap<&'a str, Vec<u32>>,
    tree: &'a BTreeMap<String, BlobId>,
    pub(crate) paths: BTreeSet<&'a str>,
    path_at_tip: HashMap<&'a str, &'a str>,
}

impl<'a> Stack<'a> {
    pub(crate) fn new(
        frames: &'a [LocatedFrame],
        tree: &'a BTreeMap<String, BlobId>,
        diffs: &'a [Vec<FileChange>],
    ) -> Self {
        let paths = stack_paths(frames);
        let mut targets: HashMap<&str, Vec<u32>> = HashMap::new();
        // If any edit lies in a symbol, the one nearest to its middle does.
        let middle = |symbol: &SymbolLines| symbol.first.midpoint(symbol.last);
        for frame in frames {
            if let Location::Repo { path } = &frame.location {
                targets
                    .entry(path)
                    .or_default()
                    .extend(frame.line.into_iter().chain(frame.enclosing.as_ref().map(middle)));
            }
            for used in &frame.uses {
                targets.entry(&used.path).or_default().push(middle(&used.symbol));
            }
        }
        let mut path_at_tip: HashMap<_, _> = targets.keys().map(|&path| (path, path)).collect();
        for file in diffs.iter().rev().flatten() {
            if let (Some(old), Some(&current)) =
                (&file.renamed_from, path_at_tip.get(file.path.as_str()))
                && !tree.contains_key(old)
            {
                path_at_tip.insert(old, current);
            }
        }
        Self { targets, tree, paths, path_at_tip }
    }

    pub(crate) fn record_edits<'f>(
        &self,
        change: &mut CodeChange,
        commit: &CommitSha,
        files: impl Iterator<Item = &'f FileChange>,
        contents: &mut Contents,
    ) -> Result<()> {
        for file in files {
            let Some(&path) = self.path_at_tip.get(file.path.as_str()) else { continue };
            let lines = &self.targets[path];
            let mut edits: Vec<LineEdit> = match (
                OwnDiff::read(file, contents)?,
                contents.lines(path, self.tree.get(path))?,
            ) {
                (Some(diff), Some(tip)) => diff.carried_to(&tip, commit, lines),
                _ => Vec::new(),
            };
            let recorded = if self.paths.contains(path) {
                &mut change.stack_files
            } else {
                &mut change.used_files
            };
            if let Some(index) = recorded.iter().position(|file| file.path == path) {
                edits.splice(..0, recorded.remove(index).edits);
            }
            recorded.push(StackFileChange {
                path: path.to_owned(),
                edits: nearest(edits, lines, |edit| edit),
            });
        }
        Ok(())
    }
}

/// Moves the frames' lines from the tree that the stack was taken in to another.
pub(crate) fn carry_frames(
    frames: &mut [LocatedFrame],
    from: &BTreeMap<String, BlobId>,
    to: &BTreeMap<String, BlobId>,
    contents: &mut Contents,
) -> Result<()> {
    for frame in frames {
        if let (Location::Repo { path }, Some(line @ 1..)) = (&frame.location, frame.line)
            && let Some(from) = contents.lines(path, from.get(path))?
            && let Some(to) = contents.lines(path, to.get(path))?
        {
            frame.line = u32::try_from(carry(line as usize - 1, &from.diff(&to)).line() + 1).ok();
        }
    }
    Ok(())
}
