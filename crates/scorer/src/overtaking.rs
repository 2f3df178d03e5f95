//! Lowers the overlap of a change where later ones edited the failing path too.
//!
//! A failure needs every edit on its path, so it dates from the last of them. The earlier edit is
//! often the helper that a later one began to call wrongly.

use std::collections::BTreeSet;

use changegraph_domain::snapshot::CodeChange;

use crate::{Candidate, Grade, Hit, Points, Subject, tuning};

/// A change that edited the failing path.
struct Later<'a> {
    change: &'a CodeChange,
    overlap: Points,
    /// It wrote the crashing line, or edited two of the functions that lead to it.
    made_the_path: bool,
}

/// `candidates` are in the order of their landing.
pub(crate) fn discount(candidates: &mut [Candidate<'_>]) {
    let mut later: Vec<Later<'_>> = Vec::new();
    for candidate in candidates.iter_mut().rev() {
        let Subject::Code(change) = candidate.subject else { continue };
        let (overlap, hits) = (candidate.components.overlap, candidate.overlap.hits());
        let on_path = || hits.iter().filter(|hit| is_on_path(hit));

        // One edit elsewhere on the stack is no match for one at the crash, and ties stay ties.
        let is_at_crash = on_path().any(counts_in_full);
        let overtaking = later.iter().filter(|it| {
            (it.made_the_path || !is_at_crash)
                && it.overlap != overlap
                && it.overlap >= overlap.percent(tuning::OVERTAKING_PERCENT)
        });
        let most = if hits.is_empty() { 0 } else { tuning::OVERTAKEN_PERCENT.len() - 1 };
        candidate.overtaken_by = overtaking.map(|it| it.change).take(most).collect();
        candidate.components.overlap =
            overlap.percent(tuning::OVERTAKEN_PERCENT[candidate.overtaken_by.len()]);

        if on_path().next().is_some() {
            let edited = on_path().filter_map(|hit| match hit.grade {
                Grade::Lines { path, .. } => Some((path, &hit.frame.function)),
                _ => None,
            });
            let made_the_path = edited.collect::<BTreeSet<_>>().len() >= 2
                || on_path().any(|hit| counts_in_full(hit) && hit.wrote_line());
            later.push(Later { change, overlap, made_the_path });
        }
    }
}

fn is_on_path(hit: &Hit<'_>) -> bool {
    hit.nearness >= tuning::OVERLAP_FUNCTION
        && !matches!(hit.grade, Grade::Lines { edit, .. } if !edit.kind.is_decisive())
}

/// Its frame is the crash's, and does more than forward.
fn counts_in_full(hit: &Hit<'_>) -> bool {
    hit.points == hit.nearness
}
