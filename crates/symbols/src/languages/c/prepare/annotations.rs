//! Drops the macros that annotate declarations, such as `API int f()` and `int x GUARDED_BY(mu)`,
//! and ends those that head a test case, so that its body parses as a block.

use super::tokens::{Token, is_word};
use crate::languages::c::entries::is_test_macro;

const SCOPE_KEYWORDS: [&str; 5] = ["namespace", "class", "struct", "union", "extern"];
const FUNCTION_ENDINGS: [&str; 4] = [")", "const", "override", "noexcept"];
const PRIMITIVES: [&str; 8] = ["void", "int", "char", "long", "bool", "float", "double", "*"];
/// Bounds the search for a closing parenthesis that may never come.
const MAX_ARGUMENT_TOKENS: usize = 200;

pub(super) fn drop_all(tokens: &mut [Token<'_>]) {
    let mut code: Vec<&mut Token<'_>> =
        tokens.iter_mut().filter(|token| !token.is_dropped && !token.is_directive()).collect();
    let texts: Vec<&str> = code.iter().map(|token| token.text).collect();
    let mut declaration = Declaration::default();
    // The braces that are open inside a body or an initializer, where macros are expressions.
    let mut body_depth = 0_usize;
    let mut position = 0;
    while let Some(&text) = texts.get(position) {
        let mut end = position + 1;
        match text {
            "{" if body_depth > 0 || !declaration.opens_scope() => body_depth += 1,
            "}" if body_depth > 0 => body_depth -= 1,
            _ if body_depth > 0 => {}
            // Qt's labels: `public slots:` keeps its colon, and `signals:` does not.
            "slots" | "signals" if texts.get(end) == Some(&":") => {
                end += usize::from(declaration.words.is_empty());
                code[position..end].iter_mut().for_each(|token| token.is_dropped = true);
            }
            _ if declaration.is_in_head() && (is_macro_name(text) || text == "Test") => {
                end += arguments_length(&texts[end..]);
                let has_arguments = end > position + 1;
                if has_arguments && declaration.words.is_empty() && heads_test(text, &texts[end..])
                {
                    code[end - 1].gains_semicolon = true;
                } else if text != "Test" && declaration.is_annotated(has_arguments, &texts[end..]) {
                    code[position..end].iter_mut().for_each(|token| token.is_dropped = true);
                } else {
                    texts[position..end].iter().for_each(|text| declaration.push(text));
                }
            }
            _ => declaration.push(text),
        }
        if matches!(text, ";" | "{" | "}") || text == ":" && declaration.is_access_label() {
            declaration = Declaration::default();
        }
        position = end;
    }
}

/// What has been read of the current declaration.
#[derive(Default)]
struct Declaration<'s> {
    words: Vec<&'s str>,
    open_parentheses: usize,
    has_value: bool,
}

impl<'s> Declaration<'s> {
    fn push(&mut self, text: &'s str) {
        match text {
            "(" => self.open_parentheses += 1,
            ")" => self.open_parentheses = self.open_parentheses.saturating_sub(1),
            "=" if self.open_parentheses == 0 && self.words.first() != Some(&"template") => {
                self.has_value |= !self.words.iter().rev().take(2).any(|word| *word == "operator");
            }
            _ => {}
        }
        self.words.push(text);
    }

    fn last(&self) -> &str {
        self.words.last().copied().unwrap_or_default()
    }

    fn is_in_head(&self) -> bool {
        self.open_parentheses == 0 && !self.has_value
    }

    fn is_access_label(&self) -> bool {
        matches!(self.words[..], ["public" | "protected" | "private", ..])
    }

    fn opens_scope(&self) -> bool {
        self.is_in_head()
            && !FUNCTION_ENDINGS.contains(&self.last())
            && self.words.iter().any(|word| SCOPE_KEYWORDS.contains(word))
    }

    /// Whether a macro that comes next, and is followed by `rest`, is neither a type nor a name.
    fn is_annotated(&self, has_arguments: bool, rest: &[&str]) -> bool {
        let (last, next) = (self.last(), rest.first().copied().unwrap_or(";"));
        let follows_name =
            matches!(self.words[..], [.., _, name] if is_word(name) && !PRIMITIVES.contains(&name));
        match last {
            "class" | "struct" | "union" => {
                is_word(next)
                    && next != "final"
                    && matches!(rest.get(1), Some(&("{" | ":" | "final" | "::")))
            }
            _ if FUNCTION_ENDINGS.contains(&last)
                && self.words.iter().rev().take(3).any(|word| *word == ")") =>
            {
                true
            }
            _ if has_arguments && follows_name && matches!(next, ";" | "=") => true,
            _ if PRIMITIVES.contains(&last) => is_word(next) && !is_macro_name(next),
            "" if has_arguments => starts_declaration(rest) || next == "}",
            "" | "static" | "extern" | "inline" | "virtual" | "friend" | ">" | "\"C\"" => {
                starts_declaration(rest)
            }
            _ => false,
        }
    }
}

/// Shorter names in capitals are more often types, such as `T` and `DB`.
fn is_macro_name(word: &str) -> bool {
    is_word(word) && word.len() > 2 && !word.contains(char::is_lowercase)
}

/// Whether `rest` has a type and a name of its own, so that what precedes it is not the type.
fn starts_declaration(rest: &[&str]) -> bool {
    let qualifiers = rest.iter().take_while(|word| matches!(**word, "const" | "volatile")).count();
    let mut rest = &rest[qualifiers..];
    while let [_, "::", inner @ ..] = rest {
        rest = inner;
    }
    match rest {
        [] | ["public" | "protected" | "private" | "namespace", ..] => true,
        [first, second, ..] if is_word(first) && *first != "operator" => {
            is_word(second) || matches!(*second, "*" | "&" | "<")
        }
        _ => false,
    }
}

fn heads_test(name: &str, rest: &[&str]) -> bool {
    rest.first() == Some(&"{") && is_test_macro(name)
}

/// The number of tokens in the parentheses that `rest` starts with, if it does.
fn arguments_length(rest: &[&str]) -> usize {
    let mut depth = 0;
    let closes = |text: &&str| {
        depth += i32::from(*text == "(") - i32::from(*text == ")");
        depth <= 0
    };
    let last = rest.iter().take(MAX_ARGUMENT_TOKENS).position(closes);
    last.filter(|&last| last > 0).map_or(0, |last| last + 1)
}
