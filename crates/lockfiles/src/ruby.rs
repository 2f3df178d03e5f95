//! Bundler.

use crate::versions::{Versions, name_before_hash, name_before_version};

const SECTIONS: &[&str] = &["GEM", "GIT", "PATH", "PLATFORMS", "DEPENDENCIES"];

pub(crate) fn read(text: &str) -> Option<Versions> {
    let mut versions = Versions::default();
    let mut recognized = false;
    let (mut section, mut commit) = ("", None);
    for line in text.lines().map(str::trim_end).filter(|line| !line.is_empty()) {
        if !line.starts_with([' ', '\t']) {
            (section, commit) = (line, None);
            recognized |= SECTIONS.contains(&section);
        } else if let Some(revision) = line.trim_start().strip_prefix("revision: ") {
            commit = Some(revision);
        } else if let ("GEM" | "GIT", Some((name, version))) = (section, spec(line)) {
            versions.add_at(name, version, commit);
        }
    }
    recognized.then_some(versions)
}

/// `nokogiri (1.16.0-x86_64-linux)`. The requirements listed under a gem begin with an operator.
fn spec(line: &str) -> Option<(&str, &str)> {
    let (name, version) = line.trim_start().strip_suffix(')')?.split_once(" (")?;
    let without_platform = version.split('-').next()?;
    version.starts_with(|c: char| c.is_ascii_digit()).then_some((name, without_platform))
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Gem {
    name: String,
    /// A git checkout can hold several gems, each in a folder: `rails-<hash>/activerecord/lib`.
    member: Option<String>,
}

impl Gem {
    pub(crate) fn at(path: &[&str]) -> Option<Self> {
        (0..path.len()).rev().find_map(|start| match &path[start..] {
            ["gems", folder, inside @ ..] if !inside.is_empty() => {
                if let Some(name) = name_before_version(folder) {
                    // RVM keeps each interpreter's gems in `gems/ruby-<version>`.
                    return (name != "ruby").then(|| Self { name: name.to_owned(), member: None });
                }
                let member = (inside.get(1) == Some(&"lib")).then(|| inside[0].to_owned());
                Some(Self { name: name_before_hash(folder)?.to_owned(), member })
            }
            _ => None,
        })
    }

    pub(crate) fn name(&self) -> &str {
        self.member.as_deref().unwrap_or(&self.name)
    }

    pub(crate) fn is(&self, gem: &str) -> bool {
        self.name == gem || self.name() == gem
    }
}
