//! How far a ranking can be trusted.

use changegraph_domain::Verdict::{self, InsufficientData, Likely, NoChangeExplains, Plausible};
use changegraph_domain::snapshot::Snapshot;
use changegraph_scorer::rank;

use crate::builder::{
    CART, DAY, HOUR, alert, crash, crash_in, edit, edit_in, files, frame, touch, unread, unrelated,
};
use crate::check;

fn verdict(snapshot: &Snapshot) -> Verdict {
    rank(snapshot).verdict()
}

#[test]
fn likely_takes_16_points_of_overlap_and_a_lead_of_2() {
    let two_frames = || crash_in([frame(CART, 60), frame("src/app.js", 10)]);
    check(
        verdict,
        [
            ("22", crash().ship([edit(60), unrelated()], 10), Likely),
            ("16.5", crash().ship([edit(67)], 10), Likely),
            ("14", crash().ship([edit(73)], 10), Plausible),
            ("22 against 19", crash().ship([edit(60), edit(61)], 10), Likely),
            ("19 against 16.5", crash().ship([edit(61), edit(67)], 10), Likely),
            ("19 against about 18", crash().ship([edit(61), edit(63)], 10), Plausible),
            ("a tie", crash().ship([edit(58), edit(62)], 10), Plausible),
            (
                "no lead in score",
                crash()
                    .ship([edit(60), edit(61).and_more_files(1)], 10)
                    .with_causes_in("src/part0.js", 1),
                Plausible,
            ),
            (
                "ahead only by landing later",
                two_frames().ship([edit_in("src/app.js", 10), edit(62)], 10),
                Plausible,
            ),
        ],
    );
}

#[test]
fn with_no_stack_likely_takes_14_and_a_lead_of_4() {
    let flow = |calls, others| unrelated().in_flow("written", calls, Some(others));
    let route = || alert().on_route();
    check(
        verdict,
        [
            ("over 14", route().ship([flow(3, 0)], 10), Likely),
            ("13", route().ship([flow(5, 0)], 10), Plausible),
            ("16 against 10", route().ship([flow(0, 0), flow(5, 5)], 10), Likely),
            ("16 against 13", route().ship([flow(0, 0), flow(5, 0)], 10), Plausible),
        ],
    );
}

#[test]
fn likely_needs_a_sure_arrival_and_no_later_flag() {
    check(
        verdict,
        [
            (
                "a flag at the same time",
                crash().ship([edit(60)], 10).record("flag", "cache", 5),
                Likely,
            ),
            (
                "a flag much later",
                crash().ship([edit(60)], 6 * HOUR).record("flag", "cache", 5),
                Plausible,
            ),
            ("landed within 24 h", crash().undeployed().land(edit(60), 23 * HOUR), Likely),
            ("landed before that", crash().undeployed().land(edit(60), 25 * HOUR), Plausible),
        ],
    );
}

#[test]
fn plausible_takes_a_touch_a_clue_or_what_no_stack_can_clear() {
    check(
        verdict,
        [
            ("the stack's file", crash().ship([edit(500)], 3 * DAY), Plausible),
            (
                "a clue in the diff",
                crash().ship([unrelated().naming("unit_price")], 3 * DAY),
                Plausible,
            ),
            (
                "a latent change",
                crash().ship([edit(60)], 2 * DAY).ship([unrelated()], 10),
                Plausible,
            ),
            ("a flag", crash().record("flag", "cache", 23 * HOUR), Plausible),
            ("a redeploy", crash().deploy(10), Plausible),
            ("unknown files", crash().ship([unread()], 23 * HOUR), Plausible),
            ("no stack", alert().ship([unrelated()], 23 * HOUR), Plausible),
        ],
    );
}

#[test]
fn missing_data_is_never_an_all_clear() {
    check(
        verdict,
        [
            ("no repository", crash().without_repository(), InsufficientData),
            ("no last known good", crash().undeployed().ship([unrelated()], 10), InsufficientData),
            ("no deploys", crash().undeployed(), InsufficientData),
            ("older, with unknown files", crash().ship([unread()], 25 * HOUR), InsufficientData),
            ("older, with no stack", alert().ship([unrelated()], 25 * HOUR), InsufficientData),
            (
                "no environment",
                crash().ship([edit(60)], 10).without_environment(),
                InsufficientData,
            ),
        ],
    );
}

#[test]
fn no_change_explains_a_failure_that_none_touches() {
    let titled = unrelated().with_words(&["title", "message"], &["coupon", "expiry"]);
    let far =
        ["app/pricing/page.mdx", "src/contest/score.js", "docs/cart.md", "tests/cart.test.js"];
    check(
        verdict,
        [
            ("off the stack", crash().ship(far.map(|path| files(&[path])), 10), NoChangeExplains),
            ("cosmetic", crash().ship([touch(CART).cosmetic()], 10), NoChangeExplains),
            ("only a title", crash().ship([titled], 10), NoChangeExplains),
            ("nothing for over 7 d", crash(), NoChangeExplains),
            (
                "the last deploy is over 7 d old",
                crash().ship([edit(60)], 10 * DAY),
                NoChangeExplains,
            ),
        ],
    );
}

#[test]
fn a_failing_peer_clears_only_what_was_compared_and_is_not_near() {
    let refused = "connect ECONNREFUSED db2.internal:5432";
    let ship = |change| crash().saying(refused).ship([change], 10);
    check(
        verdict,
        [
            ("the stack's file", ship(edit(500)), NoChangeExplains),
            ("the function", ship(edit(85)), Plausible),
            ("the host is in its diff", ship(unrelated().naming("db2.internal")), Plausible),
            ("no stack", alert().saying(refused).ship([unrelated()], 10), Plausible),
            (
                "a 503 with no host",
                crash().saying("503 Service Unavailable").ship([edit(500)], 10),
                Plausible,
            ),
        ],
    );
}
