//! The routes, jobs, tasks and tests of Rails, Sinatra, Sidekiq, Rake, Thor, RSpec and Minitest.

use super::declarations::result;
use super::syntax::{
    arguments, called, camelize, command, constant_named, literal, option, statements,
};
use crate::languages::prelude::*;

pub(super) fn declare<'t>(call: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let is_bare = call.field("receiver").is_none_or(|receiver| receiver.text() == "RSpec");
    let name = Some(called(call)).filter(|_| is_bare && !call.in_function())?;
    match name {
        "get" | "post" | "put" | "patch" | "delete" | "head" | "options" | "match" | "root" => {
            rails_route(call, name, out).or_else(|| sinatra_route(call, name, out))
        }
        "task" | "multitask" => rake_task(call, out),
        "describe" | "context" | "feature" | "shared_examples" | "shared_context" => {
            test_block(call, out).map(drop)
        }
        "it" | "specify" | "example" | "scenario" | "test" => {
            test_block(call, out)?.test_by_name(true);
            Some(())
        }
        "let" | "let!" | "subject" => {
            let value = result(call.field("block")?);
            let name = arguments(call).next().map_or(Some(name), literal)?;
            out.define_named(call, name, Kind::Variable).value(value).visibility(Visibility::File);
            Some(())
        }
        _ => None,
    }
}

fn test_block<'t, 'o>(call: Node<'t>, out: &'o mut Outline<'t>) -> Option<&'o mut Definition<'t>> {
    call.field("block")?;
    let title = arguments(call).next().map_or(called(call), Node::unquoted);
    Some(out.define_named(call, title, Kind::Block))
}

/// `get "/orders", to: "orders#index"` or `get "/orders" => "orders#index"`.
fn rails_route<'t>(call: Node<'t>, verb: &str, out: &mut Outline<'t>) -> Option<()> {
    let first = arguments(call).next()?;
    let target = option(call, "to").or(first.field("value")).unwrap_or(first);
    let (controller, action) = literal(target)?.split_once('#')?;
    let (verb, path) = match verb {
        "root" => ("get", ""),
        _ => (verb, literal(first.field("key").unwrap_or(first))?),
    };
    let controller = match controller.strip_prefix('/') {
        Some(absolute) => absolute.to_owned(),
        None => scoped(call, "module", controller),
    };
    let class = constant_named(&format!("{}Controller", camelize(&controller)));
    out.refer(target, class.member(action));
    let label = format!("{} /{}", verb.to_uppercase(), scoped(call, "path", path));
    out.handler(target, ProcessType::Route, label);
    Some(())
}

/// `name` below the `namespace` and `scope` blocks around a route, which set a `path` or a `module`.
fn scoped(route: Node<'_>, setting: &str, name: &str) -> String {
    let prefixes = route.ancestors().filter_map(|outer| {
        let first = || arguments(outer).next();
        literal(match command(outer)? {
            "namespace" => option(outer, setting).or_else(first)?,
            "scope" | "resources" | "resource" if setting == "path" => {
                option(outer, setting).or_else(first)?
            }
            _ => option(outer, setting)?,
        })
    });
    prefixes.fold(paths::join("", name), |inner, prefix| paths::join(prefix, &inner))
}

fn sinatra_route<'t>(call: Node<'t>, verb: &str, out: &mut Outline<'t>) -> Option<()> {
    call.field("block")?;
    let label = format!("{} {}", verb.to_uppercase(), arguments(call).next()?.unquoted());
    out.define_named(call, label, Kind::Function).entry(Some((ProcessType::Route, String::new())));
    Some(())
}

fn rake_task<'t>(call: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    call.field("block")?;
    let first = arguments(call).next()?;
    let task = scoped(call, "module", literal(first.field("key").unwrap_or(first))?);
    let definition =
        out.define_named(call, format!("rake {}", task.replace('/', ":")), Kind::Function);
    definition.entry(Some((ProcessType::Command, String::new())));
    Some(())
}

/// What a public instance method is, by the class that it is in.
pub(super) fn by_class(class: Node<'_>, method: &str) -> Option<(ProcessType, String)> {
    let base = class.field("superclass").and_then(Node::first_child).map_or("", Node::text);
    let is_job = || {
        let includes = statements(class).filter(|&call| command(call) == Some("include"));
        let names = includes.flat_map(arguments).chain(class.field("name")).map(Node::text);
        names.chain([base]).any(|name| name.contains("Job") || name.ends_with("Worker"))
    };
    let kind = match method {
        "perform" if is_job() => ProcessType::Job,
        _ if base == "Thor" && method != "initialize" => ProcessType::Command,
        _ => return None,
    };
    Some((kind, String::new()))
}

/// `resources` and the like route to actions without naming them.
pub(super) fn by_convention(symbol: &Placed<'_>) -> Option<(ProcessType, String)> {
    let controller = symbol.owner?.strip_suffix("Controller")?;
    let is_action = symbol.kind == Kind::Method
        && symbol.is_public
        && !matches!(controller, "Application" | "Base")
        && !symbol.name.ends_with(['?', '!', '=']);
    is_action.then(|| (ProcessType::Route, String::new()))
}
