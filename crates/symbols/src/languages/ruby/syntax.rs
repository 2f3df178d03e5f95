//! Small readers of Ruby's syntax tree.

use crate::languages::prelude::*;

pub(super) const METHODS: &[&str] = &["method", "singleton_method"];
pub(super) const CONSTANTS: &[&str] = &["constant", "scope_resolution"];

/// The method that a call names.
pub(super) fn called(call: Node<'_>) -> &str {
    call.field("method").map_or("", Node::text)
}

/// The method that a call with no receiver names, as in `include Foo`.
pub(super) fn command(node: Node<'_>) -> Option<&str> {
    (node.kind() == "call" && node.field("receiver").is_none()).then(|| called(node))
}

pub(super) fn arguments(call: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    call.field("arguments").into_iter().flat_map(Node::children)
}

/// The value of the keyword argument `key`.
pub(super) fn option<'t>(call: Node<'t>, key: &str) -> Option<Node<'t>> {
    let mut pairs = arguments(call);
    pairs.find(|pair| pair.field("key").and_then(literal) == Some(key))?.field("value")
}

/// The text of a symbol, or of a string without interpolation.
pub(super) fn literal(node: Node<'_>) -> Option<&str> {
    match node.kind() {
        "simple_symbol" | "hash_key_symbol" | "bare_symbol" | "bare_string" => {
            Some(node.text().trim_start_matches(':'))
        }
        "string" if !node.has("interpolation") => Some(node.unquoted()),
        _ => None,
    }
}

/// The elements of an array, or else the node itself.
pub(super) fn elements(node: Node<'_>) -> Vec<Node<'_>> {
    match node.is(&["array", "symbol_array", "string_array"]) {
        true => node.children().collect(),
        false => vec![node],
    }
}

/// The statements of a class, a method or a block.
pub(super) fn statements(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.field("body").into_iter().flat_map(Node::children)
}

/// The constant that a name such as `Admin::User` spells.
pub(super) fn constant_named<'t>(name: &str) -> Term<'t> {
    let mut parts = name.trim_start_matches("::").split("::").map(str::to_owned);
    let first = Term::name(parts.next().unwrap_or_default());
    parts.fold(first, Term::member)
}

/// `admin/line_items` as `Admin::LineItems`.
pub(super) fn camelize(path: &str) -> String {
    let capitalize = |word: &str| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    let parts = path.split('/').map(|part| part.split('_').map(capitalize).collect::<String>());
    parts.collect::<Vec<_>>().join("::")
}
