//! What one lockfile holds.

use std::collections::{BTreeMap, BTreeSet};

/// No real name or version is longer. Some formats give one to any number of entries.
pub(crate) const MAX_TEXT_BYTES: usize = 512;

/// The versions in use of each package; npm and Cargo allow several at once.
#[derive(Default)]
pub(crate) struct Versions(BTreeMap<String, BTreeSet<String>>);

impl Versions {
    pub(crate) fn add(&mut self, package: &str, version: &str) {
        if [package, version].iter().all(|it| (1..=MAX_TEXT_BYTES).contains(&it.len())) {
            self.0.entry(package.to_owned()).or_default().insert(version.to_owned());
        }
    }

    /// A package taken from git can move to another commit and keep its version number.
    pub(crate) fn add_at(&mut self, package: &str, version: &str, commit: Option<&str>) {
        match commit.map(|commit| commit.get(..12).unwrap_or(commit)) {
            Some(commit) if version.is_empty() => self.add(package, commit),
            Some(commit) if version.len() <= MAX_TEXT_BYTES => {
                self.add(package, &format!("{version}#{commit}"));
            }
            _ => self.add(package, version),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn packages(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The versions of `package` that are here and not in `other`.
    pub(crate) fn missing_from(&self, other: &Self, package: &str) -> Vec<String> {
        let theirs = other.0.get(package);
        let ours = self.0.get(package).into_iter().flatten();
        ours.filter(|version| theirs.is_none_or(|set| !set.contains(*version))).cloned().collect()
    }
}

/// The commit in a source such as `git+https://host/repo?branch=main#<commit>`.
pub(crate) fn commit_of(source: &str) -> Option<&str> {
    source.rsplit_once('#').filter(|_| source.starts_with("git")).map(|(_, commit)| commit)
}

/// Splits a folder such as `http-2-0.11.0` or `sha2-0.10.8-rc.1` before its version.
pub(crate) fn name_before_version(folder: &str) -> Option<&str> {
    let starts_version = |rest: &str| {
        let after_major = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        after_major.len() < rest.len() && after_major.starts_with('.')
    };
    let (at, _) = folder.match_indices('-').find(|(at, _)| starts_version(&folder[at + 1..]))?;
    Some(&folder[..at]).filter(|name| !name.is_empty())
}

/// Splits a git checkout's folder, such as `rails-0a1b2c3d4e5f`, before its hash.
pub(crate) fn name_before_hash(folder: &str) -> Option<&str> {
    let (name, hash) = folder.rsplit_once('-')?;
    let is_hash = hash.len() >= 12 && hash.bytes().all(|b| b.is_ascii_hexdigit());
    (is_hash && !name.is_empty()).then_some(name)
}
