//! Decides which change to name and what to do about it, from a ranking and what has happened since.
//!
//! Wrong advice during an outage costs more than none. So a rollback is urged only where the
//! evidence points at a deploy, and is called useless only where the evidence shows that.

mod releases;
mod suspect;

use changegraph_domain::event::{ActivationKind, OtherChangeKind};
use changegraph_domain::snapshot::{
    Activation, CodeChange, Confirmed, OtherChange, RevertOutcome, RevertTrial, Snapshot,
};
use changegraph_domain::{OutsideCause, Time, Verdict};
use changegraph_timeline::episodes_on;
use chrono::TimeDelta;
use releases::Releases;
pub use releases::WayBack;
pub(crate) use suspect::singled_out;
pub use suspect::{Basis, Suspect};

use crate::outcome::Track;
use crate::{CLOCK_SKEW, Candidate, Grounds, Ranking, Remedy, Subject, Undoing};

#[derive(Debug)]
pub struct Advice<'a> {
    /// The confirmed cause, else the change that the evidence singles out.
    pub suspect: Option<Suspect<'a>>,
    /// The change that the evidence singled out before the outcome was known.
    pub singled_out: Option<Suspect<'a>>,
    /// The service to act on: the one that shipped the suspect.
    pub service: Option<&'a str>,
    /// The deploy that brought the suspect or the tied changes, else the failing one.
    pub deploy: Option<&'a Activation>,
    pub course: Course<'a>,
}

