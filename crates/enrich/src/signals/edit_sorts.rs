//! The sorts of edit that fit a slowdown, a leak, a full disk or a crash loop. They are read from the
//! text of lines, and are no more than a hint.

use std::sync::LazyLock;

use changegraph_domain::paths::is_docs_or_tests;
use changegraph_domain::snapshot::{CodeChange, EditSort, FittingEdit};
use changegraph_domain::{Nature, Symptom};
use changegraph_git::Result;
use changegraph_git::lines::Hunk;
use changegraph_lockfiles::is_lockfile;
use changegraph_symbols::{Flow, is_source_file};
use regex::Regex;

use super::Signal;
use crate::facts::{ChangeFacts, Contents, Diff};
use crate::pattern;
use crate::symptom::identifiers;
use crate::words::words_of;

/// A larger change has every sort of edit somewhere.
const MAX_FILES: usize = 40;
const MAX_LINES: usize = 2000;

const SORTS: [(Nature, &[EditSort]); 4] = {
    use EditSort::*;
    [
        (
            Nature::Slowness,
            &[QueryInLoop, RemovedLimit, RemovedIndex, RemovedCache, ChangedCapacity],
        ),
        (Nature::Memory, &[GrowingCollection, RemovedLimit]),
        (Nature::Disk, &[AddedLogging]),
        (Nature::CrashLoop, &[RequiredVariable]),
    ]
};

static COMMENT: LazyLock<Regex> = pattern!(r"^\s*(?://|#[^\[]|/?\*|--)");
static LOOP: LazyLock<Regex> = pattern!(
    r"^\s*(?:for|foreach|while|loop)\b|\sfor \w+ in |\.(?:forEach|map|flatMap|each\w*|find_each|times)\b"
);
static QUERY: LazyLock<Regex> = pattern!(
    r"(?x) \bawait\b | \.objects\. | \bSELECT\s | \b[sS]leep\(
    | \b(?i:db|session|cursor|conn|client|\w*repo(?:sitory)?|prisma|knex|store|redis|requests|http|axios|tx|\w*dao)(?:\.|->)\w
    | \b(?i:query|fetch|load|lookup|execute|select)\w*\( | \b(?i:get|find)(?:_|[A-Z])\w*(?:By|by_|All|One|Many)\w*\(
    | \b[A-Z]\w+(?:\.|::)(?:find|find_by|where)\("
);
static LIMIT: LazyLock<Regex> =
    pattern!(r"(?i)\blimit\b|\btake\b ?[:(]|paginat|max_?(?:size|len|entries|results)");
static INDEX: LazyLock<Regex> = pattern!(
    r"(?i)create (?:unique )?index|add_index|@@index|index ?= ?true|t\.index|models\.Index"
);
static DROPPED_INDEX: LazyLock<Regex> = pattern!(r"(?i)(?:drop|remove)[ _]?index");
/// Where a migration begins to say how it is undone.
static UNDO: LazyLock<Regex> = pattern!(r"(?i)\bdown(?:grade)?\b");
static CACHE: LazyLock<Regex> =
    pattern!(r"(?i)cache|memoi[sz]e|select_related|prefetch_related|preload|eager_load|joinedload");
static CAPACITY: LazyLock<Regex> = pattern!(
    r#"(?i)(?:timeout|pool|ttl|retry|retries|attempts|connections|conns|concurrency|workers|threads)\w*["']?\s*[:=(]\s*["']?\d[\w.*]*"#
);
static INSERTION: LazyLock<Regex> = pattern!(
    r"(\w+)(?:\.(?:push|append|add|set|put|extend|insert)\(|\[[^\]]+\] ?= |\s<<\s| = append\()"
);
static LOGGING: LazyLock<Regex> = pattern!(
    r#"(?i)\b(?:log|logger|logging|console|slog)\.(?:log|debug|trace|info|print)\w*\(|level["']?\s*[:=(]\s*["'\w.]*(?:debug|trace)"#
);

/// A read of a variable that throws or exits when it is not set.
static REQUIRED: LazyLock<Regex> = pattern!(
    r#"(?:(?i:(?:must|required?)_?(?:get_?)?env\w*|getOrThrow)\(|environ\[|ENV\.fetch\()\s*["'][A-Z][A-Z0-9_]+["']\s*[)\]]"#
);

pub(super) struct EditSorts<'a> {
    sorts: Vec<EditSort>,
    /// Code outside it cannot be what slowed the route.
    flow: Option<&'a Flow>,
}

impl<'a> EditSorts<'a> {
    pub(super) fn new(symptom: Symptom<'_>, flow: Option<&'a Flow>) -> Self {
        let fitting = SORTS.iter().filter(|(nature, _)| symptom.is(*nature));
        Self { sorts: fitting.flat_map(|(_, sorts)| *sorts).copied().collect(), flow }
    }

    fn may_matter(&self, path: &str, change: &CodeChange) -> bool {
        let is_in_flow = |flow: &Flow| {
            !change.clues.flow_edits.is_empty()
                && flow.steps.iter().any(|step| step.place.path == path)
        };
        let is_code = is_source_file(path) && !changegraph_domain::paths::is_migration(path);
        !is_docs_or_tests(path, None)
            && !is_lockfile(path)
            && !path.ends_with("down.sql")
            && (!is_code || self.flow.is_none_or(is_in_flow))
    }
}

impl Signal for EditSorts<'_> {
    fn examine(
        &mut self,
        facts: &ChangeFacts<'_>,
        change: &mut CodeChange,
        contents: &mut Contents,
    ) -> Result<()> {
        let files =
            Vec::from_iter(facts.files().filter(|file| self.may_matter(&file.path, change)));
        if self.sorts.is_empty() || files.len() > MAX_FILES {
            return Ok(());
        }
        let found = &mut change.clues.fitting_edits;
        for file in files {
            let Some(diff) = file.text_diff(contents)?.filter(|it| it.added.len() <= MAX_LINES)
            else {
                continue;
            };
            let lines = contents.cached((&**file, &self.sorts), |contents| {
                let source = contents.text(file.after.as_ref())?.unwrap_or_default();
                let edit = Edit::new(diff, source.text().all());
                Ok(Vec::from_iter(
                    self.sorts.iter().filter_map(|&it| Some((it, edit.line_of(it)?))),
                ))
            })?;
            for &(sort, line) in lines.iter() {
                if found.iter().all(|it| it.sort != sort) {
                    found.push(FittingEdit {
                        sort,
                        path: file.path.clone(),
                        line: line as u32 + 1,
                    });
                }
            }
        }
        Ok(())
    }
}

/// Lines are counted from 0 here, and those that are comments are empty.
struct Edit<'a> {
    hunks: &'a [Hunk],
    removed: Vec<&'a str>,
    after: Vec<&'a str>,
}

