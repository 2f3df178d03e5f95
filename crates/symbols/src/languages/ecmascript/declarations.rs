//! Functions, classes, types, and objects with their members.

use super::{FUNCTION_VALUES, entries, unwrapped};
use crate::facts::DEFAULT_EXPORT;
use crate::languages::prelude::*;

/// Objects nested deeper than this are data, not owners of members.
const MAX_OBJECT_DEPTH: usize = 4;

pub(super) fn declare<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let kind = match node.kind() {
        "function_declaration" | "generator_function_declaration" | "function_signature" => {
            Kind::Function
        }
        "class_declaration" | "abstract_class_declaration" => Kind::Class,
        "interface_declaration" => Kind::Interface,
        "type_alias_declaration" => Kind::Type,
        "enum_declaration" => Kind::Enum,
        "internal_module" | "module" => Kind::Module,
        _ => return None,
    };
    let name = node.field("name").filter(|name| name.kind() != "string")?;
    let statement = statement_of(node);
    if !is_top_level(statement) {
        let scope = node.ancestors().find(|outer| outer.is(&["statement_block", "switch_body"]))?;
        out.local_in(scope, name, None);
        return Some(());
    }
    if is_overload_of(statement, statement.following().next()) {
        out.claim(name);
        return Some(());
    }
    let mut visibility = visibility(statement);
    if statement.has("default") {
        out.bind(statement, DEFAULT_EXPORT, Term::name(name.text()), Reach::Outside);
        visibility = Visibility::Aliased;
    }
    let symbol =
        out.define(statement, name, kind).visibility(visibility).since(first_overload(statement));
    describe(symbol, node);
    members(node, out, 0);
    Some(())
}