impl<'a> Advice<'a> {
    /// How the suspect was undone, if the failure then stopped and nobody has confirmed a cause.
    pub fn proposed(&self, ranking: &Ranking<'a>) -> Option<Undoing<'a>> {
        let suspect = self.suspect.filter(|it| it.basis != Basis::Confirmed)?;
        ranking.recovery.as_ref()?.undoing_of(suspect.subject)
    }
}

#[derive(Debug)]
pub enum Course<'a> {
    RollBack(WayBack<'a>),
    /// A rollback may help, and may do harm.
    CheckFirst(Doubt<'a>, Option<WayBack<'a>>),
    RolledBack(WayBack<'a>),
    /// This release undid the suspect's edits.
    Reverted(&'a Activation),
    /// The suspect has been taken back where it was made.
    Undone(Undoing<'a>),
    /// The failure went on after this, and no deploy is left to suspect.
    WentOn(Undoing<'a>),
    /// The suspect is a change to the service's configuration.
    Restore(&'a CodeChange),
    /// The suspect's migration dropped this, which no release brings back.
    Dropped(&'a str),
    /// The suspect is not in the code, and no deploy made it.
    Undo(&'a OtherChange),
    /// The deploy in question changed no code.
    SameCode,
    /// The failure was there before the changes in question.
    SeenBefore,
    /// An engineer found that no change caused it.
    NoChange,
    NoTarget,
}

#[derive(Debug, Clone, Copy)]
pub enum Doubt<'a> {
    Resolved,
    UnknownEnvironment,
    /// The failure comes from an old release, and this one serves.
    OldRelease(&'a Activation),
    /// The confirmed cause is not known to have gone live in the failing release.
    NotShipped,
    /// The suspect is itself a rollback.
    WasRollback,
    /// This release came after onset, and edited the suspect's lines.
    MayBeFixed(&'a Activation),
    /// A variable goes back with a release only on some platforms.
    Variable(&'a OtherChange),
    /// The deploy in question changed no code, but that code is not known to be good.
    Redeployed,
    /// The suspect ran quietly for a while, so going back removes much else.
    Latent,
    /// The release before the deploy in question had this failure too.
    SeenOn(&'a Activation),
    /// This change may as well be the cause, and is no part of a deploy.
    TiedWith(Subject<'a>),
    Outside(OutsideCause),
    /// The failure was there before the latest changes.
    Predates,
    NothingPointsAtDeploy,
}

pub fn advise<'a>(snapshot: &'a Snapshot, ranking: &Ranking<'a>) -> Advice<'a> {
    let suspect = match &snapshot.aftermath.confirmed {
        Some(cause) => suspect::confirmed(cause, ranking),
        None => singled_out(snapshot, ranking),
    };
    let tied = || tied_in_question(snapshot, ranking);
    let (focus, is_pointed_at) = match suspect {
        Some(suspect) if suspect.basis == Basis::Candidate => {
            (Some(suspect), points_at_deploy(snapshot, ranking, &ranking.candidates[0]))
        }
        Some(suspect) => (Some(suspect), true),
        None => tied().map_or((None, is_unread_deploy_recent(snapshot, ranking)), |it| {
            (Some(Suspect::of(it)), points_at_deploy(snapshot, ranking, it))
        }),
    };
    let releases = Releases::of(snapshot, &ranking.baseline, focus);
    let own = snapshot.service.as_ref().map(|service| &service.name);
    let made_in =
        suspect.filter(|it| matches!(it.subject, Subject::Other(_))).and_then(|it| it.call);
    let called = made_in.map(|call| call.service).or(releases.called);
    Advice {
        suspect,
        singled_out: singled_out(snapshot, ranking.initial()),
        service: called.map(|service| &service.name).or(own).map(String::as_str),
        deploy: releases.deploy_in_question(),
        course: Case { snapshot, ranking, releases, suspect, focus, is_pointed_at }.course(),
    }
}

/// Of the tied changes that a deploy brought, one whose deploy is the one to undo.
fn tied_in_question<'a, 'r>(
    snapshot: &Snapshot,
    ranking: &'r Ranking<'a>,
) -> Option<&'r Candidate<'a>> {
    let deployed = || {
        ranking
            .contenders()
            .filter(|it| !matches!(it.subject, Subject::Other(_) | Subject::Config(..)))
    };
    let is_sure = |candidate: &Candidate<'_>| {
        let activation = candidate.arrival.activation.map(|it| &snapshot.deploys.activations[it]);
        activation.is_none_or(|it| it.at <= snapshot.incident.onset + CLOCK_SKEW)
    };
    // Going back before the earliest takes out all that come near. On timing alone, one step will do.
    let by_timing = |it: &&Candidate<'_>| {
        let brought_code = !matches!(it.subject, Subject::Redeploy(_));
        (brought_code, is_sure(it), it.arrival.at, it.penalties.is_empty())
    };
    // A slow burn may have begun with any of them.
    let may_be_it =
        |it: &&Candidate<'_>| it.is_near() || snapshot.deploys.slow_burn_minutes.is_some();
    (deployed().filter(may_be_it).min_by_key(|it| it.arrival.at))
        .or_else(|| deployed().max_by_key(by_timing))
}

/// Nothing is known of what the failing deploy brought, as when its mirror is out of reach.
fn is_unread_deploy_recent(snapshot: &Snapshot, ranking: &Ranking<'_>) -> bool {
    let is_recent = |index: usize| {
        suspect::came_just_before(snapshot, snapshot.deploys.activations[index].at, Some(index))
    };
    ranking.grounds == Grounds::NotComparable
        && ranking.peer.is_none()
        && ranking.baseline.failing.activation.is_some_and(is_recent)
}

fn points_at_deploy(snapshot: &Snapshot, ranking: &Ranking<'_>, candidate: &Candidate<'_>) -> bool {
    match ranking.verdict() {
        Verdict::Likely => true,
        Verdict::NoChangeExplains => false,
        _ => {
            ranking.grounds != Grounds::Latent
                && (candidate.is_near() || suspect::timing_tells(snapshot, candidate))
        }
    }
}

struct Case<'a, 'r> {
    snapshot: &'a Snapshot,
    ranking: &'r Ranking<'a>,
    releases: Releases<'a>,
    suspect: Option<Suspect<'a>>,
    /// The suspect, or one of the tied changes of the deploy in question.
    focus: Option<Suspect<'a>>,
    is_pointed_at: bool,
}

impl<'a> Case<'a, '_> {
    fn course(&self) -> Course<'a> {
        if self.snapshot.aftermath.confirmed == Some(Confirmed::NoChange) {
            return Course::NoChange;
        }
        let subject = self.suspect.map(|it| it.subject);
        let undone = self
            .suspect
            .and_then(|it| Track::of(self.snapshot, it.subject, it.call).undoing_at(Time::MAX_UTC));
        let recovery = self.ranking.recovery.as_ref();
        match (subject, undone) {
            (Some(subject @ (Subject::Config(..) | Subject::Other(_))), Some(undoing))
                if recovery.is_some_and(|it| it.undoing_of(subject).is_some())
                    || (subject.commit().is_some() && undoing.is_whole(subject)) =>
            {
                return Course::Undone(undoing);
            }
            (Some(subject @ Subject::Config(_, change)), _) => {
                let is_by_timing = self.suspect.is_some_and(|it| it.basis == Basis::Candidate)
                    && !self.ranking.contenders().any(Candidate::touches);
                return match is_by_timing {
                    true => Course::CheckFirst(Doubt::TiedWith(subject), self.releases.way_back()),
                    false => Course::Restore(change),
                };
            }
            (Some(Subject::Code(change)), _) if let Some(dropped) = &change.clues.drops => {
                return Course::Dropped(&dropped.word);
            }
            (None, _)
                if let Some((_, undoing)) = self.ranking.cleared().next()
                    && (self.focus.is_none()
                        || self.ranking.verdict() == Verdict::NoChangeExplains) =>
            {
                return Course::WentOn(undoing);
            }
            _ => {}
        }
        if let Some(Subject::Other(change)) = subject {
            let came_with_code =
                self.releases.deploy_in_question().is_some() && !self.releases.is_redeploy();
            if change.kind != OtherChangeKind::Env || !came_with_code {
                return Course::Undo(change);
            }
        }
        if let Some(doubt) = self.reason_against_any_target() {
            return Course::CheckFirst(doubt, None);
        }
        if let Some(release) = self.releases.returned_to() {
            return Course::RolledBack(self.releases.removal(release, None));
        }
        if let Some((release, RevertOutcome::NothingToUndo)) = self.later_release() {
            return Course::Reverted(release);
        }
        if let Some(undoing @ Undoing { remedy: Remedy::Revert(_), .. }) = undone {
            return Course::Undone(undoing);
        }
        if let Some(live) =
            self.releases.successor().filter(|it| it.at <= self.snapshot.incident.onset)
        {
            return Course::CheckFirst(Doubt::OldRelease(live), None);
        }
        match (self.releases.way_back(), self.doubt()) {
            (way, _)
                if self.ranking.is_old_failure()
                    && self.suspect.is_none()
                    && (way.is_none() || self.focus.is_none()) =>
            {
                Course::SeenBefore
            }
            (way, Some(Doubt::Redeployed)) if way.is_none() || self.is_code_good() => {
                Course::SameCode
            }
            (Some(way), None) => Course::RollBack(way),
            (Some(way), Some(doubt)) => Course::CheckFirst(doubt, Some(way)),
            (None, Some(doubt @ (Doubt::SeenOn(_) | Doubt::Variable(_) | Doubt::Resolved))) => {
                Course::CheckFirst(doubt, None)
            }
            (None, _) => Course::NoTarget,
        }
    }

    fn reason_against_any_target(&self) -> Option<Doubt<'a>> {
        match self.focus {
            None if self.ranking.grounds == Grounds::UnknownEnvironment => {
                Some(Doubt::UnknownEnvironment)
            }
            Some(Suspect { arrival: None, .. }) => Some(Doubt::NotShipped),
            Some(Suspect { subject: Subject::Rollback(_), .. }) => Some(Doubt::WasRollback),
            Some(Suspect { subject: Subject::CalledDeploy(_, deploy), .. })
                if deploy.kind == ActivationKind::Rollback =>
            {
                Some(Doubt::WasRollback)
            }
            _ => None,
        }
    }

    /// Why a rollback should not be made without a look.
    fn doubt(&self) -> Option<Doubt<'a>> {
        let Snapshot { incident, deploys, aftermath, .. } = self.snapshot;
        let had_it = |it: &&Activation| episodes_on(incident, &deploys.activations, it) > 0;
        let seen_on =
            self.releases.replaced().filter(|_| self.releases.called.is_none()).filter(had_it);
        let is_redeploy = self.focus.is_some_and(|it| matches!(it.subject, Subject::Redeploy(_)))
            || (self.releases.called.is_some() && self.releases.is_redeploy());
        Some(match (self.suspect, self.later_release(), seen_on) {
            _ if aftermath.is_resolved => Doubt::Resolved,
            (_, Some((release, RevertOutcome::Conflicts(_))), _) => Doubt::MayBeFixed(release),
            (Some(Suspect { subject: Subject::Other(change), .. }), ..) => Doubt::Variable(change),
            (Some(Suspect { basis: Basis::Latent, .. }), ..) => Doubt::Latent,
            _ if is_redeploy
                && (self.suspect.is_some() || self.ranking.verdict() == Verdict::Plausible) =>
            {
                Doubt::Redeployed
            }
            (.., Some(release)) => Doubt::SeenOn(release),
            (None, ..) if let Some(cause) = self.ranking.outside => Doubt::Outside(cause),
            (None, ..) if let Some(change) = self.later_tied_setting() => Doubt::TiedWith(change),
            _ if !self.is_pointed_at && self.ranking.is_old_failure() => Doubt::Predates,
            _ if !self.is_pointed_at => Doubt::NothingPointsAtDeploy,
            _ => return None,
        })
    }

    /// Undoing it is quicker than a rollback, and older code may not suit it.
    fn later_tied_setting(&self) -> Option<Subject<'a>> {
        let deploy = self.releases.deploy_in_question()?;
        self.ranking.contenders().find_map(|tied| match tied.subject {
            Subject::Other(_) if tied.arrival.at > deploy.at => Some(tied.subject),
            Subject::Config(..) => Some(tied.subject),
            _ => None,
        })
    }

    /// Whether the code of the deploy in question had served without the failure.
    fn is_code_good(&self) -> bool {
        if self.releases.called.is_some() {
            let soak = TimeDelta::minutes(self.snapshot.deploys.soak_minutes.into());
            return self
                .releases
                .replaced()
                .is_some_and(|it| self.snapshot.incident.onset - it.at >= soak);
        }
        let good = self.ranking.baseline.good.map(|good| good.activation);
        good.zip(self.releases.deploy_in_question()).is_some_and(|(good, it)| it.has_code_of(good))
    }

    /// A release that followed the failing one, and what became of the suspect's lines in it.
    fn later_release(&self) -> Option<(&'a Activation, &'a RevertOutcome)> {
        let change = self.suspect?.subject.code()?;
        let RevertTrial { in_later_release, .. } = self.snapshot.aftermath.revert_of(change)?;
        self.releases.successor().zip(in_later_release.as_ref())
    }
}
