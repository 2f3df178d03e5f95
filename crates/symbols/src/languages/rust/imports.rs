//! `use`, `mod` and `extern crate`, as specifiers that `modules` can locate.

use super::attributes;
use crate::languages::prelude::*;

pub(super) fn use_declaration<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    ignore(node, out);
    // A private `use` is still seen by the modules below, as through `use super::*`.
    let reach = if node.in_function() { Reach::Inside } else { Reach::Both };
    let mut pending = vec![(node.field("argument")?, Vec::new())];
    while let Some((tree, mut names)) = pending.pop() {
        let own_path = match tree.kind() {
            "use_list" => None,
            "use_wildcard" => tree.first_child(),
            "scoped_use_list" | "use_as_clause" => tree.field("path"),
            _ => Some(tree),
        };
        // In `use a::{self}`, `self` is `a`.
        let own_path = own_path.filter(|path| path.kind() != "self" || names.is_empty());
        names.extend(own_path.map(segments).unwrap_or_default());
        match tree.kind() {
            "use_list" => pending.extend(tree.children().map(|item| (item, names.clone()))),
            "scoped_use_list" => pending.push((tree.field("list")?, names)),
            "use_wildcard" => out.wildcard(tree, path(node, &names), reach),
            _ => match tree.field("alias").map(Node::text).or(names.last().copied())? {
                // `use log;` names what the name already means.
                name if names == [name] => {}
                name => out.bind(tree, name, path(node, &names), reach),
            },
        }
    }
    Some(())
}

pub(super) fn extern_crate<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    ignore(node, out);
    let name = node.field("name")?.text();
    let alias = node.field("alias").map_or(name, Node::text);
    out.bind(node, alias, Term::module(format!("extern {name}")), Reach::Both);
    Some(())
}

/// `mod name;`
pub(super) fn file_module<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    ignore(node, out);
    let name = node.field("name")?.text();
    let moved_to = attributes(node).find(|(attribute, _)| *attribute == "path");
    let specifier = match moved_to.and_then(|(_, attribute)| attribute.field("value")) {
        Some(file) => format!("path {}", file.unquoted()),
        None => format!("mod {}", [inline_modules(node), vec![name]].concat().join("/")),
    };
    out.bind(node, name, Term::module(specifier), Reach::Both);
    Some(())
}

fn ignore<'t>(item: Node<'t>, out: &mut Outline<'t>) {
    item.attributes().chain([item]).for_each(|node| out.ignore(node));
}

/// The names in a plain path.
pub(super) fn segments(path: Node<'_>) -> Vec<&str> {
    let prefixes = std::iter::successors(Some(path), |prefix| prefix.field("path"));
    let mut names: Vec<&str> =
        prefixes.map(|last| last.field("name").unwrap_or(last).text()).collect();
    names.reverse();
    names
}

/// What a path that is written at `at` means.
pub(super) fn path<'t>(at: Node<'t>, names: &[&'t str]) -> Term<'t> {
    let relative = names.iter().take_while(|name| matches!(**name, "self" | "super")).count();
    let (head, rest) = match names.split_first() {
        Some((&"crate", rest)) => (Term::module("crate"), rest),
        Some((first, rest)) if relative == 0 => (Term::name(*first), rest),
        _ => {
            let (keywords, rest) = names.split_at(relative);
            (module_above(at, keywords.iter().filter(|name| **name == "super").count()), rest)
        }
    };
    head.members(rest.iter().copied())
}

fn module_above(at: Node<'_>, levels: usize) -> Term<'_> {
    let mut inline = inline_modules(at);
    let files_up = levels.saturating_sub(inline.len());
    inline.truncate(inline.len().saturating_sub(levels));
    Term::module(format!("super {files_up}")).members(inline)
}

/// The inline modules around a node, outermost first.
fn inline_modules(node: Node<'_>) -> Vec<&str> {
    let modules = node.ancestors().filter(|outer| outer.kind() == "mod_item");
    let mut names: Vec<&str> =
        modules.filter_map(|module| module.field("name")).map(Node::text).collect();
    names.reverse();
    names
}
