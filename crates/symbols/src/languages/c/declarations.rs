//! Namespaces, variables, data members and parameters.

use super::declarators::{Declarator, bare, has_specifier, linkage, record_of, with_template};
use super::{expressions, functions};
use crate::languages::prelude::*;

pub(super) fn declare<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    match node.kind() {
        "namespace_definition" => {
            let name = node.field("name")?;
            out.ignore(name);
            // What an inline namespace declares is its parent's.
            let parts = name
                .subtree()
                .filter(|part| part.kind() == "namespace_identifier" && !node.has("inline"));
            out.namespace(node, node, parts.map(Node::text));
        }
        "namespace_alias_definition" => {
            out.ignore(node);
            let mut parts =
                node.subtree().filter(|part| part.kind() == "namespace_identifier").map(Node::text);
            out.bind(node, parts.next()?, Term::name(parts.next()?).members(parts), Reach::Both);
        }
        "using_declaration" => using(node, out)?,
        "declaration" | "field_declaration" if node.parent_is(&["friend_declaration"]) => {
            out.claim(node)
        }
        "declaration" | "field_declaration" | "for_range_loop" => {
            for declarator in node.fields("declarator") {
                declared(node, declarator, out);
            }
        }
        "parameter_declaration"
        | "optional_parameter_declaration"
        | "variadic_parameter_declaration" => {
            let name = Declarator::read(node.field("declarator")?)?.name;
            if node.in_function() || node.parent_is(&["template_parameter_list"]) {
                let held = |annotation| expressions::held(annotation, node.field("declarator"));
                out.local(name, node.field("type").map(held));
            }
            out.claim(name);
        }
        "type_parameter_declaration"
        | "optional_type_parameter_declaration"
        | "variadic_type_parameter_declaration" => {
            out.local(node.first_child()?, None);
        }
        // A `private:` comes and goes with the members under it.
        "access_specifier" if node.parent_is(&["field_declaration_list"]) => {
            out.ignore(node);
            out.ignore(node.next()?);
        }
        "attribute_declaration" | "attribute_specifier" => out.claim(node),
        _ => {}
    }
    Some(())
}

fn using<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    out.ignore(node);
    let path = node.first_child()?;
    let name = bare(path).text();
    if node.has("namespace") || node.has("enum") {
        out.wildcard(node, path.into(), Reach::Both);
    } else if record_of(node).is_none() {
        // A base's members are searched whether or not a `using` names them.
        out.bind(node, name, path.into(), Reach::Both);
    }
    Some(())
}

/// One of the names that a declaration lists.
fn declared<'t>(node: Node<'t>, whole: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let declarator = Declarator::read(whole)?;
    let annotation = node.field("type");
    let held =
        match annotation.filter(|annotation| annotation.kind() != "placeholder_type_specifier") {
            Some(annotation) => Some(expressions::held(annotation, Some(whole))),
            None => whole.field("value").or(node.field("value")).map(Term::from),
        };
    if node.in_function() {
        // `Cart cart(owner);` reads as a function's declaration, but is far more often a variable.
        let is_function = declarator.function.is_some() && annotation?.kind() == "primitive_type";
        if is_function || has_specifier(node, "extern") {
            out.claim(whole);
        } else if declarator.name.is_leaf() {
            out.local(declarator.name, held);
        } else {
            declarator.name.children().for_each(|name| out.local(name, None));
        }
        return Some(());
    }
    if declarator.function.is_some() {
        return functions::prototype(node, &declarator, out);
    }
    let is_constant = has_specifier(node, "const") || has_specifier(node, "constexpr");
    let kind = match record_of(node) {
        Some(_) if is_constant && has_specifier(node, "static") => Kind::Constant,
        Some(record) if record.kind() == "class_specifier" => Kind::Property,
        Some(_) => Kind::Field,
        None if is_constant => Kind::Constant,
        None => Kind::Variable,
    };
    // A type that is defined in the same breath is a symbol of its own.
    let defines_type = annotation.is_some_and(|annotation| annotation.field("body").is_some());
    let extent = if defines_type { whole } else { with_template(node) };
    let is_prototype = has_specifier(node, "extern") && whole.field("value").is_none();
    let visibility = if kind == Kind::Property { Visibility::Internal } else { linkage(node) };
    declarator.define(extent, kind, out).visibility(visibility).value(held).prototype(is_prototype);
    if is_prototype {
        out.claim(node);
    }
    Some(())
}
