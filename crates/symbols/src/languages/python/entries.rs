//! The routes, tasks and commands of Flask, FastAPI, Django, aiohttp, Celery, Click and their like.

use crate::languages::computed_route;
use crate::languages::prelude::*;

const HTTP_METHODS: [&str; 7] = ["get", "post", "put", "patch", "delete", "head", "options"];
const VIEW_SET_ACTIONS: [&str; 6] =
    ["list", "create", "retrieve", "update", "partial_update", "destroy"];
const REGISTRATIONS: [&str; 9] = [
    "path",
    "re_path",
    "url",
    "Route",
    "add_url_rule",
    "add_route",
    "add_api_route",
    "add_get",
    "add_post",
];

/// `decorator` is the expression after the `@`.
pub(super) fn by_decorator(decorator: Node<'_>) -> Option<(ProcessType, String)> {
    let callee = decorator.field("function").unwrap_or(decorator);
    let name = callee.field("attribute").unwrap_or(callee).text();
    let title = title(decorator);
    let is_path = title.is_some_and(|title| title.is_empty() || title.starts_with('/'));
    let title = title.unwrap_or_default();
    match name {
        _ if HTTP_METHODS.contains(&name) && is_path => {
            Some((ProcessType::Route, format!("{} {title}", name.to_uppercase()).trim_end().into()))
        }
        "route" | "api_route" | "websocket" | "api_view" | "view_config" => {
            let label =
                format!("{} {title}", verbs(decorator).filter(|_| is_path).unwrap_or_default());
            Some((ProcessType::Route, label.trim().into()))
        }
        "task" | "shared_task" | "periodic_task" | "actor" | "job" | "scheduled_job" | "dag" => {
            Some((ProcessType::Job, String::new()))
        }
        "command" | "group" => Some((ProcessType::Command, title.into())),
        _ => None,
    }
}

/// `GET|POST`, for a call with `methods=["GET", "POST"]`.
fn verbs(call: Node<'_>) -> Option<String> {
    let is_methods = |it: &Node<'_>| it.field("name").is_some_and(|name| name.text() == "methods");
    let list = call.field("arguments")?.children().find(is_methods)?.field("value")?;
    let verbs = list
        .children()
        .map(|it| Some(it.unquoted().to_lowercase()).filter(|it| HTTP_METHODS.contains(&&**it)));
    Some(verbs.collect::<Option<Vec<_>>>()?.join("|").to_uppercase())
}

/// The methods that a framework calls on a view or a management command.
pub(super) fn by_base_class(class: Node<'_>, method: &str) -> Option<(ProcessType, String)> {
    let extends = |suffixes: &[&str]| {
        let mut bases = class.field("superclasses").into_iter().flat_map(Node::children);
        bases.any(|base| suffixes.iter().any(|suffix| base.text().ends_with(suffix)))
    };
    let is_route = HTTP_METHODS.contains(&method)
        && extends(&["View", "Resource", "Handler", "Endpoint"])
        || VIEW_SET_ACTIONS.contains(&method) && extends(&["ViewSet"]);
    let is_command = method == "handle" && extends(&["Command"]);
    let kind = if is_route { ProcessType::Route } else { ProcessType::Command };
    (is_route || is_command).then(|| (kind, String::new()))
}

/// `path("orders/", views.orders)` and the like.
pub(super) fn registration<'t>(call: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let path = title(call).filter(|_| REGISTRATIONS.contains(&called(call)))?;
    let mut arguments = call.field("arguments")?.children().skip(1).filter_map(|argument| {
        match argument.field("name") {
            Some(keyword) => argument
                .field("value")
                .filter(|_| matches!(keyword.text(), "view" | "view_func" | "endpoint")),
            None => Some(argument),
        }
    });
    let view = arguments.find(|argument| argument.is(&["identifier", "attribute", "call"]))?;
    let view = match view.field("function") {
        Some(wrapper) if wrapper.text().ends_with(".as_view") => wrapper.field("object")?,
        Some(wrapper) if wrapper.text() == "include" => return None,
        Some(_) => view.field("arguments")?.first_child()?,
        None => view,
    };
    let is_name = |it: &Node<'t>| it.field("name").is_some_and(|keyword| keyword.text() == "name");
    if let Some(name) =
        call.field("arguments")?.children().find(is_name).and_then(|it| it.field("value"))
    {
        out.routing(call, RoutingKind::Name, name.unquoted(), view.into());
    }
    out.handler(view, ProcessType::Route, format!("/{}", path.trim_start_matches(['^', '/'])));
    Some(())
}

/// `@app.get(path)`, or `path(f"reports/{kind}/", digest)`.
pub(super) fn computed_route<'t>(call: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let (name, arguments) = (called(call), call.field("arguments")?);
    let is_literal = |path: &Node<'t>| path.kind() == "string" && !path.has("interpolation");
    let path = first_argument(call).filter(|it| !is_literal(it))?;
    // A decorator may also be called by hand, as in `app.get(path)(handler)`.
    let decorates = call.parent_is(&["decorator"]) || call.field_name() == Some("function");
    let verb = match name {
        "route" | "api_route" if decorates => "",
        _ if decorates && HTTP_METHODS.contains(&name) => name,
        _ if REGISTRATIONS.contains(&name) && arguments.children().count() > 1 => "",
        _ => return None,
    };
    computed_route::record(verb, path, out);
    Some(())
}

fn called(call: Node<'_>) -> &str {
    call.field("function").map_or("", |callee| callee.field("attribute").unwrap_or(callee).text())
}

pub(super) fn by_convention(symbol: &Placed<'_>) -> Option<(ProcessType, String)> {
    match symbol.name {
        "" if paths::stem(symbol.path) == "__main__" => Some((ProcessType::Main, String::new())),
        "lambda_handler" => Some((ProcessType::Route, String::new())),
        _ => None,
    }
}

/// A call's first argument, if it is a string.
pub(super) fn title(call: Node<'_>) -> Option<&str> {
    first_argument(call).filter(|first| first.kind() == "string").map(Node::unquoted)
}

/// A path may also be passed by keyword.
fn first_argument(call: Node<'_>) -> Option<Node<'_>> {
    let first = call.field("arguments")?.first_child()?;
    match first.field("name").map(Node::text) {
        Some("path" | "rule") => first.field("value"),
        _ => Some(first),
    }
}
