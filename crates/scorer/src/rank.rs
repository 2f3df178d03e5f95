//! The steps of a ranking, in order.

use std::cmp::Reverse;

use changegraph_domain::OutsideCause;
use changegraph_domain::snapshot::Snapshot;

use crate::outcome::{self, Hindsight};
use crate::placement::{self, Placed, Standing};
use crate::{
    Baseline, Candidate, Exclusion, Grounds, LONGEST_WINDOW, Latent, Peer, Ranking, SetAside,
    Subject, advice, bystanders, called, clues, contest, ladder, overlap, overtaking, recurrence,
    score, tuning, verdict,
};

/// Ranks as if nothing had happened since onset, and again for each thing that the outcome shows.
pub fn rank(snapshot: &Snapshot) -> Ranking<'_> {
    let initial = rank_with(snapshot, Hindsight::None);
    let mut candidates = initial.candidates.iter();
    let has_cleared =
        candidates.any(|it| outcome::clearance(snapshot, it.subject, it.call).is_some());
    let mut revised = has_cleared.then(|| rank_with(snapshot, Hindsight::Sightings));

    let so_far = revised.as_ref().unwrap_or(&initial);
    let suspect = advice::singled_out(snapshot, so_far).map(|it| it.subject);
    let mut recovery = outcome::recovery(snapshot, so_far);
    if let Some(recovery) = &mut recovery
        && suspect.and_then(|it| recovery.undoing_of(it)).is_none()
    {
        recovery.keep_what_can_accuse(snapshot);
        if !recovery.undone.is_empty() {
            revised = Some(rank_with(snapshot, Hindsight::Recovery(recovery)));
        }
    }
    match revised {
        Some(revised) => Ranking { recovery, initial: Some(Box::new(initial)), ..revised },
        None => Ranking { recovery, ..initial },
    }
}

pub(crate) fn is_widespread(snapshot: &Snapshot) -> bool {
    snapshot.failing_too.iter().filter(|other| !other.is_related).count() >= tuning::WIDESPREAD
}

fn rank_with<'a>(snapshot: &'a Snapshot, hindsight: Hindsight<'a, '_>) -> Ranking<'a> {
    let onset = snapshot.incident.onset;
    let baseline = Baseline::of(snapshot);
    let stack = overlap::Stack::new(snapshot);
    let (mut scored, mut latent, mut set_aside) = (Vec::new(), Vec::new(), Vec::new());

    let mut placed = called::place(snapshot, placement::place(snapshot, &baseline));
    for (it, call) in &mut placed {
        it.standing = hindsight.revise(snapshot, it, *call);
    }
    let has_recovered = matches!(hindsight, Hindsight::Recovery(_));
    let new_code = Vec::from_iter(placed.iter().filter_map(|(it, _)| it.new_code()));
    let clues = clues::Clues::new(snapshot, &new_code);
    for (Placed { subject, standing }, call) in placed {
        let reason = match standing {
            Standing::New(arrival) => {
                match score::score(snapshot, (&stack, &clues), subject, arrival, call) {
                    Some(_)
                        if !has_recovered && recurrence::predates(snapshot, subject, arrival) =>
                    {
                        Exclusion::SeenBefore(arrival)
                    }
                    Some(candidate) => {
                        scored.push(candidate);
                        continue;
                    }
                    None => Exclusion::OtherService,
                }
            }
            Standing::InGood(arrival) => {
                if let Subject::Code(change) = subject
                    && !has_recovered
                    && onset - arrival.at <= LONGEST_WINDOW
                    && let Some(hit) = stack.latent_hit(change, arrival)
                {
                    latent.push(Latent { change, arrival, hit });
                }
                Exclusion::BeforeLastKnownGood(arrival)
            }
            Standing::Excluded(reason) => reason,
        };
        set_aside.push(SetAside { subject, reason, call });
    }

    overtaking::discount(&mut scored);
    bystanders::discount(&mut scored);
    bystanders::discount_downstream(snapshot, &mut scored);
    let window = ladder::climb(onset, baseline.good.map(|good| good.activation.at), &scored);
    let (mut candidates, too_old): (Vec<_>, Vec<_>) =
        scored.into_iter().partition(|it| has_recovered || it.arrival.at >= window.from);
    set_aside.extend(too_old.into_iter().map(|candidate| SetAside {
        subject: candidate.subject,
        reason: Exclusion::OutsideWindow(candidate.arrival),
        call: candidate.call,
    }));
    if candidates.iter().any(Candidate::is_near) {
        latent.clear();
    }

    // The sorts are stable and the snapshot is ordered, which settles what these keys leave tied.
    candidates.reverse();
    candidates.sort_by_key(|c| Reverse((c.score(), c.components.overlap, c.subject.made_at())));
    latent.sort_by_key(|latent| Reverse((latent.hit.points, latent.arrival.at)));
    set_aside.sort_by_key(|aside| Reverse(aside.subject.made_at()));

    let peer = Peer::of(&snapshot.incident);
    let shared = is_widespread(snapshot).then_some(OutsideCause::Shared);
    let outside = clues.outside_cause.or(shared).filter(|_| !has_recovered);
    let has_cleared = set_aside.iter().any(|it| matches!(it.reason, Exclusion::FailedWithout(..)));
    let grounds =
        match verdict::judge(snapshot, &baseline, &candidates, &latent, (peer.as_ref(), outside)) {
            grounds @ (Grounds::StandsOut | Grounds::UnknownEnvironment) => grounds,
            _ if has_recovered && !candidates.is_empty() => Grounds::Recovered,
            _ if has_cleared && candidates.is_empty() && latent.is_empty() => Grounds::AllCleared,
            grounds => grounds,
        };
    let contenders = match grounds {
        Grounds::StandsOut => vec![0],
        Grounds::UnknownEnvironment => Vec::new(),
        _ => contest::contenders(snapshot, &candidates),
    };
    let (recovery, initial) = (None, None);
    Ranking {
        baseline,
        window,
        candidates,
        latent,
        set_aside,
        grounds,
        peer,
        outside,
        recovery,
        initial,
        contenders,
    }
}
