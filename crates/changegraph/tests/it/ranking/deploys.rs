//! What was running, and since when.

use crate::harness::{CART, CRASHING_LINE, Crash, DAY, HOUR, Story, issue};

#[test]
fn r1_a_change_that_has_not_shipped_and_a_hotfix_are_no_candidates() {
    let mut story = Story::new();
    let failing = story.edit("src/search.js", 5).squash(1, 3 * HOUR);
    story.deploy(2 * HOUR);
    story.edit(CART, CRASHING_LINE).squash(2, HOUR);
    story.edit(CART, CRASHING_LINE).squash(3, -20);
    story.deploy(-25);

    let package = story.rank(story.crash_in(&failing));

    assert_eq!(package.ranked(), [1]);
    assert_eq!((package.why_not(2), package.why_not(3)), ("not_deployed", "after_onset"));
}

#[test]
fn r2_going_live_counts_and_not_merging() {
    let mut story = Story::new();
    story.edit(CART, CRASHING_LINE).squash(1, 5 * DAY);
    story.edit("src/search.js", 5).squash(2, HOUR);
    story.edit("src/footer.js", 5).squash(3, 40);
    story.deploy(10);

    let package = story.rank(story.crash());

    assert_eq!(package["window"]["hours"], 24);
    assert_eq!(package.ranked()[0], 1);
    assert_eq!(package.candidate(1)["components"]["temporal"], 25.0);
}

#[test]
fn r3_a_deploy_too_brief_to_be_good_stays_suspect() {
    let mut story = Story::new();
    let good = story.head();
    story.edit(CART, CRASHING_LINE).squash(1, HOUR);
    story.deploy(45);
    story.edit("src/search.js", 5).squash(2, 40);
    story.deploy(35);

    let package = story.rank(story.crash());

    assert_eq!((package.ranked(), &package["verdict"]), (vec![1, 2], &"likely".into()));
    assert_eq!(package["last_known_good"]["sha"], good);
    package.assert_says("FACT", "passed over: it served only 10 minutes");
}

#[test]
fn r4_builds_that_never_served_ship_nothing_and_are_never_good() {
    let mut story = Story::new();
    let good = story.head();
    story.edit("src/search.js", 5).squash(1, 20 * HOUR);
    let bad = story.deploy(19 * HOUR);
    story.roll_back(&bad, "dpl_1", 17 * HOUR);
    let unserved = story.edit(CART, CRASHING_LINE).squash(2, 16 * HOUR);
    story.build(&unserved, None, &["created", "succeeded"], 15 * HOUR);
    story.build(&unserved, Some("production"), &["created", "error"], 14 * HOUR);
    story.build(&unserved, Some("production"), &["created", "succeeded"], 13 * HOUR);
    story.edit("src/footer.js", 5).squash(3, HOUR);
    story.deploy(10);

    let while_rolled_back = Crash { release: None, ago: 12 * HOUR, ..story.crash_in(&good) };
    let [before, after] = story.rank_each([while_rolled_back, story.crash()]);

    assert_eq!(before["failing"]["sha"], good);
    assert_eq!(before.why_not(2), "not_deployed");
    before.assert_says("UNKNOWN", "was not seen going live");
    assert_eq!(after["last_known_good"]["sha"], good);
    assert_eq!(after.ranked()[0], 2);
    assert_eq!(after.candidate(2)["components"]["temporal"], 25.0);
}

#[test]
fn a_finished_build_stands_in_where_no_promotion_is_reported() {
    let mut story = Story::undeployed(&[CART]);
    let good = story.head();
    story.build(&good, Some("production"), &["succeeded"], DAY);
    let bad = story.edit(CART, CRASHING_LINE).squash(1, HOUR);
    story.build(&bad, Some("production"), &["succeeded"], 10);

    let package = story.rank(Crash { release: None, ..story.crash() });

    assert_eq!(
        (&package["failing"]["sha"], &package["last_known_good"]["sha"]),
        (&bad.into(), &good.into())
    );
    package.assert_says("CORRELATION", "No promotion was reported");
}

#[test]
fn a_failure_that_names_a_staged_build_shows_that_it_served() {
    let mut story = Story::new();
    let bad = story.edit(CART, CRASHING_LINE).squash(1, 3 * DAY);
    story.build(&bad, Some("production"), &["created", "succeeded"], 10);

    let package = story.rank(story.crash());

    assert_eq!(package["failing"]["deployment"], "dpl_2");
    assert_eq!(package.candidate(1)["components"]["temporal"], 25.0);
}

