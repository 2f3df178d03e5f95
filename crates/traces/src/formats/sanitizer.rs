//! The reports of ASan, UBSan, TSan and their relatives.
//!
//! The faulting stack is the exception that was reported. The stacks that explain it (the
//! allocation, the free, the other access of a race) happened earlier, and stand as its causes.

use changegraph_domain::{Exception, Frame};

use super::{Trace, exception, frame_at, numbered};
use crate::line::Line;
use crate::pattern::{group, regex};

pub(super) fn traces(lines: &[Line<'_>]) -> Vec<Trace> {
    let mut traces: Vec<Trace> = Vec::new();
    let mut stacks = numbered::find(lines, read_call).into_iter().peekable();
    let mut is_open = false;
    for (index, line) in lines.iter().enumerate() {
        let is_leak =
            ["Direct leak of ", "Indirect leak of "].iter().any(|it| line.text.starts_with(it));
        let leak =
            (is_leak && !is_open).then(|| exception("LeakSanitizer", "detected memory leaks"));
        if let Some(header) = read_header(line.text).or(leak) {
            traces.push(Trace::new(index, index + 1, header));
            is_open = true;
        }
        is_open &= !line.text.starts_with("SUMMARY: ");
        let Some(stack) = stacks.next_if(|stack| stack.start == index) else { continue };
        let Some(trace) = traces.last_mut().filter(|_| is_open) else {
            // The header was not pasted.
            if stack.frames.iter().any(|frame| frame.line.is_some()) {
                traces.push(Trace::new(index, stack.end, stack.under(Exception::default())));
            }
            continue;
        };
        let label = stack.above(lines).last().map_or("", |line| line.text);
        let has_stack = trace.end > trace.start + 1;
        if !has_stack {
            trace.end = stack.end;
            trace.exceptions[0].frames = stack.frames;
        } else if label.ends_with(':') && !label.contains(" created by ") {
            let kind = trace.exceptions[0].kind.as_deref().unwrap_or_default();
            let header = exception(kind, label.trim_end_matches(':'));
            let end = stack.end;
            trace.push(stack.under(header), end);
        }
    }
    traces.into_iter().map(Trace::reversed).collect()
}

fn read_header(text: &str) -> Option<Exception> {
    if text.contains("Sanitizer: ") && !text.starts_with("SUMMARY: ") {
        // The name is bounded because each of the report's stacks gets a copy.
        let it = regex!(r"(\w{1,30}Sanitizer): (.*?)(?: \(pid=.*| \(pc .*| at pc .*)?$")
            .captures(text)?;
        let is_tally = group(&it, 2).starts_with("reported ");
        return (!is_tally).then(|| exception(group(&it, 1), group(&it, 2)));
    }
    // UBSan prints no stack unless asked, but always a place.
    let (place, message) = text.split_once(": runtime error: ")?;
    let site = Some(frame_at(place, "")).filter(|site| site.line.is_some())?;
    Some(Exception { frames: vec![site], ..exception("UndefinedBehaviorSanitizer", message) })
}

fn read_call(call: &str) -> Option<Frame> {
    let pattern = regex!(
        r"^(?:0x\w+ +(?:in )?)?(\S.*?)??(?: (\S+:\d+|\S*/\S+\.\w+)| <null>)?",
        r"(?: ?\(\S+\+0x\w+\))?(?: \(BuildId: \w+\))?$",
    );
    // gdb would say `at`.
    let it = pattern.captures(call).filter(|it| !group(it, 1).ends_with(" at"))?;
    Some(frame_at(group(&it, 2), group(&it, 1)))
}