impl<'a> Edit<'a> {
    fn new(diff: &'a Diff, after: impl Iterator<Item = &'a str>) -> Self {
        let code = |line: &'a str| if COMMENT.is_match(line) { "" } else { line };
        let removed = diff.removed.iter().map(|line| code(line)).collect();
        Self { hunks: &diff.hunks, removed, after: after.map(code).collect() }
    }

    fn line_of(&self, sort: EditSort) -> Option<usize> {
        match sort {
            EditSort::QueryInLoop => self.added().find(|&at| self.is_query_in_loop(at)),
            EditSort::RemovedLimit => self.lost(&LIMIT),
            EditSort::RemovedIndex => self.lost(&INDEX).or_else(|| self.dropped_index()),
            EditSort::RemovedCache => self.lost(&CACHE),
            EditSort::ChangedCapacity => self.changed_capacity().or_else(|| self.lost(&CAPACITY)),
            EditSort::GrowingCollection => {
                self.added().find(|&at| self.gained(at, &[&INSERTION]) && self.only_grows(at))
            }
            EditSort::RequiredVariable => self.added().find(|&at| self.gained(at, &[&REQUIRED])),
            EditSort::AddedLogging => self.added().find(|&at| self.gained(at, &[&LOGGING])),
        }
    }

    fn added(&self) -> impl Iterator<Item = usize> {
        self.hunks.iter().flat_map(|hunk| hunk.after.clone())
    }

