//! Composer finds a PHP class by its file's path, so a class that leaves that path cannot be loaded.

use serde_json::Value;

use super::{Diff, Sides};
use crate::facts::{Kind, Usage};
use crate::paths;
use crate::project::{Project, SymbolId};
use crate::report::BrokenReference;

/// The uses, in other files, of the classes that a move has taken off their PSR-4 paths.
pub(super) fn unloadable_uses(
    Sides { before, after }: &Sides<'_>,
    diff: &Diff,
) -> Vec<BrokenReference> {
    let lost = diff.moved.iter().chain(&diff.modified).filter(|pair| {
        is_loadable(&after.project, pair.after) == Some(false)
            && is_loadable(&before.project, pair.before) == Some(true)
    });
    let uses = lost.flat_map(|pair| {
        let uses = after.direct_callers(pair.after).uses.into_iter();
        uses.filter(|it| {
            it.file != pair.after.file
                && !after.includes(it.file, pair.after.file)
                && it.reference.usage != Usage::Import
        })
        .map(|it| BrokenReference {
            file_path: after.project.path(it.file).to_owned(),
            line: it.reference.line,
            symbol: after.project.display_name(pair.after),
        })
    });
    uses.collect()
}

/// `None` for what is no PHP type, or has no `composer.json` above it.
fn is_loadable(project: &Project<'_>, id: SymbolId) -> Option<bool> {
    let path = project.path(id.file);
    let is_type =
        matches!(project.symbol(id).kind, Kind::Class | Kind::Interface | Kind::Trait | Kind::Enum);
    (is_type && paths::extension(path) == "php").then_some(())?;
    let manifest = project.nearest(path, "composer.json")?;
    let inside = path.strip_prefix(manifest.trim_end_matches("composer.json"))?;
    let composer: Value = serde_json::from_str(&project.text(&manifest)?).ok()?;
    let name = project.facts(id.file).path_to(id.index, |_| true).replace('.', "/");
    let mut rules = ["autoload", "autoload-dev"].map(|key| &composer[key]).into_iter();
    Some(rules.any(|rules| {
        let mut prefixes = rules["psr-4"].as_object().into_iter().flatten();
        let is_mapped = prefixes.any(|(prefix, folders)| {
            let rest = name.strip_prefix(&prefix.replace('\\', "/"));
            rest.is_some_and(|rest| {
                strings(folders).any(|it| paths::join(it, &format!("{rest}.php")) == inside)
            })
        });
        let mut listed = strings(&rules["classmap"]).chain(strings(&rules["files"]));
        let before_wildcard = |it: &str| paths::join("", it.split('*').next().unwrap_or(it));
        is_mapped
            || rules["psr-0"].is_object()
            || listed.any(|it| inside.starts_with(&before_wildcard(it)))
    }))
}

/// Of one string, or of a list.
fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().into_iter().flatten().chain([value]).filter_map(Value::as_str)
}
