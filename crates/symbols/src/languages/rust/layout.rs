//! Punctuation that rustfmt adds and removes as lines grow and shrink.

use crate::languages::prelude::*;

const JUMPS: [&str; 3] = ["return_expression", "break_expression", "continue_expression"];

/// The braces around an arm's or a closure's only expression, an arm's comma, a jump's semicolon.
pub(super) fn ignore_optional_tokens<'t>(node: Node<'t>, out: &mut Outline<'t>) {
    let separator = if is_jump(node) { node.child(";") } else { node.child(",") };
    let body = node.field("value").or(node.field("body")).filter(|&body| is_one_expression(body));
    let braces = body.into_iter().flat_map(Node::tokens).filter(|token| token.is(&["{", "}"]));
    braces.chain(separator).for_each(|token| out.ignore(token));
}

fn is_jump(statement: Node<'_>) -> bool {
    statement.kind() == "expression_statement"
        && statement.first_child().is_some_and(|first| first.is(&JUMPS))
}

fn is_one_expression(body: Node<'_>) -> bool {
    let mut parts = body.children().filter(|_| body.kind() == "block");
    parts.next().is_some_and(|only| is_jump(only) || !only.has(";")) && parts.next().is_none()
}
