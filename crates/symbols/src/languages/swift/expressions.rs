//! What Swift's expressions and types mean.

use super::declarations::{instance_of, type_in};
use super::labels;
use crate::languages::prelude::*;

/// Operators that the grammar binds tighter than a call: it reads `a + f(x)` as `(a + f)(x)`.
const OPERATORS: &[&str] = &[
    "additive_expression",
    "multiplicative_expression",
    "comparison_expression",
    "equality_expression",
    "conjunction_expression",
    "disjunction_expression",
    "nil_coalescing_expression",
    "infix_expression",
    "bitwise_operation",
    "range_expression",
    "open_start_range_expression",
    "ternary_expression",
    "prefix_expression",
    "try_expression",
    "await_expression",
];

pub(super) fn shape(node: Node<'_>) -> Shape<'_> {
    match node.kind() {
        "simple_identifier" => identifier(node),
        "self_expression" => Shape::This,
        "super_expression" => Shape::Super,
        "type_identifier" => type_name(node),
        "user_type" => Shape::same(node.children().filter(is_type_name).last()),
        "navigation_expression" => {
            let name = node.field("suffix").and_then(Node::first_child);
            let object = node.first_child().map(last_operand);
            match name {
                Some(name) if name.text() == "self" => Shape::same(object),
                _ => Shape::member(object, name),
            }
        }
        "prefix_expression" if is_implicit_member(node) => implicit_member(node),
        "call_expression" if !is_subscript(node) => {
            Shape::call(node.first_child().map(last_operand), None)
        }
        "constructor_expression" => Shape::construct(node.first_child(), None),
        "as_expression" => type_in(node).map_or(Shape::Opaque, Shape::Instance),
        "try_expression" | "await_expression" => Shape::same(node.children().last()),
        "postfix_expression" => Shape::same(node.first_child().map(last_operand)),
        "tuple_expression" | "tuple_type" if node.has(",") => Shape::Opaque,
        "tuple_expression"
        | "tuple_type"
        | "tuple_type_item"
        | "optional_type"
        | "existential_type"
        | "opaque_type"
        | "key_path_expression"
        | "nil_coalescing_expression" => Shape::same(node.first_child()),
        "line_string_literal" if !node.has("interpolated_expression") => literal(node, "String"),
        "integer_literal" => literal(node, "Int"),
        "real_literal" => literal(node, "Double"),
        "line_string_literal"
        | "array_literal"
        | "dictionary_literal"
        | "array_type"
        | "dictionary_type" => Shape::Builtin,
        _ => Shape::Opaque,
    }
}

fn identifier(node: Node<'_>) -> Shape<'_> {
    let is_label = node.parent_is(&[
        "value_argument_label",
        "navigation_suffix",
        "call_suffix",
        "constructor_suffix",
        "enum_type_parameters",
        "tuple_type_item",
        "macro_invocation",
        "directive",
        "identifier",
    ]) || node.field_name() == Some("name") && node.parent_is(&["tuple_expression"]);
    // The `paid` of `case .paid`.
    let is_case = node.previous_token().is_some_and(|token| token.kind() == ".");
    match node.text() {
        _ if is_label || is_case => Shape::Opaque,
        "Self" => Shape::This,
        // Closures and setters are given these without declaring them.
        name if name.starts_with('$') || matches!(name, "newValue" | "oldValue") => Shape::Opaque,
        _ => Shape::Name,
    }
}

fn is_type_name(node: &Node<'_>) -> bool {
    node.kind() == "type_identifier"
}

/// One part of a type such as `Shop.Cart`, whose parts are siblings.
fn type_name(node: Node<'_>) -> Shape<'_> {
    match node.preceding().find(is_type_name).filter(|_| node.parent_is(&["user_type"])) {
        Some(object) => Shape::Member { object, name: node },
        None if node.text() == "Self" => Shape::This,
        None => Shape::TypeName,
    }
}

/// A literal's type matters only where a member, perhaps of an extension, may be asked of it.
fn literal<'t>(node: Node<'t>, class: &'static str) -> Shape<'t> {
    match node.parent_is(&["navigation_expression", "property_declaration"]) {
        true => Shape::Path(Term::name(class).instance()),
        false => Shape::Builtin,
    }
}

/// What a call passes, up to an operation, which would be taken for its last operand.
pub(super) fn arguments(call: Node<'_>) -> Vec<Term<'_>> {
    let list = labels::suffix(call).and_then(|suffix| suffix.child("value_arguments"));
    let values = list.into_iter().flat_map(Node::children).map_while(|one| one.field("value"));
    let operates = |value| {
        std::iter::successors(Some(value), |outer: &Node<'_>| outer.first_child()).any(is_operation)
    };
    let typed = values.take_while(|&value| !operates(value)).map(|value| match value.kind() {
        "line_string_literal" => Term::name("String").instance(),
        "integer_literal" => Term::name("Int").instance(),
        "real_literal" => Term::name("Double").instance(),
        "boolean_literal" => Term::name("Bool").instance(),
        _ => value.into(),
    });
    typed.collect()
}

fn is_implicit_member(node: Node<'_>) -> bool {
    node.kind() == "prefix_expression" && node.has(".")
}

/// `.standard` is a member of the type that the context expects. If no annotation says which, the
/// `.` stands in as a receiver of unknown type.
fn implicit_member(node: Node<'_>) -> Shape<'_> {
    let (Some(dot), Some(name)) = (node.child("."), node.first_child()) else {
        return Shape::Opaque;
    };
    if !name.is_leaf() {
        return Shape::Opaque;
    }
    let class = expected_type(call_of(node).unwrap_or(node)).map_or(Term::from(dot), instance_of);
    Shape::Path(class.member(name.text()))
}

fn expected_type(value: Node<'_>) -> Option<Node<'_>> {
    let parent = value.parent()?;
    if let Some(before) = value.preceding().next()
        && before.is(&["type_annotation", "parameter"])
    {
        return type_in(before);
    }
    let is_only_statement = parent.parent_is(&["function_body", "computed_property"]);
    if !(parent.kind() == "control_transfer_statement" || is_only_statement) {
        return None;
    }
    let bodies = ["function_declaration", "property_declaration", "lambda_literal"];
    let function = value.ancestors().find(|outer| outer.is(&bodies))?;
    type_in(function.child("type_annotation").unwrap_or(function))
}

fn is_operation(node: Node<'_>) -> bool {
    node.is(OPERATORS) && !is_implicit_member(node)
}

/// What a call or a member that follows `node` really applies to.
fn last_operand(mut node: Node<'_>) -> Node<'_> {
    while let Some(last) = node.children().last().filter(|_| is_operation(node)) {
        node = last;
    }
    node
}

fn is_subscript(call: Node<'_>) -> bool {
    labels::suffix(call).is_some_and(|suffix| suffix.text().starts_with('['))
}

/// The call whose callee is `node`.
pub(super) fn call_of(node: Node<'_>) -> Option<Node<'_>> {
    let call =
        node.ancestors().find(|&outer| !is_operation(outer) && outer.kind() != "user_type")?;
    let callee = last_operand(call.first_child()?);
    let is_call = call.is(&["call_expression", "constructor_expression"]) && !is_subscript(call);
    (is_call && (callee == node || node.parent() == Some(callee))).then_some(call)
}