#[test]
fn r5_after_a_rollback_the_older_code_is_the_failing_one() {
    let mut story = Story::new();
    let older = story.head();
    let newer = story.edit(CART, CRASHING_LINE).squash(1, 3 * HOUR);
    let rolled_back = story.deploy(2 * HOUR);
    story.roll_back(&rolled_back, "dpl_1", 10);

    let [named, unnamed, lingering] = story.rank_each([
        story.crash_in(&older),
        Crash { release: None, ..story.crash_in(&older) },
        story.crash_in(&newer),
    ]);

    for package in [named, unnamed] {
        assert_eq!(package["failing"]["sha"], older);
        assert_eq!(package.why_not(1), "not_deployed");
        assert!(
            package["candidates"][0]["title"].as_str().unwrap().starts_with("Rollback to dpl_1")
        );
        assert_eq!(package["verdict"], "plausible");
    }
    assert_eq!(lingering.ranked(), [1], "a failure of the rolled-back release is still its own");
}

#[test]
fn r6_a_first_deploy_is_not_blamed_for_old_history() {
    let mut story = Story::undeployed(&[CART, "src/search.js"]);
    let old = story.edit(CART, CRASHING_LINE).squash(1, 7 * DAY + HOUR);
    story.build(&old, Some("staging"), &["created", "succeeded"], 2 * DAY);
    story.edit("src/search.js", 5).squash(2, HOUR);
    story.deploy(10);

    let package = story.rank(story.crash());

    assert!(package["last_known_good"].is_null());
    package.assert_says("UNKNOWN", "no earlier deploy to production");
    assert_eq!((package.ranked(), package.why_not(1)), (vec![2], "outside_window"));
    assert_eq!(package["verdict"], "insufficient_data");
}

#[test]
fn r19_a_redeploy_or_a_variable_is_the_candidate() {
    let mut story = Story::new();
    story.edit(CART, 5).squash(1, 11 * DAY);
    story.deploy(10 * DAY);
    story.deploy(5 * HOUR);
    story.change_variable(20);
    story.deploy(10);

    let [redeploy, variable] =
        story.rank_each([Crash { ago: 5 * HOUR - 10, ..story.crash() }, story.crash()]);

    assert_eq!(
        (redeploy.ranked(), &redeploy["candidates"][0]["kind"]),
        (vec![0], &"change".into())
    );
    redeploy.assert_says("FACT", "the commit that was already live was deployed again");
    assert_eq!(redeploy["verdict"], "plausible");
    assert_eq!(variable.ranked(), [0, 0]);
    assert!(variable["candidates"][0]["title"].as_str().unwrap().contains("env_1"));
    assert_eq!(variable["verdict"], "plausible");
}

#[test]
fn a_variable_with_no_deploy_after_it_is_a_candidate_in_doubt() {
    let mut story = Story::new();
    story.change_variable(10);

    let package = story.rank(story.crash());

    assert_eq!((package.ranked(), &package["verdict"]), (vec![0], &"plausible".into()));
    package.assert_says("UNKNOWN", "takes effect with the next build");
}

#[test]
fn the_ladder_widens_while_the_set_is_thin_and_stops_at_the_last_known_good() {
    let mut story = Story::new();
    story.edit("src/footer.js", 5).squash(1, 3 * DAY);
    story.deploy(50 * HOUR);
    story.edit(CART, CRASHING_LINE).squash(2, 49 * HOUR);
    story.deploy(48 * HOUR);

    let [soon, slow, stale] =
        story.rank_each([47 * HOUR + 50, 0, -8 * DAY].map(|ago| Crash { ago, ..story.crash() }));

    assert_eq!((soon.ranked(), &soon["window"]["hours"]), (vec![2], &24.into()));
    assert_eq!((slow.ranked(), &slow["window"]["hours"]), (vec![2], &72.into()));
    assert_eq!(slow["window"]["from"], slow["last_known_good"]["went_live_at"]);
    assert_eq!(slow.why_not(1), "before_last_known_good");
    assert_eq!((stale.why_not(2), &stale["window"]["hours"]), ("outside_window", &168.into()));
    assert_eq!(stale["verdict"], "no_change_explains");
}

