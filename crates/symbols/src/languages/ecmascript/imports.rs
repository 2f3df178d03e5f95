//! `import`, `export`, `require`, and the assignments that CommonJS exports by.

use super::declarations::{describe, is_top_level, kind_of, members, object_member};
use super::unwrapped;
use crate::facts::{DEFAULT_EXPORT, WHOLE_EXPORT};
use crate::languages::prelude::*;

pub(super) fn import<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    out.ignore(node);
    let clause = node.child("import_clause").or(node.child("import_require_clause"));
    let source = node.field("source").or_else(|| clause?.field("source"))?;
    let module = Term::module(source.unquoted());
    let Some(clause) = clause else {
        out.depend(node, module);
        return Some(());
    };
    for part in clause.children() {
        match part.kind() {
            "identifier" if clause.kind() == "import_clause" => {
                out.bind(part, part.text(), module.clone().member(DEFAULT_EXPORT), Reach::Inside);
            }
            "identifier" => out.bind(part, part.text(), module.clone(), Reach::Inside),
            "namespace_import" => {
                out.bind(part, part.first_child()?.text(), module.clone(), Reach::Inside)
            }
            "named_imports" => specifiers(part, Some(&module), Reach::Inside, out),
            _ => {}
        }
    }
    Some(())
}

fn specifiers<'t>(list: Node<'t>, module: Option<&Term<'t>>, reach: Reach, out: &mut Outline<'t>) {
    for specifier in list.children() {
        let Some(name) = specifier.field("name") else { continue };
        let target = match module {
            Some(module) => module.clone().member(name.unquoted()),
            None => Term::name(name.text()),
        };
        out.bind(specifier, specifier.field("alias").unwrap_or(name).unquoted(), target, reach);
    }
}

/// Exported declarations are left to `declarations`.
pub(super) fn export<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    if let Some(value) = node.field("value") {
        return export_value(node, value, DEFAULT_EXPORT, out);
    }
    if node.has("=") {
        return export_value(node, node.first_child()?, WHOLE_EXPORT, out);
    }
    let module = node.field("source").map(|source| Term::module(source.unquoted()));
    match (node.child("export_clause"), node.child("namespace_export")) {
        (Some(list), _) => specifiers(list, module.as_ref(), Reach::Outside, out),
        (_, Some(alias)) => {
            out.bind(node, alias.tokens().last()?.unquoted(), module?, Reach::Outside)
        }
        _ => out.wildcard(node, module?, Reach::Outside),
    }
    out.ignore(node);
    Some(())
}

/// Exports an expression, which becomes a symbol unless it only names one.
fn export_value<'t>(
    statement: Node<'t>,
    value: Node<'t>,
    export: &'t str,
    out: &mut Outline<'t>,
) -> Option<()> {
    if unwrapped(value).kind() == "identifier" || is_import(value) {
        out.bind(statement, export, unwrapped(value).into(), Reach::Outside);
        out.ignore(statement);
        return Some(());
    }
    let kind = kind_of(value, Kind::Constant);
    let own_name = unwrapped(value).field("name").filter(|_| kind != Kind::Constant);
    let name = own_name.map_or(DEFAULT_EXPORT, Node::text);
    out.bind(statement, export, Term::name(name), Reach::Outside);
    describe(out.define_named(statement, name, kind).visibility(Visibility::Aliased), value);
    members(value, out, 0);
    Some(())
}

/// The module that a call of `require` or `import` loads.
pub(super) fn loaded_module(call: Node<'_>) -> Option<Term<'_>> {
    let callee =
        call.field("function").filter(|callee| matches!(callee.text(), "require" | "import"))?;
    let specifier =
        call.field("arguments")?.first_child().filter(|first| first.kind() == "string")?;
    let module = Term::module(specifier.unquoted());
    // `lazy(() => import('./Page'))` renders the default export.
    let is_lazy = callee.text() == "import" && call.parent_is(&["arrow_function"]);
    Some(if is_lazy { module.member(DEFAULT_EXPORT) } else { module })
}

/// Whether a value is a loaded module, or a member of one.
pub(super) fn is_import(value: Node<'_>) -> bool {
    let members = std::iter::successors(Some(unwrapped(value)), |value| {
        value.field("object").filter(|_| value.kind() == "member_expression").map(unwrapped)
    });
    members.last().and_then(loaded_module).is_some()
}

pub(super) fn assignment<'t>(node: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let (left, value) = (node.field("left")?, node.field("right")?);
    let (object, name) = (left.field("object")?, left.field("property")?);
    if object.kind() == "this" {
        let method = node.ancestors().find(|outer| outer.kind() == "method_definition")?;
        method.field("name").filter(|name| name.text() == "constructor")?;
        out.field(name).value(Some(value));
        return Some(());
    }
    // `var app = exports = module.exports = {}` exports the variable.
    if left.text() == "module.exports" && !node.in_function() {
        let outer = node.ancestors().find(|outer| outer.kind() != "assignment_expression")?;
        if let Some(variable) =
            outer.field("name").filter(|_| outer.kind() == "variable_declarator")
        {
            out.bind(node, WHOLE_EXPORT, Term::name(variable.text()), Reach::Outside);
            return Some(());
        }
    }
    let statement = node.ancestors().find(|outer| outer.kind() != "assignment_expression")?;
    if statement.kind() != "expression_statement" || !is_top_level(statement) {
        return None;
    }
    let chain = std::iter::successors(Some(value), |value| {
        value.field("right").filter(|_| value.kind() == "assignment_expression")
    });
    let value = chain.last()?;
    match (left.text(), object.text()) {
        ("module.exports", _) if value.kind() == "object" => {
            for member in value.children() {
                let is_name =
                    member.field("value").unwrap_or(member).kind().ends_with("identifier");
                object_member(member, out, Kind::Function, 0);
                if is_name {
                    out.ignore(member);
                }
            }
        }
        ("module.exports", _) => export_value(statement, value, WHOLE_EXPORT, out)?,
        (_, "exports" | "module.exports") if value.kind() == "identifier" || is_import(value) => {
            out.bind(statement, name.text(), value.into(), Reach::Outside);
            out.ignore(statement);
        }
        (_, "exports" | "module.exports") => {
            describe(out.define(statement, name, kind_of(value, Kind::Constant)), value);
            members(value, out, 0);
        }
        _ if kind_of(value, Kind::Constant) == Kind::Function => {
            let is_prototype =
                object.field("property").is_some_and(|last| last.text() == "prototype");
            let owner = if is_prototype { object.field("object")? } else { object };
            let owner = Some(owner).filter(|owner| owner.kind() == "identifier")?;
            out.claim(left);
            describe(
                out.define(statement, name, Kind::Method).attach_to(owner.text(), owner),
                value,
            );
        }
        // Labelling a component neither runs it nor makes its file a script.
        _ if matches!(name.text(), "displayName" | "propTypes" | "defaultProps") => out.claim(left),
        _ => {}
    }
    Some(())
}
