//! The routes, jobs, commands and tests of Laravel, Symfony, Slim and Pest.

use super::callables::named_by_string;
use super::syntax::{
    CLOSURES, arguments, attribute, bases, called, last_part, literal, named_class,
};
use crate::languages::prelude::*;
use crate::languages::{annotation, computed_route};

/// Where Laravel looks for a controller that a string names.
const CONTROLLERS: &str = "App\\Http\\Controllers";

/// Each action of a resource, with its verb and what follows the resource's own path.
const RESOURCE_ROUTES: [(&str, &str, &str); 8] = [
    ("index", "get", ""),
    ("store", "post", ""),
    ("create", "get", "create"),
    ("show", "get", "{id}"),
    ("edit", "get", "{id}/edit"),
    ("update", "put", "{id}"),
    ("update", "patch", "{id}"),
    ("destroy", "delete", "{id}"),
];

pub(super) fn declare<'t>(call: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    match call.kind() {
        "scoped_call_expression" | "member_call_expression" => match called(call) {
            "resource" | "apiResource" => resource(call, out),
            _ => registration(call, out),
        },
        "function_call_expression" if matches!(called(call), "it" | "test") => {
            arguments(call).nth(1).filter(|body| body.is(CLOSURES))?;
            let title = literal(arguments(call).next()?)?;
            out.define_named(call, title, Kind::Block).test_by_name(true);
            Some(())
        }
        _ => None,
    }
}

fn registration<'t>(call: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let (kind, label) = route(call, out).or_else(|| console_entry(call))?;
    let handler = arguments(call).last()?;
    if handler.is(CLOSURES) {
        out.define_named(call.child("arguments")?, label, Kind::Function)
            .entry(Some((kind, String::new())));
        return Some(());
    }
    if let Some(method) = spelled_handler(call, handler) {
        out.refer(handler, method);
    } else if handler.kind() != "array_creation_expression" {
        return None;
    }
    out.handler(handler, kind, label);
    Some(())
}

fn route<'t>(call: Node<'t>, out: &mut Outline<'t>) -> Option<(ProcessType, String)> {
    let (verb, position) = match called(call) {
        verb @ ("get" | "post" | "put" | "patch" | "delete" | "options" | "any") => (verb, 0),
        "match" | "map" => ("any", 1),
        _ => return None,
    };
    let path = arguments(call).nth(position)?;
    arguments(call).nth(position + 1)?;
    let receiver = chain(call).last().and_then(|it| it.field("scope").or(it.field("object")))?;
    let is_router = last_part(receiver.text()) == "Route"
        || matches!(receiver.text(), "$app" | "$router" | "$group" | "$routes" | "$r");
    if is_router && literal(path).is_none() {
        computed_route::record(verb, path, out);
    }
    let path = literal(path).filter(|_| is_router)?;
    Some(annotation::route(verb, group_prefixes(call).into_iter().chain([path])))
}

/// Those of `Route::prefix('a')->group(…)`, `Route::group(['prefix' => 'a'], …)` and `$app->group('/a', …)`.
fn group_prefixes(route: Node<'_>) -> Vec<&str> {
    let groups = route.ancestors().filter(|outer| outer.is(CLOSURES));
    let calls = groups.filter_map(|closure| closure.ancestors().nth(2)).flat_map(chain);
    let prefixes = chain(route).chain(calls).filter_map(|call| {
        let first =
            arguments(call).next().filter(|_| matches!(called(call), "prefix" | "group"))?;
        let is_prefix = |pair: &Node<'_>| pair.first_child().and_then(literal) == Some("prefix");
        literal(first).or_else(|| literal(first.children().find(is_prefix)?.children().last()?))
    });
    let mut prefixes = Vec::from_iter(prefixes);
    prefixes.reverse();
    prefixes
}

