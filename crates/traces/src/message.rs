//! Picks the message of a text that has no frames.

use changegraph_domain::Exception;

use crate::formats::{exception, header};
use crate::line::Line;
use crate::pattern::regex;

/// The last line that names an exception, else the last that tells of trouble, else the first.
/// The original text serves when all of it looked like wrapping.
pub(crate) fn best(lines: &[Line<'_>], original: &str) -> Option<Exception> {
    let trouble = regex!(
        r"(?i-u)error|exception|fail|fatal|panic|fault|cannot|unable|invalid|denied|refused|timed out"
    );
    let troubled = || lines.iter().rev().map(|line| line.text).filter(|it| trouble.is_match(it));
    troubled().find_map(header::typed).or_else(|| {
        let text = (troubled().next())
            .or_else(|| lines.first().map(|line| line.text))
            .or_else(|| original.trim_start_matches('\u{FEFF}').trim().lines().next())?;
        Some(exception("", text))
    })
}
