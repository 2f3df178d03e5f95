//! The unit that formats read.

const MAX_LINE_BYTES: usize = 16 << 10;
/// Bounds the memory that a text of very short lines takes.
const MAX_LINES: usize = 2_000_000;

/// A line that is not blank. Logs drop and add blank lines, so no format relies on them.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Line<'a> {
    /// Has a meaning only in comparison with the lines nearby.
    pub(crate) indent: usize,
    /// Trimmed at both ends.
    pub(crate) text: &'a str,
}

impl<'a> Line<'a> {
    pub(crate) fn split(text: &'a str) -> Vec<Self> {
        let mut lines: Vec<_> = text.lines().rev().filter_map(Self::new).take(MAX_LINES).collect();
        lines.reverse();
        lines
    }

    fn new(line: &'a str) -> Option<Self> {
        let text = line.trim_start();
        let indent = line.len() - text.len();
        let text = text[..text.floor_char_boundary(MAX_LINE_BYTES)].trim_end();
        (!text.is_empty()).then_some(Self { indent, text })
    }
}
