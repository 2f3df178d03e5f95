//! The output of gdb's `backtrace`.

use std::borrow::Cow;

use changegraph_domain::{Exception, Frame};

use super::{Trace, exception, frame, stack};
use crate::line::Line;
use crate::pattern::{group, regex};

pub(super) fn traces(lines: &[Line<'_>]) -> Vec<Trace> {
    let mut traces: Vec<Trace> = Vec::new();
    if !lines.iter().any(|line| line.text.starts_with('#')) {
        return traces;
    }
    let joined = join_wrapped(lines);
    let whole: Vec<_> = joined.iter().map(|text| Line { indent: 0, text }).collect();
    for stack in stack::find(&whole, read_frame, is_filler) {
        let (above, start, end) = (stack.above(lines), stack.start, stack.end);
        let signal = above.iter().rev().find_map(|line| read_signal(line.text));
        // A core's top frame is printed once on loading. Of all threads, the faulting one is last.
        let is_same_stop = signal.is_none() && start - stack.floor <= 4;
        match traces.last_mut().filter(|_| is_same_stop) {
            Some(trace) => {
                trace.exceptions[0].frames = stack.frames;
                trace.end = end;
            }
            None => traces.push(Trace::new(start, end, stack.under(signal.unwrap_or_default()))),
        }
    }
    traces
}

/// gdb folds a frame that is wider than the terminal. The lines taken up are left empty.
fn join_wrapped<'a>(lines: &[Line<'a>]) -> Vec<Cow<'a, str>> {
    let mut texts: Vec<Cow<'a, str>> = Vec::with_capacity(lines.len());
    let mut open_frame: Option<usize> = None;
    for (index, line) in lines.iter().enumerate() {
        let is_place = line.text.starts_with("at ") || line.text.starts_with("from ");
        match open_frame.filter(|&at| is_place || texts[at].ends_with([',', '('])) {
            Some(at) => {
                let space = if texts[at].ends_with('(') { "" } else { " " };
                texts[at].to_mut().extend([space, line.text]);
                texts.push(Cow::Borrowed(""));
            }
            None => {
                open_frame = line.text.starts_with('#').then_some(index);
                texts.push(Cow::Borrowed(line.text));
            }
        }
    }
    texts
}

/// `backtrace full` lists each frame's variables under it.
fn is_filler(text: &str) -> bool {
    text.is_empty()
        || text.contains(" = ")
        || text.starts_with("No ")
        || text.ends_with("<signal handler called>")
}

fn read_signal(text: &str) -> Option<Exception> {
    let it = regex!(r"(?:received|terminated with) signal (\w+), (.*?)\.?$").captures(text)?;
    Some(exception(group(&it, 1), group(&it, 2)))
}

fn read_frame(text: &str) -> Option<Frame> {
    let call = text.strip_prefix('#')?;
    let pattern = regex!(
        r"^\d+ +(?:0x\w+ in )?(.+?) \((?:[\w@]+=.*?)?\)(?: at ([^\x22]+):(\d+)| from \S+)?$"
    );
    let it = pattern.captures(call)?;
    Some(frame(group(&it, 2), group(&it, 3), group(&it, 1).trim_start_matches("??")))
}
