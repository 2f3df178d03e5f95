//! The route table of Rails.

use super::syntax::{arguments, camelize, command, constant_named, literal, option};
use crate::languages::prelude::*;
use crate::languages::{annotation, computed_route};

/// Each action of a resource, with its verb, whether it is of one member, and what follows.
const ACTIONS: [(&str, &str, bool, &str); 8] = [
    ("index", "get", false, ""),
    ("create", "post", false, ""),
    ("new", "get", false, "new"),
    ("show", "get", true, ""),
    ("edit", "get", true, "edit"),
    ("update", "patch", true, ""),
    ("update", "put", true, ""),
    ("destroy", "delete", true, ""),
];

/// `get "/orders", to: "orders#index"`, `get "/orders" => "orders#index"`, or `post :cancel` in a resource.
pub(super) fn explicit<'t>(call: Node<'t>, verb: &str, out: &mut Outline<'t>) -> Option<()> {
    let first = arguments(call).next()?;
    let written = first.field("key").unwrap_or(first);
    let (verb, path) = match verb {
        "root" => ("get", Some("")),
        "match" => ("", literal(written)),
        _ => (verb, literal(written)),
    };
    if in_loop(call, verb, out).is_some() {
        return Some(());
    }
    // Sinatra's routes have a block, and are read elsewhere.
    if path.is_none() && call.field("block").is_none() {
        computed_route::record(verb, written, out);
    }
    let path = path?;
    let (kind, label) = annotation::route(verb, [path_above(call).as_str(), path]);
    let target = option(call, "to").or(first.field("value")).unwrap_or(first);
    if let Some((controller, action)) = literal(target)?.split_once('#') {
        out.refer(target, class_of(call, controller).member(action));
        out.handler(target, kind, label);
        return Some(());
    }
    let resource = call.ancestors().find(|&outer| is_resource(outer));
    let controller =
        setting(call, "controller").map(str::to_owned).or_else(|| controller_of(resource?))?;
    let action = setting(call, "action").unwrap_or(path).to_owned();
    out.routing(call, RoutingKind::Route, &label, class_of(call, &controller).member(action));
    Some(())
}

/// `%w[daily weekly].each { |kind| get "/reports/#{kind}", to: "digests#show" }`.
fn in_loop<'t>(call: Node<'t>, verb: &str, out: &mut Outline<'t>) -> Option<()> {
    let each =
        call.ancestors().find(|it| it.field("method").is_some_and(|it| it.text() == "each"))?;
    let list = list_of(each.field("receiver")?)?;
    let variable = each.field("block")?.field("parameters")?.first_child()?.text();
    let first = arguments(call).next()?;
    let (path, target) =
        (first.field("key").unwrap_or(first), option(call, "to").or(first.field("value"))?);
    for word in list.children().map(|it| literal(it).unwrap_or(it.text())) {
        let [path, target] = [path, target].map(|it| match it.text() == variable {
            true => word.to_owned(),
            false => it.text().trim_matches(['"', '\'']).replace(&format!("#{{{variable}}}"), word),
        });
        let (controller, action) = target.split_once('#')?;
        let (_, label) = annotation::route(verb, [path_above(call).as_str(), &path]);
        out.routing(
            call,
            RoutingKind::Route,
            &label,
            class_of(call, controller).member(action.to_owned()),
        );
    }
    Some(())
}

/// The array that `value` is, or that an earlier statement assigned to it.
fn list_of(value: Node<'_>) -> Option<Node<'_>> {
    let assigns = |it: &Node<'_>| it.field("left").is_some_and(|left| left.text() == value.text());
    let assignment = value.ancestors().flat_map(Node::preceding).find(assigns);
    let value = assignment.and_then(|it| it.field("right")).unwrap_or(value);
    let is_frozen = value.field("method").is_some_and(|it| it.text() == "freeze");
    let value = if is_frozen { value.field("receiver")? } else { value };
    value.is(&["array", "string_array", "symbol_array"]).then_some(value)
}

/// `resources :orders`, which routes to whichever of the usual actions the controller has.
pub(super) fn resources<'t>(call: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let controller =
        paths::join(setting(call, "module").unwrap_or_default(), &controller_of(call)?);
    let (class, above) = (class_of(call, &controller), path_above(call));
    let is_routed = |action: &str| {
        let lists = |key| option(call, key).map(|list| list.text().contains(action));
        lists("only") != Some(false) && lists("except") != Some(true)
    };
    for (action, verb, of_member, tail) in
        ACTIONS.into_iter().filter(|(action, ..)| is_routed(action))
    {
        let (_, label) =
            annotation::route(verb, [above.as_str(), &resource_path(call, of_member)?, tail]);
        out.routing(call, RoutingKind::Route, &label, class.clone().member(action));
    }
    Some(())
}

/// `name` below the modules that the `namespace` and `scope` blocks around a call set.
pub(super) fn in_module(call: Node<'_>, name: &str) -> String {
    let modules = call.ancestors().filter_map(|outer| match command(outer)? {
        "namespace" => setting(outer, "module").or_else(|| name_of(outer)),
        _ => setting(outer, "module"),
    });
    modules.fold(paths::join("", name), |inner, module| paths::join(module, &inner))
}

fn path_above(call: Node<'_>) -> String {
    let mut of_collection = setting(call, "on") == Some("collection");
    let prefixes = call.ancestors().filter_map(|outer| match command(outer)? {
        "collection" => {
            of_collection = true;
            None
        }
        "resources" | "resource" => resource_path(outer, !std::mem::take(&mut of_collection)),
        "namespace" | "scope" => {
            setting(outer, "path").or_else(|| name_of(outer)).map(str::to_owned)
        }
        _ => None,
    });
    prefixes.fold(String::new(), |inner, prefix| paths::join(&prefix, &inner))
}

fn resource_path(resource: Node<'_>, of_member: bool) -> Option<String> {
    let path = setting(resource, "path").or_else(|| name_of(resource))?;
    Some(if of_member && command(resource) == Some("resources") {
        format!("{path}/:id")
    } else {
        path.to_owned()
    })
}

/// A singular resource has a plural controller.
fn controller_of(resource: Node<'_>) -> Option<String> {
    let name = name_of(resource)?;
    Some(match (setting(resource, "controller"), name.strip_suffix('y')) {
        (Some(controller), _) => controller.to_owned(),
        _ if command(resource) == Some("resources") || name.ends_with('s') => name.to_owned(),
        (None, Some(stem)) if !stem.ends_with(['a', 'e', 'o']) => format!("{stem}ies"),
        _ if name.ends_with("ch") || name.ends_with('x') => format!("{name}es"),
        _ => format!("{name}s"),
    })
}

fn class_of<'t>(call: Node<'_>, controller: &str) -> Term<'t> {
    let path =
        controller.strip_prefix('/').map_or_else(|| in_module(call, controller), str::to_owned);
    constant_named(&format!("{}Controller", camelize(&path)))
}

fn is_resource(node: Node<'_>) -> bool {
    matches!(command(node), Some("resources" | "resource"))
}

fn name_of(call: Node<'_>) -> Option<&str> {
    literal(arguments(call).next()?)
}

fn setting<'t>(call: Node<'t>, key: &str) -> Option<&'t str> {
    literal(option(call, key)?)
}
