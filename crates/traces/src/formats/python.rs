//! Python's tracebacks, and IPython's.

use std::mem::take;

use changegraph_domain::{Exception, Frame};

use super::{Trace, exception, frame, header};
use crate::line::Line;
use crate::pattern::{group, regex};

pub(super) fn traces(lines: &[Line<'_>]) -> Vec<Trace> {
    let mut reader = Reader::default();
    for (index, line) in lines.iter().enumerate() {
        reader.read(index, line, lines[..index].last());
    }
    reader.finish_trace();
    reader.traces
}

pub(super) fn is_link(text: &str) -> bool {
    text.starts_with("During handling of the above exception")
        || text.starts_with("The above exception was the direct cause")
}

#[derive(Default)]
struct Reader {
    traces: Vec<Trace>,
    start: usize,
    end: usize,
    exceptions: Vec<Exception>,
    /// A group is printed before its members, but waits here to be listed after them.
    groups: Vec<Exception>,
    /// The frames of the exception whose own line is still to come.
    frames: Vec<Frame>,
    frame_indent: usize,
    /// AWS Lambda prints the exception's line before the traceback, and none after it.
    announced: Option<Exception>,
    /// The next exception belongs with those before it.
    is_linked: bool,
}

impl Reader {
    fn read(&mut self, index: usize, line: &Line<'_>, previous: Option<&Line<'_>>) {
        let text = line.text;
        if let Some(frame) = read_frame(text) {
            if self.frames.is_empty() && !self.is_linked {
                self.finish_trace();
                self.start = index;
            }
            self.frames.push(frame);
            self.frame_indent = line.indent;
        } else if is_link(text) {
            self.is_linked = !self.exceptions.is_empty() || !self.groups.is_empty();
        } else if self.is_group_rule(text) {
            self.read_group_rule(text);
        } else if text.ends_with("Traceback (most recent call last):") {
            if !self.frames.is_empty() {
                self.finish_trace();
            }
            let unread = previous.filter(|_| index > self.end);
            self.announced = unread.and_then(|line| header::typed(line.text));
            return;
        } else if let Some(header) = self.read_header(line) {
            self.exceptions.push(Exception { frames: take(&mut self.frames), ..header });
            self.is_linked = false;
        } else {
            return;
        }
        self.end = index + 1;
    }

    fn is_group_rule(&self, text: &str) -> bool {
        let follows_exception = !self.exceptions.is_empty();
        (text.starts_with("+-+--") && text.contains(" 1 ") && follows_exception)
            || (text.starts_with("+--") && !self.groups.is_empty())
    }

    fn read_group_rule(&mut self, rule: &str) {
        self.is_linked = rule.contains(|it: char| it.is_ascii_digit());
        if rule.starts_with("+-+") {
            self.groups.extend(self.exceptions.pop());
        } else if !self.is_linked {
            self.exceptions.extend(self.groups.pop());
        }
    }

    fn read_header(&self, line: &Line<'_>) -> Option<Exception> {
        let has_frames = !self.frames.is_empty();
        let is_source = has_frames && line.indent > self.frame_indent;
        if is_source || !(has_frames || self.is_linked) {
            return None;
        }
        let it = regex!(r"^((?:[\w<>]+\.)*([A-Za-z_]\w*))(?::(?: (.*))?)?$").captures(line.text)?;
        // Where indentation was lost, a source line such as `else:` can look like a header.
        let is_class = group(&it, 2).trim_start_matches('_').starts_with(char::is_uppercase);
        (is_class || line.indent < self.frame_indent)
            .then(|| exception(group(&it, 1), group(&it, 3)))
    }

    fn finish_trace(&mut self) {
        let mut exceptions = take(&mut self.exceptions);
        if !self.frames.is_empty() {
            let header = self.announced.take().unwrap_or_default();
            exceptions.push(Exception { frames: take(&mut self.frames), ..header });
        }
        exceptions.extend(self.groups.drain(..).rev());
        if !exceptions.is_empty() {
            self.traces.push(Trace { start: self.start, end: self.end, exceptions });
        }
        self.is_linked = false;
    }
}

fn read_frame(text: &str) -> Option<Frame> {
    let pattern = if text.starts_with("File \"") {
        regex!(r#"^File "(.+)", line (\d+)(?:, in (.+))?$"#)
    } else if text.starts_with("File ") {
        regex!(r"^File (.+?):(\d+)(?:, in ([^(]+).*)?$")
    } else if text.starts_with("Cell In") {
        regex!(r"^Cell ()In ?\[\d+\], line (\d+)(?:, in ([^(]+).*)?$")
    } else {
        return None;
    };
    pattern.captures(text).map(|it| frame(group(&it, 1), group(&it, 2), group(&it, 3)))
}
