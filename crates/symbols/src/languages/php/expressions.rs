//! What PHP's expressions and types mean.

use super::imports;
use super::syntax::{CLASSES, arguments, called, named_class};
use crate::languages::prelude::*;

/// Eloquent's static methods that give a model, or a query on which its methods can be called.
const FINDERS: &[&str] =
    &["find", "findOrFail", "first", "firstOrFail", "firstOrCreate", "firstOrNew", "create"];

pub(super) fn shape(node: Node<'_>) -> Shape<'_> {
    match node.kind() {
        "name" | "relative_scope" => name(node),
        "qualified_name" | "relative_name" => Shape::Path(imports::qualified(node)),
        "variable_name" if node.text() == "$this" => this(node),
        "variable_name" => Shape::Name,
        "member_access_expression" | "nullsafe_member_access_expression" => {
            Shape::member(node.field("object"), fixed_name(node))
        }
        "scoped_property_access_expression" => {
            Shape::member(node.field("scope"), node.field("name").and_then(Node::first_child))
        }
        "class_constant_access_expression" => match named_class(node) {
            Some(class) => Shape::Same(class),
            None => Shape::member(node.first_child(), node.children().last()),
        },
        "member_call_expression"
        | "nullsafe_member_call_expression"
        | "scoped_call_expression"
        | "function_call_expression" => match provided_class(node) {
            Some(class) => Shape::Instance(class),
            None => call(node),
        },
        "object_creation_expression" => Shape::construct(node.first_child(), None),
        "parenthesized_expression" | "named_type" | "optional_type" | "clone_expression" => {
            Shape::same(node.first_child())
        }
        "union_type" | "type_list" => {
            let mut types = node.children().filter(|it| !matches!(it.text(), "null" | "false"));
            Shape::same(types.next().filter(|_| types.next().is_none()))
        }
        "assignment_expression" | "augmented_assignment_expression" => {
            Shape::same(node.field("right"))
        }
        "binary_expression" if node.has("??") => Shape::same(node.field("left")),
        "primitive_type" if matches!(node.text(), "mixed" | "object") => Shape::Opaque,
        "primitive_type" | "string" | "encapsed_string" | "array_creation_expression" => {
            Shape::Builtin
        }
        _ => Shape::Opaque,
    }
}

fn name(node: Node<'_>) -> Shape<'_> {
    let is_label = node.field_name() == Some("name")
        || node.parent_is(&["variable_name", "goto_statement", "named_label_statement"]);
    match node.text() {
        _ if is_label => Shape::Opaque,
        "class" => Shape::Opaque,
        "self" | "static" => this(node),
        "parent" => Shape::Super,
        _ => Shape::TypeName,
    }
}

/// A class declared inside a function is no symbol, so the class around it must not stand in.
fn this(node: Node<'_>) -> Shape<'_> {
    match node.ancestors().find(|outer| outer.is(CLASSES)) {
        Some(class) if class.in_function() => Shape::Opaque,
        _ => Shape::This,
    }
}

/// A member's name, unless a variable supplies it.
fn fixed_name(access: Node<'_>) -> Option<Node<'_>> {
    access.field("name").filter(|name| name.kind() == "name")
}

fn call(node: Node<'_>) -> Shape<'_> {
    let object = node.field("object").or(node.field("scope"));
    match fixed_name(node) {
        Some(name) => Shape::MethodCall { object, name, arguments: None },
        None => Shape::call(node.field("function"), None),
    }
}

/// The class of what a container or a model hands back: `app(Cart::class)`, `Cart::find(1)`.
pub(super) fn provided_class(call: Node<'_>) -> Option<Node<'_>> {
    match called(call) {
        "app" | "resolve" | "make" | "get" => named_class(arguments(call).next()?),
        name => call.field("scope").filter(|_| FINDERS.contains(&name)),
    }
}
