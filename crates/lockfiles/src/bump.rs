//! The difference between two states of a lockfile.

use std::collections::BTreeSet;

use crate::format::{Unreadable, read};

/// How the versions in use of one package changed.
///
/// Versions are in ascending order. One taken from git reads `<version>#<commit>`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Bump {
    /// As the lockfile spells it, except that Python names are normalized (PEP 503).
    pub package: String,
    /// The versions that left; none if the package, or another copy of it, was added.
    pub from: Vec<String>,
    /// The versions that came; none if the package, or one copy of it, was removed.
    pub to: Vec<String>,
}

/// The packages whose versions differ, sorted by name. `None` is a side where the file is absent.
///
/// # Errors
/// If `path` names no lockfile, or either side is not in that lockfile's format.
pub fn bumps(
    path: &str,
    before: Option<&[u8]>,
    after: Option<&[u8]>,
) -> Result<Vec<Bump>, Unreadable> {
    let before = read(path, before.unwrap_or_default())?;
    let after = read(path, after.unwrap_or_default())?;
    let packages: BTreeSet<&str> = before.packages().chain(after.packages()).collect();
    let bump = |package: &str| Bump {
        package: package.to_owned(),
        from: ascending(before.missing_from(&after, package)),
        to: ascending(after.missing_from(&before, package)),
    };
    Ok(packages.into_iter().map(bump).filter(|bump| bump.from != bump.to).collect())
}

/// By their numbers, so that 9.0 comes before 10.0.
fn ascending(mut versions: Vec<String>) -> Vec<String> {
    versions.sort_by_cached_key(|version| {
        let numbers = version.split(|c: char| !c.is_ascii_digit());
        numbers.filter_map(|number| number.parse().ok()).collect::<Vec<u64>>()
    });
    versions
}
