//! The cases of an enum are no symbols, yet a use of one that is gone fails.

use super::{Diff, Sides};
use crate::facts::{Expr, Kind};
use crate::project::{Project, SymbolId};
use crate::report::BrokenReference;
use crate::resolve::Value;

/// Python's and Django's enums are classes with these bases.
const ENUM_BASES: [&str; 7] =
    ["Enum", "IntEnum", "StrEnum", "Flag", "IntFlag", "IntegerChoices", "TextChoices"];

/// The later tree's `Status.Closed`, where `Status` has lost that case.
pub(super) fn uses_of_lost_cases(sides: &Sides<'_>, diff: &Diff) -> Vec<BrokenReference> {
    let Sides { before, after } = sides;
    let modified = diff.modified.iter().map(|pair| pair.before);
    let mut enums =
        Vec::from_iter(modified.chain(diff.deleted.iter().map(|&id| before.project.parent(id))));
    enums.retain(|&id| is_enum(&before.project, id));
    enums.sort_unstable();
    enums.dedup();

    let mut broken = Vec::new();
    for old in enums {
        let Some(new) = diff.successor(sides, old).filter(|&new| is_enum(&after.project, new))
        else {
            continue;
        };
        let (old_facts, new_facts) =
            (before.project.facts(old.file), after.project.facts(new.file));
        let is_case = |&at: &_| !old_facts.symbol(at).kind.is_callable();
        let mut lost = Vec::from_iter(
            old_facts.children(old.index).filter(is_case).map(|at| old_facts.name(at)),
        );
        lost.retain(|&name| new_facts.named(name).is_empty() && !new_facts.may_have_lost(name));
        if lost.is_empty() {
            continue;
        }
        for used in after.direct_callers(new).uses {
            let facts = after.project.facts(used.file);
            for reference in lost.iter().flat_map(|name| facts.references_ending_in(name)) {
                if let Expr::Member(owner, name) = facts[reference.expr]
                    && owner == used.reference.expr
                    && reference.from == used.reference.from
                    && !after.targets(used.file, reference).iter().any(Value::is_in_project)
                {
                    broken.push(BrokenReference {
                        file_path: after.project.path(used.file).to_owned(),
                        line: reference.line,
                        symbol: format!("{}.{}", after.project.name(new), &facts[name]),
                    });
                }
            }
        }
    }
    broken
}

fn is_enum(project: &Project<'_>, id: SymbolId) -> bool {
    let (facts, symbol) = (project.facts(id.file), project.symbol(id));
    let mut bases = symbol.supertypes.iter().filter_map(|&base| facts.last_name(base));
    symbol.kind == Kind::Enum || bases.any(|base| ENUM_BASES.contains(&base))
}
