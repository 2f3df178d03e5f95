//! The prefixes and mounts of Express, Koa, Fastify, Hono and NestJS, and Vue Router's table.

use crate::languages::prelude::*;

/// `app.use('/api', router)`, `app.register(routes, { prefix })` and `new Router({ prefix })`.
pub(super) fn declare<'t>(
    call: Node<'t>,
    method: &str,
    arguments: Node<'t>,
    out: &mut Outline<'t>,
) -> Option<()> {
    let first = arguments.first_child()?;
    let path = text_of(first);
    match method {
        "use" | "route" => {
            let router = arguments.children().last().filter(|it| it.kind() != "string")?;
            out.routing(call, RoutingKind::Mount, path.unwrap_or_default(), mounted(router)?);
        }
        "register" => {
            let prefix = option(arguments.children().nth(1)?, "prefix")?;
            out.routing(call, RoutingKind::Mount, prefix, mounted(first)?);
        }
        "Router" | "basePath" => {
            let name =
                call.parent().filter(|it| it.kind() == "variable_declarator")?.field("name")?;
            out.routing(call, RoutingKind::Prefix, path.or(option(first, "prefix"))?, name.into());
        }
        _ => {}
    }
    Some(())
}

/// The `component` of `{ path: '/cart', component: Cart }`, which may be among another's `children`.
pub(super) fn page<'t>(pair: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    pair.field("key").filter(|key| key.text() == "component")?;
    option(pair.parent()?, "path")?;
    let value = pair.field("value")?;
    let component = value.field("body").unwrap_or(value);
    if !component.is(&["identifier", "member_expression"]) && !super::imports::is_import(component)
    {
        return None;
    }
    let mut path = String::new();
    let routes = pair.ancestors().filter(|outer| outer.kind() == "object");
    for part in routes.filter_map(|route| option(route, "path")) {
        path = paths::join(part, &path);
        if part.starts_with('/') {
            break;
        }
    }
    out.handler(component, ProcessType::Page, format!("/{path}"));
    Some(())
}

/// A string, or the one that an earlier statement gave a constant.
pub(super) fn text_of(value: Node<'_>) -> Option<&str> {
    let is_it = |it: &Node<'_>| it.field("name").is_some_and(|name| name.text() == value.text());
    let declared = || {
        let earlier = value
            .ancestors()
            .flat_map(Node::preceding)
            .map(|it| it.field("declaration").unwrap_or(it));
        earlier
            .filter(|it| it.kind() == "lexical_declaration")
            .flat_map(Node::children)
            .find(is_it)?
            .field("value")
    };
    let value = if value.kind() == "identifier" { declared()? } else { value };
    (value.kind() == "string").then(|| value.unquoted())
}

/// The router itself, or the function that makes it.
fn mounted(router: Node<'_>) -> Option<Term<'_>> {
    match router.field("function") {
        Some(callee) if callee.text() == "require" => Some(router.into()),
        Some(callee) if callee.text().ends_with(".routes") => Some(callee.field("object")?.into()),
        Some(callee) => Some(callee.into()),
        None => router.is(&["identifier", "member_expression"]).then(|| router.into()),
    }
}

fn option<'t>(options: Node<'t>, key: &str) -> Option<&'t str> {
    let pair =
        options.children().find(|pair| pair.field("key").is_some_and(|it| it.text() == key))?;
    pair.field("value").filter(|value| value.kind() == "string").map(Node::unquoted)
}

/// The path in the `@Controller('orders')` of a member's class.
pub(super) fn controller_prefix(member: Node<'_>) -> &str {
    let class_and_export = member.ancestors().skip(1).take(2).filter(|it| it.kind() != "program");
    let decorators =
        class_and_export.flat_map(Node::children).filter(|it| it.kind() == "decorator");
    let path = decorators.filter_map(Node::first_child).find_map(|call| {
        call.field("function").filter(|name| name.text().ends_with("Controller"))?;
        let first = call.field("arguments")?.first_child()?;
        text_of(first).or(option(first, "path"))
    });
    path.unwrap_or_default()
}
