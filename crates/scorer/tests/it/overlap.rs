//! How near a change comes to the stack. Percentages round to the nearest quarter point.

use crate::builder::{
    CART, Change, Story, bump, crash, crash_in, edit, edit_as, edit_in, files, frame, library,
    touch, unrelated,
};
use crate::{check, of, overlap_points};

/// The stack has line 10 of `0.js`, of `1.js` and so on, from the crash outward.
fn deep_crash() -> Story {
    crash_in((0..8).map(|depth| frame(&format!("{depth}.js"), 10)))
}

fn at_depth(depth: usize) -> Change {
    edit_in(&format!("{depth}.js"), 10)
}

#[test]
fn where_the_function_is_not_known_distance_decides() {
    let ship = |change| crash_in([frame(CART, 60)]).ship([change], 10);
    check(
        of("#1", overlap_points),
        [
            ("the line", ship(edit(60)), 22.0),
            ("the line below", ship(edit(61)), 19.0),
            ("the line above", ship(edit(59)), 19.0),
            ("a deletion just above", ship(edit_as("deleted", 60)), 19.0),
            ("13 lines", ship(edit(73)), 14.0),
            ("25 lines", ship(edit(85)), 9.0),
            ("100 lines", ship(edit(160)), 6.0),
            ("the file", ship(edit(900)), 6.0),
            ("the file, with no lines", ship(touch(CART)), 6.0),
            ("another file", ship(unrelated()), 0.0),
        ],
    );
}

#[test]
fn the_frames_function_sets_a_floor_inside_and_a_ceiling_outside() {
    let ship = |(first, last), line| {
        crash_in([frame(CART, 60).within(first, last)]).ship([edit(line)], 10)
    };
    check(
        of("#1", overlap_points),
        [
            ("inside, 1 line away", ship((30, 90), 61), 19.0),
            ("inside, 25 lines away", ship((30, 90), 85), 13.0),
            ("inside one of 150 lines", ship((1, 150), 85), 13.0),
            ("inside one of 200 lines", ship((1, 200), 85), 9.0),
            ("outside, 1 line away", ship((30, 60), 61), 7.0),
            ("outside, 100 lines away", ship((30, 60), 160), 6.0),
        ],
    );
}

#[test]
fn what_the_function_uses_counts_and_most_on_the_frames_line() {
    let helper = "src/money.js";
    let used_at = |line| crash_in([frame(CART, 60).within(30, 90).calling(helper, line)]);
    check(
        of("#1", overlap_points),
        [
            ("used on the line", used_at(60).ship([edit_in(helper, 5)], 10), 15.0),
            ("used elsewhere in it", used_at(40).ship([edit_in(helper, 5)], 10), 11.0),
            ("the rest of that file", used_at(60).ship([edit_in(helper, 50)], 10), 0.0),
        ],
    );
}

#[test]
fn lines_that_were_moved_or_written_over_count_60_percent() {
    let ship = |kind, line| crash().ship([edit_as(kind, line)], 10);
    check(
        of("#1", overlap_points),
        [
            ("of 22", ship("overwritten", 60), 13.25),
            ("of 22, moved", ship("moved", 60), 13.25),
            ("of 13", ship("overwritten", 85), 7.75),
            ("and at least 6", ship("overwritten", 95), 6.0),
        ],
    );
}

#[test]
fn frames_count_less_from_the_crash_outward() {
    let ship = |depth| deep_crash().ship([at_depth(depth)], 10);
    let outer = |inner| crash_in([inner, frame(CART, 60)]).ship([edit(60)], 10);
    let only = |frame| crash_in([frame]).ship([edit(60)], 10);
    let chain = [frame("0.js", 10), frame(CART, 60).of_exception(1)];
    check(
        of("#1", overlap_points),
        [
            ("100% of 22", ship(0), 22.0),
            ("86%", ship(1), 19.0),
            ("79%", ship(2), 17.5),
            ("74%", ship(3), 16.25),
            ("71%", ship(4), 15.5),
            ("69%", ship(5), 15.25),
            ("and then 69%", ship(7), 15.25),
            (
                "the best frame alone",
                deep_crash().ship([at_depth(2).and_edit_in("1.js", 10)], 10),
                19.0,
            ),
            ("a package is no step", outer(library("pg")), 22.0),
            ("a forwarding line is no step", outer(frame("0.js", 10).forwarding()), 22.0),
            ("a forwarding line counts half", only(frame(CART, 60).forwarding()), 11.0),
            ("a log line counts 70%", only(frame(CART, 60).logged()), 15.5),
            ("each exception has its own crash", crash_in(chain).ship([edit(60)], 10), 22.0),
        ],
    );
}

#[test]
fn a_bump_counts_by_where_its_package_is_on_the_stack() {
    let ship = |change| crash_in([library("pg"), frame(CART, 60)]).ship([change], 10);
    let called_by_express = || crash_in([frame(CART, 60), library("express")]);
    let lockfile = || files(&["yarn.lock"]);
    check(
        of("#1", overlap_points),
        [
            ("it raised the failure", ship(bump("pg")), 22.0),
            ("it called the application", called_by_express().ship([bump("express")], 10), 8.0),
            ("it is not on the stack", ship(lockfile()), 0.0),
            ("no mirror", ship(lockfile()).without_mirror(), 6.0),
            (
                "no mirror, and a title",
                ship(lockfile().titled("Bump pg to 9")).without_mirror(),
                15.0,
            ),
            (
                "no mirror, raised in our code",
                called_by_express().without_mirror().ship([lockfile()], 10),
                0.0,
            ),
        ],
    );
}

#[test]
fn a_sweeping_change_counts_75_percent() {
    check(
        of("#1", overlap_points),
        [
            ("25 files", crash().ship([edit(60).and_more_files(24)], 10), 22.0),
            ("26 files", crash().ship([edit(60).and_more_files(25)], 10), 16.5),
        ],
    );
}

#[test]
fn later_edits_to_the_failing_path_lower_an_earlier_one() {
    let two_functions = || at_depth(1).and_edit_in("2.js", 10);
    check(
        of("#1", overlap_points),
        [
            ("80% of 19", deep_crash().ship([at_depth(1), at_depth(2)], 10), 15.25),
            ("60% of 19", deep_crash().ship([at_depth(1), at_depth(2), at_depth(3)], 10), 11.5),
            (
                "the later one is under 13",
                deep_crash().ship([at_depth(1), edit_in("0.js", 35)], 10),
                19.0,
            ),
            ("equal overlaps", deep_crash().ship([at_depth(1), at_depth(1)], 10), 19.0),
            (
                "at the crash, by one edit elsewhere",
                deep_crash().ship([at_depth(0), at_depth(1)], 10),
                22.0,
            ),
            (
                "at the crash, by two functions",
                deep_crash().ship([at_depth(0), two_functions()], 10),
                17.5,
            ),
            ("at the crash, by the crashing line", crash().ship([edit(61), edit(60)], 10), 15.25),
        ],
    );
}
