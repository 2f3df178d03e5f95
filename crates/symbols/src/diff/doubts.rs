//! What may still use a deleted symbol, though no reference led to it.

use super::{Diff, Sides};
use crate::facts::{Expr, FILE_SYMBOL};
use crate::languages::ecmascript;
use crate::languages::prelude::Mention;
use crate::paths;
use crate::project::{FileId, SymbolId};
use crate::report::BrokenReference;
use crate::resolve::{Resolver, Value};

/// A Python path in a string, as in Django's `MIDDLEWARE`, and a global that scripts share.
pub(super) fn unlinked_uses(
    Sides { before, after }: &Sides<'_>,
    diff: &Diff,
) -> Vec<BrokenReference> {
    let mut found = Vec::new();
    for &id in diff.deleted.iter().filter(|&&id| before.project.symbol(id).parent == FILE_SYMBOL) {
        let Some(family) = before.project.language(id.file).map(|it| it.family()) else { continue };
        let (path, name) = (before.project.path(id.file), before.project.name(id));
        let dotted = format!("{}.{name}", paths::stem(path));
        let (is_python, is_script) =
            (path.ends_with(".py"), family == ecmascript::FAMILY && is_script(before, id));
        if !is_python && !is_script {
            continue;
        }
        let mention = Mention::Text(if is_python { dotted.clone() } else { name.to_owned() });
        for file in after.project.mentioning(family, &mention) {
            let line = if is_python {
                line_quoting(after, file, &dotted)
            } else {
                line_of_unbound(after, file, name)
            };
            let file_path = after.project.path(file).to_owned();
            found.extend(line.map(|line| BrokenReference {
                file_path,
                line,
                symbol: name.to_owned(),
            }));
        }
    }
    found
}

/// A file that imports and exports nothing declares globals.
fn is_script(side: &Resolver<'_>, id: SymbolId) -> bool {
    let text = side.project.text(side.project.path(id.file)).unwrap_or_default();
    side.project.facts(id.file).bindings.is_empty() && !text.contains("export")
}

fn line_quoting(side: &Resolver<'_>, file: FileId, dotted: &str) -> Option<u32> {
    let text = side.project.text(side.project.path(file))?;
    let quotes_it =
        |line: &str| line.split(['"', '\'']).skip(1).step_by(2).any(|it| it.ends_with(dotted));
    (1..).zip(text.lines()).find(|(_, line)| quotes_it(line)).map(|(number, _)| number)
}

fn line_of_unbound(side: &Resolver<'_>, file: FileId, name: &str) -> Option<u32> {
    let facts = side.project.facts(file);
    let mut bare =
        facts.references_ending_in(name).filter(|it| matches!(facts[it.expr], Expr::Name(_)));
    bare.find(|it| matches!(side.targets(file, it)[..], [Value::Unbound(_)])).map(|it| it.line)
}
