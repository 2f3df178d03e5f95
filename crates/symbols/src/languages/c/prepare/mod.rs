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
    for token in &tokens {
        text.push_str(token.space);
        token.write(&mut text);
    }
    text.push('\n');
    text
}
