//! Says how the failing commit and the last known good were chosen.

use changegraph_domain::CommitSha;
use changegraph_domain::event::ActivationKind;
use changegraph_domain::snapshot::{
    Activation, CodeSource, ReleaseMatch, ReleaseVia, Snapshot, UnfinishedRollout,
};
use changegraph_scorer::{Baseline, PassedOver};

use crate::package::Label::{Correlation, Fact};
use crate::package::{Deployed, Statement};
use crate::words::{deployment, span, time};

const MAX_PASSED_OVER: usize = 5;

pub(crate) fn failing(snapshot: &Snapshot, baseline: &Baseline<'_>) -> Option<Deployed> {
    let sha = baseline.failing.sha?;
    if snapshot.deploys.given {
        return Some(deployed(
            Some(sha),
            None,
            vec![Fact.says(format!("{} was given as bad.", sha.short()))],
        ));
    }
    let activations = &snapshot.deploys.activations;
    let activation = baseline.failing.activation.map(|index| &activations[index]);

    let mut evidence = Vec::new();
    match snapshot.release.as_ref().zip(baseline.failing.release) {
        Some((release, chosen)) => {
            let name = &release.name;
            evidence.push(
                Fact.says(format!("The failure reports release {name}, {}.", reading(chosen))),
            );
            evidence.extend(release.matches.iter().filter(|other| other.sha != *sha).map(
                |other| {
                    Fact.says(format!(
                        "In conflict with that, it can be read as {}.",
                        reading(other)
                    ))
                },
            ));
        }
        None => evidence.push(Correlation.says(format!(
            "{} is taken as the failing commit, because it was {} at onset.",
            sha.short(),
            if activation.is_some_and(|it| it.at > snapshot.incident.onset || it.kind.is_partial())
            {
                "still rolling out"
            } else {
                "live"
            }
        ))),
    }
    evidence.extend(activation.map(|it| match &snapshot.deploys.unfinished {
        Some(rollout) if rollout.deployment == it.deployment => unfinished(it, rollout),
        _ => went_live(it),
    }));
    evidence.extend(baseline.failing.observed_in.map(|later| {
        Correlation.says(format!(
            "The stack was taken at {}, in a later release, {}. The failure began before that went live.",
            time(snapshot.incident.observed_at),
            later.short()
        ))
    }));
    if let Some(live) = baseline.live.map(|index| &activations[index])
        && live.sha.as_ref().is_some_and(|live| live != sha)
        && activation.is_none_or(|failing| failing.at < live.at)
    {
        evidence.push(not_the_live_release(snapshot, sha, activation.is_some(), live));
    }
    Some(deployed(Some(sha), activation, evidence))
}

pub(crate) fn last_known_good(snapshot: &Snapshot, baseline: &Baseline<'_>) -> Option<Deployed> {
    let good = baseline.good?;
    let sha = good.activation.sha.as_ref();
    let (soak, given) = (snapshot.deploys.soak_minutes, snapshot.deploys.given);
    let mut evidence = match sha.filter(|_| given) {
        Some(sha) => vec![Fact.says(format!("{} was given as good.", sha.short()))],
        None => vec![
            went_live(good.activation),
            Correlation.says(format!(
                "It is the newest earlier release that served at least {soak} minutes without this \
                 issue and was not rolled back: it served {}.",
                span(good.quiet)
            )),
        ],
    };
    evidence.extend(baseline.passed_over.iter().take(MAX_PASSED_OVER).map(|(activation, why)| {
        Fact.says(format!("{} was passed over: {}.", deployment(activation), passed_over(*why)))
    }));

    let code = snapshot
        .code
        .as_ref()
        .filter(|code| code.tip.is_some() && matches!(code.source, CodeSource::Mirror { .. }));
    if let Some((sha, code)) = sha.zip(code).filter(|(sha, code)| code.traced.contains(sha)) {
        let name = sha.short();
        evidence.extend(match code.merge_bases.get(sha) {
            Some(base) if base == sha => None,
            Some(base) => Some(Fact.says(format!(
                "{name} is not an ancestor of the failing commit, as happens after a force push or with a \
                 release branch. Candidates are counted from their merge base, {}.",
                base.short()
            ))),
            None => Some(Fact.says(format!(
                "{name} has no merge base with the failing commit, as after a force push of the whole \
                 history. The new first commit is compared with it."
            ))),
        });
    }
    Some(deployed(sha, (!given).then_some(good.activation), evidence))
}

