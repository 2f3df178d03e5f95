//! The routes, jobs and commands of net/http, Gin, Echo, Chi, Fiber, Gorilla, Cobra and their like.

use super::routers;
use crate::languages::annotation::{self, string};
use crate::languages::computed_route;
use crate::languages::prelude::*;

pub(super) const HTTP_METHODS: [&str; 8] =
    ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "ANY"];
const HANDLER_PARAMETERS: [&[&str]; 5] = [
    &["http.ResponseWriter", "*http.Request"],
    &["*gin.Context"],
    &["echo.Context"],
    &["*fiber.Ctx"],
    &["fiber.Ctx"],
];

/// `init`, and any function that has the signature of an HTTP handler.
pub(super) fn by_declaration(function: Node<'_>) -> Option<(ProcessType, String)> {
    if function.field("name")?.text() == "init" && function.field("receiver").is_none() {
        return Some((ProcessType::Script, String::new()));
    }
    let parameters = function.field("parameters")?.children();
    let types: Vec<&str> = parameters.filter_map(|one| one.field("type")).map(Node::text).collect();
    let is_handler = HANDLER_PARAMETERS.contains(&types.as_slice())
        && function.field("result").is_none_or(|result| result.text() == "error");
    is_handler.then(|| (ProcessType::Route, String::new()))
}

/// `router.GET("/orders", list)`, `cron.AddFunc("@daily", sweep)` and the like.
pub(super) fn registration<'t>(call: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let method = call.field("function")?.field("field")?.text();
    let arguments = call.field("arguments")?;
    let verb = HTTP_METHODS.into_iter().find(|verb| verb.eq_ignore_ascii_case(method));
    let first = arguments.first_child()?;
    let Some(title) = string(first) else {
        let is_route = matches!(method, "Handle" | "HandleFunc")
            || (verb.is_some() && call.parent_is(&["expression_statement"]));
        let receiver = call.field("function")?.field("operand")?;
        let is_on_router = || {
            verb == Some(method)
                || (verb.is_none() && receiver.text() == "http")
                || computed_route::is_router(receiver)
        };
        // A store's `Delete(ctx, id)` is no route, whatever the store is called.
        let has_handler = arguments.children().count() > 1 && !first.text().starts_with("ctx");
        return (is_route && has_handler && is_on_router())
            .then(|| computed_route::record(verb.unwrap_or_default(), first, out));
    };
    let route = |verb, path| {
        let prefix = routers::prefix_of(call);
        let label = match prefix.is_empty() {
            true => format!("{verb} {path}").trim().to_owned(),
            false => annotation::route(verb, [prefix.as_str(), path]).1,
        };
        (ProcessType::Route, label)
    };
    let (kind, label) = match (method, verb) {
        ("AddFunc" | "AddJob", _) => (ProcessType::Job, title.to_owned()),
        ("Handle" | "HandleFunc", _) if title.contains('/') => {
            let (verb, path) =
                title.split_once(' ').unwrap_or((routers::chained_verb(call), title));
            route(verb, path)
        }
        // A client's `Get("/orders", …)` has a result that its caller wants.
        (_, Some(verb)) if call.parent_is(&["expression_statement"]) => {
            // `cache.Get("key", …)` has no path; the frameworks that shout allow a relative one.
            let is_path =
                title.starts_with('/') || verb == method || !routers::prefix_of(call).is_empty();
            is_path.then(|| route(verb, title))?
        }
        _ => return None,
    };
    register(arguments.children().skip(1).last()?, kind, label, out)
}

/// `cobra.Command{Use: "serve", RunE: serve}` and `cli.Command{Name: "serve", Action: serve}`.
pub(super) fn command<'t>(literal: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    literal
        .field("type")
        .filter(|name| name.text().ends_with(".Command") || name.text() == "cli.App")?;
    let option = |keys: [&str; 3]| {
        let mut elements = literal.field("body")?.children();
        let is_wanted =
            |element: &Node<'t>| element.field("key").is_some_and(|key| keys.contains(&key.text()));
        elements.find(is_wanted)?.field("value")?.first_child()
    };
    let usage = option(["Use", "Name", "UsageLine"]).and_then(string);
    let name = usage.and_then(|usage| usage.split(' ').next()).unwrap_or("command");
    register(option(["Run", "RunE", "Action"])?, ProcessType::Command, name.into(), out)
}

fn register<'t>(
    handler: Node<'t>,
    kind: ProcessType,
    label: String,
    out: &mut Outline<'t>,
) -> Option<()> {
    // Middleware and adapters, such as `http.HandlerFunc(list)`, take only the handler.
    let wrapped = |call: &Node<'t>| {
        let mut arguments = call.field("arguments")?.children();
        arguments.next().filter(|_| arguments.next().is_none())
    };
    let innermost = std::iter::successors(Some(handler), wrapped).last()?;
    match innermost.kind() {
        "identifier" | "selector_expression" => out.handler(innermost, kind, label),
        // The handler is written in place, or made by a call such as `s.list()`.
        "func_literal" | "call_expression" => out.inline_handler(handler, kind, label),
        _ => {}
    }
    Some(())
}
