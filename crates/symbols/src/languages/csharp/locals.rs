//! Parameters, local variables, and the identifiers that name nothing.

use super::SYNTAX;
use crate::languages::prelude::*;

pub(super) fn declare<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    match node.kind() {
        "variable_declarator" => {
            let value = node.child("=").and_then(|equals| equals.following().next());
            out.local(node.field("name")?, instance(node.parent()?).or(value.map(Term::from)));
        }
        "parameter"
        | "parameter_list"
        | "catch_declaration"
        | "declaration_expression"
        | "declaration_pattern"
        | "recursive_pattern"
        | "var_pattern"
        | "tuple_pattern"
        | "parenthesized_variable_designation"
        | "from_clause" => node.fields("name").for_each(|name| out.local(name, instance(node))),
        "foreach_statement" => {
            out.local(
                node.field("left").filter(|left| left.kind() == "identifier")?,
                instance(node),
            );
        }
        "implicit_parameter" => out.local(node, None),
        "let_clause" | "join_clause" | "join_into_clause" => {
            out.local(node.child("identifier")?, None)
        }
        "local_function_statement" => {
            let scope = node.ancestors().find(|outer| outer.is(SYNTAX.blocks))?;
            out.local_in(scope, node.field("name")?, None);
        }
        "argument" | "attribute_argument" | "tuple_element" | "type_parameter" => {
            out.claim(node.field("name")?)
        }
        "labeled_statement" | "goto_statement" | "type_parameter_constraints_clause" => {
            out.claim(node.child("identifier")?);
        }
        "anonymous_object_creation_expression" => {
            let signs = node.tokens().filter(|token| token.kind() == "=");
            signs.filter_map(|sign| sign.preceding().next()).for_each(|name| out.claim(name));
        }
        "preproc_if" | "preproc_elif" => out.claim(node.field("condition")?),
        _ => {}
    }
    Some(())
}

/// A value of the type that `declaration` spells out, unless that is `var`.
fn instance(declaration: Node<'_>) -> Option<Term<'_>> {
    let declared = declaration.field("type").filter(|declared| declared.kind() != "implicit_type");
    declared.map(|declared| Term::from(declared).instance())
}
