//! What Ruby's expressions mean, and the calls that they make without spelling them out.

use super::declarations::{SINGLETON, is_singleton};
use super::syntax::{CONSTANTS, METHODS, arguments, called, command, literal};
use crate::languages::prelude::*;

/// Active Record's class methods that return one record.
const FINDERS: &[&str] = &[
    "find",
    "find_by",
    "find_by!",
    "find_or_create_by",
    "find_or_create_by!",
    "find_or_initialize_by",
    "create",
    "create!",
    "first",
    "last",
];

/// Active Record's methods that narrow a query, on which the model's scopes can still be called.
const QUERIES: &[&str] = &["where", "order", "includes", "joins", "limit", "all", "unscoped"];

pub(super) fn shape(node: Node<'_>) -> Shape<'_> {
    match node.kind() {
        "identifier" => match node.text() {
            "new" => Shape::This,
            "described_class" => described(node).map_or(Shape::Name, |it| Shape::Path(it.into())),
            _ => Shape::Name,
        },
        "constant" => Shape::TypeName,
        "scope_resolution" => match (node.field("scope"), node.field("name")) {
            (None, Some(name)) => Shape::Path(Term::root().member(name.text())),
            (scope, name) => Shape::member(scope, name),
        },
        "instance_variable" | "class_variable" => Shape::Path(Term::this().member(node.text())),
        "call" => call(node).unwrap_or(Shape::Opaque),
        "self" => Shape::This,
        "super" => Shape::Super,
        "parenthesized_statements" => Shape::same(node.children().last()),
        "assignment" | "operator_assignment" => Shape::same(node.field("right")),
        "binary" if node.has("||") => Shape::same(node.field("right").filter(is_construction)),
        "string" | "integer" | "float" | "array" | "hash" | "simple_symbol" | "regex" | "range"
        | "string_array" | "symbol_array" | "heredoc_beginning" | "lambda" => Shape::Builtin,
        _ => Shape::Opaque,
    }
}

fn is_construction(node: &Node<'_>) -> bool {
    called(*node) == "new"
}

fn call(node: Node<'_>) -> Option<Shape<'_>> {
    let (object, name) = (node.field("receiver"), node.field("method")?);
    Some(match (object, name.text()) {
        (_, "super") => Shape::Opaque,
        (Some(_), _) if is_assigned(node) => Shape::Opaque,
        (None, "new") => Shape::Call { callee: name, arguments: None },
        (Some(class), "new") => Shape::New { class, arguments: None },
        (Some(object), _) if keeps_type(node) => Shape::Instance(object),
        _ => Shape::MethodCall { object, name, arguments: None },
    })
}

/// Whether a call gives something with the same methods as its receiver.
fn keeps_type(call: Node<'_>) -> bool {
    let name = called(call);
    let is_on_class = call.field("receiver").is_some_and(|receiver| receiver.is(CONSTANTS));
    matches!(name, "class" | "freeze" | "dup" | "clone" | "tap" | "reload" | "instance")
        || QUERIES.contains(&name)
        || is_on_class && FINDERS.contains(&name)
}

fn is_assigned(call: Node<'_>) -> bool {
    call.field_name() == Some("left") && call.parent_is(&["assignment"])
}

/// The class that the nearest RSpec group is about.
fn described(node: Node<'_>) -> Option<Node<'_>> {
    let groups = node.ancestors().filter(|&outer| called(outer) == "describe");
    groups.filter_map(|group| arguments(group).next()).find(|subject| subject.is(CONSTANTS))
}

/// The signature of the methods that a call means first: the class's own, or its instances'.
pub(super) fn receiver_side(call: Node<'_>) -> Option<&'static str> {
    if !call.is(&["call", "identifier"]) {
        return None;
    }
    let is_on_class = match call.field("receiver").filter(|it| it.kind() != "self") {
        Some(receiver) => receiver.is(CONSTANTS) || called(receiver) == "class",
        None => is_singleton(call.ancestors().find(|outer| outer.is(METHODS))?),
    };
    Some(if is_on_class { SINGLETON } else { "" })
}

/// Records the uses that [`shape`] cannot describe.
pub(super) fn refer_indirectly<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    match node.kind() {
        "super" => {
            let name = node.ancestors().find(|outer| outer.is(METHODS))?.field("name")?;
            out.refer(node, Term::from(node).member(name.text()));
        }
        // `&:total` calls a method of whatever the block is given.
        "block_argument" => out.refer(node, Term::from(node).member(literal(node.first_child()?)?)),
        // `{ total: }` is short for `{ total: total }`.
        "pair" if node.field("value").is_none() => {
            let key = node.field("key")?;
            if !out.is_local(key) {
                out.refer(key, Term::name(key.text()));
            }
        }
        "call" => refer_from_call(node, out)?,
        _ => {}
    }
    Some(())
}

fn refer_from_call<'t>(call: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let name = call.field("method")?;
    let receiver = call.field("receiver");
    if matches!(name.text(), "send" | "public_send" | "__send__" | "try" | "method") {
        let symbol = arguments(call).next()?;
        let method = literal(symbol)?;
        let on_receiver = receiver.map(|receiver| Term::from(receiver).member(method));
        out.refer(symbol, on_receiver.unwrap_or_else(|| Term::name(method)));
    } else if command(call) == Some("include") && call.parent_is(&["program"]) {
        out.wildcard(call, arguments(call).next()?.into(), Reach::Both);
    }
    let receiver = Term::from(receiver?);
    out.claim(name);
    if is_assigned(call) {
        out.refer(name, receiver.member(format!("{}=", name.text())));
    } else if keeps_type(call) {
        // The project may define this method itself.
        out.refer(name, receiver.member(name.text()));
    }
    Some(())
}
