//! Annotations and attributes, by which frameworks find their handlers and tests.

use super::prelude::*;

/// The keys under which an annotation takes a path, when it is not the first argument.
const PATH_KEYS: [&str; 3] = ["value", "path", "template"];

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

    /// The path that it maps, if that is written as a literal.
    pub(super) fn path(self) -> Option<&'t str> {
        let is_path =
            |argument: &Node<'t>| key(*argument).is_none_or(|key| PATH_KEYS.contains(&key));
        let argument = self.arguments?.children().find(is_path)?;
        argument.subtree().find_map(string)
    }

    pub(super) fn argument(self, name: &str) -> Option<Node<'t>> {
        self.arguments?.children().find(|&argument| key(argument) == Some(name))
    }
}

fn key(argument: Node<'_>) -> Option<&str> {
    argument.first_child().filter(|_| argument.has("=") || argument.has(":")).map(Node::text)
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
