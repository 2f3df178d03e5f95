//! The routes, jobs and commands of Axum, Actix Web, Rocket, Tauri and their like.

use super::{attributes, last_name};
use crate::languages::annotation::string;
use crate::languages::prelude::*;

const HTTP_METHODS: [&str; 8] = ["get", "post", "put", "patch", "delete", "head", "options", "any"];

/// `#[get("/orders")]` and the like.
pub(super) fn by_attribute(item: Node<'_>) -> Option<(ProcessType, String)> {
    item.field("parameters")?;
    attributes(item).find_map(|(name, attribute)| match (name, title(attribute)) {
        ("route", Some(path)) => Some((ProcessType::Route, path.into())),
        (_, Some(path)) if HTTP_METHODS.contains(&name) => {
            Some((ProcessType::Route, label(name, path)))
        }
        ("handler" | "debug_handler", _) => Some((ProcessType::Route, String::new())),
        ("command", _) => Some((ProcessType::Command, String::new())),
        ("job" | "task", _) => Some((ProcessType::Job, String::new())),
        ("launch" | "main", _) => Some((ProcessType::Main, String::new())),
        _ => None,
    })
}

/// `.route("/orders", get(list).post(create))`, `.route("/orders", web::get().to(list))`,
/// `resource("/orders").route(web::get().to(list))` and `Job::new("0 0 * * * *", sweep)`.
pub(super) fn registration<'t>(call: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let callee = call.field("function")?;
    if callee.field("path").is_some_and(|owner| last_name(owner) == "Job") {
        return register(call, ProcessType::Job, title(call)?.into(), out);
    }
    if last_name(callee) == "nest" {
        let routes = call.field("arguments")?.children().last()?;
        out.routing(
            call,
            RoutingKind::Mount,
            title(call)?,
            routes.field("function").unwrap_or(routes).into(),
        );
    }
    if last_name(callee) != "route" {
        return None;
    }
    let path = match call.field("arguments")?.children().count() {
        1 => chain(call).find_map(title)?,
        _ => title(call).unwrap_or(COMPUTED_PATH),
    };
    for link in chain(call.field("arguments")?.children().last()?) {
        let verb = match called(link) {
            "to" => chain(link).map(called).find(|name| HTTP_METHODS.contains(name)),
            name => Some(name).filter(|name| HTTP_METHODS.contains(name)),
        };
        if let Some(verb) = verb {
            register(link, ProcessType::Route, label(verb, path), out);
        }
    }
    Some(())
}

/// Makes an entry point of a call's last argument.
fn register<'t>(
    call: Node<'t>,
    kind: ProcessType,
    label: String,
    out: &mut Outline<'t>,
) -> Option<()> {
    let handler = call.field("arguments")?.children().last()?;
    match handler.kind() {
        "closure_expression" => out.inline_handler(handler, kind, label),
        "identifier" | "scoped_identifier" | "generic_function" => {
            out.handler(handler, kind, label)
        }
        _ => {}
    }
    Some(())
}

/// A call, then each call that it is chained to.
fn chain(call: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(Some(call), |call| call.field("function")?.field("value"))
}

fn called(call: Node<'_>) -> &str {
    call.field("function").map_or("", last_name)
}

/// The first argument of a call or an attribute, if it is a string.
fn title(call: Node<'_>) -> Option<&str> {
    string(call.field("arguments")?.first_child()?)
}

fn label(verb: &str, path: &str) -> String {
    format!("{} {path}", verb.to_uppercase()).trim_end().into()
}
