//! What expressions and types stand for.

use super::{imports, last_name, macros};
use crate::languages::prelude::*;

/// Types and variants that are taken for the one value that they hold.
const WRAPPERS: &str = "Arc Box Cow Data Extension Json LazyLock Lazy Mutex MutexGuard Ok Option \
    Pin Rc Ref RefCell RefMut Result Some State";
/// Methods that hand back their receiver, or what it wraps.
const UNWRAPPING_METHODS: &str = "as_deref as_mut as_ref borrow borrow_mut clone context expect \
    lock map_err ok ok_or ok_or_else unwrap unwrap_or unwrap_or_default unwrap_or_else with_context";
const COLLECTIONS: [&str; 7] =
    ["BTreeMap", "BTreeSet", "HashMap", "HashSet", "String", "Vec", "VecDeque"];

pub(super) fn shape(node: Node<'_>) -> Shape<'_> {
    match node.kind() {
        "identifier" if node.field_name() == Some("macro") => Shape::Path(macros::named(node)),
        "identifier" | "type_identifier" if node.text() == "Self" => this(node),
        "identifier" if node.field_name() == Some("path") => qualifier(node),
        "identifier" | "type_identifier" => Shape::Name,
        "self" if node.field_name() != Some("path") => this(node),
        "self" | "super" | "crate" => Shape::Path(imports::path(node, &[node.text()])),
        "scoped_identifier" | "scoped_type_identifier" => scoped(node),
        "field_expression" => Shape::member(node.field("value"), node.field("field")),
        "call_expression" => call(node),
        "struct_expression" => node.field("name").map_or(Shape::Opaque, Shape::Instance),
        "type_cast_expression" => node.field("type").map_or(Shape::Opaque, Shape::Instance),
        "generic_type" if is_wrapper(last_name(node)) && node.field_name() != Some("path") => {
            let mut arguments = node.field("type_arguments").into_iter().flat_map(Node::children);
            Shape::same(arguments.find(|argument| argument.kind() != "lifetime"))
        }
        "generic_type" | "generic_type_with_turbofish" | "reference_type" | "pointer_type" => {
            Shape::same(node.field("type"))
        }
        "generic_function" => Shape::same(node.field("function")),
        "dynamic_type" | "abstract_type" => Shape::same(node.field("trait")),
        "qualified_type" => Shape::same(node.field("alias")),
        "reference_expression" => Shape::same(node.field("value")),
        "parenthesized_expression"
        | "try_expression"
        | "await_expression"
        | "unary_expression"
        | "bracketed_type"
        | "bounded_type" => Shape::same(node.first_child()),
        "primitive_type" | "array_type" | "array_expression" => Shape::Builtin,
        kind if kind.ends_with("_literal") => Shape::Builtin,
        _ => Shape::Opaque,
    }
}

pub(super) fn is_wrapper(name: &str) -> bool {
    WRAPPERS.split(' ').any(|wrapper| wrapper == name)
}

pub(super) fn is_unwrapping(method: &str) -> bool {
    UNWRAPPING_METHODS.split(' ').any(|unwrapping| unwrapping == method)
}

/// An `impl` inside a function is no symbol, so `self` there is unknown.
pub(super) fn this(node: Node<'_>) -> Shape<'_> {
    let block = node.ancestors().find(|outer| outer.is(&["impl_item", "trait_item"]));
    if block.is_some_and(|block| !block.in_function()) { Shape::This } else { Shape::Opaque }
}

/// A variable hides no module, as in `order::save(order)`, but a type parameter hides a type.
pub(super) fn qualifier(name: Node<'_>) -> Shape<'_> {
    if name.text().starts_with(char::is_uppercase) { Shape::Name } else { Shape::TypeName }
}

fn scoped(node: Node<'_>) -> Shape<'_> {
    match (node.field("path"), node.field("name")) {
        (_, Some(name)) if node.field_name() == Some("macro") => Shape::Path(macros::named(name)),
        (_, Some(name)) if name.kind() == "super" => {
            Shape::Path(imports::path(node, &imports::segments(node)))
        }
        (None, Some(name)) => Shape::Path(Term::name(name.text())),
        (Some(path), Some(name)) => Shape::Member { object: path, name },
        (_, None) => Shape::Opaque,
    }
}

fn call(node: Node<'_>) -> Shape<'_> {
    let Some(callee) = node.field("function") else { return Shape::Opaque };
    let name = last_name(callee);
    let owner = callee.field("path").map(last_name);
    match owner {
        Some(owner) if COLLECTIONS.contains(&owner) => Shape::Builtin,
        _ if is_wrapper(owner.unwrap_or(name))
            && matches!(name, "new" | "clone" | "Some" | "Ok") =>
        {
            Shape::same(node.field("arguments").and_then(Node::first_child))
        }
        // It is usually derived, and so has no declaration to give its result.
        Some(_) if name == "default" => callee.field("path").map_or(Shape::Opaque, Shape::Instance),
        None if callee.kind() == "field_expression" && is_unwrapping(name) => {
            Shape::same(callee.field("value"))
        }
        _ => Shape::call(Some(callee), None),
    }
}
