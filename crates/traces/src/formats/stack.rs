//! Finds runs of frames, for the formats that print the newest frame first.

use changegraph_domain::{Exception, Frame};

use crate::line::Line;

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

    pub(super) fn above<'l, 'a>(&self, lines: &'l [Line<'a>]) -> &'l [Line<'a>] {
        &lines[self.floor.max(self.start.saturating_sub(Self::MAX_HEADER_LINES))..self.start]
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
        let open = stacks.last_mut().filter(|it| it.end == index && !line.text.starts_with("#0 "));
        match (read_frame(line.text), open) {
            (Some(frame), Some(stack)) => {
                stack.frames.push(frame);
                stack.end += 1;
            }
            (Some(frame), None) => {
                stacks.push(Stack { floor, start: index, end: index + 1, frames: vec![frame] });
            }
            (None, Some(stack)) if is_filler(line.text) => stack.end += 1,
            (None, _) => {}
        }
    }
    for stack in &mut stacks {
        stack.frames.reverse();
    }
    stacks
}
