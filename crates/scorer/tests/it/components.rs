//! The parts of a score other than overlap, and their sum.

use changegraph_scorer::Candidate;
use changegraph_scorer::Penalty::{CosmeticOnly, DocsOrTestsOnly, NoOverlap};

use crate::builder::{
    CART, DAY, HOUR, alert, ambiguous, bundle, crash, crash_in, edit, edit_in, files, frame, touch,
    unread, unrelated,
};
use crate::{check, of};

#[test]
fn temporal_falls_with_the_time_from_going_live_to_onset() {
    let live = |ago| crash().ship([edit(60)], ago);
    check(
        of("#1", |candidate| candidate.components.temporal.to_f64()),
        [
            ("at onset", live(0), 25.0),
            ("30 min", live(30), 25.0),
            ("75 min", live(75), 23.5),
            ("2 h", live(2 * HOUR), 22.0),
            ("6 h", live(6 * HOUR), 19.0),
            ("24 h", live(DAY), 14.0),
            ("48 h", live(2 * DAY), 11.0),
            ("72 h", live(3 * DAY), 8.0),
            ("7 d", live(7 * DAY), 3.0),
            ("merged long before", crash().land(edit(60), 5 * DAY).deploy(10), 25.0),
            ("rolled back and shipped again", live(DAY).roll_back(0, 23 * HOUR).deploy(10), 25.0),
            ("landing stands in for a deploy", crash().undeployed().land(edit(60), 6 * HOUR), 19.0),
        ],
    );
}

#[test]
fn deployment_says_how_surely_a_change_is_new() {
    let deployment = |candidate: &Candidate<'_>| candidate.components.deployment.to_f64();
    let shipped = || crash().ship([edit(60)], 10);
    check(
        of("#1", deployment),
        [
            ("by ancestry", shipped(), 25.0),
            ("by the order of pushes", shipped().without_mirror(), 20.0),
            ("no earlier deploy lacks it", crash().undeployed().ship([edit(60)], 10), 15.0),
            (
                "the good release has the patch",
                crash().ship([edit(60).copied_from_good()], 10),
                15.0,
            ),
            ("by time", shipped().without_commit(0), 12.0),
        ],
    );
    check(
        of("POOL", deployment),
        [
            ("a variable and a build", crash().record("env", "POOL", 20).deploy(10), 25.0),
            ("a variable and no build", crash().record("env", "POOL", 20), 12.0),
        ],
    );
    check(
        of("v2", deployment),
        [
            ("a redeploy", shipped().deploy(5), 20.0),
            ("a rollback", shipped().roll_back(0, 5), 20.0),
        ],
    );
}

#[test]
fn service_counts_whose_folder_a_change_is_in() {
    let money = "packages/money/index.js";
    let ship = |change| alert().in_monorepo().ship([change], 10);
    let on_stack = |path| crash_in([frame(path, 5)]).in_monorepo().ship([edit_in(path, 5)], 10);
    check(
        of("#1", |candidate| candidate.components.service.to_f64()),
        [
            ("its own", ship(files(&["apps/web/a.js"])), 15.0),
            ("its own and another's", ship(files(&["apps/admin/a.js", "apps/web/a.js"])), 15.0),
            ("a common package", ship(files(&[money])), 12.0),
            ("the root's lockfile", ship(files(&["pnpm-lock.yaml"])), 12.0),
            ("a common package on the stack", on_stack(money), 15.0),
            ("another's file on the stack", on_stack("apps/admin/a.js"), 15.0),
        ],
    );
}

#[test]
fn historical_counts_the_confirmed_causes_in_the_worst_file() {
    let historical = |candidate: &Candidate<'_>| candidate.components.historical.to_f64();
    let other = "src/part0.js";
    let ship = || crash().ship([edit(60).and_more_files(1)], 10);
    check(
        of("#1", historical),
        [
            ("none", ship(), 0.0),
            ("in a file that it left alone", ship().with_causes_in("src/search.js", 1), 0.0),
            ("one", ship().with_causes_in(CART, 1), 3.0),
            ("three", ship().with_causes_in(CART, 3), 9.0),
            ("four", ship().with_causes_in(CART, 4), 10.0),
            ("off the stack", ship().with_causes_in(other, 1), 1.5),
            ("files do not add up", ship().with_causes_in(CART, 1).with_causes_in(other, 3), 4.5),
        ],
    );
    let flag = || crash().record("flag", "cache", 5);
    check(
        of("cache", historical),
        [
            ("its ID twice", flag().with_causes_by("cache", 2), 6.0),
            ("its ID four times", flag().with_causes_by("cache", 4), 10.0),
            ("another ID", flag().with_causes_by("theme", 2), 0.0),
        ],
    );
}

#[test]
fn penalties_need_evidence() {
    let ship = |change| crash().ship([change], 10);
    let (test, page) = ("tests/cart.test.js", "app/pricing/page.mdx");
    check(
        of("#1", |candidate| candidate.penalties.clone()),
        [
            ("in the stack's file", ship(edit(500)), vec![]),
            ("off the stack", ship(unrelated()), vec![NoOverlap]),
            ("off the stack, with a clue", ship(unrelated().naming("unit_price")), vec![]),
            ("cosmetic", ship(edit(60).cosmetic()), vec![CosmeticOnly]),
            ("documentation", ship(files(&["docs/cart.md"])), vec![NoOverlap, DocsOrTestsOnly]),
            ("a test", ship(files(&[test])), vec![NoOverlap, DocsOrTestsOnly]),
            ("a test and code", ship(files(&["src/a.js", test])), vec![NoOverlap]),
            ("a served page", ship(files(&[page])), vec![NoOverlap]),
            ("`test` inside a name", ship(files(&["src/contest/score.js"])), vec![NoOverlap]),
            (
                "a test on the stack",
                crash_in([frame(test, 5)]).ship([edit_in(test, 5)], 10),
                vec![],
            ),
            ("unknown files", ship(unread()), vec![]),
            ("no stack", alert().ship([unrelated()], 10), vec![]),
            ("no stack, and a test", alert().ship([files(&[test])], 10), vec![DocsOrTestsOnly]),
            ("a minified stack", crash_in([bundle()]).ship([unrelated()], 10), vec![]),
            (
                "a file that a frame may mean",
                crash_in([ambiguous(&["a/x.js", "b/x.js"]), frame(CART, 60)])
                    .ship([files(&["a/x.js"])], 10),
                vec![],
            ),
        ],
    );
}

#[test]
fn the_score_is_the_parts_less_the_penalties_and_never_negative() {
    let docs = || files(&["docs/cart.md"]);
    check(
        of("#1", |candidate| candidate.score().to_f64()),
        [
            ("25 + 25 + 22 + 15", crash().ship([edit(60)], 10), 87.0),
            ("25 + 25 + 22 + 15 + 3", crash().ship([edit(60)], 10).with_causes_in(CART, 1), 90.0),
            ("25 + 25 + 15 - 15", crash().ship([unrelated()], 10), 50.0),
            ("25 + 25 + 15 - 25", alert().ship([docs()], 10), 40.0),
            ("25 + 25 + 6 + 15 - 25", crash().ship([touch(CART).cosmetic()], 10), 46.0),
            ("3 + 20 + 15 - 15 - 25", crash().without_mirror().ship([docs()], 7 * DAY), 0.0),
        ],
    );
}
