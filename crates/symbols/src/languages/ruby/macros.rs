//! Calls in a class's body that define methods, or that name them as callbacks.

use super::declarations::{SINGLETON, result};
use super::syntax::{
    arguments, camelize, command, constant_named, elements, literal, option, statements,
};
use crate::languages::prelude::*;

/// Options whose value names a method of the class.
const METHOD_OPTIONS: [&str; 3] = ["if", "unless", "with"];

pub(super) fn declare<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let name = command(node).filter(|_| !node.in_function())?;
    match name {
        "attr_reader" | "attr_accessor" | "attr_writer" => attributes(node, name, out),
        "belongs_to" | "has_one" | "has_many" | "has_and_belongs_to_many" => {
            association(node, name, out)
        }
        "scope" => {
            arguments(node).nth(1).filter(|body| body.is(&["lambda", "call"]))?;
            let scope = out.define_named(node, first_name(node)?, Kind::Method);
            scope.signature(SINGLETON).value(Some(Term::this()));
            Some(())
        }
        "define_method" => {
            let value = node.field("block").and_then(result);
            out.define_named(node, first_name(node)?, Kind::Method).value(value);
            Some(())
        }
        "alias_method" => {
            let original = arguments(node).nth(1)?;
            out.define_named(node, first_name(node)?, Kind::Method);
            out.refer(original, Term::name(literal(original)?));
            Some(())
        }
        "delegate" => delegation(node, out),
        _ => callbacks(node, name, out),
    }
}

/// `alias sum total`
pub(super) fn alias<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let bare = |name: Node<'t>| name.text().trim_start_matches(':');
    let (name, original) = (node.field("name")?, node.field("alias")?);
    out.claim(node);
    out.define_named(node, bare(name), Kind::Method);
    out.refer(original, Term::name(bare(original)));
    Some(())
}

fn first_name(call: Node<'_>) -> Option<&str> {
    literal(arguments(call).next()?)
}

/// The arguments that are symbols or strings, with their text.
fn names(call: Node<'_>) -> impl Iterator<Item = (Node<'_>, &str)> {
    arguments(call).filter_map(|argument| Some((argument, literal(argument)?)))
}

fn attributes<'t>(call: Node<'t>, keyword: &str, out: &mut Outline<'t>) -> Option<()> {
    out.ignore(call.field("method")?);
    for (symbol, name) in names(call) {
        if keyword != "attr_writer" {
            let variable = Term::this().member(format!("@{name}"));
            out.define_named(symbol, name, Kind::Property).value(Some(variable));
        }
        if keyword != "attr_reader" {
            out.define_named(symbol, format!("{name}="), Kind::Field);
        }
    }
    Some(())
}

fn association<'t>(call: Node<'t>, keyword: &str, out: &mut Outline<'t>) -> Option<()> {
    let name = first_name(call)?;
    let is_one_class =
        matches!(keyword, "belongs_to" | "has_one") && option(call, "polymorphic").is_none();
    let class = match option(call, "class_name").and_then(literal) {
        Some(class) => constant_named(class),
        None => constant_named(&camelize(name)),
    };
    out.define_named(call, name, Kind::Property).value(is_one_class.then(|| class.instance()));
    Some(())
}

fn delegation<'t>(call: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let to = option(call, "to")?;
    let receiver = literal(to).map_or(Term::from(to), |name| Term::this().member(name));
    let prefix = option(call, "prefix").and_then(|prefix| literal(prefix).or(literal(to)));
    for (symbol, name) in names(call) {
        let own_name = prefix.map_or(name.to_owned(), |prefix| format!("{prefix}_{name}"));
        out.define_named(symbol, own_name, Kind::Method);
        out.refer(symbol, receiver.clone().member(name));
    }
    Some(())
}

/// `before_action :authenticate, if: :private?` and the like.
fn callbacks<'t>(call: Node<'t>, keyword: &str, out: &mut Outline<'t>) -> Option<()> {
    let timing = keyword.trim_start_matches("prepend_").split_once('_');
    let is_callback = matches!(timing, Some(("before" | "after" | "around", _)))
        || matches!(keyword, "validate" | "helper_method");
    let is_conditional =
        is_callback || keyword.starts_with("validates") || keyword == "rescue_from";
    let conditions = METHOD_OPTIONS.iter().filter_map(|key| option(call, key)).flat_map(elements);
    let symbols = arguments(call).filter(|_| is_callback).chain(conditions);
    let actions = if keyword.ends_with("_action") { filtered_actions(call) } else { Vec::new() };
    for symbol in symbols.filter(|symbol| is_conditional && symbol.kind() == "simple_symbol") {
        let callback = Term::this().member(literal(symbol)?);
        actions.iter().for_each(|&action| out.refer(action, callback.clone()));
        out.refer(symbol, callback);
        if !actions.is_empty() {
            out.handler(symbol, ProcessType::Route, keyword.to_owned());
        }
    }
    is_conditional.then_some(())
}

/// The names of the public methods, in a filter's own class, that it runs around.
fn filtered_actions(filter: Node<'_>) -> Vec<Node<'_>> {
    let listed = |key| {
        let names = elements(option(filter, key)?);
        Some(names.into_iter().filter_map(literal).collect::<Vec<_>>())
    };
    let (only, except) = (listed("only"), listed("except").unwrap_or_default());
    let body = filter.ancestors().nth(1).into_iter().flat_map(statements);
    let public = body.take_while(|statement| !matches!(statement.text(), "private" | "protected"));
    let actions = public.filter(|it| it.kind() == "method").filter_map(|it| it.field("name"));
    let is_filtered = |name: &Node<'_>| {
        only.as_ref().is_none_or(|only| only.contains(&name.text()))
            && !except.contains(&name.text())
    };
    actions.filter(is_filtered).collect()
}
