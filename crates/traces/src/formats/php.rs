//! PHP's uncaught exceptions, and those in Laravel's log.

use changegraph_domain::{Exception, Frame};

use super::{Trace, exception, frame, present, stack};
use crate::line::Line;
use crate::pattern::{group, regex};

pub(super) fn traces(lines: &[Line<'_>]) -> Vec<Trace> {
    // Each trace comes with whether its causes follow it, as Laravel's do.
    let mut traces: Vec<(Trace, bool)> = Vec::new();
    for stack in stack::find(lines, read_frame, |_| false) {
        let above = stack.above(lines);
        let found = above.iter().rev().find_map(|it| Some((it.text, read_header(it.text)?)));
        let (title, header) = found.unwrap_or_default();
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

/// The exception, with the place at which it was thrown as its only frame.
fn read_header(text: &str) -> Option<Exception> {
    let laravel = regex!(r"(?:^|\[object\] )\(([\w\\]+)\(code: [^)]*\): (.*) at (.+):(\d+)\)$");
    let uncaught = regex!(r"(?:Uncaught |^Next |^)([\w\\]+)(?:: (.*))? in (.+):(\d+)$");
    let it = laravel.captures(text).or_else(|| uncaught.captures(text))?;
    let frames = vec![frame(&single_backslashes(group(&it, 3)), group(&it, 4), "")];
    Some(Exception { frames, ..exception(&single_backslashes(group(&it, 1)), group(&it, 2)) })
}

fn read_frame(text: &str) -> Option<Frame> {
    let (_, call) = text.strip_prefix('#')?.split_once(' ')?;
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
