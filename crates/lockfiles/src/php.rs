//! Composer.

use serde::Deserialize;

use crate::versions::Versions;

#[derive(Deserialize)]
struct Lock {
    packages: Option<Vec<Package>>,
    #[serde(rename = "packages-dev")]
    dev_packages: Option<Vec<Package>>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    source: Option<Source>,
}

#[derive(Deserialize)]
struct Source {
    reference: Option<String>,
}

pub(crate) fn read(text: &str) -> Option<Versions> {
    let lock: Lock = serde_json::from_str(text).ok()?;
    let mut versions = Versions::default();
    for Package { name, version, source } in
        [lock.packages, lock.dev_packages].into_iter().flatten().flatten()
    {
        let is_branch = version.starts_with("dev-") || version.ends_with("-dev");
        let commit = source.and_then(|source| source.reference).filter(|_| is_branch);
        versions.add_at(&name, &version, commit.as_deref());
    }
    Some(versions)
}

pub(crate) fn installed(path: &[&str]) -> Option<String> {
    let folder = path.iter().rposition(|segment| *segment == "vendor")?;
    // Laravel keeps the application's own overrides of templates in `views/vendor`.
    let is_override = matches!(path[..folder].last(), Some(&("views" | "lang")));
    match &path[folder + 1..] {
        [vendor, package, .., file] if file.ends_with(".php") && !is_override => {
            Some(format!("{vendor}/{package}"))
        }
        _ => None,
    }
}
