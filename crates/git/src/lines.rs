//! Compares two versions of a file, line by line. Lines are counted from 0 here.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

/// The lines of a text file, and what of each one counts when versions are compared.
#[derive(Debug, Default)]
pub struct Lines {
    text: Vec<String>,
    keys: Vec<String>,
}

/// Lines `before` were replaced by lines `after`. One of the two may be empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk {
    pub before: Range<usize>,
    pub after: Range<usize>,
}

impl Lines {
    /// White space does not count, except for indentation in a language that reads it.
    /// `None` for a binary file.
    pub fn new(path: &str, contents: &[u8]) -> Option<Self> {
        if contents.iter().take(8000).any(|&byte| byte == 0) {
            return None;
        }
        let reads_indentation = [".py", ".pyi", ".yml", ".yaml"].iter().any(|e| path.ends_with(e));
        let key = |line: &String| {
            let code = line.trim_start();
            let kept =
                if reads_indentation && !code.is_empty() { line.len() - code.len() } else { 0 };
            line[..kept].chars().chain(code.chars().filter(|c| !c.is_whitespace())).collect()
        };
        let text: Vec<_> = String::from_utf8_lossy(contents).lines().map(str::to_owned).collect();
        Some(Self { keys: text.iter().map(key).collect(), text })
    }

    pub fn text(&self) -> &[String] {
        &self.text
    }

    /// Each line as it is compared. A blank line is empty.
    pub fn keys(&self) -> &[String] {
        &self.keys
    }

    pub fn diff(&self, after: &Self) -> Vec<Hunk> {
        let mut input = InternedInput::default();
        input.update_before(self.keys.iter().map(String::as_str));
        input.update_after(after.keys.iter().map(String::as_str));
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
    fn a_line_is_carried_past_insertions_and_into_replacements() {
        let hunks = diff("a.js", "a\nb\nc\nd\ne\n", "new\nnew\na\nb\nC\ne\n");
        let carried: Vec<_> = (0..5).map(|line| carry(line, &hunks)).collect();
        let (kept, replaced) = (Carried::Kept, Carried::Replaced);
        assert_eq!(carried, [kept(2), kept(3), replaced(4), replaced(4), kept(5)]);
    }
}
