//! Small readers of PHP's syntax tree.

use crate::languages::prelude::*;

pub(super) const NAMES: &[&str] = &["name", "qualified_name", "relative_name"];
pub(super) const CLOSURES: &[&str] = &["anonymous_function", "arrow_function"];
pub(super) const CLASSES: &[&str] = &[
    "class_declaration",
    "interface_declaration",
    "trait_declaration",
    "enum_declaration",
    "anonymous_class",
];

/// The function or method that a call names.
pub(super) fn called(call: Node<'_>) -> &str {
    call.field("function").or(call.field("name")).map_or("", Node::text)
}

/// The values given to a call or an attribute.
pub(super) fn arguments(call: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let list = call.child("arguments").into_iter().flat_map(Node::children);
    list.filter_map(|argument| argument.children().last())
}

/// The text of a string without interpolation.
pub(super) fn literal(node: Node<'_>) -> Option<&str> {
    let is_plain = || node.children().all(|part| part.is(&["string_content", "escape_sequence"]));
    (node.is(&["string", "encapsed_string"]) && is_plain()).then(|| node.unquoted())
}

/// The `Order` of `Order::class`.
pub(super) fn named_class(node: Node<'_>) -> Option<Node<'_>> {
    let is_class = node.kind() == "class_constant_access_expression"
        && node.children().last()?.text() == "class";
    node.first_child().filter(|_| is_class)
}

pub(super) fn last_part(name: &str) -> &str {
    name.rsplit('\\').next().unwrap_or(name)
}

/// What a fully qualified name stands for.
pub(super) fn absolute<'t>(name: &str) -> Term<'t> {
    let mut parts: Vec<&str> = name.split('\\').filter(|part| !part.is_empty()).collect();
    let last = parts.pop().unwrap_or_default().to_owned();
    // The namespace is one step, or a class that shares its name would be searched in its place.
    match parts.join(".") {
        namespace if namespace.is_empty() => Term::root().member(last),
        namespace => Term::root().member(namespace).member(last),
    }
}

/// The classes and interfaces that a class extends or implements.
pub(super) fn bases(class: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let clauses = class.children().filter(|it| it.is(&["base_clause", "class_interface_clause"]));
    clauses.flat_map(Node::children)
}

/// The attribute of a declaration that has this name, in any namespace.
pub(super) fn attribute<'t>(declaration: Node<'t>, name: &str) -> Option<Node<'t>> {
    let mut all = declaration.field("attributes")?.children().flat_map(Node::children);
    all.find(|attribute| attribute.first_child().is_some_and(|it| last_part(it.text()) == name))
}
