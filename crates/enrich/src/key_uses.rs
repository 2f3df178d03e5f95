//! Where the failing code has the key of a flag, a variable or a setting that changed.

use std::collections::BTreeSet;

use changegraph_domain::keys::has_key;
use changegraph_domain::snapshot::{KeyPlace, KeyUse, crash_site};
use changegraph_git::Result;

use crate::facts::Contents;
use crate::symptom::{Located, Served};

/// Each is looked for in every line of a flow.
const MAX_KEYS: usize = 50;

pub(crate) fn find(
    keys: &[&str],
    located: &Located<'_>,
    served: Option<&Served>,
    contents: &mut Contents,
) -> Result<Vec<KeyUse>> {
    let mut keys = BTreeSet::from_iter(keys.iter().copied().take(MAX_KEYS));
    let crash = crash_site(&located.frames).map(|(frame, _)| frame).or(located.frames.last());
    let crash =
        crash.and_then(|it| Some((KeyPlace::CrashingLine, it.path()?, (it.line?, it.line?))));
    let functions = located.frames.iter().filter_map(|frame| {
        let lines = frame.enclosing.as_ref().map(|it| (it.first, it.last));
        Some((KeyPlace::FrameFunction, frame.path()?, lines.or(frame.line.zip(frame.line))?))
    });
    let steps = served.into_iter().flat_map(|it| &it.flow.steps);
    let in_flow = steps.map(|step| (KeyPlace::Flow, step.place.path.as_str(), step.place.lines));

    let mut uses = Vec::new();
    for (place, path, (first, last)) in crash.into_iter().chain(functions).chain(in_flow) {
        if keys.is_empty() {
            break;
        }
        let source = contents.text(located.tree.files.get(path))?.unwrap_or_default();
        let lines =
            (1..).zip(source.text().all()).filter(|(line, _)| (first..=last).contains(line));
        for (line, code) in lines {
            let found = keys.extract_if(.., |key| has_key(code, key));
            uses.extend(found.map(|key| KeyUse {
                key: key.to_owned(),
                path: path.to_owned(),
                line,
                place,
            }));
        }
    }
    Ok(uses)
}
