//! The formats, each of which finds its own traces among unwrapped lines.

mod dart;
mod dotnet;
mod faulthandler;
mod firefox;
mod gdb;
mod go;
pub(crate) mod header;
mod jvm;
pub(crate) mod loose;
mod numbered;
pub(crate) mod one_line;
mod php;
mod pytest;
mod python;
mod ruby;
mod rust;
mod sanitizer;
mod stack;
mod tap;
pub(crate) mod templates;
mod v8;
mod valgrind;

use std::mem::take;

use changegraph_domain::{Exception, Frame};

use crate::line::Line;
use crate::pattern::regex;

type Format = fn(&[Line<'_>]) -> Vec<Trace>;

/// Where two formats read the same lines, the later in this list wins.
const FORMATS: &[Format] = &[
    firefox::traces,
    dotnet::traces,
    v8::traces,
    tap::traces,
    jvm::traces,
    gdb::traces,
    valgrind::traces,
    sanitizer::traces,
    dart::traces,
    php::traces,
    ruby::traces,
    go::traces,
    rust::traces,
    faulthandler::traces,
    pytest::traces,
    python::traces,
];

/// A chain of exceptions, and the lines `start..end` in which it was found.
pub(crate) struct Trace {
    pub(crate) start: usize,
    end: usize,
    pub(crate) exceptions: Vec<Exception>,
    /// Neither its form nor its text says which end of a stack threw.
    pub(crate) is_order_guessed: bool,
}

impl Trace {
    fn new(start: usize, end: usize, exception: Exception) -> Self {
        Self::of_chain(start, end, vec![exception])
    }

    fn of_chain(start: usize, end: usize, exceptions: Vec<Exception>) -> Self {
        Self { start, end, exceptions, is_order_guessed: false }
    }

    fn push(&mut self, exception: Exception, end: usize) {
        self.exceptions.push(exception);
        self.end = end;
    }

    /// For formats that print the root cause last.
    fn reversed(mut self) -> Self {
        self.exceptions.reverse();
        self
    }

    /// For frames that were read as newest first, in a form that many tools print either way round.
    fn in_either_order(mut self, lines: &[Line<'_>]) -> Self {
        let [exception] = &mut self.exceptions[..] else { return self };
        let title = lines[..self.start].last().and_then(|line| loose::stated_order(line.text));
        let has_header =
            lines[..self.start].iter().rev().take(3).any(|it| header::is_header(it.text));
        let below = lines.get(self.end).filter(|it| !has_header && header::is_header(it.text));
        if let Some(line) = below {
            *exception =
                Exception { frames: take(&mut exception.frames), ..header::read(line.text) };
        }
        if !title.unwrap_or(below.is_none()) {
            exception.frames.reverse();
        }
        self.is_order_guessed = title.is_none() && exception.frames.len() > 1;
        self
    }

    fn has_frames(&self) -> bool {
        self.exceptions.iter().any(|it| !it.frames.is_empty())
    }

    /// A warning, or React's list of components, which follow the error that they are about.
    fn is_remark(&self) -> bool {
        let remark = regex!(r"^(?:\(node:\d+\) |Warning\b|The above error|Component Stack)");
        let opening = |it: &Exception| it.kind.clone().or(it.message.clone()).unwrap_or_default();
        self.exceptions.iter().all(|it| remark.is_match(&opening(it)))
    }

    /// A log viewer may show the newest line first, which puts the header below the frames.
    fn is_upside_down(&self, lines: &[Line<'_>]) -> bool {
        self.exceptions.iter().all(|it| it.kind.is_none())
            && lines.get(self.end).is_some_and(|line| header::is_header(line.text))
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.has_frames()
            && self.exceptions.iter().any(|it| it.kind.is_some() || it.message.is_some())
    }
}

pub(crate) fn last_trace(lines: &[Line<'_>]) -> Option<Trace> {
    let trace = (FORMATS.iter().flat_map(|traces| traces(lines)))
        .filter(Trace::has_frames)
        .max_by_key(|trace| (trace.is_complete(), !trace.is_remark(), trace.end))?;
    // A frame in another form, just above, is no header: the format knew only part of the stack.
    let above = lines[..trace.start].last().filter(|_| trace.exceptions.len() == 1);
    match above.is_some_and(|line| loose::is_frame(line.text)) {
        true => loose::trace(&lines[..lines.len().min(trace.end + 1)]).or(Some(trace)),
        false => Some(trace),
    }
}

/// An exception with no frames yet. An empty part is an absent one.
pub(crate) fn exception(kind: &str, message: &str) -> Exception {
    Exception { kind: present(kind), message: present(message), frames: Vec::new() }
}

/// An empty part is an absent one.
fn frame(path: &str, line: &str, function: &str) -> Frame {
    Frame {
        filename: present(path),
        line: line.parse().ok(),
        function: present(function),
        ..Frame::default()
    }
}

/// A frame at `path`, `path:line` or `path:line:column`.
fn frame_at(location: &str, function: &str) -> Frame {
    let (mut path, mut line, mut column) = (location, "", "");
    for _ in 0..2 {
        if let Some(parts) = path.rsplit_once(':').filter(|(_, it)| it.parse::<u32>().is_ok()) {
            ((path, line), column) = (parts, line);
        }
    }
    Frame { column: column.parse().ok(), ..frame(path, line, function) }
}

fn present(text: &str) -> Option<String> {
    Some(text.trim()).filter(|it| !it.is_empty()).map(str::to_owned)
}
