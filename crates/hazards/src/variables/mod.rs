//! Environment variables that a change takes away, or starts to require.

mod reads;

use std::collections::BTreeSet;

use changegraph_domain::paths::is_docs_or_tests;

use self::reads::{Need, Read, is_variable, reads};
use crate::hazard::is_newly_allowed;
use crate::outline::flatten;
use crate::settings::Edit;
use crate::settings_files::{configures_production, is_code, is_example};
use crate::{Change, Hazard, HazardKind, Side};

/// The platform or the shell sets these.
const ALWAYS_SET: [&str; 7] = ["NODE_ENV", "PORT", "HOME", "PATH", "PWD", "USER", "HOSTNAME"];
/// None of these sets a variable that is there at run time.
const DOCKER_INSTRUCTIONS: [&str; 9] =
    ["ADD", "ARG", "CMD", "COPY", "ENTRYPOINT", "FROM", "HEALTHCHECK", "LABEL", "RUN"];
/// Folders whose code does not run in production.
const TOOL_FOLDERS: [&str; 5] = ["scripts", "script", "tools", "examples", "vendor"];

pub(crate) fn hazards(change: &dyn Change, settings: &[Edit]) -> Vec<Hazard> {
    let added = settings.iter().filter(|edit| edit.after.is_some()).filter_map(variable_of);
    let added = BTreeSet::from_iter(added);
    let mut hazards = Vec::new();
    for edit in settings.iter().filter(|edit| edit.after.is_none() && !is_code(&edit.path)) {
        let name = variable_of(edit).filter(|name| !added.contains(name));
        hazards.extend(name.and_then(|name| removed(change, edit, name)));
    }
    // A variable that is taken from a secret has several keys.
    hazards.dedup_by(|a, b| (&a.file_path, &a.reason) == (&b.file_path, &b.reason));
    hazards.extend(newly_required(change));
    hazards
}

fn variable_of(edit: &Edit) -> Option<&str> {
    // In a file of data, any abbreviation may be a key.
    let says_so = [&edit.path, &edit.key].iter().any(|it| it.to_lowercase().contains("env"));
    variable_in(&edit.key).filter(|name| says_so || name.contains('_'))
}

/// The `TAX_URL` of `env.TAX_URL.valueFrom.key`.
fn variable_in(key: &str) -> Option<&str> {
    let mut parts = key.split('.').filter(|&part| part != "ENV" && is_variable(part));
    parts.next().filter(|part| !DOCKER_INSTRUCTIONS.contains(part))
}

fn removed(change: &dyn Change, edit: &Edit, name: &str) -> Option<Hazard> {
    let rest = change.text(Side::After, &edit.path);
    // Only a part of its value may be gone. Another container's variable has another key.
    let own_key = &edit.key[..edit.key.find(name)? + name.len()];
    let is_part = own_key != edit.key;
    let is_below = |key: &str| {
        key.strip_prefix(own_key).is_some_and(|it| it.is_empty() || it.starts_with('.'))
    };
    if is_part && flatten(rest.as_deref().unwrap_or_default()).iter().any(|(key, _)| is_below(key))
    {
        return None;
    }
    // With no value, Compose passes on the one that it is started with.
    let is_passed_on = |line: &str| line.trim_matches([' ', '-', ':', '"', '\'']) == name;
    if edit.path.contains("compose") && rest.iter().flat_map(|it| it.lines()).any(is_passed_on) {
        return None;
    }
    let reader = neediest_read(change, Side::After, name);
    let (reason, is_needed) = match reader {
        Some((path, read)) => (
            format!("Removes the variable {name}, which {path}:{} still reads.", read.line),
            read.need == Need::Throws,
        ),
        // It went with its last use, or with its whole file.
        None if rest.is_none() || is_no_longer_named(change, name) => return None,
        None if is_example(&edit.path) => return None,
        None => (format!("Removes the variable {name}."), false),
    };
    let earlier = change.text(Side::Before, &edit.path).unwrap_or_default();
    let destructive = is_needed
        && !is_example(&edit.path)
        // A whole file that goes has most likely moved to another repository.
        && rest.is_some_and(|text| !is_newly_allowed(&earlier, &text) && !has_other_source(&text))
        // A secret is taken out of this file once it is set somewhere safer.
        && edit.path.rsplit('/').next() != Some(".env")
        && !is_set(change, name, |path| is_for_one_machine(&edit.path) || !is_for_one_machine(path));
    let line = edit.before.as_ref()?.line;
    Some(Hazard {
        destructive,
        ..Hazard::new(HazardKind::RemovedVariable, &edit.path, line, reason)
    })
}

