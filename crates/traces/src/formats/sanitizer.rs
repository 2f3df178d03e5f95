//! The reports of ASan, UBSan, TSan and their relatives.
//!
//! The faulting stack takes the place of the root cause. The stacks that explain it (the free, the
//! allocation, the other access of a race) follow as further exceptions of the same type.

use changegraph_domain::{Exception, Frame};

use super::{Trace, exception, frame_at, stack};
use crate::line::Line;
use crate::pattern::{group, regex};

pub(super) fn traces(lines: &[Line<'_>]) -> Vec<Trace> {
    let mut traces: Vec<Trace> = Vec::new();
    let mut stacks = stack::find(lines, read_frame, |_| false).into_iter().peekable();
    let mut is_open = false;
    for (index, line) in lines.iter().enumerate() {
        if let Some(header) = read_header(line.text) {
            traces.push(Trace::new(index, index + 1, header));
            is_open = true;
        }
        is_open &= !line.text.starts_with("SUMMARY: ");
        let Some(stack) = stacks.next_if(|stack| stack.start == index) else { continue };
        let Some(trace) = traces.last_mut().filter(|_| is_open) else {
            // The header was not pasted. gdb would have two spaces here.
            if line.text.starts_with("#0 0x") {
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
    traces
}

fn read_header(text: &str) -> Option<Exception> {
    if text.contains("Sanitizer: ") && !text.starts_with("SUMMARY: ") {
        let it =
            regex!(r"(\w+Sanitizer): (.*?)(?: \(pid=.*| \(pc .*| at pc .*)?$").captures(text)?;
        let is_tally = group(&it, 2).starts_with("reported ");
        return (!is_tally).then(|| exception(group(&it, 1), group(&it, 2)));
    }
    // UBSan prints no stack unless asked, but always a place.
    let (place, message) = text.split_once(": runtime error: ")?;
    let site = Some(frame_at(place, "")).filter(|site| site.line.is_some())?;
    Some(Exception { frames: vec![site], ..exception("UndefinedBehaviorSanitizer", message) })
}

fn read_frame(text: &str) -> Option<Frame> {
    let call = text.strip_prefix('#')?;
    let pattern = regex!(
        r"^\d+ (?:0x\w+ +(?:in )?)?(\S.*?)??(?: (\S+:\d+|\S*/\S+\.\w+)| <null>)?",
        r"(?: ?\(\S+\+0x\w+\))?(?: \(BuildId: \w+\))?$",
    );
    let it = pattern.captures(call)?;
    Some(frame_at(group(&it, 2), group(&it, 1)))
}
