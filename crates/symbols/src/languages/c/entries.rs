//! The routes of Crow, cpp-httplib, Drogon, libevent and CivetWeb, threads, and test cases.

use crate::languages::annotation::string;
use crate::languages::prelude::*;

const HTTP_METHODS: [&str; 6] = ["Get", "Post", "Put", "Patch", "Delete", "Options"];
const MAINS: [&str; 6] =
    ["wmain", "WinMain", "wWinMain", "DllMain", "app_main", "LLVMFuzzerTestOneInput"];

pub(super) fn by_convention(symbol: &Placed<'_>) -> Option<(ProcessType, String)> {
    MAINS.contains(&symbol.name).then(|| (ProcessType::Main, String::new()))
}

/// `server.Get("/orders", list)`, `CROW_ROUTE(app, "/orders")(list)` and the like.
pub(super) fn registration<'t>(call: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let callee = call.field("function")?;
    let argument = |position: usize| call.field("arguments")?.children().nth(position);
    let (kind, label, handler) = match callee.field("field").unwrap_or(callee).text() {
        verb if HTTP_METHODS.contains(&verb) => {
            (ProcessType::Route, format!("{} {}", verb.to_uppercase(), path(call)?), argument(1)?)
        }
        "registerHandler" => (ProcessType::Route, path(call)?.into(), argument(1)?),
        "evhttp_set_cb" | "mg_set_request_handler" => {
            (ProcessType::Route, path(call)?.into(), argument(2)?)
        }
        "pthread_create" => (ProcessType::Job, String::new(), argument(2)?),
        route if route.starts_with("CROW_ROUTE(") && callee.kind() == "call_expression" => {
            let mut chain = std::iter::successors(Some(callee), |link| {
                link.field("function").or(link.field("argument"))
            });
            (ProcessType::Route, chain.find_map(path)?.into(), argument(0)?)
        }
        _ => return None,
    };
    match handler.kind() {
        "lambda_expression" if kind == ProcessType::Route => {
            out.inline_handler(handler, kind, label)
        }
        "identifier" | "qualified_identifier" | "pointer_expression" => {
            out.handler(handler, kind, label)
        }
        _ => {}
    }
    Some(())
}

/// The first of a call's arguments that is a URL's path.
fn path(call: Node<'_>) -> Option<&str> {
    call.field("arguments")?.children().filter_map(string).find(|text| text.starts_with('/'))
}

/// The macros of GoogleTest, Catch2, doctest, Boost.Test, Check and Criterion that head a test.
pub(super) fn is_test_macro(name: &str) -> bool {
    name.split('_').any(|word| matches!(word, "TEST" | "SCENARIO")) || name == "Test"
}

/// The block after `TEST(Cart, Adds)` or `TEST_CASE("adds")`, which `prepare` made a statement.
pub(super) fn test_case<'t>(body: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let head = body.preceding().next().filter(|_| !body.in_function())?;
    let call = head.first_child()?;
    let name = call.field("function").map(Node::text).filter(|name| is_test_macro(name))?;
    let arguments = call.field("arguments")?;
    let first = arguments.first_child()?;
    let title = match arguments.child("string_literal") {
        Some(title) => title.unquoted().to_owned(),
        None => arguments.children().map(Node::text).collect::<Vec<_>>().join("."),
    };
    out.claim(arguments);
    if matches!(name, "TEST_F" | "TEST_P" | "TYPED_TEST") {
        // The body is a method of its fixture.
        let own_name = arguments.children().last()?.text();
        out.define_named(head, own_name, Kind::Block)
            .through(body)
            .test(true)
            .attach_to(first.text(), first);
    } else {
        out.define_named(head, title, Kind::Block).through(body).test(true);
    }
    Some(())
}
