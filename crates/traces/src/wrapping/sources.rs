//! Parts the lines of processes that wrote to one log at the same time.

use std::collections::HashMap;

use super::{prefix, visible};
use crate::pattern::regex;

/// The lines, with those of each source together. The source that last printed something like a
/// frame comes last, so that the last trace stays the last.
pub(super) fn untangle(text: &str) -> Vec<&str> {
    let mut numbers: HashMap<String, usize> = HashMap::new();
    let mut sources = vec![Source::default()];
    // A line with no label continues the one before it.
    let mut current = 0;
    for (index, line) in text.lines().enumerate() {
        let shown = visible(line);
        if let Some(label) = label(&shown) {
            current = *numbers.entry(label.to_owned()).or_insert_with(|| {
                sources.push(Source::default());
                sources.len() - 1
            });
        }
        if current > 0 && is_like_frame(prefix::strip_known(&shown)) {
            sources[current].last_frame = index;
        }
        sources[current].lines.push(line);
    }
    sources.sort_by_key(|source| source.last_frame);
    sources.into_iter().flat_map(|source| source.lines).collect()
}

#[derive(Default)]
struct Source<'a> {
    lines: Vec<&'a str>,
    last_frame: usize,
}

/// As Docker Compose, `kubectl logs --prefix`, and Heroku or journald name a line's source.
fn label(line: &str) -> Option<&str> {
    let labelled = regex!(
        r"^(?:[\w.-]+[-_]\d+ +\||\[pod/\S+\]",
        r"|(?:\d{4}-\S+|[A-Z][a-z][a-z] +\d+ [\d:.]+) (?:\S+ )?[\w./-]+\[[\w.]+\]:)"
    );
    let label = labelled.find(line)?.as_str().split(' ').rfind(|word| !["", "|"].contains(word))?;
    // A process id tells nothing: `logger` may be started anew for each line.
    Some(regex!(r"\[\d+\]:$").find(label).map_or(label, |id| &label[..id.start()]))
}

fn is_like_frame(text: &str) -> bool {
    regex!(r#"^\s*(?:at |from |File "|#\d+ )|\.\w+:\d+"#).is_match(text)
}
