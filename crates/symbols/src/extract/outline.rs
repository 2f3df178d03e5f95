//! What a language records as it visits a file.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::node::Node;
use super::shape::Term;
use super::vocabulary::Role;
use crate::facts::{DEFAULT_EXPORT, Kind, Reach, RoutingKind, Visibility};
use crate::report::ProcessType;

/// The declarations of one file. Symbols nest by their extents, in whatever order they are given.
pub(crate) struct Outline<'t> {
    current: Node<'t>,
    pub(super) definitions: Vec<Definition<'t>>,
    pub(super) imports: Vec<Import<'t>>,
    /// By scope and name, in source order.
    pub(super) locals: FxHashMap<(u32, &'t str), Vec<Local<'t>>>,
    pub(super) uses: Vec<(Node<'t>, Term<'t>)>,
    pub(super) handlers: Vec<(Node<'t>, (ProcessType, String))>,
    pub(super) routing: Vec<(Node<'t>, RoutingKind, String, Term<'t>)>,
    pub(super) qualifiers: Vec<Node<'t>>,
    /// By node: it is not a reference.
    pub(super) claimed: Vec<bool>,
    /// By node: it and all below it are left out of digests.
    pub(super) ignored: Vec<bool>,
}

/// A symbol being described.
pub(crate) struct Definition<'t> {
    pub(super) node: Node<'t>,
    pub(super) extent: Range<u32>,
    pub(super) name: Cow<'t, str>,
    pub(super) name_node: Option<Node<'t>>,
    pub(super) kind: Kind,
    pub(super) visibility: Visibility,
    pub(super) signature: String,
    pub(super) arity: (u8, u8),
    pub(super) value: Option<Term<'t>>,
    pub(super) supertypes: Vec<Term<'t>>,
    pub(super) receiver: Option<Term<'t>>,
    pub(super) parameters: Vec<Term<'t>>,
    pub(super) is_override: bool,
    pub(super) attached_to: Option<(Cow<'t, str>, Term<'t>)>,
    pub(super) entry: Option<(ProcessType, String)>,
    pub(super) is_test: bool,
    pub(super) is_named_as_test: bool,
    pub(super) is_prototype: bool,
    /// Belongs to the type around it, although it is written inside one of that type's methods.
    pub(super) is_hoisted: bool,
    /// Holds the code that is outside any other symbol. Those others stay the file's own.
    pub(super) is_component: bool,
    /// A hash of what, outside its own tokens, decides what they mean.
    pub(super) context: u64,
}

pub(super) struct Import<'t> {
    pub at: Node<'t>,
    /// `None` for a wildcard.
    pub name: Option<Cow<'t, str>>,
    pub target: Term<'t>,
    pub reach: Reach,
}

pub(super) struct Local<'t> {
    pub visible_from: u32,
    pub value: Option<Term<'t>>,
    pub is_import: bool,
}

impl<'t> Outline<'t> {
    pub(super) fn new(root: Node<'t>) -> Self {
        let nodes = root.slot().after as usize;
        Self {
            current: root,
            definitions: vec![Definition::new(root, "".into(), Kind::File)],
            imports: Vec::new(),
            locals: FxHashMap::default(),
            uses: Vec::new(),
            handlers: Vec::new(),
            routing: Vec::new(),
            qualifiers: Vec::new(),
            claimed: vec![false; nodes],
            ignored: vec![false; nodes],
        }
    }

    pub(super) fn visit(&mut self, node: Node<'t>) {
        self.current = node;
    }

