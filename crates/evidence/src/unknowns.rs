//! Says what is missing, and how to supply it.

use changegraph_domain::project::service_name;
use changegraph_domain::snapshot::{
    Code, CodeSource, ConfigFolder, FailureSource, Location, Snapshot, Source, crash_site, traced,
};
use changegraph_domain::wording::{SourceWording, TrackerWording};
use changegraph_domain::{Environment, Nature, Time};
use changegraph_scorer::{Baseline, Exclusion, Grounds, Ranking};

use crate::baseline::passed_over;
use crate::package::Label::Unknown;
use crate::package::Statement;
use crate::words::{self, deployment, list, span, time};

const MOST_UNAPPLIED: usize = 3;
const ADD_SERVICE: &str = "`changegraph service add`";

pub(crate) fn find(
    snapshot: &Snapshot,
    ranking: &Ranking<'_>,
    wording: &SourceWording,
) -> Vec<Statement> {
    let baseline = &ranking.baseline;
    let tracker = snapshot.incident.is_from_tracker().then_some(&wording.tracker);
    let mut gaps = Vec::from_iter(service(snapshot, wording));
    // The outcome has then done what a stack could not.
    gaps.extend(stack(snapshot, &wording.tracker).filter(|_| !ranking.is_revised()));
    gaps.extend(symptom(snapshot, ranking));
    if !snapshot.deploys.given {
        gaps.extend(release(snapshot, baseline, tracker));
        gaps.extend(deploys(snapshot, baseline, wording));
    }
    if let Some(code) = &snapshot.code {
        gaps.extend(repository(code, baseline, wording.forge));
        gaps.extend(frames(code, tracker));
    }
    gaps.extend(snapshot.config.iter().filter_map(|ConfigFolder { repo, fault, .. }| {
        Some(format!(
            "Changes to the service's configuration in {repo} may be missing: {}.",
            fault.as_ref()?
        ))
    }));
    gaps.extend(
        snapshot
            .cut_short
            .iter()
            .map(|name| format!("{name} had too many changes to read, so the oldest are missing.")),
    );
    let unapplied =
        ranking.set_aside.iter().filter(|it| matches!(it.reason, Exclusion::NotApplied));
    gaps.extend(unapplied.filter_map(|it| it.subject.commit()).take(MOST_UNAPPLIED).map(|change| {
        format!(
            "{change} {}, and no deploy of its repository reported it. Check whether it was applied all the same.",
            list(&change.clues.settings)
        )
    }));
    gaps.extend(
        snapshot.sources.iter().flat_map(|it| source(it, snapshot.incident.onset, wording)),
    );
    if snapshot.incident.environment.is_none() && !snapshot.deploys.given {
        let remedy = tracker.map_or("Give the alert an `environment` label", |tracker| {
            tracker.name_the_environment
        });
        gaps.push(match ranking.grounds {
            Grounds::UnknownEnvironment => format!(
                "{}'s issue webhook names no environment, so this may not be production. \
                An event of the issue would tell, and so would API credentials for the connection.",
                wording.tracker.title
            ),
            _ => format!("The failure names no environment, so production is assumed. {remedy}."),
        });
    }
    gaps.extend(snapshot.aftermath.refused.iter().map(|sha| {
        format!("{} was named as the cause, and is refused: no known commit has that SHA. Check it, and confirm again.", sha.as_str())
    }));
    gaps.into_iter().map(|text| Unknown.says(text)).collect()
}

fn source(
    Source { provider, silent_since, has_dead_letters, fault }: &Source,
    onset: Time,
    wording: &SourceWording,
) -> Vec<String> {
    let name = (wording.title)(*provider);
    let silence = silent_since.map(|since| {
        if *has_dead_letters {
            return format!(
                "The {name} connection has deliveries that could not be used, so changes after {} may be \
                 missing. `changegraph dead-letter list` gives the cause of each dead letter.",
                time(since)
            );
        }
        format!(
            "The {name} connection was silent for {} before onset, since {}. That does not show that nothing \
             changed: check its webhook, and run `changegraph doctor`.",
            span(onset - since),
            time(since)
        )
    });
    let fault = fault.as_ref().map(|fault| {
        format!(
            "The {name} API refuses the connection's credentials ({fault}), so data may be missing. \
             `changegraph doctor` gives the fix."
        )
    });
    silence.into_iter().chain(fault).collect()
}

fn service(snapshot: &Snapshot, wording: &SourceWording) -> Option<String> {
    match (&snapshot.service, &snapshot.code) {
        (None, _) => {
            Some(match &snapshot.incident.project {
                Some(project) if let Some(name) = service_name(project) => {
                    format!("No service is named {name}. Report its deploys, or add it with {ADD_SERVICE}.")
                }
                Some(project) => format!(
                    "No service matches the {} project {project}. Connect {} and {}, and map it with {ADD_SERVICE}.",
                    wording.tracker.title, wording.forge, wording.platform.title
                ),
                None => "The failure names no service, and it could be any. Give the alert a `service` label, or give a service one of its other labels as an `--alias`.".to_owned(),
            })
        }
        (Some(service), None) => Some(format!(
            "The repository of {} is not known, as its deploys name none. Map it with {ADD_SERVICE}.",
            service.name
        )),
        (Some(service), Some(_)) => snapshot.other_system().map(|other| {
            format!(
                "The alert names {other}, which is no known service. It may not be about {name}, so timing \
                 alone names no change. If it is, give {name} the `--alias` {other}.",
                name = service.name
            )
        }),
    }
}

