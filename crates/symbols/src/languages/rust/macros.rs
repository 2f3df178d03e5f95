//! Code in a macro's arguments or rules. The grammar leaves it as flat tokens, so paths, calls
//! and declarations are recognized by their neighbours.

use super::{expressions, imports};
use crate::languages::prelude::*;

pub(super) fn is_token(node: Node<'_>) -> bool {
    node.parent_is(&["token_tree", "token_repetition"])
}

/// The macro that `name!` means, which no function of that name hides.
pub(super) fn named(name: Node<'_>) -> Term<'_> {
    Term::module(format!("macro {}", name.text())).member(name.text())
}

pub(super) fn shape(token: Node<'_>) -> Shape<'_> {
    let (before, after) = (text(token.previous()), text(token.next()));
    let operand = || token.previous()?.previous();
    match token.kind() {
        "identifier" if after == "!" => Shape::Path(named(token)),
        "identifier" if before == "." && after.starts_with('(') => {
            operand().map_or(Shape::Opaque, |object| Shape::MethodCall {
                object: Some(object),
                name: token,
                arguments: None,
            })
        }
        "identifier" if matches!(before, "." | "::") => Shape::member(operand(), Some(token)),
        // A lifetime, or the name of a field or an argument.
        "identifier" if before == "'" || matches!(after, ":" | "=") => Shape::Opaque,
        "identifier" if token.text() == "Self" => expressions::this(token),
        "identifier" if after == "::" => expressions::qualifier(token),
        "identifier" => Shape::Name,
        "self" if after != "::" => expressions::this(token),
        "self" | "super" | "crate" => Shape::Path(imports::path(token, &[token.text()])),
        "metavariable" if token.text() == "$crate" => Shape::Path(Term::module("crate")),
        "token_tree" => match token.previous().filter(|name| name.kind() == "identifier") {
            Some(method)
                if expressions::is_unwrapping(before) && text(method.previous()) == "." =>
            {
                Shape::same(operand().and_then(Node::previous))
            }
            Some(method) if text(method.previous()) == "." => Shape::Same(method),
            Some(name) if token.text().starts_with('{') => Shape::Instance(name),
            callee => Shape::call(callee.filter(|_| token.text().starts_with('(')), None),
        },
        _ => Shape::Opaque,
    }
}

pub(super) fn declare<'t>(token: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    if token.kind() == "string_literal" {
        captured_constants(token).for_each(|name| out.refer(token, Term::name(name)));
    }
    let keyword = token.previous().filter(|_| token.kind() == "identifier")?;
    let kind = match (keyword.text(), text(token.next())) {
        ("fn", _) => Kind::Function,
        ("struct", _) => Kind::Struct,
        ("static" | "const" | "ref", ":") => Kind::Constant,
        ("let" | "mut" | "for" | "|", "=" | ":" | "in" | "|" | ",")
            if token.text().starts_with(char::is_lowercase) && text(keyword.previous()) != "&" =>
        {
            out.local(token, None);
            return Some(());
        }
        _ => return None,
    };
    // An item handed to a macro such as `lazy_static!` or `thread_local!` comes out as it went in.
    if token.in_function() || !token.parent()?.parent_is(&["macro_invocation"]) {
        out.local(token, None);
        return Some(());
    }
    let ends_item = |last: &Node<'t>| {
        last.text() == ";" || kind != Kind::Constant && last.text().starts_with('{')
    };
    let last = std::iter::successors(Some(token), |token| token.next()).find(ends_item)?;
    let annotation = token.following().next().filter(|_| kind == Kind::Constant);
    out.define(token, token, kind).through(last).visibility(Visibility::Internal).typed(annotation);
    Some(())
}

/// The `RATE` in `"{RATE:.2}"`.
fn captured_constants(string: Node<'_>) -> impl Iterator<Item = &str> {
    let names = string.text().split('{').skip(1).filter_map(|rest| rest.split_once(['}', ':']));
    names.map(|(name, _)| name).filter(|name| {
        name.starts_with(char::is_uppercase)
            && name.chars().all(|c| c.is_alphanumeric() || c == '_')
    })
}

fn text(token: Option<Node<'_>>) -> &str {
    token.map_or("", Node::text)
}
