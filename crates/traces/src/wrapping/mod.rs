//! Takes off what terminals, loggers and chats put around the lines of a trace.

mod escaped;
mod json;
mod prefix;

use std::borrow::Cow;

use crate::pattern::regex;

/// An application's JSON inside Docker's JSON inside a log shipper's, and one to spare.
const MAX_LAYERS: usize = 4;

pub(crate) fn remove(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    // A document may be spread over lines, which a log record never is.
    push_lines(json::text(text.trim()).as_deref().unwrap_or(text), MAX_LAYERS, &mut plain);
    prefix::strip_learned(&plain).unwrap_or(plain)
}

fn push_lines(text: &str, layers: usize, plain: &mut String) {
    for line in text.lines().flat_map(|line| line.split('\r')) {
        let line = visible(line);
        let content = prefix::strip_known(&line);
        let inner = (layers > 0).then(|| json::text(content).or_else(|| escaped::text(content)));
        match inner.flatten() {
            Some(inner) => push_lines(&inner, layers - 1, plain),
            None if is_fence(content) => {}
            // In a chat, a fence may share its line with the trace.
            None => plain.extend([content.trim_start_matches("```").trim_end_matches("```"), "\n"]),
        }
    }
}

fn is_fence(line: &str) -> bool {
    let line = line.trim();
    (line.starts_with("```") || line.starts_with("~~~"))
        && line.trim_start_matches(['`', '~']).chars().all(char::is_alphanumeric)
}

/// The line without colour codes, and with plain spaces.
fn visible(line: &str) -> Cow<'_, str> {
    if line.is_ascii() && !line.contains('\x1b') {
        return Cow::Borrowed(line);
    }
    let invisible =
        regex!(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\u{FEFF}\u{200B}]");
    Cow::Owned(invisible.replace_all(line, "").replace(['\u{A0}', '\u{2007}', '\u{202F}'], " "))
}