fn stack(snapshot: &Snapshot, tracker: &TrackerWording) -> Option<String> {
    let TrackerWording { title, send_stack_traces, .. } = tracker;
    let incident = &snapshot.incident;
    match incident.failure_source {
        _ if snapshot.deploys.given => incident.failure.frames().next().is_none().then(|| {
            "The text has no stack frames, so changes are compared with its routes, names and words.".to_owned()
        }),
        FailureSource::Alert | FailureSource::Occurrence if !snapshot.incident.is_from_tracker() => {
            incident.failure.frames().next().is_none().then(|| {
                "The failure has no stack trace, so no change can be cleared. An `incident.opened` event can bring one as its `trace`.".to_owned()
            })
        }
        FailureSource::Alert => {
            Some("A metric alert has no stack trace, so no change can be cleared. An issue alert on the same errors brings one.".to_owned())
        }
        FailureSource::Summary => {
            Some(format!("No stack trace has arrived, since {title}'s issue webhook has no frames. {send_stack_traces}."))
        }
        FailureSource::EarlierEpisode => Some(format!(
            "The stack trace is from an earlier time that this issue occurred, so only its files are used. {send_stack_traces}."
        )),
        FailureSource::Occurrence => incident.failure.frames().next().is_none().then(|| {
            "The failure has no stack frames, so changes are compared with its routes, names and words. Capture the exception itself, or \
             have the SDK attach a stack trace to messages."
                .to_owned()
        }),
    }
}

/// What a symptom with no stack lacks.
fn symptom(snapshot: &Snapshot, ranking: &Ranking<'_>) -> Option<String> {
    let code = snapshot.code.as_ref().filter(|code| crash_site(&code.frames).is_none())?;
    let has_mirror = matches!(code.source, CodeSource::Mirror { .. });
    let named = snapshot.incident.symptom().named_endpoints().into_iter().next();
    match named.filter(|_| has_mirror && code.endpoint.is_none()) {
        Some(route) => Some(format!(
            "No handler of {route} was found in {}, so changes are not compared with its code. Give the \
             route as the framework names it, or the handler's name.",
            code.repo
        )),
        None if code.endpoint.is_some() || ranking.candidates.is_empty() => None,
        None if ranking.candidates.iter().any(|candidate| candidate.touches()) => None,
        None => Some(format!(
            "Nothing in the symptom points at a change. Add the route that fails, a line of the log, or \
             what exactly goes wrong: {}.",
            match snapshot.deploys.given {
                true => "`--route` and `--symptom` take them",
                false => "give the alert a `route` label and a `description`",
            }
        )),
    }
}

fn release(
    snapshot: &Snapshot,
    baseline: &Baseline<'_>,
    tracker: Option<&TrackerWording>,
) -> Option<String> {
    let remedy = match tracker {
        Some(tracker) => tracker.name_the_release,
        None => "An `incident.opened` event can give the commit's SHA as its `release`",
    };
    let instead =
        if baseline.live.is_some() { ", so whatever was live at onset stands in" } else { "" };
    match &snapshot.release {
        None => Some(format!("The failure names no release{instead}. {remedy}.")),
        Some(release) if release.matches.is_empty() => Some(format!(
            "Release {} matches no known commit, tag or deploy{instead}. {remedy}.",
            release.name
        )),
        Some(_) => None,
    }
}