/// A declaration with the `export` and `declare` around it.
pub(super) fn statement_of(declaration: Node<'_>) -> Node<'_> {
    let wrappers = ["export_statement", "ambient_declaration", "expression_statement"];
    declaration.ancestors().take_while(|outer| outer.is(&wrappers)).last().unwrap_or(declaration)
}

pub(super) fn visibility(statement: Node<'_>) -> Visibility {
    if statement.kind() == "export_statement" { Visibility::Public } else { Visibility::File }
}

/// Directly in the file, in a namespace, or in a function that only wraps the file's code.
pub(super) fn is_top_level(statement: Node<'_>) -> bool {
    let Some(block) = statement.parent() else { return false };
    block.kind() == "program"
        || block.kind() == "ERROR" && block.parent().is_none_or(|outer| outer.kind() == "program")
        || block.kind() == "statement_block"
            && block.parent().is_some_and(|owner| {
                owner.is(&["internal_module", "module", "ambient_declaration"]) || is_wrapper(owner)
            })
}

/// An immediately invoked function, or the factory that is passed to one or to AMD's `define`.
fn is_wrapper(function: Node<'_>) -> bool {
    if !function.is(FUNCTION_VALUES) || function.in_function() || function.has("async") {
        return false;
    }
    let call =
        function.ancestors().find(|outer| !outer.is(&["parenthesized_expression", "arguments"]));
    let call = call.filter(|call| call.kind() == "call_expression");
    let callee = call.and_then(|call| call.field("function")).map(unwrapped);
    let statement = call.and_then(|call| {
        call.ancestors().find(|outer| !outer.is(&["parenthesized_expression", "unary_expression"]))
    });
    callee.is_some_and(|callee| callee.is(FUNCTION_VALUES) || callee.text() == "define")
        && statement.is_some_and(|statement| statement.kind() == "expression_statement")
}

/// Overload signatures and their implementation are one symbol.
fn is_overload_of(signature: Node<'_>, next: Option<Node<'_>>) -> bool {
    let inner = |statement| Node::field(statement, "declaration").unwrap_or(statement);
    let name = |statement| inner(statement).field("name").map(Node::text);
    inner(signature).is(&["function_signature", "method_signature"])
        && next.is_some_and(|next| name(next) == name(signature))
}

fn first_overload(statement: Node<'_>) -> Node<'_> {
    let overloads =
        statement.preceding().take_while(|&earlier| is_overload_of(earlier, Some(statement)));
    overloads.last().unwrap_or(statement)
}

/// What a name is, by the value that it is given.
pub(super) fn kind_of(value: Node<'_>, otherwise: Kind) -> Kind {
    match unwrapped(value) {
        value if value.is(FUNCTION_VALUES) => Kind::Function,
        value if value.kind() == "class" => Kind::Class,
        value if value.kind() == "object" && holds_code(value) => Kind::Object,
        _ => otherwise,
    }
}

/// Whether an object has functions among its members, or names that may be functions.
fn holds_code(object: Node<'_>) -> bool {
    let mut objects = vec![(object, 0)];
    while let Some((object, depth)) = objects.pop() {
        for member in object.children() {
            let value = member.field("value").map_or(member, unwrapped);
            if value.is(FUNCTION_VALUES)
                || value.is(&["method_definition", "shorthand_property_identifier", "identifier"])
            {
                return true;
            }
            objects.extend(
                (value.kind() == "object" && depth < MAX_OBJECT_DEPTH)
                    .then_some((value, depth + 1)),
            );
        }
    }
    false
}

/// Gives a symbol the result type, the supertypes or the value that `node` has.
pub(super) fn describe<'t>(symbol: &mut Definition<'t>, node: Node<'t>) {
    let inner = unwrapped(node);
    match inner.kind() {
        "class" | "class_declaration" | "abstract_class_declaration" => {
            let clauses = inner.child("class_heritage").into_iter().flat_map(Node::children);
            let bases = clauses.flat_map(|clause| match clause.kind() {
                "extends_clause" => clause.fields("value").collect(),
                "implements_clause" => clause.children().collect(),
                _ => vec![clause],
            });
            symbol.extends(bases)
        }
        "interface_declaration" => {
            symbol.extends(inner.child("extends_type_clause").into_iter().flat_map(Node::children))
        }
        "type_alias_declaration" => symbol.typed(inner.field("value")),
        _ if inner.field("parameters").or(inner.field("parameter")).is_some() => {
            let result = match returned(inner) {
                Some(object) if object.kind() == "object" => symbol.itself(),
                other => other.map(Term::from),
            };
            symbol.typed(inner.field("return_type")).value(result)
        }
        _ => symbol.value(Some(node)),
    };
}

/// The expression that a function ends by returning.
fn returned(function: Node<'_>) -> Option<Node<'_>> {
    let result = match function.field("body")? {
        block if block.kind() == "statement_block" => {
            block.children().filter(|last| last.kind() == "return_statement").last()?.first_child()
        }
        expression => Some(expression),
    };
    result
        .map(|result| if unwrapped(result).kind() == "object" { unwrapped(result) } else { result })
}

/// Defines the members of a class, an interface, an enum, an object or a function's result.
pub(super) fn members<'t>(owner: Node<'t>, out: &mut Outline<'t>, depth: usize) {
    let owner = unwrapped(owner);
    if owner.kind() == "object" {
        if kind_of(owner, Kind::Constant) == Kind::Object {
            for member in owner.children() {
                object_member(member, out, Kind::Method, depth);
            }
        }
        return;
    }
    if owner.kind() == "type_alias_declaration" {
        for (member, name, held) in owner.field("value").into_iter().flat_map(typed_properties) {
            out.bind(member, name, held, Reach::Outside);
        }
    }
    let result = returned(owner).filter(|result| result.kind() == "object");
    for member in result.into_iter().flat_map(Node::children) {
        let (key, value) =
            (member.field("key").unwrap_or(member), member.field("value").unwrap_or(member));
        if value.kind().ends_with("identifier") {
            out.bind(member, key.unquoted(), value.into(), Reach::Outside);
        }
    }
    let body =
        owner.field("body").filter(|body| body.is(&["class_body", "interface_body", "enum_body"]));
    for member in body.into_iter().flat_map(Node::children) {
        type_member(member, out);
    }
}

/// Each property of a type such as `{ cart: Cart }`, with its name and what it holds.
pub(super) fn typed_properties(
    literal: Node<'_>,
) -> impl Iterator<Item = (Node<'_>, &str, Term<'_>)> {
    let properties = literal.children().filter(|member| member.kind() == "property_signature");
    properties.filter_map(|property| {
        let held = Term::from(property.field("type")?).instance();
        Some((property, property.field("name")?.text(), held))
    })
}

fn type_member<'t>(member: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let own_name = Some(member).filter(|member| member.kind() == "property_identifier");
    let name = member.field("name").or(member.field("property")).or(own_name)?;
    if is_overload_of(member, member.following().next()) {
        return None;
    }
    let value = member.field("value");
    let kind = match member.kind() {
        "method_definition" | "method_signature" if name.text() == "constructor" => {
            Kind::Constructor
        }
        "method_definition" | "method_signature" | "abstract_method_signature" => Kind::Method,
        "public_field_definition" | "field_definition" => match value.map(unwrapped) {
            Some(value) if value.is(FUNCTION_VALUES) => Kind::Method,
            _ => Kind::Property,
        },
        _ => Kind::Field,
    };
    let visibility = match member.child("accessibility_modifier").map(Node::text) {
        _ if name.text().starts_with('#') => Visibility::File,
        Some("private") => Visibility::File,
        Some("protected") => Visibility::Internal,
        _ => Visibility::Public,
    };
    let flavor = ["static", "set"].into_iter().filter(|keyword| member.has(keyword));
    let symbol = define_member(member, name, kind, out)
        .visibility(visibility)
        .since(first_overload(member))
        .signature(flavor.map(|keyword| format!("[{keyword}]")).collect::<String>())
        .entry(entries::by_decorator(member));
    if !kind.is_callable() {
        symbol.typed(member.field("type"));
    }
    if let Some(described) = value.or(Some(member).filter(|_| kind.is_callable())) {
        describe(symbol, described);
    }
    Some(())
}

