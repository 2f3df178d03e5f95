//! Gives each change that was considered and lost its reason.

use changegraph_domain::snapshot::Snapshot;
use changegraph_scorer::{
    Advice, Candidate, Exclusion, Overlap, Penalty, Ranking, SetAside, Subject,
};

use crate::outcome;
use crate::package::Label::{Correlation, Fact};
use crate::package::{Reason, Statement, WhyNot};
use crate::words::{self, ancestry_label, change_ref, name, span, time};

/// The reasons that an engineer is most likely to look for come first.
pub(crate) fn explain(
    snapshot: &Snapshot,
    ranking: &Ranking<'_>,
    advice: &Advice<'_>,
) -> Vec<WhyNot> {
    let is_suspect = |subject: Subject<'_>| advice.suspect.is_some_and(|it| it.subject.is(subject));
    let latent = ranking.latent.iter().take(crate::MAX_LATENT_SUSPECTS);
    let is_latent =
        |subject: Subject<'_>| latent.clone().any(|it| subject.is(Subject::Code(it.change)));
    let set_aside = ranking.set_aside.iter().filter(|it| !is_latent(it.subject));
    let set_aside = set_aside.map(|it| (it.subject, excluded(snapshot, ranking, it)));

    let losers = ranking.candidates.iter().enumerate().filter_map(|(index, it)| {
        let (first, is_tied) = (&ranking.candidates[0], ranking.is_contender(index));
        let why = if snapshot.aftermath.confirmed.is_some() {
            let text = format!("{} is not the cause that was confirmed.", name(it.subject));
            (Reason::AnotherCauseConfirmed, Fact.says(text))
        } else if index < crate::MAX_CANDIDATES && (is_tied || it.score() == first.score()) {
            return None;
        } else {
            (Reason::LowerScore, outscored(it, first, is_tied))
        };
        Some((it.subject, why))
    });
    let mut entries: Vec<_> =
        (set_aside.chain(losers).filter(|&(subject, _)| !is_suspect(subject)))
            .map(|(subject, (reason, statement))| WhyNot {
                change: change_ref(snapshot, subject),
                reason,
                statement,
            })
            .collect();
    entries.sort_by_key(|entry| entry.reason);
    entries
}

