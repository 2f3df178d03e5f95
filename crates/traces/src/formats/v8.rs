//! V8 and those that copy it: Node, Chrome, Deno, Bun, Jest and Vitest.

use changegraph_domain::{Exception, Frame};

use super::loose::stated_order;
use super::{Trace, frame_at, header, stack};
use crate::limits::MAX_FRAMES;
use crate::line::Line;
use crate::pattern::{group, regex};

const MAX_EXCERPT_LINES: usize = 10;
const VITEST_MARK: &str = "❯ ";

pub(super) fn traces(lines: &[Line<'_>]) -> Vec<Trace> {
    let mut traces: Vec<Trace> = Vec::new();
    for mut stack in stack::find(lines, read_frame, is_filler) {
        let (above, start, end) = (stack.above(lines), stack.start, stack.end);
        // Node prints an error that is a property of another inside braces, further indented.
        let is_nested = |trace: &Trace| {
            lines[trace.start].indent < lines[start].indent
                && lines[trace.end - 1].text.ends_with(['{', ','])
                && !above.iter().any(|it| it.text == "}" && it.indent < lines[trace.start].indent)
        };
        let is_next_in_list = above.len() == 1 && start > 1 && lines[start - 2].text.ends_with(',');
        let follows_excerpt = above.len() <= MAX_EXCERPT_LINES && above.iter().any(is_caret);
        // Bun marks no cause, but signs off after the last.
        let is_last_of_bun = follows_excerpt
            && lines.get(end).is_some_and(is_bun_version)
            && !above.iter().any(is_bun_version);
        let is_linked =
            is_next_in_list || is_last_of_bun || above.iter().any(|it| is_cause(it.text));
        // Vitest shows the source under the first frame of the project's own.
        let is_resumed = follows_excerpt
            && lines[start].text.starts_with(VITEST_MARK)
            && traces.last().is_some_and(|it| it.end - it.start < MAX_FRAMES)
            && !above.iter().any(|it| it.text.starts_with("FAIL "));
        match traces.last_mut() {
            Some(trace) if is_resumed => {
                if let Some(error) = trace.exceptions.last_mut() {
                    error.frames.splice(..0, stack.frames);
                }
                trace.end = end;
            }
            Some(trace) if is_linked || is_nested(trace) => {
                trace.push(stack.under(read_header(above)), end);
            }
            _ => {
                let header = read_header(above);
                stack.frames.extend(syntax_error_site(&header, above));
                prefer_mapped_line(&mut stack.frames, above);
                traces.push(Trace::new(start, end, stack.under(header)));
            }
        }
    }
    let ordered = |trace: Trace| {
        // V8 itself gives columns, and never a title that tells the order.
        let has_title =
            lines[..trace.start].last().is_some_and(|it| stated_order(it.text).is_some());
        let mut frames = trace.exceptions.iter().flat_map(|it| &it.frames);
        match has_title || trace.is_upside_down(lines) || frames.all(|it| it.column.is_none()) {
            true => trace.in_either_order(lines),
            false => trace,
        }
    };
    traces.into_iter().map(Trace::reversed).map(ordered).collect()
}

/// Where an error event had no listener, Node goes on with the stack that emitted it.
fn is_filler(text: &str) -> bool {
    ["... ", "[... ", "Emitted 'error' event "].iter().any(|it| text.starts_with(it))
        // React lists elements that have no file.
        || regex!(r"^at \w+$").is_match(text)
}

fn read_header(above: &[Line<'_>]) -> Exception {
    // Jest puts the test's name above the error, and an excerpt of the source below it.
    if let Some([_, error]) = above.windows(2).rfind(|it| it[0].text.starts_with("● ")) {
        return header::read(error.text);
    }
    match above {
        // Deno prints the source line and a caret under the header, and Bun above it.
        [message @ .., _, caret] if is_caret(caret) => header::nearest(message),
        [.., caret, line] if is_caret(caret) => header::read(line.text),
        _ => header::nearest(above),
    }
}

fn is_caret(line: &Line<'_>) -> bool {
    line.text.bytes().all(|byte| byte == b'^')
}

fn is_bun_version(line: &Line<'_>) -> bool {
    line.text.starts_with("Bun v")
}

fn is_cause(text: &str) -> bool {
    ["[cause]: ", "cause: ", "Caused by: ", "[errors]: "].iter().any(|it| text.starts_with(it))
}

/// A file that does not parse is on no stack: only the excerpt above the error names it.
fn syntax_error_site(header: &Exception, above: &[Line<'_>]) -> Option<Frame> {
    header.kind.as_ref().filter(|kind| *kind == "SyntaxError")?;
    let excerpt = above.windows(3).rfind(|it| is_caret(&it[2]))?;
    Some(frame_at(excerpt[0].text, "")).filter(|frame| frame.line.is_some())
}

/// Next.js prints the line in the source above a stack whose lines are those of the compiled code.
fn prefer_mapped_line(frames: &mut [Frame], above: &[Line<'_>]) {
    let pattern = regex!(r"^(?:⨯ )?(\S+) \((\d+):\d+\) @ ");
    let Some(mapped) = above.iter().rev().take(2).find_map(|line| pattern.captures(line.text))
    else {
        return;
    };
    let (path, line) = (mapped[1].replace('\\', "/"), mapped[2].parse().ok());
    let is_it = |frame: &Frame| {
        frame.filename.as_ref().is_some_and(|it| it.replace('\\', "/").ends_with(&path))
    };
    if let Some(index) = frames.iter().rposition(is_it).filter(|&index| frames[index].line != line)
    {
        frames.iter_mut().for_each(|frame| (frame.line, frame.column) = (None, None));
        frames[index].line = line;
    }
}

fn read_frame(text: &str) -> Option<Frame> {
    if let Some(call) = text.strip_prefix(VITEST_MARK) {
        let (function, location) = call.rsplit_once(' ').unwrap_or(("", call));
        return Some(frame_at(location, function)).filter(|frame| frame.line.is_some());
    }
    // Valgrind and Mono also say `at`, but give an address.
    let has_address = |call: &str| call.starts_with("0x") || call.contains(") [0x");
    read_call(text.strip_prefix("at ").filter(|call| !has_address(call))?)
}

pub(super) fn read_call(call: &str) -> Option<Frame> {
    let call = call.trim_end_matches([' ', '{', ',']);
    let call = call.strip_prefix("async ").unwrap_or(call);
    let (function, mut location) =
        call.strip_suffix(')').and_then(|it| it.split_once(" (")).unwrap_or(("", call));
    if location.starts_with("eval at ") {
        location = group(&regex!(r"^(?:eval at \S+ \()+(.*?:\d+:\d+)\)").captures(location)?, 1);
    }
    let function = function.strip_prefix("new ").unwrap_or(function);
    let function = function.split(" [as ").next().unwrap_or(function);
    if ["<anonymous>", "native", "unknown location"].contains(&location)
        || location.starts_with("index ")
    {
        return Some(frame_at("", function));
    }
    let frame = frame_at(location, function);
    // Rust's backtraces have lines of the same shape.
    let is_native = regex!(r"\.(?:rs|c|cc|cpp|h|S)$").is_match(frame.filename.as_deref()?);
    (frame.line.is_some() && !is_native).then_some(frame)
}
