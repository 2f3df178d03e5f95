//! Puts back the line breaks of a trace in which they became spaces.

use regex::Regex;

use crate::formats::header;
use crate::pattern::regex;

/// What tools put in place of a line break, besides spaces.
const SEPARATORS: [char; 6] = [' ', '\t', '|', ';', '⏎', '↵'];

/// `None` unless the line has several frames, or a header and a frame.
pub(super) fn lines(line: &str) -> Option<String> {
    let pieces = Vec::from_iter(pieces_of(line)?.find_iter(line));
    let head = line[..pieces.first()?.start()].trim_matches(SEPARATORS);
    if pieces.len() == 1 && header::typed(head).is_none() {
        return None;
    }
    let (mut text, mut read, mut follows_python) = (String::new(), 0, false);
    for piece in pieces {
        push_between(&line[read..piece.start()], follows_python, &mut text);
        follows_python = piece.as_str().starts_with("File \"");
        text.extend(["  ", piece.as_str().trim_matches(SEPARATORS), "\n"]);
        read = piece.end();
    }
    push_between(&line[read..], follows_python, &mut text);
    Some(text.trim_end().to_owned())
}

/// Finds the parts of a line that had lines of their own. The cheap tests spare most lines the search.
fn pieces_of(line: &str) -> Option<&'static Regex> {
    let line = line.trim_start();
    let has_later = |sign: &str| line.rfind(sign).is_some_and(|at| at > 0);
    Some(if has_later("File \"") && line.contains("\", line ") {
        regex!(
            r#"File "[^"]+", line \d+(?:,? in [^\s|;]+)?|Traceback \(most recent call \w+\):"#,
            r"|During handling of the above [^:]+:|The above exception was the [^:]+:",
        )
    } else if line.contains("goroutine ") && line.contains(".go:") {
        regex!(r"goroutine \d+ \[[^\]]+\]:|\S+\.go:\d+(?: \+0x\w+)?")
    } else if line.contains("#0 ") && has_later("#1 ") {
        regex!(r"Stack trace:|\[stacktrace\]|#\d+ (?:\{main\}|(?:[^#]|#\D)*)")
    } else if line.matches(":in ").nth(1).is_some() {
        regex!(r"(?:from )?[^\s|;]+:\d+:in [`'][^']+'(?:: .*?\([A-Z][\w:]*\))?")
    } else if has_later(" at ") || has_later("\tat ") {
        regex!(
            r"\.\.\. \d+ (?:more|common frames omitted)|--- End of [\w ]+ ---|(?-u:\b)at (?:",
            r"(?:async |new )?[^\s(]+(?: \[as \w+\])? \((?:[^\s()]|\([\w-]+\))*(?::\d+|<anonymous>|index \d+)\)",
            r"|[^\s(]+\([^()]*\)(?: ~?\[[^\]]*\]| in .+?:line \d+)?|(?:async )?[^\s()]+:\d+:\d+)",
        )
    } else if line.matches('@').nth(1).is_some() {
        regex!(r"(?:[gs]et )?[^\s@]*@[^\s@]+(?: line \d+ > \w+)*:\d+:\d+")
    } else {
        return None;
    })
}

/// After a Python frame comes its source, and after the last of them the exception.
fn push_between(between: &str, follows_python: bool, text: &mut String) {
    let between = between.trim_matches(SEPARATORS);
    let header = regex!(r"(?:^|\s)(?:\w+\.)*(?:[A-Z]\w*[a-z][A-Z]\w*: |Exception: |\w*Error$)");
    let source_length = match follows_python {
        true => header.find(between).map_or(between.len(), |it| it.start()),
        false => 0,
    };
    let (source, rest) = between.split_at(source_length);
    // Only its indentation tells the JVM's suppressed exception from the causes that follow.
    let indent = if rest.starts_with("Suppressed: ") { "  " } else { "" };
    text.extend(["    ", source, "\n", indent, rest.trim_start(), "\n"]);
}
