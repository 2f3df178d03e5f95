//! How far back candidates are taken from, and what stays suspect beyond that.

use changegraph_domain::snapshot::Snapshot;
use changegraph_scorer::{Subject, rank};

use crate::builder::{
    CART, DAY, HOUR, Story, crash, crash_in, edit, edit_in, frame, time, unrelated,
};
use crate::{check, names, placed};

/// With no deploys, landing stands in for going live, and nothing bounds the ladder.
fn landed(changes: &[(u32, i64)]) -> Story {
    changes.iter().fold(crash().undeployed(), |story, &(line, ago)| story.land(edit(line), ago))
}

#[test]
fn it_widens_while_there_are_under_three_candidates_or_none_is_near() {
    let (near, far) = (60, 500);
    check(
        |snapshot| rank(snapshot).window.hours,
        [
            ("three, one near", landed(&[(near, 23 * HOUR), (far, 20), (far, 10)]), 24),
            ("the third is older", landed(&[(far, 25 * HOUR), (near, 20), (far, 10)]), 72),
            (
                "the near one is older",
                landed(&[(near, 2 * DAY), (far, 30), (far, 20), (far, 10)]),
                72,
            ),
            (
                "the near one is older still",
                landed(&[(near, 4 * DAY), (far, 30), (far, 20), (far, 10)]),
                168,
            ),
            ("two", landed(&[(near, 20), (near, 10)]), 168),
            ("none", landed(&[]), 168),
        ],
    );
}

#[test]
fn it_stops_where_the_last_known_good_went_live() {
    let good_since = |ago| crash().ship([unrelated()], ago).ship([edit(60)], 10);
    let window = |snapshot: &Snapshot| {
        let window = rank(snapshot).window;
        (window.hours, window.from, window.widened)
    };
    check(
        window,
        [
            ("2 h ago", good_since(2 * HOUR), (24, time(2 * HOUR), false)),
            ("50 h ago", good_since(50 * HOUR), (72, time(50 * HOUR), true)),
            ("10 d ago", good_since(10 * DAY), (168, time(7 * DAY), true)),
        ],
    );
}

#[test]
fn what_went_live_before_the_window_is_set_aside() {
    let three = |story: Story| story.ship([edit(60), unrelated(), unrelated()], 10);
    check(
        placed,
        [
            ("7 d ago", crash().ship([edit(60)], 7 * DAY), "#1"),
            ("over 7 d ago", crash().ship([edit(60)], 7 * DAY + 1), "| #1 OutsideWindow"),
            (
                "a flag, with enough since",
                three(crash().record("flag", "cache", 2 * DAY)),
                "#1 #3 #2 | cache OutsideWindow",
            ),
            ("merged earlier, live since", crash().land(edit(60), 9 * DAY).deploy(10), "#1"),
        ],
    );
}

#[test]
fn a_recent_change_at_the_crash_stays_suspect_inside_the_last_known_good() {
    let latent = |snapshot: &Snapshot| {
        names(rank(snapshot).latent.iter().map(|latent| Subject::Code(latent.change)))
    };
    let soaked = |story: Story, change, ago| story.ship([change], ago).ship([unrelated()], 10);
    let unparsed = || crash_in([frame(CART, 60), frame("src/app.js", 10)]);
    check(
        latent,
        [
            ("in the function", soaked(crash(), edit(85), 2 * DAY), "#1"),
            ("outside it", soaked(crash(), edit(95), 2 * DAY), ""),
            ("over 7 d ago", soaked(crash(), edit(60), 8 * DAY), ""),
            ("within 5 lines", soaked(unparsed(), edit(65), 2 * DAY), "#1"),
            ("6 lines away", soaked(unparsed(), edit(66), 2 * DAY), ""),
            ("at a caller", soaked(unparsed(), edit_in("src/app.js", 10), 2 * DAY), ""),
            ("a candidate is near", crash().ship([edit(60)], 2 * DAY).ship([edit(85)], 10), ""),
        ],
    );
}
