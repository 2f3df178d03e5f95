//! Types and their members.

use super::{annotations, has_modifier, lombok, owner};
use crate::languages::annotation::find;
use crate::languages::jvm::entries::Method;
use crate::languages::parameters::{Parameters, Takes, limit_to_constructors};
use crate::languages::prelude::*;

/// Interfaces and classes of the JDK that supply no method to those that extend them.
const MARKERS: [&str; 3] = ["Serializable", "Cloneable", "Object"];

/// Spring Data's methods, which repositories commonly repeat without `@Override`.
const REPOSITORY_METHODS: [&str; 9] = [
    "findAll",
    "findById",
    "findAllById",
    "existsById",
    "count",
    "save",
    "saveAll",
    "delete",
    "deleteById",
];

/// `None` if `node` declares no symbol.
pub(super) fn declare<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    if node.in_function() {
        return None;
    }
    match node.kind() {
        "class_declaration" | "record_declaration" => class(node, Kind::Class, out)?,
        "interface_declaration" | "annotation_type_declaration" => {
            class(node, Kind::Interface, out)?
        }
        "enum_declaration" => class(node, Kind::Enum, out)?,
        "method_declaration" | "annotation_type_element_declaration" => method(node, out)?,
        "constructor_declaration" | "compact_constructor_declaration" => {
            let constructor = out.define(node, node.field("name")?, Kind::Constructor);
            let header = if node.has("formal_parameters") { node } else { owner(node)? };
            parameters(header).describe(constructor.visibility(visibility(node)));
        }
        "field_declaration" | "constant_declaration" => fields(node, out)?,
        // The field of a compact source file, which has no class around it.
        "local_variable_declaration" if node.parent_is(&["program"]) => fields(node, out)?,
        // Only a record's components lie outside every function.
        "formal_parameter" => {
            out.define(node, node.field("name")?, Kind::Field).typed(node.field("type"));
        }
        "enum_constant" => {
            out.define(node, node.field("name")?, Kind::Field).value(Some(Term::this()));
        }
        _ => return None,
    }
    Some(())
}

fn class<'t>(node: Node<'t>, kind: Kind, out: &mut Outline<'t>) -> Option<()> {
    let (name, body) = (node.field("name")?, node.field("body")?);
    let class = out.define(node, name, kind).visibility(visibility(node)).extends(bases(node));
    if kind == Kind::Enum {
        class.extends([Term::root().members(["java", "lang", "Enum"])]);
    } else if kind == Kind::Class && !lombok::adds_constructor(node) {
        let constructors =
            body.children().filter(|member| member.kind() == "constructor_declaration");
        let record = Some(node).filter(|node| node.has("formal_parameters"));
        limit_to_constructors(
            class,
            &constructors.chain(record).map(parameters).collect::<Vec<_>>(),
        );
    }
    Some(())
}

fn bases(class: Node<'_>) -> Vec<Node<'_>> {
    let clauses = class
        .children()
        .filter(|clause| clause.is(&["superclass", "super_interfaces", "extends_interfaces"]));
    let bases = clauses.flat_map(|clause| clause.child("type_list").unwrap_or(clause).children());
    bases.filter(|base| !MARKERS.contains(&base.text())).collect()
}

fn method<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let (name, class) = (node.field("name")?, owner(node));
    let method = Method {
        name: name.text(),
        annotations: annotations(node),
        class_annotations: class.map(annotations).unwrap_or_default(),
        bases: class.map(bases).unwrap_or_default(),
    };
    let parameters = parameters(node);
    let is_main =
        method.name == "main" && node.field("type")?.text() == "void" && parameters.fewest <= 1;
    let entry = if is_main { Some((ProcessType::Main, String::new())) } else { method.entry() };
    let is_override = find(&method.annotations, &["Override"]).is_some()
        || node.parent_is(&["interface_body"]) && REPOSITORY_METHODS.contains(&method.name);
    let definition = out
        .define(node, name, if class.is_some() { Kind::Method } else { Kind::Function })
        .visibility(visibility(node))
        .typed(node.field("type"))
        .overriding(is_override)
        // A mapping without a body describes a client, as in Feign and Retrofit.
        .entry(entry.filter(|_| node.field("body").is_some()))
        .test(method.is_test())
        .test_by_name(method.name.starts_with("test"));
    parameters.describe(definition);
    Some(())
}

fn parameters(function: Node<'_>) -> Parameters {
    let mut parameters = Parameters::default();
    for parameter in function.field("parameters").into_iter().flat_map(Node::children) {
        let takes = match parameter.kind() {
            "formal_parameter" => Takes::One,
            "spread_parameter" => Takes::Many,
            _ => continue,
        };
        let written = parameter.children().find(|part| part.kind() != "modifiers");
        parameters.push(written.map(Node::compact_text).unwrap_or_default(), takes);
    }
    parameters
}

fn fields<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let is_constant = node.kind() == "constant_declaration"
        || has_modifier(node, "final")
            && (has_modifier(node, "static") || node.parent_is(&["program"]));
    let kind = if is_constant { Kind::Constant } else { Kind::Property };
    for declarator in node.fields("declarator") {
        let name = declarator.field("name")?;
        let has_accessors = lombok::bind_accessors(node, name.text(), out);
        let visibility = if has_accessors { Visibility::Internal } else { visibility(node) };
        out.define(node, name, kind).visibility(visibility).typed(node.field("type"));
    }
    Some(())
}

fn visibility(declaration: Node<'_>) -> Visibility {
    let has = |keyword| has_modifier(declaration, keyword);
    if has("private") {
        Visibility::File
    } else if has("public") || has("protected") || declaration.parent_is(&["interface_body"]) {
        Visibility::Public
    } else {
        Visibility::Internal
    }
}
