//! Finds stacks whose frames are numbered `#0`, `#1`, as those of gdb and the sanitizers are.
//!
//! gdb folds a frame that is wider than the terminal, people fold them again or leave some out,
//! and git drops a `#` from the start of a line. The numbers still tell what belongs together.

use changegraph_domain::Frame;

use super::stack::Stack;
use crate::line::Line;
use crate::pattern::regex;

const MAX_FOLDS: usize = 12;
/// Between two frames there may be variables, or `...`.
const MAX_GAP_LINES: usize = 200;

/// `read_call` is given what follows the number, unfolded.
pub(super) fn find(lines: &[Line<'_>], read_call: fn(&str) -> Option<Frame>) -> Vec<Stack> {
    let mut stacks: Vec<Stack> = Vec::new();
    let mut previous = 0;
    for (index, line) in lines.iter().enumerate() {
        let Some((number, call)) = split_number(line.text) else { continue };
        let (call, folds) = unfold(call, &lines[index + 1..]);
        let is_certain = line.text.starts_with('#') || call.starts_with("0x") || has_place(&call);
        let Some(frame) = read_call(&call).filter(|_| is_certain) else { continue };
        let (floor, end) = (stacks.last().map_or(0, |stack| stack.end), index + 1 + folds);
        // gdb's frame filters list some frames out of order.
        let is_next = number > previous || (number > 0 && index == floor);
        match stacks.last_mut().filter(|_| is_next && index - floor <= MAX_GAP_LINES) {
            Some(stack) => {
                stack.frames.push(frame);
                stack.end = end;
            }
            None => stacks.push(Stack { floor, start: index, end, frames: vec![frame] }),
        }
        previous = number;
    }
    for stack in &mut stacks {
        stack.frames.reverse();
    }
    stacks
}

fn split_number(text: &str) -> Option<(u32, &str)> {
    if !text.starts_with(|it: char| it == '#' || it.is_ascii_digit()) {
        return None;
    }
    let (number, call) = text.split_once(' ')?;
    let is_padded = call.starts_with(' ') || number.len() > 1 || call.starts_with("0x");
    let number = number.strip_prefix('#').or(is_padded.then_some(number))?;
    Some((number.parse().ok()?, call.trim_start()))
}

/// The call with the lines that it takes to reach its place, and their number.
fn unfold(call: &str, below: &[Line<'_>]) -> (String, usize) {
    let texts = below.iter().take(MAX_FOLDS).map(|line| line.text);
    let folds = texts.take_while(|text| split_number(text).is_none());
    // PHP numbers its frames too, and its last has no place.
    let count = match has_place(call) || call == "{main}" {
        true => 0,
        false => folds.clone().position(has_place).map_or(0, |last| last + 1),
    };
    let whole = folds.take(count).fold(call.to_owned(), |whole, fold| {
        let space = if whole.ends_with(['(', '=']) { "" } else { " " };
        whole + space + fold
    });
    (whole, count)
}

fn has_place(text: &str) -> bool {
    regex!(r"(?:\.\w+(?::\d+)+|(?:^| )(?:at|from) \S*/\S+|\+0x\w+\)|\(BuildId: \w+\))$")
        .is_match(text)
}
