//! The last reader, for forms that no other knows: lines that each name a file and a line in it.
//!
//! Nothing here says which end of the stack threw. The message is printed at that end, so its place
//! gives a first answer, and the ranking checks that against the code.

mod places;

use std::ops::Range;

use changegraph_domain::{Exception, Frame};

use self::places::Placed;
use super::{Trace, exception, header, python};
use crate::line::Line;
use crate::message::sounds_troubled;
use crate::pattern::{group, regex};

/// Between two frames there may be an excerpt of the source, and variables.
const MAX_GAP_LINES: usize = 30;
const MAX_LINES_TO_MESSAGE: usize = 12;
const MAX_MESSAGE_LINES: usize = 3;
const MOST_RUNS: usize = 5;

/// The last run of such lines that has an exception's type, else the last.
pub(crate) fn trace(lines: &[Line<'_>]) -> Option<Trace> {
    let lines = crashed_thread(lines).unwrap_or(lines);
    let is_typed = |trace: &Trace| trace.exceptions.iter().any(|it| it.kind.is_some());
    let last = last_run(lines)?;
    let mut start = last.start;
    let earlier = std::iter::from_fn(|| last_run(&lines[..start]).inspect(|it| start = it.start));
    if is_typed(&last) {
        Some(last)
    } else {
        earlier.take(MOST_RUNS - 1).find(is_typed).or(Some(last))
    }
}

/// Apple's crash reports list every thread, and mark one.
fn crashed_thread<'l, 'a>(lines: &'l [Line<'a>]) -> Option<&'l [Line<'a>]> {
    let start =
        lines.iter().rposition(|it| regex!(r"^(?:Thread \d+ )?Crashed:").is_match(it.text))?;
    let is_of_it = |line: &&Line<'_>| line.text.starts_with(|c: char| c.is_ascii_digit());
    let frames = lines[start + 1..].iter().take_while(is_of_it).count();
    (frames > 0).then(|| &lines[start..=start + frames])
}

/// The last place that a line names, in any form.
pub(super) fn place_in(text: &str) -> Option<Frame> {
    Placed::read(text)?.frames.pop()
}

