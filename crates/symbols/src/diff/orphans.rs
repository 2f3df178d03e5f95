//! Calls of a deleted member that now seem to lead outside the project, in languages whose source
//! says enough to tell that they lead nowhere.

use super::{Diff, Sides};
use crate::facts::{Expr, Reference};
use crate::project::{FileId, SymbolId};
use crate::resolve::{Resolver, Value, Values};

/// A reference, in one of the trees.
pub(super) type Site<'r> = (FileId, &'r Reference);

/// Whether nothing outside the project can have taken the place of `member`, which the reference
/// meant and which is gone. `gained_import` is about the reference's file.
pub(super) fn is_orphaned(
    sides: &Sides<'_>,
    diff: &Diff,
    member: SymbolId,
    (old, new): (Site<'_>, Site<'_>),
    gained_import: impl Fn() -> bool,
) -> bool {
    let before = &sides.before.project;
    let marks_overrides =
        before.language(member.file).is_some_and(|language| language.scoping().marks_overrides);
    if !marks_overrides || diff.successor(sides, member).is_some() {
        return false;
    }
    if before.symbol(member).receiver.is_some() {
        return !gained_import();
    }
    let (was, is) = (receiver_lineage(&sides.before, old), receiver_lineage(&sides.after, new));
    let outside = |lineage: &Values| {
        lineage.iter().filter(|class| class.symbol().is_none()).cloned().collect::<Values>()
    };
    match (was.first().and_then(Value::symbol), is.first()) {
        (Some(_), Some(Value::Symbol(_))) => outside(&was) == outside(&is),
        // The receiver's type was deleted too, and is still named.
        (Some(class), Some(Value::Foreign(name))) => {
            **name == *before.name(class)
                && diff.successor(sides, class).is_none()
                && !gained_import()
        }
        _ => false,
    }
}

fn receiver_lineage(side: &Resolver<'_>, (file, reference): Site<'_>) -> Values {
    let Expr::Member(object, _) = side.project.facts(file)[reference.expr] else {
        return Values::new();
    };
    side.lineage(&side.types_of(&side.evaluate(file.symbol(reference.from), object)))
}
