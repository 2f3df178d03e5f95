//! Functions that are declared apart from a type and called like its members.

use super::declarations::Sought;
use super::overloads::primitive;
use super::{Resolver, Value, Values, as_values, each};
use crate::facts::{Kind, Reach};
use crate::languages::prelude::ExtensionFunctions;
use crate::project::SymbolId;

impl Resolver<'_> {
    /// The extension functions that `object.name` can mean at `at`.
    pub(super) fn extensions(&self, at: SymbolId, objects: &[Value], name: &str) -> Values {
        let candidates = match self.scoping(at.file).extension_functions {
            ExtensionFunctions::None => return Values::new(),
            ExtensionFunctions::TopLevel => self.extensions_by_name(at, name),
            ExtensionFunctions::InStaticClasses => self.extensions_by_namespace(at, name),
        };
        if candidates.is_empty() {
            return Values::new();
        }
        let types = self.types_of(objects);
        let lineage = self.lineage(&types);
        let extends = |id: SymbolId, class: &Value| self.receiver_of(id).contains(class);
        if let Some(class) =
            lineage.iter().find(|class| candidates.iter().any(|&id| extends(id, class)))
        {
            return as_values(candidates.into_iter().filter(|&id| extends(id, class)));
        }
        // An import of this very name says what an unknown receiver would leave open.
        let is_imported = !self.project.facts(at.file).bindings_named(name).is_empty();
        let may_fit = |&id: &SymbolId| {
            let receivers = self.receiver_of(id);
            receivers
                .iter()
                .any(|receiver| types.iter().any(|class| may_extend(class, receiver, is_imported)))
        };
        as_values(candidates.into_iter().filter(may_fit))
    }

    /// The type that an extension function extends.
    pub(super) fn receiver_of(&self, id: SymbolId) -> Values {
        let receiver = self.project.symbol(id).receiver;
        let named = receiver.map(|receiver| self.evaluate(self.project.parent(id), receiver));
        self.types_of(&named.unwrap_or_default())
    }

    /// Whether `this`, and a bare member, inside `id` are its receiver's.
    pub(super) fn lends_receiver(&self, id: SymbolId) -> bool {
        self.project.symbol(id).receiver.is_some()
            && self.scoping(id.file).extension_functions == ExtensionFunctions::TopLevel
    }

    fn extensions_by_name(&self, at: SymbolId, name: &str) -> Vec<SymbolId> {
        let scopes =
            self.project.facts(at.file).outward(at.index).map(|index| at.file.symbol(index));
        // A member of the same name does not hide an extension, so every scope is asked.
        let visible = each(scopes, |scope| self.lookup(scope, name, false));
        let visible = self.nearest(at.file, visible).into_iter().filter_map(|value| value.symbol());
        visible.filter(|&id| self.project.symbol(id).receiver.is_some()).collect()
    }

    fn extensions_by_namespace(&self, at: SymbolId, name: &str) -> Vec<SymbolId> {
        let family = self.family(at.file);
        let declared = self.extension_methods.get((family, name.into()), Vec::new, || {
            let sought =
                Sought { mentioned: &format!("this {name}"), declared: name, folder: None };
            let files = self.declaring(self.project.language(at.file), sought);
            let named = self.symbols_named(&files, name);
            named.filter(|&id| self.project.symbol(id).receiver.is_some()).collect()
        });
        if declared.is_empty() {
            return declared;
        }
        let mut imported = self.implicit_imports(at.file);
        for source in imported.clone() {
            if let Value::File(file) = source {
                imported.extend(self.wildcards_of(file.top_level(), Reach::Inside));
            }
        }
        for scope in
            self.project.facts(at.file).outward(at.index).map(|index| at.file.symbol(index))
        {
            imported.extend(self.wildcards_of(scope, Reach::Outside));
            if matches!(self.project.symbol(scope).kind, Kind::File | Kind::Namespace) {
                imported.push(Value::Namespace(self.namespace(scope).into()));
            }
        }
        let is_visible = |&id: &SymbolId| {
            imported.contains(&Value::Namespace(self.namespace(id).into()))
                || imported.contains(&Value::Symbol(self.project.parent(id)))
        };
        let visible = self.nearest(at.file, as_values(declared.into_iter().filter(is_visible)));
        visible.iter().filter_map(Value::symbol).collect()
    }
}

/// Whether `class` may be a `receiver`, though the project does not say so. How outside types
/// relate to each other cannot be known, and a type parameter looks like one of them.
fn may_extend(class: &Value, receiver: &Value, is_imported: bool) -> bool {
    match (class, receiver) {
        (Value::Foreign(own), Value::Foreign(name))
            if !own.is_empty() && primitive(receiver).is_some() =>
        {
            own.eq_ignore_ascii_case(name)
        }
        (_, Value::Foreign(_)) => true,
        (Value::Symbol(_) | Value::Foreign(_), _) => false,
        _ => is_imported,
    }
}
