//! Symbols whose names the runtime or a framework may also have, so that their users outlive them.

use changegraph_domain::paths::is_test_file;

use super::Sides;
use super::orphans::Site;
use crate::facts::{Expr, Kind};
use crate::paths;
use crate::project::{Project, SymbolId};
use crate::resolve::{Resolver, Value};

/// Ruby code reopens these to add a method.
const RUBY_CORE: &str = "Array Comparable Date Enumerable File Float Hash Integer Kernel Module \
    NilClass Numeric Object Range String Symbol Time ActionController ActionDispatch ActionView \
    ActiveRecord ActiveSupport Rack Rails";

/// A project declares these itself until all of its runtimes have them.
const JAVASCRIPT_GLOBALS: &str = "AbortController AggregateError Blob FormData Headers Promise \
    TextDecoder TextEncoder URL URLSearchParams WeakRef WebSocket atob btoa crypto fetch \
    globalThis performance queueMicrotask structuredClone";
const PYTHON_BUILTINS: &str = "BaseExceptionGroup ConnectionError ExceptionGroup FileNotFoundError \
    ModuleNotFoundError PermissionError TimeoutError aiter anext breakpoint";

/// The engine looks through `Option<T>` and `Rc<T>`, and takes these for the methods of `T`.
const RUST_WRAPPER_METHODS: &str =
    "as_mut as_ref borrow expect is_none is_some lock map replace take unwrap";
/// PHP's own base classes have these.
const PHP_INTERFACE_METHODS: &str =
    "count getIterator jsonSerialize offsetExists offsetGet offsetSet offsetUnset";

/// Each with the annotations that make it.
const LOMBOK_MEMBERS: [(&str, &[&str]); 3] = [
    ("log", &["@Slf4j", "@Log", "@CommonsLog"]),
    ("builder", &["@Builder", "@SuperBuilder"]),
    ("toBuilder", &["toBuilder = true"]),
];

/// Whether the runtime supplies the symbol's name to a file that no longer declares or imports it.
pub(super) fn is_built_in(project: &Project<'_>, id: SymbolId) -> bool {
    let names = match paths::extension(project.path(id.file)) {
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" => JAVASCRIPT_GLOBALS,
        "py" => PYTHON_BUILTINS,
        _ => "",
    };
    names.split(' ').any(|it| it == project.name(id))
}

/// A polyfill, a patch to the runtime or to a gem, or a test's helper, which RSpec's `let` may replace.
pub(super) fn is_stand_in(project: &Project<'_>, id: SymbolId) -> bool {
    let (path, name) = (project.path(id.file), project.name(id));
    match paths::extension(path) {
        "rb" => {
            RUBY_CORE.split(' ').any(|it| it == name)
                || paths::in_folder(path, &["initializers"])
                || is_test_file(path)
        }
        "php" => {
            let text = project.text(path).unwrap_or_default().replace('"', "'");
            text.contains(&format!("function_exists('{name}')"))
        }
        _ => false,
    }
}

/// A bare call in Ruby may be of a method that a gem's base class, or a mixin's includer, supplies.
pub(super) fn may_be_inherited(side: &Resolver<'_>, (file, reference): Site<'_>) -> bool {
    let facts = side.project.facts(file);
    let (Expr::Name(name), Some(owner)) = (
        facts[reference.expr],
        facts.outward(reference.from).find(|&at| facts.symbol(at).kind.has_members()),
    ) else {
        return false;
    };
    let has_outside_base = || {
        side.lineage(&[Value::Symbol(file.symbol(owner))]).iter().any(|it| it.symbol().is_none())
    };
    paths::extension(side.project.path(file)) == "rb"
        && !facts[name].starts_with(char::is_uppercase)
        && (facts.symbol(owner).kind == Kind::Module || has_outside_base())
}

/// Whether Lombok, Active Record or the standard library may supply a member of this name in the later tree.
pub(super) fn may_be_supplied(Sides { before, after }: &Sides<'_>, id: SymbolId) -> bool {
    let (path, name) = (before.project.path(id.file), before.project.name(id));
    let is_among = |names: &str| {
        before.project.facts(id.file).owner(id.index).is_some()
            && names.split(' ').any(|it| it == name)
    };
    match paths::extension(path) {
        "rs" => is_among(RUST_WRAPPER_METHODS),
        "php" => is_among(PHP_INTERFACE_METHODS),
        "java" => {
            let annotations =
                LOMBOK_MEMBERS.iter().find(|it| it.0 == name).map_or(&[][..], |it| it.1);
            annotations
                .iter()
                .any(|it| after.project.text(path).is_some_and(|text| text.contains(it)))
        }
        "rb" => is_attribute_of_model(&after.project, path, name),
        _ => false,
    }
}

/// Active Record makes methods for each column, and for each value of an `enum`.
fn is_attribute_of_model(project: &Project<'_>, path: &str, method: &str) -> bool {
    let Some((root, _)) = path.split_once("app/models/") else { return false };
    let name = method.trim_end_matches(['?', '!', '=']);
    let [model, schema] =
        [path, &format!("{root}db/schema.rb")].map(|it| project.text(it).unwrap_or_default());
    // Each is a call, which ends with its paragraph at the latest.
    let enums = model
        .split(" enum")
        .skip(1)
        .filter_map(|it| it.split("\n\n").next()?.split(" def ").next());
    let mut words = enums.flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words.any(|word| word == name) || schema.contains(&format!("\"{name}\""))
}
