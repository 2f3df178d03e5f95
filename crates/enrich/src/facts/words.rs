//! The words of a changed file, by their stems, so that any symptom's can be looked up.

use std::sync::Arc;

use changegraph_git::Result;
use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::{ChangedFile, Contents};
use crate::words::words_of;

/// A longer line is minified or generated.
const LONGEST_LINE: usize = 500;
const MAX_PASSAGES: usize = 30;
const CONTEXT_LINES: usize = 10;

/// What all the forms of a word share.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Stem(u64);

/// Remembers each word's stem: stemming is slow, and code repeats its words.
#[derive(Default)]
pub(crate) struct Stems(FxHashMap<String, Stem>);

/// How often a text has each stem.
#[derive(Hash)]
pub(crate) struct Bag {
    /// Of all its words.
    pub(crate) length: u32,
    /// Sorted.
    counts: Vec<(Stem, u32)>,
}

#[derive(Hash)]
pub(crate) struct FileWords {
    /// Of each line that was removed or added.
    pub(crate) changed_lines: Vec<Vec<Stem>>,
    /// Of the file afterwards.
    pub(crate) whole: Bag,
    /// Around each hunk, with its first line, counted from 1.
    pub(crate) passages: Vec<(usize, Bag)>,
}

impl Stems {
    pub(crate) fn of_word(&mut self, word: &str) -> Stem {
        if let Some(&stem) = self.0.get(word) {
            return stem;
        }
        let lower = word.to_lowercase();
        let stem = Stem(xxh3_64(Stemmer::create(Algorithm::English).stem(&lower).as_bytes()));
        self.0.insert(word.to_owned(), stem);
        stem
    }

    pub(crate) fn of_text(&mut self, text: &str) -> Vec<Stem> {
        words_of(text).map(|word| self.of_word(word)).collect()
    }
}

impl Bag {
    fn of(lines: &[Vec<Stem>]) -> Self {
        let mut stems = lines.concat();
        stems.sort_unstable();
        let counts = stems.chunk_by(PartialEq::eq).map(|same| (same[0], same.len() as u32));
        Self { length: stems.len() as u32, counts: counts.collect() }
    }

    pub(crate) fn count(&self, stem: Stem) -> Option<u32> {
        let index = self.counts.binary_search_by_key(&stem, |&(stem, _)| stem).ok()?;
        Some(self.counts[index].1)
    }
}

impl ChangedFile {
    /// `None` for a binary or huge file.
    pub(crate) fn words(&self, contents: &mut Contents) -> Result<Arc<Option<FileWords>>> {
        contents.cached(&**self, |contents| {
            let Some(diff) = self.text_diff(contents)? else { return Ok(None) };
            let source = contents.text(self.after.as_ref())?.unwrap_or_default();
            let mut stems_of = |line: &str| match line.len() <= LONGEST_LINE {
                true => contents.stems.of_text(line),
                false => Vec::new(),
            };
            let lines = Vec::from_iter(source.text().all().map(&mut stems_of));
            let passages = diff.hunks.iter().take(MAX_PASSAGES).map(|hunk| {
                let around = hunk.after.start.saturating_sub(CONTEXT_LINES)
                    ..lines.len().min(hunk.after.end + CONTEXT_LINES);
                (hunk.after.start + 1, Bag::of(&lines[around]))
            });
            Ok(Some(FileWords {
                changed_lines: diff.changed_lines().map(stems_of).collect(),
                whole: Bag::of(&lines),
                passages: passages.collect(),
            }))
        })
    }
}
