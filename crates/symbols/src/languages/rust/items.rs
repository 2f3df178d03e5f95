//! Functions, types, `impl` blocks, constants and inline modules.

use super::{attributes, entries, last_name};
use crate::languages::prelude::*;

/// Standard traits that give a type no method beyond those in its `impl` block, so that they
/// cannot explain a missing one.
const CLOSED_TRAITS: &str = "Add AsMut AsRef Borrow Clone Copy Debug Default DerefMut Deserialize \
    Display Drop Eq Error From FromIterator FromStr Hash Index Into IntoIterator IntoResponse Mul \
    Ord PartialEq PartialOrd Send Serialize Sub Sync TryFrom";

/// `None` if `node` is no item.
pub(super) fn declare<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let kind = match node.kind() {
        "impl_item" => return implementation(node, out),
        "function_item" | "function_signature_item" if block_of(node).is_some() => Kind::Method,
        "function_item" | "function_signature_item" => Kind::Function,
        "struct_item" | "union_item" => Kind::Struct,
        "enum_item" => Kind::Enum,
        "trait_item" => Kind::Trait,
        "type_item" | "associated_type" => Kind::Type,
        "const_item" => Kind::Constant,
        "static_item" if node.has("mutable_specifier") => Kind::Variable,
        "static_item" => Kind::Constant,
        "mod_item" => Kind::Module,
        "macro_definition" => Kind::Macro,
        "field_declaration" | "enum_variant" => Kind::Field,
        _ => return None,
    };
    let name = node.field("name")?;
    if node.in_function() || name.text() == "_" {
        out.local(name, None);
        return Some(());
    }
    // Two traits may give one type the same method.
    let implemented = block_of(node).and_then(|block| block.field("trait"));
    let bounds = node.field("bounds").into_iter().flat_map(Node::children);
    out.define(node, name, kind)
        .visibility(visibility(node))
        .signature(implemented.map(|name| format!("[{}]", trait_label(name))).unwrap_or_default())
        .typed(node.field("return_type").or(node.field("type")))
        .extends(bounds.filter(|bound| bound.kind() != "lifetime" && is_open(*bound)))
        .entry(entries::by_attribute(node))
        .test(is_test(node));
    if let Some(fields) = node.field("body").filter(|_| kind == Kind::Struct) {
        for (position, field) in fields.fields("type").enumerate() {
            out.define_named(field, position.to_string(), Kind::Field).typed(Some(field));
        }
    }
    Some(())
}

fn implementation<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let extended = node.field("type").filter(|_| !node.in_function())?;
    let base = match node.field("trait") {
        // Methods that the type lacks are looked for in its `Target`.
        Some(implemented) if last_name(implemented) == "Deref" => {
            node.field("body")?.children().find_map(|item| item.field("type"))
        }
        implemented => implemented.filter(|&implemented| is_open(implemented)),
    };
    out.define_named(node, last_name(extended), Kind::Extension)
        .value(Some(extended))
        .extends(base)
        .test(is_test(node));
    Some(())
}

fn is_open(bound: Node<'_>) -> bool {
    let name = last_name(bound);
    !CLOSED_TRAITS.split(' ').any(|closed| closed == name)
}

/// A trait's name and type arguments, however its path is spelled.
fn trait_label(name: Node<'_>) -> String {
    let arguments = name.field("type_arguments").map(Node::compact_text).unwrap_or_default();
    format!("{}{arguments}", last_name(name))
}

/// The `impl` or the trait that an item is directly in.
fn block_of(item: Node<'_>) -> Option<Node<'_>> {
    item.ancestors().nth(1).filter(|block| block.is(&["impl_item", "trait_item"]))
}

/// Even a private item is seen by the modules below its own, so none is kept to its file.
fn visibility(item: Node<'_>) -> Visibility {
    let follows_trait =
        block_of(item).is_some_and(|block| block.kind() == "trait_item" || block.has("for"));
    let is_public = match item.child("visibility_modifier") {
        _ if item.kind() == "function_signature_item" => false,
        Some(modifier) => modifier.text() == "pub",
        None => follows_trait || attributes(item).any(|(name, _)| name == "macro_export"),
    };
    if is_public { Visibility::Public } else { Visibility::Internal }
}

fn is_test(item: Node<'_>) -> bool {
    attributes(item).any(|(name, attribute)| match name {
        "cfg" => {
            let condition = attribute.compact_text();
            condition == "cfg(test)" || condition.starts_with("cfg(all(test,")
        }
        _ => matches!(name, "test" | "rstest" | "test_case" | "bench") || name.ends_with("_test"),
    })
}
