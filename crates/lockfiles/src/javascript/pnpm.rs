//! `pnpm-lock.yaml`, versions 5 to 9. pnpm writes plain block mappings, so lines are enough.

use super::{is_local, split_name, unquote};
use crate::versions::{MAX_TEXT_BYTES, Versions};

const SECTIONS: &[&str] = &["lockfileVersion", "packages", "importers", "dependencies"];
const GROUPS: &[&str] = &["dependencies", "devDependencies", "optionalDependencies"];

pub(crate) fn read(text: &str) -> Option<Versions> {
    let (mut resolved, mut direct) = (Versions::default(), Versions::default());
    let mut recognized = false;
    let mut parents: Vec<(usize, &str)> = Vec::new();
    for (indent, key, value) in text.lines().filter_map(entry) {
        parents.truncate(parents.partition_point(|(depth, _)| *depth < indent));
        match parents[..] {
            [] => recognized |= SECTIONS.contains(&key),
            [(_, "packages")] => {
                if let Some((name, version)) = package(key) {
                    resolved.add(name, version);
                }
            }
            // Before version 9, a package from git or a tarball has its address as its key.
            [(_, "packages"), (_, address)] if key == "name" && package(address).is_none() => {
                resolved.add(value, address);
            }
            [.., (_, group)] if GROUPS.contains(&group) => add_direct(&mut direct, key, value),
            [.., (_, group), (_, name)] if GROUPS.contains(&group) && key == "version" => {
                add_direct(&mut direct, name, value);
            }
            _ => {}
        }
        // Each of its children reads it again, and only its list of peers can be this long.
        parents.push((indent, &key[..key.floor_char_boundary(MAX_TEXT_BYTES)]));
    }
    recognized.then_some(if resolved.is_empty() { direct } else { resolved })
}

fn entry(line: &str) -> Option<(usize, &str, &str)> {
    let content = line.trim();
    let (key, value) =
        content.split_once(": ").or(content.strip_suffix(':').map(|key| (key, "")))?;
    let indent = line.len() - line.trim_start().len();
    (!key.starts_with('#')).then(|| (indent, unquote(key), unquote(value)))
}

/// `/name/1.0.0_peer@2.0.0` (5), `/name@1.0.0(peer@2.0.0)` (6) or `name@1.0.0` (9).
fn package(key: &str) -> Option<(&str, &str)> {
    let id = key.strip_prefix('/').unwrap_or(key);
    let scope_len = if id.starts_with('@') { id.find('/')? + 1 } else { 0 };
    let (name, rest) = id.split_at(scope_len + id[scope_len..].find(['/', '@'])?);
    let is_address = rest.starts_with('/') && !key.starts_with('/') || name.contains(':');
    (!is_address).then(|| (name, without_peers(&rest[1..])))
}

fn add_direct(versions: &mut Versions, name: &str, version: &str) {
    let version = without_peers(version);
    if !is_local(version) {
        versions.add(name, split_name(version).map_or(version, |(_, aliased)| aliased));
    }
}

fn without_peers(version: &str) -> &str {
    let is_number = version.starts_with(|c: char| c.is_ascii_digit());
    version.split(|c| c == '(' || c == '_' && is_number).next().unwrap_or(version)
}
