//! Ruby. Constants are global, so autoloading needs no rules: a `require` only chooses among
//! definitions that share a name.

mod declarations;
mod entries;
mod expressions;
mod macros;
mod requires;
mod routes;
mod syntax;
#[cfg(test)]
pub(super) mod tests;

use super::prelude::*;

pub(super) const LANGUAGE: &dyn Language = &Ruby;

struct Ruby;

static GRAMMARS: [Grammar; 1] =
    [Grammar::new("ruby", &["rb", "rake", "ru"], || tree_sitter_ruby::LANGUAGE.into())
        .with_file_names(&["Rakefile"])];

const SYNTAX: Syntax = Syntax {
    functions: &["method", "singleton_method", "lambda"],
    blocks: &["block", "do_block"],
    ignored: &[";", "empty_statement"],
    grouping: &["parenthesized_statements", "argument_list", "method_parameters"],
    quotes: &["\""],
    declarers: &["class", "module", "def", "="],
    ..Syntax::DEFAULT
};

const SCOPING: Scoping = Scoping {
    shared_namespaces: true,
    wildcards_first: true,
    bare_members: BareMembers::Everywhere,
    nested_types_see_methods: false,
    visibility_by_section: true,
    open_types: true,
    marks_overrides: true,
    universal_members: &[
        "initialize",
        "to_s",
        "to_param",
        "to_json",
        "as_json",
        "inspect",
        "hash",
        "eql?",
    ],
    ..Scoping::FILE_MODULES
};

/// Standard classes that projects often hide with their own, and get back on deleting those.
const STANDARD_CLASSES: &[&str] = &[
    "Set", "Queue", "Logger", "File", "Time", "Date", "Data", "Hash", "String", "Process", "JSON",
];

impl Language for Ruby {
    fn family(&self) -> &'static str {
        "ruby"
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

    /// This comment makes every literal in the file raise when it is changed.
    fn spelling<'t>(&self, node: Node<'t>) -> Option<Cow<'t, str>> {
        let is_magic = node.kind() == "comment" && node.text().contains("frozen_string_literal:");
        is_magic.then(|| node.text().replace(' ', "").into())
    }

    fn declare<'t>(&self, node: Node<'t>, out: &mut Outline<'t>) {
        if node.kind() == "call" {
            requires::require(node, out)
                .or_else(|| entries::declare(node, out))
                .or_else(|| macros::declare(node, out));
        }
        declarations::declare(node, out);
        expressions::refer_indirectly(node, out);
    }

    fn shape<'t>(&self, node: Node<'t>) -> Shape<'t> {
        expressions::shape(node)
    }

    fn call_form(&self, callee: Node<'_>) -> Option<String> {
        expressions::receiver_side(callee).map(str::to_owned)
    }

    fn accepts(&self, signature: &str, call_form: &str) -> bool {
        signature == call_form
    }

    fn locate(&self, specifier: &str, from: &str, project: &Project<'_>) -> Target {
        requires::locate(specifier, from, project)
    }

    fn ambient(&self, name: &str, _: &str, _: &Project<'_>) -> Option<Target> {
        STANDARD_CLASSES.contains(&name).then_some(Target::External)
    }

    fn importers(&self, path: &str, _: &Project<'_>) -> Vec<Mention> {
        let requiring = |keyword| Mention::Text(format!("{keyword} {}", paths::stem(path)));
        vec![requiring("require"), requiring("require_relative")]
    }

    fn entry_by_convention(&self, symbol: &Placed<'_>) -> Option<(ProcessType, String)> {
        entries::by_convention(symbol)
    }
}
