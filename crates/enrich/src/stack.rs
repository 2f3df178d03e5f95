//! What changes did to the files on the stack.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use changegraph_domain::CommitSha;
use changegraph_domain::snapshot::{CodeChange, LocatedFrame, Location, Mention, StackFileChange};
use changegraph_git::lines::carry;
use changegraph_git::{BlobId, FileChange, Result};

use crate::changes::stack_paths;
use crate::contents::Contents;
use crate::edits::{OwnDiff, Targets};

/// The files on the stack and those that its functions use, under every name that they had.
pub(crate) struct Stack<'a> {
    targets: HashMap<&'a str, Targets<'a>>,
    /// Those on the frames' lines.
    names: BTreeSet<String>,
    tree: &'a BTreeMap<String, BlobId>,
    pub(crate) paths: BTreeSet<&'a str>,
    path_at_tip: HashMap<&'a str, &'a str>,
}

impl<'a> Stack<'a> {
    pub(crate) fn new(
        frames: &'a [LocatedFrame],
        tree: &'a BTreeMap<String, BlobId>,
        diffs: &'a [Vec<FileChange>],
        names: BTreeSet<String>,
    ) -> Self {
        let paths = stack_paths(frames);
        let mut targets: HashMap<&str, Targets<'_>> = HashMap::new();
        for frame in frames {
            if let Location::Repo { path } = &frame.location {
                let in_file = targets.entry(path).or_default();
                in_file.lines.extend(frame.line);
                in_file.symbols.extend(&frame.enclosing);
            }
            for used in &frame.uses {
                targets.entry(&used.path).or_default().symbols.push(&used.symbol);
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
        Self { targets, names, tree, paths, path_at_tip }
    }

    pub(crate) fn record_edits<'f>(
        &self,
        change: &mut CodeChange,
        commit: &CommitSha,
        files: impl Iterator<Item = &'f FileChange>,
        contents: &mut Contents,
    ) -> Result<()> {
        let mut uses: BTreeMap<&str, (isize, &str)> = BTreeMap::new();
        for file in files {
            let Some(&path) = self.path_at_tip.get(file.path.as_str()) else { continue };
            let targets = &self.targets[path];
            let mut edits = Vec::new();
            if let Some(diff) = OwnDiff::read(file, contents)?
                && let Some(tip) = contents.lines(path, self.tree.get(path))?
            {
                edits = diff.carried_to(&tip, commit, targets);
                for (name, added) in diff.count_uses(&self.names).into_iter().filter(|it| it.1 != 0)
                {
                    uses.entry(name).or_insert((0, path)).0 += added;
                }
            }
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
                edits: targets.keep(edits, |edit| edit),
            });
        }
        for (name, (added, path)) in uses {
            if added != 0 && change.line_names.iter().all(|known| known.word != name) {
                change.line_names.push(Mention { word: name.to_owned(), path: path.to_owned() });
            }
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
