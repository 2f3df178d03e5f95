//! Cargo.

use serde::Deserialize;

use crate::versions::{Versions, commit_of, name_before_hash, name_before_version};

#[derive(Deserialize)]
struct Lock {
    #[serde(default)]
    package: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    source: Option<String>,
}

pub(crate) fn read(text: &str) -> Option<Versions> {
    let mut versions = Versions::default();
    for Package { name, version, source } in toml::from_str::<Lock>(text).ok()?.package {
        versions.add_at(&name, &version, source.as_deref().and_then(commit_of));
    }
    Some(versions)
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Crate {
    name: String,
    /// For a git checkout, the repository: members are often `<repository>-<folder>`.
    repository: Option<String>,
}

impl Crate {
    /// Cargo's home goes by many names, so the layout below it is what counts.
    pub(crate) fn at(path: &[&str]) -> Option<Self> {
        (0..path.len()).rev().find_map(|start| match &path[start..] {
            ["registry", "src", _, folder, _, ..] => {
                Some(Self { name: name_before_version(folder)?.to_owned(), repository: None })
            }
            ["git", "checkouts", folder, _commit, inside @ ..] => {
                let repository = name_before_hash(folder)?;
                let member =
                    inside.iter().position(|s| *s == "src").and_then(|src| inside[..src].last());
                let name = member.copied().unwrap_or(repository).to_owned();
                Some(Self { name, repository: Some(repository.to_owned()) })
            }
            _ => None,
        })
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn is(&self, package: &str) -> bool {
        let is_named =
            |name: &str| name.replace('_', "-").eq_ignore_ascii_case(&package.replace('_', "-"));
        is_named(&self.name)
            || self.repository.as_ref().is_some_and(|repository| {
                is_named(repository) || is_named(&format!("{repository}-{}", self.name))
            })
    }
}
