//! `bun.lock`: JSON with trailing commas.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{is_local, split_name};
use crate::versions::Versions;

#[derive(Deserialize)]
struct Lock {
    /// Each list begins with `name@version`.
    #[serde(default)]
    packages: BTreeMap<String, Vec<Value>>,
}

pub(crate) fn read(text: &str) -> Option<Versions> {
    let lock: Lock = serde_json::from_str(&without_trailing_commas(text)).ok()?;
    let mut versions = Versions::default();
    for package in lock.packages.values() {
        let (name, version) = split_name(package.first()?.as_str()?)?;
        if !is_local(version) {
            versions.add(name, version);
        }
    }
    Some(versions)
}

/// Strings need no care: names and versions hold no comma before a bracket.
fn without_trailing_commas(text: &str) -> String {
    let is_trailing = |at: usize| text[at + 1..].trim_start().starts_with(['}', ']']);
    text.char_indices().filter(|&(at, c)| c != ',' || !is_trailing(at)).map(|(_, c)| c).collect()
}
