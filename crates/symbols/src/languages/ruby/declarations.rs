//! Classes, modules, methods, constants and variables.

use rustc_hash::FxHashMap;

use super::syntax::{CONSTANTS, METHODS, arguments, called, command, literal, statements};
use super::{entries, macros};
use crate::languages::prelude::*;

/// The signature of a method of the class itself, which an instance method may share a name with.
pub(super) const SINGLETON: &str = "(self)";

const TYPES: &[&str] = &["class", "module", "singleton_class"];

pub(super) fn declare<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    match node.kind() {
        "class" | "module" => {
            class(node, out);
            members(node, out);
        }
        "singleton_class" => members(node, out),
        "alias" if !node.in_function() => macros::alias(node, out)?,
        "method" | "singleton_method" if !is_listed_member(node) => {
            method(node, Visibility::Public, out);
        }
        "assignment" | "operator_assignment" => {
            assign(node, node.field("left")?, node.field("right"), out);
        }
        "identifier" if is_variable(node) => {
            let default = node.parent()?.field("value").filter(|_| !node.parent_is(&["for"]));
            out.local(node, default.filter(|value| value.kind() != "nil").map(Term::from));
        }
        _ => {}
    }
    Some(())
}

fn class<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let path = node.field("name")?;
    let name = path.field("name").unwrap_or(path);
    out.claim(path);
    let kind = if node.kind() == "class" { Kind::Class } else { Kind::Module };
    let class = out.define(node, name, kind);
    // `include` and `extend` search the latest mixin first, and the superclass last.
    class.extends(mixins(node).into_iter().rev());
    class.extends(node.field("superclass").and_then(Node::first_child));
    let is_class_methods = |it: Node<'_>| it.field("name").is_some_and(is_class_methods);
    if statements(node).any(is_class_methods) {
        class.extends([Term::name(name.text()).member("ClassMethods")]);
    }
    if let Some(scope) = path.field("scope") {
        class.attach_to(scope.field("name").unwrap_or(scope).text(), scope);
    }
    Some(())
}

fn is_class_methods(name: Node<'_>) -> bool {
    name.text() == "ClassMethods"
}

fn mixins(class: Node<'_>) -> Vec<Node<'_>> {
    let with_singleton = statements(class).flat_map(|statement| match statement.kind() {
        "singleton_class" => statements(statement).collect(),
        _ => vec![statement],
    });
    let calls = with_singleton
        .filter(|&call| matches!(command(call), Some("include" | "extend" | "prepend")));
    calls.flat_map(arguments).filter(|mixin| mixin.is(CONSTANTS)).collect()
}

/// Defines the methods in a body in one pass, since `private` applies to all that follow it.
fn members<'t>(class: Node<'t>, out: &mut Outline<'t>) {
    let mut by_name = FxHashMap::default();
    for call in statements(class) {
        if let Some(visibility) = command(call).and_then(visibility_of) {
            by_name.extend(arguments(call).filter_map(literal).map(|name| (name, visibility)));
        }
    }
    let mut section = Visibility::Public;
    for statement in statements(class) {
        if statement.is(METHODS) {
            let named = statement.field("name").and_then(|name| by_name.get(name.text()));
            let inherited = if statement.kind() == "method" { section } else { Visibility::Public };
            method(statement, named.copied().unwrap_or(inherited), out);
        } else if let Some(visibility) = visibility_of(statement.text()) {
            section = visibility;
            out.ignore(statement);
        }
    }
}

/// A private method can still be called by subclasses and mixins in other files.
fn visibility_of(keyword: &str) -> Option<Visibility> {
    match keyword {
        "private" | "protected" | "private_class_method" => Some(Visibility::Internal),
        "public" | "module_function" => Some(Visibility::Public),
        _ => None,
    }
}

fn is_listed_member(method: Node<'_>) -> bool {
    method.parent().is_some_and(|body| body.field_name() == Some("body") && body.parent_is(TYPES))
}