fn last_run(lines: &[Line<'_>]) -> Option<Trace> {
    let mut placed: Vec<(usize, Placed<'_>)> = Vec::new();
    for (index, line) in lines.iter().enumerate().rev() {
        if placed.last().is_some_and(|(below, _)| below - index > MAX_GAP_LINES) {
            break;
        }
        // Lua's message has a place in front as a log's records do, but its frames follow.
        let heads_stack =
            placed.last().is_some_and(|(below, it)| below - index <= 2 && !it.is_labelled_text());
        let found = Placed::read(line.text).filter(|it| heads_stack || !it.is_log_record());
        placed.extend(found.map(|it| (index, it)));
    }
    placed.reverse();
    keep_one_stack(lines, &mut placed);
    let span = placed.first()?.0..placed.last()?.0 + 1;
    let at = message_line(lines, &span, &placed);
    // Where the error has its own place in front, as a logger puts it, so have other records.
    if placed.iter().any(|(index, it)| Some(*index) == at && it.is_labelled_text()) {
        placed.retain(|(index, it)| Some(*index) == at || !it.is_labelled_text());
    }
    let above = &lines[span.start.saturating_sub(MAX_LINES_TO_MESSAGE)..span.start];
    let stated = above.iter().rev().find_map(|line| stated_order(line.text));
    let is_newest_first = stated.unwrap_or(at.is_none_or(|at| 2 * at < span.start + span.end));

    let raised = at.map(|at| read_message(&lines[at..], span.start.saturating_sub(at)));
    let mut frames: Vec<Frame> = placed.into_iter().flat_map(|(_, it)| it.frames).collect();
    frames.dedup_by(|later, earlier| {
        (&later.filename, later.line) == (&earlier.filename, earlier.line)
    });
    if is_newest_first {
        frames.reverse();
    }
    let trace =
        Trace::new(span.start, span.end, Exception { frames, ..raised.unwrap_or_default() });
    Some(Trace { is_order_guessed: stated.is_none(), ..trace })
}

/// An exception's header among the places ends one stack or begins another.
fn keep_one_stack(lines: &[Line<'_>], placed: &mut Vec<(usize, Placed<'_>)>) {
    let is_header = |line: &Line<'_>| {
        !is_decoration(line.text) && read_typed(line.text).is_some_and(|it| it.message.is_some())
    };
    let gap_before = |at: usize| &lines[placed[at - 1].0 + 1..placed[at].0];
    let Some(at) = (1..placed.len()).rfind(|&at| gap_before(at).iter().any(is_header)) else {
        return;
    };
    let above = &lines[placed[0].0.saturating_sub(MAX_LINES_TO_MESSAGE)..placed[0].0];
    let has_title =
        |lines: &[Line<'_>]| lines.iter().any(|it| stated_order(it.text) == Some(false));
    // Python prints the root cause first.
    let is_cause = gap_before(at).iter().any(|line| python::is_link(line.text));
    let ends_stack = match has_title(above) {
        true => is_cause || !has_title(gap_before(at)),
        false => !above.iter().any(is_header) && 2 * at > placed.len(),
    };
    if ends_stack {
        placed.truncate(at);
    } else {
        placed.drain(..at);
    }
}

/// Whether a line is a frame and no more.
pub(crate) fn is_frame(text: &str) -> bool {
    Placed::read(text).is_some_and(|it| it.is_only_frame())
}

/// Whether the newest frame comes first, if a line says so.
pub(super) fn stated_order(text: &str) -> Option<bool> {
    let (_, order) = text.split_once("most recent call ")?;
    Some(order.starts_with("first"))
}

/// The line that tells most, and of those the nearest. With none that sounds troubled, a neighbour.
fn message_line(
    lines: &[Line<'_>],
    span: &Range<usize>,
    placed: &[(usize, Placed<'_>)],
) -> Option<usize> {
    let near = span.start.saturating_sub(MAX_LINES_TO_MESSAGE)
        ..lines.len().min(span.end + MAX_LINES_TO_MESSAGE);
    let candidates = near.filter_map(|index| {
        let text = lines[index].text;
        let own = placed.binary_search_by_key(&index, |it| it.0).ok().map(|at| &placed[at].1);
        let is_inside = span.contains(&index);
        let is_excluded = match own {
            Some(own) => own.is_only_frame(),
            None => is_inside || is_decoration(text),
        };
        let tells = match own.map_or(text, |it| &it.words) {
            _ if is_excluded => return None,
            words if read_typed(words).is_some() => 2,
            words => i32::from(sounds_troubled(words)),
        };
        let distance = if is_inside {
            0
        } else {
            index.abs_diff(span.start).min(index.abs_diff(span.end - 1))
        };
        // What follows a frame is often its source, and tells nothing unless it names a type.
        let is_below = index >= span.end;
        Some(((-tells, is_below && tells < 2, distance, index), index))
    });
    candidates.min().map(|(_, index)| index)
}

/// A box, a rule, a title, or a numbered line of source.
fn is_decoration(text: &str) -> bool {
    !text.contains(char::is_alphabetic)
        || text.starts_with(|c: char| ('\u{2500}'..='\u{27BF}').contains(&c) || c.is_ascii_digit())
        || stated_order(text).is_some()
}

fn read_typed(text: &str) -> Option<Exception> {
    let elixir = text.contains("** (").then(|| regex!(r"\*\* \(([\w.]+)\) ?(.*)").captures(text));
    match elixir.flatten() {
        Some(it) => Some(exception(group(&it, 1), group(&it, 2))),
        None => header::is_header(text).then(|| header::read(text)),
    }
}

/// `lines` begin with the message, and the first `room` of them are above the frames.
fn read_message(lines: &[Line<'_>], room: usize) -> Exception {
    let first = read_typed(lines[0].text).unwrap_or_else(|| exception("", lines[0].text));
    let rest = &lines[1..room.clamp(1, MAX_MESSAGE_LINES)];
    let length = rest.iter().take_while(|line| !is_decoration(line.text)).count();
    header::continued(first, &rest[..length])
}
