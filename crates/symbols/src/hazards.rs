//! Lets `changegraph-hazards` read the two trees, and adds the routes that a change takes away.

use std::cell::LazyCell;

use changegraph_domain::paths::is_test_file;
use changegraph_hazards::{Change, EditedSymbol, Hazard, Side};

use crate::diff::{Diff, Pair, Sides};
use crate::facts::Kind;
use crate::languages;
use crate::languages::prelude::Mention;
use crate::project::Project;
use crate::routes;

/// A longer constant is a table of data, and no setting.
const LONGEST_CONSTANT_LINES: u32 = 60;
/// Every way to read an environment variable has one of these in a name.
const ENVIRONMENT_WORDS: [&str; 6] = ["env", "Env", "ENV", "getOrThrow", "Value", "BaseSettings"];

struct Trees<'s, 'a> {
    sides: &'s Sides<'a>,
    diff: &'s Diff,
    changed: Vec<&'s str>,
}

/// In the order of their paths and lines.
pub(crate) fn find(sides: &Sides<'_>, diff: &Diff) -> Vec<Hazard> {
    let changed = diff.changed_paths.iter().map(String::as_str).collect();
    let trees = Trees { sides, diff, changed };
    let mut hazards = changegraph_hazards::find(&trees);
    hazards.extend(routes::removed(sides, &trees.changed));
    hazards.sort();
    hazards.dedup();
    hazards
}

impl<'a> Trees<'_, 'a> {
    fn project(&self, side: Side) -> &Project<'a> {
        match side {
            Side::Before => &self.sides.before.project,
            Side::After => &self.sides.after.project,
        }
    }
}

impl Change for Trees<'_, '_> {
    fn changed_paths(&self) -> &[&str] {
        &self.changed
    }

    fn paths(&self) -> Vec<&str> {
        self.project(Side::After).under("").collect()
    }

    fn text(&self, side: Side, path: &str) -> Option<String> {
        self.project(side).text(path)
    }

    fn sources_with(&self, side: Side, word: &str) -> Vec<&str> {
        let (project, mention) = (self.project(side), Mention::Text(word.to_owned()));
        let files = languages::families().flat_map(|family| project.mentioning(family, &mention));
        files.map(|file| project.path(file)).collect()
    }

    fn changed_environment_readers(&self) -> Vec<&str> {
        let may_read = |path: &&str| {
            [Side::Before, Side::After].map(|side| self.project(side)).iter().any(|project| {
                let facts = project.find(path).map(|file| project.facts(file));
                facts.is_some_and(|it| ENVIRONMENT_WORDS.iter().any(|word| it.has_name_with(word)))
            })
        };
        self.changed.iter().copied().filter(may_read).collect()
    }

    fn edited_symbols(&self, words: &[&str]) -> Vec<EditedSymbol<'_>> {
        let (old, new) = (self.project(Side::Before), self.project(Side::After));
        let mut edited = Vec::new();
        let files = |pair: &Pair| (pair.before.file, pair.after.file);
        for pairs in self.diff.modified.chunk_by(|one, next| files(one) == files(next)) {
            let (old_file, new_file) = files(&pairs[0]);
            let path = new.path(new_file);
            let Some(new_text) = new.text(path).filter(|_| !is_test_file(path)) else { continue };
            let old_text = LazyCell::new(|| old.text(old.path(old_file)));
            edited.extend(pairs.iter().filter_map(|pair| {
                let symbol = new.symbol(pair.after);
                let (line, last) = symbol.lines;
                let is_constant = (symbol.kind.is_data() || symbol.kind == Kind::Object)
                    && last - line < LONGEST_CONSTANT_LINES;
                let after = lines_of(&new_text, symbol.lines);
                (is_constant || words.iter().any(|word| after.contains(word))).then_some(())?;
                let before = lines_of(old_text.as_ref()?, old.symbol(pair.before).lines);
                Some(EditedSymbol { path, line, is_constant, before, after })
            }));
        }
        edited
    }
}

fn lines_of(text: &str, (first, last): (u32, u32)) -> String {
    Vec::from_iter(text.lines().take(last as usize).skip(first as usize - 1)).join("\n")
}
