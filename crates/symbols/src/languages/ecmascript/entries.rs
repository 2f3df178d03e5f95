//! Routes, pages, jobs, commands and test cases.

use super::{FUNCTION_VALUES, routers, unwrapped};
use crate::facts::DEFAULT_EXPORT;
use crate::languages::prelude::*;
use crate::languages::{annotation, computed_route};

const HTTP_METHODS: [&str; 8] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "ALL"];
/// Objects whose `get('/path', …)` sends a request, and does not serve one.
const HTTP_CLIENTS: [&str; 7] = ["axios", "http", "https", "request", "client", "agent", "cy"];

/// Finds the handler in a call such as `app.get('/orders', handler)` or `it('adds', () => {})`.
pub(super) fn call<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let callee = node.field("function").or(node.field("constructor"))?;
    let arguments = node.field("arguments").filter(|list| list.kind() == "arguments")?;
    let title = arguments.first_child().filter(|first| first.is(&["string", "template_string"]));
    let title = title.map(Node::unquoted);
    if let Some(title) = title.filter(|_| is_test_case(callee)) {
        arguments.children().find(|argument| argument.is(FUNCTION_VALUES))?;
        out.define_named(node, title, Kind::Block).test(true);
        return Some(());
    }
    let method = callee.field("property").unwrap_or(callee).text();
    let receiver = callee.field("object");
    routers::declare(node, method, arguments, out);
    computed_route(node, callee, arguments, out);
    let (kind, label) = match method {
        "schedule" | "scheduleJob" | "CronJob" | "Worker" => (ProcessType::Job, title?.to_owned()),
        "process" | "consume" if receiver.is_some() => (ProcessType::Job, title?.to_owned()),
        "action" => (ProcessType::Command, chained_title(receiver?, "command")?.to_owned()),
        "route" => return route_object(arguments.first_child()?, out),
        _ => (ProcessType::Route, route_label(node, receiver?, method, title)?),
    };
    let is_options = |argument: &Node<'t>| argument.is(&["object", "string", "template_string"]);
    let handler = arguments.children().filter(|argument| !is_options(argument)).last()?;
    register(arguments, handler, kind, label, out)
}

/// `router.get(path, handler)`, `` app.get(`/reports/${kind}`, handler) `` or `app.route(path).get(handler)`.
fn computed_route<'t>(
    call: Node<'t>,
    callee: Node<'t>,
    arguments: Node<'t>,
    out: &mut Outline<'t>,
) -> Option<()> {
    let (receiver, path) = (callee.field("object")?, arguments.first_child()?);
    let has_handler = arguments.children().skip(1).last().is_some_and(|it| it.kind() != "object");
    let verb = match callee.field("property").map(Node::text) {
        Some("route") if call.parent_is(&["member_expression"]) => "ALL",
        _ if !has_handler || HTTP_CLIENTS.contains(&receiver.text()) => return None,
        Some(method) => HTTP_METHODS.into_iter().find(|it| it.eq_ignore_ascii_case(method))?,
        // In `app[verb](path, handler)` the verb is computed too.
        None => "ALL",
    };
    let is_computed = match path.kind() {
        "template_string" => path.has("template_substitution"),
        // One with no letters, such as `/.*/`, takes only what the other routes leave.
        "regex" => path.text().contains(char::is_alphabetic),
        _ => routers::text_of(path).is_none(),
    };
    // A client such as `api` has paths too, but its caller wants the result.
    let is_router = || match call.parent_is(&["expression_statement"]) {
        true => computed_route::is_router(receiver),
        false => computed_route::has_router_name(receiver),
    };
    (is_computed && is_router()).then(|| computed_route::record(verb, path, out))
}

fn route_label(
    call: Node<'_>,
    receiver: Node<'_>,
    method: &str,
    title: Option<&str>,
) -> Option<String> {
    let verb =
        HTTP_METHODS.into_iter().chain(["USE"]).find(|verb| verb.eq_ignore_ascii_case(method))?;
    let arguments = call.field("arguments")?;
    // Only a call with a handler is worth a search for its constant.
    let constant = || routers::text_of(arguments.children().nth(1).and(arguments.first_child())?);
    let path = title.or_else(constant).or_else(|| chained_title(receiver, "route"))?;
    let is_served =
        call.parent_is(&["expression_statement", "member_expression", "variable_declarator"])
            && !HTTP_CLIENTS.contains(&receiver.text())
            && path.starts_with(['/', '*']);
    // `app.use('/api', router)` mounts handlers that are registered elsewhere.
    let mounts = verb == "USE" && !arguments.children().any(|last| last.is(FUNCTION_VALUES));
    (is_served && !mounts).then(|| format!("{verb} {path}"))
}

/// Fastify's and hapi's `route({ method, url, handler })`.
fn route_object<'t>(options: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let option = |keys: &[&str]| {
        options.children().find_map(|option| {
            let key = option.field("key").or(option.field("name")).unwrap_or(option);
            keys.contains(&key.text()).then(|| option.field("value").unwrap_or(option))
        })
    };
    let label =
        format!("{} {}", option(&["method"])?.unquoted(), option(&["url", "path"])?.unquoted());
    register(options, option(&["handler"])?, ProcessType::Route, label, out)
}

