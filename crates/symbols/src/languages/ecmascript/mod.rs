//! TypeScript, TSX, JavaScript and JSX, with ES modules and CommonJS; and Vue, Svelte and Astro.

#[cfg(test)]
mod binding_tests;
mod components;
mod declarations;
mod entries;
mod imports;
mod locate;
mod packages;
mod repair;
mod routers;
#[cfg(test)]
pub(super) mod tests;
mod tsconfig;
mod variables;

use super::prelude::*;

pub(crate) const FAMILY: &str = "ecmascript";

pub(super) const LANGUAGE: &dyn Language = &EcmaScript;

struct EcmaScript;

static GRAMMARS: [Grammar; 6] = [
    Grammar::new("typescript", &["ts", "mts", "cts"], typescript),
    Grammar::new("tsx", &["tsx"], tsx),
    Grammar::new("javascript", &["js", "jsx", "mjs", "cjs"], || {
        tree_sitter_javascript::LANGUAGE.into()
    }),
    Grammar::new("vue", &["vue"], typescript).of_components(components::from_vue),
    Grammar::new("svelte", &["svelte"], typescript).of_components(components::from_svelte),
    Grammar::new("astro", &["astro"], tsx).of_components(components::from_astro),
];

fn typescript() -> tree_sitter::Language {
    tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into()
}

fn tsx() -> tree_sitter::Language {
    tree_sitter_typescript::LANGUAGE_TSX.into()
}

const FUNCTION_VALUES: &[&str] = &["arrow_function", "function_expression", "generator_function"];

const SYNTAX: Syntax = Syntax {
    functions: &[
        "arrow_function",
        "function_expression",
        "generator_function",
        "function_declaration",
        "generator_function_declaration",
        "method_definition",
        "class_static_block",
        "function_signature",
        "method_signature",
        "abstract_method_signature",
        "call_signature",
        "construct_signature",
        "index_signature",
        "function_type",
        "constructor_type",
    ],
    blocks: &[
        "statement_block",
        "for_statement",
        "for_in_statement",
        "catch_clause",
        "switch_body",
        "class",
        "class_declaration",
        "abstract_class_declaration",
        "interface_declaration",
        "type_alias_declaration",
    ],
    attributes: &["decorator"],
    ignored: &[";", "hash_bang_line"],
    grouping: &[
        "parenthesized_expression",
        "parenthesized_type",
        "formal_parameters",
        "required_parameter",
    ],
    prose: &["jsx_text"],
    quotes: &["'", "\""],
    visibility: &["export", "accessibility_modifier"],
    hoists_locals: true,
    ..Syntax::DEFAULT
};

const SCOPING: Scoping =
    Scoping { universal_members: &["toString", "valueOf"], ..Scoping::FILE_MODULES };

impl Language for EcmaScript {
    fn family(&self) -> &'static str {
        FAMILY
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

