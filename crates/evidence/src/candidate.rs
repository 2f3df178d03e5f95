//! Words the reasons behind each point that a candidate got.

use changegraph_domain::paths::Reach;
use changegraph_domain::snapshot::{CodeChange, EditKind, Impact, Snapshot};
use changegraph_scorer::{
    Arrival, Baseline, Candidate, Certainty, Grade, Hit, Latent, Penalty, Ranking, Subject,
};

use crate::overlap::{self, telling_hits, touch};
use crate::package::Label::{Correlation, Fact, Hypothesis, Unknown};
use crate::package::{self, PenaltyReason, Statement};
use crate::related;
use crate::words::{self, change_ref, count, deployment, span, time};

pub(crate) fn describe(
    snapshot: &Snapshot,
    ranking: &Ranking<'_>,
    index: usize,
) -> package::Candidate {
    let candidate = &ranking.candidates[index];
    let Candidate { subject, arrival, components, call, .. } = *candidate;
    let hits = telling_hits(candidate);
    let change = subject.code();
    let impact = change.and_then(|change| change.impact.as_ref());

    let mut evidence = Vec::new();
    if let Some(change) = change {
        evidence.extend(overlap::statements(candidate, change, &hits));
    } else {
        evidence.extend(candidate.clues.iter().map(overlap::clue));
    }
    if let Subject::Config(folder, change) = subject {
        evidence.extend(related::config(snapshot, folder, change, &candidate.clues));
    } else if let Some(change) = change.filter(|it| !it.in_tip && it.clues.drops.is_some()) {
        evidence.push(Correlation.says(format!(
            "It landed at {}, and its code is not deployed. The failure shows that its migration has run.",
            time(change.landed_at)
        )));
    // What a called service shipped owes nothing to the failing one's deploys.
    } else if call.is_none_or(|call| call.deploy.is_none()) {
        evidence
            .extend(change.into_iter().flat_map(|it| membership(&ranking.baseline, it, arrival)));
        evidence.extend(timing(snapshot, subject, arrival));
    }
    match call {
        Some(call) => evidence.extend(related::call(snapshot, subject, call)),
        None => evidence.extend(change.and_then(|it| service(snapshot, candidate.reach, it))),
    }
    evidence.extend(related::earlier_causes(candidate));
    evidence.extend(impact.into_iter().flat_map(symbols_and_flows));
    evidence.extend(mechanism(subject, hits.first()));

    package::Candidate {
        rank: index + 1,
        tied: match ranking.is_contender(index) {
            true => ranking.contenders().count() > 1,
            false => {
                ranking.candidates.iter().filter(|it| it.score() == candidate.score()).count() > 1
            }
        },
        change: change_ref(snapshot, subject),
        commits: subject
            .commit()
            .iter()
            .flat_map(|it| &it.commits)
            .map(|it| it.sha.clone())
            .collect(),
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
        overlaps: hits.iter().filter_map(overlap::describe).collect(),
        flow: change.filter(|_| call.is_none()).and_then(|change| overlap::flow(snapshot, change)),
        bumps: change.map(|change| change.bumps.clone()).unwrap_or_default(),
        settings: subject.commit().map(|change| change.clues.settings.clone()).unwrap_or_default(),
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
        overlaps: overlap::describe(&latent.hit).into_iter().collect(),
        evidence,
    }
}

fn penalty(penalty: Penalty) -> package::Penalty {
    let reason = match penalty {
        Penalty::NoOverlap => PenaltyReason::NoOverlap,
        Penalty::CosmeticOnly => PenaltyReason::CosmeticOnly,
        Penalty::DocsOrTestsOnly => PenaltyReason::DocsOrTestsOnly,
    };
    package::Penalty { reason, points: penalty.points().to_f64() }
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
        Certainty::Inferred | Certainty::Landed => {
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
        Subject::Code(_) | Subject::Config(..) => format!("Git dates it {made_at}."),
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
        Subject::CalledDeploy(..) => format!("It went live at {made_at}."),
    })];
    if snapshot.deploys.given {
        return statements;
    }
    let activation = arrival.activation.map(|index| &snapshot.deploys.activations[index]);
    statements.push(Correlation.says(match (activation, subject) {
        (Some(activation), _) if activation.at > snapshot.incident.onset => format!(
            "It was still rolling out at onset: {} was reported live {} later.",
            deployment(activation),
            span(activation.at - snapshot.incident.onset)
        ),
        (Some(activation), Subject::Code(_)) if activation.kind.is_partial() => format!(
            "It began to roll out with {} at {}, {lead} before onset.",
            deployment(activation),
            time(activation.at)
        ),
        (Some(activation), Subject::Code(_) | Subject::Other(_)) => {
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
