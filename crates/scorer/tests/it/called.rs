//! The changes of a service that the failing one calls.

use changegraph_domain::Verdict::{NoChangeExplains, Plausible};
use changegraph_domain::snapshot::Snapshot;
use changegraph_scorer::{Candidate, advise, rank};

use crate::builder::{Change, DAY, HOUR, Story, crash, edit, files};
use crate::rollback::course;
use crate::{check, of, placed};

fn in_api() -> Change {
    files(&["apps/api/prices.js"])
}

/// `api` has had one old deploy, and #1 has landed in its folder since.
fn merged() -> Story {
    crash().calling_api().deploy_api(&[], 9 * DAY).land(in_api(), DAY)
}

#[test]
fn its_code_goes_live_with_its_own_deploys_or_else_with_the_callers() {
    let undeployed = || crash().calling_api();
    check(
        placed,
        [
            (
                "its deploy brought it",
                merged().deploy_api(&[1], 10),
                "#1 api1 | api0 OutsideWindow",
            ),
            ("only the caller's did", merged().deploy(10), "| #1 NotNewIn | api0 OutsideWindow"),
            ("it has no deploys", undeployed().ship([in_api()], 10), "#1"),
            ("below the stack", undeployed().ship([edit(500), in_api()], 10), "#1 #2"),
            ("a flag", undeployed().flag_in_api("cache", 5), "cache"),
            ("it is not called", crash().in_monorepo().ship([in_api()], 10), "| #1 OtherService"),
        ],
    );
}

#[test]
fn the_stack_neither_accuses_nor_clears_them() {
    let story = || merged().deploy_api(&[1], 10).flag_in_api("cache", 5);
    let parts = |candidate: &Candidate<'_>| {
        let parts = candidate.components;
        (
            [parts.temporal, parts.overlap, parts.service].map(|points| points.to_f64()),
            candidate.penalties.len(),
        )
    };
    for name in ["#1", "api1", "cache"] {
        check(of(name, parts), [(name, story(), ([25.0, 0.0, 8.0], 0))]);
    }
}

#[test]
fn one_within_24_hours_makes_the_verdict_plausible() {
    check(
        |snapshot| rank(snapshot).verdict(),
        [
            ("23 h", merged().deploy_api(&[1], 23 * HOUR), Plausible),
            ("none", merged(), NoChangeExplains),
        ],
    );
}

#[test]
fn the_service_to_act_on_is_the_one_that_shipped_the_suspect() {
    let advice = |snapshot: &Snapshot| {
        let service = advise(snapshot, &rank(snapshot)).service.unwrap();
        format!("{service}: {}", course(snapshot))
    };
    check(
        advice,
        [
            ("its deploy", merged().deploy_api(&[1], 10), "api: RollBack api0"),
            ("its flag", merged().flag_in_api("cache", 5), "api: Undo"),
            (
                "it ships with the caller",
                crash().calling_api().ship([in_api()], 10),
                "web: RollBack v0",
            ),
            (
                "ours is near",
                merged().deploy_api(&[1], 10).ship([edit(60)], 10),
                "web: RollBack v0",
            ),
        ],
    );
}
