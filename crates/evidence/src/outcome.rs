//! Words what happened after onset, and what that shows.

use changegraph_domain::Time;
use changegraph_domain::snapshot::Snapshot;
use changegraph_scorer::{Advice, Ranking, Remedy, Undoing};

use crate::package::Label::{Correlation, Fact};
use crate::package::{Recovery, RemedyKind};
use crate::words::{change_ref, count, deployment, list, name, span, time};

/// `the rollback to v41 (3f2a9c1) at 2026-03-10 12:20 UTC`
pub(crate) fn remedy(Undoing { at, remedy }: Undoing<'_>) -> String {
    let at = time(at);
    match remedy {
        Remedy::Rollback(release) => format!("the rollback to {} at {at}", deployment(release)),
        Remedy::Abort(release) => {
            format!("the end of the failed rollout of {} at {at}", deployment(release))
        }
        Remedy::Revert(change) => format!("the revert {change}, live at {at}"),
        Remedy::Fix(change) => format!("the fix {change}, live at {at}"),
        Remedy::Switch(change) => format!("\"{}\" at {at}", change.title),
    }
}

/// Why a change is cleared, after "the failure".
pub(crate) fn went_on(undoing: Undoing<'_>) -> String {
    match undoing.remedy {
        Remedy::Rollback(release) => {
            format!(
                "was also seen on {}, which lacks it and went live at {}",
                deployment(release),
                time(undoing.at)
            )
        }
        _ => format!("went on after {}", remedy(undoing)),
    }
}

/// A sentence on the suspects that have been cleared, if any has.
pub(crate) fn cleared(ranking: &Ranking<'_>) -> Option<String> {
    let suspected = || {
        ranking
            .cleared()
            .filter(|(it, _)| ranking.initial().contenders().any(|own| own.subject.is(*it)))
    };
    let (_, undoing) = suspected().next()?;
    Some(match suspected().count() {
        1 => format!(
            "{} is cleared: the failure {}.",
            list(suspected().map(|(it, _)| name(it))),
            went_on(undoing)
        ),
        all => format!(
            "{} are cleared: the failure went on after {}.",
            count(all, "change"),
            remedy(undoing)
        ),
    })
}

pub(crate) fn recovery(
    snapshot: &Snapshot,
    ranking: &Ranking<'_>,
    advice: &Advice<'_>,
) -> Option<Recovery> {
    let recovery = ranking.recovery.as_ref()?;
    let proposed = advice.proposed(ranking);
    let of_suspect = advice.suspect.and_then(|it| recovery.undoing_of(it.subject));
    let undoing = of_suspect.or(recovery.undone.iter().map(|&(_, it)| it).max_by_key(|it| it.at));
    let stopped = format!("The failure stopped at {}", time(recovery.at));
    let after = |at: Time| match recovery.at - at {
        lag if lag.num_minutes() < 1 => "with".to_owned(),
        lag => format!("{} after", span(lag)),
    };
    let summary =
        match (undoing, advice.suspect.filter(|_| proposed.is_some()), recovery.last_deploy) {
            (Some(it), Some(suspect), _) => Correlation.says(format!(
                "{stopped}, {} {}. That undid {}, which is proposed as the cause.",
                after(it.at),
                remedy(it),
                name(suspect.subject)
            )),
            (Some(it), None, _) => Correlation.says(format!(
                "{stopped}, {} {}. That undid {}.",
                after(it.at),
                remedy(it),
                count(recovery.undone.len(), "change")
            )),
            (None, _, Some(deploy)) => Correlation.says(format!(
                "{stopped}, {} the deploy {} at {}. That does not show which change, if any, caused it.",
                after(deploy.at),
                deployment(deploy),
                time(deploy.at)
            )),
            (None, ..) => {
                Fact.says(format!("{stopped}. No rollback, revert or fix is recorded before that."))
            }
        };
    Some(Recovery {
        at: recovery.at,
        after: undoing.map(|it| match it.remedy {
            Remedy::Rollback(_) | Remedy::Abort(_) => RemedyKind::Rollback,
            Remedy::Revert(_) => RemedyKind::Revert,
            Remedy::Fix(_) => RemedyKind::Fix,
            Remedy::Switch(_) => RemedyKind::SwitchBack,
        }),
        remedied_at: undoing.map(|it| it.at),
        proposed_cause: proposed.and(advice.suspect).map(|it| change_ref(snapshot, it.subject)),
        summary,
    })
}
