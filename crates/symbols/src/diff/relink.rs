//! References that read the same in both trees and lead somewhere else: to nothing, which breaks
//! them, or to another symbol, which modifies their user.

use std::collections::{BTreeMap, BTreeSet};

use changegraph_hazards::is_allowed_in;
use rustc_hash::{FxHashMap, FxHashSet};

use super::autoload::unloadable_uses;
use super::doubts::unlinked_uses;
use super::enum_cases::uses_of_lost_cases;
use super::files::FileChanges;
use super::orphans::is_orphaned;
use super::stand_ins::{is_built_in, is_stand_in, may_be_inherited, may_be_supplied};
use super::{Diff, Pair, Sides};
use crate::facts::{Binding, DEFAULT_EXPORT, Expr, ExprId, Facts, Kind, Reach, Reference, Usage};
use crate::languages::ecmascript;
use crate::languages::prelude::Mention;
use crate::paths;
use crate::project::{FileId, SymbolId};
use crate::report::BrokenReference;
use crate::resolve::{Resolver, Value, Values};

/// The references of the earlier tree whose meaning may have changed, by file.
type Suspects = BTreeMap<FileId, Vec<Reference>>;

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

fn suspects(sides: &Sides<'_>, files: &FileChanges, diff: &Diff) -> Suspects {
    let before = &sides.before;
    let mut suspects = Suspects::new();
    let mut unsettled = diff.deleted.clone();
    unsettled.extend(diff.moved.iter().map(|pair| pair.before));
    let reshaped = diff.modified.iter().filter(|pair| {
        let (old, new) =
            (before.project.symbol(pair.before), sides.after.project.symbol(pair.after));
        (old.visibility, old.arity) != (new.visibility, new.arity)
            || before.project.facts(pair.before.file)[old.signature]
                != sides.after.project.facts(pair.after.file)[new.signature]
            || pair.has_moved(sides)
    });
    unsettled.extend(reshaped.map(|pair| pair.before));
    for pair in &diff.modified {
        let facts = before.project.facts(pair.before.file);
        let fields =
            facts.children(pair.before.index).filter(|&at| facts.symbol(at).kind == Kind::Field);
        let fields = fields.map(|at| pair.before.file.symbol(at));
        unsettled.extend(fields.filter(|&field| diff.successor(sides, field).is_none()));
    }

    for change in &files.comparable {
        let Some(old) = change.before else { continue };
        let facts = before.project.facts(old);
        let kept = change.after.map(|new| imports(sides.after.project.facts(new)));
        if kept.as_ref() == Some(&imports(facts)) {
            continue;
        }
        if diff.file_successor(sides, old).is_some() {
            suspects.entry(old).or_default().extend(&facts.references);
        }
        unsettled.extend(dropped_exports(before, old, &kept.unwrap_or_default()));
        if change.after.is_none() {
            for importer in before.importers(old) {
                suspects.entry(importer).or_default();
            }
        }
    }
    // A bundler also imports styles, images and data.
    let assets = files
        .unanalyzed
        .iter()
        .map(|it| &it.file_path)
        .filter(|it| !sides.after.project.exists(it));
    for mention in assets.map(|path| Mention::Text(paths::file_name(path).to_owned())) {
        for importer in before.project.mentioning(ecmascript::FAMILY, &mention) {
            let defaults = before.project.facts(importer).references_ending_in(DEFAULT_EXPORT);
            suspects.entry(importer).or_default().extend(defaults);
        }
    }
    // What moved to another file now sees that file's imports.
    for pair in &diff.moved {
        let references = before.project.facts(pair.before.file).references_from(pair.before.index);
        suspects.entry(pair.before.file).or_default().extend(references);
    }

    unsettled.sort_unstable();
    unsettled.dedup();
    before.prefetch_callers(&unsettled);
    for used in unsettled.into_iter().flat_map(|id| before.direct_callers(id).uses) {
        suspects.entry(used.file).or_default().push(used.reference);
    }
    before.project.prefetch(suspects.keys().copied());
    for (&file, references) in &mut suspects {
        let facts = before.project.facts(file);
        let modules =
            facts.references.iter().filter(|used| matches!(facts[used.expr], Expr::Module(_)));
        references.extend(modules);
    }
    suspects
}

/// Everything but a file's symbols that decides what its names mean, as text.
fn imports(facts: &Facts) -> BTreeSet<String> {
    let bindings = facts.bindings.iter().map(|binding| spell_binding(facts, binding));
    let wildcards = facts.wildcards.iter().map(|wildcard| facts.spell(wildcard.target));
    let namespaces = facts.indices().filter(|&index| facts.symbol(index).kind == Kind::Namespace);
    bindings.chain(wildcards).chain(namespaces.map(|index| facts.name(index).to_owned())).collect()
}

