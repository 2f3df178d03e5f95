//! The statements about the incident as a whole.

use changegraph_domain::Verdict;
use changegraph_domain::episode::OnsetKind;
use changegraph_domain::project::service_name;
use changegraph_domain::snapshot::{Endpoint, FoundBy, ServiceBasis, Snapshot, crash_site};
use changegraph_scorer::{
    Advice, Candidate, Exclusion, Grounds, Peer, Ranking, SetAside, Strength, Subject,
    best_flow_edit,
};
use chrono::TimeDelta;

use crate::overlap::deed;
use crate::package::Label::{Correlation, Fact, Hypothesis, Unknown};
use crate::package::{Statement, Tie};
use crate::words::{count, deployment, list, name, place, span, time};
use crate::{outcome, outside};

const CLUES_SHOWN: usize = 2;

/// It names no change but the suspect.
pub(crate) fn answer(snapshot: &Snapshot, ranking: &Ranking<'_>, advice: &Advice<'_>) -> Statement {
    if snapshot.aftermath.confirmed.is_some() {
        return Fact.says(match advice.suspect {
            Some(cause) => format!("An engineer confirmed {} as the cause.", name(cause.subject)),
            None => "An engineer confirmed that no change caused it.".to_owned(),
        });
    }
    let recovery = outcome::recovery(snapshot, ranking, advice).filter(|it| it.after.is_some());
    match (outcome::cleared(ranking), recovery) {
        (_, Some(recovery)) => return recovery.summary,
        (Some(cleared), None) => {
            return Correlation
                .says(format!("{cleared} {}", verdict(snapshot, ranking, advice).text));
        }
        (None, None) if !ranking.is_old_failure() => return verdict(snapshot, ranking, advice),
        (None, None) => {}
    }
    let predates = format!(
        "The failure predates the latest changes: it was seen {} before.",
        count(snapshot.incident.earlier_episodes.len(), "time")
    );
    match advice.suspect {
        Some(_) => {
            Correlation.says(format!("{predates} {}", verdict(snapshot, ranking, advice).text))
        }
        None => Correlation.says(predates + " Nothing singles out an earlier one."),
    }
}

pub(crate) fn tie(snapshot: &Snapshot, ranking: &Ranking<'_>, advice: &Advice<'_>) -> Option<Tie> {
    if advice.suspect.is_some()
        || snapshot.aftermath.confirmed.is_some()
        || ranking.outside.is_some()
    {
        return None;
    }
    let came_with_it = |it: &Candidate<'_>| {
        let own = it.arrival.activation.map(|index| &snapshot.deploys.activations[index]);
        it.call.and_then(|call| call.deploy).or(own).is_some_and(|it| Some(it) == advice.deploy)
    };
    let tie = match ranking.grounds {
        Grounds::Latent => Tie { changes: ranking.latent.len(), is_one_deploy: false },
        _ => Tie {
            changes: ranking.contenders().count(),
            is_one_deploy: !snapshot.deploys.given && ranking.contenders().all(came_with_it),
        },
    };
    (ranking.verdict() == Verdict::Plausible && tie.changes > 1).then_some(tie)
}

/// What the first candidate did, and when it came.
fn account(snapshot: &Snapshot, first: &Candidate<'_>) -> String {
    let arrived =
        match first.arrival.activation.map(|index| snapshot.deploys.activations[index].kind) {
            Some(kind) if kind.is_partial() => "began to roll out",
            Some(_) => "went live",
            None => "came",
        };
    let timing = match first.arrival.activation.map(|index| &snapshot.deploys.activations[index]) {
        Some(it) if it.at > snapshot.incident.onset => "was still rolling out at onset".to_owned(),
        _ if first
            .call
            .and_then(|call| call.deploy)
            .map_or(first.subject.made_at(), |it| it.at)
            > snapshot.incident.onset =>
        {
            "was still rolling out at onset".to_owned()
        }
        _ => format!("{arrived} {} before onset", span(snapshot.incident.onset - first.arrival.at)),
    };
    let name = name(first.subject);
    let hit = first.overlap.hits().first().filter(|hit| hit.is_near() || !first.is_near());
    let clues = Vec::from_iter(
        first.clues.iter().filter(|it| it.strength > Strength::Likeness).map(|it| &*it.explanation),
    );
    if hit.is_none() && !clues.is_empty() {
        let timing =
            if snapshot.deploys.given { String::new() } else { format!(", which {timing}") };
        return format!(
            "{name}{timing}. {}",
            clues[..clues.len().min(CLUES_SHOWN)].join(" ").trim_end_matches('.')
        );
    }
    if let Subject::Config(_, change) = first.subject {
        return format!("{name} {}. It {timing}", list(&change.clues.settings));
    }
    match (hit, snapshot.deploys.given) {
        (Some(hit), true) => format!("{name} {}", deed(hit)),
        (Some(hit), false) => format!("{name} {}. It {timing}", deed(hit)),
        (None, true) => format!("{name} is in the range"),
        (None, false) => format!("{name} {timing}"),
    }
}