/// `function_kind` is what a function among the members counts as.
pub(super) fn object_member<'t>(
    member: Node<'t>,
    out: &mut Outline<'t>,
    function_kind: Kind,
    depth: usize,
) -> Option<()> {
    match member.kind() {
        "shorthand_property_identifier" => {
            out.bind(member, member.text(), member.into(), Reach::Outside);
            out.claim(member);
        }
        "spread_element" => out.wildcard(member, member.first_child()?.into(), Reach::Outside),
        "method_definition" => {
            describe(define_member(member, member.field("name")?, function_kind, out), member);
        }
        "pair" => {
            let (key, value) = (member.field("key")?, member.field("value")?);
            if value.kind() == "identifier" || super::imports::is_import(value) {
                out.bind(member, key.unquoted(), value.into(), Reach::Outside);
                out.claim(value);
                return Some(());
            }
            let data = if function_kind == Kind::Method { Kind::Field } else { Kind::Constant };
            let kind = match kind_of(value, data) {
                Kind::Function => function_kind,
                Kind::Object if depth >= MAX_OBJECT_DEPTH => data,
                kind => kind,
            };
            describe(define_member(member, key, kind, out), value);
            if kind.has_members() {
                members(value, out, depth + 1);
            }
        }
        _ => {}
    }
    Some(())
}

/// A computed name stays a reference, and a quoted one loses its quotes.
fn define_member<'o, 't>(
    member: Node<'t>,
    name: Node<'t>,
    kind: Kind,
    out: &'o mut Outline<'t>,
) -> &'o mut Definition<'t> {
    match name.kind() {
        "computed_property_name" => out.define_named(member, name.compact_text(), kind),
        "string" => out.define_named(member, name.unquoted(), kind),
        _ => out.define(member, name, kind),
    }
}
