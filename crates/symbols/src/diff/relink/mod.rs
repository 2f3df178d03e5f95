//! References that read the same in both trees and lead somewhere else: to nothing, which breaks
//! them, or to another symbol, which modifies their user.

mod breaks;
mod suspects;

use std::collections::BTreeSet;

use changegraph_hazards::is_allowed_in;
use rustc_hash::{FxHashMap, FxHashSet};

use self::suspects::suspects;
use super::autoload::unloadable_uses;
use super::doubts::unlinked_uses;
use super::enum_cases::uses_of_lost_cases;
use super::files::FileChanges;
use super::{Diff, Pair, Sides};
use crate::facts::{DEFAULT_EXPORT, Expr, Facts, Reference, Usage};
use crate::project::{FileId, SymbolId};
use crate::report::BrokenReference;
use crate::resolve::{Value, Values};

/// What a reference meant in the earlier tree.
struct Meaning {
    reference: Reference,
    /// The successor of the symbol that it is in.
    user: Option<SymbolId>,
    targets: Values,
}

#[derive(Default)]
struct Findings {
    broken: BTreeSet<BrokenReference>,
    doubtful: BTreeSet<BrokenReference>,
    redirected: Vec<Pair>,
}

pub(super) fn relink(sides: &Sides<'_>, files: &FileChanges, diff: &mut Diff) {
    let mut findings = Findings::default();
    for (old, references) in suspects(sides, files, diff) {
        let Some(new) = diff.file_successor(sides, old) else { continue };
        let file = FilePair { sides, diff, old, new };
        file.compare(references, &mut findings);
    }
    let Findings { mut broken, mut doubtful, redirected } = findings;
    doubtful.extend(unlinked_uses(sides, diff));
    broken.extend(new_uses_of_departed(sides, files, diff));
    broken.extend(unloadable_uses(sides, diff));
    broken.extend(uses_of_lost_cases(sides, diff));
    diff.modified.extend(redirected);
    // One comment covers that symbol's other uses in the file.
    let commented = broken.iter().filter(|it| has_allow_comment(sides, it));
    let allowed = BTreeSet::from_iter(commented.map(|it| (&it.file_path, &it.symbol)));
    let is_allowed = |it: &BrokenReference| allowed.contains(&(&it.file_path, &it.symbol));
    diff.broken = broken.iter().filter(|it| !is_allowed(it)).cloned().collect();
    diff.doubtful = doubtful.difference(&broken).cloned().collect();
}

/// On the reference's line, or on the line above.
fn has_allow_comment(sides: &Sides<'_>, reference: &BrokenReference) -> bool {
    let text = sides.after.project.text(&reference.file_path).unwrap_or_default();
    let line = reference.line as usize;
    text.lines().take(line).skip(line.saturating_sub(2)).any(is_allowed_in)
}

/// One file in both trees.
struct FilePair<'a, 't> {
    sides: &'a Sides<'t>,
    diff: &'a Diff,
    old: FileId,
    new: FileId,
}

impl FilePair<'_, '_> {
    fn compare(
        &self,
        suspects: Vec<Reference>,
        Findings { broken, doubtful, redirected }: &mut Findings,
    ) {
        let after = &self.sides.after;
        let old_facts = self.sides.before.project.facts(self.old);
        let meanings = self.meanings(suspects);
        let by_spelling: FxHashMap<&str, &Meaning> =
            meanings.iter().map(|(spelling, meaning)| (spelling.as_str(), meaning)).collect();
        let by_user: FxHashMap<_, &Meaning> = meanings
            .iter()
            .map(|(spelling, meaning)| {
                ((meaning.user, manner(old_facts, &meaning.reference), spelling.as_str()), meaning)
            })
            .collect();

        // A symbol that moved to another file took its references along.
        let mut users: Vec<SymbolId> =
            meanings.iter().filter_map(|(_, meaning)| meaning.user).collect();
        users.retain(|user| user.file != self.new);
        users.extend(after.project.facts(self.new).indices().map(|index| self.new.symbol(index)));
        users.sort_unstable();
        users.dedup();
        for user in users {
            let facts = after.project.facts(user.file);
            for reference in facts.references_from(user.index) {
                let spelling = facts.spell_reference(reference);
                let own = by_user.get(&(Some(user), manner(facts, reference), spelling.as_str()));
                let alike = || {
                    by_spelling.get(spelling.as_str()).filter(|it| self.has_same_receiver(it, user))
                };
                let Some(meaning) = own.or_else(alike) else { continue };
                let targets = after.targets(user.file, reference);
                if self.is_broken(meaning, user.file, reference, &targets) {
                    broken.insert(self.broken(meaning, user.file, reference));
                } else if own.is_some() && self.is_redirected(meaning, &targets) {
                    let before = self.old.symbol(meaning.reference.from);
                    let is_use = reference.usage != Usage::Import;
                    if is_use && after.project.symbol(user).is_reported() {
                        redirected.push(Pair { before, after: user });
                    }
                } else if own.is_some() && self.is_doubtful(meaning, &targets) {
                    doubtful.insert(self.broken(meaning, user.file, reference));
                }
            }
        }
    }

