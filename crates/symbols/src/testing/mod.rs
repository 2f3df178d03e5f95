//! What the tests of every language share.

mod breaks;
mod caching;
mod flows;
mod hazards;
mod scenarios;
mod shop;

use std::collections::BTreeMap;

pub(crate) use self::shop::Shop;
use crate::{Engine, MemoryTree, Report};

pub(crate) type Files<'a> = &'a [(&'a str, &'a str)];

#[derive(Clone, Copy)]
pub(crate) enum Edit<'a> {
    /// In this file, this text, which must occur exactly once, by that text.
    Replace(&'a str, &'a str, &'a str),
    Write(&'a str, &'a str),
    Remove(&'a str),
    Rename(&'a str, &'a str),
}

/// The report on making `edits` to `files`.
pub(crate) fn report(files: Files<'_>, edits: &[Edit<'_>]) -> Report {
    let before = MemoryTree::from_iter(files.iter().copied());
    Engine::in_memory().compare(&before, &MemoryTree::from_iter(edited(files, edits)))
}

fn edited<'a>(files: Files<'a>, edits: &[Edit<'a>]) -> BTreeMap<&'a str, String> {
    let mut after: BTreeMap<&str, String> =
        files.iter().map(|&(path, text)| (path, text.into())).collect();
    for &edit in edits {
        match edit {
            Edit::Replace(path, old, new) => {
                assert_eq!(after[path].matches(old).count(), 1, "occurrences of {old:?} in {path}");
                after.insert(path, after[path].replace(old, new));
            }
            Edit::Write(path, text) => drop(after.insert(path, text.into())),
            Edit::Remove(path) => drop(after.remove(path).unwrap()),
            Edit::Rename(old, new) => {
                let text = after.remove(old).unwrap();
                after.insert(new, text);
            }
        }
    }
    after
}

/// Each changed symbol as `Modified Cart.add`, sorted.
pub(crate) fn changes(report: &Report) -> Vec<String> {
    sorted(
        report
            .changed_symbols
            .iter()
            .map(|symbol| format!("{:?} {}", symbol.change_type, symbol.name)),
    )
}

/// Each affected process as `Route GET /orders (list)`, sorted.
pub(crate) fn processes(report: &Report) -> Vec<String> {
    sorted(
        report
            .affected_processes
            .iter()
            .map(|process| format!("{:?} {}", process.process_type, process.name)),
    )
}

/// Each broken reference as `order.ts:2 tax`.
pub(crate) fn broken(report: &Report) -> Vec<String> {
    let all = report.broken_references.iter();
    all.map(|broken| format!("{}:{} {}", broken.file_path, broken.line, broken.symbol)).collect()
}

/// The symbols that directly use `target` in `file`, sorted. Top-level code goes by its path.
pub(crate) fn users(files: Files<'_>, file: &str, target: &str) -> Vec<String> {
    let links =
        Engine::in_memory().links(&MemoryTree::from_iter(files.iter().copied())).into_iter();
    let uses = links.filter(|link| link.target_file == file && link.target == target);
    let mut users =
        sorted(uses.map(|link| if link.user.is_empty() { link.file } else { link.user }));
    users.dedup();
    users
}

fn sorted(texts: impl Iterator<Item = String>) -> Vec<String> {
    let mut texts: Vec<String> = texts.collect();
    texts.sort();
    texts
}
