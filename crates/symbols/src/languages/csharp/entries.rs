//! The routes, pages, jobs and tests of ASP.NET Core, hosted services, Azure Functions and their like.

use std::iter::successors;

use super::{attributes, bases, has_modifier, owner, simple_name};
use crate::languages::annotation::{Annotation, find, route, string};
use crate::languages::prelude::*;

const HTTP_METHODS: [&str; 7] = ["Get", "Post", "Put", "Patch", "Delete", "Head", "Options"];
const TESTS: [&str; 7] =
    ["Fact", "Theory", "Test", "TestCase", "TestCaseSource", "TestMethod", "DataTestMethod"];
/// How many statements above a route the variable that holds its group is looked for.
const MAX_STATEMENTS_TO_GROUP: usize = 100;

pub(super) fn is_test(attributes: &[Annotation<'_>]) -> bool {
    find(attributes, &TESTS).is_some()
}

pub(super) fn of_method(
    method: Node<'_>,
    name: &str,
    attributes: &[Annotation<'_>],
) -> Option<(ProcessType, String)> {
    method.field("body")?;
    let class = owner(method)?;
    action(method, class, name, attributes).or_else(|| {
        let kind = match find(attributes, &["Function", "FunctionName"]) {
            Some(_) if method.field("parameters")?.text().contains("HttpTrigger") => {
                ProcessType::Route
            }
            Some(_) => ProcessType::Job,
            None if name == "Main" && has_modifier(method, "static") => ProcessType::Main,
            None => by_base(method, class, name)?,
        };
        Some((kind, String::new()))
    })
}

/// Every public method of a controller is an action, with an attribute or without.
fn action(
    method: Node<'_>,
    class: Node<'_>,
    name: &str,
    own: &[Annotation<'_>],
) -> Option<(ProcessType, String)> {
    let verb = |attribute: &Annotation<'_>| {
        HTTP_METHODS.into_iter().find(|verb| attribute.name.strip_prefix("Http") == Some(verb))
    };
    let (class_name, shared) = (class.field("name")?.text(), attributes(class));
    let is_controller = extends(class, &["Controller", "ControllerBase"])
        || find(&shared, &["ApiController"]).is_some();
    let is_action = is_controller
        && has_modifier(method, "public")
        && !["static", "override"].iter().any(|keyword| has_modifier(method, keyword))
        && find(own, &["NonAction"]).is_none();
    let mappings: Vec<_> =
        own.iter().filter(|one| one.name == "Route" || verb(one).is_some()).collect();
    if mappings.is_empty() && !is_action {
        return None;
    }
    let prefix = find(&shared, &["Route", "RoutePrefix"]).and_then(Annotation::path);
    let path = mappings.iter().find_map(|mapping| mapping.path());
    let parts = match (prefix.as_deref(), path.as_deref()) {
        (None, None) => ["[controller]", "[action]"],
        (_, Some(path)) if path.starts_with(['/', '~']) => ["", path.trim_start_matches('~')],
        (prefix, path) => [prefix.unwrap_or_default(), path.unwrap_or_default()],
    };
    let (kind, label) = route(own.iter().find_map(verb).unwrap_or_default(), parts);
    let controller = class_name.trim_end_matches("Controller");
    Some((kind, label.replace("[controller]", controller).replace("[action]", name)))
}

fn by_base(method: Node<'_>, class: Node<'_>, name: &str) -> Option<ProcessType> {
    let extends = |suffixes| extends(class, suffixes);
    let is_page_handler = |rest: &str| HTTP_METHODS.iter().any(|verb| rest.starts_with(verb));
    match name.trim_end_matches("Async") {
        "Execute" | "Start" if extends(&["BackgroundService", "HostedService", "IJob"]) => {
            Some(ProcessType::Job)
        }
        "Execute" if extends(&["Command"]) => Some(ProcessType::Command),
        "Consume" if extends(&["IConsumer"]) => Some(ProcessType::Job),
        "Handle" if extends(&["Endpoint", "EndpointWithoutRequest"]) => Some(ProcessType::Route),
        "Handle" if extends(&["IRequestHandler", "ICommandHandler"]) => Some(ProcessType::Command),
        "Handle" if extends(&["INotificationHandler", "EventHandler", "IHandleMessages"]) => {
            Some(ProcessType::Job)
        }
        "Invoke" if method.field("parameters")?.text().contains("HttpContext") => {
            Some(ProcessType::Route)
        }
        _ if extends(&["PageModel"]) && name.strip_prefix("On").is_some_and(is_page_handler) => {
            Some(ProcessType::Page)
        }
        _ if extends(&["Hub"]) && has_modifier(method, "public") => Some(ProcessType::Route),
        _ => None,
    }
}

fn extends(class: Node<'_>, suffixes: &[&str]) -> bool {
    let mut names = bases(class).map(|base| simple_name(base.field("name").unwrap_or(base)).text());
    names.any(|name| suffixes.iter().any(|suffix| name.ends_with(suffix)))
}

/// A minimal API's `app.MapGet("/orders", handler)`.
pub(super) fn registration<'t>(call: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let verb = match method_name(call)?.strip_prefix("Map")? {
        "Methods" => "",
        verb => HTTP_METHODS.into_iter().find(|known| *known == verb)?,
    };
    let arguments = call.field("arguments")?;
    let values = arguments.children().filter_map(|argument| argument.children().last());
    let handler = values.filter(|&value| string(value).is_none()).last()?;
    let groups =
        successors(receiver(call), |&inner| receiver(inner).or_else(|| variable_value(inner)));
    let groups = groups.filter(|&group| method_name(group) == Some("MapGroup"));
    let own = path(call).unwrap_or(COMPUTED_PATH);
    let mut parts = Vec::from_iter(std::iter::once(own).chain(groups.filter_map(path)));
    parts.reverse();
    let (kind, label) = route(verb, parts);
    match handler.kind() {
        "lambda_expression" => out.inline_handler(arguments, kind, label),
        _ => out.handler(handler, kind, label),
    }
    Some(())
}

fn method_name(call: Node<'_>) -> Option<&str> {
    Some(call.field("function")?.field("name")?.text())
}

fn receiver(call: Node<'_>) -> Option<Node<'_>> {
    call.field("function")?.field("expression")
}

fn path(call: Node<'_>) -> Option<&str> {
    string(call.field("arguments")?.first_child()?.first_child()?)
}

/// What an earlier statement gave the variable `name`.
fn variable_value(name: Node<'_>) -> Option<Node<'_>> {
    let statement =
        name.ancestors().find(|outer| outer.parent_is(&["block", "compilation_unit"]))?;
    statement.preceding().take(MAX_STATEMENTS_TO_GROUP).find_map(|earlier| {
        let declaration = earlier.child("local_declaration_statement").unwrap_or(earlier);
        let declarator = declaration.child("variable_declaration")?.child("variable_declarator")?;
        declarator
            .child("invocation_expression")
            .filter(|_| declarator.first_child().map(Node::text) == Some(name.text()))
    })
}
