//! What a stack frame's path says of the package it lies in.

use crate::{go, javascript, php, python, ruby, rust};

/// A dependency, known by the folder it was installed in.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Installed(Package);

#[derive(Debug, Clone, PartialEq, Eq)]
enum Package {
    JavaScript(String),
    Python(python::Import),
    Gem(ruby::Gem),
    Go(go::Module),
    Crate(rust::Crate),
    Composer(String),
}

impl Installed {
    /// `Some` when the path lies in a dependency folder. It may be relative, absolute or a URL.
    pub fn from_frame_path(path: &str) -> Option<Installed> {
        let path = segments(path);
        javascript::installed(&path)
            .map(Package::JavaScript)
            .or_else(|| python::Import::at(&path).map(Package::Python))
            .or_else(|| ruby::Gem::at(&path).map(Package::Gem))
            .or_else(|| go::Module::at(&path).map(Package::Go))
            .or_else(|| rust::Crate::at(&path).map(Package::Crate))
            .or_else(|| php::installed(&path).map(Package::Composer))
            .map(Installed)
    }

    /// For display. Compare with [`is`](Self::is): a lockfile may have another name for it.
    pub fn name(&self) -> &str {
        match &self.0 {
            Package::JavaScript(name) | Package::Composer(name) => name,
            Package::Python(import) => import.name(),
            Package::Gem(gem) => gem.name(),
            Package::Go(module) => module.name(),
            Package::Crate(krate) => krate.name(),
        }
    }

    /// Whether this is the package that a lockfile of the same ecosystem calls `lockfile_package`.
    pub fn is(&self, lockfile_package: &str) -> bool {
        match &self.0 {
            Package::JavaScript(name) => name == lockfile_package,
            Package::Composer(name) => name.eq_ignore_ascii_case(lockfile_package),
            Package::Python(import) => import.comes_from(lockfile_package),
            Package::Gem(gem) => gem.is(lockfile_package),
            Package::Go(module) => module.is(lockfile_package),
            Package::Crate(krate) => krate.is(lockfile_package),
        }
    }
}

/// Resolves `..`, as Composer's autoloader reports `vendor/composer/../monolog/monolog/…`.
fn segments(path: &str) -> Vec<&str> {
    let mut segments = Vec::new();
    for segment in path.split('?').next().unwrap_or(path).split(['/', '\\']) {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    segments
}
