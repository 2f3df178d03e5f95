//! Keeps the part of a migration that runs on the way forward. The way back drops whatever that adds.

use std::ops::Range;

use regex::{Captures, Regex};

use super::until_closed;
use crate::pattern::regex;

/// `text`, with spaces in place of its comments and its way back. Every line stays in its place.
pub(super) fn code(path: &str, text: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
    let is_flyway_undo = name.starts_with('u') && name[1..].starts_with(|c: char| c.is_numeric());
    let is_undo = |word: &str| ["down", "undo", "rollback", "revert", "downgrade"].contains(&word);
    let is_flyway = name.starts_with('v') && name.contains("__");
    let ends_in_undo = !is_flyway && name.rsplit(['.', '_', '-']).nth(1).is_some_and(is_undo);
    if is_flyway_undo || (name.ends_with(".sql") && (ends_in_undo || path.split('/').any(is_undo)))
    {
        return String::new();
    }
    // Django runs a squashed migration only on a database that has had none of its parts.
    if text.contains("replaces = [") {
        return String::new();
    }
    match name.rsplit('.').next() {
        Some("sql") => of_sql(text),
        // Liquibase's JSON reads as its YAML does, once its keys have no quotes.
        Some("json") if text.contains("databaseChangeLog") => {
            of_program(&regex!(r#""(\w+)":"#).replace_all(text, "  $1:"))
        }
        Some("json") => String::new(),
        _ => of_program(text),
    }
}

fn of_sql(text: &str) -> String {
    let mut code = text.to_owned();
    ways_back(text).into_iter().for_each(|range| blank(&mut code, range));
    let noise = regex!(
        r#"(?<name>"[^"\n]*")|--.*|(?m:^#.*)|(?s:/\*.*?\*/)"#,
        r"|(?<statement>'\s*(?i:alter|drop)\s+(?i:table)\s(?:''|[^'])*')|'(?:\w\\'\w|[^'])*'",
        // A function's body runs when it is called, and not in the migration.
        r"|(?is:(?:\b(?:as|is)\s+|[=,(]\s*)\$\w*\$.*?\$\w*\$)",
    );
    let runs_strings = regex!(r"(?i)\bexec(?:ute)?\b").is_match(text);
    blank_matches(&mut code, noise, |found| {
        found.name("name").is_none() && !(runs_strings && found.name("statement").is_some())
    });
    let routine = regex!(
        r"(?ims)\bcreate\s+(?:\S+\s+){0,2}?(?:proc|procedure|function|trigger)\s+\W*([\w.]+)",
        r"[^;]*?\bbegin\b.*?\bend\s*(?:;|//|\$\$|$)",
    );
    let calls = regex!(r"(?i)\b(?:call|exec)\s+\W*([\w.]+)");
    blank_matches(&mut code, routine, |found| {
        calls.captures_iter(text).all(|it| it[1] != found[1])
    });
    code
}

fn of_program(text: &str) -> String {
    let mut code = text.to_owned();
    // These go first, as their quotes and their indentation would hide where a way back ends.
    blank_matches(&mut code, regex!(r#"(?m)^[ \t]*(?:#|//).*|[ \t]# [^"\n]*$"#), |_| true);
    for range in ways_back(&code) {
        blank(&mut code, range);
    }
    let noise = regex!(
        r#"(?m:(?:^|[ \t])(?:#|//|-- ).*)|(?s:(?:^|\s)/\*.*?\*/|<!--.*?-->|\A\s*""".*?""")"#,
        // Text for people may begin as a statement does.
        r"|\b(?:\w*comment|verbose_name\w*|help_text|description|remarks|print|puts|say|log|info|warn)",
        r#"(?: *(?:=>?|:) *|\(| )(?:"[^"\n]*"|'[^'\n]*')|(?s:\bchoices=\[.*?\])"#,
    );
    blank_matches(&mut code, noise, |_| true);
    code
}

/// The blocks of a Rails migration that run backwards, each with its offset.
pub(super) fn reverted_blocks(text: &str) -> impl Iterator<Item = (usize, &str)> {
    regex!(r"(?m)^[ \t]*revert do\b").find_iter(text).map(|opening| {
        let rest = &text[opening.end()..];
        (opening.end(), &rest[..block_length(opening.as_str(), rest)])
    })
}

fn ways_back(text: &str) -> Vec<Range<usize>> {
    let opening = regex!(
        r"(?im)(?<comment>--[ \t]*(?:\+goose|\+migrate|migrate:|#)?[ \t]*!?downs?(?: migration| transaction:\w+)?[ \t\r]*$",
        r"|-- ?//@undo|---- create above / drop below ----)",
        r"|(?<list>\b(?:state_operations|reverse_sql)\s*=\s*)",
        r"|(?<tag><rollback>)",
        r"|^[ \t]*(?:(?:export|public|protected|override|static|async|const|def|function|func|fun|void)\s+)*",
        r"(?:[\w.]+\.)?(?:down|(?-i:down[A-Z0-9]\w*)|downgrade\w*|backwards?\w*|reverse\w*|revert\w*|rollback)",
        r"\b[ \t]*(?:[(:={]|do\b|\r?$)",
    );
    let ranges = opening.captures_iter(text).filter_map(|found| {
        let whole = found.get(0)?;
        let rest = &text[whole.end()..];
        let length = match ["comment", "list", "tag"].map(|group| found.name(group).is_some()) {
            [true, ..] => {
                let up =
                    regex!(r"(?im)--[ \t]*(?:\+goose|\+migrate|migrate:)[ \t]*up\b").find(rest);
                up.map_or(rest.len(), |up| up.start())
            }
            [_, true, _] => argument_length(rest),
            [.., true] => rest.find("</rollback>").unwrap_or(rest.len()),
            _ => block_length(whole.as_str(), rest),
        };
        Some(whole.start()..whole.end() + length)
    });
    // Django's `RunSQL(forward, back)`.
    let second_arguments = text.match_indices("RunSQL(").map(|(at, call)| {
        let start = at + call.len();
        let first = argument_length(&text[start..]);
        let is_named =
            text[start + first..].trim_start_matches([',', ' ', '\n']).starts_with("sql");
        let end = if is_named { first } else { until_closed(&text[start..]).max(first) };
        start + first..start + end
    });
    ranges.chain(second_arguments).chain(definitions_of_ways_back(text)).collect()
}

/// The functions and constants that Django's `RunPython` and `RunSQL` are given for the way back.
fn definitions_of_ways_back(text: &str) -> impl Iterator<Item = Range<usize>> {
    let call = regex!(r"Run(?:Python|SQL)\(\s*(?:\w+=)?(\w+),\s*(?:reverse_\w+=)?(\w+)");
    let named = call.captures_iter(text).filter(|found| found[1] != found[2]);
    named.filter_map(|found| {
        let openings = [format!("\ndef {}(", &found[2]), format!("\n{} =", &found[2])];
        let start = openings.iter().find_map(|opening| text.find(opening))? + 1;
        Some(start..start + block_length("", &text[start..]))
    })
}

/// Up to the comma or the bracket that ends an argument.
fn argument_length(text: &str) -> usize {
    let (mut depth, mut quote) = (0, None);
    let ends = |c: char| {
        match quote {
            Some(open) if open == c => quote = None,
            Some(_) => {}
            None if c == '"' || c == '\'' => quote = Some(c),
            None => depth += i32::from("([".contains(c)) - i32::from(")]".contains(c)),
        }
        quote.is_none() && (depth < 0 || (depth == 0 && c == ','))
    };
    text.find(ends).unwrap_or(text.len())
}

/// Up to the next line of code that is indented no deeper than the line that opens the block.
fn block_length(opening: &str, rest: &str) -> usize {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut in_string = false;
    let mut lines = rest.split_inclusive('\n').enumerate();
    let inside = lines.by_ref().take_while(|&(index, line)| {
        let goes_on = index == 0
            || in_string
            || indent(line) > indent(opening)
            || line.trim().is_empty()
            || line.trim_start().starts_with(['{', ')']);
        in_string ^= (line.matches(['"', '`']).count() - line.matches("\\\"").count()) % 2 == 1;
        goes_on
    });
    inside.map(|(_, line)| line.len()).sum()
}

fn blank_matches(code: &mut String, pattern: &Regex, is_noise: impl Fn(&Captures<'_>) -> bool) {
    let noise = pattern.captures_iter(code).filter(is_noise);
    for range in Vec::from_iter(noise.map(|found| found.get_match().range())) {
        blank(code, range);
    }
}

fn blank(code: &mut String, range: Range<usize>) {
    let spaces = code[range.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' });
    code.replace_range(range, &String::from_iter(spaces));
}
