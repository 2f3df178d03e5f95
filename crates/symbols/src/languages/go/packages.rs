//! Package clauses, imports, and the folders that import paths mean.

use std::cmp::Reverse;

use crate::languages::prelude::*;

/// The first parts of the standard library's import paths.
const STANDARD_LIBRARY: &str = "archive bufio bytes cmp compress container context crypto database \
    debug embed encoding errors expvar flag fmt go hash html image index io iter log maps math \
    mime net os path plugin reflect regexp runtime slices sort strconv strings sync syscall \
    testing text time unicode unique unsafe";

/// A `go.mod` file.
struct Module {
    path: String,
    folder: String,
}

/// An external test package shares its folder with the package under test, but not its names.
pub(super) fn clause<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    out.ignore(node);
    let name = node.first_child()?.text();
    if name.ends_with("_test") {
        out.namespace(node, node.parent()?, [name]);
    }
    Some(())
}

pub(super) fn imports<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    out.ignore(node);
    for spec in node.subtree().filter(|spec| spec.kind() == "import_spec") {
        let path = spec.field("path")?.unquoted();
        let package = Term::module(path);
        match spec.field("name").map_or(usual_name(path), Node::text) {
            "." => out.wildcard(spec, package, Reach::Inside),
            "_" => out.depend(spec, package),
            name => out.bind(spec, name, package, Reach::Inside),
        }
    }
    Some(())
}

/// What the package at a path such as `x/go-yaml/v3` or `x/yaml.v3` is called by convention.
fn usual_name(path: &str) -> &str {
    let is_version = |part: &str| part.strip_prefix('v').is_some_and(|n| n.parse::<u8>().is_ok());
    let name = path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path);
    name.trim_start_matches("go-").split(['.', '-']).next().unwrap_or(name)
}

/// The slashes keep one folder's namespace from being a prefix of a sibling's.
pub(super) fn namespace_of(folder: &str) -> String {
    format!("/{folder}/")
}

pub(super) fn locate(import: &str, from: &str, project: &Project<'_>) -> Target {
    match folder_of(import, from, project) {
        Some(folder) if is_package(&folder, project) => Target::Namespace(namespace_of(&folder)),
        Some(_) => Target::Missing,
        None => Target::External,
    }
}

/// The package that `from` imports and that calls itself `name`, unlike its folder.
pub(super) fn imported_as(name: &str, from: &str, project: &Project<'_>) -> Option<Target> {
    let imports = project.specifiers(from);
    let mut folders = imports.filter_map(|import| folder_of(import, from, project));
    let folder = folders.find(|folder| is_called(folder, name, project))?;
    Some(Target::Namespace(namespace_of(&folder)))
}

fn folder_of(import: &str, from: &str, project: &Project<'_>) -> Option<String> {
    if import.starts_with('.') {
        return Some(paths::join(paths::parent(from), import));
    }
    // Every module in the tree counts, which covers what `go.work` and `replace` would list.
    let modules = project.memo("go modules", || modules(project));
    let holders = modules.iter().filter_map(|module| {
        let rest = import.strip_prefix(&module.path)?;
        let closeness = paths::shared_depth(&paths::join(&module.folder, "go.mod"), from);
        (rest.is_empty() || rest.starts_with('/'))
            .then(|| ((rest.len(), Reverse(closeness)), paths::join(&module.folder, rest)))
    });
    match holders.min() {
        Some((_, folder)) => Some(folder),
        None if project.nearest(from, "go.mod").is_some() => None,
        None => folder_by_suffix(import, from, project),
    }
}

/// With no `go.mod`, the module's path is unknown, so the longest tail that is a package decides.
fn folder_by_suffix(import: &str, from: &str, project: &Project<'_>) -> Option<String> {
    if STANDARD_LIBRARY.split(' ').any(|standard| import.split('/').next() == Some(standard)) {
        return None;
    }
    let tails = std::iter::successors(Some(import), |tail| Some(tail.split_once('/')?.1));
    let mut folders =
        tails.flat_map(|tail| paths::ancestors(from).map(move |root| paths::join(root, tail)));
    folders
        .find(|folder| folder != paths::parent(from) && is_package(folder, project))
        .or_else(|| is_called("", usual_name(import), project).then(String::new))
}

fn modules(project: &Project<'_>) -> Vec<Module> {
    let module = |manifest: &&str| {
        let path = directive(&project.text(manifest)?, "module")?;
        Some(Module { path, folder: paths::parent(manifest).into() })
    };
    project.named("go.mod").iter().filter_map(module).collect()
}

/// What `go mod vendor` wrote. Before Go 1.17 it copied `go.mod` files too, and imports lead to those.
pub(super) fn vendored_folders<'a>(project: &Project<'a>) -> Vec<&'a str> {
    let folders = project.named("modules.txt").iter().map(|list| paths::parent(list));
    let holds_module = |folder: &str| {
        let manifests = project.named("go.mod").iter();
        manifests.flat_map(|path| paths::ancestors(path)).any(|above| above == folder)
    };
    folders.filter(|folder| paths::file_name(folder) == "vendor" && !holds_module(folder)).collect()
}

fn sources<'a>(folder: &str, project: &Project<'a>) -> impl Iterator<Item = &'a str> {
    project.under(folder).filter(move |path| {
        paths::parent(path) == folder && path.ends_with(".go") && !path.ends_with("_test.go")
    })
}

fn is_package(folder: &str, project: &Project<'_>) -> bool {
    sources(folder, project).next().is_some()
}

fn is_called(folder: &str, name: &str, project: &Project<'_>) -> bool {
    let declared = project.memo(&format!("go package in {folder}"), || {
        let mut names =
            sources(folder, project).filter_map(|path| directive(&project.text(path)?, "package"));
        // Generators that are left out of the build sit beside the package as `main`.
        names.find(|name| name != "main")
    });
    declared.as_deref() == Some(name)
}

/// The word after `keyword` on the first line that starts with it.
fn directive(text: &str, keyword: &str) -> Option<String> {
    text.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        words.next().filter(|&first| first == keyword)?;
        Some(words.next()?.trim_matches(['"', ';']).to_owned())
    })
}
