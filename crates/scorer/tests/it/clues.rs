//! What a change shares with the symptom, apart from the lines of its stack.

use crate::builder::{Change, Story, alert, crash, edit, files, unrelated};
use crate::{check, of, overlap_points, ranked};

const NO_COLUMN: &str = "column \"unit_price\" does not exist";
const ALL_PARTS: &[&str] = &["title", "message", "paths", "lines"];
const WORDS: &[&str] =
    &["coupon", "expiry", "rounding", "voucher", "ledger", "rebate", "tariff", "invoice"];

fn migration() -> Change {
    files(&["migrations/002_prices.sql"]).naming("unit_price")
}

/// Ships the change among others that have none of the symptom's words.
fn among_others(story: Story, change: Change) -> Story {
    let other = || unrelated().with_words(&[], &[]);
    (0..20).fold(story.land(change, 20), |story, _| story.land(other(), 15)).deploy(10)
}

#[test]
fn an_edit_in_the_routes_flow_counts_by_depth_and_by_who_shares_it() {
    let ship = |kind, calls, others| {
        alert().on_route().ship([unrelated().in_flow(kind, calls, others)], 10)
    };
    check(
        of("#1", overlap_points),
        [
            ("the handler", ship("written", 0, Some(0)), 16.0),
            ("five calls down", ship("written", 5, Some(0)), 13.0),
            ("five other flows", ship("written", 0, Some(5)), 13.0),
            ("thirty other flows", ship("written", 0, Some(30)), 8.0),
            ("too many flows to count", ship("written", 5, None), 5.0),
            ("written over", ship("overwritten", 0, Some(0)), 9.5),
        ],
    );
}

#[test]
fn a_name_counts_most_where_it_is_defined() {
    let (column, setting) =
        (|| alert().saying(NO_COLUMN), || alert().saying("DB_POOL_SIZE is not set"));
    let query = || unrelated().naming("unit_price");
    let config = || files(&["config/production.yml"]).naming("DB_POOL_SIZE");
    check(
        of("#1", overlap_points),
        [
            ("the column's migration", column().ship([migration()], 10), 20.0),
            ("shared by two", column().ship([migration(), migration()], 10), 10.0),
            ("the missing setting", setting().ship([config()], 10), 20.0),
            (
                "a setting that is not missing",
                alert().saying("DB_POOL_SIZE reached").ship([config()], 10),
                4.0,
            ),
            ("any other line", column().ship([query()], 10), 4.0),
            ("shared by two", column().ship([query(), query()], 10), 2.0),
            ("shared by three", column().ship([query(), query(), query()], 10), 1.25),
            ("four have it", column().ship([query(), query(), query(), query()], 10), 0.0),
            ("two of three names", column().ship([query().naming("a_b").naming("c_d")], 10), 8.0),
            ("a name on a frame's line", crash().ship([unrelated().using("discount")], 10), 2.0),
        ],
    );
}

#[test]
fn beside_a_stack_clues_lift_only_what_is_near_or_defines_the_failure() {
    let ship = |change: Change| crash().ship([change.naming("a_b").naming("c_d")], 10);
    let column = || crash().saying(NO_COLUMN);
    check(
        of("#1", overlap_points),
        [
            ("13 + 8", ship(edit(85)), 21.0),
            ("22 + 8, up to 25", ship(edit(60)), 25.0),
            ("6 + 8, up to 10.5", ship(edit(500)), 10.5),
            ("the migration", column().ship([migration()], 10), 20.0),
            ("the query beside it counts half", column().ship([edit(60), migration()], 10), 11.0),
            (
                "unless it has the name",
                column().ship([edit(85).naming("unit_price"), migration()], 10),
                15.0,
            ),
        ],
    );
}

#[test]
fn a_flag_counts_by_where_its_key_is() {
    let flag = |story: Story| story.record("flag", "new-checkout", 5);
    let used = |place| flag(crash().using_key("new-checkout", place));
    check(
        of("new-checkout", overlap_points),
        [
            ("on the failing line", used("crashing_line"), 22.0),
            ("in the symptom", flag(alert().saying("NEW_CHECKOUT has no variant")), 18.0),
            ("in a frame's function", used("frame_function"), 13.0),
            ("in the flow", used("flow"), 11.0),
            ("only another's key", flag(crash().using_key("dark-mode", "crashing_line")), 0.0),
        ],
    );
}

#[test]
fn a_fitting_sort_of_edit_earns_4_points_that_up_to_three_share() {
    let slow = || unrelated().of_sort("query_in_loop");
    check(
        of("#1", overlap_points),
        [
            ("alone", alert().ship([slow()], 10), 4.0),
            (
                "beside another sort",
                alert().ship([slow(), unrelated().of_sort("removed_index")], 10),
                4.0,
            ),
            ("two", alert().ship([slow(), slow()], 10), 2.0),
            ("four", alert().ship([slow(), slow(), slow(), slow()], 10), 0.0),
        ],
    );
}

#[test]
fn words_accuse_only_when_they_are_many_rare_and_in_the_diff() {
    let sharing = |story, parts, words| among_others(story, unrelated().with_words(parts, words));
    check(
        of("#1", |candidate| candidate.touches()),
        [
            ("many, everywhere", sharing(alert(), ALL_PARTS, WORDS), true),
            ("one", sharing(alert(), ALL_PARTS, &WORDS[..1]), false),
            ("not in the diff", sharing(alert(), &["title", "message"], WORDS), false),
            ("beside a stack", sharing(crash(), ALL_PARTS, WORDS), false),
        ],
    );
}

#[test]
fn words_count_30_percent_beside_a_stack() {
    let points = |story| {
        let story = among_others(story, unrelated().with_words(ALL_PARTS, WORDS));
        of("#1", overlap_points)(&story.snapshot())
    };
    let (alone, beside_stack) = (points(alert()), points(crash()));
    // These four parts and the whole are worth at most 15.
    assert!((11.0..15.0).contains(&alone), "{alone}");
    assert!((beside_stack - 0.3 * alone).abs() <= 0.125, "{beside_stack} of {alone}");
}

#[test]
fn a_rarer_word_ranks_higher() {
    let with = |word| unrelated().with_words(&["lines"], &[word]);
    check(
        ranked,
        [
            ("first", alert().ship([with("coupon"), with("order"), with("order")], 10), "#1 #3 #2"),
            (
                "second",
                alert().ship([with("order"), with("coupon"), with("order")], 10),
                "#2 #3 #1",
            ),
        ],
    );
}
