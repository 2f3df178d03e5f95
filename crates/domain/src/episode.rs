//! Splits the life of an issue into episodes. Each episode is one incident.
//!
//! Episodes are derived afresh from all that is known of the issue, so the order in which the
//! events arrived cannot matter.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use crate::Time;
use crate::event::{Signal, SignalKind};

/// How far a signal's time may lie from the occurrence that it is about.
pub const SLACK: TimeDelta = TimeDelta::minutes(10);
/// How long after its true onset a webhook may date a regression or an escalation.
const MAX_REPORT_DELAY: TimeDelta = TimeDelta::hours(24);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[derive(strum::EnumString, strum::AsRefStr, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum OnsetKind {
    FirstSeen,
    Regression,
    Escalation,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[derive(strum::EnumString, strum::AsRefStr, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum IncidentStatus {
    Open,
    Resolved,
    Ignored,
    /// The issue escalated before it was resolved, and goes on as a later incident.
    Superseded,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Episode {
    pub onset: Time,
    pub onset_kind: OnsetKind,
    pub status: IncidentStatus,
    /// The time of its last signal or sampled occurrence.
    pub last_seen: Time,
    /// The index of its first occurrence among those given to [`episodes`].
    pub occurrence: Option<usize>,
}

/// The instants from which on the first occurrence can matter to [`episodes`]. Sampling there and
/// at the very beginning keeps a flood of occurrences from being read back.
pub fn sampling_points(signals: &[Signal]) -> Vec<Time> {
    let tick = TimeDelta::microseconds(1);
    signals.iter().flat_map(|s| [s.at - SLACK, s.at, s.at + tick, s.at + SLACK + tick]).collect()
}

/// `signals`, less each provisional onset that one of `true_onsets` among them tells of too.
pub fn without_provisional_onsets(signals: &[Signal], true_onsets: &[Signal]) -> Vec<Signal> {
    let ended_between = |from: Time, to: Time| {
        signals.iter().any(|signal| signal.kind.is_ending() && (from..to).contains(&signal.at))
    };
    let yields = |signal: &Signal| {
        true_onsets.iter().any(|onset| {
            onset.kind == signal.kind
                && (onset.at - SLACK..=onset.at + MAX_REPORT_DELAY).contains(&signal.at)
                && !ended_between(onset.at, signal.at)
        })
    };
    signals.iter().filter(|it| true_onsets.contains(it) || !yields(it)).copied().collect()
}

/// `occurrences` must be sorted. `first_seen` is the monitor's word for when the issue began.
pub fn episodes(
    first_seen: Option<Time>,
    signals: &[Signal],
    occurrences: &[Time],
) -> Vec<Episode> {
    let mut signals = signals.to_vec();
    signals.sort();
    let mut life = Life { occurrences, replayed: 0, last_signal: None, episodes: Vec::new() };
    for signal in signals {
        life.replay_occurrences(Some(signal.at));
        life.signal(signal);
    }
    life.replay_occurrences(None);
    if let (Some(first), Some(first_seen)) = (life.episodes.first_mut(), first_seen)
        && first.onset_kind == OnsetKind::FirstSeen
    {
        first.onset = first.onset.min(first_seen);
    }
    life.episodes
}

struct Life<'a> {
    occurrences: &'a [Time],
    replayed: usize,
    last_signal: Option<Time>,
    episodes: Vec<Episode>,
}

impl Life<'_> {
    fn replay_occurrences(&mut self, until: Option<Time>) {
        while let Some(&at) = self.occurrences.get(self.replayed)
            && until.is_none_or(|until| at <= until)
        {
            let occurrence = Some(self.replayed);
            self.replayed += 1;
            match self.episodes.last_mut() {
                None => self.open(at, OnsetKind::FirstSeen, occurrence),
                Some(current) if current.status != IncidentStatus::Resolved => {
                    current.occurrence = current.occurrence.or(occurrence);
                    current.last_seen = at;
                }
                // Some monitors send no webhook for a regression, only its events.
                Some(current) if at > current.last_seen + SLACK => {
                    self.open(at, OnsetKind::Regression, occurrence);
                }
                Some(current) => current.occurrence = current.occurrence.or(occurrence),
            }
        }
    }

    fn signal(&mut self, Signal { at, kind }: Signal) {
        match kind {
            SignalKind::Regressed => self.recur(at, OnsetKind::Regression),
            SignalKind::Escalated => self.recur(at, OnsetKind::Escalation),
            _ if self.episodes.is_empty() => self.open(at, OnsetKind::FirstSeen, None),
            _ => {}
        }
        if let Some(current) = self.episodes.last_mut() {
            current.last_seen = current.last_seen.max(at);
            current.status = match kind {
                SignalKind::Reopened => IncidentStatus::Open,
                SignalKind::Ignored => IncidentStatus::Ignored,
                _ if kind.is_resolution() => IncidentStatus::Resolved,
                _ => current.status,
            };
        }
        self.last_signal = Some(at);
    }

    fn recur(&mut self, at: Time, onset_kind: OnsetKind) {
        let cause = self.occurrences[..self.replayed].iter().position(|&occurred| {
            occurred >= at - SLACK && self.last_signal.is_none_or(|signal| occurred > signal)
        });
        if let Some(current) = self.episodes.last_mut() {
            if current.status == IncidentStatus::Open && at - current.onset <= SLACK {
                // This reports the episode that its own first occurrence just opened.
                if self.last_signal.is_none_or(|signal| signal < current.onset) {
                    current.onset_kind = onset_kind;
                }
                return;
            }
            current.occurrence = current.occurrence.filter(|&own| Some(own) != cause);
            current.status = match (onset_kind, current.status) {
                // Only a resolved issue can regress, whether or not we heard of it.
                (OnsetKind::Regression, _) => IncidentStatus::Resolved,
                (_, IncidentStatus::Open) => IncidentStatus::Superseded,
                (_, ended) => ended,
            };
        }
        self.open(cause.map_or(at, |index| self.occurrences[index]), onset_kind, cause);
    }

    fn open(&mut self, onset: Time, onset_kind: OnsetKind, occurrence: Option<usize>) {
        let status = IncidentStatus::Open;
        self.episodes.push(Episode { onset, onset_kind, status, last_seen: onset, occurrence });
    }
}

#[cfg(test)]
mod tests {
    use super::IncidentStatus::{Open, Superseded};
    use super::OnsetKind::{Escalation, FirstSeen, Regression};
    use super::SignalKind::{Escalated, Regressed, Reopened, Resolved, Seen};
    use super::*;

    const DONE: IncidentStatus = IncidentStatus::Resolved;

    /// Times are in minutes, and the issue was first seen at minute 0.
    #[track_caller]
    fn check(
        signals: &[(i64, SignalKind)],
        occurrences: &[i64],
        expected: &[(i64, OnsetKind, IncidentStatus, Option<usize>)],
    ) {
        let time = |minute| Time::UNIX_EPOCH + TimeDelta::minutes(minute);
        let signals: Vec<_> =
            signals.iter().map(|&(m, kind)| Signal { at: time(m), kind }).collect();
        let occurrences: Vec<_> = occurrences.iter().copied().map(time).collect();
        let found: Vec<_> =
            episodes((!signals.is_empty()).then(|| time(0)), &signals, &occurrences)
                .into_iter()
                .map(|e| (e.onset.timestamp() / 60, e.onset_kind, e.status, e.occurrence))
                .collect();
        assert_eq!(found, expected);
    }

    #[test]
    fn a_new_issue_begins_when_it_was_first_seen() {
        check(&[(5, Seen)], &[3, 9], &[(0, FirstSeen, Open, Some(0))]);
        check(&[], &[3], &[(3, FirstSeen, Open, Some(0))]);
    }

    #[test]
    fn resolved_wins_a_tie() {
        check(&[(7, Resolved), (7, Reopened)], &[], &[(0, FirstSeen, DONE, None)]);
        check(&[(900, Resolved), (900, Regressed)], &[], &[(900, Regression, DONE, None)]);
    }

    #[test]
    fn a_regression_of_an_issue_that_predates_us_is_its_only_episode() {
        check(&[(900, Regressed)], &[], &[(900, Regression, Open, None)]);
        check(&[(900, Regressed)], &[899], &[(899, Regression, Open, Some(0))]);
    }

    #[test]
    fn a_regression_takes_its_onset_from_the_occurrence_behind_it() {
        let first = (0, FirstSeen, DONE, Some(0));
        let signals = [(0, Seen), (1, Resolved), (4, Regressed)];
        check(&signals, &[0, 3], &[first, (3, Regression, Open, Some(1))]);
        check(
            &[(0, Seen), (900, Regressed)],
            &[0, 899],
            &[first, (899, Regression, Open, Some(1))],
        );
    }

    #[test]
    fn an_occurrence_reopens_a_resolved_issue_unless_it_is_a_straggler() {
        let first = (0, FirstSeen, DONE, Some(0));
        check(&[(1, Resolved)], &[0, 2], &[first]);
        check(&[(1, Resolved)], &[0, 60], &[first, (60, Regression, Open, Some(1))]);
    }

    #[test]
    fn a_provisional_onset_yields_to_the_true_one_of_its_own_episode() {
        let signal =
            |(minute, kind)| Signal { at: Time::UNIX_EPOCH + TimeDelta::minutes(minute), kind };
        let signals =
            [(100, Regressed), (130, Regressed), (130, Resolved), (200, Regressed)].map(signal);
        let kept = without_provisional_onsets(&signals, &signals[..1]);
        assert_eq!(kept, [signals[0], signals[2], signals[3]]);
    }

    #[test]
    fn an_escalation_supersedes_the_open_episode() {
        let expected = [(0, FirstSeen, Superseded, None), (900, Escalation, Open, None)];
        check(&[(0, Seen), (900, Escalated)], &[], &expected);
    }
}
