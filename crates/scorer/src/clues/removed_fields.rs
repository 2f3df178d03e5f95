//! A called service's change took away a field that the failing code reads.

use changegraph_domain::snapshot::{CodeChange, Mention};

use super::{Clue, Share, Sharers, Signal, Strength};
use crate::tuning;

pub(super) struct RemovedFields<'a>(Sharers<'a>);

impl<'a> RemovedFields<'a> {
    pub(super) fn new(changes: &[&'a CodeChange]) -> Self {
        let fields = changes.iter().flat_map(|change| &change.clues.removed_fields);
        Self(Sharers::count(fields.map(|field| field.word.as_str())))
    }
}

impl Signal for RemovedFields<'_> {
    fn clues(&self, change: &CodeChange) -> Vec<Clue> {
        let clue = |(share, Mention { word, path }): (Share, &Mention)| Clue {
            strength: Strength::Defines,
            explanation: format!(
                "The failure or its line has \"{word}\". It removed or renamed that field in {path}, as did {}.",
                share.others()
            ),
            points: share.of(tuning::CLUE_DEFINITION),
        };
        let rarest = self.0.rarest(change.clues.removed_fields.iter(), |field| &field.word);
        rarest.into_iter().take(1).map(clue).collect()
    }
}
