//! Where the symptom describes an outside cause, whether a change's diff is about that very thing.

use std::sync::LazyLock;

use changegraph_domain::OutsideCause;
use changegraph_domain::snapshot::{CodeChange, Mention};
use changegraph_git::Result;
use regex::Regex;

use super::Signal;
use crate::facts::{ChangeFacts, Contents};
use crate::pattern;

/// A larger change has most words somewhere.
const MAX_FILES: usize = 50;

/// A text of several words, which is for people to read.
static PROSE: LazyLock<Regex> = pattern!(r#""\w[^"]* [^"]*"|'\w[^']* [^']*'"#);

pub(super) struct Topic<'a> {
    pub(super) cause: Option<OutsideCause>,
    pub(super) root: Option<&'a str>,
}

impl Signal for Topic<'_> {
    fn examine(
        &mut self,
        facts: &ChangeFacts<'_>,
        change: &mut CodeChange,
        contents: &mut Contents,
    ) -> Result<()> {
        let Some(cause) = self.cause.filter(|_| facts.net.len() <= MAX_FILES) else {
            return Ok(());
        };
        for file in facts.product_files(self.root) {
            if file.edits_alert_rule(contents)? {
                continue;
            }
            let mut lines = file.diff(contents)?.into_iter().flat_map(|diff| diff.changed_lines());
            if let Some(word) = lines.find_map(|line| cause.topic_in(&PROSE.replace_all(line, "")))
            {
                change.clues.topic =
                    Some(Mention { word: word.to_owned(), path: file.path.clone() });
                break;
            }
        }
        Ok(())
    }
}
