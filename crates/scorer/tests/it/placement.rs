//! Which changes are candidates, and why the others are not.

use changegraph_domain::snapshot::Snapshot;
use changegraph_scorer::rank;

use crate::builder::{DAY, HOUR, Story, alert, crash, edit, files, unrelated};
use crate::{check, placed, ranked};

#[test]
fn the_last_known_good_served_for_the_soak_time_without_the_failure() {
    let good = |snapshot: &Snapshot| {
        let good = rank(snapshot).baseline.good;
        good.map_or("none".to_owned(), |good| good.activation.deployment.clone())
    };
    let first = |ago| crash().ship([unrelated()], ago);
    check(
        good,
        [
            ("30 minutes", first(40).ship([edit(60)], 10), "v1"),
            ("29 minutes", first(39).ship([edit(60)], 10), "v0"),
            ("the failure began on it", first(DAY).fired(5 * HOUR).ship([edit(60)], 10), "v0"),
            ("it was rolled back", first(DAY).roll_back(0, 20).ship([edit(60)], 10), "v0"),
            ("a first deploy", crash().undeployed().ship([edit(60)], 10), "none"),
        ],
    );
}

#[test]
fn a_candidate_is_in_the_failing_release_and_not_in_the_last_known_good() {
    let first = |ago| crash().ship([edit(60)], ago);
    check(
        placed,
        [
            (
                "the good release has it",
                first(DAY).ship([unrelated()], 10),
                "#2 | #1 BeforeLastKnownGood",
            ),
            ("its release was too brief", first(45).ship([unrelated()], 35), "#1 #2"),
            ("merged and not shipped", first(2 * HOUR).land(edit(60), HOUR), "#1 | #2 NotDeployed"),
            ("a hotfix", first(2 * HOUR).ship([edit(60)], -25), "#1 | #2 AfterOnset"),
            ("rolled back", first(2 * HOUR).roll_back(0, 10), "v2 | #1 NotDeployed"),
            (
                "rolled back, and still failing",
                first(2 * HOUR).roll_back(0, 10).in_release(1),
                "#1",
            ),
            (
                "after an old release",
                first(DAY).ship([edit(60)], 10).in_release(1),
                "#1 | #2 NotDeployed",
            ),
        ],
    );
}

#[test]
fn a_change_with_no_commit_is_placed_by_its_time() {
    let deployed = |story: Story| story.ship([unrelated()], DAY).ship([unrelated()], 10);
    let older = "#2 | #1 BeforeLastKnownGood | cache BeforeLastKnownGood";
    check(
        placed,
        [
            ("a flag", alert().record("flag", "cache", 5), "cache"),
            ("after onset", alert().record("flag", "cache", -5), "| cache AfterOnset"),
            ("before the good release", deployed(alert().record("flag", "cache", 2 * DAY)), older),
            ("a redeploy", alert().deploy(10), "v1"),
            (
                "a variable and its redeploy",
                alert().record("env", "POOL", 20).deploy(10),
                "POOL v1",
            ),
        ],
    );
}

#[test]
fn a_change_and_its_revert_cancel_when_both_are_new() {
    let revert = || edit(60).undoing(1);
    check(
        placed,
        [
            (
                "both",
                crash().ship([edit(60), revert(), unrelated()], 10),
                "#3 | #2 Reverts | #1 RevertedBy",
            ),
            (
                "the revert has not shipped",
                crash().ship([edit(60)], 10).land(revert(), 5),
                "#1 | #2 NotDeployed",
            ),
            (
                "the change was live",
                crash().ship([edit(60)], DAY).ship([revert()], 10),
                "#2 | #1 BeforeLastKnownGood",
            ),
        ],
    );
}

#[test]
fn a_change_to_other_services_alone_is_set_aside() {
    let ship = |paths: &[&str]| alert().in_monorepo().ship([files(paths)], 10);
    check(
        placed,
        [
            ("a sibling", ship(&["apps/admin/a.js"]), "| #1 OtherService"),
            ("a mapped root", ship(&["backend/a.js"]), "| #1 OtherService"),
            ("and a shared file", ship(&["apps/admin/a.js", "packages/money/a.js"]), "#1"),
        ],
    );
}

#[test]
fn a_change_is_cleared_when_the_failure_was_there_without_it() {
    let ship = |story: Story| story.ship([unrelated()], 10);
    let habit = || alert().fired(9 * DAY).fired(8 * DAY).fired(7 * DAY);
    check(
        placed,
        [
            ("three episodes", ship(habit()), "| #1 SeenBefore"),
            ("two episodes", ship(alert().fired(9 * DAY).fired(8 * DAY)), "#1"),
            ("one, until the change came", ship(alert().fired(30)), "| #1 SeenBefore"),
            ("one, hours before", ship(alert().fired(5 * HOUR)), "#1"),
            (
                "a quiet release since",
                ship(habit().ship([unrelated()], DAY)),
                "#2 | #1 BeforeLastKnownGood",
            ),
        ],
    );
}

#[test]
fn candidates_are_in_the_order_of_their_scores() {
    let docs = || files(&["docs/cart.md"]);
    check(
        ranked,
        [
            (
                "by nearness",
                crash().ship([edit(60), edit(85), edit(500), unrelated(), docs()], 10),
                "#1 #2 #3 #4 #5",
            ),
            (
                "landed the other way",
                crash().ship([docs(), unrelated(), edit(500), edit(85), edit(60)], 10),
                "#5 #4 #3 #2 #1",
            ),
            (
                "by time",
                alert().record("flag", "new", 10).record("flag", "old", 5 * HOUR),
                "new old",
            ),
        ],
    );
}
