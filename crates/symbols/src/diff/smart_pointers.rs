//! The engine looks through C++'s `unique_ptr<Store>`, and so takes its `get` for that of `Store`.

use super::orphans::Site;
use crate::facts::Expr;
use crate::project::Project;
use crate::resolve::{Resolver, Value};

const POINTER_METHODS: [&str; 7] =
    ["get", "has_value", "lock", "release", "reset", "swap", "value"];
/// How the names of `unique_ptr`, `make_shared` and their like end.
const POINTERS: [&str; 4] = ["_ptr", "optional", "make_unique", "make_shared"];

/// Whether a call such as `store.get()` may be of the pointer, and not of what it holds.
pub(super) fn may_be_of_pointer(side: &Resolver<'_>, (file, reference): Site<'_>) -> bool {
    let (project, facts) = (&side.project, side.project.facts(file));
    let Expr::Member(object, method) = facts[reference.expr] else { return false };
    let method = &facts[method];
    if project.language(file).is_none_or(|it| it.family() != "c")
        || !POINTER_METHODS.contains(&method)
    {
        return false;
    }
    let text = project.text(project.path(file)).unwrap_or_default();
    let above = String::from_iter(text.split_inclusive('\n').take(reference.line as usize));
    let line = above.lines().last().unwrap_or_default();
    if line.contains(&format!("->{method}(")) {
        return false;
    }
    let call = format!(".{method}(");
    let may_be_held = |class: &str| {
        let mut receivers = line.match_indices(&call).map(|(at, _)| last_word(&line[..at]));
        !receivers.any(|receiver| is_plain_object(&above, receiver, class))
            && is_ever_held(project, class)
    };
    let types = side.types_of(&side.evaluate(file.symbol(reference.from), object));
    types.iter().filter_map(Value::symbol).any(|class| may_be_held(project.name(class)))
}

/// Whether the last declaration of `variable` in `text` is like `Store store` or `Store& store`.
fn is_plain_object(text: &str, variable: &str, class: &str) -> bool {
    let uses = text.rmatch_indices(variable).map(|(at, _)| &text[..at]);
    let mut types =
        uses.filter(|it| it.ends_with([' ', '&'])).map(|it| it.trim_end_matches([' ', '&']));
    let declared = types.find(|it| it.ends_with('>') || ["auto", class].contains(&last_word(it)));
    !variable.is_empty() && declared.is_some_and(|it| last_word(it) == class)
}

/// Whether any file has a type such as `unique_ptr<const shop::Store>`.
fn is_ever_held(project: &Project<'_>, class: &str) -> bool {
    let is_held = |(template, arguments): (&str, &str)| {
        let held = arguments.split(['>', ',']).next().unwrap_or_default();
        POINTERS.iter().any(|it| template.ends_with(it))
            && held.split([' ', ':']).any(|word| word == class)
    };
    let files = project.ids().filter(|&id| project.may_mention(id, class));
    let mut texts = files.filter_map(|id| project.text(project.path(id)));
    texts.any(|text| text.split('<').zip(text.split('<').skip(1)).any(is_held))
}

fn last_word(text: &str) -> &str {
    text.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
}
