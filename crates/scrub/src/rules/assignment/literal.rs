//! Values in quotes.

use std::ops::Range;

use super::{Assignment, Operator, preview};
use crate::rules::shape::{is_opaque, is_placeholder, is_reference, is_words};

pub(super) struct Literal<'a> {
    /// `"`, `'''`, or `\"` in JSON that is itself inside a string.
    quote: &'a str,
    start: usize,
    on_next_line: bool,
}

impl<'a> Literal<'a> {
    pub(super) fn opening(after: &'a str) -> Option<Self> {
        let after = preview(after);
        let unspaced = after.trim_start();
        let quoted = unspaced.strip_prefix(['b', 'r', 'u', '[']).unwrap_or(unspaced);
        let escapes = quoted.len() - quoted.trim_start_matches('\\').len();
        let quotes = ["\"\"\"", "'''", "\"", "'", "`"];
        let quote = quotes.into_iter().find(|quote| quoted[escapes..].starts_with(quote))?;
        let quote = &quoted[..escapes + quote.len()];
        let start = after.len() - quoted.len() + quote.len();
        Some(Self { quote, start, on_next_line: after[..start].contains('\n') })
    }

    pub(super) fn secret(&self, assignment: &Assignment) -> Option<Range<usize>> {
        let rest = &assignment.after[self.start..];
        let value = self.content(preview(rest));
        let Assignment { name, operator, before, .. } = assignment;

        // In `"password=" + input + "&"` the quote closes a string.
        let closes_string = before.matches(self.quote).count() % 2 == 1
            && !before.ends_with(self.quote)
            || value.starts_with([' ', ')', ',']) && (value.contains(' ') || value.len() < 4);
        let is_code = closes_string && !value.starts_with(char::is_alphanumeric);
        let is_label = name.is_mentioned_in(value)
            && (value.contains(' ') || value.contains('.') && is_words(value));
        if is_code
            || is_label
            || is_placeholder(value)
            || is_reference(value)
            || name.is_spelled_by(value)
        {
            return None;
        }
        let is_secret = if self.on_next_line || *operator == Operator::Comma {
            value.split('_').any(|part| is_opaque(part, 12)) && !value.contains(' ')
        } else {
            name.is_certain || is_opaque(value, 6) && !value.contains("${")
        };
        is_secret.then(|| self.start..self.start + self.content(rest).len())
    }

    /// Up to the closing quote, or to the end of the line if the value was cut off.
    fn content<'t>(&self, rest: &'t str) -> &'t str {
        let spans_lines = matches!(self.quote, "\"\"\"" | "'''");
        let mut escaped = false;
        for (at, c) in rest.char_indices() {
            let line_ends = matches!(c, '\r' | '\n') && !spans_lines;
            if line_ends || !escaped && rest[at..].starts_with(self.quote) {
                return &rest[..at];
            }
            escaped = c == '\\' && !escaped;
        }
        rest
    }
}
