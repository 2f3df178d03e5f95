//! Parameters and local variables, which hide other names and give receivers their types.

use super::declarations::{instance_of, is_local, type_in, value_after};
use crate::languages::prelude::*;

pub(super) fn declare<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    match node.kind() {
        "parameter" | "lambda_parameter" => {
            let names = || node.children().filter(|it| it.kind() == "simple_identifier");
            names().for_each(|name| out.claim(name));
            out.local(names().last()?, type_in(node).map(instance_of));
        }
        "property_declaration" if is_local(node) => {
            for pattern in node.children().filter(|child| child.kind() == "pattern") {
                for name in pattern.subtree().filter(|part| part.kind() == "simple_identifier") {
                    out.local(
                        name,
                        value_after(pattern).filter(|_| name.parent() == Some(pattern)),
                    );
                }
            }
        }
        "function_declaration" | "class_declaration" if is_local(node) => {
            out.local_in(node.parent()?, node.field("name")?, None);
        }
        "simple_identifier" if is_unwrapped(node) => unwrap(node, out),
        "simple_identifier" if is_matched(node) => out.local(node, None),
        _ => {}
    }
    Some(())
}

/// The name in `if let name`, `guard let name` or `while let name`.
fn is_unwrapped(name: Node<'_>) -> bool {
    name.field_name() == Some("bound_identifier") && !name.parent_is(&["pattern"])
}

/// `if let cart` and `if let cart = cart` keep what the name meant, so they declare nothing.
fn unwrap<'t>(name: Node<'t>, out: &mut Outline<'t>) {
    let Some(next) = name.following().next().filter(|next| {
        next.field_name() == Some("condition")
            && next.kind() != "value_binding_pattern"
            && next.text() != name.text()
    }) else {
        return;
    };
    let is_assigned = name.next_token().is_some_and(|token| token.kind() != ",");
    if is_assigned {
        out.local_after(next, name, value_after(name));
    }
}

/// A variable in the pattern of a `for`, a `case` or a `catch`.
fn is_matched(name: Node<'_>) -> bool {
    let patterns = || name.ancestors().take_while(|outer| outer.kind() == "pattern");
    let binds = |pattern: Node<'_>| {
        pattern.has("value_binding_pattern")
            || pattern.parent_is(&["for_statement", "if_statement", "guard_statement"])
    };
    let is_declared = patterns().last().is_some_and(|outermost| {
        outermost.parent_is(&["property_declaration", "protocol_property_declaration"])
    });
    !is_declared
        && name.next_token().is_none_or(|token| !matches!(token.kind(), "(" | ":"))
        && patterns().any(binds)
}
