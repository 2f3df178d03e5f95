//! The statements about the incident as a whole.

use changegraph_domain::episode::OnsetKind;
use changegraph_domain::project::service_name;
use changegraph_domain::snapshot::{Location, ServiceBasis, Snapshot};
use changegraph_scorer::{Exclusion, Grounds, Ranking, SetAside, Subject, upstream_sign};

use crate::overlap::deed;
use crate::package::Label::{Correlation, Fact, Hypothesis, Unknown};
use crate::package::Statement;
use crate::words::{count, name, span, time};

pub(crate) fn verdict(snapshot: &Snapshot, ranking: &Ranking<'_>) -> Statement {
    let lead = |at| span(snapshot.incident.onset - at);
    let first = ranking.candidates.first().map(|first| {
        let arrived = if first.arrival.activation.is_some() { "went live" } else { "came" };
        let timing = format!("{arrived} {} before onset", lead(first.arrival.at));
        let name = name(first.subject);
        match (first.overlap.hits().first(), snapshot.deploys.given) {
            (Some(hit), true) => format!("{name} {}", deed(hit)),
            (Some(hit), false) => format!("{name} {}. It {timing}", deed(hit)),
            (None, true) => format!("{name} is in the range"),
            (None, false) => format!("{name} {timing}"),
        }
    });
    let first = first.unwrap_or_default();
    let candidates = count(ranking.candidates.len(), "candidate");
    let tie = match &ranking.candidates[..] {
        [first, second, ..] if first.score() == second.score() => {
            format!(" It ties with {}.", name(second.subject))
        }
        _ => String::new(),
    };
    match ranking.grounds {
        Grounds::StandsOut => Correlation.says(format!("One change stands out: {first}.")),
        Grounds::Touches => Correlation.says(format!("No change stands out for sure. First of {candidates}: {first}.{tie}")),
        Grounds::Timing => Correlation.says(format!("Only timing points at a change: {first}.{tie}")),
        Grounds::Latent => {
            let suspect = ranking.latent.first().map(|it| {
                format!("{} {}, {} before onset", name(Subject::Code(it.change)), deed(&it.hit), lead(it.arrival.at))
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
        Grounds::NothingNear => Correlation.says(format!(
            "No recorded change touches a file on the stack, out of {candidates}."
        )),
        Grounds::Upstream => Correlation.says(format!(
            "The failure reads like an outage elsewhere, and no recorded change comes near it, out of {candidates}."
        )),
        Grounds::NoRepository => Unknown.says("The failing service's repository is not known, so its changes cannot be ranked."),
        Grounds::NoBaseline => Unknown.says("No change comes near the failure, but with no last known good none can be cleared."),
        Grounds::NotComparable => Unknown.says("Too little is known to compare the changes with the failure."),
    }
}

pub(crate) fn incident(snapshot: &Snapshot) -> Vec<Statement> {
    let incident = &snapshot.incident;
    let onset = time(incident.onset);
    let began = Fact.says(match incident.onset_kind {
        OnsetKind::FirstSeen => format!("It was first seen at {onset}."),
        OnsetKind::Regression => format!("It had been resolved, and was seen again at {onset}."),
        OnsetKind::Escalation => format!("It is an older issue that escalated at {onset}."),
    });
    let mut statements = Vec::from_iter((!snapshot.deploys.given).then_some(began));

    let mut frames = snapshot.code.iter().flat_map(|code| &code.frames);
    statements.extend(frames.find_map(|frame| {
        let Location::Repo { path } = &frame.location else { return None };
        let line = frame.line.map(|line| format!(":{line}")).unwrap_or_default();
        let function = frame.function.as_ref().map(|it| format!(" in {it}")).unwrap_or_default();
        Some(Fact.says(format!(
            "The application's frame nearest to the crash is {path}{line}{function}."
        )))
    }));

    statements.extend(snapshot.service.as_ref().and_then(|service| {
        let because = match service.basis {
            ServiceBasis::Mapping => return None,
            // An event or an alert named it outright.
            ServiceBasis::Name if incident.project.as_deref().and_then(service_name).is_some() => {
                return None;
            }
            ServiceBasis::Release => "the failure's release is one of its commits",
            ServiceBasis::Name => "the monitor's project has the same name",
            ServiceBasis::OnlyService => "no other service is known",
        };
        Some(
            Correlation
                .says(format!("The service is taken to be {}, because {because}.", service.name)),
        )
    }));

    statements.extend(upstream_sign(&incident.title, &incident.failure).map(|sign| {
        Hypothesis.says(format!(
            "The message says \"{sign}\", so a system that this service calls may be down."
        ))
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
