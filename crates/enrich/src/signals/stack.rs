//! What changes did to the files on the stack, and to those that its functions use.

use std::collections::{BTreeSet, HashMap};

use changegraph_domain::snapshot::{CodeChange, EditKind, LineEdit, StackFileChange};
use changegraph_git::Result;

use super::Signal;
use super::targets::Targets;
use crate::changes::list_stack_files;
use crate::facts::{Carried, ChangeFacts, ChangedFile, CommitFacts, Contents};
use crate::symptom::{Located, stack_paths};

pub(super) struct StackEdits<'a> {
    located: &'a Located<'a>,
    on_stack: BTreeSet<&'a str>,
    targets: HashMap<&'a str, Targets<'a>>,
    /// Each file that a frame's code was moved out of, with the frame's file.
    former_homes: BTreeSet<(String, &'a str)>,
}

impl Signal for StackEdits<'_> {
    fn prefetch(&self, changes: &[&ChangeFacts<'_>], contents: &Contents) -> Result<()> {
        let edits = changes.iter().flat_map(|facts| facts.lasting_edits());
        let watched = edits.filter_map(|(commit, file)| {
            Some((commit, file, self.located.path_at_tip(&file.path)?))
        });
        Carried::prefetch(watched, contents)
    }

    fn examine(
        &mut self,
        facts: &ChangeFacts<'_>,
        change: &mut CodeChange,
        contents: &mut Contents,
    ) -> Result<()> {
        // Later commits go first, since they show where an earlier one's code has moved.
        for commit in facts.commits.iter().rev() {
            let files = Vec::from_iter(facts.lasting(commit));
            self.record_in_former_homes(change, commit, &files, contents)?;
            self.record_in_place(change, commit, &files, contents)?;
        }
        list_stack_files(change, facts.net.iter().map(|file| file.path), &self.on_stack);
        Ok(())
    }

    fn examines_old_changes(&self) -> bool {
        true
    }
}

impl<'a> StackEdits<'a> {
    pub(super) fn new(located: &'a Located<'a>) -> Self {
        let mut targets: HashMap<&str, Targets<'_>> = HashMap::new();
        for frame in &located.frames {
            if let Some(path) = frame.path() {
                let in_file = targets.entry(path).or_default();
                in_file.lines.extend(frame.line);
                in_file.symbols.extend(&frame.enclosing);
            }
            for used in &frame.uses {
                targets.entry(&used.path).or_default().symbols.push(&used.symbol);
            }
        }
        Self {
            located,
            on_stack: stack_paths(&located.frames),
            targets,
            former_homes: BTreeSet::new(),
        }
    }

    fn record_in_place(
        &mut self,
        change: &mut CodeChange,
        commit: &CommitFacts,
        files: &[&ChangedFile],
        contents: &mut Contents,
    ) -> Result<()> {
        for file in files {
            let Some(path) = self.located.path_at_tip(&file.path) else { continue };
            let carried = commit.carried(file, path, contents)?;
            let edits = self.targets[path].edits(&carried, (&commit.sha, file), contents)?;
            if self.on_stack.contains(path) && edits.iter().any(|it| it.kind == EditKind::Moved) {
                self.former_homes.extend(carried.homes.iter().map(|home| (home.clone(), path)));
            }
            self.record(change, path, edits);
        }
        Ok(())
    }

    fn record_in_former_homes(
        &self,
        change: &mut CodeChange,
        commit: &CommitFacts,
        files: &[&ChangedFile],
        contents: &mut Contents,
    ) -> Result<()> {
        for &(ref home, path) in &self.former_homes {
            let Some(file) = files.iter().find(|file| file.path == *home) else { continue };
            let carried = file.carried_across(path, contents)?;
            let edits = self.targets[path].edits(&carried, (&commit.sha, file), contents)?;
            if !edits.is_empty() {
                self.record(change, path, edits);
            }
        }
        Ok(())
    }

    fn record(&self, change: &mut CodeChange, path: &str, mut edits: Vec<LineEdit>) {
        let recorded = if self.on_stack.contains(path) {
            &mut change.stack_files
        } else {
            &mut change.used_files
        };
        if let Some(index) = recorded.iter().position(|file| file.path == path) {
            edits.extend(recorded.remove(index).edits);
        }
        let edits = self.targets[path].keep(edits, |edit| edit);
        recorded.push(StackFileChange { path: path.to_owned(), edits });
    }
}
