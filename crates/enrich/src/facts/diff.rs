//! The lines that one commit changed in one file.

use std::ops::{Deref, Range};
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use changegraph_domain::paths::is_configuration;
use changegraph_git::lines::Hunk;
use changegraph_git::{FileChange, Result};

use super::{Contents, Source};

/// Each of its two diffs is computed when a signal first asks for it, and then kept.
pub(crate) struct ChangedFile {
    change: FileChange,
    in_text: OnceLock<Arc<Option<Diff>>>,
    in_code: OnceLock<Arc<Option<Diff>>>,
}

/// It holds only the changed lines, since a wide range has hundreds of versions of a large file.
#[derive(Hash)]
pub(crate) struct Diff {
    /// From the first parent.
    pub(crate) hunks: Vec<Hunk>,
    /// Without the lines that have no code.
    pub(crate) removed: Vec<String>,
    pub(crate) added: Vec<String>,
    /// The syntax trees show that only comments and layout changed.
    pub(crate) is_cosmetic: bool,
}

impl From<FileChange> for ChangedFile {
    fn from(change: FileChange) -> Self {
        Self { change, in_text: OnceLock::new(), in_code: OnceLock::new() }
    }
}

impl Deref for ChangedFile {
    type Target = FileChange;

    fn deref(&self) -> &FileChange {
        &self.change
    }
}

impl ChangedFile {
    /// The changes to its code. `None` for a binary or huge file.
    pub(crate) fn diff(&self, contents: &mut Contents) -> Result<Option<&Diff>> {
        self.diff_once(&self.in_code, Some(&self.path), contents)
    }

    /// As [`Self::diff`], with comments and layout. It is many times quicker, since nothing is parsed.
    pub(crate) fn text_diff(&self, contents: &mut Contents) -> Result<Option<&Diff>> {
        self.diff_once(&self.in_text, None, contents)
    }

    /// Such an edit has every word of the alert that it defines, and breaks nothing.
    pub(crate) fn edits_alert_rule(&self, contents: &mut Contents) -> Result<bool> {
        let is_rule = |line: &str| {
            let key = line.trim_start_matches([' ', '-']);
            key.starts_with("alert:") || key.starts_with("expr:")
        };
        Ok(is_configuration(&self.path)
            && self.text_diff(contents)?.is_some_and(|diff| diff.changed_lines().any(is_rule)))
    }

    /// Whether a merge only combined its parents' edits here.
    pub(super) fn is_only_merged(&self, contents: &mut Contents) -> Result<bool> {
        if self.before.len() == 1 || self.submodule[1].is_some() {
            return Ok(false);
        }
        let is_empty = |diff: Option<&Diff>| diff.is_some_and(|diff| diff.hunks.is_empty());
        Ok(is_empty(self.text_diff(contents)?) || is_empty(self.diff(contents)?))
    }

    fn diff_once<'a>(
        &self,
        kept: &'a OnceLock<Arc<Option<Diff>>>,
        parse_as: Option<&str>,
        contents: &mut Contents,
    ) -> Result<Option<&'a Diff>> {
        if let Some(diff) = kept.get() {
            return Ok(Option::as_ref(diff));
        }
        let key = (&self.change, parse_as.map(|path| contents.at_tip(path)));
        let diff = contents.cached(key, |contents| {
            let blobs = [&self.after].into_iter().chain(&self.before).map(Option::as_ref);
            let versions: Option<Vec<_>> =
                blobs.map(|blob| contents.read(parse_as, blob)).collect::<Result<_>>()?;
            Ok(versions.and_then(|versions| Diff::between(&versions)))
        })?;
        Ok(Option::as_ref(kept.get_or_init(|| diff)))
    }
}

impl Diff {
    /// `versions` are the commit's own, and then each parent's.
    fn between(versions: &[Rc<Source>]) -> Option<Self> {
        let [after, before, other_parents @ ..] = versions else { return None };
        let mut hunks = before.compare(after).in_code;
        for parent in other_parents {
            // A merge's own edits are those that none of its parents had.
            hunks = common(&hunks, &parent.compare(after).in_code);
        }
        Some(Self {
            removed: code_lines(before, hunks.iter().map(|hunk| hunk.before.clone())),
            added: code_lines(after, hunks.iter().map(|hunk| hunk.after.clone())),
            is_cosmetic: hunks.is_empty() && before.is_parsed() && after.is_parsed(),
            hunks,
        })
    }

    pub(crate) fn changed_lines(&self) -> impl Iterator<Item = &str> {
        self.removed.iter().chain(&self.added).map(String::as_str)
    }
}

fn code_lines(source: &Source, ranges: impl Iterator<Item = Range<usize>>) -> Vec<String> {
    let with_code = ranges.flatten().filter(|&line| !source.keys().get(line).is_empty());
    with_code.map(|line| source.text().get(line).to_owned()).collect()
}

/// The parts of `hunks` whose result is new against another parent too.
fn common(hunks: &[Hunk], others: &[Hunk]) -> Vec<Hunk> {
    let overlap = |hunk: &Hunk, other: &Hunk| {
        let after = hunk.after.start.max(other.after.start)..hunk.after.end.min(other.after.end);
        let both_delete_here = hunk.after.is_empty() && hunk.after == other.after;
        (!after.is_empty() || both_delete_here).then(|| Hunk { before: hunk.before.clone(), after })
    };
    hunks.iter().flat_map(|hunk| others.iter().filter_map(|other| overlap(hunk, other))).collect()
}
