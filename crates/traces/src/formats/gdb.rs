//! The output of gdb's `backtrace`.

use changegraph_domain::{Exception, Frame};
use regex::Regex;

use super::{Trace, exception, frame, numbered};
use crate::line::Line;
use crate::pattern::{group, regex};

const MAX_LINES_BETWEEN_STACKS: usize = 4;

pub(super) fn traces(lines: &[Line<'_>]) -> Vec<Trace> {
    let mut traces: Vec<Trace> = Vec::new();
    let mut faulting = None;
    for stack in numbered::find(lines, read_call) {
        let (above, start, end) = (stack.above(lines), stack.start, stack.end);
        let signal = read_signal(above);
        // A core's top frame is printed once on loading, and then each thread may have a stack.
        let thread = above.last().and_then(|title| titled_thread(title.text));
        let is_near = start - stack.floor <= MAX_LINES_BETWEEN_STACKS;
        let is_same_stop = signal.is_none() && (is_near || thread.is_some());
        let stopped = above.iter().rev().find_map(|line| stopped_thread(line.text));
        faulting = stopped.or(faulting.filter(|_| is_same_stop));
        // `frame 6` and `up` print one frame of the stack again.
        if signal.is_none() && thread.is_none() && stack.frames.len() == 1 && !traces.is_empty() {
            continue;
        }
        match traces.last_mut().filter(|_| is_same_stop) {
            Some(trace) => {
                // Where gdb names no thread, the faulting one is the first, which it lists last.
                if thread.zip(faulting).is_none_or(|(thread, faulting)| thread == faulting) {
                    trace.exceptions[0].frames = stack.frames;
                }
                trace.end = end;
            }
            None => traces.push(Trace::new(start, end, stack.under(signal.unwrap_or_default()))),
        }
    }
    traces
}

fn stopped_thread(text: &str) -> Option<&str> {
    let stop = regex!(r"^(?:Thread (\d+) .*received signal |\[Current thread is (\d+) )");
    stop.captures(text).and_then(|it| it.get(1).or(it.get(2))).map(|it| it.as_str())
}

fn titled_thread(text: &str) -> Option<&str> {
    Some(text.strip_prefix("Thread ")?.split_once(" (")?.0)
}

/// `Aborted` tells less than the assertion or the C++ exception that the program printed first.
fn read_signal(above: &[Line<'_>]) -> Option<Exception> {
    let last = |pattern: &Regex| above.iter().rev().find_map(|line| pattern.captures(line.text));
    let signal = last(regex!(r"(?:received|terminated with) signal (\w+), (.*?)\.?$"))?;
    let reason = last(regex!(r"^what\(\): +(.*)|: (Assertion .* failed)\.$"))
        .filter(|_| group(&signal, 1) == "SIGABRT")
        .and_then(|it| it.get(1).or(it.get(2)));
    Some(exception(group(&signal, 1), reason.map_or(group(&signal, 2), |it| it.as_str())))
}

fn read_call(call: &str) -> Option<Frame> {
    // A C++ name may hold ` (` too, but not before `name=`. People also shorten the arguments.
    let exact = regex!(
        r"^(?:0x\w+ )?(?:in )?(.*?) \((?:[\w@#]+=.*?)?\)(?: +at ([^\x22]+):(\d+)| +(?:at|from) \S+)?$"
    );
    let edited = regex!(r"^(?:0x\w+ )?(?:in )?(.+?)(?: ?\(.*)? at (\S+):(\d+)$");
    let it = exact.captures(call).or_else(|| edited.captures(call))?;
    Some(frame(group(&it, 2), group(&it, 3), group(&it, 1).trim_start_matches("??")))
}
