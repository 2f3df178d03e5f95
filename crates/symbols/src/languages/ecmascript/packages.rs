//! The packages of a workspace, by their `package.json`.

use std::rc::Rc;

use serde_json::Value;

use super::locate::{capture, specificity};
use crate::languages::prelude::*;

const ENTRY_FIELDS: [&str; 4] = ["source", "module", "main", "types"];
const BUILD_FOLDERS: [&str; 8] = ["dist", "build", "lib", "out", "esm", "cjs", "es", "types"];

struct Package {
    folder: String,
    manifest: Value,
}

fn all(project: &Project<'_>) -> Rc<Vec<Package>> {
    project.memo("", || {
        let manifests = project
            .named("package.json")
            .iter()
            .filter(|path| !paths::in_folder(path, &["node_modules"]));
        let packages = manifests.filter_map(|path| {
            let mut manifest: Value = serde_json::from_str(&project.text(path)?).ok()?;
            let is_needed = |key: &str| {
                ENTRY_FIELDS.contains(&key) || matches!(key, "name" | "exports" | "imports")
            };
            manifest.as_object_mut()?.retain(|key, _| is_needed(key));
            Some(Package { folder: paths::parent(path).to_owned(), manifest })
        });
        packages.collect()
    })
}

/// Resolves `name`, `name/subpath` or `#private`. `find` completes a path to a file.
pub(super) fn locate(
    specifier: &str,
    from: &str,
    project: &Project<'_>,
    find: impl Fn(&str) -> Option<String>,
) -> Option<String> {
    let packages = all(project);
    if specifier.starts_with('#') {
        let package = owner(&packages, from)?;
        return package.first_source(mapped(&package.manifest["imports"], specifier), find);
    }
    let named = packages.iter().filter_map(|package| {
        let subpath = specifier.strip_prefix(package.manifest["name"].as_str()?)?;
        (subpath.is_empty() || subpath.starts_with('/')).then_some((package, subpath))
    });
    let (package, subpath) = named
        .max_by_key(|(package, _)| paths::shared_depth(&format!("{}/", package.folder), from))?;
    package.first_source(package.targets(subpath), find)
}

/// What importing a package's folder by a relative path gives.
pub(super) fn entry_of_folder(
    folder: &str,
    project: &Project<'_>,
    find: impl Fn(&str) -> Option<String>,
) -> Option<String> {
    let packages = all(project);
    let package = packages.iter().find(|package| package.folder == folder)?;
    package.first_source(package.targets(""), find)
}

/// The ways to import `path` through its package's manifest, which need not name the file.
pub(super) fn importers(path: &str, project: &Project<'_>) -> Vec<Mention> {
    let packages = all(project);
    let Some(package) = owner(&packages, path) else { return Vec::new() };
    let stem = paths::stem(path);
    let is_entry = |value: &Value| {
        leaves(value).iter().any(|leaf| paths::file_name(leaf).split('.').next() == Some(stem))
    };
    let is_main = stem == "index"
        && paths::parent(path).trim_end_matches("src").trim_end_matches('/') == package.folder;
    let fields = ENTRY_FIELDS.into_iter().chain(["exports", "imports"]);
    if !is_main && !fields.into_iter().any(|field| is_entry(&package.manifest[field])) {
        return Vec::new();
    }
    let name = package.manifest["name"].as_str().map(|name| Mention::Text(name.into()));
    name.into_iter().chain([Mention::Under(package.folder.clone())]).collect()
}

fn owner<'p>(packages: &'p [Package], path: &str) -> Option<&'p Package> {
    paths::ancestors(path)
        .find_map(|folder| packages.iter().find(|package| package.folder == folder))
}

impl Package {
    /// What `subpath`, which is empty or starts with `/`, may mean within the package.
    fn targets(&self, subpath: &str) -> Vec<String> {
        let exports = &self.manifest["exports"];
        let has_subpaths =
            exports.as_object().is_some_and(|map| map.keys().any(|key| key.starts_with('.')));
        let mut targets = mapped(exports, &format!(".{subpath}"));
        if subpath.is_empty() {
            targets.extend(leaves(exports).into_iter().filter(|_| !has_subpaths).map(String::from));
            targets.extend(
                ENTRY_FIELDS
                    .iter()
                    .filter_map(|field| self.manifest[field].as_str())
                    .map(String::from),
            );
        }
        targets.extend([format!(".{subpath}"), format!("src{subpath}")]);
        targets
    }

    /// Prefers the source of a built file, and anything to a declaration file.
    fn first_source(
        &self,
        targets: Vec<String>,
        find: impl Fn(&str) -> Option<String>,
    ) -> Option<String> {
        let candidates = targets.iter().flat_map(|target| {
            let target = paths::join("", target);
            let parts = target.split('/').skip_while(|part| BUILD_FOLDERS.contains(part));
            let unbuilt = parts.collect::<Vec<_>>().join("/");
            let bare =
                [".d.ts", ".js", ".mjs", ".cjs"].iter().find_map(|end| unbuilt.strip_suffix(end));
            let source = (unbuilt != target).then(|| format!("src/{}", bare.unwrap_or(&unbuilt)));
            source.into_iter().chain([target])
        });
        let found = candidates.filter_map(|candidate| find(&paths::join(&self.folder, &candidate)));
        found.min_by_key(|file| file.ends_with(".d.ts"))
    }
}

/// The targets of the most specific key that fits, under any condition.
fn mapped(map: &Value, subpath: &str) -> Vec<String> {
    let entries = map.as_object().into_iter().flatten();
    let fitting =
        entries.filter_map(|(key, value)| Some((specificity(key), capture(key, subpath)?, value)));
    let best = fitting.max_by_key(|(specificity, ..)| *specificity).into_iter();
    best.flat_map(|(_, star, value)| {
        leaves(value).into_iter().map(move |leaf| leaf.replace('*', star))
    })
    .collect()
}

/// serde_json bounds the depth of what it parses, and so of this recursion.
fn leaves(value: &Value) -> Vec<&str> {
    match value {
        Value::String(leaf) => vec![leaf],
        Value::Array(items) => items.iter().flat_map(leaves).collect(),
        Value::Object(map) => map.values().flat_map(leaves).collect(),
        _ => Vec::new(),
    }
}
