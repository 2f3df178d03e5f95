//! What changes did to the files on the stack.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use changegraph_domain::CommitSha;
use changegraph_domain::snapshot::{CodeChange, LineEdit, LocatedFrame, Location, StackFileChange};
use changegraph_git::lines::carry;
use changegraph_git::{BlobId, FileChange, Result};

use crate::changes::stack_paths;
use crate::contents::Contents;
use crate::edits::{OwnDiff, nearest};

/// The files on the stack, under every name that they had.
pub(crate) struct Stack<'a> {
    frames: &'a [LocatedFrame],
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
        let mut path_at_tip: HashMap<_, _> = paths.iter().map(|&path| (path, path)).collect();
        for file in diffs.iter().rev().flatten() {
            if let (Some(old), Some(&current)) =
                (&file.renamed_from, path_at_tip.get(file.path.as_str()))
                && !tree.contains_key(old)
            {
                path_at_tip.insert(old, current);
            }
        }
        Self { frames, tree, paths, path_at_tip }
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
            let lines: Vec<_> = (self.frames.iter())
                .filter(
                    |frame| matches!(&frame.location, Location::Repo { path: it } if it == path),
                )
                .filter_map(|frame| frame.line)
                .collect();
            let mut edits: Vec<LineEdit> = match (
                OwnDiff::read(file, contents)?,
                contents.lines(path, self.tree.get(path))?,
            ) {
                (Some(diff), Some(tip)) => diff.carried_to(&tip, commit, &lines),
                _ => Vec::new(),
            };
            if let Some(index) = change.stack_files.iter().position(|file| file.path == path) {
                edits.splice(..0, change.stack_files.remove(index).edits);
            }
            let edits = nearest(edits, &lines, |edit| edit);
            change.stack_files.push(StackFileChange { path: path.to_owned(), edits });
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
