//! What happened next, as evidence. A failure that goes on without a change clears it, and one that
//! stops when a change is undone supports it.

mod undoing;

use changegraph_domain::Time;
use changegraph_domain::snapshot::{Activation, FailureSource, Snapshot};
use changegraph_timeline::WINDING_DOWN;
pub(crate) use undoing::Track;
pub use undoing::{Remedy, Undoing};

use crate::placement::{Placed, Standing};
use crate::{CLOCK_SKEW, Call, Exclusion, Ranking, Subject, TIMING_TELLS, tuning};

/// How much of what happened after onset a ranking takes into account.
#[derive(Clone, Copy)]
pub(crate) enum Hindsight<'a, 'r> {
    None,
    /// Where the failure went on.
    Sightings,
    /// That, and that only what this recovery followed can be the cause.
    Recovery(&'r Recovery<'a>),
}

impl<'a> Hindsight<'a, '_> {
    pub(crate) fn revise(
        self,
        snapshot: &'a Snapshot,
        placed: &Placed<'a>,
        call: Option<Call<'a>>,
    ) -> Standing<'a> {
        let Placed { subject, standing } = *placed;
        match (self, standing) {
            (Self::None, _) => standing,
            (_, Standing::New(arrival))
                if let Some(undoing) = clearance(snapshot, subject, call) =>
            {
                Standing::Excluded(Exclusion::FailedWithout(arrival, undoing))
            }
            (Self::Recovery(recovery), Standing::New(arrival) | Standing::InGood(arrival))
                if recovery.undoing_of(subject).is_some() =>
            {
                Standing::New(arrival)
            }
            (Self::Recovery(_), Standing::New(arrival)) => {
                Standing::Excluded(Exclusion::StillLive(arrival))
            }
            _ => standing,
        }
    }
}

/// The failure has stopped.
#[derive(Debug, Clone)]
pub struct Recovery<'a> {
    pub at: Time,
    /// What ended it, and the changes that this undid.
    pub undone: Vec<(Subject<'a>, Undoing<'a>)>,
    /// The service's last deploy, if that came shortly before.
    pub last_deploy: Option<&'a Activation>,
}

impl<'a> Recovery<'a> {
    /// It takes more to make a suspect than to bear one out.
    pub(crate) fn keep_what_can_accuse(&mut self, snapshot: &Snapshot) {
        self.undone.retain(|(_, undoing)| {
            // Any deploy ends a slow burn for a while, since it starts new instances.
            let is_only_a_restart = snapshot.deploys.slow_burn_minutes.is_some()
                && matches!(undoing.remedy, Remedy::Rollback(_));
            self.at - undoing.at <= tuning::PROMPT_RECOVERY && !is_only_a_restart
        });
    }

    pub fn undoing_of(&self, subject: Subject<'_>) -> Option<Undoing<'a>> {
        self.undone.iter().find(|(it, _)| it.is(subject)).map(|&(_, undoing)| undoing)
    }
}

/// How a change was taken out of something that then failed all the same.
pub(crate) fn clearance<'a>(
    snapshot: &'a Snapshot,
    subject: Subject<'a>,
    call: Option<Call<'a>>,
) -> Option<Undoing<'a>> {
    let Snapshot { aftermath, release, .. } = snapshot;
    let track = Track::of(snapshot, subject, call);
    let by_name = aftermath.seen_in.iter().find_map(|sha| track.undoing_in(sha));
    // Where a failure names its release, a late one may come from a stale instance.
    let time_tells = release.is_none() || !track.is_own;
    let by_time = aftermath.outlasted.filter(|_| time_tells).and_then(|at| track.undoing_at(at));
    by_name.or(by_time).filter(|undoing| undoing.is_whole(subject))
}

pub(crate) fn recovery<'a>(snapshot: &'a Snapshot, ranking: &Ranking<'a>) -> Option<Recovery<'a>> {
    let (incident, at) = (&snapshot.incident, snapshot.aftermath.resolved_at?);
    // An error tracker dates the end by the last error, and a deploy is reported when it has ended.
    let is_early = incident.is_from_tracker() && incident.failure_source != FailureSource::Alert;
    let latest = at + if is_early { WINDING_DOWN } else { CLOCK_SKEW };
    let undoing =
        |subject, call| Some((subject, Track::of(snapshot, subject, call).undoing_at(latest)?));

    let candidates = ranking.candidates.iter().enumerate().filter_map(|(index, it)| {
        // Any change may edit another's lines, so a fix only counts for one that was suspected.
        let may_be_fixed = ranking.is_contender(index) || it.is_near();
        let deploy = it.arrival.activation.map(|index| &snapshot.deploys.activations[index]);
        let aborted =
            deploy.zip(snapshot.deploys.unfinished.as_ref()).and_then(|(deploy, rollout)| {
                let at = rollout
                    .failed_at
                    .filter(|&at| rollout.deployment == deploy.deployment && at <= latest)?;
                Some((it.subject, Undoing { at, remedy: Remedy::Abort(deploy) }))
            });
        undoing(it.subject, it.call)
            .or(aborted)
            .filter(|(_, it)| may_be_fixed || !matches!(it.remedy, Remedy::Fix(_)))
    });
    let older = (ranking.set_aside.iter().filter(|it| it.reason.arrival().is_some()))
        .filter(|it| !matches!(it.reason, Exclusion::FailedWithout(..)))
        .filter_map(|it| undoing(it.subject, it.call))
        .filter(|(subject, it)| match it.remedy {
            Remedy::Revert(_) => true,
            Remedy::Fix(_) => ranking.latent.iter().any(|it| subject.is(Subject::Code(it.change))),
            Remedy::Rollback(_) | Remedy::Abort(_) | Remedy::Switch(_) => false,
        });
    let mut undone = Vec::from_iter(candidates.chain(older));

    let since_onset = snapshot.deploys.all().filter(|it| it.at > incident.onset && it.at <= latest);
    let last_deploy = since_onset.max_by_key(|it| it.at).filter(|it| at - it.at <= TIMING_TELLS);
    let last = undone.iter().map(|(_, undoing)| undoing.at).max().filter(|&last| {
        let is_last_word = last_deploy.is_none_or(|deploy| deploy.at <= last);
        // A person may be slow to close an incident, and an alert is not.
        let may_lag = is_last_word && incident.failure_source != FailureSource::Alert;
        at - last <= if may_lag { TIMING_TELLS } else { tuning::PROMPT_RECOVERY }
    });
    undone.retain(|(_, undoing)| last.is_some_and(|last| last - undoing.at <= WINDING_DOWN));
    Some(Recovery { at, undone, last_deploy })
}
