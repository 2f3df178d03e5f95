//! Whether to roll back, and to what.

use changegraph_domain::snapshot::Snapshot;
use changegraph_scorer::{Course, WayBack, advise, rank};

use crate::builder::{DAY, HOUR, Story, alert, crash, edit, unrelated};
use crate::{check, variant};

/// The course, any doubt, and any target: `CheckFirst Latent v0`.
pub(crate) fn course(snapshot: &Snapshot) -> String {
    let course = advise(snapshot, &rank(snapshot)).course;
    let doubt =
        if let Course::CheckFirst(doubt, ..) = &course { Some(variant(doubt)) } else { None };
    let target = way_back(&course).map(|way| way.target.deployment.clone());
    Vec::from_iter([Some(variant(&course)), doubt, target].into_iter().flatten()).join(" ")
}

fn way_back<'a, 'c>(course: &'c Course<'a>) -> Option<&'c WayBack<'a>> {
    match course {
        Course::RollBack(way) | Course::RolledBack(way) | Course::CheckFirst(_, Some(way)) => {
            Some(way)
        }
        _ => None,
    }
}

fn culprit() -> Story {
    crash().ship([edit(60)], 10)
}

#[test]
fn the_target_is_the_newest_release_that_lacks_the_suspect_and_is_not_known_to_be_bad() {
    let earlier = |ago| crash().ship([unrelated()], ago);
    check(
        course,
        [
            ("the release before", culprit(), "RollBack v0"),
            ("however briefly it served", earlier(15).ship([edit(60)], 10), "RollBack v1"),
            ("not one with the suspect", culprit().ship([unrelated()], 5), "RollBack v0"),
            (
                "not one that was rolled back",
                earlier(DAY).roll_back(0, 5 * HOUR).ship([edit(60)], 10),
                "RollBack v2",
            ),
            (
                "not one that failed",
                earlier(DAY).fired(5 * HOUR).ship([edit(60)], 10),
                "CheckFirst SeenOn v0",
            ),
            ("none is earlier", crash().undeployed().ship([edit(60)], 10), "NoTarget"),
        ],
    );
}

#[test]
fn with_a_tie_the_target_is_before_the_deploy_in_question() {
    check(
        course,
        [
            (
                "the earliest that is near",
                crash().ship([edit(58)], 20).ship([edit(62)], 10),
                "RollBack v0",
            ),
            (
                "else the latest",
                alert().ship([unrelated()], 20).ship([unrelated()], 10),
                "RollBack v1",
            ),
        ],
    );
}

#[test]
fn a_rollback_is_urged_for_what_is_near_fresh_or_confirmed() {
    let old = || alert().ship([unrelated()], 5 * HOUR);
    check(
        course,
        [
            ("near", crash().ship([edit(85)], 3 * DAY), "RollBack v0"),
            ("within 2 h", alert().ship([unrelated()], 2 * HOUR), "RollBack v0"),
            ("confirmed", old().confirmed(Some(1)), "RollBack v0"),
            ("none of these", old(), "CheckFirst NothingPointsAtDeploy v0"),
            (
                "no change explains it",
                crash().ship([unrelated()], 10),
                "CheckFirst NothingPointsAtDeploy v0",
            ),
        ],
    );
}

#[test]
fn a_rollback_that_may_do_harm_is_checked_first() {
    let tied = alert().ship([unrelated()], 10).record("flag", "cache", 5);
    let variable = alert().saying("POOL_SIZE is not set").record("env", "POOL_SIZE", 20);
    check(
        course,
        [
            (
                "latent",
                crash().ship([edit(60)], 2 * DAY).ship([unrelated()], 10),
                "CheckFirst Latent v0",
            ),
            (
                "a rollback",
                alert().ship([unrelated()], DAY).roll_back(0, 10),
                "CheckFirst WasRollback",
            ),
            (
                "a variable with new code",
                variable.ship([unrelated()], 10),
                "CheckFirst Variable v0",
            ),
            ("a flag after the deploy", tied, "CheckFirst TiedWith v0"),
            (
                "a possible fix",
                culprit().ship([edit(60)], -20).edited_again(1),
                "CheckFirst MayBeFixed v0",
            ),
            (
                "an old release",
                crash().ship([edit(60)], DAY).ship([unrelated()], 10).in_release(1),
                "CheckFirst OldRelease",
            ),
            ("no environment", culprit().without_environment(), "CheckFirst UnknownEnvironment"),
            ("resolved", culprit().resolved(), "CheckFirst Resolved v0"),
        ],
    );
}

#[test]
fn it_is_done_once_the_latest_release_lacks_the_suspect() {
    let two_deploys = || culprit().ship([unrelated()], 5);
    check(
        course,
        [
            ("rolled back", culprit().roll_back(0, -15), "RolledBack v2"),
            ("not far enough", two_deploys().roll_back(1, -15), "RollBack v0"),
            ("reverted", culprit().ship([edit(60)], -20).reverted(1), "Reverted"),
            ("another deploy", culprit().ship([unrelated()], -20), "RollBack v0"),
        ],
    );
}

#[test]
fn a_rollback_is_called_useless_only_on_evidence() {
    let habit = alert().fired(9 * DAY).fired(8 * DAY).fired(7 * DAY);
    check(
        course,
        [
            ("a flag", crash().record("flag", "cache", 5), "Undo"),
            ("a setting", crash().record("config", "pool", 5), "Undo"),
            ("a migration by hand", crash().record("migration", "prices", 5), "Undo"),
            ("a good commit again", crash().deploy(10), "SameCode"),
            ("it predates the deploy", habit.ship([unrelated()], 10), "SeenBefore"),
            ("an engineer says so", culprit().confirmed(None), "NoChange"),
        ],
    );
}

#[test]
fn it_counts_what_going_back_removes() {
    let removes = |snapshot: &Snapshot| {
        let course = advise(snapshot, &rank(snapshot)).course;
        let way = way_back(&course).unwrap();
        (way.deploys, way.changes.as_ref().map(Vec::len))
    };
    check(
        removes,
        [
            ("one deploy", culprit(), (1, Some(1))),
            ("a later one", culprit().ship([unrelated(), unrelated()], 5), (2, Some(3))),
            ("one after onset", culprit().ship([unrelated()], -20), (2, Some(2))),
            ("not what is only merged", culprit().land(unrelated(), 5), (1, Some(1))),
            ("unknown changes", culprit().without_repository(), (1, None)),
        ],
    );
}