    /// Declares a public symbol that spans `node` and the attributes before it. Symbols declared
    /// with the very same node, as in `a, b = f()`, share its tokens and references.
    pub(crate) fn define(
        &mut self,
        node: Node<'t>,
        name: Node<'t>,
        kind: Kind,
    ) -> &mut Definition<'t> {
        self.claim(name);
        let definition = self.define_named(node, name.text(), kind);
        definition.name_node = Some(name);
        definition
    }

    /// As [`define`](Self::define), for a name that no node spells.
    pub(crate) fn define_named(
        &mut self,
        node: Node<'t>,
        name: impl Into<Cow<'t, str>>,
        kind: Kind,
    ) -> &mut Definition<'t> {
        self.definitions.push_mut(Definition::new(node, name.into(), kind))
    }

    /// Makes the whole file its own default export, which works out the file's variables when it runs.
    pub(super) fn define_component(&mut self, root: Node<'t>) {
        let variables =
            self.definitions.iter().filter(|it| matches!(it.kind, Kind::Constant | Kind::Variable));
        self.uses.extend(variables.map(|it| (root, Term::name(it.name.clone()))));
        self.define_named(root, DEFAULT_EXPORT, Kind::Function)
            .visibility(Visibility::Aliased)
            .is_component = true;
        self.bind(root, DEFAULT_EXPORT, Term::name(DEFAULT_EXPORT), Reach::Outside);
    }

    /// Declares a field of the enclosing type from inside a method, as `self.x = …` does.
    pub(crate) fn field(&mut self, name: Node<'t>) -> &mut Definition<'t> {
        let definition = self.define_named(name, name.text(), Kind::Field);
        definition.is_hoisted = true;
        definition
    }

    /// Puts everything from `first` to `last` in a namespace that other files can add to.
    /// For a `package` line, `last` is the file's root.
    pub(crate) fn namespace(
        &mut self,
        first: Node<'t>,
        last: Node<'t>,
        parts: impl IntoIterator<Item = &'t str>,
    ) {
        for part in parts {
            self.define_named(first, part, Kind::Namespace).through(last);
        }
    }

    /// Makes `name` stand for `target` in the symbol around `at`; in a function, as a local.
    pub(crate) fn bind(&mut self, at: Node<'t>, name: &'t str, target: Term<'t>, reach: Reach) {
        if at.in_function() && reach != Reach::Outside {
            let local = Local { visible_from: 0, value: Some(target.clone()), is_import: true };
            self.locals.entry((at.slot().scope, name)).or_default().push(local);
        }
        self.imports.push(Import { at, name: Some(name.into()), target, reach });
    }

    /// Gives the type around `at` a member that the compiler generates, and that means `target`.
    pub(crate) fn export(&mut self, at: Node<'t>, name: Cow<'t, str>, target: Term<'t>) {
        self.imports.push(Import { at, name: Some(name), target, reach: Reach::Outside });
    }

    /// Brings every member of `target` into the symbol around `at`.
    pub(crate) fn wildcard(&mut self, at: Node<'t>, target: Term<'t>, reach: Reach) {
        self.imports.push(Import { at, name: None, target, reach });
    }

    /// Records an import that names nothing, and is there for its side effects.
    pub(crate) fn depend(&mut self, at: Node<'t>, module: Term<'t>) {
        self.imports.push(Import {
            at,
            name: Some("".into()),
            target: module,
            reach: Reach::Inside,
        });
    }

    /// Declares a variable or parameter in the function or block around `name`. Give its type as
    /// `Term::from(node).instance()`, or else its initial value.
    pub(crate) fn local(&mut self, name: Node<'t>, value: Option<Term<'t>>) {
        self.local_in(name.ast.node(name.slot().scope), name, value);
    }

    /// As [`local`](Self::local), in a given function or block.
    pub(crate) fn local_in(&mut self, scope: Node<'t>, name: Node<'t>, value: Option<Term<'t>>) {
        self.claim(name);
        // In `let x = x + 1` the second `x` is still the outer one.
        let opens_scope = matches!(self.current.role(), Role::Function | Role::Block);
        let visible_from = if opens_scope { name.index } else { self.current.slot().after };
        let local = Local { visible_from, value, is_import: false };
        self.locals.entry((scope.index, name.text())).or_default().push(local);
    }

    /// As [`local`](Self::local), for a variable that comes into scope where `last` ends.
    pub(crate) fn local_after(&mut self, last: Node<'t>, name: Node<'t>, value: Option<Term<'t>>) {
        self.claim(name);
        let local = Local { visible_from: last.slot().after, value, is_import: false };
        self.locals.entry((name.slot().scope, name.text())).or_default().push(local);
    }

    /// Whether a variable declared so far, in a scope around `name`, has its text.
    pub(crate) fn is_local(&self, name: Node<'t>) -> bool {
        name.ancestors().any(|scope| self.locals.contains_key(&(scope.index, name.text())))
    }

    /// Whether [`bind`](Self::bind) has already given `name` a meaning in its own function.
    pub(crate) fn is_imported(&self, name: Node<'t>) -> bool {
        let earlier = self.locals.get(&(name.slot().scope, name.text()));
        earlier.and_then(|locals| locals.last()).is_some_and(|local| local.is_import)
    }

    /// Records a use that no node's shape shows, such as a method named by a string.
    pub(crate) fn refer(&mut self, at: Node<'t>, target: Term<'t>) {
        self.uses.push((at, target));
    }

    /// Makes whatever `handler` names an entry point. It may be the node given to
    /// [`refer`](Self::refer).
    pub(crate) fn handler(&mut self, handler: Node<'t>, kind: ProcessType, label: String) {
        self.handlers.push((handler, (kind, label)));
    }

    /// Records a part of a route table. Unlike a handler, its target counts as no use.
    pub(crate) fn routing(
        &mut self,
        at: Node<'t>,
        kind: RoutingKind,
        path: &str,
        target: Term<'t>,
    ) {
        self.routing.push((at, kind, path.to_owned(), target));
    }

    /// Says that only members of `node` are used, as when it is destructured.
    pub(crate) fn qualifier(&mut self, node: Node<'t>) {
        self.qualifiers.push(node);
    }

    /// Makes a symbol and an entry point of a handler that is written in place.
    pub(crate) fn inline_handler(&mut self, extent: Node<'t>, kind: ProcessType, label: String) {
        let symbol = self.define_named(extent, label.clone(), Kind::Function);
        symbol.visibility(Visibility::File).entry(Some((kind, label)));
    }

    /// Says that nothing in `node` is a reference: a label, a keyword argument's name.
    pub(crate) fn claim(&mut self, node: Node<'t>) {
        self.claimed[node.index as usize..node.slot().after as usize].fill(true);
    }

    /// Treats `node` as a comment: an import statement, a docstring.
    pub(crate) fn ignore(&mut self, node: Node<'t>) {
        self.claim(node);
        self.ignored[node.index as usize] = true;
    }
}

