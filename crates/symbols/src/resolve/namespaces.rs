//! Packages and namespaces that span files.

use std::rc::Rc;

use smallvec::smallvec;

use super::declarations::Sought;
use super::{Resolver, Value, Values, as_values};
use crate::facts::{Expr, Kind, Visibility};
use crate::languages::prelude::Mention;
use crate::paths;
use crate::project::{FileId, SymbolId};

impl Resolver<'_> {
    /// The qualified name of the namespace that `scope` is, or lies in.
    pub(super) fn namespace(&self, scope: SymbolId) -> String {
        let declared =
            self.project.facts(scope.file).path_to(scope.index, |kind| kind == Kind::Namespace);
        qualify(self.package(scope.file).as_deref().unwrap_or_default(), &declared)
    }

    /// Equal for the parts of one open type, and for copies of one symbol in a monorepo.
    pub(crate) fn qualified_name(&self, id: SymbolId) -> String {
        let declared = self.project.facts(id.file).path_to(id.index, |_| true);
        qualify(self.package(id.file).as_deref().unwrap_or_default(), &declared)
    }

    /// Whether other files can declare `id` again, to add to it.
    pub(crate) fn is_open_type(&self, id: SymbolId) -> bool {
        let scoping = self.scoping(id.file);
        scoping.open_types
            && scoping.shared_namespaces
            && self.project.symbol(id).kind.has_members()
    }

    /// Whether `id` is a part of an open type that this tree declares too. It belongs to `other`.
    pub(crate) fn declares_type_of(&self, other: &Resolver<'_>, id: SymbolId) -> bool {
        if !other.is_open_type(id) {
            return false;
        }
        let name = other.project.name(id);
        let files = self.declaring(other.project.language(id.file), other.part_of(id));
        let qualified_name = other.qualified_name(id);
        files.iter().any(|&file| {
            self.symbols_named(&[file], name).any(|part| {
                self.project.symbol(part).is_reported()
                    && self.qualified_name(part) == qualified_name
            })
        })
    }

    fn package(&self, file: FileId) -> Option<Rc<str>> {
        self.packages.get(
            file,
            || None,
            || {
                let language = self.project.language(file)?;
                language.package_of(self.project.path(file), &self.project).map(Rc::from)
            },
        )
    }

    pub(super) fn namespace_member(&self, from: FileId, namespace: &str, name: &str) -> Values {
        let mut members = self.in_namespace(from, namespace, name);
        if members.is_empty() {
            // It may be a type that the project only extends.
            let last = namespace.rsplit('.').next().unwrap_or_default();
            members = self.added_members(from, &Value::Foreign(last.into()), name);
        }
        if members.is_empty() {
            return smallvec![Value::Namespace(qualify(namespace, name).into())];
        }
        as_values(members)
    }

    /// Where namespaces nest, `b.name` in `a` can mean `a.b.name`.
    pub(super) fn in_relative_namespace(&self, at: SymbolId, object: &Value, name: &str) -> Values {
        let (Value::Unbound(relative) | Value::Namespace(relative)) = object else {
            return Values::new();
        };
        if relative.is_empty() || !self.scoping(at.file).nested_namespaces {
            return Values::new();
        }
        let own = self.namespace(at);
        let levels =
            std::iter::successors(Some(own.as_str()), |level| Some(level.rsplit_once('.')?.0));
        let mut found =
            levels.map(|level| self.in_namespace(at.file, &qualify(level, relative), name));
        as_values(found.find(|members| !members.is_empty()).unwrap_or_default())
    }

    /// Whether any file of `from`'s family opens this namespace.
    pub(crate) fn declares_namespace(&self, from: FileId, namespace: &str) -> bool {
        let last = namespace.rsplit('.').next().unwrap_or_default();
        let files = self.project.mentioning(self.family(from), &Mention::Text(namespace.into()));
        self.symbols_named(&files, last).any(|id| {
            self.project.symbol(id).kind == Kind::Namespace && self.namespace(id) == namespace
        })
    }

    /// The symbols called `name` that any file of `from`'s family declares in `namespace`.
    pub(super) fn in_namespace(&self, from: FileId, namespace: &str, name: &str) -> Vec<SymbolId> {
        let family = self.family(from);
        let mut members =
            self.namespace_members.get((family, namespace.into(), name.into()), Vec::new, || {
                let is_by_place = self.package(from).is_some();
                let mentioned = if is_by_place { name } else { &qualify(namespace, name) };
                let folder = self
                    .package_folder(from)
                    .map(|_| paths::parent(namespace).trim_start_matches('/'));
                let mut files = self.declaring(
                    self.project.language(from),
                    Sought { mentioned, declared: name, folder },
                );
                files.retain(|&file| {
                    self.package(file).is_none_or(|package| namespace.starts_with(&*package))
                });
                let is_member = |&id: &SymbolId| {
                    let (symbol, parent) = (self.project.symbol(id), self.project.parent(id));
                    matches!(self.project.symbol(parent).kind, Kind::File | Kind::Namespace)
                        && !matches!(symbol.kind, Kind::Namespace | Kind::Extension | Kind::Block)
                        && symbol.visibility != Visibility::File
                        && self.namespace(parent) == namespace
                };
                self.symbols_named(&files, name).filter(is_member).collect()
            });
        members.retain(|&id| {
            self.project.symbol(id).visibility != Visibility::Importers || self.sees(from, id.file)
        });
        members
    }

    /// Where several programs in one tree declare the same name, keeps the one nearest to `from`.
    pub(super) fn nearest(&self, from: FileId, mut values: Values) -> Values {
        if values.len() < 2 || !self.scoping(from).shared_namespaces {
            return values;
        }
        let rank = |value: &Value| {
            let id = value.symbol()?;
            let (facts, symbol) = (self.project.facts(id.file), self.project.symbol(id));
            let identity = (self.qualified_name(id), &facts[symbol.signature], symbol.is_prototype);
            let depth = paths::shared_depth(self.project.path(from), self.project.path(id.file));
            Some((identity, (id.file == from, self.includes(from, id.file), depth)))
        };
        let ranks: Vec<_> = values.iter().map(rank).collect();
        let mut best = rustc_hash::FxHashMap::default();
        for (identity, closeness) in ranks.iter().flatten() {
            let best = best.entry(identity).or_insert(closeness);
            *best = closeness.max(best);
        }
        let mut is_best = ranks.iter().map(|rank| {
            rank.as_ref().is_none_or(|(identity, closeness)| best[identity] == closeness)
        });
        values.retain(|_| is_best.next().unwrap_or(true));
        values
    }

    /// Whether `from` itself includes or requires `file`.
    pub(crate) fn includes(&self, from: FileId, file: FileId) -> bool {
        let facts = self.project.facts(from);
        facts.wildcards.iter().any(|wildcard| match facts[wildcard.target] {
            Expr::Module(specifier) => self.locate(from, specifier) == Value::File(file),
            _ => false,
        })
    }
}

fn qualify(namespace: &str, name: &str) -> String {
    let separator = if namespace.is_empty() || name.is_empty() { "" } else { "." };
    [namespace, separator, name].concat()
}