#[test]
fn r21_a_change_to_the_crashing_line_inside_the_last_known_good_is_a_latent_suspect() {
    let mut story = Story::new();
    story.edit(CART, CRASHING_LINE).squash(1, 3 * DAY);
    story.deploy(2 * DAY);
    for (number, ago) in [(3, DAY), (4, 6 * HOUR)] {
        story.edit("src/footer.js", number).squash(number as u64, ago + HOUR);
        story.deploy(ago);
    }
    story.edit("src/search.js", 5).squash(2, HOUR);
    story.deploy(10);

    let package = story.rank(story.crash());

    assert_eq!((package.ranked(), &package["verdict"]), (vec![2], &"plausible".into()));
    assert_eq!(package["latent_suspects"][0]["number"], 1);
}

#[test]
fn r1_a_stack_that_was_taken_after_the_hotfix_still_points_at_the_culprit() {
    let mut story = Story::new();
    let failing = story.edit(CART, CRASHING_LINE).squash(1, HOUR);
    story.deploy(20);
    story.deliveries.push(issue("created", 0, 0));
    story
        .replace(CART, "step_59();\n", &"guard();\n".repeat(30))
        .edit(CART, CRASHING_LINE)
        .squash(2, -40);
    story.deploy(-50);

    for release in [Some(story.head()), None] {
        let package = story.rank(Crash { ago: -100, release, ..story.crash() });

        assert_eq!(
            (&package["failing"]["sha"], package.why_not(2)),
            (&failing.as_str().into(), "after_onset")
        );
        assert_eq!(package.candidate(1)["overlaps"][0]["frame_line"], CRASHING_LINE);
        package.assert_says("CORRELATION", "in a later release");
    }
}

#[test]
fn a_promotion_that_is_reported_just_after_the_first_error_is_the_failing_deploy() {
    let mut story = Story::new();
    let bad = story.edit(CART, CRASHING_LINE).squash(1, 3 * DAY);
    story.build(&bad, Some("production"), &["promoted"], -1);

    let package = story.rank(story.crash());

    assert_eq!(
        (&package["failing"]["deployment"], &package["verdict"]),
        (&"dpl_2".into(), &"likely".into())
    );
}

#[test]
fn r5_a_rollback_to_a_deployment_older_than_our_records_clears_what_it_rolled_back() {
    let mut story = Story::undeployed(&[CART]);
    story.edit(CART, CRASHING_LINE).squash(1, 5 * HOUR);
    let bad = story.deploy(4 * HOUR);
    story.roll_back(&bad, "dpl_older", 100);

    let package = story.rank(Crash { release: None, ..story.crash() });

    assert_eq!((package.why_not(1), &package["verdict"]), ("not_deployed", &"plausible".into()));
}

#[test]
fn with_no_promotions_a_build_after_a_rollback_may_have_served() {
    let mut story = Story::undeployed(&[CART, "src/search.js"]);
    let build = |story: &mut Story, ago| {
        story.build(&story.head(), Some("production"), &["succeeded"], ago)
    };
    let (first, second) = (build(&mut story, 21 * DAY), build(&mut story, 20 * DAY));
    story.roll_back(&second, &first, 19 * DAY);
    story.edit(CART, CRASHING_LINE).squash(1, 16 * DAY);
    build(&mut story, 15 * DAY);
    story.edit("src/search.js", 5).squash(2, HOUR);
    build(&mut story, 10);

    let package = story.rank(story.crash());

    assert_eq!(package["verdict"], "plausible");
    package.assert_says("UNKNOWN", "dpl_3");
}

#[test]
fn r20_a_silent_source_is_an_unknown_and_moves_no_score() {
    let mut story = Story::new();
    story.edit(CART, CRASHING_LINE).squash(1, 5 * DAY);
    story.deploy(10);
    let (crash, shipped) = (story.crash(), story.head());
    // Activity from after the onset does not end the silence before it.
    story.edit("src/footer.js", 5).squash(2, -HOUR);
    let silent = story.rank(crash.clone());

    let push = serde_json::json!({ "ref": "refs/heads/draft", "after": shipped, "commits": [] });
    story.github("push", HOUR, push);
    let heard = story.rank(crash);

    silent.assert_says("UNKNOWN", "The GitHub connection was silent for 5 days before onset");
    assert_eq!((silent.items("unknowns").len(), heard.items("unknowns").len()), (1, 0));
    assert_eq!(silent["candidates"], heard["candidates"]);
}
