//! Java, Kotlin and the other languages of the JVM.

use std::collections::BTreeMap;

use changegraph_domain::{Exception, Frame};

use super::{Trace, frame, header, present, stack};
use crate::limits::{MAX_EXCEPTIONS, MAX_FRAMES};
use crate::line::Line;
use crate::pattern::{group, regex};

/// The JVM records no deeper stack.
const MAX_OMITTED: usize = 1024;
const SIGNS: [&str; 7] =
    [".java", ".kt:", ".scala:", ".groovy:", ".clj:", "Native Method)", "Unknown Source"];

pub(super) fn traces(lines: &[Line<'_>]) -> Vec<Trace> {
    let mut chains: Vec<Chain> = Vec::new();
    for stack in stack::find(lines, read_frame, |_| false) {
        let (start, end) = (stack.start, stack.end);
        let above = stack.above(lines);
        let is_awaited = |it: &&mut Chain| it.awaits_frames && it.end + above.len() >= start;
        let Some(chain) = chains.last_mut().filter(is_awaited) else {
            let mut chain = Chain::new(start, stack.under(header::nearest(above)));
            chain.read_tail(lines, end);
            chains.push(chain);
            continue;
        };
        chain.receive(stack.frames, &lines[chain.end..start]);
        chain.read_tail(lines, end);
    }
    // Restoring multiplies frames, and of the chains with causes only the last can be chosen.
    if let Some(last) = chains.iter_mut().rfind(|chain| chain.causes.len() > 1) {
        last.restore_omitted();
    }
    let ordered = |trace: Trace| {
        if trace.is_upside_down(lines) { trace.in_either_order(lines) } else { trace }
    };
    chains.into_iter().map(Chain::into_trace).map(ordered).collect()
}

/// A trace as it is printed: the reported exception first.
struct Chain {
    start: usize,
    end: usize,
    causes: Vec<Exception>,
    /// How many frames were left out, by the index of the cause.
    omitted: BTreeMap<usize, usize>,
    suppressed: Vec<Exception>,
    /// While a suppressed exception and its own causes are being read, their indentation.
    suppressed_indent: Option<usize>,
    /// The last line read was a header, whose frames are still to come.
    awaits_frames: bool,
}

impl Chain {
    fn new(start: usize, reported: Exception) -> Self {
        Self {
            start,
            end: start,
            causes: vec![reported],
            omitted: BTreeMap::new(),
            suppressed: Vec::new(),
            suppressed_indent: None,
            awaits_frames: false,
        }
    }

    fn receive(&mut self, frames: Vec<Frame>, rest_of_message: &[Line<'_>]) {
        let list = self.open_list();
        if let Some(header) = list.pop() {
            list.push(Exception { frames, ..header::continued(header, rest_of_message) });
        }
        self.awaits_frames = false;
    }

    /// Reads the links and the counts of omitted frames that follow a stack.
    fn read_tail(&mut self, lines: &[Line<'_>], from: usize) {
        self.end = from;
        while let Some(line) = lines.get(self.end) {
            if let Some(text) = line.text.strip_prefix("Suppressed: ") {
                self.suppressed_indent = self.suppressed_indent.or(Some(line.indent));
                self.open(text);
            } else if let Some(text) = line.text.strip_prefix("Caused by: ") {
                self.suppressed_indent = self.suppressed_indent.filter(|&it| line.indent >= it);
                self.open(text);
            } else if let Some(count) = omitted(line.text) {
                if self.suppressed_indent.is_none() {
                    self.omitted.insert(self.causes.len() - 1, count.min(MAX_OMITTED));
                }
                self.awaits_frames = false;
            } else {
                break;
            }
            self.end += 1;
        }
    }

    fn open(&mut self, text: &str) {
        self.open_list().push(header::read(text));
        self.awaits_frames = true;
    }

    fn open_list(&mut self) -> &mut Vec<Exception> {
        if self.suppressed_indent.is_some() { &mut self.suppressed } else { &mut self.causes }
    }

    /// A cause leaves out the oldest frames, which it shares with the exception that wraps it.
    fn restore_omitted(&mut self) {
        for (&index, &count) in self.omitted.range(..MAX_EXCEPTIONS) {
            if let [.., wrapper, cause] = &mut self.causes[..=index]
                && cause.frames.len() < MAX_FRAMES
            {
                cause.frames.splice(..0, wrapper.frames.iter().take(count).cloned());
            }
        }
    }

    /// What was suppressed is neither the root cause nor what was reported, so it goes between.
    fn into_trace(self) -> Trace {
        let mut exceptions = self.causes;
        exceptions.splice(1..1, self.suppressed);
        Trace::of_chain(self.start, self.end, exceptions).reversed()
    }
}

fn omitted(text: &str) -> Option<usize> {
    let (count, rest) = text.strip_prefix("... ")?.split_once(' ')?;
    count.parse().ok().filter(|_| rest.starts_with("more") || rest.starts_with("common frames"))
}

fn read_frame(text: &str) -> Option<Frame> {
    let call = text.strip_prefix("at ").unwrap_or(text);
    // V8 has a space too, and code has calls, so without the JVM's own shape the file must be its.
    let is_usual = call.len() < text.len() && !call.split('(').next()?.ends_with(' ');
    if !is_usual && !SIGNS.iter().any(|sign| call.contains(sign)) {
        return None;
    }
    // A module or a class loader may stand before the class, or before the file.
    let pattern = regex!(
        r"^(?:[^\s/($]*/)*([^\s(]+)\.([^.(]*[^.( ]) ?",
        r"\((?:[^\s/()]*/)*(?:Native Method|(?:Unknown Source|SourceFile|<generated>)(?::\d+)?",
        r"|([^\s:()/]+\.\w+)(?::(-?\d+))?)\)(?: +~?\[.*\]| <.*>)?$",
    );
    let it = pattern.captures(call)?;
    Some(Frame {
        module: present(group(&it, 1)),
        ..frame(group(&it, 3), group(&it, 4), group(&it, 2))
    })
}
