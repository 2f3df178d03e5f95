//! pytest's long and short tracebacks. Its native style is Python's own.

use std::mem::take;

use changegraph_domain::{Exception, Frame};

use super::{Trace, exception, frame, header, python};
use crate::line::Line;
use crate::pattern::{group, regex};

pub(super) fn traces(lines: &[Line<'_>]) -> Vec<Trace> {
    let mut traces: Vec<Trace> = Vec::new();
    let mut frames: Vec<Frame> = Vec::new();
    // The long style names no function, but prints its source from the `def` on.
    let mut function = "";
    let mut is_linked = false;
    let (mut index, mut start) = (0, 0);
    while let Some(line) = lines.get(index) {
        let explanation: Vec<_> = lines[index..].iter().map_while(explanation_line).collect();
        if let [first, rest @ ..] = &explanation[..] {
            index += explanation.len();
            // The long style gives the last frame after the explanation, the short one before.
            let site = lines.get(index).filter(|it| !it.text.contains(": in "));
            if let Some(site) = site.and_then(|it| read_frame(it.text, take(&mut function))) {
                frames.push(site);
                index += 1;
            }
            let header = header::continued(read_header(first.text), rest);
            let raised = Exception { frames: take(&mut frames), ..header };
            match traces.last_mut().filter(|_| is_linked) {
                Some(trace) => trace.push(raised, index),
                None => traces.push(Trace::new(start, index, raised)),
            }
            is_linked = false;
            continue;
        }
        if let Some(frame) = read_frame(line.text, function) {
            frames.push(frame);
            function = "";
        } else if line.text.starts_with("___") || line.text.starts_with("===") {
            (start, function, is_linked) = (index, "", false);
            frames.clear();
        } else if python::is_link(line.text) {
            is_linked = true;
        } else if function.is_empty() {
            function = defined_name(line.text).unwrap_or_default();
        }
        index += 1;
    }
    traces
}

fn explanation_line<'a>(line: &Line<'a>) -> Option<Line<'a>> {
    let text = line.text.strip_prefix('E').filter(|it| it.is_empty() || it.starts_with("  "))?;
    Some(Line { text: text.trim_start(), ..*line })
}

fn read_header(text: &str) -> Exception {
    if text.starts_with("assert ") { exception("AssertionError", text) } else { header::read(text) }
}

fn defined_name(text: &str) -> Option<&str> {
    Some(text.trim_start_matches("async ").strip_prefix("def ")?.split_once('(')?.0)
}

fn read_frame(text: &str, defined: &str) -> Option<Frame> {
    if !text.contains(".py:") {
        return None;
    }
    let it = regex!(r"^(.+\.py):(\d+):(?: in (\S+)| \w+)?$").captures(text)?;
    Some(frame(group(&it, 1), group(&it, 2), it.get(3).map_or(defined, |name| name.as_str())))
}
