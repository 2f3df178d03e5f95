//! A release that served beside the live one at onset: a rollout under way, or a canary.

use changegraph_domain::event::ActivationKind;
use changegraph_domain::snapshot::{Activation, Incident, UnfinishedRollout};
use changegraph_domain::{CommitSha, DeployWitness, Nature, Time};
use chrono::TimeDelta;

use crate::log::{Entry, Standing};
use crate::{CLOCK_SKEW, DeployHistory, LONGEST_CANARY, LONGEST_ROLLOUT};

/// How long before its failure a rollout is taken to have begun, and how long after it to serve.
const AROUND_FAILURE: TimeDelta = TimeDelta::minutes(30);

/// One release's try at going live. Its entry has the time at which it began.
struct Attempt {
    entry: Entry,
    rollout: UnfinishedRollout,
}

impl DeployHistory {
    /// New code that was reported live just after onset, with no word of when it began. A deploy job
    /// reports when its rollout has ended, and the first new instances serve before that.
    pub fn possible_rollout(&self, onset: Time) -> Option<&Activation> {
        let Entry { witness, activation, .. } =
            self.served().find(|it| it.activation.at > onset)?;
        let live = self.served().rfind(|entry| entry.activation.at <= onset);
        // A platform moves traffic at once, so there only the clocks can disagree.
        let longest =
            if *witness == DeployWitness::Platform { CLOCK_SKEW } else { LONGEST_ROLLOUT };
        // A source that tells only of the end gives both times the same.
        let had_begun = activation.built_at <= onset || activation.built_at == activation.at;
        let is_new_code = activation.kind != ActivationKind::Rollback
            && live.is_none_or(|live| !live.activation.has_code_of(activation));
        let is_start_known = (self.rollouts.iter().map(|it| &it.activation)).any(|start| {
            start.sha == activation.sha && (onset..=activation.at).contains(&start.at)
        });
        (activation.at - onset < longest && had_begun && is_new_code && !is_start_known)
            .then_some(activation)
    }

    /// The commit of a deploy that may have been serving at onset, unless it landed after that.
    pub fn doubtful_commit(&self, onset: Time) -> Option<&CommitSha> {
        let is_late_failure =
            |it: &&Activation| it.kind == ActivationKind::FailedRollout && it.at > onset;
        let failed = || self.rollouts.iter().map(|it| &it.activation).find(is_late_failure);
        self.possible_rollout(onset).or_else(failed)?.sha.as_ref()
    }

    /// The log, with the release that served beside the live one as if it had gone live when it
    /// began. `named` are the commits that the failure gives as its release. `may_guess` allows a
    /// rollout of which only the failure is known.
    pub fn with_unfinished(
        &self,
        incident: &Incident,
        named: &[&CommitSha],
        may_guess: bool,
    ) -> (Vec<Entry>, Option<UnfinishedRollout>) {
        let mut log = self.log.clone();
        let Some(Attempt { entry, rollout }) = self.serving_too(incident, named, may_guess) else {
            return (log, None);
        };
        let is_next = |it: &Entry| it.has_served() && it.activation.at > entry.activation.at;
        if let Some(end) = log.iter().position(is_next)
            && log[end].activation.sha == entry.activation.sha
        {
            log.remove(end);
        }
        if rollout.is_canary {
            let is_replacement = |it: &&Entry| {
                it.has_served() && is_next(it) && it.activation.sha != entry.activation.sha
            };
            log.extend(self.canary.iter().find(is_replacement).cloned());
        }
        log.push(entry);
        log.sort_by_key(|entry| entry.activation.at);
        (log, Some(rollout))
    }

    fn serving_too(
        &self,
        incident: &Incident,
        named: &[&CommitSha],
        may_guess: bool,
    ) -> Option<Attempt> {
        let onset = incident.onset;
        // Kubernetes leaves the pods of a failed rollout to crash until someone undoes it.
        let may_linger = incident.symptom().is(Nature::CrashLoop);
        let is_named =
            |it: &Entry| it.activation.sha.as_ref().is_some_and(|sha| named.contains(&sha));
        let live = self.served().rfind(|entry| entry.activation.at <= onset);
        if live.is_some_and(is_named) {
            return None;
        }
        let mut attempts = self.attempts();
        if let Some(index) = attempts
            .iter()
            .rposition(|it| is_named(&it.entry) && it.entry.activation.at <= onset + CLOCK_SKEW)
        {
            let attempt = attempts.swap_remove(index);
            let began = attempt.entry.activation.at;
            let has_finished =
                self.served().any(|it| is_named(it) && (began..=onset).contains(&it.activation.at));
            return (!has_finished).then_some(attempt);
        }
        attempts.retain(|it| it.entry.activation.at <= onset);
        attempts.pop().filter(|Attempt { entry: Entry { activation, .. }, rollout }| {
            let is_beside = |live: &Entry| {
                live.activation.at < activation.at
                    && !(rollout.is_canary && live.activation.has_code_of(activation))
            };
            live.is_none_or(is_beside)
                && onset - activation.at <= LONGEST_CANARY
                && rollout
                    .failed_at
                    .is_none_or(|failed| may_linger || onset - failed <= AROUND_FAILURE)
                && (rollout.is_start_reported || may_guess)
        })
    }

    /// Oldest first.
    fn attempts(&self) -> Vec<Attempt> {
        let own = self.rollouts.iter().map(|entry| (entry, false));
        let mut reports = Vec::from_iter(own.chain(self.canary.iter().map(|entry| (entry, true))));
        reports.sort_by_key(|(entry, _)| entry.activation.at);

        let mut attempts = Vec::<Attempt>::new();
        for (entry, is_canary) in reports {
            let Activation { at, kind, ref sha, .. } = entry.activation;
            let failed_at = (kind == ActivationKind::FailedRollout).then_some(at);
            let replaced_at =
                self.served().rfind(|it| it.activation.at < at).map(|it| it.activation.at);
            let goes_on = |last: &&mut Attempt| {
                let began = &last.entry.activation;
                began.sha == *sha
                    && last.rollout.failed_at.is_none()
                    && replaced_at < Some(began.at)
            };
            if let Some(last) = attempts.last_mut().filter(goes_on) {
                last.rollout.failed_at = failed_at;
                continue;
            }
            let guess =
                replaced_at.map(|it| it + TimeDelta::seconds(1)).max(Some(at - AROUND_FAILURE));
            let began = guess.filter(|_| failed_at.is_some()).unwrap_or(at);
            let activation = Activation {
                kind: ActivationKind::Rollout,
                at: began,
                built_at: began,
                ..entry.activation.clone()
            };
            let (deployment, is_start_reported) =
                (activation.deployment.clone(), failed_at.is_none());
            attempts.push(Attempt {
                entry: Entry { activation, standing: Standing::Served, ..entry.clone() },
                rollout: UnfinishedRollout { deployment, is_canary, is_start_reported, failed_at },
            });
        }
        attempts
    }

    pub fn all(&self) -> impl Iterator<Item = &Entry> {
        self.log.iter().chain(&self.rollouts).chain(&self.canary)
    }

    fn served(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.log.iter().filter(|entry| entry.has_served())
    }
}
