//! What a file offers to those that import it.

use rustc_hash::FxHashSet;
use smallvec::smallvec;

use super::wildcards::Wildcards;
use super::{Resolver, Value, Values, as_values, each, is_found};
use crate::facts::{
    DEFAULT_EXPORT, Expr, ExprId, FILE_SYMBOL, Kind, Reach, Text, Visibility, WHOLE_EXPORT,
};
use crate::languages::prelude::Target;
use crate::project::{FileId, SymbolId};

impl Resolver<'_> {
    pub(crate) fn locate(&self, from: FileId, specifier: Text) -> Value {
        self.located.get(
            (from, specifier),
            || Value::Unknown,
            || {
                let specifier = &self.project.facts(from)[specifier];
                let Some(language) = self.project.language(from) else { return Value::Unknown };
                let target = language.locate(specifier, self.project.path(from), &self.project);
                self.value_at(from, target, language.outside_name(specifier))
            },
        )
    }

    pub(super) fn value_at(&self, from: FileId, target: Target, spelling: &str) -> Value {
        let file = |path: &str| self.project.find(path).map_or(Value::Missing, Value::File);
        match target {
            Target::File(path) => file(&path),
            Target::Inside(path, names) => names.iter().fold(file(&path), |outer, name| {
                self.member(from, &outer, name).into_iter().next().unwrap_or(Value::Unknown)
            }),
            Target::Folder(path) => Value::Folder(path.into()),
            Target::Namespace(name) => Value::Namespace(name.into()),
            Target::External | Target::Dependency => Value::External(spelling.into()),
            Target::Missing => Value::Missing,
        }
    }

    /// The module that `expr` is reached through, if it starts with an imported name.
    pub(crate) fn imported_module(&self, file: FileId, expr: ExprId) -> Option<Value> {
        let facts = self.project.facts(file);
        let head = match facts.head(expr) {
            Expr::Name(name) => {
                let mut bindings = facts.bindings_named(&facts[name]).iter();
                facts.head(bindings.find(|binding| binding.reach != Reach::Outside)?.target)
            }
            head => head,
        };
        if let Expr::Module(specifier) = head { Some(self.locate(file, specifier)) } else { None }
    }

    pub(super) fn file_member(&self, from: FileId, file: FileId, name: &str) -> Values {
        let Ok(facts) = self.project.parsed(file) else {
            // A bundler gives a style sheet or an image as the default export.
            let is_asset = name == DEFAULT_EXPORT && self.project.language(file).is_none();
            return smallvec![if is_asset { Value::File(file) } else { Value::Unknown }];
        };
        let own = self.exported_by(file.top_level(), name);
        if !own.is_empty() {
            return own;
        }
        let whole = self.bound_in(file.top_level(), WHOLE_EXPORT, Reach::Inside);
        if name == DEFAULT_EXPORT {
            // Without a default export, a default import is the module itself.
            let is_commonjs = !whole.is_empty();
            return if is_commonjs { whole } else { smallvec![Value::File(file)] };
        }
        let passed_on = self.passed_on.get(
            (file, name.into()),
            || smallvec![Value::Missing],
            || self.through_wildcards(file, Wildcards::Of(file.top_level(), Reach::Inside), name),
        );
        if is_found(&passed_on) {
            return passed_on;
        }
        if let Some(submodule) = self.submodule(from, self.project.path(file), name) {
            return smallvec![submodule];
        }
        if !whole.is_empty() {
            return self.deeper(|| each(whole, |value| self.member(from, &value, name)));
        }
        if facts.may_have_lost(name) { smallvec![Value::Unknown] } else { passed_on }
    }

    pub(super) fn submodule(&self, from: FileId, parent: &str, name: &str) -> Option<Value> {
        let target = self.project.language(from)?.submodule(parent, name, &self.project)?;
        Some(self.value_at(from, target, name))
    }

    /// What a module is when it is called or constructed.
    pub(super) fn whole_export(&self, file: FileId) -> Values {
        let values = self.bound_in(file.top_level(), WHOLE_EXPORT, Reach::Inside);
        if values.is_empty() { smallvec![Value::Unknown] } else { values }
    }

    /// What a file or an inline module declares or re-exports by name.
    pub(super) fn exported_by(&self, scope: SymbolId, name: &str) -> Values {
        let is_file = self.project.symbol(scope).kind == Kind::File;
        let mut declared = self.declared_in(scope, name);
        declared.retain(|&id| {
            let visibility = self.project.symbol(id).visibility;
            !is_file || !matches!(visibility, Visibility::File | Visibility::Aliased)
        });
        each([as_values(declared), self.bound_in(scope, name, Reach::Inside)], |values| values)
    }

    /// Every symbol that a wildcard import of `source` brings in from files.
    pub(crate) fn exports_of(&self, source: Value) -> Vec<SymbolId> {
        let (mut pending, mut seen, mut symbols) = (vec![source], FxHashSet::default(), Vec::new());
        while let Some(source) = pending.pop() {
            let Value::File(file) = source else { continue };
            let Some(facts) = self.project.parsed(file).ok().filter(|_| seen.insert(file)) else {
                continue;
            };
            let declared = facts.children(FILE_SYMBOL).map(|index| facts.name(index));
            for name in declared.chain(facts.bindings.iter().map(|binding| &facts[binding.name])) {
                symbols.extend(
                    self.exported_by(file.top_level(), name).iter().filter_map(Value::symbol),
                );
            }
            pending.extend(self.wildcards_of(file.top_level(), Reach::Inside));
        }
        let defined = |id: SymbolId| match self.project.symbol(id).is_prototype {
            true => self.definitions_of(id),
            false => vec![id],
        };
        symbols.into_iter().flat_map(defined).collect()
    }
}
