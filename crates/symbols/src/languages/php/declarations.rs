//! Classes, functions, constants, properties and variables.

use super::entries;
use super::syntax::{CLASSES, NAMES, arguments, attribute, bases, called, literal};
use crate::languages::prelude::*;

/// Tells a property from a method of the same name.
const PROPERTY_SIGNATURE: &str = "($)";

pub(super) fn declare<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    match node.kind() {
        "simple_parameter" | "variadic_parameter" | "property_promotion_parameter" => {
            parameter(node, out)
        }
        "assignment_expression" => assignment(node, out),
        "type_list" => {
            out.local(node.parent()?.field("name")?, Some(instance(node)));
            None
        }
        "variable_name" if is_bound(node) => {
            out.local(node, None);
            None
        }
        "function_call_expression" if called(node) == "define" => {
            let name = literal(arguments(node).next()?).filter(|_| !node.in_function())?;
            out.define_named(node, name, Kind::Constant);
            None
        }
        _ if node.in_function() => None,
        "function_definition" | "method_declaration" => function(node, out),
        "const_declaration" | "property_declaration" => data(node, out),
        "enum_case" => {
            out.define(node, node.field("name")?, Kind::Constant).value(Some(Term::this()));
            Some(())
        }
        _ if node.is(CLASSES) => class(node, out),
        _ => None,
    }
}

fn instance(class: Node<'_>) -> Term<'_> {
    Term::from(class).instance()
}

fn class<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let kind = match node.kind() {
        "interface_declaration" => Kind::Interface,
        "trait_declaration" => Kind::Trait,
        "enum_declaration" => Kind::Enum,
        _ => Kind::Class,
    };
    let uses = node.field("body")?.children().filter(|it| it.kind() == "use_declaration");
    let traits = uses.flat_map(Node::children).filter(|name| name.is(NAMES));
    let class = match node.field("name") {
        Some(name) => out.define(node, name, kind),
        None => out.define_named(node, "class@anonymous", kind),
    };
    class.extends(traits.chain(bases(node)));
    Some(())
}

fn function<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let name = node.field("name")?;
    let kind = match node.kind() {
        "function_definition" => Kind::Function,
        _ if name.text() == "__construct" => Kind::Constructor,
        _ => Kind::Method,
    };
    out.define(node, name, kind)
        .visibility(visibility(node))
        .typed(node.field("return_type"))
        .value(returned(node))
        .entry(entries::of_method(node))
        .test(attribute(node, "Test").is_some())
        .test_by_name(name.text().starts_with("test"));
    Some(())
}

/// What a function's last statement returns.
fn returned(function: Node<'_>) -> Option<Node<'_>> {
    let last = function.field("body")?.children().last()?;
    last.first_child().filter(|_| last.kind() == "return_statement")
}

fn visibility(member: Node<'_>) -> Visibility {
    let in_trait = member.parent().is_some_and(|body| body.parent_is(&["trait_declaration"]));
    match member.child("visibility_modifier").map(Node::text) {
        Some("private") if !in_trait => Visibility::File,
        Some("private" | "protected") => Visibility::Internal,
        _ => Visibility::Public,
    }
}

/// Constants or properties, of which one statement can declare several.
fn data<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let elements: Vec<_> =
        node.children().filter(|it| it.is(&["const_element", "property_element"])).collect();
    for &element in &elements {
        let extent = if elements.len() == 1 { node } else { element };
        let definition = match element.field("name") {
            Some(variable) => out
                .define(extent, variable.first_child()?, Kind::Property)
                .signature(PROPERTY_SIGNATURE),
            None => out.define(extent, element.first_child()?, Kind::Constant),
        };
        let value = element.children().nth(1);
        definition.visibility(visibility(node)).typed(node.field("type")).value(value);
    }
    Some(())
}

fn parameter<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let name = node.field("name")?;
    let name = name.child("variable_name").unwrap_or(name);
    let class = node.field("type").filter(|_| node.kind() != "variadic_parameter").map(instance);
    out.local(name, class.clone());
    if node.kind() == "property_promotion_parameter" {
        out.field(name.first_child()?).signature(PROPERTY_SIGNATURE).value(class);
    }
    Some(())
}

fn assignment<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let (target, value) = (node.field("left")?, node.field("right")?);
    if target.kind() == "variable_name" {
        out.local(target, Some(value.into()));
        return Some(());
    }
    // A property without a type has that of what the constructor, or a test's setup, puts in it.
    let name = target.field("name").filter(|name| name.kind() == "name")?;
    let method = node.ancestors().find(|outer| outer.kind() == "method_declaration")?;
    if target.field("object")?.text() == "$this"
        && matches!(method.field("name")?.text(), "__construct" | "setUp")
    {
        out.field(name).signature(PROPERTY_SIGNATURE).value(Some(value));
    }
    Some(())
}

/// A variable that a loop or a destructuring sets.
fn is_bound(variable: Node<'_>) -> bool {
    let Some(parent) = variable.parent() else { return false };
    match parent.kind() {
        "foreach_statement" => variable.preceding().next().is_some(),
        "pair" | "list_literal" | "static_variable_declaration" => true,
        _ => false,
    }
}
