//! Go's panics and goroutine dumps, and the stacks of `pkg/errors`.

use changegraph_domain::{Exception, Frame};

use super::stack::Stack;
use super::{Trace, exception, frame};
use crate::line::Line;
use crate::pattern::{group, regex};

pub(super) fn traces(lines: &[Line<'_>]) -> Vec<Trace> {
    let mut traces: Vec<Trace> = Vec::new();
    let mut has_running = false;
    for mut stack in stacks(lines) {
        let (above, start, end) = (stack.above(lines), stack.start, stack.end);
        let title = above.last().map_or("", |line| line.text);
        let follows_stack = above.len() == 1;
        if above.iter().any(|line| line.text == "DATA RACE") {
            let access = exception("DATA RACE", title.trim_end_matches(':'));
            traces.push(Trace::new(start, end, stack.under(access)));
            continue;
        }
        if let Some(race) = traces.last_mut().filter(|it| follows_stack && is_race(it)) {
            // The other stacks only tell where the goroutines were started.
            if title.starts_with("Previous ") && race.exceptions.len() == 1 {
                let access = exception("DATA RACE", title.trim_end_matches(':'));
                race.exceptions.insert(0, stack.under(access));
            }
            race.end = end;
            continue;
        }
        if !title.starts_with("goroutine ") && title != "runtime stack:" {
            let error = stack.under(exception("", title));
            match traces.last_mut().filter(|_| follows_stack) {
                Some(wrapped) => wrapped.push(error, end),
                None => traces.push(Trace::new(start, end, error)),
            }
            continue;
        }
        drop_recovery(&mut stack.frames);
        let is_running = title.contains("[running");
        match traces.last_mut().filter(|_| follows_stack) {
            Some(dump) => {
                if is_running && !has_running {
                    dump.exceptions[0].frames = stack.frames;
                }
                dump.end = end;
                has_running |= is_running;
            }
            None => {
                let header = above.iter().rev().find_map(|line| read_header(line.text));
                traces.push(Trace::new(start, end, stack.under(header.unwrap_or_default())));
                has_running = is_running;
            }
        }
    }
    traces
}

fn is_race(trace: &Trace) -> bool {
    trace.exceptions[0].kind.as_deref() == Some("DATA RACE")
}

/// A frame takes two lines: the call, and then its place.
fn stacks(lines: &[Line<'_>]) -> Vec<Stack> {
    let mut stacks: Vec<Stack> = Vec::new();
    for (index, pair) in lines.windows(2).enumerate() {
        let floor = stacks.last().map_or(0, |stack| stack.end);
        let Some(frame) = read_frame(pair[0].text, pair[1].text).filter(|_| index >= floor) else {
            continue;
        };
        let is_gap_elided = index == floor + 1 && lines[floor].text.ends_with("frames elided...");
        match stacks.last_mut().filter(|_| index == floor || is_gap_elided) {
            Some(stack) => {
                stack.frames.push(frame);
                stack.end = index + 2;
            }
            None => stacks.push(Stack { floor, start: index, end: index + 2, frames: vec![frame] }),
        }
    }
    for stack in &mut stacks {
        stack.frames.reverse();
    }
    stacks
}

/// The frames newer than the call of `panic` are the handler that printed the trace.
fn drop_recovery(frames: &mut Vec<Frame>) {
    let is_panic = |it: &Frame| matches!(it.function.as_deref(), Some("panic" | "runtime.gopanic"));
    if let Some(index) = frames.iter().position(is_panic).filter(|&index| index > 0) {
        frames.truncate(index);
    }
}

fn read_header(text: &str) -> Option<Exception> {
    let header =
        regex!(r"(panic|fatal error|SIG[A-Z]+)(?: serving \S+)?: (.*?)(?: \[recovered.*)?$");
    let it = header.captures(text).filter(|_| !text.starts_with("[signal "))?;
    Some(exception(group(&it, 1), group(&it, 2)))
}

fn read_frame(call: &str, place: &str) -> Option<Frame> {
    if !place.contains(".go:") && !place.contains(".s:") {
        return None;
    }
    let place = regex!(r"^([^\s:]*:?[^:]*\.(?:go|s)):(\d+)(?: \+0x.*| fp=.*)?$").captures(place)?;
    let call =
        regex!(r"^(?:created by )?(\S+?)(?:\([^()]*\)| in goroutine \d+)?$").captures(call)?;
    Some(frame(group(&place, 1), group(&place, 2), group(&call, 1)))
}
