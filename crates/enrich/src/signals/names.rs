//! Finds the identifiers that the symptom shares with a change's diff.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use changegraph_domain::Symptom;
use changegraph_domain::paths::{is_configuration, is_docs_or_tests, is_schema};
use changegraph_domain::snapshot::{CodeChange, Mention};
use changegraph_git::Result;
use changegraph_lockfiles::is_lockfile;
use changegraph_scrub::scrub;
use regex::Regex;

use super::Signal;
use crate::facts::{ChangeFacts, ChangedFile, Contents, Diff};
use crate::pattern;
use crate::symptom::identifiers;

const MAX_WORDS: usize = 12;
/// A change with more files has most words somewhere.
const MAX_FILES: usize = 100;

static QUOTED: LazyLock<Regex> = pattern!(r#"['"`“][^'"`” ]+['"`”]"#);
/// A flag's key or a setting, such as `new-checkout` or `billing.retry.max`.
static QUOTED_KEY: LazyLock<Regex> =
    pattern!(r#"['"`“]([A-Za-z]\w+(?:-\w+)+|[a-z][\w-]+(?:\.[\w-]+){2,})['"`”]"#);
/// The host that the usual clients name when they cannot connect.
static HOST: LazyLock<Regex> = pattern!(
    r"(?:ECONNREFUSED |ENOTFOUND |EAI_AGAIN |ETIMEDOUT |dial tcp |lookup |host=')([A-Za-z][A-Za-z0-9-]*(?:\.[A-Za-z0-9-]+)+)"
);

pub(super) struct Names<'a> {
    /// `None` when the symptom has no names.
    pattern: Option<Regex>,
    root: Option<&'a str>,
}

impl<'a> Names<'a> {
    pub(super) fn new(symptom: Symptom<'_>, root: Option<&'a str>) -> Self {
        Self { pattern: any_of(&names_in(symptom)), root }
    }

    /// Those that are likeliest to declare a name come first.
    fn searched<'f>(&self, facts: &ChangeFacts<'f>) -> Vec<&'f ChangedFile> {
        let runs = |file: &&ChangedFile| {
            !is_docs_or_tests(&file.path, self.root) && !is_lockfile(&file.path)
        };
        let mut files =
            Vec::from_iter(facts.files().filter(|_| self.pattern.is_some()).filter(runs));
        files.sort_by_key(|file| (!is_schema(&file.path), !is_configuration(&file.path)));
        if files.len() <= MAX_FILES { files } else { Vec::new() }
    }
}

impl Signal for Names<'_> {
    fn prefetch(&self, changes: &[&ChangeFacts<'_>], contents: &Contents) -> Result<()> {
        let files = Vec::from_iter(changes.iter().flat_map(|facts| self.searched(facts)));
        contents.in_parallel(&files, |file, own| file.text_diff(own).map(drop)).map(drop)
    }

    fn examine(
        &mut self,
        facts: &ChangeFacts<'_>,
        change: &mut CodeChange,
        contents: &mut Contents,
    ) -> Result<()> {
        let Some(pattern) = &self.pattern else { return Ok(()) };
        let words_in = |text| pattern.find_iter(text).map(|word| word.as_str());
        let mut first_paths = BTreeMap::new();
        for file in self.searched(facts) {
            if file.edits_alert_rule(contents)? {
                continue;
            }
            let has_new_word = |diff: &Diff| {
                let mut words = diff.changed_lines().flat_map(|line| pattern.find_iter(line));
                words.any(|word| !first_paths.contains_key(word.as_str()))
            };
            let is_worth_parsing = file.text_diff(contents)?.is_some_and(has_new_word);
            let diff = if is_worth_parsing { file.diff(contents)? } else { None };
            let name = file.path.rsplit('/').take(1);
            for word in
                name.chain(diff.into_iter().flat_map(Diff::changed_lines)).flat_map(words_in)
            {
                first_paths.entry(word).or_insert(&file.path);
            }
        }
        let mention =
            |(word, path): (&str, &String)| Mention { word: word.to_owned(), path: path.clone() };
        change.clues.mentions = first_paths.into_iter().map(mention).collect();
        Ok(())
    }
}

fn any_of(words: &BTreeSet<String>) -> Option<Regex> {
    let pattern = Vec::from_iter(words.iter().map(|word| whole_word(word))).join("|");
    Regex::new(&pattern).ok().filter(|_| !words.is_empty())
}

/// Only ASCII has a boundary that is quick to search for.
fn whole_word(word: &str) -> String {
    let edge = |c: Option<char>| if c.is_some_and(|it| it.is_ascii()) { r"(?-u:\b)" } else { "" };
    format!("{}{}{}", edge(word.chars().next()), regex::escape(word), edge(word.chars().last()))
}

/// What in a symptom is a name, and no word of prose.
pub(crate) fn names_in(symptom: Symptom<'_>) -> BTreeSet<String> {
    let mut words = BTreeSet::new();
    // Some databases answer in capitals, whatever the migration wrote.
    if let Some(name) = symptom.schema_name().filter(|name| scrub(name) == *name) {
        words.extend([name.to_owned(), name.to_lowercase()]);
    }
    for message in symptom.texts() {
        // A piece of a secret would no longer be recognized as one.
        let message = scrub(message);
        let hosts_and_keys = [&HOST, &QUOTED_KEY].map(|pattern| pattern.captures(&message));
        let quoted: BTreeSet<_> =
            QUOTED.find_iter(&message).flat_map(|it| identifiers(it.as_str())).collect();
        let is_name = |word: &str| {
            let has_hump = word
                .as_bytes()
                .windows(2)
                .any(|it| it[0].is_ascii_lowercase() && it[1].is_ascii_uppercase());
            has_hump || word.contains('_') || quoted.contains(word)
        };
        let whole = hosts_and_keys.iter().flatten().map(|found| &found[1]);
        for word in whole.chain(identifiers(&message).filter(|word| is_name(word))) {
            if words.len() < MAX_WORDS {
                words.insert(word.to_owned());
            }
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use changegraph_domain::Failure;

    use super::*;

    fn words_of(title: &str) -> BTreeSet<String> {
        names_in(Symptom::new(title, &Failure::default()))
    }

    #[test]
    fn names_are_told_from_prose() {
        let message = "Cannot read 'cart.region' of maxCents in order_42, line 7";
        assert_eq!(Vec::from_iter(words_of(message)), ["cart", "maxCents", "order_42", "region"]);
        assert!(words_of("no flag 'new-checkout'").contains("new-checkout"));
    }

    #[test]
    fn a_name_is_kept_whole_in_any_language() {
        let words = words_of("'réduction' et 'été' manquent。变量maxCents未定义");
        let pattern = any_of(&words).unwrap();

        let code = "réduction(été, maxCents, réductions, production)";
        let found = pattern.find_iter(code).map(|word| word.as_str());
        assert_eq!(Vec::from_iter(found), ["réduction", "été", "maxCents"]);
    }
}
