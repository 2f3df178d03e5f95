//! Expressions and types.

use std::iter::successors;

use crate::languages::prelude::*;

/// A call with its trailing lambda, which the grammar makes a second call around the first.
pub(super) struct Call<'t> {
    pub callee: Node<'t>,
    pub arguments: Option<Node<'t>>,
    pub lambda: Option<Node<'t>>,
    type_arguments: Option<Node<'t>>,
}

impl<'t> Call<'t> {
    /// `None` for the inner of those two calls, and for what is no call.
    pub(super) fn of(node: Node<'t>) -> Option<Self> {
        if node.kind() != "call_expression" || node.parent().and_then(inner_call) == Some(node) {
            return None;
        }
        let inner = inner_call(node).unwrap_or(node);
        // The grammar reads `a + f<T>(x)` as a call of `a + f`.
        let operands = successors(inner.first_child(), |callee| {
            callee
                .children()
                .last()
                .filter(|_| callee.is(&["binary_expression", "infix_expression"]))
        });
        Some(Self {
            callee: operands.last()?,
            arguments: inner.child("value_arguments"),
            lambda: node
                .child("annotated_lambda")
                .and_then(|lambda| lambda.child("lambda_literal")),
            type_arguments: inner.child("type_arguments"),
        })
    }

    pub(super) fn name(&self) -> &'t str {
        self.callee.children().last().unwrap_or(self.callee).text()
    }

    pub(super) fn receiver(&self) -> Option<Node<'t>> {
        self.callee.first_child().filter(|_| self.callee.kind() == "navigation_expression")
    }

    pub(super) fn first_argument(&self) -> Option<Node<'t>> {
        self.arguments?.first_child()?.children().last()
    }

    /// The calls whose trailing lambdas hold `node`, from the innermost.
    pub(super) fn around(node: Node<'t>) -> impl Iterator<Item = Self> {
        let lambdas = node.ancestors().filter(|outer| outer.kind() == "annotated_lambda");
        lambdas.filter_map(|lambda| Self::of(lambda.parent()?))
    }
}

fn inner_call(call: Node<'_>) -> Option<Node<'_>> {
    let is_only_lambda = call.kind() == "call_expression" && !call.has("value_arguments");
    call.first_child().filter(|inner| is_only_lambda && inner.kind() == "call_expression")
}

pub(super) fn shape(node: Node<'_>) -> Option<Shape<'_>> {
    Some(match node.kind() {
        "identifier" if node.text() == "it" => {
            let call = Call::around(node).next()?;
            Shape::Same(
                call.receiver()
                    .filter(|_| matches!(call.name(), "let" | "also" | "takeIf" | "use"))?,
            )
        }
        "identifier" if node.parent_is(&["user_type"]) => user_type(node),
        "identifier" => Shape::Name,
        "user_type" => {
            Shape::Same(node.children().filter(|part| part.kind() == "identifier").last()?)
        }
        "navigation_expression" if node.children().last()?.text() == "class" => Shape::Builtin,
        "navigation_expression" if node.has("::") => Shape::MethodCall {
            object: node.first_child(),
            name: node.children().last()?,
            arguments: None,
        },
        "navigation_expression" => Shape::member(node.first_child(), node.children().last()),
        "callable_reference" => {
            let name = node.children().last().filter(|name| name.kind() == "identifier")?;
            let object = node.first_child().filter(|&object| object != name);
            Shape::MethodCall { object, name, arguments: None }
        }
        "call_expression" => call(&Call::of(node)?),
        "infix_expression" => Shape::MethodCall {
            object: node.first_child(),
            name: node.children().nth(1)?,
            arguments: Some(1),
        },
        "constructor_invocation" => {
            Shape::construct(node.first_child(), node.child("value_arguments"))
        }
        "constructor_delegation_call" | "enum_entry" => {
            Shape::call(node.child("value_arguments"), node.child("value_arguments"))
        }
        // No node names the constructor of those calls, so their arguments stand in for it.
        "value_arguments" if node.parent_is(&["constructor_delegation_call", "enum_entry"]) => {
            if node.parent()?.has("super") {
                Shape::Super
            } else {
                Shape::This
            }
        }
        "as_expression" => Shape::Instance(node.field("right")?),
        "binary_expression" if node.has("?:") => Shape::same(node.first_child()),
        // With `!!`, and because the grammar reads `!a.b()` as `(!a).b()`.
        "unary_expression" => Shape::same(node.field("argument")),
        "nullable_type" | "parenthesized_type" | "parenthesized_expression" | "type_projection" => {
            Shape::same(node.children().last())
        }
        "this_expression" => this(node)?,
        "super_expression" => Shape::Super,
        "string_literal" | "multiline_string_literal" | "number_literal" | "float_literal" => {
            Shape::Builtin
        }
        _ => return None,
    })
}

/// One part of a dotted type name, whose parts are siblings.
fn user_type(part: Node<'_>) -> Shape<'_> {
    match part.preceding().find(|earlier| earlier.kind() == "identifier") {
        Some(object) => Shape::Member { object, name: part },
        None => Shape::TypeName,
    }
}

fn call<'t>(call: &Call<'t>) -> Shape<'t> {
    if let Some(receiver) = call.receiver().filter(|_| matches!(call.name(), "apply" | "also")) {
        return Shape::Same(receiver);
    }
    let listed = call.arguments.map_or(0, |list| list.children().count());
    Shape::Call {
        callee: call.callee,
        arguments: Some(listed + usize::from(call.lambda.is_some())),
    }
}

fn this(node: Node<'_>) -> Option<Shape<'_>> {
    if let Some(label) = node.first_child() {
        return Some(Shape::Instance(label));
    }
    let in_anonymous_class = node.ancestors().any(|outer| outer.kind() == "object_literal");
    implicit_receiver(node).map(Shape::Same).or((!in_anonymous_class).then_some(Shape::This))
}

/// The `x` of the nearest `x.apply { … }`, `x.run { … }` or `with(x) { … }` around `node`.
fn implicit_receiver(node: Node<'_>) -> Option<Node<'_>> {
    Call::around(node).find_map(|call| match call.name() {
        "apply" | "run" => call.receiver(),
        "with" => call.first_argument(),
        _ => None,
    })
}

/// In the lambda of a scope function, a bare call may be of a member of its receiver.
pub(super) fn refer_to_implicit_receiver<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let callee = Call::of(node).filter(|call| call.callee.kind() == "identifier")?.callee;
    out.refer(node, Term::from(implicit_receiver(node)?).member(callee.text()));
    Some(())
}

/// What `by lazy { … }` or `by inject<T>()` yields.
pub(super) fn delegated_value<'t>(delegate: &Call<'t>) -> Option<Term<'t>> {
    match delegate.type_arguments.and_then(Node::first_child) {
        Some(argument) => Some(Term::from(argument).instance()),
        None if delegate.name() == "lazy" => delegate.lambda?.children().last().map(Term::from),
        None => None,
    }
}
