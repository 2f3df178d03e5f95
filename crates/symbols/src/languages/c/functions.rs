//! Functions and methods, defined or only declared.

use super::declarators::{Declarator, bare, linkage, record_of, with_template};
use super::expressions::held;
use super::prepare::is_word;
use crate::languages::parameters::{Parameters, Takes};
use crate::languages::prelude::*;

pub(super) fn definition<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let declarator = Declarator::read(node.field("declarator")?)?;
    if node.in_function() {
        out.claim(declarator.name);
        return Some(());
    }
    let is_test = declarator.name.text().starts_with("test");
    describe(node, &declarator, out)?.test_by_name(is_test);
    // In `void shop::total() {…}` the namespace is open. A class's members are seen without this.
    let namespace =
        declarator.scope.filter(|scope| scope.text().starts_with(char::is_lowercase))?;
    out.wildcard(node.field("body")?, namespace.into(), Reach::Inside);
    Some(())
}

/// A declaration with no body.
pub(super) fn prototype<'t>(
    node: Node<'t>,
    declarator: &Declarator<'t>,
    out: &mut Outline<'t>,
) -> Option<()> {
    // `= 0` promises that there is no definition to lead to.
    let is_pure = node.field("default_value").is_some();
    let symbol = describe(node, declarator, out)?.prototype(!is_pure);
    if is_pure {
        symbol.visibility(Visibility::Internal);
    } else {
        // The definition names the same types, and is what uses them.
        out.claim(with_template(node));
    }
    Some(())
}

fn describe<'t, 'o>(
    node: Node<'t>,
    declarator: &Declarator<'t>,
    out: &'o mut Outline<'t>,
) -> Option<&'o mut Definition<'t>> {
    let function = declarator.function?;
    let owner = declarator.scope.or_else(|| record_of(node)?.field("name"));
    let kind = match owner {
        Some(owner) if bare(owner).text() == declarator.name.text() => Kind::Constructor,
        None if record_of(node).is_none() => Kind::Function,
        _ => Kind::Method,
    };
    let list = function.field("parameters")?;
    let parameters = parameters(list);
    let types =
        list.children().map_while(|one| Some(held(one.field("type")?, one.field("declarator"))));
    let qualifier = function.child("type_qualifier").map_or("", Node::text);
    let result = function.child("trailing_return_type").and_then(Node::first_child);
    let symbol = declarator
        .define(with_template(node), kind, out)
        .visibility(linkage(node))
        .signature(parameters.signature() + qualifier)
        .arity(parameters.fewest, parameters.most())
        .parameters(types)
        .typed(result.or(node.field("type")));
    Some(symbol)
}

fn parameters(list: Node<'_>) -> Parameters<'_> {
    let mut parameters = Parameters::default();
    for one in list.tokens().filter(|one| one.text() != "void") {
        match one.kind() {
            "parameter_declaration" | "identifier" => {
                parameters.push(parameter_type(one), Takes::One)
            }
            "optional_parameter_declaration" => {
                parameters.push(parameter_type(one), Takes::AtMostOne)
            }
            "..." | "variadic_parameter" | "variadic_parameter_declaration" => {
                parameters.push(String::new(), Takes::Many)
            }
            _ => {}
        }
    }
    parameters
}

/// A parameter less its name and its default, in which a prototype and its definition may differ.
fn parameter_type(parameter: Node<'_>) -> String {
    let name = parameter.field("declarator").and_then(Declarator::read).map(|it| it.name);
    let tokens = parameter.subtree().filter(|token| {
        token.is_leaf() && Some(*token) != name && !token.kind().contains("comment")
    });
    let words: Vec<&str> = tokens.map(Node::text).take_while(|text| *text != "=").collect();
    words
        .chunk_by(|a, b| !(is_word(a) && is_word(b)))
        .map(<[&str]>::concat)
        .collect::<Vec<_>>()
        .join(" ")
}
