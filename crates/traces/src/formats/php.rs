//! PHP's uncaught exceptions, and those in Laravel's log.

use changegraph_domain::{Exception, Frame};

use super::{Trace, exception, frame, header, loose, present, stack};
use crate::line::Line;
use crate::pattern::{group, regex};

const MAX_LINES_TO_PLACE: usize = 4;

pub(super) fn traces(lines: &[Line<'_>]) -> Vec<Trace> {
    // Each trace comes with whether its causes follow it, as Laravel's do.
    let mut traces: Vec<(Trace, bool)> = Vec::new();
    for stack in stack::find(lines, read_frame, |_| false) {
        let above = stack.above(lines);
        let (title, header) =
            find_header(above).or_else(|| Some(("", spelled_out(above)?))).unwrap_or_default();
        let raised = with_calls(header, stack.frames);
        let is_previous = title.starts_with("[previous exception]");
        match traces.last_mut().filter(|_| is_previous || title.starts_with("Next ")) {
            Some((trace, causes_follow)) => {
                trace.push(raised, stack.end);
                *causes_follow = is_previous;
            }
            None => traces.push((Trace::new(stack.start, stack.end, raised), false)),
        }
    }
    let ordered = |(trace, causes_follow): (Trace, bool)| match causes_follow {
        true => trace.reversed(),
        false => trace,
    };
    traces.into_iter().map(ordered).collect()
}

/// PHP prints each place with the function that was called there. A frame wants the function
/// that holds the place, which is the one on the line of the caller.
fn with_calls(mut header: Exception, mut frames: Vec<Frame>) -> Exception {
    frames.append(&mut header.frames);
    let mut enclosing = None;
    for frame in &mut frames {
        std::mem::swap(&mut frame.function, &mut enclosing);
    }
    frames.retain(|frame| frame.filename.is_some());
    Exception { frames, ..header }
}

/// The header and its first line. A message of several lines parts the type from the place.
fn find_header<'a>(above: &[Line<'a>]) -> Option<(&'a str, Exception)> {
    let last = above.iter().rposition(|it| regex!(r" (?:in|at) .+:\d+\)?$").is_match(it.text))?;
    let opens = |it: &Line<'_>| regex!(r"Uncaught |^Next |\[object\] \(").is_match(it.text);
    let first = above[..=last].iter().rposition(opens).unwrap_or(last);
    let texts: Vec<_> = above[first..=last].iter().map(|line| line.text).collect();
    Some((texts[0], read_header(&texts.join("\n"))?))
}

/// A header that gives the place in any other way, as a warning, Drupal and Slim's page do.
fn spelled_out(above: &[Line<'_>]) -> Option<Exception> {
    let mut near = above.iter().enumerate().rev().take(MAX_LINES_TO_PLACE);
    let (index, place) =
        near.find_map(|(index, line)| Some((index, loose::place_in(line.text)?)))?;
    let field = above[..index].last().and_then(|line| line.text.strip_prefix("Message: "));
    let own = above[index].text;
    let message = field.unwrap_or(own.rsplit_once(" in ").map_or(own, |it| it.0));
    Some(Exception { frames: vec![Frame { function: None, ..place }], ..header::read(message) })
}

/// The exception, with the place at which it was thrown as its only frame.
pub(super) fn read_header(text: &str) -> Option<Exception> {
    let laravel =
        regex!(r"(?:^|\[object\] )\(([\w\\]+)\(code: [^)]*\): ((?s:.*)) at (.+):(\d+)\)$");
    let uncaught = regex!(r"(?:Uncaught |^Next |^)([\w\\]+)(?:: ((?s:.*)))? in (.+):(\d+)$");
    let it = laravel.captures(text).or_else(|| uncaught.captures(text))?;
    let frames = vec![frame(&single_backslashes(group(&it, 3)), group(&it, 4), "")];
    Some(Exception { frames, ..exception(&single_backslashes(group(&it, 1)), group(&it, 2)) })
}

fn read_frame(text: &str) -> Option<Frame> {
    let (_, call) = text.trim_start_matches("Trace: ").strip_prefix('#')?.split_once(' ')?;
    if call == "{main}" {
        return Some(Frame::default());
    }
    let it = regex!(r"^(?:(.+?)\((\d+)\)|\[internal function\]): ([^(]+)").captures(call)?;
    let place = frame(&single_backslashes(group(&it, 1)), group(&it, 2), "");
    Some(Frame { function: present(&single_backslashes(group(&it, 3))), ..place })
}

/// Laravel's log is JSON in which only the line breaks were unescaped.
fn single_backslashes(text: &str) -> String {
    text.replace(r"\\", r"\")
}
