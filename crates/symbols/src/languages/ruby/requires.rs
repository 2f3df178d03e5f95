//! `require` and `require_relative`.

use super::syntax::{arguments, command, literal};
use crate::languages::prelude::*;

/// The folders of a project that are commonly on the load path.
const LOAD_PATH: [&str; 5] = ["lib", "", "app", "spec", "test"];

/// Marks a specifier as relative to the requiring file.
const RELATIVE: &str = "./";

pub(super) fn require<'t>(call: Node<'t>, out: &mut Outline<'t>) -> Option<()> {
    let path = arguments(call).last().and_then(literal);
    let specifier = match command(call)? {
        "require_relative" => format!("{RELATIVE}{}", path?),
        "require" | "require_dependency" => path?.trim_start_matches(RELATIVE).to_owned(),
        "autoload" => {
            out.ignore(call);
            return Some(());
        }
        _ => return None,
    };
    out.wildcard(call, Term::module(specifier), Reach::Both);
    if !call.in_function() {
        out.ignore(call);
    }
    Some(())
}

pub(super) fn locate(specifier: &str, from: &str, project: &Project<'_>) -> Target {
    let file = format!("{}.rb", specifier.trim_end_matches(".rb"));
    let within = |folder: &str| Some(paths::join(folder, &file)).filter(|it| project.exists(it));
    if specifier.starts_with(RELATIVE) {
        return within(paths::parent(from)).map_or(Target::Missing, Target::File);
    }
    let mut roots =
        paths::ancestors(from).flat_map(|folder| LOAD_PATH.map(|root| paths::join(folder, root)));
    let found = roots.find_map(|root| within(&root).filter(|path| path != from));
    found.map_or(Target::External, Target::File)
}
