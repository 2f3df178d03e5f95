//! Asks the symbol engine about the failing commit.

use std::panic::{AssertUnwindSafe, catch_unwind};

use changegraph_domain::snapshot::{LocatedFrame, SymbolLines, UsedSymbol};
use changegraph_symbols::{Engine, Place, Tree};

/// Further from the crash, a change to what a function uses is too weak a sign to pay for parsing.
const MAX_FRAMES: usize = 24;

#[derive(Clone, Copy)]
pub(crate) struct Symbols<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) tip: &'a dyn Tree,
}

impl Symbols<'_> {
    /// If the engine trips, ranking without its answer is far better than no ranking.
    pub(crate) fn ask<T: Default>(&self, question: impl FnOnce(&Engine, &dyn Tree) -> T) -> T {
        catch_unwind(AssertUnwindSafe(|| question(self.engine, self.tip))).unwrap_or_default()
    }

    /// Gives each frame its function, and what that uses in `changed` files.
    pub(super) fn add_surroundings(&self, frames: &mut [LocatedFrame], changed: &[&str]) {
        let mut sites = Vec::new();
        for exception in frames.chunk_by_mut(|a, b| a.exception == b.exception) {
            let own = exception
                .iter_mut()
                .filter_map(|frame| Some((frame.path()?.to_owned(), frame.line?, frame)));
            sites.extend(own.enumerate());
        }
        sites.sort_by_key(|&(depth, _)| depth);
        sites.truncate(MAX_FRAMES);
        let lines: Vec<_> =
            sites.iter().map(|(_, (path, line, _))| (path.as_str(), *line)).collect();
        let all = self.ask(|engine, tip| engine.surroundings(tip, &lines, changed));
        for ((_, (_, _, frame)), found) in sites.into_iter().zip(all) {
            let Some(found) = found else { continue };
            let uses = found.uses.into_iter().map(|(place, used_at)| UsedSymbol {
                symbol: lines_of(&place),
                path: place.path,
                used_at,
            });
            (frame.enclosing, frame.uses) = (found.function.as_ref().map(lines_of), uses.collect());
        }
    }
}

pub(crate) fn lines_of(Place { name, lines: (first, last), .. }: &Place) -> SymbolLines {
    SymbolLines { name: name.clone(), first: *first, last: *last }
}