pub(crate) fn passed_over(why: PassedOver) -> String {
    match why {
        PassedOver::RolledBack => "it was rolled back".to_owned(),
        PassedOver::TooBrief(served) => format!("it served only {}", span(served)),
        PassedOver::TooRecent(age) => {
            format!("it went live only {} before a slow burn showed", span(age))
        }
        PassedOver::MayBeFailing => {
            "it was new, and may have been all that served at onset".to_owned()
        }
        PassedOver::HadTheIssue => "this issue occurred while it served".to_owned(),
    }
}

fn deployed(
    sha: Option<&CommitSha>,
    activation: Option<&Activation>,
    evidence: Vec<Statement>,
) -> Deployed {
    Deployed {
        sha: sha.cloned(),
        deployment: activation.map(|it| it.deployment.clone()),
        url: activation.and_then(|it| it.url.clone()),
        went_live_at: activation.map(|it| it.at),
        evidence,
    }
}

fn reading(ReleaseMatch { sha, via }: &ReleaseMatch) -> String {
    let sha = sha.short();
    match via {
        ReleaseVia::Sha => format!("the SHA of commit {sha}"),
        ReleaseVia::ShortSha => format!("a short SHA of commit {sha}"),
        ReleaseVia::Tag(tag) => format!("the tag {tag} of commit {sha}"),
        ReleaseVia::Deployment(id) => format!("the deployment {id} of commit {sha}"),
    }
}

fn went_live(activation: &Activation) -> Statement {
    let (name, at) = (deployment(activation), time(activation.at));
    match activation.kind {
        ActivationKind::Promotion => Fact.says(format!("{name} went live at {at}.")),
        ActivationKind::Rollback => Fact.says(format!("A rollback put {name} live again at {at}.")),
        ActivationKind::Build => Correlation.says(format!(
            "{name} finished building at {at}. No promotion was reported, so that stands in for going live."
        )),
        ActivationKind::Rollout | ActivationKind::FailedRollout => {
            Fact.says(format!("{name} began to roll out at {at}."))
        }
    }
}

fn unfinished(activation: &Activation, rollout: &UnfinishedRollout) -> Statement {
    let (name, at) = (deployment(activation), time(activation.at));
    let failed = rollout.failed_at.map(|at| format!(" It was reported failed at {}.", time(at)));
    let failed = failed.unwrap_or_default();
    match (rollout.is_start_reported, rollout.is_canary) {
        (false, _) => Correlation.says(format!(
            "The start of the rollout of {name} was not reported, so it is taken to have served from {at}.{failed}"
        )),
        (true, true) => Fact.says(format!("{name} went to a canary at {at}, beside the release before it.{failed}")),
        (true, false) => Fact.says(format!(
            "{name} began to roll out at {at}, and at onset had not replaced the release before it.{failed}"
        )),
    }
}

fn not_the_live_release(
    snapshot: &Snapshot,
    sha: &CommitSha,
    was_live: bool,
    live: &Activation,
) -> Statement {
    let (name, since) = (deployment(live), time(live.at));
    if was_live || merge_base(snapshot, live.sha.as_ref()) == Some(sha) {
        Fact.says(format!(
            "This is an old release: {name} has been live since {since}. Stale clients or instances \
             still run the old code, so changes that shipped since are not candidates."
        ))
    } else {
        Fact.says(format!(
            "In conflict with that, the deploy records have {name} live since {since}. The release is trusted."
        ))
    }
}

fn merge_base<'a>(snapshot: &'a Snapshot, deployed: Option<&CommitSha>) -> Option<&'a CommitSha> {
    snapshot.code.as_ref()?.merge_bases.get(deployed?)
}
