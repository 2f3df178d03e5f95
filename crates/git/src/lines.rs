//! Compares two versions of a file, line by line. Lines are counted from 0 here.

use std::hash::Hash;
use std::ops::Range;

use changegraph_domain::text::{decode_lossy, is_binary};
use imara_diff::{Algorithm, Diff, InternedInput};

/// The lines of a text file, and what of each one counts when versions are compared.
#[derive(Debug, Default)]
pub struct Lines {
    text: Rows,
    /// `None` where that is all of its text.
    keys: Option<Rows>,
}

/// Strings in one allocation, since a wide range reads millions of lines.
#[derive(Debug, Default)]
pub struct Rows {
    joined: String,
    ends: Vec<usize>,
}

/// Lines `before` were replaced by lines `after`. One of the two may be empty.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Hunk {
    pub before: Range<usize>,
    pub after: Range<usize>,
}

impl<'a> FromIterator<&'a str> for Rows {
    fn from_iter<I: IntoIterator<Item = &'a str>>(all: I) -> Self {
        let mut rows = Self::default();
        for row in all {
            rows.joined.push_str(row);
            rows.ends.push(rows.joined.len());
        }
        rows
    }
}

impl Rows {
    pub fn count(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.joined[start..self.ends[index]]
    }

    pub fn range(&self, range: Range<usize>) -> impl Iterator<Item = &str> + Clone {
        range.map(|index| self.get(index))
    }

    pub fn all(&self) -> impl Iterator<Item = &str> + Clone {
        self.range(0..self.count())
    }
}

impl Lines {
    /// `None` for a binary file. Invalid bytes are replaced, which moves no line.
    pub fn new(contents: &[u8]) -> Option<Self> {
        let (text, _) = decode_lossy(contents);
        (!is_binary(&text)).then(|| Self { text: text.lines().collect(), keys: None })
    }

    /// Has each line compared by its key, and not by its text.
    pub fn with_keys<'a>(self, keys: impl Iterator<Item = &'a str>) -> Self {
        Self { keys: Some(keys.collect()), ..self }
    }

    pub fn text(&self) -> &Rows {
        &self.text
    }

    /// Each line as it is compared. One with no code is empty.
    pub fn keys(&self) -> &Rows {
        self.keys.as_ref().unwrap_or(&self.text)
    }

    pub fn has_code(&self, lines: &Range<usize>) -> bool {
        self.keys().range(lines.clone()).any(|key| !key.is_empty())
    }

    pub fn diff(&self, after: &Self) -> Vec<Hunk> {
        let (old, new) =
            self.keys.as_ref().zip(after.keys.as_ref()).unwrap_or((&self.text, &after.text));
        hunks(old.all(), new.all())
    }
}

pub(crate) fn hunks<T: Eq + Hash + Default>(
    old: impl Iterator<Item = T>,
    new: impl Iterator<Item = T>,
) -> Vec<Hunk> {
    let mut input = InternedInput::default();
    input.update_before(old);
    input.update_after(new);
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_no_heuristic(&input);
    let widen = |lines: Range<u32>| lines.start as usize..lines.end as usize;
    diff.hunks().map(|hunk| Hunk { before: widen(hunk.before), after: widen(hunk.after) }).collect()
}

/// Where a line of an earlier version is in a later one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Carried {
    Kept(usize),
    /// It is gone, and this is the nearest line of what took its place.
    Replaced(usize),
}

impl Carried {
    pub fn line(self) -> usize {
        let (Self::Kept(line) | Self::Replaced(line)) = self;
        line
    }
}

/// Follows `line` through the `hunks` that lead to a later version.
pub fn carry(line: usize, hunks: &[Hunk]) -> Carried {
    let begun = hunks.partition_point(|hunk| hunk.before.start <= line);
    match hunks[..begun].last() {
        None => Carried::Kept(line),
        Some(hunk) if line >= hunk.before.end => {
            Carried::Kept(hunk.after.end + (line - hunk.before.end))
        }
        Some(hunk) => {
            let offset = (line - hunk.before.start).min(hunk.after.len().saturating_sub(1));
            Carried::Replaced(hunk.after.start + offset)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_carried_past_insertions_and_into_replacements() {
        let lines = |text: &str| Lines::new(text.as_bytes()).unwrap();
        let hunks = lines("a\nb\nc\nd\ne\n").diff(&lines("new\nnew\na\nb\nC\ne\n"));
        let carried: Vec<_> = (0..5).map(|line| carry(line, &hunks)).collect();
        let (kept, replaced) = (Carried::Kept, Carried::Replaced);
        assert_eq!(carried, [kept(2), kept(3), replaced(4), replaced(4), kept(5)]);
    }
}
