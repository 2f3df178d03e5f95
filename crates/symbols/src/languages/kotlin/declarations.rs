//! Classes, functions, properties and local variables.

use super::expressions::{Call, delegated_value};
use super::{annotations, bases, declared_type, has_modifier, modifiers, receiver_type};
use crate::languages::jvm::entries::Method;
use crate::languages::parameters::{Parameters, Takes, limit_to_constructors};
use crate::languages::prelude::*;

const CLASSES: &[&str] = &["class_declaration", "object_declaration"];

pub(super) fn declare<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    match node.kind() {
        "value_argument" if node.has("=") => out.claim(node.first_child()?),
        "type_parameter" => out.claim(node.child("identifier")?),
        "return_expression" => out.claim(node.field("label")?),
        "labeled_expression" if matches!(node.first_child()?.text(), "break@" | "continue@") => {
            out.claim(node);
        }
        _ if node.in_function() => local(node, out)?,
        "class_declaration" | "object_declaration" => class(node, out)?,
        "companion_object" => companion(node, out)?,
        "function_declaration" => function(node, out)?,
        "property_declaration" => property(node, out)?,
        "class_parameter" => {
            let is_property = node.has("val") || node.has("var");
            out.define(node, node.child("identifier")?, Kind::Field)
                .visibility(if is_property { visibility(node) } else { Visibility::File })
                .typed(declared_type(node));
        }
        "secondary_constructor" => {
            let constructor = out.define_named(node, "constructor", Kind::Constructor);
            parameters(node).describe(constructor.visibility(visibility(node)));
        }
        "anonymous_initializer" => {
            out.define_named(node, "init", Kind::Constructor);
        }
        "enum_entry" => {
            out.define(node, node.child("identifier")?, Kind::Field).value(Some(Term::this()));
        }
        "type_alias" => {
            out.define(node, node.child("identifier")?, Kind::Type)
                .visibility(visibility(node))
                .typed(node.children().last());
        }
        // A class that gains its first member gains these too.
        "class_body" => ignore_tokens(node, &["{", "}"], out),
        // At the top level `final` changes nothing, and `rephrase` adds it.
        "source_file" => {
            let modifiers = node.children().flat_map(modifiers);
            modifiers
                .filter(|modifier| modifier.text() == "final")
                .for_each(|modifier| out.ignore(modifier));
        }
        _ => {}
    }
    Some(())
}

fn local<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    match node.kind() {
        "parameter" if node.parent_is(&["function_type_parameters"]) => {
            out.claim(node.first_child()?)
        }
        "parameter" | "class_parameter" | "catch_block" => {
            out.local(node.child("identifier")?, held(node, node));
        }
        "function_declaration" => {
            let scope = node.ancestors().find(|outer| outer.is(super::SYNTAX.functions))?;
            out.local_in(scope, node.field("name")?, None);
        }
        "class_declaration" => out.local(node.field("name")?, None),
        "property_declaration" | "when_subject" => {
            let variable = node.child("variable_declaration")?;
            out.local(variable.child("identifier")?, held(node, variable));
        }
        "variable_declaration" if !node.parent_is(&["property_declaration", "when_subject"]) => {
            out.local(node.child("identifier")?, held(node, node));
        }
        _ => {}
    }
    Some(())
}

fn class<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let name = node.field("name")?;
    let kind = match node.has("interface") {
        true => Kind::Interface,
        false if has_modifier(node, "enum") => Kind::Enum,
        false => Kind::Class,
    };
    let class = out.define(node, name, kind).visibility(visibility(node)).extends(bases(node));
    if kind == Kind::Enum {
        class.extends([Term::root().members(["kotlin", "Enum"])]);
    } else if node.kind() == "object_declaration" {
        // The name by which Java reaches it.
        out.export(name, "INSTANCE".into(), Term::name(name.text()));
    } else if kind == Kind::Class {
        let members = node.child("class_body").into_iter().flat_map(Node::children);
        let secondary = members.filter(|member| member.kind() == "secondary_constructor");
        let constructors = secondary.chain(node.child("primary_constructor"));
        limit_to_constructors(class, &constructors.map(parameters).collect::<Vec<_>>());
    }
    Some(())
}

/// A companion is no symbol: its members are its class's, which is how callers name them.
fn companion<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    ignore_tokens(node, &["companion", "object"], out);
    modifiers(node).for_each(|modifier| out.ignore(modifier));
    let name = node.child("identifier").inspect(|&name| out.claim(name));
    let class = owner(node)?.field("name")?;
    out.export(node, name.map_or("Companion", Node::text).into(), Term::name(class.text()));
    Some(())
}

fn ignore_tokens<'t>(node: Node<'t>, kinds: &[&str], out: &mut Outline<'t>) {
    node.tokens().filter(|token| token.is(kinds)).for_each(|token| out.ignore(token));
}

