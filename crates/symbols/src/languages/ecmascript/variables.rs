//! Constants, local variables and parameters.

use super::declarations::{
    describe, is_top_level, kind_of, members, statement_of, typed_properties, visibility,
};
use super::{SYNTAX, imports};
use crate::languages::prelude::*;

pub(super) fn declarator<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let (declaration, pattern, value) = (node.parent()?, node.field("name")?, node.field("value"));
    let statement = statement_of(declaration);
    let is_alone = node.preceding().chain(node.following()).next().is_none();
    let extent = if is_alone { statement } else { node };
    let annotated = node.field("type").map(|annotation| Term::from(annotation).instance());
    let names = bound_names(pattern, annotated.or(value.map(Term::from)));

    if let Some(whole) =
        value.filter(|_| pattern.kind() == "object_pattern" && !pattern.has("rest_pattern"))
    {
        out.qualifier(whole);
    }
    if value.is_some_and(imports::is_import) {
        let reach =
            if statement.kind() == "export_statement" { Reach::Both } else { Reach::Inside };
        for (name, target) in names {
            out.bind(name, name.text(), target?, reach);
        }
        out.ignore(extent);
    } else if is_top_level(statement) {
        let data = if declaration.has("const") { Kind::Constant } else { Kind::Variable };
        let whole = value.filter(|_| pattern.kind() == "identifier");
        for (name, held) in names {
            refer_to_part(name, held.clone().filter(|_| whole.is_none()), out);
            let kind = whole.map_or(data, |value| kind_of(value, data));
            let symbol = out.define(extent, name, kind).visibility(visibility(statement));
            match whole.filter(|_| kind != data) {
                Some(value) => {
                    describe(
                        symbol.extends(node.field("type").filter(|_| kind == Kind::Object)),
                        value,
                    );
                    members(value, out, 0);
                }
                None => {
                    symbol.value(held);
                }
            }
        }
    } else {
        let is_var = declaration.kind() == "variable_declaration";
        let function = node.ancestors().find(|outer| outer.is(SYNTAX.functions)).filter(|_| is_var);
        for (name, held) in names {
            refer_to_part(name, held.clone().filter(|_| name != pattern), out);
            match function {
                Some(function) => out.local_in(function, name, held),
                None => out.local(name, held),
            }
        }
    }
    Some(())
}

/// `const { total } = cart` uses `cart.total`.
fn refer_to_part<'t>(name: Node<'t>, part: Option<Term<'t>>, out: &mut Outline<'t>) {
    if let Some(part) = part.filter(|_| {
        name.parent_is(&["object_pattern", "pair_pattern", "object_assignment_pattern"])
    }) {
        out.refer(name, part);
    }
}

/// The names that anything but a declarator introduces.
pub(super) fn locals<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let pattern = match node.kind() {
        "formal_parameters" => {
            node.children().for_each(|one| parameter(one, out));
            return Some(());
        }
        "arrow_function" | "catch_clause" => node.field("parameter")?,
        "for_in_statement" => node.field("kind").and(node.field("left"))?,
        "function_expression"
        | "generator_function"
        | "type_parameter"
        | "mapped_type_clause"
        | "index_signature" => node.field("name")?,
        "infer_type" => node.first_child()?,
        "class" | "type_predicate" | "required_parameter" | "optional_parameter" => {
            out.claim(node.field("name")?);
            return Some(());
        }
        _ => return None,
    };
    bound_names(pattern, None).into_iter().for_each(|(name, _)| out.local(name, None));
    Some(())
}

fn parameter<'t>(node: Node<'t>, out: &mut Outline<'t>) {
    let pattern = node.field("pattern").unwrap_or(node);
    let annotated = node.field("type").map(|annotation| Term::from(annotation).instance());
    let held = annotated.or(node.field("value").map(Term::from));
    if node.has("accessibility_modifier") || node.has("readonly") {
        out.field(pattern).value(held.clone());
    }
    let literal = node
        .field("type")
        .and_then(Node::first_child)
        .filter(|_| pattern.kind() == "object_pattern");
    for (name, held) in bound_names(pattern, held) {
        let mut properties = literal.into_iter().flat_map(typed_properties);
        let declared = properties.find(|(_, property, _)| *property == name.text());
        out.local(name, declared.map(|(.., held)| held).or(held));
    }
}

/// Each name in a pattern, with the part of `whole` that it receives.
fn bound_names<'t>(
    pattern: Node<'t>,
    whole: Option<Term<'t>>,
) -> Vec<(Node<'t>, Option<Term<'t>>)> {
    let (mut names, mut pending) = (Vec::new(), vec![(pattern, whole)]);
    while let Some((pattern, held)) = pending.pop() {
        match pattern.kind() {
            "identifier" | "type_identifier" => names.push((pattern, held)),
            "shorthand_property_identifier_pattern" => {
                names.push((pattern, held.map(|object| object.member(pattern.text()))));
            }
            "pair_pattern" => {
                let part = held
                    .zip(pattern.field("key"))
                    .map(|(object, key)| object.member(key.unquoted()));
                pending.extend(pattern.field("value").map(|inner| (inner, part)));
            }
            "assignment_pattern" | "object_assignment_pattern" => {
                let is_name = |left: &Node<'t>| left.kind() == "identifier";
                let default = pattern.field("left").filter(is_name).and(pattern.field("right"));
                pending.extend(
                    pattern.field("left").map(|left| (left, held.or(default.map(Term::from)))),
                );
            }
            "object_pattern" => {
                pending.extend(pattern.children().map(|inner| (inner, held.clone())))
            }
            "array_pattern" | "rest_pattern" => {
                pending.extend(pattern.children().map(|inner| (inner, None)))
            }
            _ => {}
        }
    }
    names.reverse();
    names
}
