//! The members that Lombok generates.

use super::{annotations, owner};
use crate::languages::annotation::find;
use crate::languages::prelude::*;

const GETTERS: [&str; 3] = ["Getter", "Data", "Value"];
const SETTERS: [&str; 2] = ["Setter", "Data"];

pub(super) fn adds_constructor(class: Node<'_>) -> bool {
    annotations(class).iter().any(|annotation| {
        annotation.name.ends_with("ArgsConstructor")
            || matches!(annotation.name, "Data" | "Value" | "Builder" | "StandardException")
    })
}

/// Makes the names of a field's generated accessors stand for the field. Tells whether it has any.
pub(super) fn bind_accessors<'t>(field: Node<'t>, name: &'t str, out: &mut Outline<'t>) -> bool {
    let Some((class, body)) = owner(field).zip(field.parent()) else { return false };
    let mut annotations = annotations(field);
    // On a field, `@Value` is Spring's.
    annotations.retain(|annotation| annotation.name != "Value");
    annotations.extend(super::annotations(class));
    let is_flag = field.field("type").is_some_and(|declared| declared.text() == "boolean");
    let getter = find(&annotations, &GETTERS).map(|_| if is_flag { "is" } else { "get" });
    let setter = find(&annotations, &SETTERS).map(|_| "set");
    for prefix in getter.into_iter().chain(setter) {
        let mut letters = name.chars();
        let initial = letters.next().into_iter().flat_map(char::to_uppercase);
        let accessor: String = prefix.chars().chain(initial).chain(letters).collect();
        out.export(body, accessor.into(), Term::this().member(name));
    }
    getter.or(setter).is_some()
}
