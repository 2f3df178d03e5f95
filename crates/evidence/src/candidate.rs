//! Words the reasons behind each point that a candidate got.

use changegraph_domain::snapshot::{
    CodeChange, EditKind, Impact, LineEdit, Mention, PackageBump, RepairKind, Snapshot, UsedSymbol,
};
use changegraph_scorer::{
    Arrival, Baseline, Candidate, Certainty, Grade, Hit, Latent, Overlap, Penalty, Ranking, Reach,
    Subject,
};

use crate::package::Label::{Correlation, Fact, Hypothesis, Unknown};
use crate::package::{self, PenaltyReason, Statement};
use crate::words::{self, change_ref, count, deployment, span, time};

const MAX_HITS: usize = 4;

pub(crate) fn describe(
    snapshot: &Snapshot,
    ranking: &Ranking<'_>,
    index: usize,
) -> package::Candidate {
    let candidate = &ranking.candidates[index];
    let Candidate { subject, arrival, components, .. } = *candidate;
    let hits = telling_hits(candidate);
    let change = match subject {
        Subject::Code(change) => Some(change),
        _ => None,
    };

    let impact = change.and_then(|change| change.impact.as_ref());

    let mut evidence = Vec::new();
    if let Some(change) = change {
        evidence.extend(hits.iter().map(|hit| touch(change, hit)));
        evidence.extend(candidate.words.iter().map(|&(Mention { word, path }, changes)| {
            let others = if changes == 1 {
                "no other change".to_owned()
            } else {
                count(changes - 1, "other change")
            };
            Fact.says(format!(
                "The message has \"{word}\", which is in its change to {path} and in {others}."
            ))
        }));
        evidence.extend(lack_of_overlap(candidate, change));
        evidence.extend(membership(&ranking.baseline, change, arrival));
    }
    evidence.extend(timing(snapshot, subject, arrival));
    evidence.extend(change.and_then(|change| service(snapshot, candidate.reach, change)));
    evidence
        .extend(change.zip(candidate.troubled_file).map(|(change, path)| troubles(change, path)));
    evidence.extend(impact.into_iter().flat_map(symbols_and_flows));
    evidence.extend(mechanism(subject, hits.first()));

    package::Candidate {
        rank: index + 1,
        tied: ranking.candidates.iter().filter(|it| it.score() == candidate.score()).count() > 1,
        change: change_ref(snapshot, subject),
        commits: change.iter().flat_map(|it| &it.commits).map(|it| it.sha.clone()).collect(),
        went_live_at: arrival.at,
        score: candidate.score().to_f64(),
        components: package::Components {
            temporal: components.temporal.to_f64(),
            deployment: components.deployment.to_f64(),
            overlap: components.overlap.to_f64(),
            service: components.service.to_f64(),
            historical: components.historical.to_f64(),
        },
        penalties: candidate.penalties.iter().map(|&it| penalty(it)).collect(),
        overlaps: hits.iter().filter_map(overlap).collect(),
        bumps: change.map(|change| change.bumps.clone()).unwrap_or_default(),
        impact: impact.cloned(),
        evidence,
    }
}

pub(crate) fn describe_latent(snapshot: &Snapshot, latent: &Latent<'_>) -> package::LatentSuspect {
    let subject = Subject::Code(latent.change);
    let mut evidence = vec![touch(latent.change, &latent.hit)];
    evidence.extend(timing(snapshot, subject, latent.arrival));
    evidence.push(Hypothesis.says(
        "The last known good already has it, but a rare failure can stay hidden through a quiet soak.",
    ));
    package::LatentSuspect {
        change: change_ref(snapshot, subject),
        went_live_at: latent.arrival.at,
        overlaps: overlap(&latent.hit).into_iter().collect(),
        evidence,
    }
}

/// An edit that is merely in a frame's file says nothing once a better hit has named that file.
fn telling_hits<'a>(candidate: &Candidate<'a>) -> Vec<Hit<'a>> {
    let hits = candidate.overlap.hits();
    let adds_nothing = |index: usize, hit: &Hit<'_>| {
        !hit.is_near()
            && hits[..index].iter().any(|better| better.frame.location == hit.frame.location)
    };
    let telling = hits.iter().enumerate().filter(|&(index, hit)| !adds_nothing(index, hit));
    telling.map(|(_, hit)| *hit).take(MAX_HITS).collect()
}

