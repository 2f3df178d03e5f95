//! Routes that are registered by a call, as in Javalin, Spark and Spring's router functions.

use crate::languages::annotation::{route, string};
use crate::languages::jvm::entries::http_method;
use crate::languages::prelude::*;

/// `app.get("/orders", handler)`, or the JDK server's `createContext`.
pub(super) fn registration<'t>(call: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let verb = match call.field("name")?.text() {
        "createContext" => "",
        name => http_method(name)?,
    };
    let arguments = call.field("arguments")?;
    let path = string(arguments.first_child()?).filter(|path| path.starts_with('/'))?;
    let handler = arguments.children().last()?;
    let (kind, label) = route(verb, [path]);
    match handler.kind() {
        "lambda_expression" => out.inline_handler(arguments, kind, label),
        "method_reference" => out.handler(handler, kind, label),
        _ => {}
    }
    Some(())
}
