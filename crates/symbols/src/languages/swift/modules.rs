//! Modules: SwiftPM's targets, or the folders that stand for them where there is no manifest.

use std::rc::Rc;

use crate::languages::prelude::*;

const MANIFEST: &str = "Package.swift";
const TARGET_KINDS: [&str; 5] =
    [".target(", ".executableTarget(", ".testTarget(", ".macro(", ".plugin("];
const TARGET_FOLDERS: [&str; 5] = ["Sources", "Source", "src", "Tests", "Plugins"];

/// The one module of all files outside any target, as in an Xcode project.
const APPLICATION: &str = "/";

struct Module {
    name: String,
    folder: String,
}

pub(super) fn import<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    out.ignore(node);
    let mut path = node.child("identifier")?.children().map(Node::text);
    let module = Term::module(path.next()?);
    match path.next() {
        Some(name) => out.bind(node, name, module.member(name), Reach::Inside),
        None => out.wildcard(node, module, Reach::Inside),
    }
    Some(())
}

/// The namespace of the module that holds `path`.
pub(super) fn containing(path: &str, project: &Project<'_>) -> String {
    let modules = modules(project);
    let holder = paths::ancestors(path)
        .find_map(|folder| modules.iter().find(|module| module.folder == folder));
    holder.map_or(APPLICATION.to_owned(), Module::namespace)
}

pub(super) fn named(name: &str, from: &str, project: &Project<'_>) -> Option<Target> {
    let modules = modules(project);
    let namesakes = modules.iter().filter(|module| module.name == name);
    let nearest = namesakes.max_by_key(|module| paths::shared_depth(from, &module.folder))?;
    Some(Target::Namespace(nearest.namespace()))
}

impl Module {
    fn namespace(&self) -> String {
        format!("{}/", self.folder)
    }
}

fn modules(project: &Project<'_>) -> Rc<Vec<Module>> {
    project.memo("", || {
        let manifests = project.named(MANIFEST).iter();
        let declared: Vec<Module> = manifests.flat_map(|path| targets(path, project)).collect();
        if declared.is_empty() { by_layout(project) } else { declared }
    })
}

fn targets(manifest: &str, project: &Project<'_>) -> Vec<Module> {
    let (text, root) = (project.text(manifest).unwrap_or_default(), paths::parent(manifest));
    let mut modules: Vec<Module> = Vec::new();
    let starts = TARGET_KINDS.iter().flat_map(|kind| text.match_indices(kind));
    for arguments in starts.map(|(at, kind)| own_arguments(&text[at + kind.len()..])) {
        let Some(name) = string_argument(&arguments, "name:") else { continue };
        let usual = TARGET_FOLDERS.map(|folder| format!("{folder}/{name}"));
        let explicit = string_argument(&arguments, "path:");
        let candidates = explicit.into_iter().chain(usual.iter().map(String::as_str));
        let mut folders = candidates.map(|folder| paths::join(root, folder));
        let folder = folders.find(|folder| project.under(folder).next().is_some());
        modules.extend(folder.map(|folder| Module { name: name.to_owned(), folder }));
    }
    // A package's only target may keep its files directly in `Sources`.
    let sources = paths::join(root, "Sources");
    if modules.iter().all(|module| !module.folder.starts_with(&sources)) {
        let mut calls = TARGET_KINDS.iter().take(2).filter_map(|kind| text.split(kind).nth(1));
        let name = calls.find_map(|call| string_argument(call, "name:"));
        modules.extend(name.map(|name| Module { name: name.to_owned(), folder: sources }));
    }
    modules
}

/// The text up to the `)` that ends a call, less what is nested in it.
fn own_arguments(rest: &str) -> String {
    let mut depth = 0_usize;
    let mut own = String::new();
    for character in rest.chars() {
        match character {
            '(' => depth += 1,
            ')' if depth == 0 => break,
            ')' => depth -= 1,
            _ if depth == 0 => own.push(character),
            _ => {}
        }
    }
    own
}

fn string_argument<'a>(arguments: &'a str, label: &str) -> Option<&'a str> {
    arguments.split_once(label)?.1.trim_start().strip_prefix('"')?.split('"').next()
}

/// The folders in `Sources` and `Tests` are modules if one of them is imported. If none is, they
/// only group one application's files.
fn by_layout(project: &Project<'_>) -> Vec<Module> {
    let files = project.under("").filter(|path| paths::extension(path) == "swift");
    let is_target =
        |folder: &&str| matches!(paths::file_name(paths::parent(folder)), "Sources" | "Tests");
    let mut folders: Vec<&str> =
        files.filter_map(|path| paths::ancestors(path).find(is_target)).collect();
    folders.dedup();
    if !folders.iter().any(|folder| is_imported(paths::file_name(folder), project)) {
        return Vec::new();
    }
    let module = |folder| Module { name: paths::file_name(folder).into(), folder: folder.into() };
    folders.into_iter().map(module).collect()
}

fn is_imported(name: &str, project: &Project<'_>) -> bool {
    let statement = format!("import {name}");
    let candidates = project.mentioning("swift", &Mention::Text(statement.clone()));
    let mut texts = candidates.into_iter().filter_map(|file| project.text(project.path(file)));
    texts.any(|text| text.lines().any(|line| line.trim_end().ends_with(&statement)))
}