/// The plainest account there is, where the first candidate alone edited what the failing route runs.
fn alone_in_flow(snapshot: &Snapshot, ranking: &Ranking<'_>) -> Option<String> {
    let Endpoint { route, .. } = snapshot.code.as_ref()?.endpoint.as_ref()?;
    let (first, others) = ranking.candidates.split_first()?;
    let edited = best_flow_edit(first.subject.code()?)?.steps.last()?;
    let may_reach =
        |it: &Candidate<'_>| it.is_near() || it.subject.code().and_then(best_flow_edit).is_some();
    if others.is_empty() || others.iter().any(may_reach) {
        return None;
    }
    let guess = first.clues.iter().find(|clue| clue.strength == Strength::Guess);
    Some(format!(
        "Only {} of these {} changes reaches {route}. {}",
        name(first.subject),
        ranking.candidates.len(),
        guess.map_or_else(
            || format!("It changed {} in {}.", edited.name, edited.path),
            |it| it.explanation.clone()
        )
    ))
}

/// The code that the symptom's text led to.
fn located(snapshot: &Snapshot) -> Vec<Statement> {
    let Some(code) = &snapshot.code else { return Vec::new() };
    let handler = code.endpoint.iter().map(|Endpoint { route, handler }| {
        format!("{route} is handled by {} at {}:{}.", handler.name, handler.path, handler.line)
    });
    let lines = code.frames.iter().filter_map(|frame| {
        let place = place(frame, frame.path()?);
        Some(match frame.found_by.as_ref()? {
            FoundBy::Message { text } => {
                format!("The text \"{text}\" is printed or raised at {place}.")
            }
            FoundBy::FileName => format!("The message names {place}."),
            FoundBy::Metric { name } => {
                format!("The metric {name} is declared or recorded at {place}.")
            }
        })
    });
    handler.chain(lines).map(|text| Correlation.says(text)).collect()
}

/// For a plausible verdict with no suspect: the deploy is named, and no change.
fn undecided(snapshot: &Snapshot, ranking: &Ranking<'_>, advice: &Advice<'_>) -> String {
    let finding = match (tie(snapshot, ranking, advice), ranking.grounds) {
        (Some(Tie { changes, .. }), Grounds::Latent) => {
            return format!(
                "No candidate comes near the failure. {changes} earlier changes do, and they tie."
            );
        }
        (Some(Tie { changes, is_one_deploy: false }), _)
            if advice.deploy.is_some() && !snapshot.deploys.given =>
        {
            format!("{changes} changes tie, and not all of them came with it.")
        }
        (Some(Tie { changes, .. }), Grounds::Touches) => {
            format!("{changes} changes tie, and none is clearly the nearest to the failure.")
        }
        (Some(Tie { changes, .. }), _) => {
            format!("{changes} changes tie, and nothing singles one out.")
        }
        (None, _) => {
            "The evidence is too thin to single out a change, or to clear them all.".to_owned()
        }
    };
    let Some(deploy) = advice.deploy.filter(|_| !snapshot.deploys.given) else { return finding };
    let service = advice.service.map(|it| format!(" of {it}")).unwrap_or_default();
    let timing = match deploy.at > snapshot.incident.onset {
        true => "was still rolling out at onset".to_owned(),
        false => format!("went live {} before onset", span(snapshot.incident.onset - deploy.at)),
    };
    format!("This deploy{service}, {}, {timing}. {finding}", deployment(deploy))
}

