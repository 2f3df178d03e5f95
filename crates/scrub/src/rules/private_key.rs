//! PEM private keys: whole, cut off at either end, or written as string literals.

use std::ops::Range;

use regex::Captures;

/// What lies between lines of base64: line ends, real or escaped, quotes, and diff or comment signs.
macro_rules! gap {
    () => {
        r#"(?:\\+[nrt]|[ \t\r\n"'`,.+#*>\\-])"#
    };
}

/// The header, then as group 1 whatever looks like a body.
pub(super) const FROM_HEADER: &str = concat!(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(",
    "(?:",
    gap!(),
    r"+(?:Proc-Type|DEK-Info|Version|Comment): [^\r\n\\]{0,80})*",
    "(?:",
    gap!(),
    r"*[A-Za-z0-9+/]{16,}=*)*",
    r"(?:(?:\\+[nr]|[\r\n])+[A-Za-z0-9+/]+(?:=+|…|\.\.\.|$))?)",
);

pub(super) const UP_TO_FOOTER: &str = concat!(
    "((?:[A-Za-z0-9+/=]{16,}",
    gap!(),
    "+)+(?:[A-Za-z0-9+/=]{1,15}",
    gap!(),
    "*){0,2}",
    "-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----)",
);

const LABEL: &str = "PRIVATE KEY";

/// A footer further off than this belongs to something else.
const MAX_KEY_BYTES: usize = 16 * 1024;

pub(super) fn from_header(text: &str, captures: &Captures) -> Option<Range<usize>> {
    let body = captures.get(1)?;
    // A header alone is code that recognizes keys, or an error about one.
    let end = footer_end(text, body.end()).or((!body.is_empty()).then_some(body.end()))?;
    Some(captures.get_match().start()..end)
}

fn footer_end(text: &str, from: usize) -> Option<usize> {
    let rest = &text[from..text.floor_char_boundary(from + MAX_KEY_BYTES)];
    let (before, after) = rest.split_once(LABEL)?;
    let is_footer = before.rsplit_once("-----")?.1.starts_with("END ");
    let closing = [" BLOCK-----", "-----"].into_iter().find(|dashes| after.starts_with(dashes));
    is_footer.then(|| from + before.len() + LABEL.len() + closing.map_or(0, str::len))
}
