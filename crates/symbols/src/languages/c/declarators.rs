//! Reads the name out of a declarator such as `*(*Cart::handlers[4])(int)`.

use crate::languages::prelude::*;

const NAMES: [&str; 8] = [
    "identifier",
    "field_identifier",
    "type_identifier",
    "primitive_type",
    "destructor_name",
    "operator_name",
    "operator_cast",
    "structured_binding_declarator",
];

pub(super) struct Declarator<'t> {
    pub name: Node<'t>,
    /// The `Cart` of `Cart::add`.
    pub scope: Option<Node<'t>>,
    /// Present if it declares a function, and not a pointer to one.
    pub function: Option<Node<'t>>,
}

impl<'t> Declarator<'t> {
    pub(super) fn read(outermost: Node<'t>) -> Option<Self> {
        let (mut node, mut scope, mut function) = (outermost, None, None);
        while !node.is(&NAMES) {
            match node.kind() {
                "function_declarator" => function = Some(node),
                "pointer_declarator" | "reference_declarator" | "array_declarator" => {
                    function = None
                }
                "qualified_identifier" => scope = node.field("scope"),
                _ => {}
            }
            node = node.field("declarator").or(node.field("name")).or_else(|| {
                node.children().find(|inner| {
                    inner.is(&NAMES)
                        || inner.kind().ends_with("declarator")
                        || inner.kind() == "qualified_identifier"
                })
            })?;
        }
        if node.kind() == "operator_cast" {
            function = node.subtree().find(|inner| inner.kind() == "abstract_function_declarator");
        }
        Some(Self { name: node, scope, function })
    }

    /// Declares the symbol, as a member of its scope if it has one.
    pub(super) fn define<'o>(
        &self,
        extent: Node<'t>,
        kind: Kind,
        out: &'o mut Outline<'t>,
    ) -> &'o mut Definition<'t> {
        let definition = if self.name.is_leaf() {
            out.define(extent, self.name, kind)
        } else {
            out.claim(self.name);
            let spelling = self.name.compact_text();
            let parameters = self
                .function
                .filter(|_| self.name.kind() == "operator_cast")
                .map(Node::compact_text);
            out.define_named(
                extent,
                spelling.trim_end_matches(&parameters.unwrap_or_default()).to_owned(),
                kind,
            )
        };
        match self.scope {
            Some(scope) => definition.attach_to(bare(scope).text(), scope),
            None => definition,
        }
    }
}

/// A name less its template arguments.
pub(super) fn bare(name: Node<'_>) -> Node<'_> {
    std::iter::successors(Some(name), |outer| outer.field("name")).last().unwrap_or(name)
}

/// A declaration together with the `template <…>` before it.
pub(super) fn with_template(node: Node<'_>) -> Node<'_> {
    node.ancestors()
        .take_while(|outer| outer.kind() == "template_declaration")
        .last()
        .unwrap_or(node)
}

/// The class, struct or union that a declaration is a member of.
pub(super) fn record_of(node: Node<'_>) -> Option<Node<'_>> {
    let is_transparent = |outer: &Node<'_>| {
        outer.kind() == "template_declaration" || outer.kind().starts_with("preproc_")
    };
    let body = node.ancestors().find(|outer| !is_transparent(outer))?;
    body.parent().filter(|_| body.kind() == "field_declaration_list")
}

pub(super) fn has_specifier(declaration: Node<'_>, keyword: &str) -> bool {
    declaration.children().any(|specifier| specifier.text() == keyword)
}

/// What is `static` or in an unnamed namespace is seen only by the files that include its own.
pub(super) fn linkage(declaration: Node<'_>) -> Visibility {
    let is_unnamed =
        |outer: Node<'_>| outer.kind() == "namespace_definition" && outer.field("name").is_none();
    let is_static = has_specifier(declaration, "static") && record_of(declaration).is_none();
    if is_static || declaration.ancestors().any(is_unnamed) {
        Visibility::Importers
    } else {
        Visibility::Public
    }
}
