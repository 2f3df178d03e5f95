//! The prefixes and mounts of FastAPI, Flask, Django and Django REST framework.

use super::entries::title;
use crate::languages::prelude::*;

/// Each action of a view set, with its verb and what follows the set's own path.
const VIEW_SET_ROUTES: [(&str, &str, &str); 6] = [
    ("list", "GET", ""),
    ("create", "POST", ""),
    ("retrieve", "GET", "{id}"),
    ("update", "PUT", "{id}"),
    ("partial_update", "PATCH", "{id}"),
    ("destroy", "DELETE", "{id}"),
];

pub(super) fn declare<'t>(call: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let (callee, arguments) = (call.field("function")?, call.field("arguments")?);
    let name = callee.field("attribute").unwrap_or(callee).text();
    let prefix = || {
        let is_prefix =
            |it: &Node<'t>| it.field("name").is_some_and(|it| it.text().ends_with("prefix"));
        text_of(arguments.children().find(is_prefix)?.field("value")?)
    };
    match name {
        "include_router" | "register_blueprint" => {
            let is_dependencies =
                |it: &Node<'t>| it.field("name").is_some_and(|it| it.text() == "dependencies");
            for used in arguments
                .children()
                .filter(is_dependencies)
                .flat_map(Node::subtree)
                .filter(|it| it.kind() == "call")
            {
                out.routing(used, RoutingKind::Guard, "", arguments.first_child()?.into());
            }
            out.routing(
                call,
                RoutingKind::Mount,
                prefix().unwrap_or_default(),
                arguments.first_child()?.into(),
            );
        }
        "mount" => {
            out.routing(call, RoutingKind::Mount, title(call)?, arguments.children().nth(1)?.into())
        }
        "include" => {
            let path = title(arguments.ancestors().nth(2)?)?;
            out.routing(call, RoutingKind::Mount, path, included(arguments.first_child()?)?);
        }
        "as_view" => {
            let path = title(call.ancestors().nth(1)?)?;
            out.routing(
                call,
                RoutingKind::Route,
                &format!("/{path}"),
                callee.field("object")?.into(),
            );
        }
        "register" => view_set(call, arguments.children().nth(1)?, out)?,
        _ if name.ends_with("Router") || name == "Blueprint" => {
            let variable = call.parent().filter(|it| it.kind() == "assignment")?.field("left")?;
            out.routing(call, RoutingKind::Prefix, prefix()?, variable.into());
        }
        _ => return None,
    }
    Some(())
}

/// A string, or the one that an earlier statement at the top of the file gave a variable.
fn text_of(value: Node<'_>) -> Option<&str> {
    let statement = value.ancestors().find(|outer| outer.parent_is(&["module"]))?;
    let mut assignments = statement.preceding().filter_map(Node::first_child);
    let assigned = || {
        assignments
            .find(|it| it.field("left").is_some_and(|left| left.text() == value.text()))?
            .field("right")
    };
    let is_string = |node: &Node<'_>| node.kind() == "string";
    Some(value).filter(is_string).or_else(assigned).filter(is_string).map(Node::unquoted)
}

/// Django's `include` takes a module's name, a list of paths, a router's `urls`, or a pair that begins with one.
fn included(urls: Node<'_>) -> Option<Term<'_>> {
    match urls.kind() {
        "string" => Some(Term::module(urls.unquoted())),
        "tuple" => included(urls.first_child()?),
        "attribute" if urls.text().ends_with("router.urls") => Some(urls.field("object")?.into()),
        _ => Some(urls.into()),
    }
}

fn view_set<'t>(call: Node<'t>, class: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let is_on_router = call.field("function")?.text().ends_with("router.register");
    let path = title(call).filter(|_| is_on_router || class.text().ends_with("ViewSet"))?;
    for (action, verb, tail) in VIEW_SET_ROUTES {
        out.routing(
            call,
            RoutingKind::Route,
            &format!("{verb} /{path}/{tail}"),
            Term::from(class).member(action),
        );
    }
    // The class stands for the actions that it inherits.
    for tail in ["", "{id}"] {
        out.routing(call, RoutingKind::Route, &format!("/{path}/{tail}"), class.into());
    }
    Some(())
}
