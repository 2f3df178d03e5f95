//! Numbers the steps of each flow. The entry point is step 1, and every other symbol is one step
//! after its nearest caller.

use rayon::prelude::*;

use super::upward::{Graph, Node};
use crate::diff::Sides;
use crate::project::SymbolId;

pub(super) struct Flow {
    /// The last step of the whole flow, on or off the way to the change.
    pub step_count: u32,
    /// Steps and vertices of the changed symbols, in order.
    pub changed: Vec<(u32, usize)>,
}

/// The first `changed` vertices of the graph are the changed symbols.
pub(super) fn measure(
    sides: &Sides<'_>,
    graph: &Graph,
    entries: &[usize],
    changed: usize,
) -> Vec<Flow> {
    let callees = callees_below(sides, graph, entries);
    let new_marks = || vec![usize::MAX; callees.len()];
    let flows = entries.par_iter().map_init(new_marks, |visited_for, &entry| {
        let mut flow = Flow { step_count: 0, changed: Vec::new() };
        let mut level = vec![entry];
        visited_for[entry] = entry;
        while !level.is_empty() {
            flow.step_count += 1;
            let here = level.iter().filter(|&&vertex| vertex < changed);
            flow.changed.extend(here.map(|&vertex| (flow.step_count, vertex)));
            let next = level.iter().flat_map(|&vertex| &callees[vertex]).copied();
            level = next
                .filter(|&at| std::mem::replace(&mut visited_for[at], entry) != entry)
                .collect();
        }
        flow.changed.sort_unstable();
        flow
    });
    flows.collect()
}

/// The graph's edges turned downward, and extended to all that the entry points reach.
fn callees_below(sides: &Sides<'_>, graph: &Graph, entries: &[usize]) -> Vec<Vec<usize>> {
    let mut nodes: Vec<Node> = graph.vertices.iter().map(|vertex| vertex.node).collect();
    let mut positions = graph.positions.clone();
    let mut callees = graph.callees();
    let mut is_visited = vec![false; nodes.len()];
    let mut level = entries.to_vec();
    while !level.is_empty() {
        level.retain(|&position| !std::mem::replace(&mut is_visited[position], true));
        let present = level.iter().filter_map(|&position| match nodes[position] {
            Node::Present(id) => Some((position, id)),
            Node::Deleted(_) => None,
        });
        let (callers, ids): (Vec<usize>, Vec<SymbolId>) = present.unzip();
        sides.after.prefetch_callees(&ids);
        for (caller, id) in callers.into_iter().zip(ids) {
            for callee in sides.after.callees(id).into_iter().map(Node::Present) {
                let position = *positions.entry(callee).or_insert_with(|| {
                    nodes.push(callee);
                    callees.push(Vec::new());
                    is_visited.push(false);
                    nodes.len() - 1
                });
                callees[caller].push(position);
            }
        }
        level = level.iter().flat_map(|&position| &callees[position]).copied().collect();
    }
    callees
}
