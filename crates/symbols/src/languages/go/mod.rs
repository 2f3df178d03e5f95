//! Go.

mod declarations;
mod entries;
mod packages;
mod routers;
#[cfg(test)]
pub(super) mod tests;

use super::prelude::*;

pub(super) const LANGUAGE: &dyn Language = &Go;

struct Go;

static GRAMMARS: [Grammar; 1] = [Grammar::new("go", &["go"], || tree_sitter_go::LANGUAGE.into())];

const SYNTAX: Syntax = Syntax {
    functions: &["function_declaration", "method_declaration", "func_literal"],
    blocks: &[
        "block",
        "if_statement",
        "for_statement",
        "expression_switch_statement",
        "type_switch_statement",
        "expression_case",
        "type_case",
        "communication_case",
        "default_case",
        "type_spec",
    ],
    // A group of declarations shares one keyword, which is therefore part of none of them.
    ignored: &[";", "const", "var", "type"],
    verbatim: &["interpreted_string_literal", "raw_string_literal"],
    has_c_functions: true,
    ..Syntax::DEFAULT
};

const SCOPING: Scoping = Scoping {
    shared_namespaces: true,
    folder_packages: true,
    open_types: true,
    ..Scoping::FILE_MODULES
};

const PREDECLARED: &str = "any append bool byte cap clear close comparable complex complex64 \
    complex128 copy delete error float32 float64 imag int int8 int16 int32 int64 len make max min \
    new panic print println real recover rune string uint uint8 uint16 uint32 uint64 uintptr";

impl Language for Go {
    fn family(&self) -> &'static str {
        "go"
    }

    fn grammars(&self) -> &'static [Grammar] {
        &GRAMMARS
    }

    fn syntax(&self) -> &'static Syntax {
        &SYNTAX
    }

    fn scoping(&self) -> &'static Scoping {
        &SCOPING
    }

    /// The compiler obeys these comments.
    fn spelling<'t>(&self, node: Node<'t>) -> Option<Cow<'t, str>> {
        (node.kind() == "comment" && node.text().starts_with("//go:")).then(|| node.text().into())
    }

    fn declare<'t>(&self, node: Node<'t>, out: &mut Outline<'t>) {
        match node.kind() {
            "package_clause" => packages::clause(node, out),
            "import_declaration" => packages::imports(node, out),
            "call_expression" => {
                routers::mount(node, out).or_else(|| entries::registration(node, out))
            }
            "composite_literal" => entries::command(node, out),
            _ => declarations::declare(node, out),
        };
    }

    fn shape<'t>(&self, node: Node<'t>) -> Shape<'t> {
        match node.kind() {
            "identifier" | "type_identifier" | "package_identifier" => Shape::Name,
            "selector_expression" => Shape::member(node.field("operand"), node.field("field")),
            "qualified_type" => Shape::member(node.field("package"), node.field("name")),
            "call_expression" => match node.field("function") {
                Some(callee) if matches!(callee.text(), "new" | "make") => {
                    let allocated = node.field("arguments").and_then(Node::first_child);
                    allocated.map_or(Shape::Opaque, Shape::Instance)
                }
                callee => Shape::call(callee, None),
            },
            "composite_literal" | "type_assertion_expression" | "type_conversion_expression" => {
                node.field("type").map_or(Shape::Opaque, Shape::Instance)
            }
            "generic_type" | "type_instantiation_expression" => Shape::same(node.field("type")),
            "unary_expression" if !node.has("<-") => Shape::same(node.field("operand")),
            "parenthesized_expression"
            | "parenthesized_type"
            | "pointer_type"
            | "type_constraint"
            | "type_elem" => Shape::same(node.first_child()),
            "slice_type" | "array_type" | "map_type" | "channel_type" => Shape::Builtin,
            kind if kind.ends_with("_literal") && kind != "func_literal" => Shape::Builtin,
            _ => Shape::Opaque,
        }
    }

    fn locate(&self, specifier: &str, from: &str, project: &Project<'_>) -> Target {
        packages::locate(specifier, from, project)
    }

    fn ambient(&self, name: &str, from: &str, project: &Project<'_>) -> Option<Target> {
        if PREDECLARED.split(' ').any(|predeclared| predeclared == name) {
            return Some(Target::External);
        }
        packages::imported_as(name, from, project)
    }

    fn vendored_folders<'p>(&self, project: &Project<'p>) -> Vec<&'p str> {
        packages::vendored_folders(project)
    }

    fn package_of(&self, path: &str, _: &Project<'_>) -> Option<String> {
        Some(packages::namespace_of(paths::parent(path)))
    }
}
