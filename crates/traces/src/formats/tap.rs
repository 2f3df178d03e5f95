//! The failures that `node --test` prints into a pipe, with V8's frames in a YAML block.

use super::{Trace, exception, v8};
use crate::line::Line;

const MAX_FIELD_LINES: usize = 60;

pub(super) fn traces(lines: &[Line<'_>]) -> Vec<Trace> {
    let starts = (0..lines.len()).filter(|&index| lines[index].text == "stack: |-");
    let traces = starts.map(|start| {
        let above = &lines[start.saturating_sub(MAX_FIELD_LINES)..start];
        let fields = above.rsplit(|line| line.text == "---").next().unwrap_or_default();
        let mut error = exception(field(fields, "name: "), field(fields, "error: "));
        error.frames = lines[start + 1..].iter().map_while(|it| v8::read_call(it.text)).collect();
        error.frames.reverse();
        Trace::new(start, start + 1 + error.frames.len(), error)
    });
    traces.collect()
}

/// Of a value with several lines, the first.
fn field<'a>(fields: &[Line<'a>], key: &str) -> &'a str {
    let mut texts = fields.iter().map(|line| line.text);
    match texts.find_map(|text| text.strip_prefix(key)).unwrap_or_default() {
        "|-" => texts.next().unwrap_or_default(),
        value => value
            .strip_prefix(['"', '\''])
            .and_then(|it| it.strip_suffix(['"', '\'']))
            .unwrap_or(value),
    }
}
