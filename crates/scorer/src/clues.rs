//! Words that tie a change to the failure, wherever its edits lie.

use std::collections::{BTreeMap, BTreeSet};

use changegraph_domain::snapshot::{CodeChange, Mention, Snapshot};

use crate::route::Route;
use crate::{Points, tuning};

/// What many messages and titles have in common.
const EMPTY_WORDS: &[&str] = &[
    "address",
    "cannot",
    "dereference",
    "invalid",
    "memory",
    "pointer",
    "runtime",
    "error",
    "failed",
    "from",
    "have",
    "into",
    "null",
    "object",
    "properties",
    "property",
    "read",
    "reading",
    "that",
    "this",
    "undefined",
    "when",
    "with",
];

#[derive(Debug, Clone)]
pub struct Clue<'a> {
    pub kind: ClueKind<'a>,
    pub word: String,
    /// How many changes have it, this one included.
    pub changes: usize,
    pub points: Points,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClueKind<'a> {
    /// A name in the message is in the lines that it changed in this file.
    MessageName { path: &'a str },
    /// In this file it added or removed a use of a name that is on a frame's line.
    LineName { path: &'a str },
    /// Its title has a word of the message.
    TitleWord,
    /// This file is named as the route that failed is.
    Route { path: &'a str },
}

/// Each sort of clue, with its worth.
const SORTS: [Points; 3] =
    [tuning::CLUE_MESSAGE_NAME, tuning::CLUE_LINE_NAME, tuning::CLUE_TITLE_WORD];

pub(crate) struct Clues {
    message: BTreeSet<String>,
    route: Option<Route>,
    /// By sort, how many of the new changes have each word.
    changes_with: [BTreeMap<String, usize>; SORTS.len()],
}

impl Clues {
    pub(crate) fn new<'a>(
        snapshot: &Snapshot,
        changes: impl Iterator<Item = &'a CodeChange>,
    ) -> Self {
        let messages = snapshot.incident.failure.exceptions.iter().flat_map(|it| &it.message);
        let mut clues = Self {
            message: messages.flat_map(|message| prose(message)).collect(),
            route: Route::of(snapshot),
            changes_with: Default::default(),
        };
        for change in changes {
            for (words, counts) in clues.words(change).into_iter().zip(&mut clues.changes_with) {
                words.into_iter().for_each(|(word, _)| *counts.entry(word).or_default() += 1);
            }
        }
        clues
    }

    /// The rarest few words of each sort, and the route.
    pub(crate) fn of<'a>(&self, change: &'a CodeChange, running: &[&'a str]) -> Vec<Clue<'a>> {
        let mut clues = Vec::new();
        for ((words, counts), worth) in
            self.words(change).into_iter().zip(&self.changes_with).zip(SORTS)
        {
            let counted = words.into_iter().map(|(word, kind)| (counts[&word], word, kind));
            let mut rare: Vec<_> =
                counted.filter(|it| it.0 <= tuning::MOST_CHANGES_WITH_WORD).collect();
            rare.sort_by_key(|it| it.0);
            clues.extend(rare.into_iter().take(tuning::WORDS_COUNTED).map(
                |(changes, word, kind)| Clue {
                    kind,
                    word,
                    changes,
                    points: worth.percent(100 / changes as i32),
                },
            ));
        }
        clues.extend(self.route.as_ref().and_then(|route| {
            let (path, percent) = route.best_match(running)?;
            let (kind, points) = (ClueKind::Route { path }, tuning::CLUE_ROUTE.percent(percent));
            Some(Clue { kind, word: route.to_string(), changes: 1, points })
        }));
        clues
    }

    fn words<'a>(&self, change: &'a CodeChange) -> [Vec<(String, ClueKind<'a>)>; SORTS.len()] {
        let in_message =
            |it: &'a Mention| (it.word.clone(), ClueKind::MessageName { path: &it.path });
        let on_line = |it: &'a Mention| (it.word.clone(), ClueKind::LineName { path: &it.path });
        let is_counted = |it: &&Mention| change.mentions.iter().any(|other| other.word == it.word);
        let title: BTreeSet<_> = prose(&change.title).collect();
        [
            change.mentions.iter().map(in_message).collect(),
            change.line_names.iter().filter(|it| !is_counted(it)).map(on_line).collect(),
            title
                .intersection(&self.message)
                .map(|word| (word.clone(), ClueKind::TitleWord))
                .collect(),
        ]
    }
}

fn prose(text: &str) -> impl Iterator<Item = String> {
    words_of(text).filter(|word| word.len() >= 4 && !EMPTY_WORDS.contains(&word.as_str()))
}

/// In lower case, and with `camelCase` taken apart.
pub(crate) fn words_of(text: &str) -> impl Iterator<Item = String> {
    let runs = text.as_bytes().chunk_by(|a, b| {
        a.is_ascii_alphabetic()
            && (b.is_ascii_lowercase() || a.is_ascii_uppercase() && b.is_ascii_uppercase())
    });
    let words = runs.filter(|run| run[0].is_ascii_alphabetic());
    words.map(|word| String::from_utf8_lossy(word).to_ascii_lowercase())
}
