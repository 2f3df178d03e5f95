//! Keeps the part of a migration that runs on the way forward. The way back drops whatever that adds.

use std::ops::Range;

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
    let mut code = text.to_owned();
    ways_back(text).into_iter().for_each(|range| blank(&mut code, range));
    let noise = match name.ends_with(".sql") {
        // A function's body runs when it is called, and not in the migration.
        true => regex!(
            r"--.*|(?m:^#.*)|(?s:/\*.*?\*/)|'(?:\w\\'\w|[^'])*'",
            r"|(?is:\bas\s+\$\w*\$.*?\$\w*\$)",
        ),
        false => regex!(
            r#"(?m:(?:^|[ \t])(?:#|//|-- ).*)|(?s:(?:^|\s)/\*.*?\*/|<!--.*?-->|\A\s*""".*?""")"#
        ),
    };
    let ranges = Vec::from_iter(noise.find_iter(&code).map(|found| found.range()));
    ranges.into_iter().for_each(|range| blank(&mut code, range));
    code
}

fn ways_back(text: &str) -> Vec<Range<usize>> {
    let opening = regex!(
        r"(?im)(?<comment>--[ \t]*(?:\+goose|\+migrate|migrate:|#)?[ \t]*!?downs?(?: migration)?[ \t\r]*$",
        r"|---- create above / drop below ----)",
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
        in_string ^= (line.matches("\"\"\"").count() + line.matches('`').count()) % 2 == 1;
        goes_on
    });
    inside.map(|(_, line)| line.len()).sum()
}

fn blank(code: &mut String, range: Range<usize>) {
    let spaces = code[range.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' });
    code.replace_range(range, &String::from_iter(spaces));
}
