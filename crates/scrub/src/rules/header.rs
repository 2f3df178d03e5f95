//! Credentials in HTTP headers, on the wire or in a dump of a request.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use regex::Captures;

use super::shape::{is_opaque, is_placeholder, is_words};

/// Group 1 is a list of parameters, as Digest and AWS send; group 2 is a single credential.
pub(super) const AUTHORIZATION: &str = concat!(
    r#"(?i-u:authorization)[\\"'\]]*[ \t]*(?:=>|[:=,])[ \t]*\[?b?[\\"'`]*"#,
    r"(?i-u:bearer|basic|token|bot|api-?key|key|digest|oauth|negotiate|ntlm|ssws|dsn|aws4-hmac-sha256) +",
    r#"(?:((?:[A-Za-z_]+=(?:\\?"[^" \r\n]*"|[A-Za-z0-9/;_-]+)(?:, ?)?){2,})|([^ \t\r\n"'`\\,;)]+))"#,
);

pub(super) fn authorization(_: &str, captures: &Captures) -> Option<Range<usize>> {
    const PROSE: &[&str] = &[
        "auth",
        "authentication",
        "header",
        "is",
        "null",
        "scheme",
        "token",
        "tokens",
        "undefined",
    ];
    let value = captures.get(1).or(captures.get(2))?;
    let is_prose = PROSE.iter().any(|word| value.as_str().eq_ignore_ascii_case(word));
    (!is_prose && !is_placeholder(value.as_str())).then(|| value.range())
}

pub(super) const BEARER: &str = r"(?i-u:bearer)(?: +|%20)([A-Za-z0-9._~+/|:-]*[A-Za-z0-9_~+/-]=*)";

pub(super) fn bearer(_: &str, captures: &Captures) -> Option<Range<usize>> {
    captures.get(1).filter(|token| is_opaque(token.as_str(), 6)).map(|token| token.range())
}

pub(super) const BASIC: &str = r"(?i-u:basic) +(([A-Za-z0-9+/]{8,})=*)";

/// "Basic" is a common word, so what follows it must decode to `user:password`.
pub(super) fn basic(_: &str, captures: &Captures) -> Option<Range<usize>> {
    let encoded = captures.get(2)?.as_str();
    let decoded = STANDARD_NO_PAD.decode(&encoded[..encoded.len() / 4 * 4]).ok()?;
    let is_login = decoded.contains(&b':') && decoded.iter().all(u8::is_ascii_graphic);
    captures.get(1).filter(|_| is_login).map(|login| login.range())
}

/// Group 1 is all the cookies; group 2 is the value of the first.
pub(super) const COOKIE: &str = concat!(
    r#"(?i-u:cookies?)[\\"'\]]*[ \t]*(?:=>|[:=,])[ \t]*\[?b?[\\"'`]*"#,
    r#"([A-Za-z0-9_.-]+=("[^" \r\n]+"|[^ \t\r\n"'`\\;]+)"#,
    r#"(?:; ?[A-Za-z0-9_.-]+(?:=(?:"[^" \r\n]+"|[^ \t\r\n"'`\\;]*))?)*)"#,
);

pub(super) fn cookie(text: &str, captures: &Captures) -> Option<Range<usize>> {
    let (cookies, first) = (captures.get(1)?, captures.get(2)?.as_str());
    let lead = &text[captures.get_match().start()..cookies.start()];
    // `set_cookie(cookie, secure=True)` passes arguments.
    let is_argument = lead.trim_end().ends_with(',')
        || is_words(first.trim_end_matches(')')) && first.ends_with(')');
    (!is_argument && !is_placeholder(first)).then(|| cookies.range())
}
