//! Annotations and attributes, by which frameworks find their handlers and tests.

use super::prelude::*;

/// The keys under which an annotation takes a path, when it is not the first argument.
const PATH_KEYS: [&str; 3] = ["value", "path", "template"];
/// How many constants, each made of the next, a path is followed through.
const MOST_CONSTANTS: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Annotation<'t> {
    /// Without its package.
    pub name: &'t str,
    /// The node whose children are the arguments.
    pub arguments: Option<Node<'t>>,
}

impl<'t> Annotation<'t> {
    pub(super) fn new(name: Node<'t>, arguments: Option<Node<'t>>) -> Self {
        Self { name: name.text().rsplit('.').next().unwrap_or_default(), arguments }
    }

    /// The path that it maps. A constant of another file is a computed part of it.
    pub(super) fn path(self) -> Option<String> {
        let is_path =
            |argument: &Node<'t>| key(*argument).is_none_or(|key| PATH_KEYS.contains(&key));
        let argument = self.arguments?.children().find(is_path)?;
        let value = key(argument).map_or(Some(argument), |_| argument.children().last())?;
        Some(text_of(value, MOST_CONSTANTS))
    }

    pub(super) fn argument(self, name: &str) -> Option<Node<'t>> {
        self.arguments?.children().find(|&argument| key(argument) == Some(name))
    }
}

fn key(argument: Node<'_>) -> Option<&str> {
    argument.first_child().filter(|_| argument.has("=") || argument.has(":")).map(Node::text)
}

/// Joins strings and the file's own constants. Of a list, it takes the first.
fn text_of(value: Node<'_>, constants_left: usize) -> String {
    let constant_text = |name: &str| {
        let left = constants_left.checked_sub(1)?;
        Some(text_of(constant(value, name)?, left))
    };
    if let Some(text) = string(value) {
        // Kotlin writes "$BASE/all".
        let parts = text.split('/').map(|part| {
            let name = part.strip_prefix('$').map(|it| it.trim_matches(['{', '}']));
            name.and_then(constant_text).unwrap_or_else(|| part.to_owned())
        });
        return Vec::from_iter(parts).join("/");
    }
    if value.has("+") {
        let parts = value.children().map(|part| text_of(part, constants_left));
        let parts = parts.map(|it| if it == COMPUTED_PATH { format!("/{it}") } else { it });
        return parts.collect();
    }
    if value.text().contains(['"', '{', '[']) {
        return value.children().next().map(|it| text_of(it, constants_left)).unwrap_or_default();
    }
    constant_text(value.text()).unwrap_or_else(|| COMPUTED_PATH.to_owned())
}

/// The value of a field or a property such as `Orders.PATH`, from the nearest class around `used`.
fn constant<'t>(used: Node<'t>, path: &str) -> Option<Node<'t>> {
    let mut names = path.rsplit('.');
    let (name, class) = (names.next()?, names.next());
    let is_in = |node: Node<'t>, class: &str| {
        node.ancestors().any(|outer| outer.children().any(|it| it.is_leaf() && it.text() == class))
    };
    let declares = |&node: &Node<'t>| {
        let declared = || node.child("variable_declaration").unwrap_or(node).first_child();
        node.is(&["variable_declarator", "property_declaration"])
            && node.has("=")
            && !node.in_function()
            && declared().is_some_and(|it| it.text() == name)
            && class.is_none_or(|class| is_in(node, class))
    };
    used.ancestors().find_map(|outer| outer.subtree().find(declares))?.children().last()
}

/// The first of `annotations` that has one of these names.
pub(super) fn find<'t>(annotations: &[Annotation<'t>], names: &[&str]) -> Option<Annotation<'t>> {
    annotations.iter().copied().find(|annotation| names.contains(&annotation.name))
}

/// The text of `node`, if it is a string literal.
pub(super) fn string(node: Node<'_>) -> Option<&str> {
    node.kind().ends_with("string_literal").then(|| node.unquoted())
}

/// A route, labelled as `GET /orders/{id}`. The verb and any part of the path may be empty.
pub(super) fn route<'t>(
    verb: &str,
    parts: impl IntoIterator<Item = &'t str>,
) -> (ProcessType, String) {
    let parts = parts.into_iter().map(|part| part.trim_matches('/'));
    let path = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/");
    (ProcessType::Route, format!("{} /{path}", verb.to_uppercase()).trim_start().into())
}