    /// `self.total` in one class says nothing of `self.total` in another.
    fn has_same_receiver(&self, was: &Meaning, user: SymbolId) -> bool {
        let old = self.sides.before.project.facts(self.old);
        let new = self.sides.after.project.facts(user.file);
        !matches!(old.head(was.reference.expr), Expr::This | Expr::Super)
            || old.owner(was.reference.from).map(|at| old.name(at))
                == new.owner(user.index).map(|at| new.name(at))
    }

    fn meanings(&self, suspects: Vec<Reference>) -> Vec<(String, Meaning)> {
        let facts = self.sides.before.project.facts(self.old);
        let mut seen = FxHashSet::default();
        let distinct =
            suspects.into_iter().filter(|used| seen.insert(Reference { line: 0, ..*used }));
        let meanings = distinct.map(|reference| {
            let user = self.diff.successor(self.sides, self.old.symbol(reference.from));
            let targets = self.sides.before.targets(self.old, &reference);
            (facts.spell_reference(&reference), Meaning { reference, user, targets })
        });
        meanings.collect()
    }

    fn is_doubtful(&self, was: &Meaning, targets: &[Value]) -> bool {
        let mut meant = was.targets.iter().filter_map(Value::symbol);
        meant.any(|id| self.diff.successor(self.sides, id).is_none())
            && !targets.iter().any(|it| {
                it.is_in_project() || matches!(it, Value::External(name) if !name.is_empty())
            })
    }

    fn is_redirected(&self, was: &Meaning, targets: &[Value]) -> bool {
        let (before, after) = (&self.sides.before.project, &self.sides.after.project);
        let is_named = |project: &crate::project::Project<'_>, value: &Value| match value {
            Value::Symbol(id) => project.symbol(*id).is_reported(),
            Value::External(name) => !name.is_empty(),
            Value::Namespace(_) => was.reference.usage != Usage::Qualifier,
            _ => false,
        };
        let is_kept = |old: &Value| match old.symbol() {
            Some(id) => self
                .diff
                .successor(self.sides, id)
                .is_some_and(|id| targets.contains(&Value::Symbol(id))),
            None => targets.contains(old),
        };
        was.targets.iter().any(|old| is_named(before, old))
            && targets.iter().any(|new| is_named(after, new))
            && !was.targets.iter().any(is_kept)
            && !self.is_fallback(was)
            && !self.is_another_part(was, targets)
    }

    /// Any part of a reopened type stands for the whole.
    fn is_another_part(&self, was: &Meaning, targets: &[Value]) -> bool {
        let (before, after) = (&self.sides.before, &self.sides.after);
        let mut old = was.targets.iter().filter_map(Value::symbol);
        old.any(|old| {
            let mut new = targets.iter().filter_map(Value::symbol);
            before.is_open_type(old)
                && new.any(|new| after.qualified_name(new) == before.qualified_name(old))
        })
    }

    /// Falling back to an inherited member or another overload is the deletion's doing.
    fn is_fallback(&self, was: &Meaning) -> bool {
        let before = &self.sides.before.project;
        was.targets.iter().filter_map(Value::symbol).any(|id| {
            let owner = before.facts(id.file).owner(id.index);
            owner.is_some() && self.diff.successor(self.sides, id).is_none()
        })
    }

    fn broken(&self, was: &Meaning, file: FileId, reference: &Reference) -> BrokenReference {
        let before = &self.sides.before.project;
        let symbol = match was.targets.first() {
            Some(Value::Symbol(id)) => before.display_name(*id),
            Some(Value::File(module)) => before.path(*module).to_owned(),
            Some(Value::Folder(path)) => path.to_string(),
            _ => before.facts(self.old).spell(was.reference.expr),
        };
        let file_path = self.sides.after.project.path(file).to_owned();
        BrokenReference { file_path, line: reference.line, symbol }
    }
}

/// What, besides its spelling, can choose among a reference's targets.
fn manner(facts: &Facts, reference: &Reference) -> (Usage, Vec<String>) {
    let arguments = facts.arguments(reference).iter();
    (reference.usage_key(), arguments.map(|&argument| facts.spell(argument)).collect())
}

/// Imports, written in this very change, of a name that the change takes away.
fn new_uses_of_departed(
    sides: &Sides<'_>,
    files: &FileChanges,
    diff: &Diff,
) -> Vec<BrokenReference> {
    let (before, after) = (&sides.before.project, &sides.after);
    let departed = diff.deleted.iter().copied().chain(diff.moved.iter().map(|pair| pair.before));
    let top_level = departed.filter(|id| before.facts(id.file).owner(id.index).is_none());
    let mut names: FxHashSet<&str> = top_level.map(|id| before.name(id)).collect();
    names.remove(DEFAULT_EXPORT);
    let mut broken = Vec::new();
    for file in files.comparable.iter().filter_map(|change| change.after) {
        let facts = after.project.facts(file);
        for reference in &facts.references {
            let Some(name) = facts.last_name(reference.expr).filter(|name| names.contains(name))
            else {
                continue;
            };
            let is_imported = match facts[reference.expr] {
                Expr::Member(module, _) => matches!(facts[module], Expr::Module(_)),
                _ => after.imported_module(file, reference.expr).is_some(),
            };
            if is_imported && after.targets(file, reference)[..] == [Value::Missing] {
                let file_path = after.project.path(file).to_owned();
                broken.push(BrokenReference {
                    file_path,
                    line: reference.line,
                    symbol: name.into(),
                });
            }
        }
    }
    broken
}