fn excluded(
    snapshot: &Snapshot,
    ranking: &Ranking<'_>,
    aside: &SetAside<'_>,
) -> (Reason, Statement) {
    let code = snapshot.code.as_ref();
    let failing = ranking
        .baseline
        .failing
        .sha
        .filter(|&sha| code.is_some_and(|it| it.tip.as_ref() == Some(sha)));
    let good = ranking.baseline.good.and_then(|good| good.activation.sha.as_ref());
    let onset = snapshot.incident.onset;
    let (subject, tempting) = match aside.subject {
        Subject::Code(change) if !change.stack_files.is_empty() => {
            let paths = words::list(change.stack_files.iter().map(|file| &file.path));
            (name(aside.subject), format!(" touched {paths}, but"))
        }
        subject => (name(subject), String::new()),
    };
    let (reason, label, predicate) = match aside.reason {
        Exclusion::NotDeployed { served } => {
            let mut text = match failing {
                Some(sha) => format!("is not in the failing commit, {}", sha.short()),
                None => "had not landed on the default branch when the failing code was built"
                    .to_owned(),
            };
            text.extend(
                served.map(|at| format!(". It went live at {}, in another release", time(at))),
            );
            (Reason::NotDeployed, ancestry_label(code, failing.is_some()), text)
        }
        Exclusion::AfterOnset => (
            Reason::AfterOnset,
            Fact,
            format!("came {} after onset", span(aside.subject.made_at() - onset)),
        ),
        Exclusion::SeenBefore(arrival) => (
            Reason::SeenBefore,
            Correlation,
            format!("came at {}, and the failure predates it", time(arrival.at)),
        ),
        Exclusion::BeforeLastKnownGood(_) => {
            let is_traced = matches!(aside.subject, Subject::Code(_))
                && good.zip(code).is_some_and(|(good, code)| code.traced.contains(good));
            let sha = good.map(|sha| format!(", {}", sha.short())).unwrap_or_default();
            let text = format!("was already live in the last known good{sha}");
            (Reason::BeforeLastKnownGood, ancestry_label(code, is_traced), text)
        }
        Exclusion::OutsideWindow(arrival) => {
            let verb = if arrival.activation.is_some() { "went live" } else { "came" };
            let (lead, hours) = (span(onset - arrival.at), ranking.window.hours);
            (
                Reason::OutsideWindow,
                Correlation,
                format!("{verb} {lead} before onset, outside the {hours} h window"),
            )
        }
        Exclusion::RevertedBy(revert) => (
            Reason::Reverted,
            Fact,
            format!("was undone by {revert}, which is in the failing release too"),
        ),
        Exclusion::Reverts(original) => (
            Reason::Reverted,
            Fact,
            format!("only undoes {original}, which is new in the failing release too"),
        ),
        Exclusion::FailedWithout(_, undoing) => (
            Reason::Cleared,
            Correlation,
            format!("is cleared: the failure {}", outcome::went_on(undoing)),
        ),
        Exclusion::StillLive(_) => {
            (Reason::Cleared, Correlation, "was still live when the failure stopped".to_owned())
        }
        Exclusion::NotApplied => (
            Reason::NotDeployed,
            Fact,
            "had landed, and no deploy of its repository had it at onset".to_owned(),
        ),
        Exclusion::Ran(change) => (
            Reason::SameChange,
            Correlation,
            format!("is taken to be the run of the migration in {change}"),
        ),
        Exclusion::OtherService => (
            Reason::OtherService,
            Correlation,
            "touched only the folders of other services".to_owned(),
        ),
        Exclusion::NotNewIn(called) => (
            Reason::OtherService,
            Correlation,
            format!(
                "is a change to {}, and no recent deploy of that service brought it",
                called.name
            ),
        ),
    };
    (reason, label.says(format!("{subject}{tempting} {predicate}.")))
}

fn outscored(loser: &Candidate<'_>, first: &Candidate<'_>, is_tied: bool) -> Statement {
    let (ours, theirs) = (loser.components, first.components);
    let gaps = [
        (theirs.historical - ours.historical, "it has less in common with earlier causes"),
        (
            theirs.service - ours.service,
            if loser.call.is_some() {
                "it is a called service's"
            } else {
                "it touched only shared files"
            },
        ),
        (
            theirs.deployment - ours.deployment,
            "it is less surely what is new in the failing release",
        ),
        (theirs.temporal - ours.temporal, "it went live earlier"),
        (
            theirs.overlap - ours.overlap,
            match loser.overlap {
                Overlap::Unknown if loser.clues.is_empty() => {
                    "it is not ruled out, but nothing ties it to the failure"
                }
                _ => "it does not come as near to the failure",
            },
        ),
    ];
    let why = if loser.penalties.contains(&Penalty::DocsOrTestsOnly) {
        "it changed only documentation or tests"
    } else if loser.penalties.contains(&Penalty::CosmeticOnly) {
        "it changed only comments and formatting"
    } else if loser.penalties.contains(&Penalty::NoOverlap)
        && !first.penalties.contains(&Penalty::NoOverlap)
    {
        "it touched no file on the stack"
    } else if is_tied || loser.score() == first.score() {
        "it ties, and the list of candidates is full"
    } else {
        gaps.iter().max_by_key(|(gap, _)| *gap).map_or("", |&(_, why)| why)
    };
    let (name, first_name) = (name(loser.subject), name(first.subject));
    Correlation.says(format!(
        "{name} scores {} against {} for {first_name}: {why}.",
        loser.score(),
        first.score()
    ))
}
