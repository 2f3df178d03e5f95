//! Reads stack traces as people paste them.
//!
//! `wrapping` takes off whatever a log, a terminal or a chat put around the lines. Each module of
//! `formats` then finds its own traces in them, and one is chosen and cut to size. No I/O is done.

mod formats;
mod limits;
mod line;
mod message;
mod pattern;
mod search;
mod wrapping;

use changegraph_domain::Failure;

/// Of a longer text, [`parse`] reads only this much, from the end.
pub const MAX_INPUT_BYTES: usize = 64 << 20;

/// In bytes. A longer text is a log, most of which says nothing of the failure.
const LONGEST_DESCRIPTION: usize = 2000;

/// Finds the failure in a trace, or in a log or a message that holds one.
///
/// Of several traces it takes the last complete one, which has both frames and a type or a
/// message; failing that, the last one. In text of no known form, each line that names a file and a
/// line is a frame. Text with no stack gives its likeliest message, and blank text gives
/// no exception. At most 20 exceptions of 250 frames each are kept.
pub fn parse(text: &str) -> Failure {
    read(text, true)
}

fn read(text: &str, reads_loosely: bool) -> Failure {
    let text = &text[text.ceil_char_boundary(text.len().saturating_sub(MAX_INPUT_BYTES))..];
    let mut failure = search::from_end(text, reads_loosely);
    formats::templates::add_frames(&mut failure.exceptions, text);
    limits::apply(&mut failure.exceptions);
    failure
}

/// As [`parse`], with what someone says of the failure. Either text may be the one that has the stack.
///
/// The `trace` stands in for a missing description if it has no stack, and is short enough to be one.
pub fn read_symptom(trace: Option<&str>, description: Option<&str>) -> Failure {
    let [trace, description] =
        [trace, description].map(|text| text.map(str::trim).filter(|it| !it.is_empty()));
    let has_stack = |failure: &Failure| failure.frames().next().is_some();
    let of_trace = trace.map(parse).unwrap_or_default();
    // A sentence that names a place is no stack. The ranking finds that place among its words.
    let of_description =
        description.map(|text| read(text, text.contains('\n'))).unwrap_or_default();
    let description = description.map(str::to_owned).or_else(|| prose_of(trace?, &of_trace));
    let failure = match trace {
        Some(_) if has_stack(&of_trace) || !has_stack(&of_description) => of_trace,
        _ => of_description,
    };
    Failure { description: description.filter(|text| *text != failure.title()), ..failure }
}

/// A report that names one place, in no known form, is still mostly words.
fn prose_of(text: &str, failure: &Failure) -> Option<String> {
    let prose = match Vec::from_iter(failure.frames())[..] {
        _ if text.len() > LONGEST_DESCRIPTION => return None,
        [] => text.to_owned(),
        [only] if failure.is_order_guessed => {
            let path = only.filename.as_deref()?;
            Vec::from_iter(text.lines().filter(|line| !line.contains(path))).join("\n")
        }
        _ => return None,
    };
    (!prose.is_empty()).then_some(prose)
}
