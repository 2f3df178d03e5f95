//! Compares two versions of a file as code. Lines are counted from 0 here.

use std::ops::{Deref, Range};

use changegraph_git::lines::{Hunk, Lines};
use changegraph_symbols::CodeLines;

/// A version of a file. With no syntax tree, every difference in its text counts.
#[derive(Default)]
pub(crate) struct Source {
    lines: Lines,
    code: Option<CodeLines>,
}

/// The hunks between two versions, in order.
pub(crate) struct Comparison {
    pub(crate) hunks: Vec<Hunk>,
    /// Those that change more than comments and layout.
    pub(crate) in_code: Vec<Hunk>,
    pub(crate) cosmetic: Vec<Hunk>,
}

impl Deref for Source {
    type Target = Lines;

    fn deref(&self) -> &Lines {
        &self.lines
    }
}

impl Source {
    pub(crate) fn new(lines: Lines, code: Option<CodeLines>) -> Self {
        match code.filter(|code| code.keys().count() == lines.text().count()) {
            Some(code) => Self { lines: lines.with_keys(code.keys()), code: Some(code) },
            None => Self { lines, code: None },
        }
    }

    pub(crate) fn is_parsed(&self) -> bool {
        self.code.is_some()
    }

    pub(crate) fn compare(&self, after: &Self) -> Comparison {
        let mut hunks = self.diff(after);
        let (Some(old), Some(new)) = (&self.code, &after.code) else {
            return Comparison { in_code: hunks.clone(), cosmetic: Vec::new(), hunks };
        };
        // Lines that align can still differ, as `a -b` and `a - b` do in Ruby.
        let unequal = aligned(&hunks, self.text().count()).filter(|&(from, to)| {
            self.text().get(from).trim() != after.text().get(to).trim()
                && !old.is_same(from..from + 1, new, to..to + 1)
        });
        let unequal = unequal.map(|(from, to)| Hunk { before: from..from + 1, after: to..to + 1 });
        hunks.extend(Vec::from_iter(unequal));
        hunks.sort_by_key(|hunk| (hunk.before.start, hunk.after.start));

        // A formatter's hunks can be unequal one by one, where the diff aligned the wrong brackets.
        let is_same = old.is_same(0..usize::MAX, new, 0..usize::MAX);
        let changes_code = |Hunk { before, after: lines }: &Hunk| {
            let has_code = self.has_code(before) || after.has_code(lines);
            // Parentheses on lines of their own show only in how the lines beside them parse.
            let widen = |lines: &Range<usize>| {
                lines.start.saturating_sub(has_code.into())..lines.end + usize::from(has_code)
            };
            !is_same && !old.is_same(widen(before), new, widen(lines))
        };
        let (in_code, cosmetic) = hunks.iter().cloned().partition(changes_code);
        Comparison { hunks, in_code, cosmetic }
    }
}

/// Each line that no hunk has, and its place in the later version.
fn aligned(hunks: &[Hunk], count: usize) -> impl Iterator<Item = (usize, usize)> {
    let starts = [(0, 0)].into_iter().chain(hunks.iter().map(|it| (it.before.end, it.after.end)));
    let ends = hunks.iter().map(|hunk| hunk.before.start).chain([count]);
    starts.zip(ends).flat_map(|((from, to), end)| (from..end).zip(to..))
}

#[cfg(test)]
mod tests {
    use changegraph_symbols::ParsedFile;

    use super::*;

    /// The lines of `after` on which code changed.
    fn changed(path: &str, before: &str, after: &str) -> Vec<usize> {
        let [before, after] = [before, after].map(|text| {
            let code = ParsedFile::new(path, text.into()).map(|file| file.lines());
            Source::new(Lines::new(text.as_bytes()).unwrap(), code)
        });
        before.compare(&after).in_code.into_iter().flat_map(|hunk| hunk.after).collect()
    }

    #[test]
    fn an_edit_is_told_from_the_formatting_around_it() {
        let before = "f('a', b) // old\nkeep()\nkeep()\nif(a){\ng(1)\n}\n";
        let after = "f(\n  \"a\",\n  b,\n);\nkeep();\nkeep();\nif (a) {\r\n  g(2);\r\n}\r\n";
        assert_eq!(changed("a.js", before, after), [7]);
        assert_eq!(changed("a.js", "x = [\n  a\n]\n", "x = [\n  a,\n  b\n]\n"), [2]);
        assert_eq!(changed("a.js", "f()\ng()\n", "try {\n  f()\n} finally {}\ng()\n"), [0, 2]);
    }

    #[test]
    fn white_space_and_punctuation_count_where_the_language_reads_them() {
        assert_eq!(changed("a.py", "if a:\n  b()\n  c()\n", "if a:\n    b()\nc()\n"), [2]);
        assert_eq!(changed("a.py", "f()\nx = a\n", "f()\nx = a,\n"), [1]);
        assert_eq!(changed("a.rb", "f\nwait - 1\n", "f\nwait -1\n"), [1]);
        assert_eq!(changed("a.rb", "f\nload \"#{a}\"\n", "f\nload '#{a}'\n"), [1]);
        assert_eq!(changed("a.rb", "load a\n", "load\na\n"), [0, 1]);
        assert_eq!(changed("a.js", "x = a *\nb + c\n", "x = a *\n(\nb + c\n)\n"), [1, 3]);
    }

    #[test]
    fn with_no_grammar_every_difference_counts() {
        for path in ["a.sh", "a.yml", "a.scala"] {
            assert_eq!(changed(path, "a \"$b\"\nc\nd\n", "a '$b'\nc\n d # e\n"), [0, 2]);
        }
    }
}
