//! Reduces each line of source to what a formatter would leave alone.
//!
//! It reads line by line with no grammar, which is quick enough for every version of a file.

use std::sync::LazyLock;

use regex::Regex;

use crate::lines::Rows;

const SLASH_COMMENTS: &[&str] = &[
    "c", "cc", "cjs", "cpp", "cs", "cts", "cxx", "go", "h", "hpp", "java", "js", "jsx", "kt",
    "kts", "mjs", "mts", "php", "rs", "scala", "swift", "ts", "tsx",
];
const HASH_COMMENTS: &[&str] = &["py", "pyi", "rb", "sh", "toml", "yaml", "yml"];
const READ_INDENTATION: &[&str] = &["py", "pyi", "yaml", "yml"];
const JAVASCRIPT: &[&str] = &["cjs", "cts", "js", "jsx", "mjs", "mts", "ts", "tsx"];

pub(crate) fn of_lines(path: &str, lines: &Rows) -> Rows {
    let is_in =
        |extensions: &[&str]| path.rsplit_once('.').is_some_and(|(_, it)| extensions.contains(&it));
    let mut reader =
        Reader { slashes: is_in(SLASH_COMMENTS), hashes: is_in(HASH_COMMENTS), in_comment: false };
    let mut nesting = is_in(READ_INDENTATION).then(Nesting::default);
    let is_javascript = is_in(JAVASCRIPT);
    let (mut keys, mut code) = (Rows::default(), String::new());
    for line in lines.all() {
        code.clear();
        reader.read(line, &mut code);
        if is_javascript {
            drop_optional_punctuation(&mut code);
        }
        if let Some(nesting) = nesting.as_mut().filter(|_| !code.is_empty()) {
            let level = nesting.level(line, &code);
            code.insert_str(0, &" ".repeat(level));
        }
        keys.push(&code);
    }
    keys
}

/// What JavaScript's formatters disagree on: a last `;` or `,`, `(a) =>`, and `"key":`.
fn drop_optional_punctuation(code: &mut String) {
    static OPTIONAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)\((\w+)\)(=>)|(^|[{,])"(\w+)"(:)"#).expect("the pattern is valid")
    });
    if code.ends_with([';', ',']) {
        code.pop();
    }
    if code.contains(")=>") || code.contains("\":") {
        *code = OPTIONAL.replace_all(code, "$1$2$3$4$5").into_owned();
    }
}

/// Counts indentation in levels, so that its width does not matter.
#[derive(Default)]
struct Nesting {
    widths: Vec<usize>,
    open_brackets: usize,
}

impl Nesting {
    /// 0 inside brackets, where indentation means nothing.
    fn level(&mut self, line: &str, code: &str) -> usize {
        let text = line.trim_start();
        let width = line.len() - text.len();
        // Brackets in a string of several lines are miscounted, so each outdent starts afresh.
        if self.widths.last().is_none_or(|&last| width <= last)
            && !text.starts_with([')', ']', '}'])
        {
            self.open_brackets = 0;
        }
        let is_continuation = self.open_brackets > 0;
        let outside_quotes = || code.split('"').step_by(2).flat_map(str::chars);
        let count = |brackets: &str| outside_quotes().filter(|&c| brackets.contains(c)).count();
        self.open_brackets = (self.open_brackets + count("([{")).saturating_sub(count(")]}"));
        if is_continuation {
            return 0;
        }
        self.widths.retain(|&outer| outer < width);
        self.widths.push(width);
        self.widths.len() - 1
    }
}

/// Whether two runs of lines differ only in where they break, and in the commas and the parentheses
/// that come and go with that.
pub(crate) fn is_rewrapped<'a, Code: Iterator<Item = &'a str> + Clone>(
    old: Code,
    new: Code,
) -> bool {
    let wrapping = old.clone().chain(new.clone()).filter(|line| line.ends_with('(')).count();
    let (old, new) = (unwrapped(old), unwrapped(new));
    let bare = |code: &str| code.replace(['(', ')'], "");
    old == new
        || ((1..=2 * wrapping).contains(&old.len().abs_diff(new.len())) && bare(&old) == bare(&new))
}

fn unwrapped<'a>(mut code: impl Iterator<Item = &'a str>) -> String {
    let first = code.next();
    first.into_iter().chain(code.map(str::trim_start)).collect::<String>().replace([',', ';'], "")
}

struct Reader {
    slashes: bool,
    hashes: bool,
    in_comment: bool,
}

impl Reader {
    fn read(&mut self, line: &str, code: &mut String) {
        let mut quote = None;
        let mut chars = line.trim_start().chars().peekable();
        while let Some(c) = chars.next() {
            match (quote, c) {
                _ if self.in_comment => {
                    self.in_comment = !(c == '*' && chars.next_if_eq(&'/').is_some())
                }
                (_, '\\') => code.extend([c].into_iter().chain(chars.next())),
                (Some(open), _) if c == open => {
                    quote = None;
                    code.push(if c == '`' { c } else { '"' });
                }
                (Some(_), _) => code.push(c),
                (None, '"' | '\'' | '`') => {
                    quote = Some(c);
                    code.push(if c == '`' { c } else { '"' });
                }
                (None, '#') if self.hashes => break,
                (None, '/') if self.slashes && chars.peek() == Some(&'/') => break,
                // Further along a line, `/*` may be in a pattern, and would swallow the lines below.
                (None, '/')
                    if self.slashes && code.is_empty() && chars.next_if_eq(&'*').is_some() =>
                {
                    self.in_comment = true
                }
                _ if c.is_whitespace() => {}
                _ => code.push(c),
            }
        }
    }
}
