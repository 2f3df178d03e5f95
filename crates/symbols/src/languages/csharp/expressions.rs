//! Expressions and types.

use super::{parts, simple_name};
use crate::languages::prelude::*;

pub(super) const ATTRIBUTE_SUFFIX: &str = "Attribute";

pub(super) fn shape(node: Node<'_>) -> Option<Shape<'_>> {
    let member = |object| Some(Shape::Member { object, name: simple_name(node.field("name")?) });
    Some(match node.kind() {
        "identifier" => identifier(node)?,
        "qualified_name" => member(node.field("qualifier")?)?,
        "member_access_expression" => member(node.field("expression")?)?,
        "member_binding_expression" => member(conditional_receiver(node)?)?,
        "alias_qualified_name" => Shape::Path(Term::root().members(parts(node))),
        "invocation_expression" => invocation(node)?,
        "object_creation_expression" => construction(node.field("type")?, node),
        "primary_constructor_base_type" => construction(node.field("type")?, node),
        "base_list" => {
            construction(node.first_child().filter(|_| node.has("argument_list"))?, node)
        }
        "attribute" => Shape::construct(node.field("name"), None),
        "implicit_object_creation_expression" => Shape::Instance(target_type(node)?),
        // In `Cart cart = new();` it is the declaration that names the constructor.
        "variable_declaration" | "property_declaration" => {
            let value = node.child("variable_declarator").unwrap_or(node);
            construction(node.field("type")?, value.child("implicit_object_creation_expression")?)
        }
        "constructor_initializer" => {
            Shape::call(node.child("argument_list"), node.child("argument_list"))
        }
        // The keyword of that call is no node, so its arguments stand in for it.
        "argument_list" if node.parent_is(&["constructor_initializer"]) => {
            if node.parent()?.has("this") { Shape::This } else { Shape::Super }
        }
        "cast_expression" => Shape::Instance(node.field("type")?),
        "as_expression" => Shape::Instance(node.field("right")?),
        "binary_expression" if node.has("??") => Shape::same(node.first_child()),
        "conditional_expression" => Shape::same(node.field("consequence")),
        "conditional_access_expression" => Shape::same(node.children().last()),
        "generic_name"
        | "nullable_type"
        | "parenthesized_expression"
        | "await_expression"
        | "postfix_unary_expression"
        | "with_expression" => Shape::same(node.first_child()),
        "predefined_type" => Shape::TypeName,
        "this" => Shape::This,
        "base" => Shape::Super,
        "string_literal"
        | "interpolated_string_expression"
        | "array_type"
        | "typeof_expression" => Shape::Builtin,
        _ => return None,
    })
}

fn identifier(name: Node<'_>) -> Option<Shape<'_>> {
    let parent = name.parent()?;
    let is_first = || parent.first_child() == Some(name);
    let object = match parent.kind() {
        "attribute" if !name.text().ends_with(ATTRIBUTE_SUFFIX) => {
            return Some(Shape::Path(Term::name(format!("{}{ATTRIBUTE_SUFFIX}", name.text()))));
        }
        "assignment_expression" if is_first() && parent.parent_is(&["initializer_expression"]) => {
            parent.ancestors().nth(1)?
        }
        "with_initializer" if is_first() => parent.parent()?,
        "subpattern" if is_first() => parent.ancestors().nth(1)?.field("type")?,
        "generic_name" | "type_argument_list" | "base_list" => return Some(Shape::TypeName),
        _ if matches!(name.field_name(), Some("type" | "returns")) => return Some(Shape::TypeName),
        _ => return Some(Shape::Name),
    };
    Some(Shape::Member { object, name })
}

fn invocation(call: Node<'_>) -> Option<Shape<'_>> {
    let callee = call.field("function")?;
    let name = callee.field("name").unwrap_or(callee);
    Some(match simple_name(name).text() {
        // A container hands back the type that it is asked for.
        "GetRequiredService" | "GetService" | "Resolve" if name.kind() == "generic_name" => {
            Shape::Instance(name.child("type_argument_list")?.first_child()?)
        }
        "ConfigureAwait" => Shape::same(callee.field("expression")),
        _ => Shape::call(Some(callee), call.field("arguments")),
    })
}

/// `creation` holds the arguments, which an object initializer lets it leave out.
fn construction<'t>(class: Node<'t>, creation: Node<'t>) -> Shape<'t> {
    let count = creation.child("argument_list").map_or(0, |list| list.children().count());
    Shape::New { class, arguments: Some(count) }
}

/// The type that the declaration around a bare `new()` gives it.
fn target_type(creation: Node<'_>) -> Option<Node<'_>> {
    let wrappers = ["variable_declarator", "arrow_expression_clause", "return_statement", "block"];
    let declaration = creation.ancestors().find(|outer| !outer.is(&wrappers))?;
    let is_typed = declaration.kind().ends_with("_declaration");
    declaration.field("type").or(declaration.field("returns")).filter(|_| is_typed)
}

/// The `a` of `a?.b`, given the `.b`.
fn conditional_receiver(binding: Node<'_>) -> Option<Node<'_>> {
    std::iter::once(binding).chain(binding.ancestors()).find_map(|inner| {
        let access =
            inner.parent().filter(|outer| outer.kind() == "conditional_access_expression")?;
        access.field("condition").filter(|&condition| condition != inner)
    })
}
