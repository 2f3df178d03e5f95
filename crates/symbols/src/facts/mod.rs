//! What is known of one file from its bytes alone. This is what the cache holds, so nothing here
//! depends on the file's path or on another file.

mod names;

use std::ops::Index;

use serde::{Deserialize, Serialize};

use self::names::Names;
use crate::report::ProcessType;

/// A position in [`Facts::symbols`].
pub(crate) type SymbolIndex = u32;

/// The symbol that stands for the file itself, and owns the code outside any other.
pub(crate) const FILE_SYMBOL: SymbolIndex = 0;

/// The export that an importer gets without naming it.
pub(crate) const DEFAULT_EXPORT: &str = "default";

/// The export that replaces the module itself, as `module.exports = x` does.
pub(crate) const WHOLE_EXPORT: &str = "=";

/// Ends a segment of a route's label that is computed. It may stand for any number of segments.
pub(crate) const COMPUTED_PATH: &str = "…";

/// The name under which calls such as `super(…)` are found.
pub(crate) const CONSTRUCTOR_CHAIN: &str = "super()";

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Facts {
    pub strings: Strings,
    pub exprs: Vec<Expr>,
    /// In source order, so a parent precedes its children.
    pub symbols: Vec<Symbol>,
    /// Ordered by name.
    pub bindings: Vec<Binding>,
    pub wildcards: Vec<Wildcard>,
    /// Ordered by the symbol that they occur in, then by line.
    pub references: Vec<Reference>,
    /// What calls pass, in the languages where that chooses among overloads.
    pub argument_lists: Vec<Box<[ExprId]>>,
    /// In source order, so one precedes those inside it.
    pub closures: Vec<Closure>,
    pub routing: Vec<Routing>,
    pub damage: Option<Damage>,
    #[serde(skip)]
    names: Names,
}

/// A part of a route table that names no handler outright.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Routing {
    pub kind: RoutingKind,
    pub from: SymbolIndex,
    pub line: u32,
    pub path: Text,
    pub target: ExprId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum RoutingKind {
    /// The target's routes are served below the path.
    Mount,
    /// The target is a router that was made with the path as its prefix.
    Prefix,
    /// The target serves the path if it exists, as the actions of a resource do.
    Route,
    /// What is used on this line runs before each of the target's routes.
    Guard,
    /// The path is the name of a route that the target serves.
    Name,
}

/// A function of several lines that is no symbol: a local one, or a callback.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Closure {
    /// Empty where nothing names it.
    pub name: Text,
    pub lines: (u32, u32),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Text(u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct ExprId(pub u32);

/// All of a file's strings in one allocation.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Strings {
    joined: String,
    ends: Vec<u32>,
}

/// An expression or a type, reduced to what decides which symbol it names. Local variables have
/// been replaced by their types or initial values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Expr {
    Name(Text),
    Member(ExprId, Text),
    /// With the number of arguments, where that chooses among overloads.
    Call(ExprId, Option<u8>),
    /// A value of this type.
    Instance(ExprId),
    /// What an import specifier points at.
    Module(Text),
    /// The outermost namespace.
    Root,
    This,
    Super,
    /// A value that is certainly not the project's, such as a literal.
    Builtin,
    Unknown,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Symbol {
    pub name: Text,
    pub kind: Kind,
    pub parent: SymbolIndex,
    pub visibility: Visibility,
    /// First and last, from 1.
    pub lines: (u32, u32),
    /// What tells overloads apart; often empty.
    pub signature: Text,
    /// The fewest and the most arguments that it takes.
    pub arity: (u8, u8),
    /// A function's result, a variable's value, or the type that an alias or extension stands for.
    pub value: Option<ExprId>,
    pub supertypes: Box<[ExprId]>,
    /// The type that an extension function extends.
    pub receiver: Option<ExprId>,
    /// The types of its leading parameters, where they choose among overloads.
    pub parameters: Box<[ExprId]>,
    pub is_override: bool,
    pub entry: Option<Entry>,
    pub is_test: bool,
    /// A test if its file is a test file.
    pub is_named_as_test: bool,
    /// A prototype, whose definition is elsewhere.
    pub is_prototype: bool,
    pub digest: Digest,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Kind {
    Function,
    Method,
    Constructor,
    Macro,
    Class,
    Struct,
    Interface,
    Trait,
    Enum,
    /// An alias.
    Type,
    /// A named group within one file, or a Ruby module.
    Module,
    /// A constant with members of its own, such as an object literal.
    Object,
    Constant,
    Variable,
    /// A class's data member, which is reported by itself.
    Property,
    /// A data member that counts as part of its owner: a record's field, an enum's case.
    Field,
    /// Members added to a type that is declared elsewhere: `impl`, `extension`.
    Extension,
    /// One level of a package or namespace that spans files.
    Namespace,
    /// Code with a label and no name, such as a test case given as a callback.
    Block,
    File,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Visibility {
    /// Unseen outside its file.
    File,
    /// Seen by files that import this one, though not through a shared namespace: C's `static`.
    Importers,
    /// Seen across the project, but not part of its public surface.
    Internal,
    Public,
    /// Public, though only under the name that an export gives it.
    Aliased,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub kind: ProcessType,
    /// Such as `GET /orders`; may be empty.
    pub label: Text,
}

/// A symbol's own tokens, less its name, its members, comments and layout.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Digest {
    pub tokens: u64,
    /// Keywords such as `export`, kept apart because a move often has to change them.
    pub visibility: u32,
    pub length: u32,
    /// The least token hash in each of 16 buckets, or 0: a MinHash.
    pub sketch: [u8; 16],
}

/// A name that stands for something declared elsewhere: an import, an export or both.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Binding {
    pub scope: SymbolIndex,
    pub name: Text,
    pub target: ExprId,
    pub reach: Reach,
}

