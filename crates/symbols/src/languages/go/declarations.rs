//! Functions, methods, types, constants and local variables.

use super::entries;
use crate::languages::prelude::*;

const TEST_PREFIXES: [&str; 4] = ["Test", "Benchmark", "Fuzz", "Example"];

pub(super) fn declare<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    match node.kind() {
        "function_declaration" | "method_declaration" => function(node, out)?,
        "type_spec" | "type_alias" => named_type(node, out)?,
        "const_declaration" | "var_declaration" | "var_spec_list" => variables(node, out),
        "parameter_declaration" | "variadic_parameter_declaration" => parameters(node, out)?,
        "type_parameter_declaration" => {
            node.fields("name")
                .for_each(|name| out.local(name, node.field("type").map(Term::from)));
        }
        "short_var_declaration" | "range_clause" | "receive_statement" if node.has(":=") => {
            let mut values = node
                .field("right")
                .filter(|list| list.kind() == "expression_list")
                .into_iter()
                .flat_map(Node::children);
            for name in node.field("left")?.children() {
                out.local(name, values.next().map(Term::from));
            }
        }
        "type_switch_statement" => type_switch(node, out)?,
        "literal_value" => claim_field_names(node, out),
        _ => {}
    }
    Some(())
}

fn function<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let name = node.field("name")?;
    let receiver = node.field("receiver").and_then(|list| {
        list.first_child()?.field("type")?.subtree().find(|name| name.kind() == "type_identifier")
    });
    let kind = if receiver.is_some() { Kind::Method } else { Kind::Function };
    let definition = out
        .define(node, name, kind)
        .visibility(visibility(name))
        .typed(first_result(node))
        .entry(entries::by_declaration(node))
        .test_by_name(TEST_PREFIXES.iter().any(|prefix| name.text().starts_with(prefix)));
    if let Some(receiver) = receiver {
        definition.attach_to(receiver.text(), receiver);
    }
    Some(())
}

/// By convention the first result is the value, and the others say whether there is one.
fn first_result(function: Node<'_>) -> Option<Node<'_>> {
    let result = function.field("result")?;
    if result.kind() == "parameter_list" {
        result.first_child()?.field("type")
    } else {
        Some(result)
    }
}

fn visibility(name: Node<'_>) -> Visibility {
    if name.text().starts_with(char::is_uppercase) {
        Visibility::Public
    } else {
        Visibility::Internal
    }
}

fn named_type<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let (name, underlying) = (node.field("name")?, node.field("type")?);
    if node.in_function() {
        out.local_in(node.ancestors().find(|outer| outer.kind() == "block")?, name, None);
        return Some(());
    }
    let (kind, embedded) = match underlying.kind() {
        "struct_type" => (Kind::Struct, fields(underlying.first_child()?, out)),
        "interface_type" => (Kind::Interface, interface_members(underlying, out)),
        _ => (Kind::Type, Vec::new()),
    };
    // A defined type has none of its underlying type's methods; only an alias does.
    let aliased = Some(underlying).filter(|_| node.kind() == "type_alias");
    out.define(node, name, kind).visibility(visibility(name)).typed(aliased).extends(embedded);
    Some(())
}

/// Declares a struct's fields, and returns its embedded types.
fn fields<'t>(list: Node<'t>, out: &mut Outline<'t>) -> Vec<Node<'t>> {
    let mut embedded = Vec::new();
    for field in list.children() {
        let Some(annotation) = field.field("type") else { continue };
        for name in field.fields("name") {
            out.define(name, name, Kind::Field).typed(Some(annotation));
        }
        if field.field("name").is_none() {
            let name = annotation.text().split('[').next().and_then(|path| path.rsplit('.').next());
            out.define_named(field, name.unwrap_or_default(), Kind::Field).typed(Some(annotation));
            // An outside base may explain any missing method, which a lock does not.
            embedded.extend(Some(annotation).filter(|base| !base.text().starts_with("sync.")));
        }
    }
    embedded
}

/// Declares an interface's methods, and returns its embedded interfaces.
fn interface_members<'t>(interface: Node<'t>, out: &mut Outline<'t>) -> Vec<Node<'t>> {
    for method in interface.children() {
        if let Some(name) = method.field("name") {
            // It has no body, so it is never an entry point.
            out.define(method, name, Kind::Method)
                .visibility(Visibility::Internal)
                .typed(first_result(method));
        }
    }
    interface.children().filter(|member| member.kind() == "type_elem").collect()
}

fn variables<'t>(group: Node<'t>, out: &mut Outline<'t>) {
    let mut spelled_out = None;
    let specs = group.children().filter(|spec| spec.is(&["const_spec", "var_spec"]));
    for (position, spec) in specs.enumerate() {
        // A bare constant repeats the last type and expression, as in a list that uses `iota`.
        let is_bare = spec.field("value").is_none() && spec.field("type").is_none();
        let source = *spelled_out.insert(spelled_out.filter(|_| is_bare).unwrap_or(spec));
        let annotation = source.field("type").map(|annotation| Term::from(annotation).instance());
        let mut values = source.field("value").into_iter().flat_map(Node::children);
        for name in spec.fields("name").filter(|name| name.is_named()) {
            let value = values.next();
            let held = annotation.clone().or(value.map(Term::from));
            if spec.in_function() {
                out.local(name, held);
            } else if name.text() == "_" {
                // It only asks the compiler to check a type.
                out.ignore(spec);
            } else {
                let kind =
                    if spec.kind() == "const_spec" { Kind::Constant } else { Kind::Variable };
                let uses_iota = source.tokens().any(|token| token.text() == "iota");
                let iota = if uses_iota { position.to_string() } else { String::new() };
                out.define(spec, name, kind)
                    .visibility(visibility(name))
                    .value(held)
                    .depending_on(&iota);
            }
        }
        if let Some(repeated) = source.field("name").filter(|_| is_bare && !spec.in_function()) {
            out.refer(spec, Term::name(repeated.text()));
        }
    }
}

/// A parameter is seen in the body only, so `func f(user user.ID) user.Name` hides no package.
fn parameters<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let body = node.ancestors().nth(1)?.field("body");
    let annotation = node.field("type").filter(|_| node.kind() == "parameter_declaration");
    for name in node.fields("name") {
        match body {
            Some(body) => {
                out.local_in(body, name, annotation.map(|node| Term::from(node).instance()))
            }
            None => out.claim(name),
        }
    }
    Some(())
}

/// In each case of `switch v := x.(type)` that names one type, `v` has that type.
fn type_switch<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let name = node.field("alias")?.first_child()?;
    for case in node.children().filter(|case| case.is(&["type_case", "default_case"])) {
        let mut types = case.fields("type");
        let only = types.next().filter(|_| types.next().is_none());
        out.local_in(case, name, only.map(|only| Term::from(only).instance()));
    }
    Some(())
}

/// The keys of a struct literal are field names, where those of a map are expressions.
fn claim_field_names<'t>(literal: Node<'t>, out: &mut Outline<'t>) {
    let annotation = literal.parent().and_then(|parent| parent.field("type"));
    if annotation
        .is_some_and(|annotation| annotation.field("element").or(annotation.field("key")).is_some())
    {
        return;
    }
    let keys = literal.children().filter_map(|element| element.field("key")?.first_child());
    keys.filter(|key| key.kind() == "identifier").for_each(|key| out.claim(key));
}