    /// Formatters add `{' '}` where they break a line, and disagree on quotes around a key.
    fn spelling<'t>(&self, node: Node<'t>) -> Option<Cow<'t, str>> {
        let is_blank = |inner: Node<'_>| inner.kind() == "string" && inner.unquoted() == " ";
        match node.kind() {
            "jsx_expression" if node.first_child().is_none_or(is_blank) => Some("".into()),
            "string" if node.field_name() == Some("key") => {
                node.text().get(1..node.text().len().saturating_sub(1)).map(Cow::from)
            }
            _ => None,
        }
    }

    fn declare<'t>(&self, node: Node<'t>, out: &mut Outline<'t>) {
        match node.kind() {
            "import_statement" => imports::import(node, out),
            "export_statement" => imports::export(node, out),
            "assignment_expression" => imports::assignment(node, out),
            "call_expression" | "new_expression" => entries::call(node, out),
            "pair" => routers::page(node, out),
            "variable_declarator" => variables::declarator(node, out),
            "jsx_closing_element" => {
                out.claim(node);
                None
            }
            _ => declarations::declare(node, out).or_else(|| variables::locals(node, out)),
        };
    }

    fn shape<'t>(&self, node: Node<'t>) -> Shape<'t> {
        match node.kind() {
            "identifier" if is_html_tag(node) => Shape::Builtin,
            "identifier" | "type_identifier" | "shorthand_property_identifier" => Shape::Name,
            "shorthand_property_identifier_pattern" => Shape::Name,
            "member_expression" | "nested_identifier" => {
                Shape::member(node.field("object"), node.field("property"))
            }
            "nested_type_identifier" => Shape::member(node.field("module"), node.field("name")),
            "call_expression" => match imports::loaded_module(node) {
                Some(module) => Shape::Path(module),
                None => Shape::call(node.field("function"), None),
            },
            "new_expression" => Shape::construct(node.field("constructor"), None),
            "jsx_opening_element" | "jsx_self_closing_element" => {
                Shape::call(node.field("name"), None)
            }
            "as_expression" => {
                node.children().nth(1).map_or(Shape::same(node.first_child()), Shape::Instance)
            }
            "parenthesized_expression"
            | "await_expression"
            | "non_null_expression"
            | "satisfies_expression"
            | "type_annotation"
            | "parenthesized_type"
            | "type_query"
            | "instantiation_expression" => Shape::same(node.first_child()),
            "generic_type" => generic_type(node),
            "union_type" => {
                let mut types =
                    node.children().filter(|part| !matches!(part.text(), "null" | "undefined"));
                Shape::same(types.next().filter(|_| types.next().is_none()))
            }
            "this" | "this_type" => Shape::This,
            "super" => Shape::Super,
            "predefined_type" if matches!(node.text(), "any" | "unknown" | "object") => {
                Shape::Opaque
            }
            "string" | "template_string" | "number" | "regex" | "array" | "array_type"
            | "tuple_type" | "predefined_type" => Shape::Builtin,
            _ => Shape::Opaque,
        }
    }

    fn rephrase<'s>(&self, source: &'s str) -> Cow<'s, str> {
        repair::rephrase(source)
    }

    fn repair(&self, source: &str) -> Option<String> {
        repair::repair(source)
    }

    fn outside_name<'s>(&self, specifier: &'s str) -> &'s str {
        specifier.strip_prefix("node:").unwrap_or(specifier)
    }

    fn locate(&self, specifier: &str, from: &str, project: &Project<'_>) -> Target {
        locate::locate(specifier, from, project)
    }

    fn implicit_imports(&self, from: &str, project: &Project<'_>) -> Vec<Target> {
        components::auto_imports::nuxt_modules(from, project)
    }

    fn importers(&self, path: &str, project: &Project<'_>) -> Vec<Mention> {
        locate::importers(path, project)
    }

    fn entry_by_convention(&self, symbol: &Placed<'_>) -> Option<(ProcessType, String)> {
        entries::by_convention(symbol)
    }
}

fn is_html_tag(name: Node<'_>) -> bool {
    name.parent_is(&["jsx_opening_element", "jsx_self_closing_element"])
        && name.text().starts_with(|c: char| c.is_ascii_lowercase())
}

/// Some wrappers have the members of the type that they wrap, once awaited.
fn generic_type(node: Node<'_>) -> Shape<'_> {
    const TRANSPARENT: [&str; 7] =
        ["Promise", "Awaited", "Readonly", "Partial", "Required", "Pick", "Omit"];
    match node.field("name") {
        Some(name) if TRANSPARENT.contains(&name.text()) => {
            Shape::same(node.field("type_arguments").and_then(Node::first_child))
        }
        name => Shape::same(name),
    }
}

/// A value without the parentheses and type assertions around it.
fn unwrapped(mut value: Node<'_>) -> Node<'_> {
    while value.is(&[
        "parenthesized_expression",
        "as_expression",
        "satisfies_expression",
        "await_expression",
    ]) && let Some(inner) = value.first_child()
    {
        value = inner;
    }
    value
}
