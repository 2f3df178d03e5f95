//! Types, extensions, functions and properties.

use super::{entries, labels};
use crate::languages::prelude::*;

const TYPES: &[&str] = &["class_declaration", "protocol_declaration"];

pub(super) fn declare<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    match node.kind() {
        "type_parameter" => {
            let (name, constraint) = (node.first_child()?, node.child("user_type"));
            out.claim(name);
            out.bind(node, name.text(), constraint?.into(), Reach::Inside);
        }
        _ if is_local(node) => {}
        // An `#if` comes and goes with the members inside it, and is no change to their type.
        "directive" if owner(node).is_some() => out.ignore(node),
        "class_declaration" | "protocol_declaration" => nominal_type(node, out)?,
        "typealias_declaration" | "associatedtype_declaration" => {
            let target = node.children().last().filter(|_| node.has("="));
            out.define(node, node.child("type_identifier")?, Kind::Type)
                .visibility(visibility(node))
                .value(target.map(instance_of));
        }
        "function_declaration" | "protocol_function_declaration" => {
            let kind = if owner(node).is_some() { Kind::Method } else { Kind::Function };
            function(node, node.field("name")?, kind, out);
        }
        "init_declaration" => function(node, node.child("init")?, Kind::Constructor, out),
        "deinit_declaration" => function(node, node.child("deinit")?, Kind::Method, out),
        "subscript_declaration" => function(node, node.child("subscript")?, Kind::Method, out),
        "property_declaration" | "protocol_property_declaration" => properties(node, out),
        "enum_entry" => {
            for name in node.children().filter(|it| it.kind() == "simple_identifier") {
                if name.field_name() == Some("name") {
                    out.define(name, name, Kind::Field).value(Some(Term::this()));
                }
            }
        }
        _ => {}
    }
    Some(())
}

/// Declared in a function, or in a block of top-level code.
pub(super) fn is_local(declaration: Node<'_>) -> bool {
    declaration.in_function() || declaration.parent_is(&["statements"])
}

/// The type or extension that a declaration is a member of.
pub(super) fn owner(member: Node<'_>) -> Option<Node<'_>> {
    member.ancestors().nth(1).filter(|outer| outer.is(TYPES))
}

pub(super) fn supertypes(declaration: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let specifiers = declaration.children().filter(|it| it.kind() == "inheritance_specifier");
    specifiers.filter_map(Node::first_child)
}

/// A declaration's attributes and keywords, such as `@main` and `static`.
pub(super) fn modifiers(declaration: Node<'_>) -> impl Iterator<Item = &str> {
    let all = declaration.child("modifiers").into_iter().flat_map(Node::children);
    all.map(Node::text)
}

/// The type that a parameter or an annotation gives, or that a function returns.
pub(super) fn type_in(node: Node<'_>) -> Option<Node<'_>> {
    node.children().find(|child| child.kind().ends_with("_type"))
}

/// A value of a type. Collections go by their names, so that extensions of them are found.
pub(super) fn instance_of(class: Node<'_>) -> Term<'_> {
    match class.kind() {
        "array_type" => Term::name("Array"),
        "dictionary_type" => Term::name("Dictionary"),
        _ => Term::from(class),
    }
    .instance()
}

/// An application has no `public` symbols, yet frameworks call into it, so `internal` counts too.
fn visibility(declaration: Node<'_>) -> Visibility {
    let is_private = |it| modifiers(it).any(|word| matches!(word, "private" | "fileprivate"));
    match is_private(declaration) || owner(declaration).is_some_and(is_private) {
        true => Visibility::File,
        false => Visibility::Public,
    }
}

fn overrides(member: Node<'_>) -> bool {
    modifiers(member).any(|word| word == "override")
}

fn keyword(declaration: Node<'_>) -> &str {
    declaration.field("declaration_kind").map_or("", Node::text)
}

fn nominal_type<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let name = node.field("name")?;
    let definition = match keyword(node) {
        "extension" => {
            let last = name.children().filter(|part| part.kind() == "type_identifier").last();
            let bare_name = match name.kind() {
                "array_type" => "Array",
                "dictionary_type" => "Dictionary",
                _ => last.unwrap_or(name).text(),
            };
            out.define_named(node, bare_name, Kind::Extension).value(Some(instance_of(name)))
        }
        "struct" => out.define(node, name, Kind::Struct),
        "enum" => out.define(node, name, Kind::Enum),
        "protocol" => out.define(node, name, Kind::Interface),
        _ => out.define(node, name, Kind::Class),
    };
    definition.visibility(visibility(node)).extends(supertypes(node));
    Some(())
}

fn function<'t>(node: Node<'t>, name: Node<'t>, kind: Kind, out: &mut Outline<'t>) {
    let count = labels::parameters(node).count();
    out.define(node, name, kind)
        .visibility(visibility(node))
        .depending_on(&condition(node))
        .signature(labels::signature(node))
        .arity(count, Some(count))
        .parameters(labels::required(node).map_while(type_in).map(instance_of))
        .overriding(overrides(node))
        .value(type_in(node).map(instance_of))
        .entry(entries::of_member(node, name.text()))
        .test(modifiers(node).any(|it| it == "@Test" || it.starts_with("@Test(")))
        .test_by_name(name.text().starts_with("test"));
}

/// The `#if` under which a member is compiled, with any `#else`.
fn condition(member: Node<'_>) -> String {
    let directives =
        member.preceding().filter(|it| it.kind() == "directive").map(Node::compact_text);
    let open = directives.take_while(|it| !it.starts_with("#endif"));
    open.filter(|it| it.starts_with("#if") || it.starts_with("#else")).collect()
}

fn properties<'t>(node: Node<'t>, out: &mut Outline<'t>) {
    let is_let = node.child("value_binding_pattern").is_some_and(|it| it.text() == "let");
    let is_static = modifiers(node).any(|word| word == "static");
    let is_stored = !node.has("computed_property") && !node.has("willset_didset_block");
    let kind = match owner(node).map(keyword) {
        None if is_let => Kind::Constant,
        None => Kind::Variable,
        Some(_) if is_let && is_static => Kind::Constant,
        Some("struct") if is_stored && !is_static && !node.has("=") => Kind::Field,
        Some(_) => Kind::Property,
    };
    for pattern in node.children().filter(|child| child.kind() == "pattern") {
        for name in pattern.subtree().filter(|part| part.kind() == "simple_identifier") {
            out.define(node, name, kind)
                .depending_on(&condition(node))
                .visibility(visibility(node))
                .overriding(overrides(node))
                .value(value_after(pattern).filter(|_| name.parent() == Some(pattern)))
                .entry(entries::of_member(node, name.text()));
        }
    }
}

/// The type or the initial value that follows a variable's name.
pub(super) fn value_after(name: Node<'_>) -> Option<Term<'_>> {
    let next = name.following().next()?;
    match next.kind() {
        "type_annotation" => type_in(next).map(instance_of),
        _ => Some(next.into()),
    }
}
