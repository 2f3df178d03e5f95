//! `#include` and `#define`.

use super::prepare::{is_word, texts};
use crate::languages::prelude::*;

pub(super) fn declare<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    match node.kind() {
        "preproc_include" => {
            out.ignore(node);
            out.wildcard(node, Term::module(node.field("path")?.text()), Reach::Both);
        }
        "preproc_def" if is_include_guard(node) => {
            out.ignore(node);
            node.preceding().for_each(|condition| out.ignore(condition));
        }
        "preproc_def" | "preproc_function_def" if stands_in_for_system(node) => out.claim(node),
        "preproc_def" | "preproc_function_def" => define(node, out)?,
        "preproc_call" if node.text().trim_end().ends_with("pragma once") => out.ignore(node),
        _ => {}
    }
    Some(())
}

/// A `#define` that comes first in a condition on its own name, and means nothing.
fn is_include_guard(definition: Node<'_>) -> bool {
    let name = definition.field("name").map_or("", Node::text);
    let condition = definition.preceding().next().filter(|before| before.field_name().is_some());
    condition.is_some_and(|condition| condition.text().contains(name))
        && definition
            .field("value")
            .is_none_or(|value| value.text().trim() == "1" && name.contains("_H"))
}

/// A `#define fdatasync …` under `#if !HAVE_FDATASYNC`. The name is the system's, so its uses
/// outlive the macro.
fn stands_in_for_system(definition: Node<'_>) -> bool {
    let condition = definition
        .parent()
        .and_then(Node::first_child)
        .filter(|first| first.field_name().is_some());
    condition.zip(definition.field("name")).is_some_and(|(condition, name)| {
        let feature = format!("HAVE_{}", name.text().to_uppercase());
        texts(condition.text()).any(|word| word == feature)
    })
}

fn define<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let (name, parameters) = (node.field("name")?, node.field("parameters"));
    if node.in_function() {
        out.local(name, None);
    } else {
        let kind = if parameters.is_some() { Kind::Macro } else { Kind::Constant };
        out.define(node, name, kind).visibility(Visibility::Importers);
    }
    parameters.inspect(|&parameters| out.claim(parameters));
    let own: Vec<&str> = parameters.into_iter().flat_map(Node::children).map(Node::text).collect();
    let body = node.field("value")?;
    for path in paths_in(body.text()) {
        if let Some((first, rest)) = path.split_first().filter(|(first, _)| !own.contains(first)) {
            out.refer(body, Term::name(*first).members(rest.iter().copied()));
        }
    }
    Some(())
}

/// The names, plain or qualified, in a macro's body.
fn paths_in(body: &str) -> Vec<Vec<&str>> {
    let tokens: Vec<&str> = texts(body).collect();
    let mut paths: Vec<Vec<&str>> = Vec::new();
    for (position, &word) in tokens.iter().enumerate().filter(|(_, token)| is_word(token)) {
        match (&tokens[..position], tokens.get(position + 1)) {
            ([.., "." | "->" | "##"], _) | (_, Some(&"##")) => {}
            ([.., scope, "::"], _) if is_word(scope) => {
                let longer = paths.last().map(|path| [path, &[word][..]].concat());
                paths.extend(longer);
            }
            _ => paths.push(vec![word]),
        }
    }
    paths
}

/// `specifier` keeps its quotes or angle brackets. The compiler's include path is not in the tree,
/// so the nearest file whose path ends as the specifier does is taken.
pub(super) fn locate(specifier: &str, from: &str, project: &Project<'_>) -> Target {
    let (is_quoted, name) = (specifier.starts_with('"'), specifier.trim_matches(['"', '<', '>']));
    let beside = paths::join(paths::parent(from), name);
    if is_quoted && project.exists(&beside) {
        return Target::File(beside);
    }
    let tail = name.trim_start_matches("../");
    let is_match = |path: &&&str| {
        let Some(folder) = path.strip_suffix(tail) else { return false };
        // `<time.h>` is the system's, even where the project has a `src/time.h`.
        let is_on_path = is_quoted || name.contains('/') || folder.ends_with("include/");
        **path != from && (folder.is_empty() || folder.ends_with('/') && is_on_path)
    };
    let file_name = paths::file_name(name);
    let matches = project.named(file_name).iter().filter(is_match);
    let is_generated = || {
        ["in", "cmake"]
            .iter()
            .any(|template| !project.named(&format!("{file_name}.{template}")).is_empty())
    };
    match matches
        .max_by_key(|path| (paths::shared_depth(path, from), std::cmp::Reverse(path.len())))
    {
        Some(path) => Target::File((*path).into()),
        None if is_quoted && !is_generated() => Target::Missing,
        None => Target::External,
    }
}
