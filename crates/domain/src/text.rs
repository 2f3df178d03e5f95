//! Turns bytes into text: UTF-8, or UTF-16 behind a byte order mark. The mark is dropped.

use std::borrow::Cow;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} is not text in UTF-8, or in UTF-16 with a byte order mark")]
pub struct NotText {
    pub line: usize,
}

/// Refuses invalid bytes, and NUL, which binary files and UTF-16 without a mark have.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    let (text, has_errors) = decode_lossy(bytes);
    let invalid = has_errors.then(|| text.find(char::REPLACEMENT_CHARACTER)).flatten();
    match invalid.into_iter().chain(text.find('\0')).min() {
        Some(at) => Err(NotText { line: text[..at].matches('\n').count() + 1 }),
        None => Ok(text),
    }
}

/// Invalid bytes become U+FFFD. The flag says whether there were any.
pub fn decode_lossy(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    (text, has_errors)
}

/// Git's rule: a NUL near the start.
pub fn is_binary(text: &str) -> bool {
    text.as_bytes()[..text.len().min(8000)].contains(&0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(order).collect()
    }

    #[test]
    fn every_encoding_gives_the_same_text() {
        let text = "Error: café 🛒 \u{FFFD}\n";
        let marked = format!("\u{FEFF}{text}");
        let [little, big] = [u16::to_le_bytes, u16::to_be_bytes].map(|order| utf16(&marked, order));
        for bytes in [text.as_bytes(), marked.as_bytes(), &little, &big] {
            assert_eq!(decode(bytes).unwrap(), text);
        }
    }

    #[test]
    fn any_other_encoding_is_refused_with_its_line() {
        assert_eq!(decode(b"one\ncaf\xE9"), Err(NotText { line: 2 }));
        assert_eq!(decode(&utf16("no mark", u16::to_le_bytes)), Err(NotText { line: 1 }));
        assert_eq!(decode_lossy(b"caf\xE9"), ("caf\u{FFFD}".into(), true));
    }
}
