//! Argument labels, which are part of a function's name.
//!
//! A signature reads `(for:Int,_:String=)`, where `=` marks a parameter that may be left out. A
//! call's form reads `for,_,{`, where `{` is a trailing closure.

use super::declarations::type_in;
use crate::languages::prelude::*;

const UNLABELLED: &str = "_";
const TRAILING_CLOSURE: &str = "{";
const OPTIONAL: &str = "=";
const VARIADIC: &str = "...";

pub(super) fn parameters(function: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    function.children().filter(|child| child.kind() == "parameter")
}

/// The leading parameters, which every call fills one by one.
pub(super) fn required(function: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    parameters(function).take_while(|&one| !has_default(one) && !one.has(VARIADIC))
}

fn has_default(parameter: Node<'_>) -> bool {
    parameter.following().next().is_some_and(|next| next.field_name() == Some("default_value"))
}

pub(super) fn signature(function: Node<'_>) -> String {
    let describe = |parameter: Node<'_>| {
        let label = parameter.first_child().map_or(UNLABELLED, Node::text);
        // Commas are kept for separating the parameters.
        let class =
            type_in(parameter).map(Node::compact_text).unwrap_or_default().replace(',', ";");
        let mark = if has_default(parameter) { OPTIONAL } else { "" };
        format!("{label}:{class}{}", if parameter.has(VARIADIC) { VARIADIC } else { mark })
    };
    format!("({})", parameters(function).map(describe).collect::<Vec<_>>().join(","))
}

pub(super) fn of_call(call: Node<'_>) -> String {
    // The grammar may split `f(x) { … }` into two calls.
    let outer = call.parent().filter(|outer| {
        outer.kind() == "call_expression"
            && suffix(*outer).is_some_and(|it| !it.has("value_arguments"))
    });
    let mut labels = Vec::new();
    for part in
        [Some(call), outer].into_iter().flatten().filter_map(suffix).flat_map(Node::children)
    {
        match part.kind() {
            "lambda_literal" => labels.push(TRAILING_CLOSURE),
            "value_arguments" => labels.extend(part.children().flat_map(labels_of)),
            _ => {}
        }
    }
    labels.join(",")
}

/// The part of a call that holds its arguments.
pub(super) fn suffix(call: Node<'_>) -> Option<Node<'_>> {
    call.child("call_suffix").or(call.child("constructor_suffix"))
}

/// An argument has one label, but a reference such as `total(of:in:)` puts several in one node.
fn labels_of(argument: Node<'_>) -> Vec<&str> {
    let labels = argument.children().filter(|it| it.kind() == "value_argument_label");
    let labels: Vec<&str> = labels.map(Node::text).collect();
    if labels.is_empty() { vec![UNLABELLED] } else { labels }
}

pub(super) fn accepts(signature: &str, call_form: &str) -> bool {
    let list = signature.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let given = || call_form.split(',').filter(|label| !label.is_empty());
    let closures = given().filter(|&label| label == TRAILING_CLOSURE).count();
    let mut labels = given().filter(|&label| label != TRAILING_CLOSURE).peekable();
    let (mut left_over, mut required) = (0, 0);
    for (label, class) in list.unwrap_or_default().split(',').filter_map(|it| it.split_once(':')) {
        let is_given = labels.next_if(|given| given.trim_matches('`') == label.trim_matches('`'));
        if is_given.is_some() && class.ends_with(VARIADIC) {
            while labels.next_if_eq(&UNLABELLED).is_some() {}
        }
        if is_given.is_none() {
            left_over += 1;
            required += usize::from(!class.ends_with(OPTIONAL) && !class.ends_with(VARIADIC));
        }
    }
    labels.next().is_none() && (required..=left_over).contains(&closures)
}