fn verdict(snapshot: &Snapshot, ranking: &Ranking<'_>, advice: &Advice<'_>) -> Statement {
    let first = ranking.candidates.first().map(|it| account(snapshot, it)).unwrap_or_default();
    let candidates = count(ranking.candidates.len(), "candidate");
    match ranking.grounds {
        Grounds::Touches | Grounds::Timing | Grounds::Latent | Grounds::NotComparable | Grounds::NoBaseline
            if let (None, Some(cause)) = (advice.suspect, ranking.outside) =>
        {
            Hypothesis.says(format!(
                "The failure looks like {}. No change is singled out as bearing on that, out of {candidates}.",
                outside::name(cause)
            ))
        }
        Grounds::AllCleared => Correlation.says("No other recorded change is left to suspect."),
        Grounds::Recovered => Correlation.says(format!("The failure stopped when {candidates} were undone.")),
        Grounds::Touches | Grounds::Timing | Grounds::Latent if advice.suspect.is_none() => {
            Correlation.says(undecided(snapshot, ranking, advice))
        }
        Grounds::StandsOut | Grounds::Touches if let Some(text) = alone_in_flow(snapshot, ranking) => Correlation.says(text),
        Grounds::StandsOut => Correlation.says(format!("One change stands out: {first}.")),
        Grounds::Touches => Correlation.says(format!("No change stands out for sure. First of {candidates}: {first}.")),
        Grounds::Timing => Correlation.says(format!("Only timing points at a change: {first}.")),
        Grounds::Latent => {
            let suspect = ranking.latent.first().map(|it| {
                let lead = span(snapshot.incident.onset - it.arrival.at);
                format!("{} {}, {lead} before onset", name(Subject::Code(it.change)), deed(&it.hit))
            });
            Correlation.says(format!(
                "No candidate comes near the failure, but an earlier change does: {}.",
                suspect.unwrap_or_default()
            ))
        }
        Grounds::NothingWentLive if snapshot.deploys.given => {
            Correlation.says("No change between the two revisions is left to suspect.")
        }
        Grounds::NothingWentLive => {
            let window = span(ranking.window.to - ranking.window.from);
            let is_moot = |it: &&SetAside<'_>| matches!(it.reason, Exclusion::RevertedBy(_) | Exclusion::Reverts(_) | Exclusion::OtherService | Exclusion::NotNewIn(_));
            let moot = match ranking.set_aside.iter().filter(is_moot).count() {
                0 => String::new(),
                moot => format!(", apart from {} set aside as reverted or as another service's", count(moot, "change")),
            };
            Correlation.says(format!("No recorded change went live in the failing release in the {window} before onset{moot}."))
        }
        Grounds::NothingNear if snapshot.code.as_ref().is_none_or(|code| code.frames.is_empty()) => {
            Correlation.says(format!("No recorded change touches code that runs, out of {candidates}."))
        }
        Grounds::NothingNear => Correlation.says(format!(
            "No recorded change touches a file on the stack, out of {candidates}."
        )),
        Grounds::Upstream => Correlation.says(format!(
            "The failure reads like an outage elsewhere, and no recorded change comes near it, out of {candidates}."
        )),
        Grounds::UnknownEnvironment => Unknown.says("It is not known which environment is failing, so no change is accused."),
        Grounds::NoRepository => Unknown.says("The failing service's repository is not known, so its changes cannot be ranked."),
        Grounds::NoBaseline => Unknown.says("No change comes near the failure, but with no last known good none can be cleared."),
        Grounds::NotComparable => Unknown.says("Too little is known to compare the changes with the failure."),
    }
}

pub(crate) fn incident(snapshot: &Snapshot, ranking: &Ranking<'_>) -> Vec<Statement> {
    let incident = &snapshot.incident;
    let onset = time(incident.onset);
    let began = Fact.says(match incident.onset_kind {
        OnsetKind::FirstSeen => format!("It was first seen at {onset}."),
        OnsetKind::Regression => format!("It had been resolved, and was seen again at {onset}."),
        OnsetKind::Escalation => format!("It is an older issue that escalated at {onset}."),
    });
    let mut statements = Vec::from_iter((!snapshot.deploys.given).then_some(began));

    let earlier = &incident.earlier_episodes;
    statements.extend(earlier.first().zip(earlier.last()).map(|(first, last)| {
        let times = count(earlier.len(), "time");
        Fact.says(format!(
            "It was seen {times} before, from {} to {}.",
            time(first.from),
            time(last.to)
        ))
    }));

    let site = snapshot.code.as_ref().and_then(|code| crash_site(&code.frames));
    statements.extend(site.map(|(frame, path)| {
        Fact.says(format!(
            "The application's frame nearest to the crash is {}.",
            place(frame, path)
        ))
    }));

    statements.extend(located(snapshot));

    statements.extend(snapshot.service.as_ref().and_then(|service| {
        let because = match service.basis {
            ServiceBasis::Mapping => return None,
            // An event or an alert named it outright.
            ServiceBasis::Name if incident.project.as_deref().and_then(service_name).is_some() => {
                return None;
            }
            ServiceBasis::Label => "one of the alert's labels names it",
            ServiceBasis::Release => "the failure's release is one of its commits",
            ServiceBasis::Name => "the monitor's project has the same name",
            ServiceBasis::OnlyService => "no other service is known",
        };
        Some(
            Correlation
                .says(format!("The service is taken to be {}, because {because}.", service.name)),
        )
    }));

    statements.extend(ranking.peer.as_ref().map(|Peer { sign, .. }| {
        Hypothesis.says(format!(
            "The message says \"{sign}\", so a system that this service calls may be down."
        ))
    }));
    statements.extend(snapshot.failing_too.iter().map(|it| {
        Fact.says(format!("Another service, {}, began to fail at {}.", it.service, time(it.onset)))
    }));
    statements.extend(snapshot.deploys.slow_burn_minutes.map(|minutes| {
        Hypothesis.says(format!(
            "Something ran out, which can take hours to show. So no release counts as good that is newer than {}.",
            span(TimeDelta::minutes(minutes.into()))
        ))
    }));
    statements.extend(snapshot.nearby_deploys.iter().map(|it| {
        let (name, at) = (deployment(&it.activation), time(it.activation.at));
        Fact.says(format!("Another service, {}, deployed {name} at {at}.", it.service))
    }));
    statements
}

pub(crate) fn window(ranking: &Ranking<'_>) -> Vec<Statement> {
    let window = ranking.window;
    let widened = window.widened.then(|| {
        format!("The window was widened to {} h: fewer than three changes, or none near the failure, went live sooner.", window.hours)
    });
    let stopped = (ranking.baseline.good.is_some_and(|good| good.activation.at == window.from))
        .then(|| "The window begins where the last known good went live.".to_owned());
    widened.into_iter().chain(stopped).map(|text| Correlation.says(text)).collect()
}
