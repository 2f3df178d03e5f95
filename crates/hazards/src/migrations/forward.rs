//! Keeps the part of a migration that runs on the way forward. The way back drops whatever that adds.

use std::ops::Range;

use regex::{Captures, Match, Regex};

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
        r"|(?<string>'(?:\w\\'\w|[^'])*'|(?s:[=,(]\s*\$\w*\$.*?\$\w*\$))",
        // A function's body runs when it is called, and not in the migration.
        r"|(?is:\b(?:as|is)\s+\$\w*\$.*?\$\w*\$)",
    );
    let executions = regex!(r"(?i)\b(?:call|exec|execute)\b\s*(\S+)").captures_iter(text);
    let mut executed = Vec::from_iter(executions.map(|it| it[1].to_lowercase()));
    // That is how a trigger names its function.
    executed.retain(|it| it != "function" && it != "procedure");
    let is_executed = |string: Match<'_>| {
        let statement = regex!(r"(?i)^[^'$]*(?:'|\$\w*\$)\s*(?:alter|drop)\s+table\s");
        !executed.is_empty() && statement.is_match(string.as_str())
    };
    blank_matches(&mut code, noise, |found| {
        found.name("name").is_none() && !found.name("string").is_some_and(is_executed)
    });
    let routine = regex!(
        r"(?ims)\bcreate\s+(?:\S+\s+){0,2}?(?:proc|procedure|function|trigger)\s+(?:\S+\.)?\W*(\w+)",
        r"[^;]*?(?:^go\b|\bbegin\b.*?\bend\s*(?:;|//|\$\$|$))",
    );
    blank_matches(&mut code, routine, |found| {
        !executed.iter().any(|it| it.contains(&found[1].to_lowercase()))
    });
    code
}

/// Only those that are surely comments, and no part of a string.
pub(super) fn without_comments(text: &str) -> String {
    let mut code = text.to_owned();
    blank_matches(&mut code, regex!(r#"(?m)^[ \t]*(?:#|//).*|[ \t]# [^"\n]*$"#), |_| true);
    code
}

fn of_program(text: &str) -> String {
    // A comment's quotes and its indentation would hide where a way back ends.
    let mut code = without_comments(text);
    for range in ways_back(&code) {
        blank(&mut code, range);
    }
    let noise = regex!(
        r#"(?m:(?:^|[ \t])(?:#|//|-- ).*)|(?s:(?:^|\s)/\*.*?\*/|<!--.*?-->|\A\s*""".*?""")"#,
        // Text for people may begin as a statement does.
        r"|\b(?:(?:db_)?comment|verbose_name\w*|help_text|description|remarks|print|puts|say|log|info|warn)",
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
        r"|(?<list>\b(?:state_operations|reverse_sql|reverse_code)\s*=\s*)",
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
    let second_arguments = regex!(r"Run(?:SQL|Python)\(").find_iter(text).map(|call| {
        let start = call.end();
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
    let call = regex!(r"Run(?:Python|SQL)\(\s*(?:\w+=)?([\w.]+),\s*(?:reverse_\w+=)?(\w+)");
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
    let (mut in_string, mut is_verbatim) = (false, false);
    let mut lines = rest.split_inclusive('\n').enumerate();
    let inside = lines.by_ref().take_while(|&(index, line)| {
        let goes_on = index == 0
            || in_string
            || indent(line) > indent(opening)
            || line.trim().is_empty()
            || line.trim_start().starts_with(['{', ')']);
        // C# opens a string of several lines with `@"`, and closes it with `"`.
        is_verbatim = if in_string { is_verbatim } else { line.contains("@\"") };
        in_string ^= (line.matches(if is_verbatim { "\"" } else { "\"\"\"" }).count()
            + line.matches('`').count())
            % 2
            == 1;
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
