//! Decides whether bytes are source code, and decodes them.

use crate::tree::{MAX_FILE_BYTES, Skip};

/// As much of a file as git reads to call it binary.
const BINARY_PROBE_BYTES: usize = 8000;
/// No one writes a line this long.
const MINIFIED_LINE_BYTES: usize = 2000;
/// Statements, on such lines, that tell minified code from a long string or table.
const MINIFIED_STATEMENTS: usize = 40;

pub(crate) fn decode(bytes: Vec<u8>) -> Result<String, Skip> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(Skip::TooLarge);
    }
    let mut text = match bytes.as_slice() {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        // Latin-1 keeps distinct bytes distinct, which a lossy decoding would not.
        _ => String::from_utf8(bytes).unwrap_or_else(|error| {
            error.as_bytes().iter().map(|&byte| char::from(byte)).collect()
        }),
    };
    if text.as_bytes()[..text.len().min(BINARY_PROBE_BYTES)].contains(&0) {
        return Err(Skip::Binary);
    }
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    if text.contains('\r') {
        text = text.replace("\r\n", "\n");
    }
    if is_minified(&text) { Err(Skip::Minified) } else { Ok(text) }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Skip> {
    let units = bytes.as_chunks().0.iter().map(|&pair| unit(pair));
    char::decode_utf16(units).collect::<Result<_, _>>().map_err(|_| Skip::Binary)
}

fn is_minified(text: &str) -> bool {
    let long_lines = || text.lines().filter(|line| line.len() > MINIFIED_LINE_BYTES);
    let statements = || long_lines().flat_map(|line| line.matches([';', '{'])).count();
    long_lines().map(str::len).sum::<usize>() > text.len() / 2
        && statements() >= MINIFIED_STATEMENTS
}
