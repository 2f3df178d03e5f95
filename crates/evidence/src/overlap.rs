//! Words how near a change comes to the failure.

use changegraph_domain::snapshot::{
    CodeChange, EditKind, FoundBy, LineEdit, PackageBump, Snapshot, UsedSymbol,
};
use changegraph_scorer::{
    Candidate, Clue, Grade, Hit, Overlap, Penalty, Points, Strength, best_flow_edit,
};

use crate::package::Label::{Correlation, Fact, Hypothesis, Unknown};
use crate::package::{self, Statement};
use crate::words::{self, count};

const MAX_HITS: usize = 4;

/// One for each part of a candidate's overlap. `hits` are its [`telling_hits`].
pub(crate) fn statements(
    candidate: &Candidate<'_>,
    change: &CodeChange,
    hits: &[Hit<'_>],
) -> Vec<Statement> {
    let mut statements = Vec::from_iter(hits.iter().map(|hit| touch(change, hit)));
    statements.extend(candidate.clues.iter().map(clue));
    statements.extend(discounts(candidate).into_iter().map(|text| Correlation.says(text)));
    statements.extend(lack_of_overlap(candidate, change));
    statements
}

pub(crate) fn clue(Clue { strength, explanation, .. }: &Clue) -> Statement {
    match strength {
        Strength::Guess => Hypothesis.says(explanation),
        _ => Fact.says(explanation),
    }
}

fn discounts(candidate: &Candidate<'_>) -> Vec<String> {
    let forwarding = candidate
        .overlap
        .hits()
        .first()
        .filter(|best| best.frame.forwards)
        .map(|_| "That frame only hands its arguments on, so it counts less.".to_owned());
    let sweeping = candidate.sweeping.filter(|_| candidate.components.overlap > Points::ZERO).map(|files| {
        format!("It changed {files} source files and so meets many stacks, for which its overlap counts less.")
    });
    let overtaken = (!candidate.overtaken_by.is_empty()).then(|| {
        format!(
            "{} landed later and edited the failing path too, for which its overlap counts less.",
            words::list(&candidate.overtaken_by)
        )
    });
    let bystander = candidate.is_bystander.then(|| {
        "Another change altered the schema or the setting that the failure is about, for which its overlap counts less.".to_owned()
    });
    let downstream = candidate.downstream_of.map(|called| {
        format!(
            "The failure may only be passed on from {}, for which its overlap counts less.",
            called.name
        )
    });
    [forwarding, sweeping, overtaken, bystander, downstream].into_iter().flatten().collect()
}

/// A mere file says nothing once a better hit has named it.
pub(crate) fn telling_hits<'a>(candidate: &Candidate<'a>) -> Vec<Hit<'a>> {
    let hits = candidate.overlap.hits();
    let adds_nothing = |index: usize, hit: &Hit<'_>| {
        !hit.is_near()
            && hits[..index].iter().any(|better| better.frame.location == hit.frame.location)
    };
    let telling = hits.iter().enumerate().filter(|&(index, hit)| !adds_nothing(index, hit));
    telling.map(|(_, hit)| *hit).take(MAX_HITS).collect()
}

fn excerpt(edit: &LineEdit, distance: Option<u32>) -> package::Edit {
    let LineEdit { commit, kind, first, last, removed, added } = edit.clone();
    package::Edit { kind, commit, first_line: first, last_line: last, distance, removed, added }
}

pub(crate) fn flow(snapshot: &Snapshot, change: &CodeChange) -> Option<package::Flow> {
    let route = snapshot.code.as_ref()?.endpoint.as_ref()?.route.clone();
    let found = best_flow_edit(change)?;
    Some(package::Flow { route, steps: found.steps.clone(), edit: excerpt(&found.edit, None) })
}

pub(crate) fn describe(hit: &Hit<'_>) -> Option<package::Overlap> {
    let shown = |edit, distance| Some(excerpt(edit, distance));
    let (path, edit) = match hit.grade {
        Grade::Lines { path, edit, distance, .. } => (path, shown(edit, Some(distance))),
        Grade::Used { used, edit } => (used.path.as_str(), shown(edit, None)),
        Grade::File { path } => (path, None),
        Grade::Package { .. } | Grade::Lockfile { .. } => return None,
    };
    let (frame_line, frame_function) = (hit.frame.line, hit.frame.function.clone());
    Some(package::Overlap { path: path.to_owned(), frame_line, frame_function, edit })
}

pub(crate) fn touch(change: &CodeChange, hit: &Hit<'_>) -> Statement {
    let inner_commit = match hit.grade {
        Grade::Lines { edit, .. } | Grade::Used { edit, .. } if change.commits.len() > 1 => {
            change.commits.iter().find(|commit| commit.sha == edit.commit)
        }
        _ => None,
    };
    Fact.says(match inner_commit {
        Some(commit) => {
            format!("Its commit {} (\"{}\") {}.", commit.sha.short(), commit.title, deed(hit))
        }
        None => format!("It {}.", deed(hit)),
    })
}

