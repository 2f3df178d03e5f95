//! Classes, structs, enums and aliases.

use super::declarators::{Declarator, linkage, with_template};
use crate::languages::prelude::*;

pub(super) fn record<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    if node.field("body").is_none() {
        // `class Cart;` only promises a type.
        if node.next().is_some_and(|next| next.kind() == ";") {
            out.ignore(node);
        }
        return Some(());
    }
    let kind = if node.kind() == "class_specifier" { Kind::Class } else { Kind::Struct };
    let bases = node.child("base_class_clause").into_iter().flat_map(Node::children);
    let specialized = node.field("name").and_then(|name| name.field("arguments"));
    name_of(node)
        .filter(|_| !node.in_function())?
        .define(with_template(node), kind, out)
        .visibility(linkage(node))
        .signature(specialized.map(Node::compact_text).unwrap_or_default())
        .extends(bases.filter(|base| base.kind() != "access_specifier"));
    Some(())
}

/// A plain enum's constants belong to the scope around it, so each is a symbol of its own.
pub(super) fn enumeration<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let body = node.field("body").filter(|_| !node.in_function())?;
    let is_scoped = node.has("class") || node.has("struct");
    if let Some(declarator) = name_of(node) {
        declarator.define(if is_scoped { node } else { declarator.name }, Kind::Enum, out);
    }
    for case in body.subtree().filter(|case| case.kind() == "enumerator") {
        let kind = if is_scoped { Kind::Field } else { Kind::Constant };
        out.define(case, case.field("name")?, kind).visibility(linkage(node));
    }
    Some(())
}

/// An unnamed type goes by the name that its `typedef` gives it.
fn name_of(specifier: Node<'_>) -> Option<Declarator<'_>> {
    let typedef = specifier.parent().filter(|parent| parent.kind() == "type_definition");
    Declarator::read(specifier.field("name").or_else(|| typedef?.field("declarator"))?)
}

pub(super) fn alias<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let aliased = node.field("type")?;
    let tag = name_of(aliased).filter(|_| {
        aliased.kind().ends_with("_specifier") && aliased.kind() != "sized_type_specifier"
    });
    for whole in node.fields("declarator").chain(node.field("name")) {
        let Some(declarator) = Declarator::read(whole) else { continue };
        if node.in_function() {
            out.local(declarator.name, Some(aliased.into()));
        } else if tag.as_ref().is_some_and(|tag| tag.name.text() == declarator.name.text()) {
            // In `typedef struct cart cart;` both names mean the struct.
            out.claim(if aliased.field("body").is_some() { declarator.name } else { node });
        } else {
            let extent = if aliased.field("body").is_some() { whole } else { with_template(node) };
            let target = tag.as_ref().map_or(aliased.into(), |tag| Term::from(tag.name));
            declarator.define(extent, Kind::Type, out).value(Some(target.instance()));
        }
    }
    Some(())
}
