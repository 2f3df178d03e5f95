//! Counts the symptom's words in a change's title, message, paths, lines and files.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use changegraph_domain::CommitSha;
use changegraph_domain::snapshot::{CodeChange, SharedWords, WordCounts};
use changegraph_git::Result;

use super::Signal;
use crate::facts::{ChangeFacts, Contents, is_product};
use crate::symptom::Terms;

/// The lines of further files are not read. Such a change has most words somewhere.
const MAX_FILES: usize = 150;
/// Which is best depends on how rare each word is, which only the scorer knows.
const TEXTS_KEPT: usize = 3;

pub(super) struct Words<'a> {
    pub(super) terms: Terms,
    pub(super) root: Option<&'a str>,
    /// What each commit's message has below its title.
    pub(super) bodies: HashMap<CommitSha, String>,
}

impl Signal for Words<'_> {
    fn prefetch(&self, changes: &[&ChangeFacts<'_>], contents: &Contents) -> Result<()> {
        let files = changes.iter().flat_map(|facts| facts.product_files(self.root).take(MAX_FILES));
        contents.in_parallel(&Vec::from_iter(files), |file, own| file.words(own)).map(drop)
    }

    fn examine(
        &mut self,
        facts: &ChangeFacts<'_>,
        change: &mut CodeChange,
        contents: &mut Contents,
    ) -> Result<()> {
        let mut rules = Vec::new();
        for file in facts.files().take(MAX_FILES) {
            if file.edits_alert_rule(contents)? {
                rules.push(file.path.as_str());
            }
        }
        let counts = |path: &str| is_product(path, self.root) && !rules.contains(&path);
        let mut words = in_title_and_paths(&self.terms, change, counts);
        for body in change.commits.iter().filter_map(|commit| self.bodies.get(&commit.sha)) {
            body.lines()
                .for_each(|line| self.terms.count(line, &mut words.message, &mut words.pairs));
        }
        let (mut passages, mut files) = (Vec::new(), Vec::new());
        for file in facts.files().filter(|file| counts(&file.path)).take(MAX_FILES) {
            let Some(found) = &*file.words(contents)? else { continue };
            for line in &found.changed_lines {
                self.terms.count_stems(line, &mut words.lines, &mut words.pairs);
            }
            files.push((&file.path, self.terms.count_in(&found.whole)));
            for &(line, ref passage) in &found.passages {
                passages.push(((&file.path, line), self.terms.count_in(passage)));
            }
        }
        words.passages = best(passages, |(path, line)| format!("{path}:{line}"));
        words.files = best(files, String::clone);
        change.clues.words = Some(words);
        Ok(())
    }
}

fn best<T>(
    mut texts: Vec<(T, WordCounts)>,
    name: impl Fn(T) -> String,
) -> BTreeMap<String, WordCounts> {
    texts.retain(|(_, text)| !text.counts.is_empty());
    texts.sort_by_key(|(_, text)| (Reverse(text.counts.len()), text.length));
    texts.into_iter().take(TEXTS_KEPT).map(|(place, text)| (name(place), text)).collect()
}

/// All that can be counted without git.
pub(crate) fn in_title_and_paths(
    terms: &Terms,
    change: &CodeChange,
    counts: impl Fn(&str) -> bool,
) -> SharedWords {
    let mut words = SharedWords::default();
    // A squashed commit's title is its pull request's again.
    let own = change.commits.iter().map(|it| &it.title).filter(|it| !it.starts_with(&change.title));
    for title in own.chain([&change.title]) {
        terms.count(title, &mut words.title, &mut words.pairs);
    }
    words.message = words.title.clone();
    for path in change.files.iter().flatten().filter(|path| counts(path)) {
        terms.count(path, &mut words.paths, &mut words.pairs);
    }
    words
}
