//! Compares two versions of a file, line by line. Lines are counted from 0 here.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use crate::essence;

/// The lines of a text file, and what of each one counts when versions are compared.
#[derive(Debug, Default)]
pub struct Lines {
    text: Rows,
    keys: Rows,
}

/// Strings in one allocation, since a wide range reads millions of lines.
#[derive(Debug, Default)]
pub struct Rows {
    joined: String,
    ends: Vec<usize>,
}

/// Lines `before` were replaced by lines `after`. One of the two may be empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk {
    pub before: Range<usize>,
    pub after: Range<usize>,
}

impl Rows {
    pub(crate) fn push(&mut self, row: &str) {
        self.joined.push_str(row);
        self.ends.push(self.joined.len());
    }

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
    /// Comments and formatting do not count. `None` for a binary file.
    pub fn new(path: &str, contents: &[u8]) -> Option<Self> {
        if contents.iter().take(8000).any(|&byte| byte == 0) {
            return None;
        }
        let mut text = Rows::default();
        String::from_utf8_lossy(contents).lines().for_each(|line| text.push(line));
        Some(Self { keys: essence::of_lines(path, &text), text })
    }

    pub fn text(&self) -> &Rows {
        &self.text
    }

    /// Each line as it is compared. One with no code is empty.
    pub fn keys(&self) -> &Rows {
        &self.keys
    }

    /// Whether a hunk from this version to `after` changes any code, and does not just break the
    /// same code into other lines.
    pub fn is_changed_by(&self, hunk: &Hunk, after: &Self) -> bool {
        let [old, new] = [(self, &hunk.before), (after, &hunk.after)]
            .map(|(lines, range)| lines.keys.range(range.clone()).filter(|key| !key.is_empty()));
        match old.clone().count() == new.clone().count() {
            true => old.ne(new),
            false => !essence::is_rewrapped(old, new),
        }
    }

    pub fn diff(&self, after: &Self) -> Vec<Hunk> {
        let mut input = InternedInput::default();
        input.update_before(self.keys.all());
        input.update_after(after.keys.all());
        let mut diff = Diff::compute(Algorithm::Histogram, &input);
        diff.postprocess_no_heuristic(&input);
        let widen = |lines: Range<u32>| lines.start as usize..lines.end as usize;
        diff.hunks().map(|h| Hunk { before: widen(h.before), after: widen(h.after) }).collect()
    }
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

    fn diff(path: &str, before: &str, after: &str) -> Vec<Hunk> {
        let lines = |text: &str| Lines::new(path, text.as_bytes()).unwrap();
        lines(before).diff(&lines(after))
    }

    #[test]
    fn white_space_counts_only_where_the_language_reads_it() {
        assert_eq!(diff("a.js", "if(a){\nb()\n}\n", "if (a) {\r\n  b()\r\n}\r\n"), []);
        assert_eq!(diff("a.py", "if a:\n  b( )\n", "if a:\n  b()\n"), []);
        assert_eq!(diff("a.py", "if a:\n  b()\n", "if a:\nb()\n").len(), 1);
    }

    #[test]
    fn comments_quotes_and_rewrapping_change_no_code() {
        let changes_code = |path, before: &str, after: &str| {
            let [before, after] =
                [before, after].map(|text| Lines::new(path, text.as_bytes()).unwrap());
            before.diff(&after).iter().any(|hunk| before.is_changed_by(hunk, &after))
        };
        assert!(!changes_code(
            "a.js",
            "f('a', b) // old\n",
            "/* new\n note */\nf(\n  \"a\",\n  b,\n);\n"
        ));
        assert!(!changes_code("a.py", "f(a, b)\n", "# note\nf(\n    a, b,\n)\n"));
        assert!(!changes_code("a.py", "x = a + b\n", "x = (\n    a\n    + b\n)\n"));
        assert!(!changes_code(
            "a.py",
            "if a:\n  if b:\n    c\n  d\n",
            "if a:\n    if b:\n        c\n    d\n"
        ));
        assert!(!changes_code("a.js", "f(i => ({ 'a': i }))\n", "f((i) => ({ a: i }))\n"));
        assert!(changes_code("a.py", "x = (a + b) * c\n", "x = (\n    a + b * c\n)\n"));
        assert!(changes_code("a.js", "f('http://a')\n", "f('http://b')\n"));
        assert!(changes_code("a.js", "f('a b')\n", "f('ab')\n"));
        assert!(changes_code("a.js", "f()\n", "// f()\n"));
        assert!(changes_code("a.py", "x = a // 2\n", "x = a // 3\n"));
        assert!(changes_code("a.py", "x = a\n", "x = a,\n"));
    }

    #[test]
    fn a_line_is_carried_past_insertions_and_into_replacements() {
        let hunks = diff("a.js", "a\nb\nc\nd\ne\n", "new\nnew\na\nb\nC\ne\n");
        let carried: Vec<_> = (0..5).map(|line| carry(line, &hunks)).collect();
        let (kept, replaced) = (Carried::Kept, Carried::Replaced);
        assert_eq!(carried, [kept(2), kept(3), replaced(4), replaced(4), kept(5)]);
    }
}
