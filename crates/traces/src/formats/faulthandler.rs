//! Python's dump on a fatal signal, which unlike a traceback has the newest frame first.

use changegraph_domain::Frame;

use super::{Trace, exception, frame, header, stack};
use crate::line::Line;
use crate::pattern::{group, regex};

pub(super) fn traces(lines: &[Line<'_>]) -> Vec<Trace> {
    // All threads share the message, so the last is the one that would be chosen.
    let mut last = None;
    let mut message = "";
    for stack in stack::find(lines, read_frame, |_| false) {
        let above = stack.above(lines);
        let fatal = above.iter().rev().find_map(|it| it.text.strip_prefix("Fatal Python error: "));
        message = fatal.unwrap_or(message);
        // Rollbar and Airflow print such frames too, under the exception and in opposite orders.
        let typed = above.last().filter(|it| header::is_header(it.text));
        let raised = typed.map_or_else(|| exception("", message), |it| header::read(it.text));
        if !above.last().is_some_and(|title| title.text.starts_with("Thread 0x")) {
            last = Some((stack, raised));
        }
    }
    Vec::from_iter(
        last.map(|(stack, raised)| Trace::new(stack.start, stack.end, stack.under(raised)))
            .map(|trace| if message.is_empty() { trace.in_either_order(lines) } else { trace }),
    )
}

fn read_frame(text: &str) -> Option<Frame> {
    let call = text.strip_prefix("File \"")?;
    let it = regex!(r#"^(.+)", line (\d+) in (.+)$"#).captures(call)?;
    Some(frame(group(&it, 1), group(&it, 2), group(&it, 3)))
}
