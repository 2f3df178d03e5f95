//! The releases of the service that shipped a change, and the way back through them.

use changegraph_domain::Time;
use changegraph_domain::event::ActivationKind;
use changegraph_domain::paths::{Reach, reach};
use changegraph_domain::snapshot::{Activation, CalledService, CodeChange, Snapshot};
use chrono::TimeDelta;

use super::Suspect;
use crate::placement::contains;
use crate::{Baseline, Subject};
use changegraph_timeline::{had_the_issue, was_rolled_back};

/// A release to go back to, and what that takes out.
#[derive(Debug)]
pub struct WayBack<'a> {
    pub target: &'a Activation,
    pub deploys: usize,
    /// Oldest first. `None` when it is not known what those deploys brought.
    pub changes: Option<Vec<&'a CodeChange>>,
    /// Those of the deploys that came after onset, and may hold a fix.
    pub since_onset: Vec<&'a Activation>,
    /// How long the target served, if that was less than the soak time.
    pub served_only: Option<TimeDelta>,
}

pub(super) struct Releases<'a> {
    snapshot: &'a Snapshot,
    pub(super) called: Option<&'a CalledService>,
    /// Oldest first. For the failing service, these are the snapshot's activations.
    served: Vec<&'a Activation>,
    /// The index of the deploy in question. With no record of it, where it would stand.
    in_question: usize,
    is_recorded: bool,
    /// The latest release that the failure is laid to.
    failing: Option<&'a Activation>,
    /// What went live after both that and the onset, oldest first.
    since_onset: Vec<&'a Activation>,
    /// The change that a target must lack.
    change: Option<&'a CodeChange>,
}

impl<'a> Releases<'a> {
    /// With no `focus`, the deploy in question is the failing one.
    pub(super) fn of(
        snapshot: &'a Snapshot,
        baseline: &Baseline<'a>,
        focus: Option<Suspect<'a>>,
    ) -> Self {
        let change = focus.and_then(|it| it.subject.code());
        let (called, served, later, shipped, failing) = match focus.and_then(called_deploy) {
            Some((service, index)) => {
                let served = Vec::from_iter(service.deploys.iter().map(|it| &it.activation));
                let last = served.len() - 1;
                (Some(service), served, &service.later, Some(index), Some(last))
            }
            None => {
                let failing = baseline.failing.activation;
                let shipped = focus.and_then(|it| it.arrival).map_or(failing, |it| it.activation);
                let served = Vec::from_iter(&snapshot.deploys.activations);
                (None, served, &snapshot.deploys.later, shipped, failing)
            }
        };
        let after_failing = failing.or(baseline.live).map_or(0, |index| index + 1);
        let mut since_onset: Vec<_> = (served[after_failing..].iter().copied().chain(later))
            .filter(|it| it.at > snapshot.incident.onset)
            .collect();
        since_onset.sort_by_key(|it| it.at);
        since_onset.dedup_by(|later, earlier| later.deployment == earlier.deployment);
        Self {
            snapshot,
            called,
            in_question: shipped.unwrap_or(after_failing),
            is_recorded: shipped.is_some(),
            failing: failing.map(|index| served[index]),
            served,
            since_onset,
            change,
        }
    }

