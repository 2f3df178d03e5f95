//! Routes whose path is an expression. They are recorded so that a look-alike does not get their requests.

use super::annotation::route;
use super::prelude::*;

/// How the name of an object that serves routes ends.
const ROUTER_NAMES: [&str; 6] = ["app", "router", "routes", "server", "fastify", "mux"];

/// Records what is known of `path`: its written segments, or else the name of its constant.
pub(super) fn record<'t>(verb: &str, path: Node<'t>, out: &mut Outline<'t>) {
    let written = path.text().split(['"', '\'', '`']).nth(1).unwrap_or_default();
    // A pattern takes braces for a parameter, but not `%s`, `$kind` or the `by-` of `'by-' + kind`.
    let is_whole = |part: &&str| {
        part.contains('{') || !(part.contains(['%', '$']) || part.ends_with(['-', '_', '.']))
    };
    let constant = constant_name(path).filter(|_| written.is_empty());
    let rest = format!("{}{COMPUTED_PATH}", constant.unwrap_or_default());
    let (_, label) = route(verb, written.split('/').filter(is_whole).chain([rest.as_str()]));
    out.routing(path, RoutingKind::Route, &label, Term::root());
}

/// The `ADMIN_URL` of `settings.ADMIN_URL`. A loop's `route.Path` is no constant.
fn constant_name(path: Node<'_>) -> Option<&str> {
    let name = path.text().rsplit(['.', ':']).next()?;
    let is_name = name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let in_loop = path.ancestors().any(|it| it.kind().contains("for_"));
    (is_name && name.contains(char::is_uppercase) && !in_loop).then_some(name)
}

/// Tells a router from a cache or a database: by its name, or by a path that its file gives it.
pub(super) fn is_router(receiver: Node<'_>) -> bool {
    let name = receiver.text();
    let is_given_path = |rest: &str| {
        let arguments = rest.trim_start_matches(char::is_alphabetic);
        arguments.starts_with("(\"/") || arguments.starts_with("('/")
    };
    let file = receiver.ancestors().last().map_or("", Node::text);
    has_router_name(receiver) || file.split(&format!("{name}.")).skip(1).any(is_given_path)
}

pub(super) fn has_router_name(receiver: Node<'_>) -> bool {
    let name = receiver.text().to_lowercase();
    ROUTER_NAMES.iter().any(|it| name.ends_with(it))
}