/// What a change did near a frame, as the predicate of a sentence.
pub(crate) fn deed(hit: &Hit<'_>) -> String {
    let function = hit.frame.function.as_ref().map(|it| format!(" in {it}")).unwrap_or_default();
    let depth = format!("{} from the crash", count(hit.depth, "frame"));
    let failing_line = match &hit.frame.found_by {
        None => "the crashing line",
        Some(FoundBy::Message { .. }) => "the line that prints the message",
        Some(FoundBy::FileName) => "the line that the message names",
        Some(FoundBy::Metric { .. }) => "a line that has the metric",
    };
    match hit.grade {
        Grade::Used { used: UsedSymbol { path, symbol, used_at }, edit } => {
            let user = hit.frame.enclosing.as_ref().filter(|it| !it.name.is_empty());
            let user = user.map_or("a frame's code", |it| &it.name);
            let place = match (hit.depth, hit.frame.line == Some(*used_at)) {
                (0, true) => format!("on {failing_line}"),
                (0, false) => format!("on line {used_at}"),
                _ => format!("on line {used_at}, {depth}"),
            };
            format!("changed {} at {path}:{}, which {user} uses {place}", symbol.name, edit.first)
        }
        Grade::Lines { path, edit, distance, in_function } => {
            let line = hit.frame.line.unwrap_or_default();
            let frame = match hit.depth {
                0 => format!("{failing_line}, {path}:{line}{function}"),
                _ => format!("{path}:{line}{function}, {depth}"),
            };
            let lines = match edit.first == edit.last {
                true => format!("line {}", edit.first),
                false => format!("lines {}–{}", edit.first, edit.last),
            };
            let side = if edit.first <= line { "above" } else { "below" };
            let scope = match in_function {
                Some(true) => ", in the same function",
                Some(false) => ", but outside that function",
                None => "",
            };
            let away = format!("{} {side} {frame}{scope}", count(distance as usize, "line"));
            match (edit.kind, distance) {
                (EditKind::Written, 0) => format!("changed {frame}"),
                (EditKind::Written, _) => format!("changed {lines}, {away}"),
                (EditKind::Moved, 0) => format!("moved existing code to {frame}"),
                (EditKind::Moved, _) => format!("moved existing code to {lines}, {away}"),
                (EditKind::Deleted, _) => format!("deleted code {away}"),
                (EditKind::Overwritten, 0) => {
                    format!("made an edit, since written over, at {frame}")
                }
                (EditKind::Overwritten, _) => format!("made an edit, since written over, {away}"),
            }
        }
        Grade::File { path } if hit.frame.found_by == Some(FoundBy::FileName) => {
            format!("touched {path}, which the message names")
        }
        Grade::File { path } if hit.frame.found_by.is_some() => {
            format!("touched {path}, which has {failing_line}")
        }
        Grade::File { path } if hit.depth == 0 => {
            format!("touched {path}, where the failure was raised")
        }
        Grade::File { path } => format!("touched {path}, {depth}"),
        Grade::Package { bump, failing: true } if hit.depth > 0 => {
            format!("{}, which called the package that raised the failure", bumped(bump))
        }
        Grade::Package { bump, failing: true } => {
            format!("{}, and the failure was raised inside it", bumped(bump))
        }
        Grade::Package { bump, failing: false } => {
            format!("{}, which is on the stack as a caller", bumped(bump))
        }
        Grade::Lockfile { path, package, named_in_title } => {
            let title = if named_in_title { ", which its title names" } else { "" };
            format!("changed {path}, and the failure was raised inside {package}{title}")
        }
    }
}

fn bumped(PackageBump { package, lockfile, from, to, .. }: &PackageBump) -> String {
    match (words::list(from), words::list(to)) {
        // A submodule is pinned by its own entry in the tree.
        (from, to) if package == lockfile => match from.is_empty() || to.is_empty() {
            true => format!("changed the submodule {package}"),
            false => format!("changed the submodule {package} from {from} to {to}"),
        },
        (_, to) if from.is_empty() => format!("added {package} {to} to {lockfile}"),
        (from, _) if to.is_empty() => format!("removed {package} {from} from {lockfile}"),
        (from, to) => format!("changed {package} from {from} to {to} in {lockfile}"),
    }
}

fn lack_of_overlap(candidate: &Candidate<'_>, change: &CodeChange) -> Vec<Statement> {
    let files = change.files.as_deref().unwrap_or_default();
    let mut statements = Vec::from_iter(match candidate.overlap {
        Overlap::Hits(_) => None,
        Overlap::None if files.is_empty() => Some(Fact.says("It changed no file.")),
        Overlap::None => Some(
            Fact.says(format!("It touched no file on the stack, only {}.", words::list(files))),
        ),
        Overlap::Unknown if change.files.is_none() => Some(
            Unknown
                .says("No delivery listed its files, so its overlap is unknown: it gets no points for that, and no penalty."),
        ),
        Overlap::Unknown if !candidate.clues.is_empty() => Some(Unknown.says("No stack shows whether it ran.")),
        Overlap::Unknown => Some(Unknown.says(
            "The stack does not show whether it ran, so its overlap is unknown: it gets no points for that, and no penalty.",
        )),
    });
    statements.extend(change.cosmetic.then(|| {
        Correlation
            .says("It changed only comments and formatting, or .git-blame-ignore-revs lists it.")
    }));
    if candidate.penalties.contains(&Penalty::DocsOrTestsOnly) {
        statements
            .push(Correlation.says("By their paths, all of its files are documentation or tests."));
    }
    statements
}
