//! Go modules.

use std::collections::BTreeMap;

use crate::versions::Versions;

pub(crate) fn read_mod(text: &str) -> Option<Versions> {
    let mut required = Vec::new();
    let mut replaced = BTreeMap::new();
    let mut recognized = false;
    let mut block = None;
    for line in text.lines() {
        let code = line.split("//").next().unwrap_or(line);
        let fields = code.split([' ', '\t', '(']).filter(|field| !field.is_empty());
        let fields: Vec<&str> =
            block.into_iter().chain(fields.map(|f| f.trim_matches('"'))).collect();
        recognized |= matches!(fields.first(), Some(&("module" | "require")));
        match fields[..] {
            [_, ")"] => block = None,
            [directive] if code.contains('(') => block = Some(directive),
            ["require", module, version] => required.push((module, version)),
            ["replace", module, "=>", ref target @ ..] => {
                replaced.insert((module, None), replacement(module, target));
            }
            ["replace", module, version, "=>", ref target @ ..] => {
                replaced.insert((module, Some(version)), replacement(module, target));
            }
            _ => {}
        }
    }
    let mut versions = Versions::default();
    for (module, version) in required {
        let replacement = replaced.get(&(module, Some(version))).or(replaced.get(&(module, None)));
        versions.add(module, replacement.map_or(version, String::as_str));
    }
    recognized.then_some(versions)
}

/// Another version of the module, a fork at some version, or a folder.
fn replacement(module: &str, target: &[&str]) -> String {
    target.strip_prefix(&[module]).unwrap_or(target).join("@")
}

pub(crate) fn read_sum(text: &str) -> Option<Versions> {
    let mut versions = Versions::default();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let mut fields = line.split_whitespace();
        let (module, version) = (fields.next()?, fields.next().filter(|v| v.starts_with('v'))?);
        // Go reads the go.mod of versions that it then passes over; their code is never built.
        if !version.ends_with("/go.mod") {
            versions.add(module, version);
        }
    }
    Some(versions)
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Module {
    /// The `@version` in the path shows where the module's name ends.
    Versioned(String),
    /// An import path under `vendor/`, of which the module is some prefix.
    Vendored(String),
}

impl Module {
    pub(crate) fn at(path: &[&str]) -> Option<Self> {
        let (file, folders) = path.split_last()?;
        if !file.ends_with(".go") && !file.ends_with(".s") {
            return None;
        }
        let Some(last) = folders.iter().position(|folder| folder.contains("@v")) else {
            let package = &folders[folders.iter().rposition(|folder| *folder == "vendor")? + 1..];
            return is_host(package.first()?).then(|| Self::Vendored(package.join("/")));
        };
        let folders = &folders[..=last];
        let cache = folders.windows(2).position(|pair| pair == ["pkg", "mod"]);
        let first = cache.map(|at| at + 2).or_else(|| folders.iter().position(|f| is_host(f)))?;
        Some(Self::Versioned(unescape(folders[first..].join("/").split_once("@v")?.0)))
    }

    pub(crate) fn name(&self) -> &str {
        let (Self::Versioned(name) | Self::Vendored(name)) = self;
        name
    }

    /// A major upgrade swaps `m` for `m/v2`, and both halves are the bump of one library.
    pub(crate) fn is(&self, module: &str) -> bool {
        let module = without_major(module);
        match self {
            Self::Versioned(name) => without_major(name) == module,
            Self::Vendored(package) => package.strip_prefix(module).is_some_and(|rest| {
                rest.is_empty() || rest.starts_with('/') || rest.starts_with(".v")
            }),
        }
    }
}

fn is_host(folder: &str) -> bool {
    folder.contains('.') && !folder.starts_with('.')
}

/// Drops `/v2`, or the `.v2` of gopkg.in.
fn without_major(module: &str) -> &str {
    let stem = module.trim_end_matches(|c: char| c.is_ascii_digit());
    let name = stem.strip_suffix("/v").or(stem.strip_suffix(".v"));
    name.filter(|_| stem.len() < module.len()).unwrap_or(module)
}

/// The module cache writes `Azure` as `!azure`, for file systems that ignore case.
fn unescape(escaped: &str) -> String {
    let mut chars = escaped.chars();
    std::iter::from_fn(|| match chars.next()? {
        '!' => chars.next().map(|c| c.to_ascii_uppercase()),
        other => Some(other),
    })
    .collect()
}
