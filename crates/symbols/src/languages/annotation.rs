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

    /// The path that it maps. It is computed if it ends in a constant of another file.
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
    if let Some(text) = string(value) {
        return text.to_owned();
    }
    if value.has("+") {
        let parts = value.children().map(|part| text_of(part, constants_left));
        return parts
            .reduce(|head, tail| head.replace(COMPUTED_PATH, "") + &tail)
            .unwrap_or_default();
    }
    let name = value.text().rsplit('.').next().unwrap_or_default();
    if value.text().contains(['"', '{', '[']) {
        return value.children().next().map(|it| text_of(it, constants_left)).unwrap_or_default();
    }
    match constant(value, name).filter(|_| constants_left > 0) {
        Some(assigned) => text_of(assigned, constants_left - 1),
        None => COMPUTED_PATH.to_owned(),
    }
}

/// The value of the field or property `name`, in the nearest class around `used` that has one.
fn constant<'t>(used: Node<'t>, name: &str) -> Option<Node<'t>> {
    let declares = |node: &Node<'t>| {
        node.is(&["variable_declarator", "property_declaration"])
            && !node.in_function()
            && node.child("=").and_then(Node::previous_token).is_some_and(|it| it.text() == name)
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

/// Records a route whose `path` is an expression, so that its requests are not given to a look-alike.
pub(super) fn computed_route<'t>(verb: &str, path: Node<'t>, out: &mut Outline<'t>) {
    let written = path.text().split(['"', '\'', '`']).nth(1).unwrap_or_default();
    // A pattern takes braces for a parameter, but not `%s` or `$kind`.
    let parts = written.split('/').filter(|part| part.contains('{') || !part.contains(['%', '$']));
    let (_, label) = route(verb, parts.chain([COMPUTED_PATH]));
    out.routing(path, RoutingKind::Route, &label, Term::root());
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
