//! Credentials in a URL's user part and in its query.

use std::ops::Range;

use regex::Captures;

use super::shape::{is_opaque, is_placeholder};

pub(super) const AFTER_SCHEME: &str = r"://|:\\/\\/";

pub(super) fn credentials(text: &str, captures: &Captures) -> Option<Range<usize>> {
    let start = captures.get_match().end();
    let url = up_to_next_url(&text[start..]);
    let (user, rest) = url.split_at(url.find([':', '/', '\\', '?', '#', '[']).unwrap_or(url.len()));
    let password_len =
        rest.strip_prefix(':').filter(|rest| !is_port_or_path(user, rest)).and_then(password_len);
    let Some(password_len) = password_len else {
        let (token, host) = user.rsplit_once('@')?;
        let is_digest = host == "sha256";
        return (is_opaque(token, 8) && !is_digest).then_some(start..start + token.len());
    };
    let password = start + user.len() + 1..start + user.len() + 1 + password_len;
    // Some APIs take the key as the user, with an empty or a fixed password.
    if is_opaque(user, 16) && !user.contains('@') {
        return Some(start..password.end);
    }
    (!is_placeholder(&text[password.clone()])).then_some(password)
}

fn up_to_next_url(text: &str) -> &str {
    let ends = |&(at, c): &(usize, char)| {
        c.is_whitespace()
            || matches!(c, '"' | '`')
            || c == ':' && (text[at..].starts_with("://") || text[at..].starts_with(r":\/\/"))
    };
    text.char_indices().find(ends).map_or(text, |(at, _)| &text[..at])
}

/// `localhost:3000/@vite/client` and `C:/app/react@18` have a colon and an `@`, but no password.
fn is_port_or_path(before_colon: &str, after_colon: &str) -> bool {
    let first = after_colon.split(['/', '\\', '?', '\'', ',']).next().unwrap_or_default();
    if first.is_empty() {
        return before_colon.len() == 1;
    }
    !first.contains('@')
        && first.len() > 1
        && (first.parse::<u16>().is_ok() || is_placeholder(first))
}

/// People leave `@`, `/` and `#` in passwords unescaped, so the password ends at the first `@`
/// that surely has a host after it, or else at the last that may have.
fn password_len(text: &str) -> Option<usize> {
    let mut last = None;
    for (at, _) in text.match_indices('@') {
        let starts_scope = text[..at].ends_with('/');
        if starts_scope && last.is_some() {
            break;
        }
        let after = &text[at + 1..];
        let in_host = |c: char| c.is_ascii_alphanumeric() || ".-_:".contains(c);
        let (host, rest) = after.split_at(after.find(|c| !in_host(c)).unwrap_or(after.len()));
        let ends_authority = rest.is_empty() || rest.starts_with(['/', '?', ',', '\'']);
        if ends_authority && (host.contains(['.', ':']) || host == "localhost") {
            return Some(at);
        }
        if !starts_scope {
            last = Some(at);
        }
    }
    last
}

/// Group 1 is set when the name also has harmless uses, as in `?code=404`. Group 2 is the value.
pub(super) const PARAMETER: &str = concat!(
    r"(?:[?&#]|&amp;|\\u0026)(?i-u:",
    r"[a-z0-9_.-]{0,40}(?:token|secret|password|passwd|pwd|api[_-]?key|access[_-]?key|signature|credential)",
    r"|((?:[a-z0-9]{1,20}[_-]){0,3}(?:key|sig|code|auth|pass|jwt|hmac|session|sessionid|session_id|sid|ticket|bypass))",
    r#")=([^ \t\r\n&#"'`<>\\)]+)"#,
);

pub(super) fn parameter(_: &str, captures: &Captures) -> Option<Range<usize>> {
    let found = captures.get(2)?;
    let value = found.as_str().trim_end_matches(['.', ',', ';', ':']);
    let is_secret = match captures.get(1) {
        Some(_) => is_opaque(value, 12),
        None => {
            !is_placeholder(value)
                && !["undefined", "null", "None", "true", "false"].contains(&value)
        }
    };
    is_secret.then(|| found.start()..found.start() + value.len())
}
