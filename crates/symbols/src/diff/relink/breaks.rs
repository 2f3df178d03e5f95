//! Decides whether a reference that used to resolve will now fail. The merge gate stops for this.

use super::suspects::imports;
use super::{FilePair, Meaning};
use crate::diff::orphans::is_orphaned;
use crate::diff::smart_pointers::may_be_of_pointer;
use crate::diff::stand_ins::{is_built_in, is_stand_in, may_be_inherited, may_be_supplied};
use crate::facts::{DEFAULT_EXPORT, Expr, ExprId, Facts, Kind, Reach, Reference, Usage};
use crate::paths;
use crate::project::{FileId, SymbolId};
use crate::resolve::Value;

impl FilePair<'_, '_> {
    pub(super) fn is_broken(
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
        if self.is_left_to_subclasses(file, reference)
            || self.may_be_harmless(file, reference)
            || may_be_of_pointer(after, (file, reference))
        {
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
}

/// The import that supplies the first name of `expr`, as text.
fn import_of(facts: &Facts, expr: ExprId) -> Option<String> {
    let Expr::Name(name) = facts.head(expr) else { return None };
    let mut bindings = facts.bindings_named(&facts[name]).iter();
    bindings
        .find(|binding| binding.reach != Reach::Outside)
        .map(|binding| facts.spell(binding.target))
}
