//! A prototype is no symbol, yet it can hold a part of one, such as a default argument.

use super::files::FileChanges;
use super::{Pair, Sides};
use crate::project::{FileId, SymbolId};
use crate::resolve::Resolver;

/// The definitions of the prototypes that were edited and kept their signatures.
pub(super) fn redeclared(sides: &Sides<'_>, files: &FileChanges) -> Vec<Pair> {
    let Sides { before, after } = sides;
    let mut pairs = Vec::new();
    for (old, new) in files.comparable.iter().filter_map(|change| change.before.zip(change.after)) {
        let earlier = prototypes(before, old);
        for (identity, id) in prototypes(after, new) {
            let tokens = after.project.symbol(id).digest.tokens;
            let versions =
                Vec::from_iter(earlier.iter().filter(|it| it.0 == identity).map(|it| it.1));
            if let [was] = versions[..]
                && before.project.symbol(was).digest.tokens != tokens
            {
                let definitions =
                    before.definitions_of(was).into_iter().zip(after.definitions_of(id));
                pairs.extend(definitions.map(|(before, after)| Pair { before, after }));
            }
        }
    }
    pairs
}

/// Each with its full name and its signature.
fn prototypes(side: &Resolver<'_>, file: FileId) -> Vec<(String, SymbolId)> {
    let facts = side.project.facts(file);
    let describe = |index| {
        let identity = facts.path_to(index, |_| true) + &facts[facts.symbol(index).signature];
        (identity, file.symbol(index))
    };
    facts.indices().filter(|&index| facts.symbol(index).is_prototype).map(describe).collect()
}