    pub(super) fn deploy_in_question(&self) -> Option<&'a Activation> {
        self.is_recorded.then(|| self.served[self.in_question])
    }

    /// The release that the deploy in question replaced.
    pub(super) fn replaced(&self) -> Option<&'a Activation> {
        self.served[..self.in_question].last().copied()
    }

    pub(super) fn is_redeploy(&self) -> bool {
        self.deploy_in_question()
            .zip(self.replaced())
            .is_some_and(|(new, old)| new.has_code_of(old))
    }

    /// What serves now, if that is not the failing release.
    pub(super) fn successor(&self) -> Option<&'a Activation> {
        let at_onset = self.served.iter().rfind(|it| it.at <= self.snapshot.incident.onset);
        let is_newer = |it: &&&Activation| self.failing.is_some_and(|failing| failing.at < it.at);
        self.since_onset.last().or(at_onset.filter(is_newer)).copied()
    }

    /// The successor, if it is a release from before the deploy in question.
    pub(super) fn returned_to(&self) -> Option<&'a Activation> {
        let now = self.successor()?;
        let (before, since) = self.served.split_at(self.in_question);
        let was_before = before.iter().any(|it| it.has_code_of(now));
        let has_new_code = match was_before {
            true => self.deploy_in_question().is_some_and(|it| it.has_code_of(now)),
            // A rollback may go to a release that is older than our records.
            false => {
                now.kind != ActivationKind::Rollback
                    || since.iter().any(|it| it.at < now.at && it.has_code_of(now))
            }
        };
        (!has_new_code || before.iter().any(|it| it.deployment == now.deployment)).then_some(now)
    }

    /// To the newest earlier release that lacks the change, and is not known to be bad.
    pub(super) fn way_back(&self) -> Option<WayBack<'a>> {
        let index = (0..self.in_question).rev().find(|&index| self.is_fit(index))?;
        let (target, incident) = (self.served[index], &self.snapshot.incident);
        let until = self.served.get(index + 1).map_or(incident.onset, |next| next.at);
        let soak = TimeDelta::minutes(self.snapshot.deploys.soak_minutes.into());
        Some(WayBack {
            served_only: Some(until - target.at).filter(|&served| served < soak),
            since_onset: self.since_onset.clone(),
            ..self.removal(target, self.since_onset.last().copied())
        })
    }

    /// What going back to `target` takes out of `from`, or else out of the failing release.
    pub(super) fn removal(
        &self,
        target: &'a Activation,
        from: Option<&'a Activation>,
    ) -> WayBack<'a> {
        let from = from.or(self.failing);
        let until = from.map_or(self.snapshot.incident.onset, |it| it.at);
        let earlier = self.served[..self.in_question].iter().rfind(|it| it.has_code_of(target));
        let since = earlier.map_or(Time::MIN_UTC, |it| it.at);
        let up_to_onset = self.served.iter().filter(|it| !self.since_onset.contains(it));
        let removed =
            up_to_onset.chain(&self.since_onset).filter(|it| since < it.at && it.at <= until);
        WayBack {
            target,
            deploys: removed.count() + usize::from(self.failing.is_none()),
            changes: match self.called {
                Some(service) => called_changes(service, since),
                None => self.own_changes(target, from),
            },
            since_onset: Vec::new(),
            served_only: None,
        }
    }

    fn is_fit(&self, index: usize) -> bool {
        let (release, Snapshot { incident, deploys, aftermath, .. }) =
            (self.served[index], self.snapshot);
        let mut suspected = self.deploy_in_question().into_iter().chain(self.failing);
        let is_bad_here = || {
            had_the_issue(incident, &deploys.activations, index)
                || release.sha.as_ref().is_some_and(|sha| aftermath.seen_in.contains(sha))
                || self.change.is_some_and(|change| self.has(release)(change))
        };
        !suspected.any(|it| it.has_code_of(release))
            && !was_rolled_back(&self.served, index, incident.onset)
            && (self.called.is_some() || !is_bad_here())
    }

    /// Tells which changes a release of the failing service has.
    fn has(&self, release: &'a Activation) -> impl Fn(&CodeChange) -> bool {
        let Snapshot { deploys, code, .. } = self.snapshot;
        let index = deploys.activations.iter().enumerate().find(|(_, it)| it.has_code_of(release));
        move |change| match code.as_ref().zip(index) {
            Some((code, index)) => contains(code, index, change),
            // A deploy built after onset is not traced, so time stands in.
            None => change.landed_at <= release.built_at,
        }
    }

    fn own_changes(
        &self,
        target: &'a Activation,
        from: Option<&'a Activation>,
    ) -> Option<Vec<&'a CodeChange>> {
        let (code, service) = (self.snapshot.code.as_ref()?, self.snapshot.service.as_ref());
        let (target_has, from_has) = (self.has(target), from.map(|it| self.has(it)));
        let is_live = |it: &CodeChange| from_has.as_ref().map_or(it.in_tip, |has| has(it));
        let runs_here = |change: &CodeChange| {
            let is_elsewhere = |path: &String| reach(path, service) == Reach::OtherService;
            !change.stack_files.is_empty()
                || self.change == Some(change)
                || !change
                    .files
                    .as_ref()
                    .is_some_and(|it| !it.is_empty() && it.iter().all(is_elsewhere))
        };
        let changes =
            code.changes.iter().filter(|it| is_live(it) && !target_has(it) && runs_here(it));
        (!code.changes.is_empty()).then(|| changes.collect())
    }
}

/// Those that its deploys after `since` brought, and that were live at onset.
fn called_changes(service: &CalledService, since: Time) -> Option<Vec<&CodeChange>> {
    let target = service.deploys.iter().rposition(|it| it.activation.at <= since)?;
    let is_removed = |change: &&CodeChange| change.in_tip && !change.is_shipped_in(target);
    Some(service.changes.as_ref()?.iter().filter(is_removed).collect())
}

/// The called service that shipped a change itself, and the index of the deploy that did.
fn called_deploy(suspect: Suspect<'_>) -> Option<(&CalledService, usize)> {
    let call = suspect.call?;
    let index = call.service.deploys.iter().map(|it| &it.activation).position(|deploy| {
        match (suspect.subject, call.deploy) {
            (Subject::CalledDeploy(_, shipped), _) | (_, Some(shipped)) => deploy == shipped,
            (subject, None) => deploy.at >= subject.made_at(),
        }
    })?;
    Some((call.service, index))
}
