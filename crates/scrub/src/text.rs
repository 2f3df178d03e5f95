//! Scrubs one string.

use std::borrow::Cow;

use crate::marker::{TANGLED, marker};
use crate::scan::{Secret, secrets};

/// Real text settles in one or two. The limit keeps the time linear for any other.
const MAX_PASSES: usize = 6;

/// Replaces each secret with `[redacted:<rule>]`, and NUL, which Postgres refuses, with U+FFFD.
///
/// ```
/// let scrubbed = changegraph_scrub::scrub("login failed: user=ada password=hunter2");
/// assert_eq!(scrubbed, "login failed: user=ada password=[redacted:assignment]");
/// ```
pub fn scrub(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    if text.contains('\0') {
        text = text.replace('\0', "\u{FFFD}").into();
    }
    // A redaction changes what its neighbours look like. Returning only text in which nothing
    // is found makes idempotence independent of the rules.
    for _ in 0..MAX_PASSES {
        let found = secrets(&text);
        if found.is_empty() {
            return text;
        }
        text = redact(&text, found).into();
    }
    marker(TANGLED).into()
}

pub(crate) fn redact(text: &str, secrets: impl IntoIterator<Item = Secret>) -> String {
    let mut redacted = String::with_capacity(text.len());
    let mut copied = 0;
    for Secret { span, rule } in secrets {
        redacted.push_str(&text[copied..span.start]);
        redacted.push_str(&marker(rule));
        copied = span.end;
    }
    redacted + &text[copied..]
}
