//! Drops, renames and locks that touch no data which production has.

use super::{Action, Operation, is_script, operations, until_closed};
use crate::pattern::regex;
use crate::{Change, Side};

/// Whether the operation at `at` is on something that the same change made, or swaps it for a copy.
pub(super) fn is_harmless(change: &dyn Change, all: &[&Operation], at: usize) -> bool {
    let Operation { action, table, schema, column, is_guarded } = all[at];
    // A name with no schema may be in any that the session searches.
    let is_in_its_schema = |other: &Operation| {
        other.schema == *schema
            || ((other.schema.is_none() || schema.is_none()) && !existed(change, table))
    };
    let is_new = |table: &str, column: Option<&String>| {
        all[..at].iter().any(|it| {
            it.action == Action::Create && it.is_on(table, column) && is_in_its_schema(it)
        })
    };
    let is_old_copy = all[..at].iter().any(|it| it.is_renamed_to(table, column.as_ref()));
    // What is dropped and made again has lost its data, unless there was none or it was copied.
    let is_copied = all[..at].iter().any(|it| it.action == Action::Copy && it.is_on(table, None));
    let may_make_again = || {
        *action != Action::Drop
            || (column.is_none() && (is_copied || (*is_guarded && !existed(change, table))))
    };
    let is_replaced = all[at + 1..].iter().any(|it| {
        it.is_renamed_to(table, column.as_ref())
            || (it.action == Action::Create
                && it.is_on(table, column.as_ref())
                && is_in_its_schema(it)
                && may_make_again())
    });
    let takes_name = matches!(action, Action::Drop | Action::Rename { .. });
    let keeps_name = matches!(action, Action::Rename { .. })
        && all[..at]
            .iter()
            .any(|it| it.action == Action::KeepName && it.is_on(table, column.as_ref()));
    is_new(table, None)
        || keeps_name
        || (takes_name && (is_new(table, column.as_ref()) || is_old_copy || is_replaced))
}

/// Django has no table for a proxy, and leaves that of an unmanaged model alone.
pub(super) fn is_on_model_with_no_table(
    change: &dyn Change,
    path: &str,
    operation: &Operation,
) -> bool {
    let folder = path.trim_end_matches(|c| c != '/');
    let creation = regex!(r#"CreateModel\(\s*name=["'](\w+)"#);
    let declares_it = |text: String| {
        creation.captures_iter(&text).any(|found| {
            let rest = &text[found.get_match().end()..];
            found[1].eq_ignore_ascii_case(&operation.table)
                && regex!(r#"proxy["']: True|managed["']: False"#)
                    .is_match(&rest[..until_closed(rest)])
        })
    };
    path.ends_with(".py")
        && matches!(operation.action, Action::Drop | Action::Rename { .. })
        && (change.paths().into_iter().filter(|it| it.starts_with(folder)))
            .filter_map(|it| change.text(Side::After, it))
            .any(declares_it)
}

/// Whether a migration that has already run creates the table.
fn existed(change: &dyn Change, table: &str) -> bool {
    change.paths().into_iter().filter(|path| is_script(path)).any(|path| {
        let text = change.text(Side::Before, path).filter(|text| text.contains(table));
        let all = operations(path, &text.unwrap_or_default());
        all.iter().any(|(_, it)| it.action == Action::Create && it.is_on(table, None))
    })
}
