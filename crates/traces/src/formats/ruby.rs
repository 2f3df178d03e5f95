//! Ruby's backtraces in either order, and those in the logs of Rails.

use changegraph_domain::{Exception, Frame};

use super::{Trace, exception, frame, header};
use crate::limits::MAX_EXCEPTIONS;
use crate::line::Line;
use crate::pattern::{group, regex};

/// Suggestions and a source excerpt may stand between an error and its callers.
const MAX_MESSAGE_LINES: usize = 12;

enum Entry {
    /// `path:1:in 'f': message (Class)`
    Raise(Exception),
    /// `from path:1:in 'f'`
    Caller,
    /// `2: from path:1:in 'f'`, which Ruby 2.5 to 2.7 print oldest first, before the error.
    NumberedCaller,
    /// `path:1:in 'f'`, as loggers print it under a header of their own.
    Bare,
}

pub(super) fn traces(lines: &[Line<'_>]) -> Vec<Trace> {
    let mut traces: Vec<Trace> = Vec::new();
    let mut numbered: Vec<Frame> = Vec::new();
    // Each trace is gathered newest first, in frames and exceptions, and turned at the end.
    for (index, line) in lines.iter().enumerate() {
        let Some((entry, frame)) = read_entry(line.text) else { continue };
        let floor = traces.last().map_or(0, |trace| trace.end);
        let above = &lines[floor.max(index.saturating_sub(MAX_MESSAGE_LINES))..index];
        let is_near = index - floor <= MAX_MESSAGE_LINES;
        let is_adjacent = above.iter().all(|line| line.text.starts_with("... "));
        match (entry, traces.last_mut()) {
            (Entry::NumberedCaller, _) => numbered.push(frame),
            (Entry::Caller, Some(trace)) if is_near => add_caller(trace, frame, index),
            (Entry::Bare, Some(trace)) if is_adjacent => add_caller(trace, frame, index),
            (Entry::Raise(header), last) => {
                let start = index - numbered.len();
                let frames = [frame].into_iter().chain(numbered.drain(..).rev()).collect();
                let raised = Exception { frames, ..header };
                // Printed oldest first, a cause has the rest of its message before the next stack.
                let follows_message = start < index
                    && lines.get(floor..start).is_some_and(|gap| {
                        gap.len() <= MAX_MESSAGE_LINES
                            && !gap.iter().any(|line| line.text.starts_with("Traceback "))
                    });
                match last.filter(|trace| trace.end == start || follows_message) {
                    Some(trace) if start < index => {
                        // Dropping a middle link keeps the insertion cheap in an endless chain.
                        if trace.exceptions.len() >= MAX_EXCEPTIONS {
                            trace.exceptions[0] = raised;
                        } else {
                            trace.exceptions.insert(0, raised);
                        }
                        trace.end = index + 1;
                    }
                    Some(trace) => trace.push(raised, index + 1),
                    None => traces.push(Trace::new(start, index + 1, raised)),
                }
            }
            (Entry::Caller | Entry::Bare, last) => {
                let raised = Exception { frames: vec![frame], ..logged_header(above) };
                let is_cause = above.iter().any(|line| line.text.starts_with("Caused by"));
                match last.filter(|_| is_cause && is_near) {
                    Some(trace) => trace.push(raised, index + 1),
                    None => traces.push(Trace::new(index, index + 1, raised)),
                }
            }
        }
    }
    for exception in traces.iter_mut().flat_map(|trace| &mut trace.exceptions) {
        exception.frames.reverse();
        exception.frames.extend(syntax_error_site(exception));
    }
    let ordered = |trace: Trace| match read_entry(lines[trace.start].text) {
        Some((Entry::Bare | Entry::Caller, _)) => trace.in_either_order(lines),
        _ => trace,
    };
    traces.into_iter().map(Trace::reversed).map(ordered).collect()
}

/// A file that does not parse is on no stack: only the message names it.
fn syntax_error_site(error: &Exception) -> Option<Frame> {
    error.kind.as_ref().filter(|kind| *kind == "SyntaxError")?;
    let it = regex!(r"^(.+?):(\d+): ").captures(error.message.as_deref()?)?;
    Some(frame(group(&it, 1), group(&it, 2), ""))
}

fn add_caller(trace: &mut Trace, frame: Frame, index: usize) {
    if let Some(exception) = trace.exceptions.last_mut() {
        exception.frames.push(frame);
    }
    trace.end = index + 1;
}

fn logged_header(above: &[Line<'_>]) -> Exception {
    let rails = regex!(r"^(?:Caused by: )?([A-Z][\w:]*)(?: \((.*?)(?:\):?)?|: (.*))$");
    let read = |line: &Line<'_>| match rails.captures(line.text) {
        Some(it) => Some(exception(group(&it, 1), it.get(2).or(it.get(3))?.as_str())),
        None => message_and_class(line.text),
    };
    above.iter().rev().find_map(read).unwrap_or_else(|| header::nearest(above))
}

fn message_and_class(text: &str) -> Option<Exception> {
    let it = regex!(r"^(.*) \(([A-Z][\w:]*)\)$").captures(text)?;
    Some(exception(group(&it, 2), group(&it, 1)))
}

fn read_entry(text: &str) -> Option<(Entry, Frame)> {
    if !text.contains(":in ") {
        return None;
    }
    let pattern = regex!(r"^(?:(\d+: )?(from )|# )?(.+?): *(\d+):in [`'](.+?)'(?:: (.*))?$");
    let it = pattern.captures(text)?;
    let entry = match (it.get(1), it.get(2), it.get(6).map(|rest| rest.as_str())) {
        (Some(_), ..) => Entry::NumberedCaller,
        (_, Some(_), _) => Entry::Caller,
        (.., Some(rest)) => Entry::Raise(message_and_class(rest).unwrap_or(exception("", rest))),
        _ => Entry::Bare,
    };
    Some((entry, frame(group(&it, 3), group(&it, 4), group(&it, 5))))
}
