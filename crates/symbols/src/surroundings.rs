//! The code around one line, for comparing a stack frame with a change.

use std::collections::BTreeMap;

use crate::facts::{Kind, Usage};
use crate::project::SymbolId;
use crate::resolve::Resolver;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Surroundings {
    /// `None` for a line in the value of a constant or a variable.
    pub function: Option<Place>,
    /// What the function or the value calls and reads, each with the line of its use that is nearest.
    pub uses: Vec<(Place, u32)>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub path: String,
    /// First and last, from 1.
    pub lines: (u32, u32),
    pub name: String,
}

pub(crate) fn of(resolver: &Resolver<'_>, path: &str, line: u32) -> Option<Surroundings> {
    let project = &resolver.project;
    let file = project.find(path)?;
    let facts = project.facts(file);
    // A parent precedes its children, so the last that holds the line is the innermost.
    let index = facts.indices().rfind(|&index| {
        let symbol = facts.symbol(index);
        has_own_body(symbol.kind) && (symbol.lines.0..=symbol.lines.1).contains(&line)
    })?;
    let function = file.symbol(index);
    let place = |id: SymbolId| Place {
        path: project.path(id.file).to_owned(),
        lines: project.symbol(id).lines,
        name: project.facts(id.file).display_name(id.index),
    };

    let mut uses: BTreeMap<Place, u32> = BTreeMap::new();
    for reference in facts.references_from(index).iter().filter(|it| it.usage != Usage::Import) {
        let used = resolver.evaluate(function, reference.expr);
        let used = used.iter().filter_map(|value| value.symbol());
        for id in used.filter(|&id| id != function && has_own_body(project.symbol(id).kind)) {
            let nearest = uses.entry(place(id)).or_insert(reference.line);
            if reference.line.abs_diff(line) < nearest.abs_diff(line) {
                *nearest = reference.line;
            }
        }
    }
    let function = (!facts.symbol(index).kind.is_data()).then(|| place(function));
    Some(Surroundings { function, uses: uses.into_iter().collect() })
}

/// A class's lines are mostly those of its members, and say little about any one of them.
fn has_own_body(kind: Kind) -> bool {
    kind.is_callable() || kind.is_data() || matches!(kind, Kind::Enum | Kind::Block)
}