/// Brings in every member of its target.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Wildcard {
    pub scope: SymbolIndex,
    pub target: ExprId,
    pub reach: Reach,
}

/// Who sees a binding or a wildcard.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Reach {
    /// Code in its scope: a plain import.
    Inside,
    /// Importers only: `export { a } from`.
    Outside,
    /// Both: `pub use`, `#include`, any import in Python.
    Both,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Reference {
    pub from: SymbolIndex,
    pub line: u32,
    pub expr: ExprId,
    pub usage: Usage,
    /// See `Language::call_form`.
    pub call_form: Option<Text>,
    /// A position in [`Facts::argument_lists`].
    pub arguments: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Usage {
    Read,
    /// The `a` of `a.b`.
    Qualifier,
    /// With the number of arguments, if known.
    Call(Option<u8>),
    /// Named by an import or an export, which can break but is not a use.
    Import,
    /// Made a member of an object, as in `{ tax }`. It runs for those who use that member, and
    /// not for every user of the object.
    Listed,
    /// Handed to a framework as a handler, which makes it an entry point.
    Handler(Entry),
}

/// The parts of a file that did not parse.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Damage {
    pub first_line: u32,
    /// Equal in two versions whose errors are the same.
    pub digest: u64,
    /// Words within the errors, any of which may be a declaration that was lost. Ordered.
    pub words: Vec<Text>,
}

impl Kind {
    pub(crate) fn is_callable(self) -> bool {
        matches!(self, Self::Function | Self::Method | Self::Constructor | Self::Macro)
    }

    /// Whether it has members, and is what `this` means inside them.
    pub(crate) fn has_members(self) -> bool {
        use Kind::{Class, Enum, Extension, Interface, Module, Object, Struct, Trait};
        matches!(self, Class | Struct | Interface | Trait | Enum | Module | Object | Extension)
    }

    pub(crate) fn is_data(self) -> bool {
        matches!(self, Self::Constant | Self::Variable | Self::Property | Self::Field)
    }
}

impl Symbol {
    /// Whether a change to it is listed, as opposed to its being scaffolding for those that are.
    pub(crate) fn is_reported(&self) -> bool {
        use Kind::{Block, Extension, Field, File, Namespace};
        !self.is_prototype && !matches!(self.kind, Field | Extension | Namespace | Block | File)
    }
}

impl Reference {
    /// The part of its usage that can choose among targets, comparable between files.
    pub(crate) fn usage_key(&self) -> Usage {
        if matches!(self.usage, Usage::Handler(_)) { Usage::Read } else { self.usage }
    }
}

impl Digest {
    /// The estimated share of distinct tokens that two symbols have in common, in percent.
    pub(crate) fn similarity(&self, other: &Self) -> usize {
        let buckets =
            || self.sketch.iter().zip(&other.sketch).filter(|(a, b)| **a != 0 || **b != 0);
        100 * buckets().filter(|(a, b)| a == b).count() / buckets().count().max(1)
    }
}

impl Strings {
    pub(crate) fn push(&mut self, text: &str) -> Text {
        self.joined.push_str(text);
        self.ends.push(self.joined.len() as u32);
        Text(self.ends.len() as u32 - 1)
    }
}

impl Facts {
    pub(crate) fn symbol(&self, index: SymbolIndex) -> &Symbol {
        &self.symbols[index as usize]
    }

    pub(crate) fn name(&self, index: SymbolIndex) -> &str {
        &self[self.symbol(index).name]
    }

    pub(crate) fn indices(&self) -> std::ops::Range<SymbolIndex> {
        0..self.symbols.len() as SymbolIndex
    }

    pub(crate) fn references_from(&self, index: SymbolIndex) -> &[Reference] {
        equal_range(&self.references, |reference| reference.from.cmp(&index))
    }

    /// `index`, then each symbol around it, ending with the file.
    pub(crate) fn outward(&self, index: SymbolIndex) -> impl Iterator<Item = SymbolIndex> {
        std::iter::successors(Some(index), |&at| {
            (at != FILE_SYMBOL).then(|| self.symbol(at).parent)
        })
    }