fn penalty(penalty: Penalty) -> package::Penalty {
    let reason = match penalty {
        Penalty::NoOverlap => PenaltyReason::NoOverlap,
        Penalty::CosmeticOnly => PenaltyReason::CosmeticOnly,
        Penalty::DocsOrTestsOnly => PenaltyReason::DocsOrTestsOnly,
    };
    package::Penalty { reason, points: penalty.points().to_f64() }
}

fn overlap(hit: &Hit<'_>) -> Option<package::Overlap> {
    let shown = |edit: &LineEdit, distance| {
        let LineEdit { commit, kind, first, last, removed, added } = edit.clone();
        Some(package::Edit {
            kind,
            commit,
            first_line: first,
            last_line: last,
            distance,
            removed,
            added,
        })
    };
    let (path, edit) = match hit.grade {
        Grade::Lines { path, edit, distance, .. } => (path, shown(edit, Some(distance))),
        Grade::Used { used, edit } => (used.path.as_str(), shown(edit, None)),
        Grade::File { path } => (path, None),
        Grade::Package { .. } | Grade::Lockfile { .. } => return None,
    };
    let (frame_line, frame_function) = (hit.frame.line, hit.frame.function.clone());
    Some(package::Overlap { path: path.to_owned(), frame_line, frame_function, edit })
}

