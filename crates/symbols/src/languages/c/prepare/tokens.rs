//! Splits source into words, literals, punctuation and whole directives.

pub(super) struct Token<'s> {
    /// The white space and comments before it.
    pub space: &'s str,
    pub text: &'s str,
    pub is_dropped: bool,
    pub gains_semicolon: bool,
}

impl<'s> Token<'s> {
    /// The words of a directive, less its `#`. Empty for any other token.
    pub(super) fn directive(&self) -> impl Iterator<Item = &'s str> + use<'s> {
        texts(self.text.strip_prefix('#').unwrap_or_default())
    }

    pub(super) fn is_directive(&self) -> bool {
        self.text.starts_with('#')
    }

    pub(super) fn write(&self, out: &mut String) {
        if self.is_dropped {
            out.push(' ');
        } else if self.is_directive() {
            self.write_directive(out);
        } else {
            out.push_str(self.text);
            return out.extend(self.gains_semicolon.then_some(';'));
        }
        out.extend(self.text.matches('\n'));
    }

    /// The grammar keeps a macro's body as text, so it is given one spelling: on one line, with no
    /// comments and a space between tokens. The `(` of parameters must still touch the name.
    fn write_directive(&self, out: &mut String) {
        let is_macro = self.directive().next() == Some("define");
        for (position, (space, piece)) in pieces(self.text).enumerate() {
            if !space.is_empty() || is_macro && position > 3 {
                out.push(' ');
            }
            out.extend(piece.split("\\\n"));
        }
    }
}

pub(super) fn split(source: &str) -> Vec<Token<'_>> {
    let mut tokens: Vec<Token<'_>> = Vec::new();
    let (mut start, mut end) = (0, 0);
    for (space, text) in pieces(source) {
        let offset = end + space.len();
        end = offset + text.len();
        match tokens.last_mut() {
            Some(last) if last.is_directive() && !ends_line(space) => {
                last.text = &source[start..end]
            }
            _ => {
                start = offset;
                tokens.push(Token { space, text, is_dropped: false, gains_semicolon: false });
            }
        }
    }
    tokens
}

pub(crate) fn texts(code: &str) -> impl Iterator<Item = &str> {
    pieces(code).map(|(_, piece)| piece)
}

pub(crate) fn is_word(text: &str) -> bool {
    text.starts_with(|first: char| first.is_alphabetic() || first == '_') && !text.ends_with('"')
}

/// Each token, with the space before it.
fn pieces(mut rest: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (space, code) = rest.split_at(gaps(rest).map(str::len).sum());
        let (piece, after) = code.split_at(token_length(code)?);
        rest = after;
        Some((space, piece))
    })
}

/// The comments, continued line ends and white space characters that `rest` starts with.
fn gaps(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let length = match rest.as_bytes() {
            [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
            [b'/', b'*', ..] => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
            [b'\\', b'\n', ..] => 2,
            [first, ..] if first.is_ascii_whitespace() => 1,
            _ => return None,
        };
        let (gap, after) = rest.split_at(length);
        rest = after;
        Some(gap)
    })
}

fn ends_line(space: &str) -> bool {
    gaps(space).any(|gap| gap == "\n")
}

fn token_length(code: &str) -> Option<usize> {
    let first = code.chars().next()?;
    // A number may hold digit separators, which open no character literal.
    let is_part = |c: char| c.is_alphanumeric() || c == '_' || first.is_ascii_digit() && c == '\'';
    let word = code.find(|c| !is_part(c)).unwrap_or(code.len());
    let is_raw_prefix = matches!(&code[..word], "R" | "LR" | "uR" | "UR" | "u8R");
    Some(match first {
        '"' | '\'' => quoted_length(code, first),
        _ if is_raw_prefix => word + raw_string_length(&code[word..]).unwrap_or(0),
        _ if word > 0 => word,
        _ if ["::", "->", "##", "++", "--", "&&"].iter().any(|pair| code.starts_with(pair)) => 2,
        _ if code.starts_with("...") => 3,
        _ => first.len_utf8(),
    })
}

/// An unclosed quote, as in the prose of an `#error`, ends with its line.
fn quoted_length(code: &str, quote: char) -> usize {
    let mut characters = code.char_indices().skip(1);
    while let Some((offset, character)) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            '\n' => return offset,
            _ if character == quote => return offset + 1,
            _ => {}
        }
    }
    code.len()
}

fn raw_string_length(code: &str) -> Option<usize> {
    let delimiter = code.strip_prefix('"')?.split_once('(')?.0;
    let closer = format!("){delimiter}\"");
    Some(code.find(&closer).map_or(code.len(), |end| end + closer.len()))
}
