//! Lowers the overlap of a change where later ones edited the failing path too.
//!
//! A failure needs every edit on its path, so it dates from the last of them. The earlier edit is
//! often the helper that a later one began to call wrongly.

use std::collections::BTreeSet;

use changegraph_domain::snapshot::{CodeChange, EditKind};

use crate::{Candidate, Grade, Hit, Subject, tuning};

/// `candidates` are in the order of their landing.
pub(crate) fn discount(candidates: &mut [Candidate<'_>]) {
    let mut later: Vec<(&CodeChange, _, usize)> = Vec::new();
    for candidate in candidates.iter_mut().rev() {
        let Subject::Code(change) = candidate.subject else { continue };
        let (overlap, hits) = (candidate.components.overlap, candidate.overlap.hits());
        // One edit elsewhere on the stack is no match for writing the crashing line. A new path to it is.
        let functions_needed = if hits.iter().any(wrote_crashing_line) { 2 } else { 0 };
        let overtaking = later.iter().filter(|&&(_, theirs, functions)| {
            let is_tie = theirs == overlap;
            !is_tie
                && theirs >= overlap.percent(tuning::OVERTAKING_PERCENT)
                && functions >= functions_needed
        });
        let most = if hits.is_empty() { 0 } else { tuning::OVERTAKEN_PERCENT.len() - 1 };
        candidate.overtaken_by = overtaking.map(|it| it.0).take(most).collect();
        candidate.components.overlap =
            overlap.percent(tuning::OVERTAKEN_PERCENT[candidate.overtaken_by.len()]);

        if hits.iter().any(|hit| hit.nearness >= tuning::OVERLAP_FUNCTION) {
            later.push((change, overlap, functions_edited(hits)));
        }
    }
}

fn wrote_crashing_line(hit: &Hit<'_>) -> bool {
    hit.points == hit.nearness && hit.wrote_line()
}

fn functions_edited(hits: &[Hit<'_>]) -> usize {
    let functions = hits.iter().filter_map(|hit| match hit.grade {
        Grade::Lines { path, edit, .. }
            if edit.kind != EditKind::Overwritten && hit.nearness >= tuning::OVERLAP_FUNCTION =>
        {
            Some((path, hit.frame.enclosing.as_ref().map(|function| function.first)))
        }
        _ => None,
    });
    functions.collect::<BTreeSet<_>>().len()
}
