//! Reads stack traces as people paste them.
//!
//! `wrapping` takes off whatever a log, a terminal or a chat put around the lines. Each module of
//! `formats` then finds its own traces in them, and one is chosen and cut to size. No I/O is done.

mod encoding;
mod formats;
mod limits;
mod line;
mod message;
mod pattern;
mod wrapping;

use changegraph_domain::Failure;

pub use crate::encoding::decode;
use crate::line::Line;

/// Of a longer text, [`parse`] reads only this much, from the end.
pub const MAX_INPUT_BYTES: usize = 64 << 20;

/// The trace wanted is the last, so a long log is read from its end, in growing windows.
const FIRST_WINDOW_BYTES: usize = 256 << 10;
const WINDOW_GROWTH: usize = 16;

/// Finds the failure in a trace, or in a log or a message that holds one.
///
/// Of several traces it takes the last complete one, which has both frames and a type or a
/// message; failing that, the last one. Text with no frames gives one exception with the likeliest
/// message, and blank text gives none. At most 20 exceptions of 250 frames each are kept.
pub fn parse(text: &str) -> Failure {
    let text = tail(text, MAX_INPUT_BYTES);
    let mut window = FIRST_WINDOW_BYTES;
    loop {
        let is_whole = window >= text.len();
        let plain = wrapping::remove(tail(text, window));
        let lines = Line::split(&plain);
        match formats::last_trace(&lines) {
            // A trace that starts early in a window may have begun before it.
            Some(trace) if is_whole || (trace.is_complete() && trace.start > lines.len() / 2) => {
                return limits::apply(trace.exceptions);
            }
            None if is_whole => return limits::apply(Vec::from_iter(message::best(&lines, text))),
            _ => window *= WINDOW_GROWTH,
        }
    }
}

fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}
