//! A change's migration takes away the column or the table that the failure misses.

use changegraph_domain::snapshot::{CodeChange, Mention};

use super::{Clue, Signal, Strength};
use crate::tuning;

pub(super) struct Drops;

impl Signal for Drops {
    fn clues(&self, change: &CodeChange) -> Vec<Clue> {
        let clue = |Mention { word, path }: &Mention| Clue {
            strength: Strength::Defines,
            explanation: format!(
                "The failure misses \"{word}\", which its migration {path} drops or renames."
            ),
            points: tuning::OVERLAP_MAX,
        };
        change.clues.drops.iter().map(clue).collect()
    }
}