impl<'t> Definition<'t> {
    pub(super) fn new(node: Node<'t>, name: Cow<'t, str>, kind: Kind) -> Self {
        let first = node.attributes().last().unwrap_or(node);
        Self {
            node,
            extent: first.index..node.slot().after,
            name,
            name_node: None,
            kind,
            visibility: Visibility::Public,
            signature: String::new(),
            arity: (0, u8::MAX),
            value: None,
            supertypes: Vec::new(),
            receiver: None,
            parameters: Vec::new(),
            is_override: false,
            attached_to: None,
            entry: None,
            is_test: false,
            is_named_as_test: false,
            is_prototype: false,
            is_hoisted: false,
            is_component: false,
            context: 0,
        }
    }

    pub(crate) fn visibility(&mut self, visibility: Visibility) -> &mut Self {
        self.visibility = visibility;
        self
    }

    /// The symbol as a value, for a function whose result has the members bound inside it.
    pub(crate) fn itself(&self) -> Option<Term<'t>> {
        (self.kind == Kind::Function).then(|| Term::name(self.name.clone()))
    }

    /// Starts the symbol at an earlier node.
    pub(crate) fn since(&mut self, first: Node<'t>) -> &mut Self {
        self.extent.start = self.extent.start.min(first.index);
        self
    }

    /// Ends the symbol with a later node.
    pub(crate) fn through(&mut self, last: Node<'t>) -> &mut Self {
        self.extent.end = self.extent.end.max(last.slot().after);
        self
    }

    /// What tells it from others of its name, such as `(int,String)`. It becomes part of the ID.
    pub(crate) fn signature(&mut self, signature: impl Into<String>) -> &mut Self {
        self.signature = signature.into();
        self
    }

    /// The fewest arguments that it takes, and the most, if there is a limit.
    pub(crate) fn arity(&mut self, fewest: usize, most: Option<usize>) -> &mut Self {
        let narrow = |count: usize| u8::try_from(count).unwrap_or(u8::MAX);
        self.arity = (narrow(fewest), most.map_or(u8::MAX, narrow));
        self
    }

    /// A variable's declared type, a function's result type, or an alias's target.
    pub(crate) fn typed(&mut self, annotation: Option<Node<'t>>) -> &mut Self {
        self.value(annotation.map(|node| Term::from(node).instance()))
    }

    /// A variable's initial value, a function's result, or the type that a [`Kind::Extension`]
    /// adds to. The first one given stays, so call [`typed`](Self::typed) before this.
    pub(crate) fn value(&mut self, value: Option<impl Into<Term<'t>>>) -> &mut Self {
        self.value = self.value.take().or(value.map(Into::into));
        self
    }

    /// Base classes, interfaces, mixins and embedded types, in the order that they are searched.
    pub(crate) fn extends<T: Into<Term<'t>>>(
        &mut self,
        supertypes: impl IntoIterator<Item = T>,
    ) -> &mut Self {
        self.supertypes.extend(supertypes.into_iter().map(Into::into));
        self
    }

    /// Makes it a member of a type that it is written outside of, as a Go method is.
    pub(crate) fn attach_to(&mut self, name: &'t str, owner: impl Into<Term<'t>>) -> &mut Self {
        self.attached_to = Some((name.into(), owner.into()));
        self
    }

    /// Makes it an extension function of this type, while it stays where it is declared.
    pub(crate) fn receiver(&mut self, receiver: Option<Node<'t>>) -> &mut Self {
        self.receiver = receiver.map(|node| Term::from(node).instance());
        self
    }

    /// What its leading parameters hold, which `Language::arguments` are compared with.
    pub(crate) fn parameters(&mut self, held: impl IntoIterator<Item = Term<'t>>) -> &mut Self {
        self.parameters = held.into_iter().collect();
        self
    }

    /// Marks a member that says it replaces an inherited one.
    pub(crate) fn overriding(&mut self, is_override: bool) -> &mut Self {
        self.is_override = is_override;
        self
    }

    /// Makes it an entry point. The label, such as `GET /orders`, may be empty.
    pub(crate) fn entry(&mut self, entry: Option<(ProcessType, String)>) -> &mut Self {
        self.entry = entry.or(self.entry.take());
        self
    }

    /// Marks a test, or a module or class of tests, in any file.
    pub(crate) fn test(&mut self, is_test: bool) -> &mut Self {
        self.is_test = is_test;
        self
    }

    /// Marks a test case by a naming rule that holds only in test files.
    pub(crate) fn test_by_name(&mut self, is_test: bool) -> &mut Self {
        self.is_named_as_test = is_test;
        self
    }

    /// Has the symbol count as modified when `context` changes, as its tokens do.
    pub(crate) fn depending_on(&mut self, context: &str) -> &mut Self {
        self.context = if context.is_empty() { 0 } else { super::digest::hash(context) };
        self
    }

    /// Marks a declaration without a body. References to it lead on to its definition.
    pub(crate) fn prototype(&mut self, is_prototype: bool) -> &mut Self {
        self.is_prototype = is_prototype;
        self
    }
}
