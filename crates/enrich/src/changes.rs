//! The facts about changes that follow from the commit graph alone.

use std::collections::BTreeSet;
use std::ops::Range;

use changegraph_domain::snapshot::{
    Activation, ChangeCommit, ClueFacts, CodeChange, StackFileChange,
};
use changegraph_domain::{CommitSha, Time};

use changegraph_timeline::changes::{Delivered, History, group};

use crate::facts::{ChangeFacts, CommitFacts};

/// GitHub's own limit for a pull request.
const MAX_FILES: usize = 3000;

/// A change whose files are still to be filled in.
pub(crate) struct Outline {
    pub(crate) change: CodeChange,
    /// Its commits in the history, oldest first.
    pub(crate) commits: Vec<usize>,
}

/// What places a repository's changes in time.
#[derive(Clone, Copy)]
pub(crate) struct Chronicle<'a> {
    pub(crate) deploys: &'a [&'a Activation],
    pub(crate) delivered: &'a Delivered,
    /// What landed earlier is left out, unless the tip has it.
    pub(crate) since: Time,
}

/// The changes that edit a file, oldest first, each with what it did.
pub(crate) fn with_facts<'a>(
    outlines: Vec<Outline>,
    (history, commit_facts): (&History, &'a [CommitFacts]),
    ignored: &BTreeSet<CommitSha>,
    copies: &BTreeSet<CommitSha>,
) -> Vec<(CodeChange, ChangeFacts<'a>)> {
    let mut changes = Vec::new();
    for Outline { mut change, commits } in outlines {
        let parents = history.commits[commits[commits.len() - 1]].parents.len();
        let commits = Vec::from_iter(commits.into_iter().map(|index| &commit_facts[index]));
        let edited = Vec::from_iter(commits.iter().filter(|commit| !commit.files.is_empty()));
        // The first commit is where history begins, and a merge with no edits of its own is no change.
        if parents == 0 || (parents > 1 && edited.is_empty()) {
            continue;
        }
        change.copied_from_good =
            !edited.is_empty() && edited.iter().all(|commit| copies.contains(&commit.sha));
        let facts = ChangeFacts::new(commits, ignored);
        set_files(&mut change, facts.net.iter().map(|file| file.path));
        changes.push((change, facts));
    }
    changes
}

pub(crate) fn outline(
    Chronicle { deploys, delivered, since }: Chronicle<'_>,
    history: &History,
    tip: Option<&CommitSha>,
) -> Vec<Outline> {
    let ancestors_of =
        |sha: Option<&CommitSha>| history.ancestors(sha.and_then(|it| history.find(it)));
    let in_tip = ancestors_of(tip);
    let shipped: Vec<_> =
        (deploys.iter()).map(|activation| ancestors_of(activation.sha.as_ref())).collect();
    let tip = tip.and_then(|tip| history.find(tip));
    let landing_times = history.landing_times(tip, delivered);

    group(history, tip, delivered)
        .into_iter()
        .filter(|group| in_tip[group.head] || landing_times[group.head] >= since)
        .map(|group| {
            let head = &history.commits[group.head];
            let pull_request = group.pull_request;
            let commits = group.commits.iter().map(|&index| &history.commits[index]);
            let change = CodeChange {
                number: group.number,
                author: (pull_request.and_then(|it| it.author.clone()))
                    .or_else(|| delivered.commit(&head.sha)?.author.clone())
                    .or_else(|| Some(head.author.clone()).filter(|name| !name.is_empty())),
                url: pull_request.and_then(|it| it.url.clone()),
                commits: commits
                    .map(|it| ChangeCommit { sha: it.sha.clone(), title: it.title.clone() })
                    .collect(),
                is_merge: head.parents.len() > 1,
                landing_reported: delivered.landed_at(&head.sha).is_some(),
                in_tip: in_tip[group.head],
                shipped_in: runs(shipped.iter().map(|ancestors| ancestors[group.head])),
                ..unplaced(
                    &head.sha,
                    pull_request.map_or(&head.title, |it| &it.title),
                    landing_times[group.head],
                )
            };
            Outline { change, commits: group.commits }
        })
        .collect()
}

/// A change that is in no known release, and of which nothing more is known.
pub(crate) fn unplaced(sha: &CommitSha, title: &str, landed_at: Time) -> CodeChange {
    CodeChange {
        sha: sha.clone(),
        repo: None,
        number: None,
        title: title.to_owned(),
        author: None,
        url: None,
        commits: vec![ChangeCommit { sha: sha.clone(), title: title.to_owned() }],
        is_merge: false,
        landed_at,
        landing_reported: true,
        in_tip: false,
        shipped_in: Vec::new(),
        copied_from_good: false,
        files: None,
        stack_files: Vec::new(),
        used_files: Vec::new(),
        clues: ClueFacts::default(),
        cosmetic: false,
        bumps: Vec::new(),
        undoes: None,
        mends: Vec::new(),
        repairs: None,
        owners: Vec::new(),
        impact: None,
    }
}

/// Adds those of `files` that are on the stack, and that no edit has been recorded for.
pub(crate) fn list_stack_files<'a>(
    change: &mut CodeChange,
    files: impl Iterator<Item = &'a str>,
    stack: &BTreeSet<&str>,
) {
    for path in files.filter(|path| stack.contains(path)) {
        if change.stack_files.iter().all(|file| file.path != path) {
            change.stack_files.push(StackFileChange { path: path.to_owned(), edits: Vec::new() });
        }
    }
}

/// `files` are sorted.
pub(crate) fn set_files<'a>(
    change: &mut CodeChange,
    files: impl ExactSizeIterator<Item = &'a str>,
) {
    // Cutting evenly keeps every large folder represented.
    let step = files.len().div_ceil(MAX_FILES).max(1);
    change.files = Some(files.step_by(step).map(str::to_owned).collect());
}

fn runs(flags: impl Iterator<Item = bool>) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (index, _) in flags.enumerate().filter(|&(_, flag)| flag) {
        match runs.last_mut() {
            Some(run) if run.end == index => run.end += 1,
            _ => runs.push(index..index + 1),
        }
    }
    runs
}
