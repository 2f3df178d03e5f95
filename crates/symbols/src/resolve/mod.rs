//! Binds references to symbols, on demand and by each language's own rules.
//!
//! A type and its instances are one value here: `Cart.total` and `new Cart().total` are looked up
//! alike. Nothing is ever linked by name alone: an unknown receiver gives [`Value::Unknown`].

mod callers;
mod declarations;
mod extensions;
mod includes;
mod members;
mod memo;
mod modules;
mod names;
mod namespaces;
mod overloads;
mod targets;
mod wildcards;

use std::cell::Cell;
use std::rc::Rc;

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

pub(crate) use self::callers::Use;
use self::callers::{Findings, Search};
use self::memo::{Guesses, Memo};
use self::wildcards::{Level, Wildcards};
use crate::facts::{Expr, ExprId, Kind, Text};
use crate::languages::prelude::Scoping;
use crate::project::{FileId, Project, SymbolId};

/// How many definitions may be followed, one through another, before the answer is "unknown".
const MAX_DEPTH: usize = 96;

/// What an expression stands for.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Value {
    Symbol(SymbolId),
    File(FileId),
    Folder(Rc<str>),
    /// A qualified name that is no symbol: a namespace, or something outside the project.
    Namespace(Rc<str>),
    /// A bare name that nothing declares.
    Unbound(Rc<str>),
    /// Something imported from outside the project, as it is spelled.
    External(Rc<str>),
    /// An instance of an outside type, by that type's last name if it is known.
    Foreign(Rc<str>),
    /// The project's module or type has no such member.
    Missing,
    Unknown,
}

/// Several values stand for overloads, conditional definitions, or the parts of an open type.
pub(crate) type Values = SmallVec<[Value; 1]>;

