//! Takes off what terminals, loggers and chats put around the lines of a trace.

mod escaped;
mod flattened;
mod json;
mod monolog;
mod prefix;
mod sources;

use std::borrow::Cow;

use crate::pattern::regex;

/// An application's JSON inside Docker's JSON inside a log shipper's, and one to spare.
const MAX_LAYERS: usize = 4;

/// The text in a JSON document, which unlike a log record may be spread over lines.
pub(crate) fn in_document(text: &str) -> Option<String> {
    json::text(text.trim())
}

pub(crate) fn remove(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for run in sources::untangle(text) {
        push_lines(run, MAX_LAYERS, &mut plain);
    }
    // Rich folds a path that fills a row of its box.
    if plain.contains(" │\n│ ") {
        plain = regex!(r"(\S{20}) │\n│ (\S*\d in )").replace_all(&plain, "$1$2").into_owned();
    }
    unfold(&prefix::strip_learned(&plain).unwrap_or(plain))
}

/// Mail and commit messages fold long lines, so a frame that stops in mid-phrase goes on below.
/// Other tools join them, so a line of several frames is parted.
fn unfold(text: &str) -> String {
    let unfinished = regex!(
        r#"(?:^\s*(?:at|File(?: "[^"]+",)?)|", line(?: \d+,(?: in)?)?|:\d+:in(?: `[^']*)?|^File: \S+\.php)$"#
    );
    let mut whole = String::with_capacity(text.len());
    let mut folded = false;
    for line in text.lines() {
        let shown = if folded { line.trim() } else { line.trim_end() };
        whole.push_str(flattened::lines(shown).as_deref().unwrap_or(shown));
        folded = unfinished.is_match(line.trim_end());
        whole.push(if folded { ' ' } else { '\n' });
    }
    whole
}

fn push_lines(text: &str, layers: usize, plain: &mut String) {
    let breaks = regex!(r"\r|<br ?/?>");
    for line in text.lines().flat_map(|line| breaks.split(line)) {
        let mut line = visible(line);
        if line.contains("File &quot;") {
            line = line.replace("&quot;", "\"").into();
        }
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
    if line.is_ascii() && !line.contains(['\x1b', '\0']) {
        return Cow::Borrowed(line);
    }
    let invisible =
        regex!(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x00\u{FEFF}\u{200B}]");
    let shown = invisible.replace_all(line, "").replace(['\u{A0}', '\u{2007}', '\u{202F}'], " ");
    // Word processors curl a frame's quotes. Those in a message may be the program's own.
    match shown.contains("File “") || shown.contains(":in ") {
        true => shown.replace(['“', '”'], "\"").replace(['‘', '’'], "'").into(),
        false => shown.into(),
    }
}
