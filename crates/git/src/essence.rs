//! Reduces each line of source to what a formatter would leave alone.
//!
//! It reads line by line with no grammar, which is quick enough for every version of a file.

use crate::lines::Rows;

const SLASH_COMMENTS: &[&str] = &[
    "c", "cc", "cjs", "cpp", "cs", "cts", "cxx", "go", "h", "hpp", "java", "js", "jsx", "kt",
    "kts", "mjs", "mts", "php", "rs", "scala", "swift", "ts", "tsx",
];
const HASH_COMMENTS: &[&str] = &["py", "pyi", "rb", "sh", "toml", "yaml", "yml"];
const READ_INDENTATION: &[&str] = &["py", "pyi", "yaml", "yml"];
const OPTIONAL_SEMICOLONS: &[&str] = &["cjs", "cts", "js", "jsx", "mjs", "mts", "ts", "tsx"];

pub(crate) fn of_lines(path: &str, lines: &Rows) -> Rows {
    let is_in =
        |extensions: &[&str]| path.rsplit_once('.').is_some_and(|(_, it)| extensions.contains(&it));
    let mut reader =
        Reader { slashes: is_in(SLASH_COMMENTS), hashes: is_in(HASH_COMMENTS), in_comment: false };
    let (keeps_indentation, drops_semicolons) =
        (is_in(READ_INDENTATION), is_in(OPTIONAL_SEMICOLONS));
    let (mut keys, mut code) = (Rows::default(), String::new());
    for line in lines.all() {
        code.clear();
        reader.read(line, &mut code);
        if drops_semicolons && code.ends_with([';', ',']) {
            code.pop();
        }
        if keeps_indentation && !code.is_empty() {
            code.insert_str(0, &line[..line.len() - line.trim_start().len()]);
        }
        keys.push(&code);
    }
    keys
}

/// Several lines as one, without the commas that come and go with wrapping.
pub(crate) fn unwrapped<'a>(mut code: impl Iterator<Item = &'a str>) -> String {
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