/// A family of languages, a namespace and a name.
type NamespacedName = (&'static str, Rc<str>, Rc<str>);

pub(crate) struct Resolver<'a> {
    pub project: Project<'a>,
    /// A name that more files than this may declare is not looked for.
    pub widest_search: usize,
    depth: Cell<usize>,
    guesses: Guesses,
    evaluated: Memo<(SymbolId, ExprId), Values>,
    members_of_values: Memo<(FileId, SymbolId, Rc<str>), Values>,
    results_of_values: Memo<SymbolId, Values>,
    located: Memo<(FileId, Text), Value>,
    packages: Memo<FileId, Option<Rc<str>>>,
    namespace_members: Memo<NamespacedName, Vec<SymbolId>>,
    added_members: Memo<(Value, Rc<str>), Vec<SymbolId>>,
    extension_methods: Memo<(&'static str, Rc<str>), Vec<SymbolId>>,
    included: Memo<FileId, Rc<FxHashSet<FileId>>>,
    other_parts: Memo<SymbolId, Vec<SymbolId>>,
    constructors: Memo<SymbolId, Vec<SymbolId>>,
    passed_on: Memo<(FileId, Rc<str>), Values>,
    whole_uses: Memo<SymbolId, Option<Vec<Use>>>,
    wildcard_levels: Memo<(Wildcards, usize), Level>,
    top_level_names: Memo<(SymbolId, Rc<str>, bool), Values>,
    ancestors: Memo<SymbolId, Values>,
    findings: Memo<Search, Rc<Findings>>,
}

impl Value {
    pub(crate) fn symbol(&self) -> Option<SymbolId> {
        if let Self::Symbol(id) = self { Some(*id) } else { None }
    }

    pub(crate) fn is_in_project(&self) -> bool {
        matches!(self, Self::Symbol(_) | Self::File(_) | Self::Folder(_))
    }

    fn builtin() -> Self {
        Self::Foreign("".into())
    }
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(project: Project<'a>) -> Self {
        let guesses = Guesses::default();
        Self {
            project,
            widest_search: usize::MAX,
            depth: Cell::new(0),
            evaluated: Memo::new(&guesses),
            members_of_values: Memo::new(&guesses),
            results_of_values: Memo::new(&guesses),
            located: Memo::new(&guesses),
            packages: Memo::new(&guesses),
            namespace_members: Memo::new(&guesses),
            added_members: Memo::new(&guesses),
            extension_methods: Memo::new(&guesses),
            included: Memo::new(&guesses),
            other_parts: Memo::new(&guesses),
            constructors: Memo::new(&guesses),
            passed_on: Memo::new(&guesses),
            whole_uses: Memo::new(&guesses),
            wildcard_levels: Memo::new(&guesses),
            top_level_names: Memo::new(&guesses),
            ancestors: Memo::new(&guesses),
            findings: Memo::new(&guesses),
            guesses,
        }
    }

    /// What `expr` means inside the symbol `at`. Empty if the answer depends on itself.
    pub(crate) fn evaluate(&self, at: SymbolId, expr: ExprId) -> Values {
        self.deeper(|| self.evaluated.get((at, expr), Values::new, || self.evaluate_anew(at, expr)))
    }

    fn evaluate_anew(&self, at: SymbolId, expr: ExprId) -> Values {
        let facts = self.project.facts(at.file);
        match facts[expr] {
            Expr::Name(name) => self.nearest(at.file, self.lookup(at, &facts[name], false)),
            Expr::Member(object, name) => {
                let objects = match facts[object] {
                    // In `use tax::tax` the name depends on this very path, and is not a cycle.
                    Expr::Name(head) if self.scoping(at.file).functions_apart => {
                        self.lookup(at, &facts[head], false)
                    }
                    _ => self.evaluate(at, object),
                };
                let members = match facts.head(object) {
                    // An import must not ask the scope that it is there to fill.
                    Expr::Root => {
                        each(objects, |object| self.member(at.file, &object, &facts[name]))
                    }
                    _ => self.member_at(at, &objects, &facts[name]),
                };
                self.nearest(at.file, members)
            }
            Expr::Call(callee, count) => {
                each(self.taking(count, self.evaluate(at, callee)), |callee| self.result_of(callee))
            }
            Expr::Instance(class) => {
                let classes = match facts[class] {
                    Expr::Name(name) => self.nearest(at.file, self.lookup(at, &facts[name], true)),
                    _ => self.evaluate(at, class),
                };
                each(classes, |class| self.instance_of(class))
            }
            Expr::Module(specifier) => smallvec![self.locate(at.file, specifier)],
            Expr::Root => smallvec![Value::Namespace("".into())],
            Expr::This => self.this(at),
            Expr::Super => each(self.this(at), |this| self.bases_of(&this)),
            Expr::Builtin => smallvec![Value::builtin()],
            Expr::Unknown => smallvec![Value::Unknown],
        }
    }

    fn deeper(&self, compute: impl FnOnce() -> Values) -> Values {
        if self.depth.get() >= MAX_DEPTH {
            return self.guesses.add(unknown());
        }
        self.depth.update(|depth| depth + 1);
        let values = compute();
        self.depth.update(|depth| depth - 1);
        values
    }

    /// A variable's value, a function's result, or what an alias or an extension stands for.
    fn value_of(&self, id: SymbolId) -> Values {
        let symbol = self.project.symbol(id);
        let scope = if symbol.kind == Kind::Extension { self.project.parent(id) } else { id };
        let values = symbol.value.map(|value| self.evaluate(scope, value)).unwrap_or_default();
        if values.is_empty() { smallvec![Value::Unknown] } else { values }
    }

    fn result_of(&self, callee: Value) -> Values {
        match callee {
            Value::Symbol(id) => match self.project.symbol(id).kind {
                kind if kind.has_members() => smallvec![callee],
                Kind::Type if self.project.symbol(id).value.is_none() => smallvec![callee],
                Kind::Constructor => self.this(id),
                kind if kind.is_callable() => self.value_of(id),
                _ => self.results_of_values.get(id, unknown, || {
                    self.deeper(|| each(self.value_of(id), |value| self.result_of(value)))
                }),
            },
            Value::File(file) => {
                self.deeper(|| each(self.whole_export(file), |value| self.result_of(value)))
            }
            Value::Unbound(name) => smallvec![Value::Foreign(name)],
            // Outside code, such as a container, can hand back one of the project's objects.
            _ => smallvec![Value::Unknown],
        }
    }

    fn instance_of(&self, class: Value) -> Values {
        match class {
            Value::File(file) => self.whole_export(file),
            Value::Namespace(name) | Value::Unbound(name) | Value::External(name) => {
                smallvec![Value::Foreign(name.rsplit('.').next().unwrap_or_default().into())]
            }
            Value::Missing | Value::Folder(_) => smallvec![Value::Unknown],
            Value::Symbol(_) | Value::Foreign(_) | Value::Unknown => smallvec![class],
        }
    }

    fn scoping(&self, file: FileId) -> &'static Scoping {
        self.project.language(file).map_or(&Scoping::FILE_MODULES, |language| language.scoping())
    }

    fn family(&self, file: FileId) -> &'static str {
        self.project.language(file).map_or("", |language| language.family())
    }
}

/// Applies `step` to each value. If any result is in the project, only such results are kept.
fn each<T>(inputs: impl IntoIterator<Item = T>, step: impl FnMut(T) -> Values) -> Values {
    let mut results = inputs.into_iter().map(step);
    let mut values = results.next().unwrap_or_default();
    results.for_each(|more| values.extend(more));
    if values.len() > 1 {
        if is_found(&values) {
            values.retain(|value| value.is_in_project());
        }
        values.sort_unstable();
        values.dedup();
    }
    values
}

fn unknown() -> Values {
    smallvec![Value::Unknown]
}

fn is_found(values: &[Value]) -> bool {
    values.iter().any(Value::is_in_project)
}

fn as_values(symbols: impl IntoIterator<Item = SymbolId>) -> Values {
    symbols.into_iter().map(Value::Symbol).collect()
}
