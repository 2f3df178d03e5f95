//! Variables, parameters and type parameters, and the names that refer to nothing.

use super::expressions::is_wrapper;
use super::last_name;
use crate::languages::prelude::*;

pub(super) fn declare<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    match node.kind() {
        "parameter" | "let_declaration" | "let_condition" => {
            let annotation = node.field("type").map(|annotation| Term::from(annotation).instance());
            let held = annotation.or(node.field("value").map(Term::from));
            for (name, held) in bindings(node.field("pattern")?, held) {
                out.local(name, held);
            }
        }
        "closure_parameters" => {
            let untyped = node.children().filter(|pattern| pattern.kind() != "parameter");
            for (name, _) in untyped.flat_map(|pattern| bindings(pattern, None)) {
                out.local(name, None);
            }
        }
        "for_expression" => {
            for (name, _) in bindings(node.field("pattern")?, None) {
                out.local_in(node.field("body")?, name, None);
            }
        }
        "match_arm" => {
            let matched = node.ancestors().nth(1)?.field("value").map(Term::from);
            for (name, held) in bindings(node.field("pattern")?.first_child()?, matched) {
                out.local(name, held);
            }
        }
        "type_parameter" | "const_parameter" => {
            out.local(node.field("name")?, only_bound(node).map(Term::from));
        }
        "type_binding" => out.claim(node.field("name")?),
        "attribute_item"
        | "inner_attribute_item"
        | "visibility_modifier"
        | "lifetime"
        | "label"
        | "token_tree_pattern" => out.claim(node),
        _ => {}
    }
    Some(())
}

/// The variables of a pattern. One that takes the whole value, or unwraps it, holds `value`.
fn bindings<'t>(pattern: Node<'t>, value: Option<Term<'t>>) -> Vec<(Node<'t>, Option<Term<'t>>)> {
    let (mut found, mut pending) = (Vec::new(), vec![(pattern, value)]);
    while let Some((pattern, value)) = pending.pop() {
        let passes_value = match pattern.kind() {
            // A capital marks a constant or a variant, which the pattern compares with.
            "identifier" | "shorthand_field_identifier"
                if !pattern.text().starts_with(char::is_uppercase) =>
            {
                found.push((pattern, value));
                continue;
            }
            "scoped_identifier" | "macro_invocation" => continue,
            "field_pattern" => {
                let name = pattern.field("name");
                let field = value.zip(name).map(|(value, name)| value.member(name.text()));
                pending.extend(pattern.field("pattern").or(name).map(|inner| (inner, field)));
                continue;
            }
            "tuple_struct_pattern" => pattern.field("type").map(last_name).is_some_and(is_wrapper),
            "mut_pattern" | "ref_pattern" | "reference_pattern" | "struct_pattern" => true,
            _ => false,
        };
        let parts = pattern.children().filter(|part| part.field_name() != Some("type"));
        pending.extend(parts.map(|part| (part, value.clone().filter(|_| passes_value))));
    }
    found
}

/// The one trait that says what methods a type parameter has.
fn only_bound(parameter: Node<'_>) -> Option<Node<'_>> {
    let name = parameter.field("name")?.text();
    let clause = parameter.ancestors().nth(1)?.child("where_clause");
    let predicates = clause.into_iter().flat_map(Node::children);
    let own = predicates.filter(|one| one.field("left").is_some_and(|left| left.text() == name));
    let lists = own.chain([parameter]).filter_map(|bounded| bounded.field("bounds"));
    let mut bounds = lists.flat_map(Node::children).filter(|bound| {
        !bound.is(&["lifetime", "removed_trait_bound"])
            && !matches!(last_name(*bound), "Send" | "Sync" | "Clone" | "Copy" | "Debug")
    });
    bounds.next().filter(|_| bounds.next().is_none())
}
