//! Regular expressions that cost nothing until a line needs them.

use regex::{Captures, Regex};

/// A `&'static Regex`, compiled on first use, in which `\w` and `\d` are ASCII.
macro_rules! regex {
    ($($part:expr),+ $(,)?) => {{
        static REGEX: std::sync::LazyLock<::regex::Regex> =
            std::sync::LazyLock::new(|| $crate::pattern::compile(concat!($($part),+)));
        &*REGEX
    }};
}
pub(crate) use regex;

/// The Unicode classes would take longer to compile than a trace takes to read.
pub(crate) fn compile(pattern: &str) -> Regex {
    let pattern = pattern.replace(r"\w", "[[:word:]]").replace(r"\d", "[0-9]");
    Regex::new(&pattern).expect("the pattern is valid")
}

/// The text of a group, which is empty if the group took no part in the match.
pub(crate) fn group<'a>(captures: &Captures<'a>, index: usize) -> &'a str {
    captures.get(index).map_or("", |it| it.as_str())
}
