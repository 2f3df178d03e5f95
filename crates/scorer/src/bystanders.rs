//! Lowers the overlap of code that is on the failing path, where the fault lies beyond it.

use changegraph_domain::snapshot::{CallBasis, CalledService, Snapshot};

use crate::{CLOCK_SKEW, Candidate, Strength, TIMING_TELLS, tuning};

/// When a column is gone, every query for it fails, whoever last edited the code that sends it.
pub(crate) fn discount(candidates: &mut [Candidate<'_>]) {
    if !candidates.iter().any(|it| it.has_clue(Strength::Defines)) {
        return;
    }
    let names_nothing = |it: &Candidate<'_>| {
        it.subject.code().is_some_and(|it| it.clues.mentions.is_empty())
            && !it.has_clue(Strength::Defines)
    };
    for bystander in candidates.iter_mut().filter(|it| it.is_near() && names_nothing(it)) {
        bystander.is_bystander = true;
        keep(bystander, tuning::BYSTANDER_PERCENT);
    }
}

/// A caller's routes fail with the service that they call. Only an edit at the crash itself says
/// that the fault is the caller's all the same.
pub(crate) fn discount_downstream<'a>(snapshot: &'a Snapshot, candidates: &mut [Candidate<'a>]) {
    let (incident, symptom) = (&snapshot.incident, snapshot.incident.symptom());
    let is_at_fault = |called: &&CalledService| {
        let mut failures = snapshot.failing_too.iter().filter(|it| it.service == called.name);
        let has_just_changed = |it: &Candidate<'_>| {
            it.call.is_some_and(|call| call.service.name == called.name)
                && incident.onset - it.arrival.at <= TIMING_TELLS
        };
        called.basis != CallBasis::FailedFirst
            && (failures.any(|it| it.onset <= incident.onset + CLOCK_SKEW)
                || (symptom.names_service(&called.name) && candidates.iter().any(has_just_changed)))
    };
    let Some(called) = snapshot.called.iter().find(is_at_fault) else { return };
    for own in candidates.iter_mut().filter(|it| it.call.is_none() && it.subject.code().is_some()) {
        let is_at_crash = own
            .overlap
            .hits()
            .iter()
            .any(|hit| hit.wrote_line() || (hit.depth == 0 && hit.is_near()));
        if !is_at_crash && !own.has_clue(Strength::Defines) {
            own.downstream_of = Some(called);
            keep(own, tuning::DOWNSTREAM_PERCENT);
        }
    }
}

fn keep(candidate: &mut Candidate<'_>, percent: i32) {
    candidate.own_overlap = candidate.own_overlap.percent(percent);
    candidate.components.overlap = candidate.components.overlap.percent(percent);
}
