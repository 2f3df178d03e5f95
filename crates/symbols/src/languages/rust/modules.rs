//! Finds a module's file, its parent and its crate's root.

use super::crates;
use crate::languages::prelude::*;

/// Folders in which each file is the root of a crate.
const TARGET_FOLDERS: [&str; 4] = ["bin", "tests", "examples", "benches"];
/// `#[path]` can make modules each other's parents.
const MAX_NESTING: usize = 32;

/// A specifier is `crate`, `super LEVELS`, `mod NAME`, `path FILE`, `extern NAME` or `macro NAME`.
pub(super) fn locate(specifier: &str, from: &str, project: &Project<'_>) -> Target {
    let (form, argument) = specifier.split_once(' ').unwrap_or((specifier, ""));
    match form {
        "crate" => root(from, project),
        "super" => match lineage(from, project).nth(argument.parse().unwrap_or(0)) {
            Some(file) => Target::File(file),
            None => root(from, project),
        },
        "extern" => crates::named(argument, from, project).unwrap_or(Target::External),
        "macro" => macro_home(argument, from, project).unwrap_or(Target::External),
        _ => declared_file(specifier, from, project).map_or(Target::Missing, Target::File),
    }
}

pub(super) fn name_of(path: &str) -> &str {
    match paths::stem(path) {
        "mod" => paths::file_name(paths::parent(path)),
        stem => stem,
    }
}

pub(super) fn file_at(base: &str, project: &Project<'_>) -> Option<String> {
    [format!("{base}.rs"), paths::join(base, "mod.rs")]
        .into_iter()
        .find(|file| project.exists(file))
}

/// The file that a `mod` or `path` specifier in `from` loads.
fn declared_file(specifier: &str, from: &str, project: &Project<'_>) -> Option<String> {
    let folder = paths::parent(from);
    match specifier.split_once(' ')? {
        ("path", file) => Some(paths::join(folder, file)).filter(|file| project.exists(file)),
        ("mod", name) => {
            // A crate's root keeps its modules beside it, whatever it is called.
            let folders = [&paths::join(folder, paths::stem(from)), folder];
            folders.into_iter().find_map(|folder| file_at(&paths::join(folder, name), project))
        }
        _ => None,
    }
}

fn root(from: &str, project: &Project<'_>) -> Target {
    let top = lineage(from, project).last().unwrap_or_default();
    if is_root(&top)
        || project.nearest(&top, "Cargo.toml").is_some() && declares_modules(&top, project)
    {
        return Target::File(top);
    }
    // The root is not in the tree, so the files around stand for its modules.
    let source = paths::ancestors(&top).find(|folder| paths::file_name(folder) == "src");
    Target::Folder(source.unwrap_or(paths::parent(&top)).into())
}

fn declares_modules(file: &str, project: &Project<'_>) -> bool {
    project.specifiers(file).any(|specifier| specifier.starts_with("mod "))
}

fn is_root(file: &str) -> bool {
    matches!(paths::stem(file), "lib" | "main" | "build")
        || TARGET_FOLDERS.contains(&paths::file_name(paths::parent(file)))
}

/// `file`, then the file of each module above it.
fn lineage(file: &str, project: &Project<'_>) -> impl Iterator<Item = String> {
    let parent = |file: &String| {
        let known = project.memo(&format!("rust parent of {file}"), || parent(file, project));
        known.as_ref().clone()
    };
    std::iter::successors(Some(file.to_owned()), parent).take(MAX_NESTING)
}

/// The file that declares `file` as a module, or else the one that should.
fn parent(file: &str, project: &Project<'_>) -> Option<String> {
    if matches!(paths::stem(file), "lib" | "main") {
        return None;
    }
    let folder = paths::ancestors(file).nth(usize::from(paths::stem(file) == "mod"))?;
    let roots = ["lib.rs", "main.rs"].map(|root| paths::join(folder, root));
    let mut usual =
        file_at(folder, project).into_iter().chain(roots).filter(|path| project.exists(path));
    let declares = |other: &String| {
        let mut loaded =
            project.specifiers(other).filter_map(|it| declared_file(it, other, project));
        other != file && loaded.any(|loaded| loaded == file)
    };
    let elsewhere = || {
        let others = project.mentioning("rust", &Mention::Text(format!("mod {}", name_of(file))));
        others.into_iter().map(|other| project.path(other).to_owned()).find(declares)
    };
    usual
        .clone()
        .find(declares)
        .or_else(elsewhere)
        .or_else(|| usual.next().filter(|_| !is_root(file)))
}

/// The module that defines a `macro_rules!` macro. Its scope is textual and ignores modules, so the
/// nearest in the same package is taken, and then one that another package exports.
fn macro_home(name: &str, from: &str, project: &Project<'_>) -> Option<Target> {
    let package = project.nearest(from, "Cargo.toml");
    let files = project.mentioning("rust", &Mention::Text(format!("macro_rules {name}")));
    let homes = files.into_iter().filter_map(|file| {
        let (facts, path) = (project.facts(file), project.path(file));
        let mut namesakes = facts.named(name).iter().map(|&index| facts.symbol(index));
        let found = namesakes.find(|symbol| symbol.kind == Kind::Macro)?;
        let is_local = project.nearest(path, "Cargo.toml") == package;
        let closeness = (path == from, is_local, paths::shared_depth(path, from));
        let modules = facts.path_to(found.parent, |_| true);
        (is_local || found.visibility == Visibility::Public).then_some((closeness, path, modules))
    });
    let (_, path, modules) = homes.max()?;
    Some(Target::Inside(path.into(), modules.split_terminator('.').map(String::from).collect()))
}
