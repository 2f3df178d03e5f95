//! Namespaces, types and their members.

use super::{attributes, bases, entries, has_modifier, owner, parts, simple_name};
use crate::languages::parameters::{Parameters, Takes, limit_to_constructors};
use crate::languages::prelude::*;

/// `None` if `node` declares no symbol.
pub(super) fn declare<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    if node.in_function() {
        return None;
    }
    match node.kind() {
        "namespace_declaration" | "file_scoped_namespace_declaration" => namespace(node, out)?,
        "class_declaration" | "record_declaration" => class(node, Kind::Class, out)?,
        "struct_declaration" => class(node, Kind::Struct, out)?,
        "interface_declaration" => class(node, Kind::Interface, out)?,
        "enum_declaration" => class(node, Kind::Enum, out)?,
        "delegate_declaration" => {
            out.define(node, node.field("name")?, Kind::Type).visibility(visibility(node));
        }
        "method_declaration" => method(node, out)?,
        "local_function_statement" if node.parent_is(&["global_statement"]) => method(node, out)?,
        "constructor_declaration" => {
            let constructor = out.define(node, node.field("name")?, Kind::Constructor);
            if has_modifier(node, "static") {
                constructor.signature("[static]");
            } else {
                parameters(node).describe(constructor.visibility(visibility(node)));
            }
        }
        "destructor_declaration"
        | "indexer_declaration"
        | "operator_declaration"
        | "conversion_operator_declaration" => {
            let name = special_name(node)?;
            parameters(node)
                .describe(out.define_named(node, name, Kind::Method).visibility(visibility(node)));
        }
        "property_declaration" | "event_declaration" => {
            out.define(node, node.field("name")?, Kind::Property)
                .visibility(visibility(node))
                .signature(explicit_interface(node))
                .overriding(overrides(node))
                .typed(node.field("type"));
        }
        "variable_declarator" => field(node, out)?,
        "enum_member_declaration" => {
            out.define(node, node.field("name")?, Kind::Field).value(Some(Term::this()));
        }
        // Only a primary constructor's parameters lie outside every function.
        "parameter" => {
            let is_property = node.ancestors().nth(1)?.kind() == "record_declaration";
            out.define(node, node.field("name")?, Kind::Field)
                .visibility(if is_property { Visibility::Public } else { Visibility::File })
                .typed(node.field("type"));
        }
        _ => return None,
    }
    Some(())
}

fn namespace<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let name = node.field("name")?;
    let body = node.field("body");
    // The two ways to write a namespace mean the same.
    let braces = body.into_iter().flat_map(Node::tokens);
    node.tokens()
        .chain(braces)
        .filter(|token| !token.is_named())
        .for_each(|token| out.ignore(token));
    out.ignore(name);
    out.namespace(node, if body.is_some() { node } else { node.parent()? }, parts(name));
    Some(())
}

fn class<'t>(node: Node<'t>, kind: Kind, out: &mut Outline<'t>) -> Option<()> {
    let class = out
        .define(node, node.field("name")?, kind)
        .visibility(visibility(node))
        .signature(type_parameters(node))
        .extends(bases(node));
    let members = || node.field("body").into_iter().flat_map(Node::children);
    let shows_all =
        !has_modifier(node, "partial") && !members().any(|member| member.kind() == "preproc_if");
    if kind == Kind::Class && shows_all {
        let declared = members().filter(|member| member.kind() == "constructor_declaration");
        let primary = Some(node).filter(|node| node.has("parameter_list"));
        limit_to_constructors(class, &declared.chain(primary).map(parameters).collect::<Vec<_>>());
    }
    Some(())
}

fn method<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let (name, attributes, parameters) = (node.field("name")?, attributes(node), parameters(node));
    let first = node.field("parameters")?.first_child();
    let receiver =
        first.filter(|&first| has_modifier(first, "this")).and_then(|first| first.field("type"));
    let kind = if owner(node).is_some() { Kind::Method } else { Kind::Function };
    out.define(node, name, kind)
        .visibility(visibility(node))
        .signature(explicit_interface(node) + &type_parameters(node) + &parameters.signature())
        // An extension method is called with its receiver among the arguments, or before them.
        .arity(parameters.fewest.saturating_sub(usize::from(receiver.is_some())), parameters.most())
        .receiver(receiver)
        .typed(node.field("returns").or(node.field("type")).map(awaited))
        .overriding(overrides(node))
        .entry(entries::of_method(node, name.text(), &attributes))
        .test(entries::is_test(&attributes));
    Some(())
}

/// The `T` of a `Task<T>`, since `await` is taken to change nothing.
fn awaited(result: Node<'_>) -> Node<'_> {
    let is_task = matches!(simple_name(result).text(), "Task" | "ValueTask");
    result
        .child("type_argument_list")
        .filter(|_| is_task)
        .and_then(Node::first_child)
        .unwrap_or(result)
}

fn special_name(member: Node<'_>) -> Option<String> {
    Some(match member.kind() {
        "destructor_declaration" => "Finalize".into(),
        "indexer_declaration" => "this[]".into(),
        _ => format!(
            "operator {}",
            member.field("operator").or(member.field("type"))?.compact_text()
        ),
    })
}

fn parameters(function: Node<'_>) -> Parameters {
    let list = function.field("parameters").or(function.child("parameter_list"));
    let mut parameters = Parameters::default();
    for part in list.into_iter().flat_map(Node::children) {
        // A `params` array has no node of its own.
        if part.field_name() == Some("type") {
            parameters.push(part.compact_text(), Takes::Many);
        } else if let Some(declared) = part.field("type") {
            let takes = if part.has("=") { Takes::AtMostOne } else { Takes::One };
            parameters.push(declared.compact_text(), takes);
        }
    }
    parameters
}

/// Tells `Result<T>` from `Result`.
fn type_parameters(declaration: Node<'_>) -> String {
    declaration.child("type_parameter_list").map(Node::compact_text).unwrap_or_default()
}

/// Tells `IEnumerable.GetEnumerator` from the class's own method of that name.
fn explicit_interface(member: Node<'_>) -> String {
    let interface = member.child("explicit_interface_specifier").and_then(Node::first_child);
    interface.map(|interface| format!("[{}]", interface.compact_text())).unwrap_or_default()
}

fn overrides(member: Node<'_>) -> bool {
    has_modifier(member, "override") || has_modifier(member, "new")
}

/// A field, an event, or a constant among top-level statements.
fn field<'t>(declarator: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let variables = declarator.parent()?;
    let node = variables.parent()?;
    let has = |keyword| has_modifier(node, keyword);
    let is_constant = has("const") || has("static") && has("readonly");
    let is_symbol = node.is(&["field_declaration", "event_field_declaration"])
        || is_constant && node.parent_is(&["global_statement"]);
    let name = declarator.field("name").filter(|_| is_symbol)?;
    out.define(node, name, if is_constant { Kind::Constant } else { Kind::Property })
        .visibility(visibility(node))
        .typed(variables.field("type"));
    Some(())
}

fn visibility(declaration: Node<'_>) -> Visibility {
    let has = |keyword| has_modifier(declaration, keyword);
    match owner(declaration) {
        _ if has("public")
            || has("protected")
            || declaration.has("explicit_interface_specifier") =>
        {
            Visibility::Public
        }
        _ if has("file") || declaration.parent_is(&["global_statement"]) => Visibility::File,
        Some(owner) if owner.kind() == "interface_declaration" => Visibility::Public,
        // The other parts of a partial class see its private members.
        Some(owner) if !has("internal") && !has_modifier(owner, "partial") => Visibility::File,
        _ => Visibility::Internal,
    }
}