fn touch(change: &CodeChange, hit: &Hit<'_>) -> Statement {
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
    match hit.grade {
        Grade::Used { used: UsedSymbol { path, symbol, used_at }, edit } => {
            let user = hit.frame.enclosing.as_ref().map_or("a frame's code", |it| &it.name);
            let place = match (hit.depth, hit.frame.line == Some(*used_at)) {
                (0, true) => "on the crashing line".to_owned(),
                (0, false) => format!("on line {used_at}"),
                _ => format!("on line {used_at}, {depth}"),
            };
            format!("changed {} at {path}:{}, which {user} uses {place}", symbol.name, edit.first)
        }
        Grade::Lines { path, edit, distance, in_function } => {
            let line = hit.frame.line.unwrap_or_default();
            let frame = match hit.depth {
                0 => format!("the crashing line, {path}:{line}{function}"),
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
                (EditKind::Deleted, _) => format!("deleted code {away}"),
                (EditKind::Overwritten, 0) => {
                    format!("made an edit, since written over, at {frame}")
                }
                (EditKind::Overwritten, _) => format!("made an edit, since written over, {away}"),
            }
        }
        Grade::File { path } if hit.depth == 0 => {
            format!("touched {path}, where the failure was raised")
        }
        Grade::File { path } => format!("touched {path}, {depth}"),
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
                .says("No delivery listed its files, so its overlap is unknown and costs nothing."),
        ),
        Overlap::Unknown => Some(Unknown.says(
            "The stack does not show whether it ran, so its overlap is unknown and costs nothing.",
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

fn membership(baseline: &Baseline<'_>, change: &CodeChange, arrival: Arrival) -> Vec<Statement> {
    let failing = baseline.failing.sha.map_or("", |sha| sha.short());
    let before = match baseline.good.and_then(|good| good.activation.sha.as_ref()) {
        Some(good) => format!("the last known good, {}", good.short()),
        None => "the release before the one that brought it".to_owned(),
    };
    let mut statements = vec![match arrival.certainty {
        Certainty::Proven => Fact.says(format!("It is in the failing commit, {failing}, and not in {before}.")),
        Certainty::PushOrder => Correlation.says(format!(
            "By the order of pushes, it is in the failing commit, {failing}, and not in {before}."
        )),
        Certainty::Present => Correlation.says(format!(
            "It is in the failing commit, {failing}, but no earlier deploy shows that it is new there."
        )),
        Certainty::Inferred => {
            Correlation.says("That it is new in the failing release is inferred from time alone.")
        }
    }];
    if change.copied_from_good {
        statements.push(Fact.says("The last known good has the same patch under another SHA."));
    }
    statements
}

fn timing(snapshot: &Snapshot, subject: Subject<'_>, arrival: Arrival) -> Vec<Statement> {
    let lead = span(snapshot.incident.onset - arrival.at);
    let made_at = time(subject.made_at());
    let mut statements = vec![Fact.says(match subject {
        Subject::Code(change) if change.landing_reported => format!("It landed at {made_at}."),
        Subject::Code(_) => format!("Git dates it {made_at}."),
        Subject::Other(_) => format!("It was made at {made_at}."),
        Subject::Redeploy(_) => {
            format!("At {made_at}, the commit that was already live was deployed again.")
        }
        Subject::Rollback(_) => {
            format!("At {made_at}, production was rolled back to this deployment.")
        }
        Subject::Deploy(_) => {
            format!("It was deployed at {made_at}. Which changes it brought is not known.")
        }
    })];
    if snapshot.deploys.given {
        return statements;
    }
    statements.push(Correlation.says(match (arrival.activation, subject) {
        (Some(index), Subject::Code(_) | Subject::Other(_)) => {
            let activation = &snapshot.deploys.activations[index];
            format!(
                "It went live with {} at {}, {lead} before onset.",
                deployment(activation),
                time(activation.at)
            )
        }
        (None, Subject::Code(_)) => format!(
            "No deploy record shows it going live, so its landing stands in: {lead} before onset."
        ),
        _ => format!("That was {lead} before onset."),
    }));
    if matches!(subject, Subject::Other(_)) && arrival.certainty == Certainty::Inferred {
        statements.push(Unknown.says(
            "A variable takes effect with the next build, and none was seen going live before \
             onset. Check whether the service was redeployed.",
        ));
    }
    statements
}

fn service(snapshot: &Snapshot, reach: Reach, change: &CodeChange) -> Option<Statement> {
    let service = snapshot.service.as_ref()?;
    let (name, root) = (&service.name, service.root.as_ref()?);
    change.files.as_ref()?;
    Some(Correlation.says(match reach {
        Reach::Own => format!("It touched code that {name} runs."),
        _ => format!("It touched nothing in {root}, but shared files that {name} may use."),
    }))
}

fn troubles(change: &CodeChange, path: &str) -> Statement {
    let repairs = change.repairs.iter().filter(|repair| repair.path == path).map(|repair| {
        let kind = if repair.kind == RepairKind::Revert { "revert" } else { "fix" };
        format!("{kind} {}", repair.sha.short())
    });
    Correlation.says(format!("{path} has needed repair before: {}.", words::list(repairs)))
}

fn symbols_and_flows(impact: &Impact) -> Vec<Statement> {
    if impact.changed_count == 0 {
        return Vec::new();
    }
    let symbols = impact
        .changed_symbols
        .iter()
        .map(|it| format!("{} ({})", it.name, it.change_type.to_lowercase()));
    let at_least = if impact.lower_bound { "at least " } else { "" };
    let flows = match impact.affected_count {
        0 => "No flow is known to reach what it modified or deleted".to_owned(),
        all => {
            let names = words::list_of(impact.affected_processes.iter().map(|it| &it.name), all);
            format!("It affects {at_least}{}: {names}", count(all, "flow"))
        }
    };
    let symbols = words::list_of(symbols, impact.changed_count);
    vec![
        Fact.says(format!("It changed {}: {symbols}.", count(impact.changed_count, "symbol"))),
        Correlation.says(format!("{flows}. Its risk before the merge was {}.", impact.risk_level)),
    ]
}

fn mechanism(subject: Subject<'_>, best: Option<&Hit<'_>>) -> Option<Statement> {
    Some(Hypothesis.says(match (subject, best.filter(|hit| hit.is_near()).map(|hit| hit.grade)) {
        (_, Some(Grade::Lines { edit, .. })) if edit.kind == EditKind::Deleted => {
            "The deleted code may have guarded the line that now fails.".to_owned()
        }
        (_, Some(Grade::Package { bump, .. })) => {
            format!(
                "The new version of {} may behave differently for the same calls.",
                bump.package
            )
        }
        (Subject::Redeploy(_), _) => {
            "A rebuild of the same commit can pick up other variables or dependencies.".to_owned()
        }
        (Subject::Rollback(_), _) => {
            "The older code may not cope with data or settings that the newer code left.".to_owned()
        }
        _ => return None,
    }))
}
