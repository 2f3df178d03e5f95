//! The entry points of `@main`, SwiftUI, Vapor, Hummingbird and ArgumentParser.

use super::declarations::{modifiers, owner, supertypes};
use super::labels;
use crate::languages::prelude::*;

/// What a member is by the type that it is in.
pub(super) fn of_member(member: Node<'_>, name: &str) -> Option<(ProcessType, String)> {
    let owner = owner(member)?;
    let conforms = |suffix| supertypes(owner).any(|base| base.text().ends_with(suffix));
    let is_main = || modifiers(owner).any(|it| matches!(it, "@main" | "@UIApplicationMain"));
    let kind = match name {
        "run" if conforms("Command") => ProcessType::Command,
        "run" | "dequeue" if conforms("Job") => ProcessType::Job,
        "respond" if conforms("Middleware") => ProcessType::Route,
        "main" if modifiers(member).any(|word| word == "static") => ProcessType::Main,
        "body" | "application" if is_main() => ProcessType::Main,
        _ => return None,
    };
    Some((kind, String::new()))
}

/// `app.get("orders", use: list)` or `app.get("orders") { request in … }`.
pub(super) fn route<'t>(call: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let callee = call.first_child()?;
    let verb = callee.field("suffix")?.first_child()?.text();
    if !matches!(verb, "get" | "post" | "put" | "patch" | "delete" | "on" | "webSocket") {
        return None;
    }
    let suffix = labels::suffix(call)?;
    let arguments = || suffix.child("value_arguments").into_iter().flat_map(Node::children);
    let label_of = |argument: Node<'t>| argument.child("value_argument_label").map(Node::text);
    let path = arguments().filter(|&it| label_of(it).is_none()).filter_map(Node::first_child);
    let mut path = path.map(|part| part.unquoted().trim_matches(['/', '.']));
    let verb = if verb == "on" { path.next()? } else { verb };
    let label = format!("{} /{}", verb.to_uppercase(), path.collect::<Vec<_>>().join("/"));

    let named =
        arguments().find(|&it| label_of(it) == Some("use")).and_then(|it| it.field("value"));
    let handler = match named {
        Some(handler) => handler,
        None => suffix.child("lambda_literal").filter(|_| is_router(callee))?,
    };
    if handler.kind() == "lambda_literal" {
        let entry = Some((ProcessType::Route, String::new()));
        out.define_named(suffix, label, Kind::Function).entry(entry);
    } else {
        out.handler(handler, ProcessType::Route, label);
    }
    Some(())
}

/// Clients and caches take closures too, so the call must be on something named as routers are, or
/// in a function that is handed one.
fn is_router(callee: Node<'_>) -> bool {
    let receiver = callee.first_child().map_or("", Node::text);
    let first = receiver.split(['.', '(']).next().unwrap_or_default();
    let function = callee.ancestors().find(|outer| outer.kind() == "function_declaration");
    let is_handed_router = function.into_iter().flat_map(labels::parameters).any(|parameter| {
        ["RoutesBuilder", "Application", "Router"].iter().any(|it| parameter.text().contains(it))
    });
    !receiver.contains("client")
        && (is_handed_router || matches!(first, "app" | "router" | "routes"))
}
