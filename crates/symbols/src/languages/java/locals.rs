//! Parameters, local variables, and the identifiers that name nothing.

use crate::languages::prelude::*;

pub(super) fn declare<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    match node.kind() {
        "formal_parameter" | "resource" => {
            out.local(node.field("name")?, held(node.field("type"), node.field("value")))
        }
        "variable_declarator" if node.in_function() => {
            let declaration = node.parent()?;
            let value = match declaration.kind() {
                "spread_parameter" => None,
                _ => held(declaration.field("type"), node.field("value")),
            };
            out.local(node.field("name")?, value);
        }
        "enhanced_for_statement" => out.local(node.field("name")?, held(node.field("type"), None)),
        "catch_formal_parameter" => {
            let caught = node.child("catch_type").filter(|types| !types.has("|"));
            out.local(node.field("name")?, held(caught.and_then(Node::first_child), None));
        }
        "instanceof_expression" => out.local(node.field("name")?, held(node.field("right"), None)),
        "type_pattern" | "record_pattern_component" => {
            out.local(node.child("identifier")?, held(node.first_child(), None));
        }
        "lambda_expression" => {
            let untyped =
                node.field("parameters").filter(|list| list.kind() != "formal_parameters");
            let names = untyped?.subtree().filter(|name| name.kind() == "identifier");
            names.for_each(|name| out.local(name, None));
        }
        "labeled_statement" | "break_statement" | "continue_statement" | "element_value_pair" => {
            out.claim(node.first_child()?);
        }
        "type_parameter" => out.claim(node.child("type_identifier")?),
        "module_declaration" => out.claim(node),
        // A local class, or a member of one.
        kind if kind.ends_with("_declaration") => out.claim(node.field("name")?),
        _ => {}
    }
    Some(())
}

/// What a variable holds: its declared type or, with `var`, its initial value.
fn held<'t>(declared: Option<Node<'t>>, value: Option<Node<'t>>) -> Option<Term<'t>> {
    let declared = declared.filter(|declared| declared.text() != "var");
    declared.map(|declared| Term::from(declared).instance()).or(value.map(Term::from))
}
