//! `package-lock.json` and `npm-shrinkwrap.json`.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::split_name;
use crate::versions::{Versions, commit_of};

/// Version 1 has a tree of `dependencies`, version 3 flat `packages`, and version 2 both.
#[derive(Deserialize)]
struct Lock {
    #[serde(default)]
    packages: BTreeMap<String, Package>,
    #[serde(default)]
    dependencies: BTreeMap<String, Dependency>,
}

#[derive(Deserialize)]
struct Package {
    #[serde(default)]
    version: String,
    /// A URL, or `false` for a bundled package.
    #[serde(default)]
    resolved: serde_json::Value,
}

#[derive(Deserialize)]
struct Dependency {
    #[serde(default)]
    version: String,
    #[serde(default)]
    dependencies: BTreeMap<String, Dependency>,
}

pub(crate) fn read(text: &str) -> Option<Versions> {
    let lock: Lock = serde_json::from_str(text).ok()?;
    let mut versions = Versions::default();
    for (folder, package) in &lock.packages {
        // An alias keeps its folder's name, which is the one that frames show.
        if let Some((_, name)) = folder.rsplit_once("node_modules/") {
            versions.add_at(name, &package.version, package.resolved.as_str().and_then(commit_of));
        }
    }
    if versions.is_empty() {
        add_tree(&lock.dependencies, &mut versions);
    }
    Some(versions)
}

fn add_tree(dependencies: &BTreeMap<String, Dependency>, versions: &mut Versions) {
    for (name, Dependency { version, dependencies }) in dependencies {
        let aliased = version.strip_prefix("npm:").and_then(split_name);
        versions.add(name, aliased.map_or(version, |(_, version)| version));
        add_tree(dependencies, versions);
    }
}