    /// The symbols declared directly in `index`.
    pub(crate) fn children(&self, index: SymbolIndex) -> impl Iterator<Item = SymbolIndex> {
        let later = index + 1..self.indices().end;
        let inside = later.take_while(move |&at| self.symbol(at).parent >= index);
        inside.filter(move |&at| self.symbol(at).parent == index)
    }

    /// The type, module or object that `index` is a member of.
    pub(crate) fn owner(&self, index: SymbolIndex) -> Option<SymbolIndex> {
        Some(self.symbol(index).parent).filter(|&parent| self.symbol(parent).kind.has_members())
    }

    /// `Owner.member`, or the bare name.
    pub(crate) fn display_name(&self, index: SymbolIndex) -> String {
        match self.owner(index).filter(|_| !self.symbol(index).kind.has_members()) {
            Some(owner) => format!("{}.{}", self.name(owner), self.name(index)),
            None => self.name(index).to_owned(),
        }
    }

    /// The names that lead to `index`, of those symbols whose kind passes `keep`, joined by `.`.
    pub(crate) fn path_to(&self, index: SymbolIndex, keep: impl Fn(Kind) -> bool) -> String {
        let around = self.outward(index).filter(|&at| at != FILE_SYMBOL);
        let kept = around.filter(|&at| keep(self.symbol(at).kind));
        let mut names: Vec<&str> = kept.map(|at| self.name(at)).collect();
        names.reverse();
        names.join(".")
    }

    /// Whether any of the file's names contains `part`.
    pub(crate) fn has_name_with(&self, part: &str) -> bool {
        self.strings.joined.contains(part)
    }

    pub(crate) fn specifiers(&self) -> impl Iterator<Item = &str> {
        self.exprs.iter().filter_map(|expr| match expr {
            Expr::Module(specifier) => Some(&self[*specifier]),
            _ => None,
        })
    }

    /// Whether a declaration of `name` may have been lost in a syntax error.
    pub(crate) fn may_have_lost(&self, name: &str) -> bool {
        let holds =
            |damage: &Damage| damage.words.binary_search_by(|&word| self[word].cmp(name)).is_ok();
        self.damage.as_ref().is_some_and(holds)
    }

    /// The name that an expression ends with.
    pub(crate) fn last_name(&self, expr: ExprId) -> Option<&str> {
        match self[expr] {
            Expr::Name(name) | Expr::Member(_, name) => Some(&self[name]),
            Expr::Module(_) => Some(DEFAULT_EXPORT),
            Expr::This | Expr::Super => Some(CONSTRUCTOR_CHAIN),
            _ => None,
        }
    }

    /// An expression as text, by which it is recognized in another version of the file.
    pub(crate) fn spell(&self, expr: ExprId) -> String {
        match self[expr] {
            Expr::Name(name) => self[name].to_owned(),
            Expr::Member(object, name) => format!("{}.{}", self.spell(object), &self[name]),
            Expr::Call(inner, Some(count)) => format!("{}({count})", self.spell(inner)),
            Expr::Call(inner, None) | Expr::Instance(inner) => format!("{}()", self.spell(inner)),
            Expr::Module(specifier) => format!("<{}>", &self[specifier]),
            other => format!("<{other:?}>"),
        }
    }

    /// As [`spell`](Self::spell), with all else that decides what a reference means.
    pub(crate) fn spell_reference(&self, reference: &Reference) -> String {
        self.spell(reference.expr) + reference.call_form.map_or("", |form| &self[form])
    }

    pub(crate) fn arguments(&self, call: &Reference) -> &[ExprId] {
        call.arguments.map_or(&[], |list| &self.argument_lists[list as usize])
    }

    /// The expression that a chain of members and calls starts from.
    pub(crate) fn head(&self, mut expr: ExprId) -> Expr {
        while let Expr::Member(inner, _) | Expr::Call(inner, _) | Expr::Instance(inner) = self[expr]
        {
            expr = inner;
        }
        self[expr]
    }
}

impl Index<Text> for Facts {
    type Output = str;

    fn index(&self, Text(index): Text) -> &str {
        let Strings { joined, ends } = &self.strings;
        let start = index.checked_sub(1).map_or(0, |previous| ends[previous as usize]);
        &joined[start as usize..ends[index as usize] as usize]
    }
}

impl Index<ExprId> for Facts {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id.0 as usize]
    }
}

/// The run of a sorted slice that `compare` finds equal.
pub(crate) fn equal_range<T>(sorted: &[T], compare: impl Fn(&T) -> std::cmp::Ordering) -> &[T] {
    let rest = &sorted[sorted.partition_point(|item| compare(item).is_lt())..];
    &rest[..rest.partition_point(|item| compare(item).is_eq())]
}
