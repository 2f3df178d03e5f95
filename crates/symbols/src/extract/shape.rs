//! How a language describes expressions and types.

use std::borrow::Cow;

use super::node::Node;

/// One level of an expression or a type.
pub(crate) enum Shape<'t> {
    /// The node's text is a name, which a local variable can hide.
    Name,
    /// The node's text is a name that no local variable hides, such as a type's.
    TypeName,
    /// `object.name`, `object::name` or `object->name`.
    Member {
        object: Node<'t>,
        name: Node<'t>,
    },
    Call {
        callee: Node<'t>,
        arguments: Option<usize>,
    },
    /// A call that the grammar does not split into a member and a call. With no object, the name
    /// is looked up like a [`Shape::TypeName`].
    MethodCall {
        object: Option<Node<'t>>,
        name: Node<'t>,
        arguments: Option<usize>,
    },
    /// Constructs a value of this type.
    New {
        class: Node<'t>,
        arguments: Option<usize>,
    },
    /// A value of this type, with no construction: a cast.
    Instance(Node<'t>),
    /// Means what this child means: parentheses, `await`, `&`, `?`, type arguments.
    Same(Node<'t>),
    /// A reference that is spelled out here, so the node's children are not looked at.
    Path(Term<'t>),
    This,
    Super,
    /// Certainly not a value of the project's types, such as a literal.
    Builtin,
    /// Anything else.
    Opaque,
}

impl<'t> Shape<'t> {
    pub(crate) fn member(object: Option<Node<'t>>, name: Option<Node<'t>>) -> Self {
        object.zip(name).map_or(Self::Opaque, |(object, name)| Self::Member { object, name })
    }

    /// `arguments` is the node whose children are the arguments.
    pub(crate) fn call(callee: Option<Node<'t>>, arguments: Option<Node<'t>>) -> Self {
        let arguments = arguments.map(|list| list.children().count());
        callee.map_or(Self::Opaque, |callee| Self::Call { callee, arguments })
    }

    pub(crate) fn construct(class: Option<Node<'t>>, arguments: Option<Node<'t>>) -> Self {
        let arguments = arguments.map(|list| list.children().count());
        class.map_or(Self::Opaque, |class| Self::New { class, arguments })
    }

    pub(crate) fn same(inner: Option<Node<'t>>) -> Self {
        inner.map_or(Self::Opaque, Self::Same)
    }
}

/// An expression that a language builds, where no one node spells it.
#[derive(Clone)]
pub(crate) struct Term<'t> {
    pub(super) head: Head<'t>,
    pub(super) steps: Vec<Step<'t>>,
}

#[derive(Clone)]
pub(super) enum Head<'t> {
    Node(Node<'t>),
    Name(Cow<'t, str>),
    Module(Cow<'t, str>),
    Root,
    This,
}

#[derive(Clone)]
pub(super) enum Step<'t> {
    Member(Cow<'t, str>),
    Instance,
}

impl<'t> Term<'t> {
    /// A name, looked up from where the term is used. No local variable hides it.
    pub(crate) fn name(name: impl Into<Cow<'t, str>>) -> Self {
        Head::Name(name.into()).into()
    }

    /// Whatever `Language::locate` makes of the specifier.
    pub(crate) fn module(specifier: impl Into<Cow<'t, str>>) -> Self {
        Head::Module(specifier.into()).into()
    }

    /// The outermost namespace, where a fully qualified name starts.
    pub(crate) fn root() -> Self {
        Head::Root.into()
    }

    pub(crate) fn this() -> Self {
        Head::This.into()
    }

    pub(crate) fn member(mut self, name: impl Into<Cow<'t, str>>) -> Self {
        self.steps.push(Step::Member(name.into()));
        self
    }

    pub(crate) fn members(self, names: impl IntoIterator<Item = &'t str>) -> Self {
        names.into_iter().fold(self, Self::member)
    }

    /// A value whose type is this term.
    pub(crate) fn instance(mut self) -> Self {
        self.steps.push(Step::Instance);
        self
    }
}

impl<'t> From<Head<'t>> for Term<'t> {
    fn from(head: Head<'t>) -> Self {
        Self { head, steps: Vec::new() }
    }
}

impl<'t> From<Node<'t>> for Term<'t> {
    fn from(node: Node<'t>) -> Self {
        Head::Node(node).into()
    }
}
