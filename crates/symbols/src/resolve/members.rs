//! Members of types: their own, those added elsewhere, and those inherited.

use smallvec::smallvec;

use super::declarations::Sought;
use super::wildcards::Wildcards;
use super::{Resolver, Value, Values, as_values, each, is_found, unknown};
use crate::facts::{Kind, Reach};
use crate::project::{FileId, SymbolId};

/// Bounds the walk of an inheritance graph, which generated code can make very large.
const MAX_ANCESTORS: usize = 128;

impl Resolver<'_> {
    /// A member of one of `objects`, or else what the scopes around `at` make of that name.
    pub(super) fn member_at(&self, at: SymbolId, objects: &[Value], name: &str) -> Values {
        let members = each(objects, |object| self.member(at.file, object, name));
        if is_found(&members) {
            return members;
        }
        let relative = each(objects, |object| self.in_relative_namespace(at, object, name));
        let found = if relative.is_empty() { self.extensions(at, objects, name) } else { relative };
        if found.is_empty() { members } else { found }
    }

    pub(super) fn member(&self, from: FileId, object: &Value, name: &str) -> Values {
        match object {
            Value::Symbol(id) => self.symbol_member(from, *id, name),
            Value::File(file) => self.file_member(from, *file, name),
            Value::Folder(path) => {
                smallvec![self.submodule(from, path, name).unwrap_or(Value::Missing)]
            }
            Value::Namespace(namespace) => self.namespace_member(from, namespace, name),
            Value::Unbound(head) if self.scoping(from).shared_namespaces => {
                self.namespace_member(from, head, name)
            }
            Value::Unbound(head) => smallvec![Value::Unbound(format!("{head}.{name}").into())],
            // What an outside object holds may well be the project's.
            Value::External(module) if module.is_empty() => smallvec![Value::Unknown],
            Value::External(module) => {
                smallvec![Value::External(format!("{module}.{name}").into())]
            }
            Value::Foreign(_) => match self.added_members(from, object, name) {
                added if added.is_empty() => smallvec![Value::External("".into())],
                added => as_values(added),
            },
            Value::Missing | Value::Unknown => smallvec![object.clone()],
        }
    }

    fn symbol_member(&self, from: FileId, id: SymbolId, name: &str) -> Values {
        let kind = self.project.symbol(id).kind;
        if kind.has_members() {
            return self.type_member(from, id, name);
        }
        let added = self.added_members(from, &Value::Symbol(id), name);
        if !added.is_empty() {
            return as_values(added);
        }
        // A type that is no alias has only the members that are added to it.
        if kind == Kind::Type && self.project.symbol(id).value.is_none() {
            return smallvec![Value::Missing];
        }
        // An alias of a literal type, or a function that returns a literal, stands for it.
        let returned = self.bound_in(id, name, Reach::Inside);
        if !returned.is_empty() {
            return returned;
        }
        if self.value_of(id)[..] == [Value::Symbol(id)] {
            return smallvec![Value::Unknown];
        }
        // Aliases that stand for each other would otherwise be followed by every path among them.
        self.members_of_values.get((from, id, name.into()), unknown, || {
            self.deeper(|| each(self.value_of(id), |value| self.member(from, &value, name)))
        })
    }

    fn type_member(&self, from: FileId, owner: SymbolId, name: &str) -> Values {
        let scoping = self.scoping(owner.file);
        let mut found = self.own_members(from, owner, name);
        let is_function = |value: &Value| {
            value.symbol().is_some_and(|id| self.project.symbol(id).kind.is_callable())
        };
        let is_complete = |found: &Values| {
            let may_have_overloads = scoping.overloads && found.iter().any(is_function);
            !found.is_empty() && !may_have_overloads
        };
        if is_complete(&found) {
            return found;
        }
        let mut has_outside_base = scoping.universal_members.contains(&name);
        for ancestor in self.ancestors(owner) {
            let Some(ancestor) = ancestor.symbol() else {
                has_outside_base = true;
                continue;
            };
            let mut inherited = self.own_members(from, ancestor, name);
            inherited.retain(|member| !found.iter().any(|nearer| self.overrides(nearer, member)));
            found.extend(inherited);
            if is_complete(&found) {
                break;
            }
        }
        match found.is_empty() {
            false => found,
            true if has_outside_base => smallvec![Value::builtin()],
            true if self.project.facts(owner.file).may_have_lost(name) => smallvec![Value::Unknown],
            true => smallvec![Value::Missing],
        }
    }

    pub(super) fn overrides(&self, nearer: &Value, farther: &Value) -> bool {
        let signature = |value: &Value| {
            value.symbol().map(|id| &self.project.facts(id.file)[self.project.symbol(id).signature])
        };
        signature(nearer) == signature(farther)
    }

    /// The members that `owner` does not inherit.
    pub(super) fn own_members(&self, from: FileId, owner: SymbolId, name: &str) -> Values {
        let mut own = self.exported_by(owner, name);
        let scoping = self.scoping(owner.file);
        if own.is_empty() || scoping.overloads || scoping.functions_apart {
            own.extend(as_values(self.added_members(from, &Value::Symbol(owner), name)));
        }
        if own.is_empty() {
            own = self.through_wildcards(from, Wildcards::Of(owner, Reach::Inside), name);
            own.retain(|value| value.is_in_project());
        }
        own
    }

    /// The members called `name` that extensions and other parts add to a type.
    pub(super) fn added_members(&self, from: FileId, owner: &Value, name: &str) -> Vec<SymbolId> {
        let (home, owner_name) = match owner {
            Value::Symbol(id) => (id.file, self.project.name(*id)),
            Value::Foreign(name) if !name.is_empty() && self.scoping(from).open_types => {
                (from, &**name)
            }
            _ => return Vec::new(),
        };
        let search = |files: &[FileId]| {
            let members = self.symbols_named(files, name).filter(|&member| {
                let part = self.project.parent(member);
                self.project.name(part) == owner_name
                    && self.is_part_of(part, owner)
                    && self.declared_in(part, name).contains(&member)
            });
            members.collect()
        };
        if !self.scoping(home).open_types {
            return search(&[home]);
        }
        self.added_members.get((owner.clone(), name.into()), Vec::new, || {
            let mentioned = &format!("{owner_name} {name}");
            let language = self.project.language(home);
            // A declaring keyword need not be on the line of either name.
            let is_by_layout = language.is_some_and(|it| it.syntax().has_c_functions);
            let declared = if is_by_layout { mentioned } else { "" };
            let folder = owner.symbol().and_then(|id| self.package_folder(id.file));
            search(&self.declaring(language, Sought { mentioned, declared, folder }))
        })
    }

    /// Whether `part` extends or reopens `whole`.
    fn is_part_of(&self, part: SymbolId, whole: &Value) -> bool {
        let is_same_type = |a: SymbolId, b: SymbolId| {
            a == b
                || self.scoping(a.file).shared_namespaces
                    && self.scoping(a.file).open_types
                    && self.qualified_name(a) == self.qualified_name(b)
        };
        match (self.project.symbol(part).kind, whole) {
            (Kind::Extension, Value::Symbol(whole)) => {
                self.this(part).iter().filter_map(Value::symbol).any(|id| is_same_type(id, *whole))
            }
            (Kind::Extension, _) => !is_found(&self.this(part)),
            (kind, Value::Symbol(whole)) => {
                kind.has_members() && part != *whole && is_same_type(part, *whole)
            }
            _ => false,
        }
    }

    /// A type, then its extensions and other parts.
    pub(super) fn parts(&self, whole: SymbolId) -> Vec<SymbolId> {
        let others = self.other_parts.get(whole, Vec::new, || {
            let name = self.project.name(whole);
            let files = match self.scoping(whole.file).open_types {
                true => self.declaring(self.project.language(whole.file), self.part_of(whole)),
                false => vec![whole.file],
            };
            let others = self.symbols_named(&files, name);
            others.filter(|&part| self.is_part_of(part, &Value::Symbol(whole))).collect()
        });
        std::iter::once(whole).chain(others).collect()
    }

    /// What `this` means inside `at`.
    pub(super) fn this(&self, at: SymbolId) -> Values {
        let facts = self.project.facts(at.file);
        let owner = facts.outward(at.index).find(|&index| {
            facts.symbol(index).kind.has_members() || self.lends_receiver(at.file.symbol(index))
        });
        match owner.map(|index| at.file.symbol(index)) {
            Some(id) if self.lends_receiver(id) => self.receiver_of(id),
            Some(id) if self.project.symbol(id).kind == Kind::Extension => {
                each(self.value_of(id), |extended| self.instance_of(extended))
            }
            Some(id) => smallvec![Value::Symbol(id)],
            None => smallvec![Value::Unknown],
        }
    }

    /// The direct supertypes of a type.
    pub(super) fn bases_of(&self, class: &Value) -> Values {
        let Some(class) = class.symbol() else { return smallvec![Value::Unknown] };
        let mut bases = Values::new();
        for part in self.parts(class) {
            let symbol = self.project.symbol(part);
            for &base in &symbol.supertypes {
                let named = self.evaluate(self.project.parent(part), base);
                bases.extend(each(named, |base| self.instance_of(base)));
            }
            if !symbol.kind.has_members() {
                bases.extend(each(self.value_of(part), |aliased| self.instance_of(aliased)));
            }
        }
        bases
    }

    /// Every supertype, depth first.
    pub(super) fn ancestors(&self, class: SymbolId) -> Values {
        self.ancestors.get_if_certain(class, || self.ancestors_anew(class))
    }

    fn ancestors_anew(&self, class: SymbolId) -> Values {
        let mut seen = Values::new();
        let mut pending = vec![Value::Symbol(class)];
        while let Some(next) = pending.pop().filter(|_| seen.len() < MAX_ANCESTORS) {
            if seen.contains(&next) {
                continue;
            }
            if next.symbol().is_some() {
                pending.extend(self.bases_of(&next).into_iter().rev());
            }
            seen.push(next);
        }
        seen.drain(1..).collect()
    }

    /// The types of these values: what a variable holds, and what an alias stands for.
    pub(crate) fn types_of(&self, values: &[Value]) -> Values {
        each(values, |value| match value.symbol() {
            Some(id) if !self.project.symbol(id).kind.has_members() => {
                self.deeper(|| self.types_of(&self.value_of(id)))
            }
            _ => smallvec![value.clone()],
        })
    }

    /// These types, and then their supertypes.
    pub(crate) fn lineage(&self, types: &[Value]) -> Values {
        let ancestors = types.iter().filter_map(Value::symbol).flat_map(|id| self.ancestors(id));
        types.iter().cloned().chain(ancestors).collect()
    }

    /// Whether `id` replaces a member that comes from outside the project.
    pub(crate) fn overrides_outside(&self, id: SymbolId) -> bool {
        let (name, is_override) = (self.project.name(id), self.project.symbol(id).is_override);
        let introduces = |class: SymbolId| {
            let namesakes = self.declared_in(class, name);
            namesakes.iter().any(|&member| !self.project.symbol(member).is_override)
        };
        let ancestors = || self.ancestors(self.project.parent(id));
        self.scoping(id.file).universal_members.contains(&name)
            || is_override && !ancestors().iter().filter_map(Value::symbol).any(introduces)
    }

    /// A class's constructors, or else those of its nearest ancestor that has any.
    pub(super) fn constructors(&self, class: SymbolId) -> Vec<SymbolId> {
        let own = |class: SymbolId| {
            let members = self.parts(class).into_iter().flat_map(|part| {
                self.project
                    .facts(part.file)
                    .children(part.index)
                    .map(move |at| part.file.symbol(at))
            });
            let found: Vec<SymbolId> =
                members.filter(|&id| self.project.symbol(id).kind == Kind::Constructor).collect();
            Some(found).filter(|found| !found.is_empty())
        };
        let inherited = || self.ancestors(class).iter().filter_map(Value::symbol).find_map(own);
        self.constructors.get(class, Vec::new, || own(class).or_else(inherited).unwrap_or_default())
    }
}