    /// Whether a line has `patterns`, and neither was moved nor replaces one that had them too.
    fn gained(&self, at: usize, patterns: &[&Regex]) -> bool {
        let (line, has) = (self.after[at], |it: &str| patterns.iter().all(|p| p.is_match(it)));
        let is_old_form = |old: &&str| {
            old.trim() == line.trim() || (indentation(old) == indentation(line) && has(old))
        };
        let is_added = self.hunks.iter().any(|hunk| hunk.after.contains(&at));
        is_added && has(line) && !self.removed.iter().any(is_old_form)
    }

    /// Where lines were removed, if those had `pattern` and no added one has.
    fn lost(&self, pattern: &Regex) -> Option<usize> {
        let first = self.removed.iter().position(|line| pattern.is_match(line))?;
        let mut removed =
            self.hunks.iter().flat_map(|hunk| hunk.before.clone().map(|_| hunk.after.start));
        let is_kept = self.added().any(|at| pattern.is_match(self.after[at]));
        removed.nth(first).filter(|_| !is_kept && !self.after.is_empty())
    }

    fn dropped_index(&self) -> Option<usize> {
        let forward = || self.added().take_while(|&at| !UNDO.is_match(self.after[at]));
        let is_rebuilt = forward().any(|at| INDEX.is_match(self.after[at]));
        forward().find(|&at| DROPPED_INDEX.is_match(self.after[at])).filter(|_| !is_rebuilt)
    }

    fn changed_capacity(&self) -> Option<usize> {
        let settings = |line: &'a str| CAPACITY.find_iter(line).map(|it| it.as_str());
        let old = Vec::from_iter(self.removed.iter().flat_map(|line| settings(line)));
        let differs = |&at: &usize| settings(self.after[at]).any(|it| !old.contains(&it));
        self.added().find(differs).filter(|_| !old.is_empty())
    }

    fn is_query_in_loop(&self, at: usize) -> bool {
        let line = self.after[at];
        let repeated =
            LOOP.find(line).filter(|found| found.start() > 0 && line.contains(['[', '>', '|']));
        let is_loop_itself = LOOP.is_match(line) && repeated.is_none();
        let around = || self.blocks_around(at).find(|&outer| LOOP.is_match(self.after[outer]));
        match repeated {
            _ if !QUERY.is_match(line) || is_loop_itself => false,
            Some(found) => {
                // `await Promise.all(ids.map(…))` queries only if what is mapped does.
                let is_method = found.as_str().starts_with('.');
                let body = if is_method { &line[found.end()..] } else { &line[..found.start()] };
                QUERY.is_match(body) && self.gained(at, &[&QUERY, &LOOP])
            }
            None => around()
                .is_some_and(|header| self.gained(at, &[&QUERY]) || self.gained(header, &[&LOOP])),
        }
    }

    /// The first line of each block that a line is in, by their indentation, innermost first.
    fn blocks_around(&self, at: usize) -> impl Iterator<Item = usize> {
        let mut depth = indentation(self.after[at]);
        (0..at).rev().filter(move |&above| {
            let line = self.after[above];
            let is_outer = !line.trim().is_empty() && indentation(line) < depth;
            depth = if is_outer { indentation(line) } else { depth };
            is_outer
        })
    }

    /// The line adds to a collection that lives as long as the process, and that nothing here empties.
    fn only_grows(&self, at: usize) -> bool {
        let Some(found) =
            INSERTION.captures(self.after[at]).filter(|_| indentation(self.after[at]) > 0)
        else {
            return false;
        };
        let name = &found[1];
        let declares = |line: &str| {
            let declared =
                line.split('=').next().filter(|_| line.contains('=') || line.starts_with("var "));
            (indentation(line) == 0 || line.contains("static "))
                && declared
                    .is_some_and(|it| !it.contains('(') && identifiers(it).any(|word| word == name))
        };
        let shrinks = |line: &str| {
            let removers =
                ["del", "delete", "clear", "pop", "popleft", "shift", "remove", "splice"];
            line.contains(name) && words_of(line).any(|it| removers.contains(&&*it.to_lowercase()))
        };
        self.after.iter().any(|line| declares(line)) && !self.after.iter().any(|line| shrinks(line))
    }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
