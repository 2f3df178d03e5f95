//! uv, Poetry, PDM, Pipenv and pip.

mod import;
pub(crate) mod locks;

pub(crate) use import::Import;

/// PEP 503: case does not matter, and any run of `-`, `_` and `.` is one dash.
fn normalize(name: &str) -> String {
    let words: Vec<&str> = name.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect();
    words.join("-").to_ascii_lowercase()
}
