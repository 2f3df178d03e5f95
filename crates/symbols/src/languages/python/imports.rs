//! Import statements, and the modules that they mean.

use crate::languages::prelude::*;

pub(super) fn import<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    out.ignore(node);
    let from = node.field("module_name").map(|module| Term::module(module.text()));
    let reach = if node.in_function() { Reach::Inside } else { Reach::Both };
    if node.has("wildcard_import") {
        out.wildcard(node, from?, reach);
        return Some(());
    }
    for item in node.fields("name") {
        let (name, alias) = (item.field("name").unwrap_or(item).text(), item.field("alias"));
        match (&from, alias) {
            (Some(module), _) => {
                out.bind(item, alias.map_or(name, Node::text), module.clone().member(name), reach);
            }
            (None, Some(alias)) => out.bind(item, alias.text(), Term::module(name), reach),
            (None, None) => {
                let package = name.split('.').next()?;
                out.bind(item, package, Term::module(package), reach);
                out.depend(item, Term::module(name));
            }
        }
    }
    Some(())
}

pub(super) fn locate(specifier: &str, from: &str, project: &Project<'_>) -> Target {
    let name = specifier.trim_start_matches('.');
    let relative = name.replace('.', "/");
    if let Some(levels) = (specifier.len() - name.len()).checked_sub(1) {
        let folder = paths::ancestors(from).nth(levels);
        let module = folder.and_then(|folder| module_at(&paths::join(folder, &relative), project));
        return module.unwrap_or(Target::Missing);
    }
    // `sys.path` is not in the tree. It may hold any folder around the file that is not itself a
    // package, a `src` beside one, or the root of another project in a monorepo.
    let is_package = |folder: &str| project.exists(&paths::join(folder, "__init__.py"));
    let around = paths::ancestors(from).filter(|folder| folder.is_empty() || !is_package(folder));
    let mut roots: Vec<String> =
        around.flat_map(|folder| [folder.to_owned(), paths::join(folder, "src")]).collect();
    roots.extend(other_roots(name.split('.').next().unwrap_or(name), from, project));
    // A script's own folder is on the path even when it is a package.
    roots
        .extend(Some(paths::parent(from).to_owned()).filter(|_| !STANDARD_LIBRARY.contains(&name)));
    let mut found =
        roots.iter().filter_map(|root| module_at(&paths::join(root, &relative), project));
    let is_other_file = |target: &Target| matches!(target, Target::File(path) if path != from);
    let folder = || found.clone().find(|target| matches!(target, Target::Folder(_)));
    let folder = folder().filter(|_| !STANDARD_LIBRARY.contains(&name));
    found.find(is_other_file).or(folder).unwrap_or(Target::External)
}

/// Standard modules whose names packages often reuse for their own files and folders.
const STANDARD_LIBRARY: [&str; 24] = [
    "abc",
    "array",
    "asyncio",
    "base64",
    "collections",
    "copy",
    "csv",
    "datetime",
    "email",
    "enum",
    "functools",
    "html",
    "http",
    "io",
    "json",
    "logging",
    "math",
    "queue",
    "random",
    "string",
    "time",
    "types",
    "typing",
    "uuid",
];

/// The folders that hold a top-level package called `package`, nearest to `from` first.
fn other_roots(package: &str, from: &str, project: &Project<'_>) -> Vec<String> {
    let top_level = project.memo("python packages", || {
        let folders = project.named("__init__.py").iter().map(|init| paths::parent(init));
        let is_top =
            |folder: &&str| !project.exists(&paths::join(paths::parent(folder), "__init__.py"));
        folders.filter(is_top).map(String::from).collect::<Vec<_>>()
    });
    let named = top_level.iter().filter(|folder| paths::file_name(folder) == package);
    let mut roots: Vec<&String> = named.filter(|_| !STANDARD_LIBRARY.contains(&package)).collect();
    roots.sort_by_key(|folder| std::cmp::Reverse(paths::shared_depth(folder, from)));
    roots.into_iter().map(|folder| paths::parent(folder).to_owned()).collect()
}

/// The package, the module or the namespace package at a path that has no extension.
pub(super) fn module_at(base: &str, project: &Project<'_>) -> Option<Target> {
    let files = [paths::join(base, "__init__.py"), format!("{base}.py"), format!("{base}.pyi")];
    let file = files.into_iter().find(|file| project.exists(file)).map(Target::File);
    file.or_else(|| {
        project.under(base).any(|path| path.ends_with(".py")).then(|| Target::Folder(base.into()))
    })
}
