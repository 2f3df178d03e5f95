//! Python.

#[cfg(test)]
mod binding_tests;
mod declarations;
mod entries;
mod imports;
mod routers;
#[cfg(test)]
pub(super) mod tests;

use super::prelude::*;

pub(super) const LANGUAGE: &dyn Language = &Python;

struct Python;

static GRAMMARS: [Grammar; 1] =
    [Grammar::new("python", &["py", "pyi"], || tree_sitter_python::LANGUAGE.into())];

const SYNTAX: Syntax = Syntax {
    functions: &[
        "function_definition",
        "lambda",
        "list_comprehension",
        "set_comprehension",
        "dictionary_comprehension",
        "generator_expression",
    ],
    ignored: &[";", "line_continuation", "pass_statement"],
    grouping: &["parenthesized_expression", "import_from_statement"],
    verbatim: &["string_content", "format_specifier"],
    indented: &["block"],
    quotes: &["string_start", "string_end"],
    hoists_locals: true,
    ..Syntax::DEFAULT
};

const SCOPING: Scoping = Scoping {
    bare_members: BareMembers::InClassBody,
    universal_members: &["__init__", "__str__", "__repr__", "__eq__", "__hash__"],
    call_member: Some("__call__"),
    ..Scoping::FILE_MODULES
};

impl Language for Python {
    fn family(&self) -> &'static str {
        "python"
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

    /// A docstring, or a string used as a comment, is no code.
    fn spelling<'t>(&self, node: Node<'t>) -> Option<Cow<'t, str>> {
        let is_text = |child: Node<'_>| child.kind() == "string" && !child.has("interpolation");
        (node.kind() == "expression_statement" && node.children().all(is_text)).then_some("".into())
    }

    fn declare<'t>(&self, node: Node<'t>, out: &mut Outline<'t>) {
        match node.kind() {
            "import_statement" | "import_from_statement" => imports::import(node, out),
            "call" => {
                entries::computed_route(node, out);
                routers::declare(node, out).or_else(|| entries::registration(node, out))
            }
            _ => declarations::declare(node, out),
        };
    }

    fn shape<'t>(&self, node: Node<'t>) -> Shape<'t> {
        match node.kind() {
            "identifier" => Shape::Name,
            "attribute" => Shape::member(node.field("object"), node.field("attribute")),
            "call" if node.field("function").is_some_and(|callee| callee.text() == "super") => {
                Shape::Super
            }
            "call" => Shape::call(node.field("function"), None),
            "parenthesized_expression" | "await" | "type" => Shape::same(node.first_child()),
            "generic_type" => subscripted(
                node.first_child(),
                node.child("type_parameter").and_then(Node::first_child),
            ),
            "subscript" if is_type(node) => {
                subscripted(node.field("value"), node.field("subscript"))
            }
            "binary_operator" | "union_type" if is_type(node) => {
                let mut types = node.children().filter(|part| part.text() != "None");
                Shape::same(types.next().filter(|_| types.next().is_none()))
            }
            "string" if node.parent_is(&["type"]) => forward_reference(node),
            "string"
            | "integer"
            | "float"
            | "list"
            | "dictionary"
            | "set"
            | "tuple"
            | "list_comprehension"
            | "dictionary_comprehension"
            | "set_comprehension" => Shape::Builtin,
            _ => Shape::Opaque,
        }
    }

    fn locate(&self, specifier: &str, from: &str, project: &Project<'_>) -> Target {
        imports::locate(specifier, from, project)
    }

    fn submodule(&self, parent: &str, name: &str, project: &Project<'_>) -> Option<Target> {
        let folder = match paths::extension(parent) {
            "py" | "pyi" => {
                Some(paths::parent(parent)).filter(|_| paths::stem(parent) == "__init__")?
            }
            _ => parent,
        };
        imports::module_at(&paths::join(folder, name), project)
    }

    fn importers(&self, path: &str, _: &Project<'_>) -> Vec<Mention> {
        let module = if paths::stem(path) == "__init__" { paths::parent(path) } else { path };
        vec![Mention::Text(paths::stem(module).into())]
    }

    fn entry_by_convention(&self, symbol: &Placed<'_>) -> Option<(ProcessType, String)> {
        entries::by_convention(symbol)
    }
}

/// In an annotation or a list of base classes.
fn is_type(node: Node<'_>) -> bool {
    node.parent().is_some_and(|parent| {
        parent.kind() == "type" || parent.field_name() == Some("superclasses")
    })
}

fn subscripted<'t>(generic: Option<Node<'t>>, argument: Option<Node<'t>>) -> Shape<'t> {
    let name = generic.and_then(|generic| generic.text().rsplit('.').next());
    let is_transparent =
        matches!(name, Some("Optional" | "Annotated" | "Type" | "type" | "ClassVar" | "Final"));
    Shape::same(if is_transparent { argument } else { generic })
}

/// An annotation in quotes, such as `"Order"`.
fn forward_reference(string: Node<'_>) -> Shape<'_> {
    let mut names = string.unquoted().split('.');
    let is_name = string.unquoted().chars().all(|c| c.is_alphanumeric() || c == '_' || c == '.');
    let is_literal =
        string.ancestors().nth(2).is_some_and(|outer| outer.text().starts_with("Literal"));
    match names.next().filter(|_| is_name && !is_literal) {
        Some(first) => Shape::Path(Term::name(first).members(names)),
        None => Shape::Opaque,
    }
}