fn newly_required(change: &dyn Change) -> Vec<Hazard> {
    let settings = change.changed_paths().iter().copied().filter(|it| configures_production(it));
    let readers = change.changed_environment_readers().into_iter().filter(|it| is_product(it));
    let mut required_before = BTreeSet::new();
    let mut required = Vec::new();
    for path in BTreeSet::from_iter(settings.chain(readers)) {
        let [before, after] = [Side::Before, Side::After].map(|side| {
            let mut all = reads(path, &change.text(side, path).unwrap_or_default());
            all.retain(|read| read.need > Need::Optional);
            all
        });
        required_before.extend(before.into_iter().map(|read| (read.name, read.need)));
        required.extend(after.into_iter().map(|read| (path, read)));
    }
    required.sort_by_key(|(_, read)| (read.name.clone(), std::cmp::Reverse(read.need)));
    required.dedup_by_key(|(_, read)| read.name.clone());
    required.retain(|(_, Read { name, need, .. })| {
        !ALWAYS_SET.contains(&name.as_str())
            && !required_before.iter().any(|(old, old_need)| old == name && old_need >= need)
            && neediest_read(change, Side::Before, name).is_none_or(|(_, old)| old.need < *need)
            && !is_set(change, name, |_| true)
    });
    let hazard = |(path, Read { name, line, .. })| {
        let reason =
            format!("Reads the variable {name} with no default, and no file here sets it.");
        Hazard::new(HazardKind::RequiredVariable, path, line, reason)
    };
    required.into_iter().map(hazard).collect()
}

fn neediest_read<'c>(change: &'c dyn Change, side: Side, name: &str) -> Option<(&'c str, Read)> {
    let sources = change.sources_with(side, name).into_iter().filter(|path| is_product(path));
    let all = sources.flat_map(|path| {
        let found = reads(path, &change.text(side, path).unwrap_or_default());
        found.into_iter().filter(|read| read.name == name).map(move |read| (path, read))
    });
    all.min_by_key(|(_, read)| std::cmp::Reverse(read.need))
}

/// Whether code had the name in any form, and has it no more.
fn is_no_longer_named(change: &dyn Change, name: &str) -> bool {
    let is_named = |side| change.sources_with(side, name).into_iter().any(is_product);
    is_named(Side::Before) && !is_named(Side::After)
}

/// Whether the later version's settings for production give it a value.
fn is_set(change: &dyn Change, name: &str, counts: impl Fn(&str) -> bool) -> bool {
    let mut files = change.paths();
    files.retain(|path| counts(path));
    files.retain(|path| configures_production(path) && !is_code(path) && !is_example(path));
    let texts = files.iter().filter_map(|path| change.text(Side::After, path));
    let is_passed_on = |value: &str| value.contains(&format!("${{{name}"));
    texts
        .filter(|text| text.contains(name))
        .flat_map(|text| flatten(&text))
        .any(|(key, value)| variable_in(&key) == Some(name) && !is_passed_on(&value.text))
}

/// What such a file sets does not reach a cluster.
fn is_for_one_machine(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| name.contains("compose") || name == ".env")
}

/// Whether settings also take variables from a place that the repository may not show.
fn has_other_source(settings: &str) -> bool {
    ["envFrom", "env_file", "environmentFiles"].iter().any(|key| settings.contains(key))
}

fn is_product(path: &str) -> bool {
    !is_docs_or_tests(path, None)
        && !path.split('/').any(|part| part.starts_with('.') || TOOL_FOLDERS.contains(&part))
}
