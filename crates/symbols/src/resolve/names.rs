//! Looks a bare name up, from the innermost scope outward.

use smallvec::smallvec;

use super::wildcards::Wildcards;
use super::{Resolver, Value, Values, as_values, each, is_found};
use crate::facts::{FILE_SYMBOL, Kind, Reach};
use crate::languages::prelude::{BareMembers, Target};
use crate::project::SymbolId;

impl Resolver<'_> {
    /// With `wants_type`, a member that shares its name with its type does not hide that type.
    pub(super) fn lookup(&self, at: SymbolId, name: &str, wants_type: bool) -> Values {
        let (facts, scoping) = (self.project.facts(at.file), self.scoping(at.file));
        let (mut in_function, mut in_namespace) = (false, false);
        let mut wants_type = wants_type;
        for scope in facts.outward(at.index).map(|index| at.file.symbol(index)) {
            let kind = facts.symbol(scope.index).kind;
            let sees_members = match scoping.bare_members {
                BareMembers::Nowhere => false,
                BareMembers::InClassBody => !in_function,
                BareMembers::Everywhere => true,
            };
            let values = match kind {
                Kind::File | Kind::Namespace => {
                    let is_shared = scoping.shared_namespaces
                        && (scoping.nested_namespaces || !in_namespace)
                        || scoping.global_fallback && kind == Kind::File;
                    in_namespace = true;
                    let search = || self.in_scope(scope, name, is_shared);
                    self.top_level_names.get_if_certain((scope, name.into(), is_shared), search)
                }
                _ if self.lends_receiver(scope) => self.in_type(scope, name, wants_type),
                _ if kind.has_members() && sees_members => self.in_type(scope, name, wants_type),
                _ if kind.has_members() && kind != Kind::Module => continue,
                _ => self.in_scope(scope, name, false),
            };
            if !values.is_empty() {
                return values;
            }
            if kind == Kind::Module && scoping.sealed_modules {
                break;
            }
            in_function |= kind.is_callable();
            wants_type |= kind.has_members() && !scoping.nested_types_see_methods;
        }
        let implicit = self.through_wildcards(at.file, Wildcards::Implicit(at.file), name);
        if is_found(&implicit) { implicit } else { smallvec![self.undeclared(at, name)] }
    }

    fn in_scope(&self, scope: SymbolId, name: &str, is_shared: bool) -> Values {
        let scoping = self.scoping(scope.file);
        let shared = || {
            let members =
                is_shared.then(|| self.in_namespace(scope.file, &self.namespace(scope), name));
            as_values(members.unwrap_or_default())
        };
        let own = self.declared_in(scope, name);
        let is_overloaded = |&id: &SymbolId| self.project.symbol(id).kind.is_callable();
        if scoping.overloads && own.iter().any(is_overloaded) {
            let mut others = shared();
            // Where headers declare things, a namesake in no included file is another program's.
            others.retain(|other| {
                !scoping.wildcards_first
                    || other.symbol().is_some_and(|id| self.sees(scope.file, id.file))
            });
            let imported = self.bound_in(scope, name, Reach::Outside);
            return each([as_values(own), others, imported], |values| values);
        }
        let own =
            each([as_values(own), self.bound_in(scope, name, Reach::Outside)], |values| values);
        if !own.is_empty() {
            return own;
        }
        let imported = || {
            let sources = Wildcards::Of(scope, Reach::Outside);
            Some(self.through_wildcards(scope.file, sources, name))
                .filter(|values| is_found(values))
        };
        let shared = || Some(shared()).filter(|values| !values.is_empty());
        let found = match scoping.wildcards_first {
            true => imported().or_else(shared),
            false => shared().or_else(imported),
        };
        found.unwrap_or_default()
    }

    fn in_type(&self, scope: SymbolId, name: &str, wants_type: bool) -> Values {
        let mut members = each(self.this(scope), |this| self.member(scope.file, &this, name));
        members.retain(|member| {
            member.symbol().is_some_and(|id| {
                let kind = self.project.symbol(id).kind;
                !(wants_type && (kind.is_callable() || kind.is_data() && kind != Kind::Constant))
            })
        });
        // In `Order Order { get; }` the name means the property or its type, by where it stands.
        let mut properties = members.clone();
        properties.retain(|member| {
            member.symbol().is_some_and(|id| self.project.symbol(id).kind.is_data())
        });
        if !properties.is_empty() && name.starts_with(char::is_uppercase) {
            let types = self.types_of(&properties).into_iter();
            members
                .extend(types.filter(|class| {
                    class.symbol().is_some_and(|id| self.project.name(id) == name)
                }));
        }
        if members.is_empty() { self.bound_in(scope, name, Reach::Outside) } else { members }
    }

    fn undeclared(&self, at: SymbolId, name: &str) -> Value {
        let path = self.project.path(at.file);
        let language = self.project.language(at.file);
        match language.and_then(|language| language.ambient(name, path, &self.project)) {
            Some(Target::External) => Value::Foreign(name.into()),
            Some(target) => self.value_at(at.file, target, name),
            None if self.project.facts(at.file).may_have_lost(name) => Value::Unknown,
            None => Value::Unbound(name.into()),
        }
    }

    /// The symbols called `name` that are declared directly in `scope` and can be named.
    pub(super) fn declared_in(&self, scope: SymbolId, name: &str) -> Vec<SymbolId> {
        let facts = self.project.facts(scope.file);
        let named = facts.named(name);
        let later = &named[named.partition_point(|&index| index <= scope.index)..];
        // A scope's symbols are consecutive, so the first one outside it ends the search.
        let inside =
            later.iter().take_while(|&&index| facts.outward(index).any(|at| at == scope.index));
        let declared = inside.filter(|&&index| {
            let symbol = facts.symbol(index);
            symbol.parent == scope.index
                && match symbol.kind {
                    Kind::Extension | Kind::Namespace | Kind::Block => false,
                    // Where a constructor bears its class's name, that name means the class.
                    Kind::Constructor => {
                        scope.index == FILE_SYMBOL || facts.name(scope.index) != name
                    }
                    _ => true,
                }
        });
        declared.map(|&index| scope.file.symbol(index)).collect()
    }

    /// What `scope`'s imports and exports bind `name` to, less those whose reach is `hidden`.
    pub(super) fn bound_in(&self, scope: SymbolId, name: &str, hidden: Reach) -> Values {
        let bindings = self.project.facts(scope.file).bindings_named(name).iter();
        let visible =
            bindings.filter(|binding| binding.scope == scope.index && binding.reach != hidden);
        each(visible, |binding| self.evaluate(scope, binding.target))
    }
}
