//! How near a change comes to the failure.

use serde_json::json;

use crate::harness::{CART, CRASHING_LINE, Crash, HOUR, Story, frame};

#[test]
fn the_crashing_line_is_carried_through_insertions_a_move_and_a_reindent() {
    let mut story = Story::new();
    story.edit(CART, CRASHING_LINE).squash(1, 5 * HOUR);
    // Its new lines now stand where the crashing line was.
    story
        .replace(
            CART,
            "step_2();\n",
            &(0..70).map(|n| format!("setup_{n}();\n")).collect::<String>(),
        )
        .squash(2, 4 * HOUR);
    story.replace(CART, "step_60(", "\tstep_60(").squash(3, 3 * HOUR);
    story.git(&["mv", CART, "src/basket.js"]);
    story.squash(4, 2 * HOUR);
    story.deploy(10);

    let package =
        story.rank(Crash { frames: vec![frame("src/basket.js", 129)], ..Crash::default() });

    assert_eq!((package.ranked()[0], &package["verdict"]), (1, &"likely".into()));
    let overlap = &package.candidate(1)["overlaps"][0];
    assert_eq!(
        (&overlap["path"], &overlap["edit"]["first_line"]),
        (&"src/basket.js".into(), &129.into())
    );
    assert_eq!(overlap["edit"]["removed"], json!(["step_60();"]));
    assert_eq!(overlap["edit"]["added"], json!(["step_60(edited, );"]));
}

#[test]
fn nearer_lines_and_nearer_frames_count_more() {
    let mut story = Story::new();
    story.edit(CART, CRASHING_LINE).squash(1, 6 * HOUR);
    story.edit("src/search.js", 30).squash(2, 5 * HOUR);
    story.replace(CART, "step_57();\n", "").squash(3, 4 * HOUR);
    story.edit(CART, 120).squash(4, 3 * HOUR);
    story.edit("src/footer.js", 5).squash(5, 2 * HOUR);
    story.deploy(10);
    let mut crash = story.crash();
    crash.frames.insert(0, frame("src/search.js", 30));

    let package = story.rank(crash);

    assert_eq!(package.ranked(), [1, 3, 2, 4, 5]);
    package.assert_says("CORRELATION", "#3 landed later and edited the failing path too");
    package.assert_says("FACT", "deleted code 3 lines above the crashing line");
    assert_eq!((package.penalties(4), package.penalties(5)), (vec![], vec!["no_overlap"]));
    assert_eq!(package.why_not(2), "lower_score");
}

#[test]
fn minified_frames_cost_nothing_and_ask_for_source_maps() {
    let mut story = Story::new();
    story.edit(CART, CRASHING_LINE).squash(1, HOUR);
    story.deploy(10);

    let package = story.rank(Crash {
        frames: vec![frame("app:///_next/static/chunks/cart-3f2a9c1b.js", 1)],
        ..story.crash()
    });

    assert_eq!((package.penalties(1), &package["verdict"]), (vec![], &"plausible".into()));
    package.assert_says("UNKNOWN", "Source maps are missing");
}
