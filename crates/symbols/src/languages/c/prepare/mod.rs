//! Rewrites what the grammars cannot read without a preprocessor. Every line keeps its number.

mod annotations;
mod conditionals;
mod tokens;

pub(super) use self::tokens::{is_word, texts};

pub(super) fn for_parsing(source: &str) -> String {
    let mut tokens = tokens::split(source);
    conditionals::drop_unparsable(&mut tokens);
    annotations::drop_all(&mut tokens);
    let mut text = String::with_capacity(source.len());
    let mut follows_directive = false;
    for token in &tokens {
        // The grammar would take a comment after a macro for part of its body.
        if std::mem::replace(&mut follows_directive, token.is_directive()) {
            text.extend(token.space.matches('\n'));
        } else {
            text.push_str(token.space);
        }
        token.write(&mut text);
    }
    text.push('\n');
    text
}
