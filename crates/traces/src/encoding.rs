//! Turns a file's bytes into text.

const SNIFFED_BYTES: usize = 4096;

/// Reads UTF-8, or UTF-16 in either byte order, with or without a byte order mark.
/// The mark is dropped, and what is invalid becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> String {
    let mut text = match bytes {
        [0xFF, 0xFE, ..] => utf16(bytes, u16::from_le_bytes),
        [0xFE, 0xFF, ..] => utf16(bytes, u16::from_be_bytes),
        _ if has_high_bytes_at(1, bytes) => utf16(bytes, u16::from_le_bytes),
        _ if has_high_bytes_at(0, bytes) => utf16(bytes, u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    text.drain(..text.len() - text.trim_start_matches('\u{FEFF}').len());
    text
}

/// A trace is largely ASCII, which in UTF-16 has a zero at the same place in each pair.
fn has_high_bytes_at(place: usize, bytes: &[u8]) -> bool {
    let (pairs, _) = bytes[..bytes.len().min(SNIFFED_BYTES)].as_chunks::<2>();
    let ascii = pairs.iter().filter(|pair| pair[place] == 0 && pair[1 - place] != 0).count();
    ascii * 4 > pairs.len()
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let units = bytes.as_chunks().0.iter().copied().map(unit);
    char::decode_utf16(units).map(|it| it.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}
