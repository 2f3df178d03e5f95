//! Finds runs of frames, for the formats that print the newest frame first.

use changegraph_domain::{Exception, Frame};

use super::header;
use crate::line::Line;
use crate::message::sounds_troubled;

/// The frames in the lines `start..end`.
pub(super) struct Stack {
    /// Where the stack before this one ended. This one's header is in `floor..start`.
    pub(super) floor: usize,
    pub(super) start: usize,
    pub(super) end: usize,
    /// Oldest first.
    pub(super) frames: Vec<Frame>,
}

impl Stack {
    /// How far above its frames a header is looked for, since a message may have many lines.
    const MAX_HEADER_LINES: usize = 60;
    const MAX_STRAY_LINES: usize = 10;

    pub(super) fn above<'l, 'a>(&self, lines: &'l [Line<'a>]) -> &'l [Line<'a>] {
        &lines[self.floor.max(self.start.saturating_sub(Self::MAX_HEADER_LINES))..self.start]
    }

    /// Whether a frame at `index` belongs to it. Someone may have cut frames out, or another
    /// thread may have logged some lines.
    fn goes_on_at(&self, index: usize, lines: &[Line<'_>]) -> bool {
        let is_calm = |Line { text, .. }: &Line<'_>| {
            !text.starts_with("--") && !text.ends_with(['{', '}', ':']) && !sounds_troubled(text)
        };
        match &lines[self.end..index] {
            [] => true,
            // The last may be the header of another stack.
            gap @ [.., last] => {
                gap.len() <= Self::MAX_STRAY_LINES
                    && gap.iter().all(is_calm)
                    && !last.text.contains([':', '{', '}'])
                    && lines[index].indent == lines[self.start].indent
                    && self.above(lines).last().is_some_and(|line| header::is_header(line.text))
            }
        }
    }

    pub(super) fn under(self, header: Exception) -> Exception {
        Exception { frames: self.frames, ..header }
    }
}

/// A filler is a line that may stand among or after the frames without ending the stack.
pub(super) fn find(
    lines: &[Line<'_>],
    read_frame: impl Fn(&str) -> Option<Frame>,
    is_filler: impl Fn(&str) -> bool,
) -> Vec<Stack> {
    let mut stacks: Vec<Stack> = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let floor = stacks.last().map_or(0, |stack| stack.end);
        // Where frames are numbered, as PHP's are, nothing else need part two stacks.
        let open = stacks.last_mut().filter(|_| !line.text.starts_with("#0 "));
        match (read_frame(line.text), open) {
            (Some(frame), Some(stack)) if stack.goes_on_at(index, lines) => {
                stack.frames.push(frame);
                stack.end = index + 1;
            }
            (Some(frame), _) => {
                stacks.push(Stack { floor, start: index, end: index + 1, frames: vec![frame] });
            }
            (None, Some(stack)) if stack.end == index && is_filler(line.text) => stack.end += 1,
            (None, _) => {}
        }
    }
    for stack in &mut stacks {
        stack.frames.reverse();
    }
    stacks
}