fn spell_binding(facts: &Facts, binding: &Binding) -> String {
    format!("{} = {} {:?}", &facts[binding.name], facts.spell(binding.target), binding.reach)
}

/// The symbols that `file` passed on to its importers by an export that is not among `kept`.
fn dropped_exports(before: &Resolver<'_>, file: FileId, kept: &BTreeSet<String>) -> Vec<SymbolId> {
    let facts = before.project.facts(file);
    let bindings = facts.bindings.iter().filter(|binding| {
        binding.reach != Reach::Inside && !kept.contains(&spell_binding(facts, binding))
    });
    let named =
        bindings.flat_map(|binding| before.evaluate(file.symbol(binding.scope), binding.target));
    let mut symbols: Vec<SymbolId> = named.filter_map(|value| value.symbol()).collect();

    let wildcards = facts.wildcards.iter().filter(|wildcard| {
        wildcard.reach != Reach::Inside && !kept.contains(&facts.spell(wildcard.target))
    });
    for source in
        wildcards.flat_map(|wildcard| before.evaluate(file.symbol(wildcard.scope), wildcard.target))
    {
        symbols.extend(before.exports_of(source));
    }
    symbols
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

    fn is_broken(
        &self,
        was: &Meaning,
        file: FileId,
        reference: &Reference,
        targets: &[Value],
    ) -> bool {
        let (before, after) = (&self.sides.before, &self.sides.after);
        let is_symbol = |value: &Value| {
            value.symbol().is_none_or(|id| before.project.symbol(id).kind != Kind::Field)
        };
        if targets.is_empty()
            || !was.targets.iter().any(|old| old.is_in_project() && is_symbol(old))
        {
            return false;
        }
        if was
            .targets
            .iter()
            .filter_map(Value::symbol)
            .any(|id| before.overrides_outside(id) || may_be_supplied(self.sides, id))
        {
            return false;
        }
        if self.is_left_to_subclasses(file, reference) || self.may_be_harmless(file, reference) {
            return false;
        }
        if !targets.iter().any(Value::is_in_project) && self.is_orphaned(was, file, reference) {
            return true;
        }
        if after.misses_every_overload(file, reference, targets) {
            return !before.misses_every_overload(self.old, &was.reference, &was.targets);
        }
        let (old_facts, new_facts) = (before.project.facts(self.old), after.project.facts(file));
        let import = import_of(new_facts, reference.expr);
        let is_same_import = import.is_none() || import == import_of(old_facts, was.reference.expr);
        let stood_in = || {
            was.targets.iter().filter_map(Value::symbol).any(|id| is_stand_in(&before.project, id))
        };
        let leads_nowhere = targets.iter().all(|target| match target {
            Value::Missing => true,
            Value::Symbol(new) => {
                was.targets.iter().all(|old| self.is_unloaded_namesake(old, file, *new))
            }
            Value::Unbound(_) => {
                let mut old = was.targets.iter().filter_map(Value::symbol);
                !self.gained_outside_wildcard(file) && !old.any(|id| is_built_in(&before.project, id))
            }
            // A default import falls back to the module, which only CommonJS allows.
            Value::File(module) => {
                let is_es_module = || {
                    let text = after.project.text(after.project.path(*module)).unwrap_or_default();
                    text.lines().any(|line| line.starts_with("export ")) && !text.contains("export default")
                };
                new_facts.last_name(reference.expr) == Some(DEFAULT_EXPORT)
                    && was.targets.iter().all(|old| old.symbol().is_some())
                    && is_es_module()
            }
            Value::Namespace(_) => is_same_import && !self.gained_outside_wildcard(file),
            // An absolute import of a module that is gone looks like an import of a dependency.
            Value::External(_) => {
                is_same_import
                    && matches!(
                        after.imported_module(file, reference.expr),
                        Some(Value::External(_))
                    )
                    && before.imported_module(self.old, was.reference.expr).is_some_and(|old| {
                        // If the file is still there, it was only a namesake of the dependency.
                        let is_kept = matches!(old, Value::File(id) if after.project.exists(before.project.path(id)));
                        (old.is_in_project() && !is_kept) || matches!(old, Value::Namespace(_))
                    })
            }
            _ => false,
        });
        leads_nowhere && !stood_in() && !may_be_inherited(after, (file, reference))
    }

    fn is_doubtful(&self, was: &Meaning, targets: &[Value]) -> bool {
        let mut meant = was.targets.iter().filter_map(Value::symbol);
        meant.any(|id| self.diff.successor(self.sides, id).is_none())
            && !targets.iter().any(|it| {
                it.is_in_project() || matches!(it, Value::External(name) if !name.is_empty())
            })
    }

    /// An import that only makes an alias fails when that is used. In options such as Vue's
    /// `methods`, `this` is not the object in which it is written.
    fn may_be_harmless(&self, file: FileId, reference: &Reference) -> bool {
        let project = &self.sides.after.project;
        let facts = project.facts(file);
        let is_unused_alias = || {
            let mut uses = facts
                .last_name(reference.expr)
                .into_iter()
                .flat_map(|it| facts.references_ending_in(it));
            project.language(file).is_some_and(|it| it.scoping().imports_load_nothing)
                && uses.all(|it| it.usage == Usage::Import)
        };
        let objects =
            facts.outward(reference.from).filter(|&at| facts.symbol(at).kind == Kind::Object);
        (reference.usage == Usage::Import && is_unused_alias())
            || (facts.head(reference.expr) == Expr::This && objects.count() > 1)
    }

    /// In Python, Ruby or JavaScript, a base class may call what the change moved to its subclasses.
    fn is_left_to_subclasses(&self, file: FileId, reference: &Reference) -> bool {
        let (after, facts) = (&self.sides.after, self.sides.after.project.facts(file));
        let (Expr::Member(object, name), Some(base)) =
            (facts[reference.expr], facts.owner(reference.from))
        else {
            return false;
        };
        let is_dynamic =
            matches!(paths::extension(after.project.path(file)), "py" | "rb" | "js" | "php");
        let pairs = self.diff.moved.iter().chain(&self.diff.modified).map(|pair| &pair.after);
        let mut members = self
            .diff
            .added
            .iter()
            .chain(pairs)
            .filter(|&&id| after.project.name(id) == &facts[name]);
        is_dynamic
            && facts[object] == Expr::This
            && members.any(|&id| {
                after
                    .lineage(&[Value::Symbol(after.project.parent(id))])
                    .contains(&Value::Symbol(file.symbol(base)))
            })
    }

    /// Whether `file` has lost what it required, and only a file that it does not load has the name.
    fn is_unloaded_namesake(&self, old: &Value, file: FileId, new: SymbolId) -> bool {
        let (before, after) = (&self.sides.before, &self.sides.after);
        old.symbol().is_some_and(|old| {
            self.diff.successor(self.sides, old).is_none()
                && before.includes(self.old, old.file)
                && !before.is_open_type(old)
                && before.qualified_name(old) == after.qualified_name(new)
                && new.file != file
                && !after.includes(file, new.file)
                && !self.diff.added.contains(&new)
        })
    }

    fn is_orphaned(&self, was: &Meaning, file: FileId, reference: &Reference) -> bool {
        let (before, after) = (&self.sides.before, &self.sides.after);
        let gained_import = || {
            !imports(after.project.facts(file)).is_subset(&imports(before.project.facts(self.old)))
        };
        let sites = ((self.old, &was.reference), (file, reference));
        !before.misses_every_overload(self.old, &was.reference, &was.targets)
            && was.targets.iter().all(|target| {
                target
                    .symbol()
                    .is_some_and(|id| is_orphaned(self.sides, self.diff, id, sites, gained_import))
            })
    }

    /// A new wildcard import of a dependency may supply any name.
    fn gained_outside_wildcard(&self, file: FileId) -> bool {
        let (old, after) = (self.sides.before.project.facts(self.old), &self.sides.after);
        let new = after.project.facts(file);
        new.wildcards.iter().any(|wildcard| {
            let spelling = new.spell(wildcard.target);
            let targets = || after.evaluate(file.symbol(wildcard.scope), wildcard.target);
            !old.wildcards.iter().any(|earlier| old.spell(earlier.target) == spelling)
                && targets().iter().any(|target| match target {
                    Value::Namespace(name) => !after.declares_namespace(file, name),
                    _ => matches!(target, Value::External(_)),
                })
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

/// The import that supplies the first name of `expr`, as text.
fn import_of(facts: &Facts, expr: ExprId) -> Option<String> {
    let Expr::Name(name) = facts.head(expr) else { return None };
    let mut bindings = facts.bindings_named(&facts[name]).iter();
    bindings
        .find(|binding| binding.reach != Reach::Outside)
        .map(|binding| facts.spell(binding.target))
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
