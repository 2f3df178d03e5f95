//! Unfolds a trace that a logger escaped onto one line.

use regex::Captures;

use crate::pattern::{group, regex};

pub(super) fn text(line: &str) -> Option<String> {
    if !holds_trace(line) {
        return logfmt_message(line);
    }
    if line.contains("#012") {
        // rsyslog writes control characters in octal, and leaves backslashes alone.
        let controls = [("#012", "\n"), ("#011", "\t"), ("#015", "\r"), ("#033", "\x1b")];
        return Some(controls.iter().fold(line.to_owned(), |it, (code, to)| it.replace(code, to)));
    }
    let quoted = regex!(r#"(?:^\s*|=|": ?)"((?:[^"\\]|\\.)*)""#);
    let mut values = quoted.captures_iter(line).map(|it| group(&it, 1));
    Some(unescape(values.find(|value| holds_trace(value)).unwrap_or(line)))
}

/// `\n` is also found in source lines and Windows paths, so a frame has to follow it.
fn holds_trace(text: &str) -> bool {
    (text.contains(r"\n") || text.contains("#012"))
        && regex!(
            r"(?:\\n|#012)(?:[ |]|\\t|#011)*",
            r#"(?:at \S|File \\*"|File \S+:\d|from \S+:\d|#\d+ |goroutine \d|==\d+==|note: run with"#,
            r"|E   |❯ |stack: \|-|[^\s\\]+\.go:\d|(?:\[[^\]]*\] )*[^\s\\]+:\d+:in |[^\s\\]*(?:@|://)\S+:\d+:\d)",
            r#"|", line \d+(?:\\n|#012)"#,
        )
        .is_match(text)
}

fn logfmt_message(line: &str) -> Option<String> {
    if !line.contains("=\"") {
        return None;
    }
    let record = regex!(r#"^(?:\w+=(?:"[^"]*"|\S*) )+(?:msg|message|log)="((?:[^"\\]|\\.)*)""#);
    Some(unescape(group(&record.captures(line)?, 1)))
}

fn unescape(text: &str) -> String {
    let escape = regex!(r#"\\(u[[:xdigit:]]{4}|x[[:xdigit:]]{2}|[nrt"'/\\])"#);
    let meaning = |captures: &Captures<'_>| match group(captures, 1) {
        "n" | "r" => "\n".to_owned(),
        "t" => "\t".to_owned(),
        literal if literal.len() == 1 => literal.to_owned(),
        code => (u32::from_str_radix(&code[1..], 16).ok().and_then(char::from_u32))
            .unwrap_or(char::REPLACEMENT_CHARACTER)
            .to_string(),
    };
    escape.replace_all(text, meaning).into_owned()
}
