//! Finds the references that are worth resolving again, since most of a tree's cannot have changed.

use std::collections::{BTreeMap, BTreeSet};

use crate::diff::files::FileChanges;
use crate::diff::{Diff, Sides};
use crate::facts::{Binding, DEFAULT_EXPORT, Expr, Facts, Kind, Reach, Reference};
use crate::languages::ecmascript;
use crate::languages::prelude::Mention;
use crate::paths;
use crate::project::{FileId, SymbolId};
use crate::resolve::Resolver;

/// The references of the earlier tree whose meaning may have changed, by file.
type Suspects = BTreeMap<FileId, Vec<Reference>>;

pub(super) fn suspects(sides: &Sides<'_>, files: &FileChanges, diff: &Diff) -> Suspects {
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
pub(super) fn imports(facts: &Facts) -> BTreeSet<String> {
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
