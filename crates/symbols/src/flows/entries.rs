//! Decides which of the symbols that reach a change are entry points, and which are tests.

use super::upward::{Graph, Node, Vertex};
use crate::diff::Sides;
use crate::facts::{Expr, FILE_SYMBOL, Kind, Reach, Visibility};
use crate::languages::prelude::Placed;
use crate::project::SymbolId;
use crate::report::{AffectedTest, ProcessType};
use crate::resolve::Resolver;

pub(super) struct Entry {
    pub vertex: usize,
    pub kind: ProcessType,
    pub name: String,
}

/// The first `changed` vertices of the graph are the changed symbols.
pub(super) fn find(sides: &Sides<'_>, graph: &Graph, changed: usize) -> Vec<Entry> {
    let vertices = &graph.vertices;
    let declared: Vec<_> = vertices.iter().map(|vertex| declared_entry(sides, vertex)).collect();
    let mut callees = vec![Vec::new(); vertices.len()];
    for (position, vertex) in vertices.iter().enumerate() {
        vertex.callers.iter().for_each(|&caller| callees[caller].push(position));
    }
    let is_called = |vertex: &Vertex| vertex.callers.iter().any(|&at| !vertices[at].is_test_code);

    let mut entries = Vec::new();
    let mut is_covered = vec![false; vertices.len()];
    // Public symbols come in a second round: those in a cycle, or called only by unused code.
    let positions = || (0..vertices.len()).filter(|&at| !vertices[at].is_test_code);
    for (position, is_second_round) in
        positions().map(|at| (at, false)).chain(positions().rev().map(|at| (at, true)))
    {
        let vertex = &vertices[position];
        let (side, id) = vertex.node.locate(sides);
        let is_root = if is_second_round { !is_covered[position] } else { !is_called(vertex) };
        let entry = match &declared[position] {
            // `main()` at the foot of a file only starts the entry point that is already counted.
            _ if id.index == FILE_SYMBOL
                && callees[position].iter().all(|&at| declared[at].is_some()) =>
            {
                None
            }
            Some(entry) => {
                is_root.then_some(entry).or((!is_second_round).then_some(entry)).cloned()
            }
            None if !is_root || matches!(vertex.node, Node::Deleted(_)) => None,
            None if id.index == FILE_SYMBOL => Some((ProcessType::Script, String::new())),
            None => runs_for_outsiders(side, id, position < changed)
                .then(|| (ProcessType::Export, String::new())),
        };
        let Some((kind, label)) = entry else { continue };
        entries.push(Entry {
            vertex: position,
            kind,
            name: process_name(vertex.node.name(sides), &label),
        });
        let mut pending = vec![position];
        while let Some(reached) = pending.pop() {
            if !std::mem::replace(&mut is_covered[reached], true) {
                pending.extend(&callees[reached]);
            }
        }
    }
    entries
}

fn process_name(symbol: String, label: &str) -> String {
    match label {
        "" => symbol,
        _ if label.starts_with(&symbol) => label.to_owned(),
        _ => format!("{label} ({symbol})"),
    }
}

/// An entry point by a decorator, a registration, its place, or the name `main`.
fn declared_entry(sides: &Sides<'_>, vertex: &Vertex) -> Option<(ProcessType, String)> {
    let (side, id) = vertex.node.locate(sides);
    let (facts, symbol) = (side.project.facts(id.file), side.project.symbol(id));
    let own = symbol.entry.map(|entry| (entry.kind, facts[entry.label].to_owned()));
    own.or_else(|| vertex.registration.clone()).or_else(|| {
        let owner = facts.owner(id.index).map(|owner| facts.name(owner));
        let exports = facts.bindings.iter().filter(|binding| {
            binding.reach == Reach::Outside && facts[binding.target] == Expr::Name(symbol.name)
        });
        let placed = Placed {
            path: side.project.path(id.file),
            name: facts.name(id.index),
            kind: symbol.kind,
            owner,
            is_public: is_public(side, id),
            exported_as: exports.map(|binding| &facts[binding.name]).collect(),
        };
        let is_main = placed.name == "main" && placed.kind == Kind::Function && owner.is_none();
        let by_convention = side.project.language(id.file)?.entry_by_convention(&placed);
        by_convention.or(is_main.then(|| (ProcessType::Main, String::new())))
    })
}

/// Whether code outside the project could run it. A type runs nothing, and neither does a
/// constant that is itself the change.
fn runs_for_outsiders(side: &Resolver<'_>, id: SymbolId, is_changed: bool) -> bool {
    let can_run = match side.project.symbol(id).kind {
        kind if kind.is_callable() => true,
        Kind::Class => true,
        Kind::Object | Kind::Constant | Kind::Variable | Kind::Property => !is_changed,
        _ => false,
    };
    can_run && is_public(side, id)
}

fn is_public(side: &Resolver<'_>, id: SymbolId) -> bool {
    let facts = side.project.facts(id.file);
    let mut visibilities = facts.outward(id.index).map(|index| facts.symbol(index).visibility);
    visibilities.all(|visibility| matches!(visibility, Visibility::Public | Visibility::Aliased))
}

/// The test cases, and whatever else in test code no test calls, such as a file's setup.
pub(super) fn tests(sides: &Sides<'_>, graph: &Graph) -> Vec<AffectedTest> {
    let reached = graph.vertices.iter().filter(|vertex| vertex.is_test_code);
    let cases = reached.filter_map(|vertex| {
        let Node::Present(id) = vertex.node else { return None };
        let symbol = sides.after.project.symbol(id);
        let is_case = (symbol.is_test || symbol.is_named_as_test) && !symbol.kind.has_members();
        (is_case || vertex.callers.is_empty()).then(|| AffectedTest {
            file_path: vertex.node.path(sides).into(),
            line: symbol.lines.0,
            name: vertex.node.name(sides),
        })
    });
    let mut tests: Vec<AffectedTest> = cases.collect();
    tests.sort();
    tests
}
