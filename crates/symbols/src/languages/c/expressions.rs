//! What expressions and types stand for.

use super::declarators::bare;
use crate::languages::parameters::{argument, built_in};
use crate::languages::prelude::*;

/// Templates that are taken for their first argument, whose members `->` reaches.
const POINTERS: [&str; 3] = ["unique_ptr", "shared_ptr", "optional"];
const CASTS: [&str; 4] = ["static_cast", "dynamic_cast", "reinterpret_cast", "const_cast"];

pub(super) fn shape(node: Node<'_>) -> Shape<'_> {
    match node.kind() {
        "template_type" if POINTERS.contains(&bare(node).text()) => {
            Shape::same(first_argument(node))
        }
        "qualified_identifier" => Shape::same(node.field("name")),
        "identifier"
        | "type_identifier"
        | "namespace_identifier"
        | "template_type"
        | "template_function" => name(node),
        "field_expression" => Shape::member(node.field("argument"), node.field("field").map(bare)),
        "call_expression" => call(node),
        "new_expression" => node.field("type").map_or(Shape::Opaque, |class| Shape::New {
            class,
            arguments: count(node.field("arguments")),
        }),
        "declaration" => construction(node).unwrap_or(Shape::Opaque),
        // A base class or a member, before a constructor's body.
        "field_initializer" => node.child("field_identifier").map_or(Shape::Opaque, |name| {
            Shape::MethodCall { object: None, name, arguments: count(node.children().last()) }
        }),
        "compound_literal_expression" => Shape::construct(node.field("type"), node.field("value")),
        "cast_expression" => node.field("type").map_or(Shape::Opaque, Shape::Instance),
        "struct_specifier" | "union_specifier" | "class_specifier" => {
            Shape::same(node.field("name"))
        }
        "type_descriptor" => Shape::same(node.field("type")),
        "pointer_expression" => Shape::same(node.field("argument")),
        "parenthesized_expression" => Shape::same(node.first_child()),
        "this" => Shape::This,
        "primitive_type" | "sized_type_specifier" | "string_literal" | "number_literal" => {
            Shape::Builtin
        }
        _ => Shape::Opaque,
    }
}

/// The grammar nests `a::b::c` to the right, so each part is a member of the part before it.
fn name(node: Node<'_>) -> Shape<'_> {
    let is_qualified = |outer: &Node<'_>| outer.kind() == "qualified_identifier";
    let path = node.parent().filter(is_qualified);
    let holder = match node.field_name() {
        Some("scope") => path.and_then(Node::parent).filter(is_qualified),
        _ => path,
    };
    match holder.map(|holder| holder.field("scope")) {
        Some(Some(object)) => Shape::Member { object, name: bare(node) },
        Some(None) => Shape::Path(Term::root().member(bare(node).text())),
        None if node.text() == "std" => Shape::Path(Term::module("<std>")),
        None if !node.is_leaf() => Shape::Same(bare(node)),
        // No variable hides a scope, or a tag as in `struct cart *cart`.
        None if node.parent_is(&["struct_specifier", "enum_specifier", "union_specifier"]) => {
            Shape::TypeName
        }
        None if path.is_some() && node.text().starts_with(char::is_lowercase) => Shape::TypeName,
        None => Shape::Name,
    }
}

fn call(node: Node<'_>) -> Shape<'_> {
    let (callee, arguments) = (node.field("function"), node.field("arguments"));
    let name = callee.map(bare);
    let argument = name.and_then(Node::parent).and_then(first_argument);
    match (name.map_or("", Node::text), argument) {
        ("make_unique" | "make_shared", Some(class)) => Shape::construct(Some(class), arguments),
        (cast, Some(class)) if CASTS.contains(&cast) => Shape::Instance(class),
        _ => Shape::call(callee, arguments),
    }
}

/// `Cart cart;`, `Cart cart(owner);` and `Cart cart{owner};` each run a constructor.
fn construction(declaration: Node<'_>) -> Option<Shape<'_>> {
    let class = declaration.field("type").filter(|class| {
        class.is(&["type_identifier", "qualified_identifier", "template_type"])
            && !POINTERS.contains(&bare(*class).text())
    })?;
    let declarator = declaration.field("declarator")?;
    let arguments = match declarator.kind() {
        "identifier" => None,
        "function_declarator" if declaration.in_function() => declarator.field("parameters"),
        "init_declarator" if declarator.field("declarator")?.kind() == "identifier" => {
            Some(declarator.field("value").filter(|list| list.kind().ends_with("_list"))?)
        }
        _ => return None,
    };
    Some(Shape::New { class, arguments: count(arguments) })
}

/// What a call passes, up to an `&x` or `*x`, which would be taken for the `x`.
pub(super) fn arguments(call: Node<'_>) -> Vec<Term<'_>> {
    let listed = call.field("arguments").into_iter().flat_map(Node::children);
    let plain = listed.take_while(|value| value.kind() != "pointer_expression");
    plain
        .map(|value| if value.is(&["true", "false"]) { built_in("bool") } else { argument(value) })
        .collect()
}

/// What a variable or a parameter of the type `annotation` holds.
pub(super) fn held<'t>(annotation: Node<'t>, declarator: Option<Node<'t>>) -> Term<'t> {
    let is_indirect = std::iter::successors(declarator, |outer| {
        outer.field("declarator").or_else(|| outer.first_child())
    })
    .any(|part| {
        part.kind().ends_with("pointer_declarator") || part.kind().ends_with("array_declarator")
    });
    match (annotation.kind(), is_indirect) {
        ("primitive_type", true) if annotation.text() == "char" => built_in("string"),
        ("primitive_type", false) => built_in(annotation.text()),
        _ => Term::from(annotation).instance(),
    }
}

fn count(arguments: Option<Node<'_>>) -> Option<usize> {
    Some(arguments.map_or(0, |list| list.children().count()))
}

fn first_argument(template: Node<'_>) -> Option<Node<'_>> {
    template.child("template_argument_list")?.first_child()
}