fn method<'t>(node: Node<'t>, visibility: Visibility, out: &mut Outline<'t>) -> Option<()> {
    let name = node.field("name")?;
    out.claim(name);
    if node.in_function() {
        return None;
    }
    // `private def total` and `memoize def total` decorate the method.
    let decorator = node.parent().filter(|it| it.kind() == "argument_list").and_then(Node::parent);
    let visibility = decorator.map(called).and_then(visibility_of).unwrap_or(visibility);
    let class = node.ancestors().find(|outer| outer.is(&["class", "module"]));
    let object = node.field("object").filter(|object| object.kind() == "constant");
    let kind = match name.text() {
        "initialize" => Kind::Constructor,
        _ if class.or(object).is_some() => Kind::Method,
        _ => Kind::Function,
    };
    let is_exposed = visibility == Visibility::Public && !is_singleton(node);
    let definition = out.define(decorator.unwrap_or(node), name, kind);
    definition
        .visibility(visibility)
        .signature(if is_singleton(node) { SINGLETON } else { "" })
        .value(result(node))
        .test_by_name(name.text().starts_with("test_"))
        .entry(class.filter(|_| is_exposed).and_then(|it| entries::by_class(it, name.text())));
    if let Some(object) = object {
        definition.attach_to(object.text(), object);
    }
    Some(())
}

pub(super) fn is_singleton(method: Node<'_>) -> bool {
    let owner = method.ancestors().find(|outer| outer.is(TYPES));
    method.kind() == "singleton_method" || owner.is_some_and(|it| it.kind() == "singleton_class")
}

/// The last expression of a method or a block.
pub(super) fn result(node: Node<'_>) -> Option<Node<'_>> {
    let body = node.field("body")?;
    if body.is(&["body_statement", "block_body"]) { body.children().last() } else { Some(body) }
}

fn assign<'t>(node: Node<'t>, target: Node<'t>, value: Option<Node<'t>>, out: &mut Outline<'t>) {
    let value = value.filter(|value| value.kind() != "nil");
    let replaces = node.field("operator").is_none_or(|operator| operator.text() == "||=");
    match target.kind() {
        "identifier" if replaces => out.local(target, value.map(Term::from)),
        "instance_variable" | "class_variable" if replaces && value.is_some() => {
            out.claim(target);
            out.field(target).value(value).visibility(Visibility::Internal);
        }
        "constant" | "scope_resolution" if !node.in_function() => constant(node, target, out),
        "left_assignment_list" => {
            let names = target.children().filter(|name| name.kind() == "constant");
            names.for_each(|name| constant(node, name, out));
        }
        _ => {}
    }
}

fn constant<'t>(assignment: Node<'t>, path: Node<'t>, out: &mut Outline<'t>) {
    let value = assignment.field("right");
    let factory = value.filter(|&value| makes_class(value));
    out.claim(path);
    let kind = if factory.is_some() { Kind::Class } else { Kind::Constant };
    let constant = out.define(assignment, path.field("name").unwrap_or(path), kind);
    match factory {
        Some(call) => {
            constant.extends(arguments(call).filter(|base| base.is(CONSTANTS)));
            constant.extends(call.field("receiver"))
        }
        None => constant.value(value),
    };
    // A heredoc's text follows the statement that opens it.
    if let Some(text) = assignment.following().take_while(|it| it.kind() == "heredoc_body").last() {
        constant.through(text);
    }
    if let Some(scope) = path.field("scope") {
        constant.attach_to(scope.field("name").unwrap_or(scope).text(), scope);
    }
}

fn makes_class(value: Node<'_>) -> bool {
    let receiver = value.field("receiver").map_or("", Node::text);
    matches!((receiver, called(value)), ("Struct" | "Class" | "Module", "new") | ("Data", "define"))
}

/// A parameter, or a variable bound by anything but a plain assignment.
fn is_variable(name: Node<'_>) -> bool {
    let Some(parent) = name.parent() else { return false };
    match parent.kind() {
        "method_parameters"
        | "block_parameters"
        | "lambda_parameters"
        | "destructured_parameter"
        | "left_assignment_list"
        | "destructured_left_assignment"
        | "rest_assignment"
        | "exception_variable"
        | "array_pattern"
        | "find_pattern"
        | "keyword_pattern"
        | "as_pattern" => true,
        "for" | "in_clause" => name.field_name() == Some("pattern"),
        kind => kind.ends_with("_parameter") && name.field_name() == Some("name"),
    }
}