fn deploys(snapshot: &Snapshot, baseline: &Baseline<'_>, wording: &SourceWording) -> Vec<String> {
    let activations = &snapshot.deploys.activations;
    let environment = snapshot.incident.environment.clone().unwrap_or_else(Environment::production);
    let mut gaps = Vec::new();
    if let [used, others @ ..] = &snapshot.deploys.environments[..]
        && !others.is_empty()
    {
        gaps.push(format!(
            "The failure does not say which of {} it is in, so the deploys to {used} stand in. Have it \
             name its environment as the deploys do.",
            list(&snapshot.deploys.environments)
        ));
    }
    match (baseline.failing.activation, baseline.failing.sha) {
        _ if baseline.live.or(baseline.failing.activation).is_none() => gaps.push(format!(
            "No deploy to {environment} is recorded before onset, so the last known good is unknown \
             and landing on the default branch stands in for going live. Connect {}, or report \
             deploys with `changegraph send deploy.live`.",
            wording.platform.title
        )),
        (None, Some(sha)) => gaps.push(format!(
            "No deploy of {} to {environment} is recorded, so landing stands in for going live. A \
             delivery was missed, or the failure comes from a preview that reports as {environment}.",
            sha.short()
        )),
        (Some(index), None) => gaps.push(format!(
            "Deploy {} names no commit that is known, so the default branch at its build time stands in. \
             Deploy a commit or a tag that was pushed, or {}.",
            activations[index].deployment, wording.platform.name_the_commit
        )),
        _ => {}
    }
    if baseline.good.is_none() && baseline.live.is_some() {
        let tried = baseline
            .passed_over
            .iter()
            .map(|(it, why)| format!("{} ({})", it.deployment, passed_over(*why)));
        let why = match baseline.passed_over.is_empty() {
            true => format!("no earlier deploy to {environment} is recorded"),
            false => format!("passed over were {}", list(tried)),
        };
        gaps.push(format!(
            "The last known good is unknown: {why}. There will be one once a deploy has served {} minutes without the issue.",
            snapshot.deploys.soak_minutes
        ));
    }
    let is_crash_loop = snapshot.incident.symptom().is(Nature::CrashLoop);
    if is_crash_loop && baseline.live.is_some() && snapshot.deploys.unfinished.is_none() {
        gaps.push(
            "A release that crashes as it starts never goes live, and no such rollout was reported. \
             Check whether one is under way. `deploy.started` reports it."
                .to_owned(),
        );
    }
    if let Some(newest) = snapshot.deploys.unserved.last() {
        gaps.push(format!(
            "{} finished building at {} but was not seen going live, so it is taken to have shipped \
             nothing. If it did serve, {}.",
            deployment(newest),
            time(newest.at), wording.platform.report_going_live
        ));
    }
    gaps
}

fn repository(code: &Code, baseline: &Baseline<'_>, forge: &str) -> Vec<String> {
    let repo = &code.repo;
    let without_git = "Ancestry is inferred from the order of pushes, and overlap from their file lists, with no lines.";
    let mut gaps = Vec::from_iter(match &code.source {
        CodeSource::Payloads { mirror_error: None } => Some(format!(
            "{repo} has no git mirror. {without_git} Add one with `changegraph repo add --name {repo} --url GIT_URL`."
        )),
        CodeSource::Payloads { mirror_error: Some(error) } => Some(format!(
            "The git mirror of {repo} could not be used ({error}). {without_git} Check the URL given to `changegraph repo add`."
        )),
        CodeSource::Mirror { fetch_error } => fetch_error.as_ref().map(|error| {
            format!("The git mirror of {repo} may be out of date ({error}). Check the URL given to `changegraph repo add`.")
        }),
    });
    if matches!(code.source, CodeSource::Payloads { .. }) && code.changes.is_empty() {
        gaps.push(format!(
            "No recent push or pull request of {repo} has arrived. Connect {forge}."
        ));
    }
    if let Some(failing) = baseline.failing.sha.filter(|&sha| code.tip.as_ref() != Some(sha)) {
        gaps.push(format!(
            "The failing commit, {}, is not in the known history of {repo}, so the default branch \
             stands in and lines may be off. Check that the commit was pushed there.",
            failing.short()
        ));
    }
    if let Some(good) = baseline.good.map(|good| good.activation)
        && good.sha.as_ref().is_none_or(|sha| !code.traced.contains(sha))
    {
        gaps.push(format!(
            "The commit of the last known good, {}, is not in the known history of {repo}, perhaps \
             after a force push. A time window stands in for ancestry: what landed after {}.",
            deployment(good),
            time(good.built_at)
        ));
    }
    gaps.extend(code.missing_blobs.map(|missing| {
        format!(
            "This clone lacks {} of changed files, whose lines were not compared. In a partial \
             clone, run `git fetch --refetch --no-filter`.",
            words::count(missing as usize, "version")
        )
    }));
    gaps.extend(
        code.cut_at.map(|limit| format!("Only the newest {limit} commits were considered.")),
    );
    gaps
}

fn frames(code: &Code, tracker: Option<&TrackerWording>) -> Vec<String> {
    let locations = || traced(&code.frames).map(|frame| &frame.location);
    let mut gaps = Vec::from_iter(locations().find_map(|location| match location {
        Location::Ambiguous { reported, paths } => Some(format!(
            "The frame {reported} is ambiguous: it could be {}. Give the service its folder with \
             `--root`.",
            list(paths)
        )),
        _ => None,
    }));
    if locations().any(|location| matches!(location, Location::Repo { .. })) || !gaps.is_empty() {
        return gaps;
    }
    let bundle = locations().find_map(|location| match location {
        Location::Bundle { reported } => Some(reported),
        _ => None,
    });
    if let Some(reported) = bundle {
        let upload = tracker
            .map(|tracker| format!("upload them to {}, or ", tracker.title))
            .unwrap_or_default();
        gaps.push(format!(
            "The frames are build output, such as {reported}, so they show no file of yours. Source maps are \
             missing: {upload}run with them enabled. `changegraph why` reads them with --source-maps."
        ));
    } else if locations().next().is_some() {
        gaps.push(format!(
            "No frame is a file of {}, so which of its code ran is unknown. Check that the service \
             is mapped to the right repository, or have the SDK keep longer stacks.",
            code.repo
        ));
    }
    gaps
}
