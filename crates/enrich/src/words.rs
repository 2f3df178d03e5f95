//! Splits prose and code into words.

const LONGEST_WORD: usize = 40;

/// Runs of letters, with `camelCase` and `HTTPServer` taken apart. Chinese and Japanese have no
/// spaces, so there each two neighbouring characters are a word.
pub(crate) fn words_of(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        loop {
            rest = &rest[rest.find(char::is_alphabetic)?..];
            let (word, consumed) = first_word(rest);
            rest = &rest[consumed..];
            if word.len() <= LONGEST_WORD && word.chars().nth(1).is_some() {
                return Some(word);
            }
        }
    })
}

/// Whether it is a letter of Chinese or Japanese.
pub(crate) fn is_unspaced(c: char) -> bool {
    c.is_alphabetic() && ('\u{2E80}'..'\u{A000}').contains(&c)
}

/// The word that `text` begins with, and how many bytes on the next one may begin.
fn first_word(text: &str) -> (&str, usize) {
    let end_of = |test: &dyn Fn(char) -> bool, from: usize| {
        text[from..].find(|c| !test(c)).map_or(text.len(), |length| from + length)
    };
    let mut letters = text.chars();
    if let Some(first) = letters.next().filter(|&c| is_unspaced(c)) {
        let second = letters.next().filter(|&c| is_unspaced(c)).map_or(0, char::len_utf8);
        return (&text[..first.len_utf8() + second], first.len_utf8());
    }
    let capitals = end_of(&|c| c.is_uppercase(), 0);
    let whole = end_of(&|c| c.is_alphabetic() && !c.is_uppercase() && !is_unspaced(c), capitals);
    let last_capital = text[..capitals].char_indices().next_back().map_or(0, |(at, _)| at);
    // `URLs` is one word, and `URLParser` two.
    let end = if last_capital > 0 && whole > capitals + 1 { last_capital } else { whole };
    (&text[..end], end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_split_as_code_and_each_script_write_them() {
        let words = Vec::from_iter(words_of("parseHTTPHeader(max_URLs2, é) Заказ 注文失敗"));
        assert_eq!(
            words,
            ["parse", "HTTP", "Header", "max", "URLs", "Заказ", "注文", "文失", "失敗"]
        );
    }
}
