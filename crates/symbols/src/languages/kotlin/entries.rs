//! Routes and test cases that are written as a call with a lambda, as in Ktor and Kotest.

use super::expressions::Call;
use super::{bases, receiver_type};
use crate::languages::annotation::{route, string};
use crate::languages::jvm::entries::http_method;
use crate::languages::prelude::*;

const ROUTERS: [&str; 4] = ["routing", "route", "router", "coRouter"];
const TEST_CASES: [&str; 6] = ["test", "it", "should", "then", "Then", "scenario"];

pub(super) fn block<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let call = Call::of(node)?;
    if let Some((kind, label)) = served_route(node, &call) {
        match call.lambda {
            Some(_) => out.inline_handler(node, kind, label),
            None => {
                let last = call.arguments?.children().last()?.first_child()?;
                out.handler(Some(last).filter(|last| last.has("::"))?, kind, label);
            }
        }
    } else {
        out.define_named(node, test_title(node, &call)?, Kind::Block).test(true);
    }
    Some(())
}

fn served_route<'t>(node: Node<'t>, call: &Call<'t>) -> Option<(ProcessType, String)> {
    let verb = if call.name() == "webSocket" { "ws" } else { http_method(call.name())? };
    let path = title(call);
    let is_served = match call.receiver() {
        // An HTTP client has the same methods. Javalin's server goes by this name.
        Some(receiver) => receiver.text() == "app" && path.is_some(),
        None => in_router(node),
    };
    let is_computed = call.first_argument().is_some() && call.lambda.is_some();
    let path = path.or(is_computed.then_some(COMPUTED_PATH));
    let groups = Call::around(node).filter(|outer| outer.name() == "route");
    let mut parts: Vec<&str> =
        path.into_iter().chain(groups.filter_map(|group| title(&group))).collect();
    parts.reverse();
    is_served.then(|| route(verb, parts))
}

/// Whether a bare `get` at `node` declares a route, which it does not inside another's handler.
fn in_router(node: Node<'_>) -> bool {
    let function = node.ancestors().find(|outer| outer.kind() == "function_declaration");
    let receiver = function.and_then(receiver_type).map(Node::text);
    let mut names = Call::around(node).map(|outer| outer.name());
    match names.find(|name| ROUTERS.contains(name) || http_method(name).is_some()) {
        Some(nearest) => ROUTERS.contains(&nearest),
        None => matches!(receiver, Some("Route" | "Routing")),
    }
}

fn test_title<'t>(node: Node<'t>, call: &Call<'t>) -> Option<&'t str> {
    call.lambda?;
    let title = if TEST_CASES.contains(&call.name()) { title(call) } else { string(call.callee) }?;
    let class =
        node.ancestors().find(|outer| outer.is(&["class_declaration", "object_declaration"]))?;
    bases(class)
        .iter()
        .any(|base| base.text().ends_with("Spec") || base.text() == "Spek")
        .then_some(title)
}

fn title<'t>(call: &Call<'t>) -> Option<&'t str> {
    string(call.first_argument()?)
}
