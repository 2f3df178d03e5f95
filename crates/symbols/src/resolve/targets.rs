//! Narrows what a reference could mean by how it is used.

use smallvec::smallvec;

use super::{Resolver, Value, Values, as_values, each, is_found};
use crate::facts::{Expr, Kind, Reference, Usage};
use crate::languages::prelude::Mention;
use crate::project::{FileId, SymbolId};

impl Resolver<'_> {
    /// What a reference in `file` points at.
    pub(crate) fn targets(&self, file: FileId, reference: &Reference) -> Values {
        let values = self.evaluate(file.symbol(reference.from), reference.expr);
        let mut values = each(values, |value| self.definition(value, reference.usage));
        if self.scoping(file).functions_apart {
            values = self.suited_to(reference.usage, values);
        }
        if let Usage::Call(arguments) = reference.usage {
            let is_chained =
                matches!(self.project.facts(file)[reference.expr], Expr::This | Expr::Super);
            values = self.called(file, values, arguments);
            if is_chained {
                values.retain(|value| self.kind_of(value) == Some(Kind::Constructor));
            }
        } else if reference.usage != Usage::Import && self.scoping(file).overloads {
            self.prefer(&mut values, |kind| !kind.is_callable());
            // An extension function is called or referred to with `::`, and never read by name.
            let is_bare = matches!(self.project.facts(file)[reference.expr], Expr::Name(_));
            let is_extension =
                |id| self.lends_receiver(id) && self.project.symbol(id).kind.is_callable();
            values.retain(|value| !(is_bare && value.symbol().is_some_and(is_extension)));
        }
        if let Some(form) = reference.call_form {
            values = self.accepting(file, values, &self.project.facts(file)[form]);
        }
        match reference.usage {
            Usage::Call(_) => self.best_overloads(file, reference, values),
            _ => values,
        }
    }

    /// Drops the functions that a call of this form cannot mean. Where the form is no part of a
    /// function's name, it only chooses among several.
    fn accepting(&self, file: FileId, mut values: Values, call_form: &str) -> Values {
        let Some(language) = self.project.language(file) else { return values };
        let fits = |value: &Value| {
            value.symbol().is_none_or(|id| {
                let symbol = self.project.symbol(id);
                let signature = &self.project.facts(id.file)[symbol.signature];
                !symbol.kind.is_callable() || language.accepts(signature, call_form)
            })
        };
        if values.iter().any(fits) {
            values.retain(|value| fits(value));
        } else if language.scoping().overloads && !values.is_empty() {
            values = smallvec![Value::Missing];
        }
        values
    }

    /// The symbols that `id` calls or reads, in order.
    pub(crate) fn callees(&self, id: SymbolId) -> Vec<SymbolId> {
        let references = self.project.facts(id.file).references_from(id.index).iter();
        let uses = references.filter(|used| {
            !matches!(used.usage, Usage::Import | Usage::Listed | Usage::Handler(_))
        });
        let targets = uses.flat_map(|reference| self.targets(id.file, reference));
        let mut callees: Vec<SymbolId> = targets.filter_map(|target| target.symbol()).collect();
        callees.retain(|&callee| callee != id && self.project.symbol(callee).is_reported());
        callees.sort_unstable();
        callees.dedup();
        callees
    }

    /// The methods that run when `id`, a member of an interface or a trait, is called.
    pub(crate) fn implementations(&self, id: SymbolId) -> Vec<SymbolId> {
        let (owner, name) = (self.project.parent(id), self.project.name(id));
        if !matches!(self.project.symbol(owner).kind, Kind::Interface | Kind::Trait) {
            return Vec::new();
        }
        let files = self.project.mentioning(self.family(id.file), &Mention::Text(name.into()));
        self.project.prefetch(files.iter().copied());
        let namesakes = files.into_iter().flat_map(|file| {
            self.project.facts(file).named(name).iter().map(move |&index| file.symbol(index))
        });
        let implements = |&method: &SymbolId| {
            method != id && self.lineage(&self.this(method)).contains(&Value::Symbol(owner))
        };
        namesakes.filter(implements).collect()
    }

    /// Parses, on all cores, the modules that these symbols' references lead through.
    pub(crate) fn prefetch_callees(&self, ids: &[SymbolId]) {
        let modules = ids.iter().flat_map(|id| {
            let references = self.project.facts(id.file).references_from(id.index);
            references.iter().filter_map(|reference| self.imported_module(id.file, reference.expr))
        });
        let files = modules.filter_map(|module| match module {
            Value::File(file) => Some(file),
            _ => None,
        });
        self.project.prefetch(files);
    }

    /// Leads from a prototype to its definitions, and from a module to what it exports as a whole.
    fn definition(&self, value: Value, usage: Usage) -> Values {
        match value {
            Value::Symbol(id) if self.project.symbol(id).is_prototype => {
                match self.definitions_of(id) {
                    found if found.is_empty() => smallvec![Value::Missing],
                    found => as_values(found),
                }
            }
            Value::File(file) if usage != Usage::Import => Some(self.whole_export(file))
                .filter(|whole| is_found(whole))
                .unwrap_or(smallvec![value]),
            _ => smallvec![value],
        }
    }

    /// Chooses among a function, a module and a field of one name.
    fn suited_to(&self, usage: Usage, mut values: Values) -> Values {
        let suits = |value: &Value| match (usage, self.kind_of(value)) {
            (Usage::Import, _) => true,
            (Usage::Qualifier, kind) => !kind.is_some_and(Kind::is_callable),
            (Usage::Call(_), Some(Kind::Field)) | (_, Some(Kind::Module)) => false,
            _ => !matches!(value, Value::File(_)),
        };
        if !values.is_empty() && !values.iter().any(suits) {
            return smallvec![Value::Missing];
        }
        values.retain(|value| suits(value));
        if usage == Usage::Read {
            self.prefer(&mut values, |kind| kind == Kind::Field);
        }
        values
    }

    fn called(&self, file: FileId, mut values: Values, arguments: Option<u8>) -> Values {
        let has_overloads = self.scoping(file).overloads;
        self.prefer(&mut values, |kind| !kind.is_data() || !has_overloads);
        let is_class = |&id: &SymbolId| self.project.symbol(id).kind.has_members();
        let classes = values.iter().filter_map(Value::symbol).filter(is_class);
        let constructors = as_values(classes.flat_map(|class| self.constructors(class)));
        values.extend(each(constructors, |value| self.definition(value, Usage::Read)));
        self.taking(arguments.filter(|_| has_overloads), values)
    }

    /// Keeps the functions that take this many arguments.
    pub(super) fn taking(&self, count: Option<u8>, mut values: Values) -> Values {
        let Some(count) = count else { return values };
        let fits = |value: &Value| value.symbol().is_none_or(|id| self.takes(id, count));
        // A lone function is meant whatever the count: its defaults may be declared elsewhere.
        if values.iter().any(fits) {
            values.retain(|value| fits(value));
        }
        values
    }

    /// Whether a call's arguments, by their number or their types, miss every function that it could mean.
    pub(crate) fn misses_every_overload(
        &self,
        file: FileId,
        call: &Reference,
        targets: &[Value],
    ) -> bool {
        let Usage::Call(Some(count)) = call.usage else { return false };
        let misses =
            |id: SymbolId| !self.takes(id, count) || self.refuses_arguments(file, call, id);
        self.scoping(file).overloads
            && !targets.is_empty()
            && targets.iter().all(|target| target.symbol().is_some_and(misses))
    }

    fn prefer(&self, values: &mut Values, is_preferred: impl Fn(Kind) -> bool) {
        let is_preferred = |value: &Value| self.kind_of(value).is_some_and(&is_preferred);
        if values.iter().any(is_preferred) {
            values.retain(|value| is_preferred(value));
        }
    }

    fn kind_of(&self, value: &Value) -> Option<Kind> {
        value.symbol().map(|id| self.project.symbol(id).kind)
    }
}
