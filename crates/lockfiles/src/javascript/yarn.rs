//! `yarn.lock`, classic (`version "1.0.0"`) and Berry (`version: 1.0.0`).

use super::{is_local, split_name, unquote};
use crate::versions::{Versions, commit_of};

struct Entry<'a> {
    descriptors: &'a str,
    fields: Vec<&'a str>,
}

pub(crate) fn read(text: &str) -> Option<Versions> {
    let mut versions = Versions::default();
    for entry in entries(text)? {
        let version = entry.field("version").unwrap_or_default();
        let commit = entry.field("resolved").or(entry.field("resolution")).and_then(commit);
        // One entry can serve several names, through aliases.
        for (name, range) in entry.descriptors.split(',').map(unquote).filter_map(split_name) {
            if !is_local(range) {
                versions.add_at(name, version, commit);
            }
        }
    }
    Some(versions)
}

fn entries(text: &str) -> Option<Vec<Entry<'_>>> {
    let mut entries: Vec<Entry> = Vec::new();
    for line in text.lines().map(str::trim_end) {
        if line.is_empty() || line.trim_start().starts_with('#') {
            continue;
        }
        // YAML writes a key of over 1,024 characters as `? key`, and its value after `:`.
        match line.strip_prefix([' ', '\t', ':']) {
            Some(field) => entries.last_mut()?.fields.push(field.trim_start()),
            None => {
                let descriptors = line.strip_prefix("? ").or(line.strip_suffix(':'))?;
                entries.push(Entry { descriptors, fields: Vec::new() });
            }
        }
    }
    Some(entries)
}

impl<'a> Entry<'a> {
    /// The first match is the entry's own: Yarn writes these before the nested dependencies.
    fn field(&self, name: &str) -> Option<&'a str> {
        let mut fields = self.fields.iter().filter_map(|field| field.split_once([' ', ':']));
        fields.find(|(key, _)| unquote(key) == name).map(|(_, value)| unquote(value))
    }
}

fn commit(source: &str) -> Option<&str> {
    let berry = source.split_once("#commit=").map(|(_, commit)| commit);
    let archive = source.rsplit_once("/tar.gz/").map(|(_, commit)| commit);
    berry.or(archive).or(commit_of(source))
}