/// `Route::resource('orders', OrderController::class)`.
fn resource<'t>(call: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let name = literal(arguments(call).next()?)?.replace('.', "/{id}/");
    let class = named_class(arguments(call).nth(1)?)?;
    let chained = || call.ancestors().take_while(|outer| outer.kind() == "member_call_expression");
    let is_routed = |action: &str| {
        chained().all(|filter| {
            let is_listed = filter.child("arguments").is_some_and(|it| it.text().contains(action));
            !matches!((called(filter), is_listed), ("only", false) | ("except", true))
        })
    };
    for (action, verb, tail) in RESOURCE_ROUTES.into_iter().filter(|it| is_routed(it.0)) {
        let (_, label) =
            annotation::route(verb, group_prefixes(call).into_iter().chain([&*name, tail]));
        out.routing(call, RoutingKind::Route, &label, Term::from(class).member(action));
    }
    Some(())
}

fn console_entry(call: Node<'_>) -> Option<(ProcessType, String)> {
    let receiver = last_part(call.field("scope").or(call.field("object"))?.text());
    match (receiver, called(call)) {
        ("Artisan", "command") => {
            let name = literal(arguments(call).next()?)?.split_whitespace().next()?;
            Some((ProcessType::Command, format!("artisan {name}")))
        }
        ("Schedule" | "$schedule", "call") => Some((ProcessType::Job, "schedule".into())),
        _ => None,
    }
}

/// A call, then each call that it is chained on.
fn chain(call: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(Some(call), |call| call.field("object").filter(|it| it.has("arguments")))
}

/// The method that a string, `Cart::class` or Slim's `Cart::class . ':total'` names.
fn spelled_handler<'t>(route: Node<'t>, handler: Node<'t>) -> Option<Term<'t>> {
    if let Some(class) = handler.field("left").and_then(named_class) {
        let method = literal(handler.field("right")?)?.trim_start_matches([':', '@']);
        return Some(Term::from(class).member(method));
    }
    if let Some(class) = named_class(handler) {
        return Some(Term::from(class).member("__invoke"));
    }
    let name = literal(handler)?;
    if name.contains('@') && !name.trim_start_matches('\\').starts_with("App\\") {
        return Some(named_by_string(&format!("{CONTROLLERS}\\{name}")));
    }
    let mut groups = route.ancestors().flat_map(chain);
    match groups.find(|&call| called(call) == "controller") {
        Some(group) => Some(Term::from(named_class(arguments(group).next()?)?).member(name)),
        None => Some(named_by_string(name)),
    }
}

/// What a method is by its attributes, or by the class that it is in.
pub(super) fn of_method(method: Node<'_>) -> Option<(ProcessType, String)> {
    let class = method.ancestors().nth(1)?;
    let title = |declaration, name| literal(arguments(attribute(declaration, name)?).next()?);
    if attribute(method, "Route").is_some() {
        let parts = [class, method].map(|it| title(it, "Route").unwrap_or_default());
        return Some(annotation::route("", parts));
    }
    let extends = |suffix| bases(class).any(|base| base.text().ends_with(suffix));
    let has = |name| attribute(class, name).is_some();
    let (kind, label) = match method.field("name")?.text() {
        "handle" | "__invoke" if extends("ShouldQueue") || has("AsMessageHandler") => {
            (ProcessType::Job, None)
        }
        "handle" | "execute" | "__invoke" if extends("Command") || has("AsCommand") => {
            (ProcessType::Command, title(class, "AsCommand"))
        }
        "__invoke" if has("Route") => (ProcessType::Route, title(class, "Route")),
        "handle" if extends("RequestHandlerInterface") => (ProcessType::Route, None),
        "process" if extends("MiddlewareInterface") => (ProcessType::Route, None),
        _ => return None,
    };
    Some((kind, label.unwrap_or_default().to_owned()))
}

/// Resource routes, invokable classes and routes kept in YAML do not name the method in PHP.
pub(super) fn by_convention(symbol: &Placed<'_>) -> Option<(ProcessType, String)> {
    let owner = symbol.owner.filter(|_| symbol.kind.is_callable() && symbol.is_public)?;
    let kind = match symbol.name {
        _ if owner.ends_with("Controller") && owner != "Controller" => ProcessType::Route,
        "__invoke" if owner.ends_with("Action") => ProcessType::Route,
        "handle" if paths::in_folder(symbol.path, &["Middleware"]) => ProcessType::Route,
        "handle" if paths::in_folder(symbol.path, &["Jobs", "Listeners"]) => ProcessType::Job,
        _ => return None,
    };
    Some((kind, String::new()))
}
