//! Languages that share declarations by including headers: what a file sees, and how a prototype
//! leads to its definition.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Resolver, Value, as_values};
use crate::facts::{Expr, Kind};
use crate::paths;
use crate::project::{FileId, SymbolId};

impl Resolver<'_> {
    /// Whether `file` is `from`, or is included by it through any number of headers.
    pub(super) fn sees(&self, from: FileId, file: FileId) -> bool {
        from == file
            || self
                .included
                .get(from, Rc::default, || Rc::new(self.all_included(from)))
                .contains(&file)
    }

    fn all_included(&self, from: FileId) -> FxHashSet<FileId> {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![from]);
        while let Some(file) = pending.pop() {
            let facts = self.project.facts(file);
            for wildcard in &facts.wildcards {
                if let Expr::Module(specifier) = facts[wildcard.target]
                    && let Value::File(header) = self.locate(file, specifier)
                    && seen.insert(header)
                {
                    pending.push(header);
                }
            }
        }
        seen
    }

    /// The definitions of a prototype. Among several, those that belong with its header win.
    pub(crate) fn definitions_of(&self, prototype: SymbolId) -> Vec<SymbolId> {
        let mut found = self.namesakes(prototype);
        found.retain(|&id| !self.project.symbol(id).is_prototype);
        let mut narrow = |is_better: &dyn Fn(SymbolId) -> bool| {
            if found.iter().any(|&id| is_better(id)) {
                found.retain(|&id| is_better(id));
            }
        };
        let signature =
            |id: SymbolId| &self.project.facts(id.file)[self.project.symbol(id).signature];
        let stem = |id: SymbolId| paths::stem(self.project.path(id.file));
        narrow(&|id| signature(id) == signature(prototype));
        narrow(&|id| stem(id) == stem(prototype));
        self.nearest(prototype.file, as_values(found)).iter().filter_map(Value::symbol).collect()
    }

    /// Whether a function can be called with `count` arguments. Its prototype holds its defaults.
    pub(super) fn takes(&self, id: SymbolId, count: u8) -> bool {
        let (fewest, most) = self.project.symbol(id).arity;
        let has_defaults = |other: SymbolId| {
            let other = self.project.symbol(other);
            other.is_prototype && other.arity.1 == most && other.arity.0 <= count
        };
        count <= most
            && (fewest <= count
                || self.scoping(id.file).wildcards_first
                    && self.namesakes(id).into_iter().any(has_defaults))
    }

    /// The declarations and definitions of `id`'s name in its class or namespace.
    fn namesakes(&self, id: SymbolId) -> Vec<SymbolId> {
        let (name, parent) = (self.project.name(id), self.project.parent(id));
        if self.project.symbol(parent).kind.has_members() {
            let classes = self.this(parent);
            let parts =
                classes.iter().filter_map(Value::symbol).flat_map(|class| self.parts(class));
            let named = parts.flat_map(|part| {
                let facts = self.project.facts(part.file);
                let members = facts
                    .named(name)
                    .iter()
                    .filter(move |&&at| facts.symbol(at).parent == part.index);
                members.map(move |&at| part.file.symbol(at))
            });
            return named.collect();
        }
        let mut found = self.in_namespace(id.file, &self.namespace(parent), name);
        if self.project.symbol(parent).kind == Kind::Namespace {
            // `void shop::total() {…}` is written as a method would be.
            let namespace = Value::Foreign(self.project.name(parent).into());
            found.extend(self.added_members(id.file, &namespace, name));
        }
        found
    }
}
