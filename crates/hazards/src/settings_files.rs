//! Which files configure a running service.

use std::collections::HashSet;

use changegraph_domain::Environment;
use changegraph_domain::paths::{is_configuration, is_docs_or_tests};
use changegraph_lockfiles::is_lockfile;

use crate::manifests::lists_only_packages;
use crate::settings::{Edit, edits_between};
use crate::{Change, Side};

const CI_FOLDERS: [&str; 5] = [".github/", ".gitlab/", ".gitea/", ".forgejo/", ".circleci/"];
const CODE_ENDINGS: [&str; 8] = [".exs", ".js", ".ts", ".go", ".rs", ".rb", ".py", ".php"];
/// Settings in a format that is mostly used for other things.
const PLATFORM_FILES: [&str; 6] =
    ["vercel.json", "app.json", "host.json", "firebase.json", "wrangler.json", "Procfile"];
/// Parts of the names of files in which linters, test runners and CI services are set up.
const TOOL_NAMES: [&str; 9] = [
    "lint",
    "codecov",
    "tox.ini",
    "setup.cfg",
    "pytest",
    "jest",
    "playwright",
    "pipelines",
    "openapi",
];

/// Configuration that is neither code, a lockfile nor a CI workflow.
pub fn is_settings_file(path: &str) -> bool {
    let is_ci =
        path.ends_with("-ci.yml") || CI_FOLDERS.iter().any(|folder| path.starts_with(folder));
    is_configuration(path) && !is_code(path) && !is_ci && !is_lockfile(path)
}

pub(crate) fn is_code(path: &str) -> bool {
    CODE_ENDINGS.iter().any(|ending| path.ends_with(ending))
}

/// It shows which variables there are, and sets none.
pub(crate) fn is_example(path: &str) -> bool {
    path.split(['/', '.', '-', '_'])
        .any(|word| ["example", "examples", "sample", "template", "dist"].contains(&word))
}

pub(crate) fn configures_production(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_json_task = name.ends_with(".json") && name.contains("task") && name.contains("def");
    let is_config_code = is_code(path)
        && (is_configuration(path)
            || path.rsplit('/').nth(1).is_some_and(|it| ["settings", "config"].contains(&it))
            || name.contains(".conf."));
    let configures = is_settings_file(path)
        || is_config_code
        || is_json_task
        || PLATFORM_FILES.contains(&name)
        || name.starts_with(".env.")
        || name.ends_with(".conf.template")
        || path.contains("sites-available/");
    configures && !is_for_tools(path) && is_for_production(path)
}

fn is_for_tools(path: &str) -> bool {
    let is_hidden = |part: &str| {
        part.starts_with('.')
            && ![".env", ".k8s", ".helm", ".deploy", ".ebextensions", ".platform"]
                .iter()
                .any(|start| part.starts_with(start))
    };
    is_docs_or_tests(path, None)
        || lists_only_packages(path)
        || path.split('/').any(is_hidden)
        || TOOL_NAMES.iter().any(|tool| path.rsplit('/').take(1).any(|name| name.contains(tool)))
}

fn is_for_production(path: &str) -> bool {
    // In `.env.test` the stage is the extension.
    let stage = path.rsplit_once(".env.").map(|(_, stage)| Environment::new(stage));
    !stage.is_some_and(|stage| stage.is_known_non_production())
        && Environment::production().may_use(path)
}

/// What a change did to the settings of production.
pub(crate) fn edits(change: &dyn Change) -> Vec<Edit> {
    let paths = change.changed_paths().iter().filter(|path| configures_production(path));
    let read = |&path| {
        (path, [Side::Before, Side::After].map(|it| change.text(it, path).unwrap_or_default()))
    };
    let (mut deleted, kept): (Vec<_>, Vec<_>) =
        paths.map(read).partition(|(_, [_, after])| after.is_empty());
    let mut edits = Vec::new();
    for (path, [mut before, after]) in kept {
        // A new file with most of the lines of a deleted one is that file, renamed.
        let lines = HashSet::<&str>::from_iter(after.lines());
        let is_source = |old: &str| {
            old.lines().filter(|it| lines.contains(it)).count() * 2 > old.lines().count()
        };
        if before.is_empty()
            && let Some(at) = deleted.iter().position(|(_, [old, _])| is_source(old))
        {
            (_, [before, _]) = deleted.remove(at);
        }
        edits.extend(edits_between(path, &before, &after));
    }
    edits.extend(deleted.iter().flat_map(|(path, [before, _])| edits_between(path, before, "")));
    edits
}
