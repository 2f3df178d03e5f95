//! A change made the sort of edit that fits a slowdown, a leak, a full disk or a crash loop.

use changegraph_domain::snapshot::{CodeChange, EditSort, FittingEdit};

use super::{Clue, Sharers, Signal, Strength};
use crate::tuning;

pub(super) struct EditSorts<'a>(Sharers<'a>);

impl<'a> EditSorts<'a> {
    pub(super) fn new(changes: &[&'a CodeChange]) -> Self {
        Self(Sharers::count(
            changes.iter().flat_map(|it| &it.clues.fitting_edits).map(|it| it.sort.as_ref()),
        ))
    }
}

impl Signal for EditSorts<'_> {
    fn clues(&self, change: &CodeChange) -> Vec<Clue> {
        let rarest = self.0.rarest(change.clues.fitting_edits.iter(), |it| it.sort.as_ref());
        Vec::from_iter(rarest.first().map(|&(share, FittingEdit { sort, path, line })| Clue {
            strength: Strength::Guess,
            explanation: format!(
                "It {} at {path}:{line}, which can cause such a failure.",
                deed(*sort)
            ),
            points: share.of(tuning::CLUE_EDIT_SORT),
        }))
    }
}

fn deed(sort: EditSort) -> &'static str {
    match sort {
        EditSort::QueryInLoop => "added a query or a call inside a loop",
        EditSort::RemovedLimit => "removed a limit",
        EditSort::RemovedIndex => "removed an index",
        EditSort::RemovedCache => "removed caching or eager loading",
        EditSort::ChangedCapacity => {
            "changed a timeout, a pool's size, a TTL or a count of retries"
        }
        EditSort::GrowingCollection => "added to a collection that nothing empties",
        EditSort::RequiredVariable => "began to require a variable",
        EditSort::AddedLogging => "added logging",
    }
}
