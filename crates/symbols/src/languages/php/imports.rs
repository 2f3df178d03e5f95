//! `namespace`, `use`, `require` and `include`.

use super::syntax::{absolute, arguments, called, last_part, literal};
use crate::languages::prelude::*;

/// Marks a specifier as relative to the including file.
const RELATIVE: &str = "./";

pub(super) fn declare<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    match node.kind() {
        "namespace_definition" => {
            let name = node.field("name")?;
            let rest = node.following().take_while(|next| next.kind() != node.kind());
            let last = node.field("body").or_else(|| rest.last()).unwrap_or(node);
            out.namespace(node, last, name.children().map(Node::text));
            out.ignore(if node.field("body").is_some() { name } else { node });
        }
        "namespace_use_declaration" => {
            for (clause, alias, path) in uses(node) {
                out.bind(clause, alias, absolute(&path), Reach::Inside);
            }
            out.ignore(node);
        }
        "require_expression"
        | "require_once_expression"
        | "include_expression"
        | "include_once_expression" => {
            out.wildcard(node, Term::module(included_path(node.first_child()?)?), Reach::Both);
            let statement = node.parent().filter(|it| it.kind() == "expression_statement");
            out.ignore(statement.filter(|_| !node.in_function())?);
        }
        _ => {}
    }
    Some(())
}

/// Each clause of a `use`, with the name that it binds and the full name that it stands for.
fn uses(declaration: Node<'_>) -> impl Iterator<Item = (Node<'_>, &str, String)> {
    let prefix = declaration.child("namespace_name").map_or("", Node::text);
    let clauses = declaration.field("body").unwrap_or(declaration).children();
    clauses.filter(|it| it.kind() == "namespace_use_clause").filter_map(move |clause| {
        let path = clause.first_child()?.text();
        let alias = clause.field("alias").map_or(last_part(path), Node::text);
        Some((clause, alias, format!("{prefix}\\{path}")))
    })
}

/// What a name with a `\` stands for: its first part is an import, or else lies in this namespace.
pub(super) fn qualified(node: Node<'_>) -> Term<'_> {
    let Some((first, rest)) = node.text().split_once('\\').filter(|(first, _)| !first.is_empty())
    else {
        return absolute(node.text());
    };
    let is_outermost = |it: &Node<'_>| {
        it.parent()
            .is_some_and(|up| up.kind() == "program" || up.parent_is(&["namespace_definition"]))
    };
    let statement = node.ancestors().find(is_outermost).unwrap_or(node);
    let mut namespace = "";
    for earlier in statement.preceding().chain(statement.ancestors()) {
        if earlier.kind() == "namespace_definition" {
            namespace = earlier.field("name").map_or("", Node::text);
            break;
        }
        if earlier.kind() == "namespace_use_declaration"
            && let Some((.., path)) = uses(earlier).find(|&(_, alias, _)| alias == first)
        {
            return absolute(&format!("{path}\\{rest}"));
        }
    }
    let relative = if first == "namespace" { rest } else { node.text() };
    absolute(&format!("{namespace}\\{relative}"))
}

/// A string, or one appended to a folder such as `__DIR__`.
fn included_path(path: Node<'_>) -> Option<String> {
    let path = if path.kind() == "parenthesized_expression" { path.first_child()? } else { path };
    if let Some(text) = literal(path) {
        return Some(text.trim_start_matches(RELATIVE).to_owned());
    }
    let (mut folder, tail) = (path.field("left")?, literal(path.field("right")?)?);
    let mut levels = 0_usize;
    while called(folder) == "dirname" {
        let count: u8 = arguments(folder).nth(1).map_or(Some(1), |it| it.text().parse().ok())?;
        levels += usize::from(count);
        folder = arguments(folder).next()?;
    }
    let levels = match folder.text() {
        "__DIR__" => levels,
        "__FILE__" => levels.checked_sub(1)?,
        _ => return None,
    };
    Some(format!("{RELATIVE}{}{tail}", "../".repeat(levels)))
}

/// A plain path is tried from each folder around the file, since any may be the working folder.
pub(super) fn locate(specifier: &str, from: &str, project: &Project<'_>) -> Target {
    let within = |folder| Some(paths::join(folder, specifier)).filter(|path| project.exists(path));
    match specifier.starts_with(RELATIVE) {
        true => within(paths::parent(from)).map_or(Target::Missing, Target::File),
        false => paths::ancestors(from).find_map(within).map_or(Target::External, Target::File),
    }
}
