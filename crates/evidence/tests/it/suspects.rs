//! When a change is named, and when only its deploy is.

use serde_json::json;

use crate::story::{Answer, CRASHING_LINE, DAY, HOUR, Story, sha, time};

fn alert_after_a_deploy_of(changes: u32) -> Story {
    let mut story = Story::alert("HighLatency");
    story.land_unrelated(changes, HOUR).deploy(10);
    story
}

#[test]
fn changes_that_tie_name_the_deploy_and_none_of_them() {
    let answer = alert_after_a_deploy_of(15).answer().is("plausible - roll_back v0");
    let answer = answer.removes(1, Some(15)).opens_without("#").opens_without("author");

    assert_eq!(answer.0.headline(), "This deploy; 15 changes tie");
    assert!(answer.0.why_not_others.is_empty());
}

#[test]
fn what_says_nothing_of_this_failure_breaks_no_tie() {
    let earlier_cause = |story: &mut Story| {
        let culprit = json!({ "commit": { "sha": sha(99), "files": ["src/part_3.js"] } });
        story.json["earlier_causes"] =
            json!([{ "incident": "Old", "onset": time(DAY), "culprit": culprit }]);
    };
    let folder = |story: &mut Story| {
        story.json["service"]["root"] = "web".into();
        story.change(3)["files"] = json!(["web/page.js"]);
    };
    let title = |story: &mut Story| {
        story.json["incident"]["failure"]["exceptions"] =
            json!([{ "message": "slow checkout", "frames": [] }]);
        let (none, checkout) =
            (json!({ "length": 3 }), json!({ "length": 3, "counts": { "checkout": 1 } }));
        for number in 1..=15 {
            let title = if number == 3 { &checkout } else { &none };
            story.change(number)["words"] =
                json!({ "title": title, "message": title, "paths": none, "lines": none });
        }
    };
    for favour in [earlier_cause, folder, title] {
        let mut story = alert_after_a_deploy_of(15);
        favour(&mut story);

        let answer = story.answer().is("plausible - roll_back v0").says("15 changes tie");

        let [first, second, ..] = &answer.0.candidates[..] else { panic!() };
        assert!(first.score > second.score && first.tied && second.tied);
    }
}

#[test]
fn the_only_change_that_runs_is_named_while_its_deploy_is_fresh() {
    for (ago, expected) in
        [(10, "plausible #1 roll_back v0"), (20 * HOUR, "plausible - check_first v0")]
    {
        let mut story = Story::alert("HighLatency");
        story.land_unrelated(1, DAY).land("README.md", DAY);
        story.deploy(ago).answer().is(expected);
    }
}

#[test]
fn two_edits_as_near_as_each_other_tie_and_the_rollback_takes_out_both() {
    let mut story = Story::crash("cart is undefined");
    story.edit(CRASHING_LINE - 2, HOUR).deploy(20).edit(CRASHING_LINE + 2, 15).deploy(10);

    story
        .answer()
        .is("plausible - roll_back v0")
        .removes(2, Some(2))
        .says("failing code: #2 and #1");
}

#[test]
fn a_flag_is_named_if_it_came_markedly_later_than_the_deploy() {
    let mut story = Story::alert("HighLatency");
    story.land_unrelated(3, DAY).deploy(50).record("flag", "new-cart", 2);
    story.answer().is("plausible new-cart would_not_help -");

    let mut story = alert_after_a_deploy_of(3);
    story
        .record("flag", "new-cart", 2)
        .answer()
        .is("plausible - check_first v0")
        .says("Switch the flag back");
}

#[test]
fn a_touch_of_the_file_does_not_clear_a_flag() {
    let mut story = Story::crash("cart is undefined");
    story.edit(5, HOUR).deploy(10).answer().is("plausible #1 roll_back v0");
    story.record("flag", "new-cart", 5).answer().is("plausible - check_first v0");
}

#[test]
fn a_latent_suspect_has_one_account_and_a_target_that_lacks_it() {
    let mut story = Story::crash("cart is undefined");
    story.edit(CRASHING_LINE, 3 * DAY).deploy(2 * DAY).land_unrelated(1, HOUR).deploy(10);
    story.json["code"]["crash_line_origin"] = json!({
        "path": "src/cart.js", "line": CRASHING_LINE, "sha": sha(1), "number": 1, "title": "Change 1",
        "committed_at": time(3 * DAY), "is_oldest": false,
    });

    let Answer(package) = story.answer().is("plausible #1 check_first v0").removes(2, Some(2));

    assert!(package.crash_line_origin.is_none());
    assert_eq!(package.rollback.revert_command, Some(format!("git revert {}", sha(1))));
}

#[test]
fn an_issue_of_unknown_environment_accuses_no_one() {
    let mut story = Story::crash("cart is undefined");
    story.edit(CRASHING_LINE, HOUR).deploy(10).json["incident"]["environment"].take();
    story.answer().is("likely #1 roll_back v0");

    story.json["incident"]["failure_source"] = "summary".into();
    story.answer().is("insufficient_data - check_first -").opens_without("#");
}

#[test]
fn an_alert_gets_no_advice_on_sentry() {
    for project in [json!(null), json!("service:web")] {
        let mut story = alert_after_a_deploy_of(2);
        story.json["incident"]["project"] = project;
        story.json["incident"]["environment"].take();
        assert!(!story.answer().0.to_json().contains("Sentry"));
        story.json["service"].take();
        assert!(!story.answer().0.to_json().contains("Sentry"));
    }
}

#[test]
fn a_change_that_cannot_be_compared_is_not_said_to_be_far_from_the_failure() {
    let mut story = Story::crash("invalid signature");
    story.land_unrelated(2, HOUR).deploy(10);
    story.json["code"]["frames"] = json!([{ "exception": 0, "uses": [], "location": { "kind": "library", "package": "jwt" } }]);
    story.change(1)["bumps"] = json!([{ "on_stack": "jwt", "package": "jwt", "lockfile": "yarn.lock", "from": ["8"], "to": ["9"] }]);

    let answer =
        story.answer().is("likely #1 roll_back v0").says("not ruled out, but nothing ties it");

    assert!(!answer.0.to_text().contains("costs nothing"));
}

#[test]
fn equal_candidates_are_marked_as_tied_and_the_tie_is_a_correlation() {
    let mut story = Story::crash("cart is undefined");
    story.edit(CRASHING_LINE - 2, 2 * HOUR).edit(CRASHING_LINE + 2, HOUR).deploy(10);

    let Answer(package) = story.answer().is("plausible - roll_back v0");

    assert_eq!(Vec::from_iter(package.candidates.iter().map(|it| it.tied)), [true, true]);
    assert!(package.summary.text.contains("2 changes tie"), "{}", package.summary.text);
    assert_eq!(json!(package.summary.label), "CORRELATION");
}

#[test]
fn a_penalty_has_its_reason() {
    let mut story = Story::crash("cart is undefined");
    story.land("docs/cart.md", HOUR);

    let Answer(package) = story.deploy(10).answer().is("no_change_explains - check_first v0");

    let reasons = Vec::from_iter(package.candidates[0].penalties.iter().map(|it| &it.reason));
    assert_eq!(json!(reasons), json!(["no_overlap", "docs_or_tests_only"]));
}
