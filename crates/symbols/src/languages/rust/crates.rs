//! The crates that a file can name: the tree's own libraries, and outside dependencies.

use toml::{Table, Value};

use crate::languages::prelude::*;

const DEPENDENCY_TABLES: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];

struct Library {
    package: String,
    name: String,
    root: String,
}

/// An entry in a manifest's dependencies.
struct Dependency {
    name: String,
    package: String,
}

pub(super) fn named(name: &str, from: &str, project: &Project<'_>) -> Option<Target> {
    if matches!(name, "std" | "core" | "alloc") {
        return Some(Target::Dependency);
    }
    // A workspace's manifest may be the one that renames a package.
    let manifests = paths::ancestors(from).map(|folder| paths::join(folder, "Cargo.toml"));
    let packages: Vec<String> = manifests
        .filter_map(|path| {
            let listed = project.memo(&path, || dependencies(&path, project));
            Some(listed.iter().find(|listed| listed.name == name)?.package.clone())
        })
        .collect();
    let libraries = project.memo("rust libraries", || libraries(project));
    let matching = libraries.iter().filter(|it| it.name == name || packages.contains(&it.package));
    match matching.max_by_key(|library| paths::shared_depth(&library.root, from)) {
        Some(library) => Some(Target::File(library.root.clone())),
        None => (!packages.is_empty()).then_some(Target::Dependency),
    }
}

fn libraries(project: &Project<'_>) -> Vec<Library> {
    let declared = project.named("Cargo.toml").iter().filter_map(|path| {
        let manifest = manifest(path, project)?;
        let setting = |table: &str, key: &str| manifest.get(table)?.get(key)?.as_str();
        let package = identifier(setting("package", "name")?);
        let name = setting("lib", "name").map_or(package.clone(), identifier);
        let root = paths::join(paths::parent(path), setting("lib", "path").unwrap_or("src/lib.rs"));
        project.exists(&root).then_some(Library { package, name, root })
    });
    // A library with no manifest goes by the folder around its `src`.
    let undeclared = project.named("lib.rs").iter().filter_map(|&root| {
        let folder = root.strip_suffix("/src/lib.rs")?;
        let name = identifier(paths::file_name(folder));
        let library = Library { package: name.clone(), name, root: root.into() };
        (!project.exists(&paths::join(folder, "Cargo.toml"))).then_some(library)
    });
    declared.chain(undeclared).collect()
}

fn dependencies(path: &str, project: &Project<'_>) -> Vec<Dependency> {
    let manifest = Value::Table(manifest(path, project).unwrap_or_default());
    let targets =
        manifest.get("target").and_then(Value::as_table).into_iter().flat_map(Table::values);
    let sections = targets.chain(manifest.get("workspace")).chain([&manifest]);
    let tables = sections.flat_map(|section| DEPENDENCY_TABLES.map(|table| section.get(table)));
    let entries = tables.flatten().filter_map(Value::as_table).flatten();
    let dependency = |(name, details): (&String, &Value)| Dependency {
        name: identifier(name),
        package: identifier(details.get("package").and_then(Value::as_str).unwrap_or(name)),
    };
    entries.map(dependency).collect()
}

fn manifest(path: &str, project: &Project<'_>) -> Option<Table> {
    project.text(path)?.parse().ok()
}

fn identifier(name: &str) -> String {
    name.replace('-', "_")
}
