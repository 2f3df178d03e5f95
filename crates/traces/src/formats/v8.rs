//! V8 and those that copy it: Node, Chrome, Deno and Bun.

use changegraph_domain::{Exception, Frame};

use super::{Trace, frame_at, header, stack};
use crate::line::Line;
use crate::pattern::{group, regex};

pub(super) fn traces(lines: &[Line<'_>]) -> Vec<Trace> {
    let mut traces: Vec<Trace> = Vec::new();
    for mut stack in stack::find(lines, read_frame, |text| text.starts_with("... ")) {
        let (above, start, end) = (stack.above(lines), stack.start, stack.end);
        // Node prints an error that is a property of another inside braces, further indented.
        let is_nested = |trace: &Trace| {
            lines[trace.start].indent < lines[start].indent
                && lines[trace.end - 1].text.ends_with(['{', ','])
                && !above.iter().any(|it| it.text == "}" && it.indent < lines[trace.start].indent)
        };
        let is_next_in_list = above.len() == 1 && start > 1 && lines[start - 2].text.ends_with(',');
        let is_linked = is_next_in_list || above.iter().any(|it| is_cause(it.text));
        match traces.last_mut() {
            Some(trace) if is_linked || is_nested(trace) => {
                trace.push(stack.under(read_header(above)), end);
            }
            _ => {
                let header = read_header(above);
                stack.frames.extend(syntax_error_site(&header, above));
                traces.push(Trace::new(start, end, stack.under(header)));
            }
        }
    }
    traces.into_iter().map(Trace::reversed).collect()
}

fn read_header(above: &[Line<'_>]) -> Exception {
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

fn is_cause(text: &str) -> bool {
    ["[cause]: ", "cause: ", "Caused by: ", "[errors]: "].iter().any(|it| text.starts_with(it))
}

/// A file that does not parse is on no stack: only the excerpt above the error names it.
fn syntax_error_site(header: &Exception, above: &[Line<'_>]) -> Option<Frame> {
    header.kind.as_ref().filter(|kind| *kind == "SyntaxError")?;
    let excerpt = above.windows(3).rfind(|it| is_caret(&it[2]))?;
    Some(frame_at(excerpt[0].text, "")).filter(|frame| frame.line.is_some())
}

fn read_frame(text: &str) -> Option<Frame> {
    let call = text
        .strip_prefix("at ")
        .filter(|it| !it.starts_with("0x"))?
        .trim_end_matches([' ', '{', ',']);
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
