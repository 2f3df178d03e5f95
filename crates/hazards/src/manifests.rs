//! The packages that a manifest asks for at run time.

use regex::Regex;

use crate::outline::flatten;
use crate::pattern::{line_at, regex};

/// The tables of JSON and TOML manifests that list them.
const TABLES: [&str; 9] = [
    "dependencies.",
    "optionalDependencies.",
    "engines.",
    "require.",
    "packages.",
    "catalog.",
    "workspace.dependencies.",
    "tool.poetry.dependencies.",
    "versions.",
];

pub(crate) struct Declared {
    pub(crate) package: String,
    /// A version or a range, as it is written. It may be empty.
    pub(crate) version: String,
    pub(crate) line: u32,
}

enum Format {
    Tables,
    /// Of the groups that match, the first is the package and the second its version. A match with
    /// no group is a part to pass over.
    Pattern(fn() -> &'static Regex),
    Pyproject,
}

pub(crate) fn is_manifest(path: &str) -> bool {
    format_of(path).is_some()
}

/// Of the manifests, a Dockerfile and a Compose file also hold settings.
pub(crate) fn lists_only_packages(path: &str) -> bool {
    is_manifest(path) && !path.contains("Dockerfile") && !is_compose(path)
}

fn is_compose(path: &str) -> bool {
    regex!(r"(?:^|/)(?:docker-)?compose\b[^/]*\.ya?ml$").is_match(path)
}

fn format_of(path: &str) -> Option<Format> {
    let name = path.rsplit('/').next()?;
    let pattern: fn() -> &'static Regex = match name {
        "package.json"
        | "composer.json"
        | "Cargo.toml"
        | "Pipfile"
        | "pnpm-workspace.yaml"
        | "pubspec.yaml"
        | "libs.versions.toml" => return Some(Format::Tables),
        "pyproject.toml" => return Some(Format::Pyproject),
        "go.mod" => || regex!(r"(?m)^(?:require)?\s+([\w.~/-]+?)(?:[/.]v\d+)? (v\d[\w.+-]*)\r?$"),
        "Gemfile" => || {
            regex!(
                r"(?m)(?s:^group[ (]+:(?:development|test).*?^end)|^.*\bgroups?: *\W*(?:development|test).*",
                r#"|^ *gem ["']([\w.-]+)["'](?:, *["']([^"']+)["'])?"#,
            )
        },
        "pom.xml" => || {
            regex!(
                r"<dependency>(?:\s*<\w+>[^<]*</\w+>)*?\s*<scope>test<",
                r"|<(?:dependency|parent|plugin)>\s*(?:<groupId>[^<]*</groupId>\s*)?",
                r"<artifactId>([\w.-]+)</artifactId>\s*<version>([\w.-]+)<",
                r"|<([\w.-]+)\.version>([\w.-]+)<",
            )
        },
        "build.gradle" | "build.gradle.kts" => || {
            regex!(
                r#"\b(?:implementation|api|runtimeOnly)[ (]+["']([\w.-]+:[\w.-]+):([\w.-]+)"#,
                r#"|\bid[ (]+["']([\w.-]+)["']\)? version ["']([\w.-]+)"#,
                r#"|\b([a-z]\w*?)(?:_v|V)ersion *= *["']([\w.-]+)"#,
            )
        },
        _ if name.ends_with(".csproj") || name == "Directory.Packages.props" => {
            || regex!(r#"<Package\w+ Include="([\w.-]+)"\s+Version="([\w.-]+)""#)
        }
        _ if name.split('.').any(|part| part == "Dockerfile") => || {
            regex!(
                r"(?m)^FROM (?:--\S+ )?([\w./-]+):([\w.-]+)",
                r#"|^ARG (\w+)_VERSION=["']?([\w.-]+)"#
            )
        },
        _ if is_compose(name) => {
            || regex!(r#"(?m)^ +image: *["']?((?:[\w.-]+:\d+/)?[\w./-]+):([\w.-]+)"#)
        }
        _ if changegraph_lockfiles::is_requirements(path) => {
            || regex!(r"(?m)^([A-Za-z][\w.-]*)(?:\[[^\]]*\])? *([>~=]= *[\w.]+)?")
        }
        _ => return None,
    };
    Some(Format::Pattern(pattern))
}

pub(crate) fn declared(path: &str, text: &str) -> Vec<Declared> {
    match format_of(path) {
        Some(Format::Tables) => in_tables(text),
        Some(Format::Pattern(pattern)) => matching(pattern(), text, 0..text.len()),
        Some(Format::Pyproject) => {
            let list = regex!(r#"(?m)^dependencies *= *\[(?:[^\]"']|"[^"]*"|'[^']*')*"#).find(text);
            let requirement =
                regex!(r#"["']([A-Za-z][\w.-]*)(?:\[[^\]]*\])?[ (]*([>~=]= *[\w.]+)?"#);
            let listed = list.map(|list| matching(requirement, text, list.range()));
            in_tables(text).into_iter().chain(listed.unwrap_or_default()).collect()
        }
        None => Vec::new(),
    }
}

/// One spelling for the names that a manifest and a lockfile give a package.
pub(crate) fn key_of(package: &str) -> String {
    package.to_lowercase().replace(['_', '.'], "-")
}

fn in_tables(text: &str) -> Vec<Declared> {
    let packages = flatten(text).into_iter().filter_map(|(key, value)| {
        let package = TABLES.iter().find_map(|table| key.strip_prefix(table))?;
        let package = package.trim_end_matches(".version").to_owned();
        Some(Declared { package, version: value.text, line: value.line })
    });
    packages.collect()
}

fn matching(pattern: &Regex, text: &str, part: std::ops::Range<usize>) -> Vec<Declared> {
    let start = part.start;
    let packages = pattern.captures_iter(&text[part]).filter_map(|found| {
        let mut groups = found.iter().skip(1).flatten();
        let (package, version) = (groups.next()?, groups.next());
        Some(Declared {
            package: package.as_str().to_owned(),
            version: version.map_or("", |it| it.as_str()).trim_start_matches("==").to_owned(),
            line: line_at(text, start + version.unwrap_or(package).start()),
        })
    });
    packages.collect()
}
