//! The rules of `docs/scoring.md`, `docs/advice.md` and `docs/symptoms.md`, from tables.

// A failed `unwrap` in a helper is a failed test, as it is in the test itself.
#![allow(clippy::unwrap_used)]

mod builder;
mod called;
mod clues;
mod components;
mod ladder;
mod overlap;
mod placement;
mod rollback;
mod suspects;
mod verdicts;

use std::fmt::Debug;

use changegraph_domain::snapshot::Snapshot;
use changegraph_scorer::{Candidate, Subject, rank};

use crate::builder::Story;

/// Each row is a description, a story, and what `read` must find. All wrong rows are reported.
#[track_caller]
fn check<Found: Debug + PartialEq<Expected>, Expected: Debug>(
    read: impl Fn(&Snapshot) -> Found,
    rows: impl IntoIterator<Item = (&'static str, Story, Expected)>,
) {
    let wrong = Vec::from_iter(rows.into_iter().filter_map(|(description, story, expected)| {
        let found = read(&story.snapshot());
        (found != expected).then(|| format!("{description}: {found:?}, expected {expected:?}"))
    }));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Reads the candidate with this name.
fn of<T>(wanted: &str, read: impl Fn(&Candidate<'_>) -> T) -> impl Fn(&Snapshot) -> T {
    move |snapshot| {
        let candidates = rank(snapshot).candidates;
        let found = candidates.iter().find(|candidate| name(candidate.subject) == wanted);
        read(found.unwrap_or_else(|| panic!("{wanted} is no candidate")))
    }
}

fn overlap_points(candidate: &Candidate<'_>) -> f64 {
    candidate.components.overlap.to_f64()
}

/// `#1` for a pull request, and otherwise the ID of the change or the deployment.
fn name(subject: Subject<'_>) -> String {
    subject.code().map_or_else(|| subject.change_id().unwrap().to_owned(), ToString::to_string)
}

fn names<'a>(subjects: impl IntoIterator<Item = Subject<'a>>) -> String {
    Vec::from_iter(subjects.into_iter().map(name)).join(" ")
}

/// The candidates, best first.
fn ranked(snapshot: &Snapshot) -> String {
    names(rank(snapshot).candidates.iter().map(|candidate| candidate.subject))
}

/// The candidates, and then each change that was set aside: `#2 | #1 BeforeLastKnownGood`.
fn placed(snapshot: &Snapshot) -> String {
    let set_aside = rank(snapshot).set_aside.into_iter();
    let reasons =
        set_aside.map(|aside| format!(" | {} {}", name(aside.subject), variant(aside.reason)));
    (ranked(snapshot) + &String::from_iter(reasons)).trim_start().to_owned()
}

/// The name of an enum's variant.
fn variant(value: impl Debug) -> String {
    format!("{value:?}").chars().take_while(char::is_ascii_alphanumeric).collect()
}