fn function<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let (name, class, body) = (node.field("name")?, owner(node), node.child("function_body"));
    let method = Method {
        name: name.text(),
        annotations: annotations(node),
        class_annotations: class.map(annotations).unwrap_or_default(),
        bases: class.map(bases).unwrap_or_default(),
    };
    let is_main =
        method.name == "main" && method.annotations.iter().any(|one| one.name == "JvmStatic");
    let entry = if is_main { Some((ProcessType::Main, String::new())) } else { method.entry() };
    let (parameters, receiver) = (parameters(node), receiver_type(node));
    let is_override = has_modifier(node, "override");
    // An override takes its defaults from what it overrides, and an `actual` from its `expect`.
    let fewest = if is_override || has_modifier(node, "actual") { 0 } else { parameters.fewest };
    let kind = if class.is_some() { Kind::Method } else { Kind::Function };
    let function = if method.name.contains(' ') {
        out.claim(name);
        out.define_named(node, name.unquoted(), kind)
    } else {
        out.define(node, name, kind)
    };
    function
        .visibility(visibility(node))
        .signature(receiver_tag(receiver) + &parameters.signature())
        .arity(fewest, parameters.most())
        .receiver(receiver)
        .typed(declared_type(node))
        .value(body.and_then(initial_value))
        .overriding(is_override)
        .entry(entry.filter(|_| body.is_some()))
        .test(method.is_test());
    Some(())
}

/// Tells apart the extensions of one name on different types.
fn receiver_tag(receiver: Option<Node<'_>>) -> String {
    receiver.map(|receiver| format!("[{}]", receiver.compact_text())).unwrap_or_default()
}

fn parameters(function: Node<'_>) -> Parameters {
    let list = function.child("function_value_parameters").or(function.child("class_parameters"));
    let mut parameters = Parameters::default();
    // A function's parameter has its modifiers and its default beside it, and a class's inside it.
    let parts: Vec<Node<'_>> = list
        .into_iter()
        .flat_map(Node::tokens)
        .filter(|part| !part.kind().contains("comment"))
        .collect();
    for group in parts.split(|part| part.kind() == ",") {
        let Some(&parameter) = group.iter().find(|part| part.is(&["parameter", "class_parameter"]))
        else {
            continue;
        };
        let has = |kind: &str| parameter.has(kind) || group.iter().any(|part| part.kind() == kind);
        let beside = group
            .iter()
            .filter(|part| part.kind() == "parameter_modifiers")
            .flat_map(|list| list.children());
        let takes =
            match beside.chain(modifiers(parameter)).any(|modifier| modifier.text() == "vararg") {
                true => Takes::Many,
                false if has("=") => Takes::AtMostOne,
                false => Takes::One,
            };
        parameters
            .push(declared_type(parameter).map(Node::compact_text).unwrap_or_default(), takes);
    }
    parameters
}

fn property<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let variable = node.child("variable_declaration")?;
    let name = variable.child("identifier")?;
    let is_fixed = node.has("val") && !node.has("getter");
    let kind = match owner(node) {
        _ if has_modifier(node, "const") => Kind::Constant,
        None if is_fixed => Kind::Constant,
        None => Kind::Variable,
        Some(_) if is_fixed && !name.text().contains(char::is_lowercase) => Kind::Constant,
        Some(_) => Kind::Property,
    };
    let receiver = receiver_type(node);
    out.define(node, name, kind)
        .visibility(visibility(node))
        .signature(receiver_tag(receiver))
        .receiver(receiver)
        .overriding(has_modifier(node, "override"))
        .value(held(node, variable));
    if let Some(setter) = node.child("setter") {
        out.local_in(setter, setter.child("identifier")?, held(node, variable));
    }
    Some(())
}

/// What a variable holds: its declared type, or else what it starts as.
fn held<'t>(declaration: Node<'t>, variable: Node<'t>) -> Option<Term<'t>> {
    let computed = || initial_value(declaration.child("getter")?.child("function_body")?);
    let delegate = || Call::of(declaration.child("property_delegate")?.first_child()?);
    let declared = declared_type(variable).map(|declared| Term::from(declared).instance());
    declared
        .or_else(|| initial_value(declaration).or_else(computed).map(Term::from))
        .or_else(|| delegated_value(&delegate()?))
}

fn initial_value(declaration: Node<'_>) -> Option<Node<'_>> {
    declaration.child("=")?.following().next()
}

fn owner(member: Node<'_>) -> Option<Node<'_>> {
    member.ancestors().find(|outer| outer.is(CLASSES))
}

fn visibility(declaration: Node<'_>) -> Visibility {
    match modifiers(declaration)
        .find(|modifier| modifier.kind() == "visibility_modifier")
        .map(Node::text)
    {
        Some("private") => Visibility::File,
        Some("internal") => Visibility::Internal,
        _ => Visibility::Public,
    }
}
