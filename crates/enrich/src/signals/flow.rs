//! What a change edited in the code that the failing route runs.

use std::collections::HashMap;

use changegraph_domain::snapshot::{CodeChange, FlowEdit, LineEdit, SymbolLines};
use changegraph_git::Result;
use changegraph_symbols::Flow;

use super::Signal;
use super::targets::Targets;
use crate::facts::{Carried, ChangeFacts, Contents};
use crate::symptom::{Located, lines_of, step};

/// The nearest edit may be in code that every flow shares, so the scorer gets a few to choose from.
const MAX_EDITS: usize = 3;

pub(super) struct FlowEdits<'a> {
    located: &'a Located<'a>,
    flow: &'a Flow,
    /// The steps in each file, with their indices.
    by_path: HashMap<&'a str, Vec<(usize, SymbolLines)>>,
}

impl<'a> FlowEdits<'a> {
    pub(super) fn new(located: &'a Located<'a>, flow: &'a Flow) -> Self {
        let mut by_path: HashMap<_, Vec<_>> = HashMap::new();
        for (index, step) in flow.steps.iter().enumerate() {
            by_path
                .entry(step.place.path.as_str())
                .or_default()
                .push((index, lines_of(&step.place)));
        }
        Self { located, flow, by_path }
    }

    /// Each step that the change edited, by its index. A lower one is no further from the handler.
    fn edited_steps(
        &self,
        facts: &ChangeFacts<'_>,
        contents: &mut Contents,
    ) -> Result<Vec<(usize, LineEdit)>> {
        let mut edited = Vec::new();
        for (commit, file) in facts.lasting_edits() {
            let path = self.located.renamed_to(&file.path);
            let Some(steps) = self.by_path.get(path) else { continue };
            let targets =
                Targets { lines: Vec::new(), symbols: steps.iter().map(|(_, it)| it).collect() };
            let carried = commit.carried(file, path, contents)?;
            for edit in targets.edits(&carried, (&commit.sha, file), contents)? {
                let within = steps.iter().filter(|(_, symbol)| edit.is_within(symbol));
                edited.extend(within.map(|&(index, _)| (index, edit.clone())));
            }
        }
        edited.sort_by_key(|(index, edit)| (!edit.kind.is_decisive(), *index));
        edited.dedup_by_key(|(index, _)| *index);
        Ok(edited)
    }
}

impl Signal for FlowEdits<'_> {
    fn prefetch(&self, changes: &[&ChangeFacts<'_>], contents: &Contents) -> Result<()> {
        let edits = changes.iter().flat_map(|facts| facts.lasting_edits());
        let at_tip =
            edits.map(|(commit, file)| (commit, file, self.located.renamed_to(&file.path)));
        Carried::prefetch(at_tip.filter(|(.., path)| self.by_path.contains_key(path)), contents)
    }

    fn examine(
        &mut self,
        facts: &ChangeFacts<'_>,
        change: &mut CodeChange,
        contents: &mut Contents,
    ) -> Result<()> {
        let mut edited = self.edited_steps(facts, contents)?;
        edited.truncate(MAX_EDITS);
        if edited.is_empty() {
            return Ok(());
        }
        let places = Vec::from_iter(edited.iter().map(|&(index, _)| &self.flow.steps[index].place));
        let entries = self.located.symbols.ask(|engine, tip| engine.entries_above(tip, &places));
        let flow_edit = |((index, edit), entries): ((usize, LineEdit), Option<usize>)| FlowEdit {
            steps: self.flow.path_to(index).into_iter().map(step).collect(),
            edit,
            other_flows: entries.map(|entries| entries.saturating_sub(1) as u32),
        };
        change.clues.flow_edits = edited.into_iter().zip(entries).map(flow_edit).collect();
        Ok(())
    }
}
