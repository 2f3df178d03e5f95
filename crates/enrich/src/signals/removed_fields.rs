//! The fields that a called service's change took away, as a rename does.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use changegraph_domain::snapshot::{CodeChange, Mention};
use changegraph_git::Result;
use regex::Regex;

use super::Signal;
use crate::facts::{ChangeFacts, Contents};
use crate::pattern;

const MAX_FILES: usize = 100;

/// A key of an object, a field of a model or a message, or a name in quotes.
static FIELD: LazyLock<Regex> = pattern!(
    r#"(?:json:)?["'`]([A-Za-z_]\w+)["'`,]|\b([A-Za-z_]\w+)(?:\??:[^=:]|=[^=>]| = \d+;| = \w+\.\w+\()"#
);

pub(super) struct RemovedFields<'a> {
    pub(super) root: Option<&'a str>,
}

impl Signal for RemovedFields<'_> {
    fn examine(
        &mut self,
        facts: &ChangeFacts<'_>,
        change: &mut CodeChange,
        contents: &mut Contents,
    ) -> Result<()> {
        // Counted over the whole change, so that a field which only moved does not count.
        let mut fields = BTreeMap::new();
        for file in facts.product_files(self.root).take(MAX_FILES) {
            let Some(diff) = file.text_diff(contents)? else { continue };
            for (lines, step) in [(&diff.removed, 1), (&diff.added, -1)] {
                let found = lines.iter().flat_map(|line| FIELD.captures_iter(line));
                for name in found.filter_map(|it| it.get(1).or(it.get(2))) {
                    fields.entry(name.as_str()).or_insert((0, &file.path)).0 += step;
                }
            }
        }
        let removed = fields.into_iter().filter(|(_, (count, _))| *count > 0);
        change.clues.removed_fields = removed
            .map(|(word, (_, path))| Mention { word: word.to_owned(), path: path.clone() })
            .collect();
        Ok(())
    }
}
