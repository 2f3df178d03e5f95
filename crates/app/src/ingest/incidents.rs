//! Derives an issue's incidents from all that is known of it.

use changegraph_domain::episode::{Episode, IncidentStatus, OnsetKind, episodes};
use changegraph_domain::event::{IssueKind, Occurrence, SignalKind};
use changegraph_domain::resolution::postpone_early_resolutions;
use changegraph_domain::snapshot::{self, FailureSource, Period};
use changegraph_domain::{Environment, Failure, Time, stale};
use changegraph_enrich::HORIZON;
use changegraph_store::{IncidentFacts, IssueHistory};
use chrono::TimeDelta;

/// How long an error tracker calls an issue new.
const NEW_FOR: TimeDelta = TimeDelta::days(7);

/// When an incident's events are counted. It begins early enough to show what was usual.
pub(crate) fn counted_period(onset: Time) -> (Time, Time) {
    (onset - TimeDelta::hours(6), onset + HORIZON)
}

/// Whether a failure in `environment` opens an incident. One whose environment is unknown does.
pub(crate) fn is_watched(environment: Option<&Environment>, configured: &[Environment]) -> bool {
    environment.is_none_or(|environment| environment.is_watched(configured))
}

pub(crate) fn derive(mut history: IssueHistory) -> Vec<IncidentFacts> {
    // An issue's own events name no environment, so its occurrences decide where it is.
    if let Some(elsewhere) = history.first_unwatched {
        let Some(first) = history.occurrences.first().map(|it| it.at) else { return Vec::new() };
        if elsewhere < first {
            history.first_seen = None;
            history.signals.retain(|signal| signal.at >= first);
        }
    }
    // Only an event that opens an incident says what it is about. Until then, resolving it is void.
    if history.latest.as_ref().is_none_or(|issue| issue.key.kind == IssueKind::Reported) {
        let opened = history.occurrences.first().map(|it| it.at);
        history.first_seen = None;
        postpone_early_resolutions(&mut history.signals);
        history.signals.retain(|signal| opened.is_some_and(|opened| signal.at >= opened));
    }
    stale::remove(&mut history.signals, &mut history.occurrences);
    let times: Vec<_> = history.occurrences.iter().map(|occurrence| occurrence.at).collect();
    let mut episodes = episodes(history.first_seen, &history.signals, &times);
    prefer_traces(&mut episodes, &history.occurrences);
    let mut unreported = 0;
    if let Some(first) = episodes.first_mut().filter(|first| is_unannounced(&history, first)) {
        match first.occurrence.map(|index| times[index]) {
            // It is only the past of any later episode.
            None => unreported = 1,
            Some(occurred) if occurred - first.onset > NEW_FOR => first.onset = occurred,
            Some(_) => {}
        }
    }
    let facts = |index| facts(&history, &episodes[..index], &episodes[index]);
    (unreported..episodes.len()).map(facts).collect()
}

/// Whether nothing told us that the issue began. It may be years old, and was merely tidied away.
fn is_unannounced(history: &IssueHistory, first: &Episode) -> bool {
    first.onset_kind == OnsetKind::FirstSeen
        && history.latest.as_ref().is_some_and(|issue| issue.key.kind == IssueKind::Issue)
        && history.signals.iter().all(|signal| signal.kind != SignalKind::Seen)
}

/// An incident is often opened at once, and opened again when someone has found its stack trace.
fn prefer_traces(episodes: &mut [Episode], occurrences: &[Occurrence]) {
    let mut next_onset = None;
    for episode in episodes.iter_mut().rev() {
        if let Some(first) = episode.occurrence {
            let mut own = (first..occurrences.len())
                .take_while(|&at| next_onset.is_none_or(|next| occurrences[at].at < next));
            let with_trace = own.find(|&at| occurrences[at].failure.frames().next().is_some());
            episode.occurrence = with_trace.or(Some(first));
        }
        next_onset = Some(episode.onset);
    }
}

fn facts(history: &IssueHistory, earlier: &[Episode], episode: &Episode) -> IncidentFacts {
    let issue = history.latest.as_ref();
    let occurrence_of =
        |episode: &Episode| episode.occurrence.map(|index| &history.occurrences[index]);
    let own = occurrence_of(episode);
    let nearest = own.or_else(|| earlier.iter().rev().find_map(occurrence_of));
    let key = issue.map(|it| &it.key).or(history.occurrences.first().map(|it| &it.issue));

    let hint = || issue.map(|it| it.hint.clone()).unwrap_or_default();
    let (failure, failure_source) = match (own, nearest) {
        (Some(own), _) => (own.failure.clone(), FailureSource::Occurrence),
        (None, Some(earlier)) => {
            (without_lines(earlier.failure.clone()), FailureSource::EarlierEpisode)
        }
        _ if key.is_some_and(|key| key.kind == IssueKind::MetricAlert) => {
            (hint(), FailureSource::Alert)
        }
        _ => (hint(), FailureSource::Summary),
    };
    let incident = snapshot::Incident {
        title: issue
            .map(|it| &it.title)
            .or(nearest.map(|it| &it.title))
            .cloned()
            .unwrap_or_default(),
        external_id: key.map(|key| key.id.clone()),
        url: issue.and_then(|it| it.url.clone()).or_else(|| nearest?.url.clone()),
        project: issue.and_then(|it| it.project.clone()).or_else(|| nearest?.project.clone()),
        environment: nearest
            .and_then(|it| it.environment.clone())
            .or_else(|| issue?.environment.clone()),
        onset: episode.onset,
        onset_kind: episode.onset_kind,
        observed_at: own.map_or(episode.onset, |own| own.at),
        earlier_episodes: earlier
            .iter()
            .map(|it| Period { from: it.onset, to: it.last_seen })
            .collect(),
        failure,
        failure_source,
    };
    IncidentFacts {
        incident,
        release: own.and_then(|it| it.release.clone()),
        status: episode.status,
        ended_at: (episode.status != IncidentStatus::Open).then_some(episode.last_seen),
    }
}

/// The code has moved on since.
fn without_lines(mut failure: Failure) -> Failure {
    failure.exceptions.iter_mut().flat_map(|it| &mut it.frames).for_each(|frame| frame.line = None);
    failure
}

#[cfg(test)]
mod tests;
