//! Strips what a log puts at the start of each line.

use crate::pattern::{group, regex};

const MAX_FIELDS: usize = 16;
const MAX_LEARNED_BYTES: usize = 200;

/// Each field takes one space with it, so that the trace's own indentation survives.
pub(super) fn strip_known(mut line: &str) -> &str {
    let field = regex!(
        r"^[ \t]*(?:(?:",
        // A timestamp, which `gh run view --log` puts after the job and the step.
        r"(?:[^\t]+\t[^\t]+\t)?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?",
        r"(?:Z| ?[+-]\d\d:?\d\d| UTC)?(?::| -)?|\d\d:\d\d:\d\d(?:[.,]\d+)?",
        // syslog and Heroku.
        r"|[A-Z][a-z][a-z] +\d+ \d\d:\d\d:[\d.]+ \S+ [^\s:]+:|(?:[\w.-]+ )?[a-z][\w./-]*\[[\w.]+\]:",
        // CloudWatch's streams, and Lambda's request id.
        r"|\S+[/\]][0-9a-f]{32}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
        // A level, with the logger's name where a dash closes it.
        r"|(?:[a-z]+\.)?(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|SEVERE|CRITICAL|FATAL)",
        r"(?::| +-- \w*:| -| +(?:\[[^\]]*\] +)?[\w.$]+ +-)?",
        r"|[\w.]+ - (?:DEBUG|INFO|WARNING|ERROR|CRITICAL) -",
        // logcat.
        r"|\d\d-\d\d [\d:.]{12}(?: +\d+ +\d+ [VDIWEF] [\w.]+ *:)?",
        // Bracketed tags, Ruby's logger, container runtimes and Android.
        r"|(?:[DIWEF], )?\[[^\[\]]*\]|std(?:out|err) [FP]|[VDIWEF]/[\w.]+ *(?:\( *\d+\))?:|flutter:",
        // Docker Compose, the margin of Python's exception groups, quoting, Valgrind and gdb.
        r"|(?:[\w.-]+ *)?\||>+|==\d+==|\(gdb\)",
        r")(?:[ \t]|$)|##\[error\])",
    );
    for _ in 0..MAX_FIELDS {
        match field.find(line) {
            Some(found) if !only_looks_like_tag(found.as_str()) => line = &line[found.end()..],
            _ => break,
        }
    }
    line
}

/// Laravel's link to a cause, or a list of frames.
fn only_looks_like_tag(field: &str) -> bool {
    field.contains("[previous exception]")
        || (field.contains(',') && regex!(r"\.\w+:\d+.*,.*\.\w+:\d").is_match(field))
}

/// Strips a prefix of a form that is not known, by seeing what stands before an indented frame.
pub(super) fn strip_learned(text: &str) -> Option<String> {
    let prefix = text.lines().rev().find_map(before_frame)?;
    // On one line alone, it is the start of a trace that lost its line breaks.
    text.lines().filter(|line| strip_alike(line, prefix).is_some()).nth(1)?;
    let lines = text.lines().map(|line| strip_alike(line, prefix).map_or(line, strip_known));
    Some(lines.flat_map(|line| [line, "\n"]).collect())
}

fn before_frame(line: &str) -> Option<&str> {
    if !["  at ", "\tat ", "  File \"", "\tfrom ", ".go:"].iter().any(|it| line.contains(it)) {
        return None;
    }
    let framed = regex!(
        r"^(\s*\S.*?)(?: \s+(?:at \S.*(?:\)|[: ]\d+)$|from \S+:\d+:in |",
        r#"File ".+", line \d)| \t\S+\.go:\d)"#,
    );
    Some(group(&framed.captures(line)?, 1)).filter(|it| it.len() <= MAX_LEARNED_BYTES)
}

/// Any number in the line may stand for a number in the prefix, as clocks and counters move on.
fn strip_alike<'a>(mut line: &'a str, mut prefix: &str) -> Option<&'a str> {
    let is_digit = |it: char| it.is_ascii_digit();
    while let Some(next) = prefix.chars().next() {
        (line, prefix) = if is_digit(next) && line.starts_with(is_digit) {
            (line.trim_start_matches(is_digit), prefix.trim_start_matches(is_digit))
        } else {
            (line.strip_prefix(next)?, &prefix[next.len_utf8()..])
        };
    }
    line.strip_prefix(' ').or(line.is_empty().then_some(line))
}
