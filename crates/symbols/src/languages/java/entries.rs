//! Routes that are registered by a call, as in Javalin, Spark and Spring's router functions.

use crate::languages::annotation::{route, string};
use crate::languages::computed_route;
use crate::languages::jvm::entries::http_method;
use crate::languages::prelude::*;

/// `app.get("/orders", handler)`, or the JDK server's `createContext`.
pub(super) fn registration<'t>(call: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let verb = match call.field("name")?.text() {
        "createContext" => "",
        name => http_method(name)?,
    };
    let arguments = call.field("arguments")?;
    let (first, handler) = (arguments.first_child()?, arguments.children().last()?);
    if string(first).is_none()
        && handler.is(&["lambda_expression", "method_reference"])
        && handler != first
        && call.field("object").is_none_or(computed_route::is_router)
    {
        computed_route::record(verb, first, out);
    }
    let path = string(first).filter(|path| path.starts_with('/'))?;
    let (kind, label) = route(verb, [path]);
    match handler.kind() {
        "lambda_expression" => out.inline_handler(arguments, kind, label),
        "method_reference" => out.handler(handler, kind, label),
        _ => {}
    }
    Some(())
}
