//! A secret that follows its name without an operator: in a sentence, or as a setter's argument.

use std::ops::Range;

use regex::Captures;

use super::shape::{is_opaque, is_reference};

pub(super) const HINTS: &[&str] = &["password", "secret", "token", "key"];

/// Group 1 is what joins name and value, group 2 the value.
pub(super) const NAME_THEN_VALUE: &str = concat!(
    r"(?i-u:password|secret|token|(?:api|access|secret)[ _]?key)",
    r#"(\(["']|(?: (?:is|was|to|provided))?:? ["'`]?)"#,
    r"([A-Za-z0-9+/_-]{16,}=*)",
);

/// With so little to go on, the value must be plainly random, and not an ID that evidence cites.
pub(super) fn value(_: &str, captures: &Captures) -> Option<Range<usize>> {
    let (joint, found) = (captures.get(1)?.as_str(), captures.get(2)?);
    let value = found.as_str();
    let is_labelled = joint.contains([':', '(']);
    let is_random = |part: &str| {
        let is_mixed = part.contains(char::is_uppercase) && part.contains(char::is_lowercase);
        let words = part.split(|c: char| c.is_ascii_digit());
        is_opaque(part, 16)
            && (is_mixed || is_labelled)
            && (words.count() > 2 || !part.contains(char::is_numeric))
    };
    let is_id = is_reference(value) || ["dpl_", "prj_"].iter().any(|id| value.starts_with(id));
    (!is_id && value.split(['/', '-', '_']).any(is_random)).then(|| found.range())
}
