//! Valgrind's errors, with their stacks in the same order as a sanitizer's.

use changegraph_domain::Frame;

use super::{Trace, exception, frame, stack};
use crate::line::Line;
use crate::pattern::{group, regex};

pub(super) fn traces(lines: &[Line<'_>]) -> Vec<Trace> {
    let mut traces: Vec<Trace> = Vec::new();
    for stack in stack::find(lines, read_frame, |_| false) {
        let title = stack.above(lines).last().map_or("", |line| line.text);
        let explains =
            ["Address ", "Block was ", "Uninitialised value was "].map(|it| title.starts_with(it));
        // Leaks are listed at exit, after the errors that matter more.
        let is_leak = title.contains(" in loss record ");
        let (start, end) = (stack.start, stack.end);
        let error = stack.under(exception("", title));
        match traces.last_mut() {
            Some(trace) if explains.contains(&true) => trace.push(error, end),
            Some(_) if is_leak => {}
            _ => traces.push(Trace::new(start, end, error)),
        }
    }
    traces.into_iter().map(Trace::reversed).collect()
}

fn read_frame(text: &str) -> Option<Frame> {
    let call = text.strip_prefix("at 0x").or_else(|| text.strip_prefix("by 0x"))?;
    let pattern = regex!(r"^\w+: (.+?)(?: \((?:in /.*|([^()]+):(\d+))\))?$");
    let it = pattern.captures(call)?;
    Some(frame(group(&it, 2), group(&it, 3), group(&it, 1).trim_start_matches("???")))
}
