//! The lines of a source file that have a string, and so may print a message or name a metric.

use std::sync::{Arc, LazyLock};

use changegraph_domain::paths::is_docs_or_tests;
use changegraph_domain::text::decode_lossy;
use changegraph_git::Result;
use changegraph_symbols::is_source_file;
use regex::Regex;

use super::Contents;
use crate::pattern;

const LONGEST_LINE: usize = 400;

static QUOTE: LazyLock<Regex> = pattern!("[\"'`]");
static METRIC_CODE: LazyLock<Regex> = pattern!(r"(?i)counter|gauge|histogram|metric|statsd");

#[derive(Default, Hash)]
pub(crate) struct Quotes {
    /// One to a line.
    text: String,
    /// Where each is in the file, counted from 1.
    numbers: Vec<u32>,
    pub(crate) is_about_metrics: bool,
}

impl Quotes {
    /// Of each source file of the product that is wanted, in the order of their paths.
    pub(crate) fn of_tip(
        is_wanted: impl Fn(&str) -> bool,
        contents: &Contents,
    ) -> Result<Vec<(&str, Arc<Self>)>> {
        let files = Vec::from_iter(contents.tip.files.iter().filter(|(path, _)| {
            is_source_file(path) && !is_docs_or_tests(path, None) && is_wanted(path)
        }));
        contents.in_parallel(&files, |&(path, blob), own| {
            let read = |own: &mut Contents| Ok(Self::read(&own.bytes(blob)?.unwrap_or_default()));
            Ok((path.as_str(), own.cached(blob, read)?))
        })
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = (u32, &str)> {
        self.numbers.iter().copied().zip(self.text.split('\n'))
    }

    fn read(bytes: &[u8]) -> Self {
        let source = decode_lossy(bytes).0;
        let quoting = |(_, line): &(_, &str)| line.len() <= LONGEST_LINE && QUOTE.is_match(line);
        let (numbers, lines): (_, Vec<_>) = (1..).zip(source.lines()).filter(quoting).unzip();
        Self { text: lines.join("\n"), numbers, is_about_metrics: METRIC_CODE.is_match(&source) }
    }
}
