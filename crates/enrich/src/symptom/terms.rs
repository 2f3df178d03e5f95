//! The telling words of a symptom, and where other text has them.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use changegraph_domain::snapshot::WordCounts;
use changegraph_scrub::scrub_away;
use rustc_hash::FxHashMap;

use crate::facts::{Bag, Stem, Stems};
use crate::words::words_of;

const MAX_WORDS: usize = 40;
/// Two words are a pair with at most one other between them, as in `clone the address`.
const PAIR_DISTANCE: usize = 2;

/// Grammar, and what any complaint or alert may say whatever broke.
static EMPTY_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("empty_words.txt").split_whitespace().collect());

pub(crate) struct Terms {
    /// As the symptom spells them, in lower case.
    words: Vec<String>,
    by_stem: FxHashMap<Stem, usize>,
    /// Neighbours in the symptom, by their indices.
    pairs: HashSet<(usize, usize)>,
    stems: RefCell<Stems>,
}

impl Terms {
    /// `ignored` is text whose words say nothing here, such as the service's name.
    pub(crate) fn new<'a>(texts: impl Iterator<Item = &'a str>, ignored: &str) -> Self {
        let (words, by_stem, pairs, stems) = Default::default();
        let mut terms = Self { words, by_stem, pairs, stems };
        let ignored = Vec::from_iter(words_of(ignored).map(str::to_lowercase));
        let mut joined = Vec::new();
        // A piece of a secret would no longer be recognized as one.
        for text in texts.map(scrub_away) {
            let words = Vec::from_iter(words_of(&text).map(str::to_lowercase));
            let telling = words.iter().filter(|word| is_telling(word) && !ignored.contains(word));
            let indices = Vec::from_iter(telling.filter_map(|word| terms.add(word, MAX_WORDS)));
            let neighbours = indices.windows(2).filter(|pair| pair[0] != pair[1]);
            terms.pairs.extend(neighbours.map(|pair| (pair[0], pair[1])));
            let joinable = words.windows(2).filter(|pair| is_telling(&pair[0]));
            joined.extend(joinable.take(MAX_WORDS).map(|pair| pair.concat()));
        }
        // Code writes `codeowners` and `login` for `code owners` and `log in`.
        for word in joined {
            terms.add(&word, 2 * MAX_WORDS);
        }
        terms
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// Adds the words of `text` to `counts`, and the pairs among them to `pairs`.
    pub(crate) fn count(&self, text: &str, counts: &mut WordCounts, pairs: &mut BTreeSet<String>) {
        self.count_stems(&self.stems.borrow_mut().of_text(text), counts, pairs);
    }

    pub(crate) fn count_stems(
        &self,
        text: &[Stem],
        counts: &mut WordCounts,
        pairs: &mut BTreeSet<String>,
    ) {
        let mut last = None;
        for (position, stem) in text.iter().enumerate() {
            counts.length = counts.length.saturating_add(1);
            let Some(&index) = self.by_stem.get(stem) else { continue };
            *counts.counts.entry(self.words[index].clone()).or_default() += 1;
            if let Some((_, before)) = last.filter(|&(at, _)| position - at <= PAIR_DISTANCE) {
                let pair = [(before, index), (index, before)]
                    .into_iter()
                    .find(|it| self.pairs.contains(it));
                pairs.extend(pair.map(|(a, b)| format!("{} {}", self.words[a], self.words[b])));
            }
            last = Some((position, index));
        }
    }

    pub(crate) fn count_in(&self, text: &Bag) -> WordCounts {
        let found = self.by_stem.iter().filter_map(|(&stem, &index)| {
            text.count(stem).map(|count| (self.words[index].clone(), count))
        });
        WordCounts { length: text.length, counts: found.collect() }
    }

    fn add(&mut self, word: &str, most: usize) -> Option<usize> {
        let stem = self.stems.get_mut().of_word(word);
        if !self.by_stem.contains_key(&stem) && self.words.len() < most {
            self.by_stem.insert(stem, self.words.len());
            self.words.push(word.to_owned());
        }
        self.by_stem.get(&stem).copied()
    }
}

/// `word` is in lower case.
pub(crate) fn is_telling(word: &str) -> bool {
    !EMPTY_WORDS.contains(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_matches_in_any_form_and_joined_to_its_neighbour() {
        let terms = Terms::new(
            ["Code owners are not notified in shop; the clone address is wrong"].into_iter(),
            "shop",
        );
        let (mut counts, mut pairs) = Default::default();
        terms.count("notify(CODEOWNERS, shop.addressToClone) is wrong", &mut counts, &mut pairs);
        let WordCounts { counts, .. } = counts;
        assert_eq!(Vec::from_iter(counts.keys()), ["address", "clone", "codeowners", "notified"]);
        assert_eq!(Vec::from_iter(pairs), ["clone address"]);
    }

    #[test]
    fn an_alerts_usual_words_and_a_secret_tell_nothing() {
        let texts = [
            "HighErrorRate: HTTP 5xx rate above 5% in production",
            "is ghp_abcdefghijklmnopqrstuvwxyz0123456789",
        ];
        assert_eq!(Terms::new(texts.into_iter(), "").words, [""; 0]);
    }
}