/// A named handler becomes an entry point. One written in place becomes a symbol, together with
/// the rest of `extent`, where its middleware is.
fn register<'t>(
    extent: Node<'t>,
    handler: Node<'t>,
    kind: ProcessType,
    label: String,
    out: &mut Outline<'t>,
) -> Option<()> {
    let wrappers = std::iter::successors(Some(unwrapped(handler)), |wrapper| {
        let callee = wrapper.field("function")?;
        match callee.field("property").map(Node::text) {
            Some("bind") => callee.field("object"),
            _ => wrapper.field("arguments")?.children().last(),
        }
    });
    let handler = wrappers.last()?;
    if handler.is(FUNCTION_VALUES) || handler.kind() == "method_definition" {
        let symbol = out.define_named(extent, label.clone(), Kind::Function);
        symbol.visibility(Visibility::File).entry(Some((kind, label)));
    } else {
        out.handler(handler, kind, label);
    }
    Some(())
}

/// The first argument of an earlier call of `method` in a chain.
fn chained_title<'t>(receiver: Node<'t>, method: &str) -> Option<&'t str> {
    let mut calls =
        std::iter::successors(Some(receiver), |call| call.field("function")?.field("object"));
    let name = |call: &Node<'t>| Some(call.field("function")?.field("property")?.text());
    let call = calls.find(|call| name(call) == Some(method))?;
    Some(call.field("arguments")?.first_child()?.unquoted())
}

/// `it`, `test.only`, `it.each(table)` and the like.
fn is_test_case(callee: Node<'_>) -> bool {
    let callee = callee.field("function").unwrap_or(callee);
    let modifier = callee.field("property").map(Node::text);
    matches!(callee.field("object").unwrap_or(callee).text(), "it" | "test")
        && !matches!(modifier, Some("describe" | "step"))
}

/// NestJS's decorators, and those of frameworks like it.
pub(super) fn by_decorator(member: Node<'_>) -> Option<(ProcessType, String)> {
    let own = member.children().filter(|child| child.kind() == "decorator");
    member.attributes().chain(own).find_map(|decorator| {
        let call = decorator.first_child()?;
        let name = call.field("function")?.text();
        let first = call.field("arguments")?.first_child();
        let title = first.filter(|first| first.kind() == "string").map_or("", Node::unquoted);
        match name {
            "Query" | "Mutation" | "Subscription" | "SubscribeMessage" => {
                Some((ProcessType::Route, title.into()))
            }
            "Cron" | "Interval" | "Process" | "OnEvent" | "MessagePattern" | "EventPattern" => {
                Some((ProcessType::Job, title.into()))
            }
            _ => {
                let verb = HTTP_METHODS.into_iter().find(|verb| verb.eq_ignore_ascii_case(name))?;
                let path = first.map_or("", |it| routers::text_of(it).unwrap_or(COMPUTED_PATH));
                Some(annotation::route(verb, [routers::controller_prefix(member), path]))
            }
        }
    })
}

/// The file-based routers of Next.js, Remix, SvelteKit, Nuxt and Astro, and serverless handlers.
pub(super) fn by_convention(symbol: &Placed<'_>) -> Option<(ProcessType, String)> {
    if symbol.owner.is_some() || !symbol.is_public {
        return None;
    }
    let (path, stem) = (symbol.path, paths::stem(symbol.path));
    let mut exports = symbol.exported_as.iter().copied().chain([symbol.name]);
    exports.find_map(|export| {
        let is_default = export == DEFAULT_EXPORT || export == crate::facts::WHOLE_EXPORT;
        let page = || Some((ProcessType::Page, url(path)?));
        match (stem, export) {
            (_, verb) if HTTP_METHODS.contains(&verb) => {
                Some((ProcessType::Route, format!("{verb} {}", url(path)?)))
            }
            ("middleware" | "proxy", "middleware" | "proxy") => {
                Some((ProcessType::Route, String::new()))
            }
            ("page" | "layout" | "template" | "error" | "loading" | "not-found", _)
                if is_default =>
            {
                page()
            }
            (
                _,
                "getServerSideProps" | "getStaticProps" | "generateMetadata" | "loader" | "action",
            ) => page(),
            (_, "load" | "actions") if stem.starts_with('+') => page(),
            _ if is_default && stem.starts_with('+') => page(),
            _ if is_default && is_api_file(path) => Some((ProcessType::Route, url(path)?)),
            _ if is_default && paths::in_folder(path, &["pages"]) => page(),
            _ if is_default && path.contains("app/routes/") => page(),
            (_, "handler") => Some((ProcessType::Route, String::new())),
            _ => None,
        }
    })
}

fn is_api_file(path: &str) -> bool {
    path.starts_with("api/") || path.contains("pages/api/") || path.contains("server/api/")
}

/// The URL of a file below a router's folder.
fn url(path: &str) -> Option<String> {
    let folders: Vec<&str> = paths::parent(path).split('/').collect();
    // Nuxt keeps its `pages` in `app`, which to Next.js is the root itself.
    let is_nuxt_page = path.ends_with(".vue");
    let is_root = |folder: &&str| match *folder {
        "app" => !is_nuxt_page,
        other => matches!(other, "pages" | "routes" | "server"),
    };
    let below = match folders.iter().position(is_root) {
        Some(root) => &folders[root + 1..],
        None if folders[0] == "api" => &folders[..],
        None => return None,
    };
    let leaf = Some(paths::stem(path))
        .filter(|stem| !matches!(*stem, "route" | "page" | "index") && !stem.starts_with('+'));
    let parts = below.iter().copied().filter(|folder| !folder.starts_with('(')).chain(leaf);
    Some(format!("/{}", parts.collect::<Vec<_>>().join("/")))
}
