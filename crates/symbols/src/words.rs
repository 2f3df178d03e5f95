//! The set of words in a file: a test of "could this file mention that name?" that costs about
//! a hundredth of parsing it.

use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::languages::prelude::Syntax;

/// A word's hash. A collision costs one needless parse and nothing else.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Word(#[serde(with = "postcard::fixint::le")] u32);

impl Word {
    /// The words that a file must hold to spell `text`. An operator has none.
    pub(crate) fn all_in(text: &str) -> impl Iterator<Item = Self> {
        let words = text.as_bytes().split(|&byte| !is_word_byte(byte));
        words.filter(|word| !word.is_empty()).map(|word| Self(xxh3_64(word) as u32))
    }

    /// Stands for this word where it may be a declared name.
    pub(crate) fn declared(self) -> Self {
        Self(!self.0)
    }

    pub(crate) fn hash(self) -> u32 {
        self.0
    }
}

fn is_word_byte(byte: u8) -> bool {
    // A lookup takes no branch, where the comparisons take several for each byte of the project.
    static TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([true; 256], 0u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// Sorted and distinct.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Words(Box<[Word]>);

impl Words {
    pub(crate) fn of(text: &str, syntax: &Syntax) -> Self {
        let mut distinct = FxHashSet::with_capacity_and_hasher(text.len() / 16, FxBuildHasher);
        distinct.extend(Word::all_in(text));
        if syntax.has_c_functions {
            distinct.extend(outside_functions(text).flat_map(Word::all_in).map(Word::declared));
        } else if !syntax.declarers.is_empty() {
            distinct.extend(declared_words(text, syntax.declarers).into_iter().map(Word::declared));
        }
        let mut words: Box<[Word]> = distinct.into_iter().collect();
        words.sort_unstable();
        Self(words)
    }

    pub(crate) fn contains_all(&self, words: &[Word]) -> bool {
        words.iter().all(|word| self.contains(*word))
    }

    /// Hashes are spread evenly, so a word lies near its share of the way through. That is one miss
    /// of the processor's cache, where a binary search has several.
    fn contains(&self, word: Word) -> bool {
        let (below, above) =
            self.0.split_at(((u64::from(word.0) * self.0.len() as u64) >> 32) as usize);
        below.iter().rfind(|&&held| held <= word) == Some(&word)
            || above.iter().find(|&&held| held >= word) == Some(&word)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Word> {
        self.0.iter().copied()
    }
}

/// The words after a declaring keyword on its line, or on the next line if it is the last word.
fn declared_words(text: &str, declarers: &[&str]) -> Vec<Word> {
    let keywords: Vec<Word> = declarers.iter().flat_map(|keyword| Word::all_in(keyword)).collect();
    let assignment_declares = declarers.contains(&"=");
    let mut declared = Vec::new();
    let mut awaits_name = false;
    for line in text.lines() {
        let mut is_declaring = awaits_name;
        for word in Word::all_in(line) {
            declared.extend(is_declaring.then_some(word));
            awaits_name = keywords.contains(&word);
            is_declaring |= awaits_name;
        }
        if assignment_declares && let Some((targets, _)) = line.split_once('=') {
            declared.extend(Word::all_in(targets));
        }
    }
    declared
}

/// All lines but `//` comments, and the indented ones of a function whose head is not indented.
/// In doubt, a line is kept.
fn outside_functions(text: &str) -> impl Iterator<Item = &str> {
    let (mut open_braces, mut after_parameters) = (0, false);
    text.lines().map(str::trim_end).filter(move |line| {
        if open_braces > 0 && line.starts_with([' ', '\t']) {
            let count = |brace| line.bytes().filter(|&byte| byte == brace).count();
            open_braces = (open_braces + count(b'{')).saturating_sub(count(b'}'));
            return open_braces == 0 || line.trim_start().starts_with('#');
        }
        if line.starts_with(|c: char| c.is_alphabetic() || "_{}".contains(c)) {
            let opens = line.ends_with(") {")
                || (*line == "{" && after_parameters)
                || (line.starts_with("func ") && line.ends_with('{'));
            let is_function =
                opens && !line.contains("__attribute__") && !line.starts_with("namespace");
            open_braces = usize::from(is_function);
        }
        after_parameters = line.ends_with(')') && !line.ends_with("))") && !line.starts_with('#');
        !line.starts_with("//")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_bodies_of_c_functions_are_passed_over() {
        let source = "int a(void)\n{\n  call();\n  #define M\n}\nint b() {\n  call();\n}\nenum\n{\n  KEPT\n};";
        let indented: Vec<_> = outside_functions(source).filter(|it| it.starts_with(' ')).collect();
        assert_eq!(indented, ["  #define M", "  KEPT"]);
    }

    #[test]
    fn a_go_function_ends_at_its_brace_however_that_is_indented() {
        let source = "// A calls.\nfunc A() error {\n  if x {\n  }\n  call()\n  }\n  var kept int";
        let kept: Vec<_> = outside_functions(source).collect();
        assert_eq!(kept, ["func A() error {", "  }", "  var kept int"]);
    }
}
