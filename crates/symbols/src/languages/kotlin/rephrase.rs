//! Rewords the valid Kotlin that the grammar misreads, keeping its meaning and its lines.
//!
//! | Written | Misread as | Reworded |
//! | --- | --- | --- |
//! | `object A { val b = 1 }` | an error that takes the rest of the file | `…= 1 ;}` |
//! | `get("/")` below a variable | that variable's getter | `;get("/")` |
//! | `@A(1)` on a top-level declaration | an expression | `final @A(1)` |
//! | `"$name"` | plain text | `"${name}"` |
//! | `field = x` below a property | an error | `= x` |

const DECLARERS: [&str; 8] =
    ["class", "interface", "object", "typealias", "fun", "val", "var", "init"];

/// Something that has been opened and not yet closed.
#[derive(Clone, Copy, PartialEq)]
enum Open {
    Brace { holds_declaration: bool },
    Parenthesis,
    String(&'static str),
}

struct Rewriter<'s> {
    source: &'s str,
    rest: &'s str,
    out: String,
    open: Vec<Open>,
    /// The last token of code.
    previous: &'s str,
    starts_line: bool,
    /// Where in `out` the annotations began whose top-level declaration is yet to come.
    annotations: Option<usize>,
}

pub(super) fn rephrase(source: &str) -> String {
    let mut rewriter = Rewriter {
        source,
        rest: source,
        out: String::with_capacity(source.len() + source.len() / 32),
        open: Vec::new(),
        previous: "",
        starts_line: true,
        annotations: None,
    };
    while !rewriter.rest.is_empty() {
        match rewriter.open.last() {
            Some(&Open::String(quote)) => rewriter.string(quote),
            _ => rewriter.code(),
        }
    }
    // The last declaration needs a line's end too.
    rewriter.out + "\n"
}

impl<'s> Rewriter<'s> {
    fn code(&mut self) {
        let token = self.take(token_length(self.rest));
        if token.trim().is_empty() || token.starts_with("//") || token.starts_with("/*") {
            self.starts_line |= token == "\n";
            self.out.push_str(token);
            return;
        }
        if self.open.is_empty() {
            self.top_level(token);
        }
        let reworded = match token {
            "}" if self.lacks_terminator() => ";}",
            "get" | "set" if self.starts_line && self.starts_call(token) => {
                if token == "get" {
                    ";get"
                } else {
                    ";set"
                }
            }
            "field" if self.starts_line && self.is_backing_field() => "",
            _ => token,
        };
        self.out.push_str(reworded);
        self.track(token);
        (self.previous, self.starts_line) = (token, false);
    }

    fn top_level(&mut self, token: &str) {
        match token {
            "@" if self.starts_line && !self.rest[word_length(self.rest)..].starts_with(':') => {
                self.annotations.get_or_insert(self.out.len());
            }
            "constructor" | "get" | "set" | "{" | "=" => self.annotations = None,
            _ if DECLARERS.contains(&token) => {
                if let Some(start) = self.annotations.take() {
                    self.out.insert_str(start, "final ");
                }
            }
            _ => {}
        }
    }

    fn track(&mut self, token: &str) {
        match (token, self.open.last_mut()) {
            ("{", _) => self.open.push(Open::Brace { holds_declaration: false }),
            ("(", _) => self.open.push(Open::Parenthesis),
            ("\"", _) => self.open.push(Open::String("\"")),
            ("\"\"\"", _) => self.open.push(Open::String("\"\"\"")),
            ("}" | ")", _) => drop(self.open.pop()),
            (_, Some(Open::Brace { holds_declaration })) => {
                *holds_declaration |= DECLARERS.contains(&token) && self.previous != ":";
            }
            _ => {}
        }
    }

    fn lacks_terminator(&self) -> bool {
        let in_template = matches!(self.open[..], [.., Open::String(_), _]);
        self.open.last() == Some(&Open::Brace { holds_declaration: true })
            && !(self.starts_line || in_template || self.previous == ";")
    }

    /// Whether the `get` or `set` just read is a statement that cannot be an accessor.
    fn starts_call(&self, token: &str) -> bool {
        let rest = self.rest.trim_start_matches(' ');
        let has_arguments = rest.starts_with("(\"")
            || token == "get" && rest.starts_with(['(', '{', '<']) && !rest.starts_with("()");
        has_arguments
            && self.open.last() == Some(&Open::Brace { holds_declaration: true })
            && !matches!(self.previous, "=" | ">" | "&" | "|" | ":" | "+" | "." | ";" | "else")
    }

    /// Whether the `field` just read follows a property's bare heading.
    fn is_backing_field(&self) -> bool {
        let read = &self.source[..self.source.len() - self.rest.len()];
        let above = read.rsplit('\n').nth(1).unwrap_or_default();
        self.rest.starts_with(" =")
            && above.split(' ').any(|word| word == "val")
            && !above.contains(['=', '{'])
    }

    fn string(&mut self, quote: &str) {
        let after_dollar = self.rest.strip_prefix('$').unwrap_or_default();
        let length = if self.rest.starts_with(quote) {
            self.open.pop();
            // A raw string may end in quotes of its own.
            if quote == "\"" {
                1
            } else {
                self.rest.len() - self.rest.trim_start_matches('"').len()
            }
        } else if after_dollar.starts_with('{') {
            self.open.push(Open::Brace { holds_declaration: false });
            2
        } else if after_dollar.starts_with(|first: char| first.is_alphabetic() || first == '_') {
            let name = &self.take(1 + word_length(after_dollar))[1..];
            return self.out.extend(["${", name, "}"]);
        } else {
            let is_escape = quote == "\"" && self.rest.starts_with('\\');
            self.rest.chars().take(1 + usize::from(is_escape)).map(char::len_utf8).sum()
        };
        let text = self.take(length);
        self.out.push_str(text);
    }

    fn take(&mut self, length: usize) -> &'s str {
        let (taken, rest) = self.rest.split_at_checked(length).unwrap_or((self.rest, ""));
        self.rest = rest;
        taken
    }
}

/// The length of the word, comment, character literal or sign that `code` starts with.
fn token_length(code: &str) -> usize {
    let through = |from: usize, end: char| Some(from + code.get(from..)?.find(end)? + 1);
    let length = match code.as_bytes() {
        [b'/', b'/', ..] => code.find('\n'),
        [b'/', b'*', ..] => block_comment_length(code),
        [b'"', b'"', b'"', ..] => Some(3),
        [b'\'', b'\\', ..] => through(3, '\''),
        [b'\'', ..] => through(1, '\''),
        [b'`', ..] => through(1, '`'),
        _ => code.chars().next().map(|first| word_length(code).max(first.len_utf8())),
    };
    length.unwrap_or(code.len())
}

/// Block comments nest.
fn block_comment_length(code: &str) -> Option<usize> {
    let (mut depth, mut length) = (1, 2);
    while depth > 0 {
        (depth, length) = match code.as_bytes().get(length..length + 2)? {
            b"/*" => (depth + 1, length + 2),
            b"*/" => (depth - 1, length + 2),
            _ => (depth, length + 1),
        };
    }
    Some(length)
}

fn word_length(code: &str) -> usize {
    code.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(code.len())
}
