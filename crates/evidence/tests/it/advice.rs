//! Whether to roll back, which service, and how far.

use serde_json::json;

use crate::story::{CART, CRASHING_LINE, DAY, HOUR, Story, activation, sha};

const GATEWAY_DOWN: &str = "https://pay.example.net/v1/charges answered 503";

#[test]
fn words_alone_never_clear_a_deploy() {
    for title in ["HTTP 503 rate above 5%", "requests timed out", "502 Bad Gateway", GATEWAY_DOWN] {
        let mut story = Story::alert(title);
        story
            .land_unrelated(5, HOUR)
            .deploy(6)
            .answer()
            .is("plausible - roll_back v0")
            .opens_without("down");
    }
    let mut story = Story::alert("connect ECONNREFUSED 10.0.0.5:5432");
    story
        .land_unrelated(1, HOUR)
        .deploy(6)
        .answer()
        .is("plausible - roll_back v0")
        .says("Check 10.0.0.5:5432");

    let mut story = Story::crash("The request timed out");
    story.edit(5, HOUR).deploy(6).answer().is("plausible #1 roll_back v0");
}

#[test]
fn finding_no_cause_is_no_all_clear() {
    let mut story = Story::crash("cart is undefined");
    story.land_unrelated(3, HOUR).deploy(10);
    story.json["nearby_deploys"] =
        json!([{ "service": "search", "activation": activation("s1", 900, 4) }]);

    let answer = story.answer().is("no_change_explains - check_first v0").removes(1, Some(3));

    answer.says("just before onset: search (4 minutes before)").opens_without("help");
}

#[test]
fn a_failing_peer_is_named_with_its_call_and_the_owner_of_that() {
    let mut story = Story::crash(GATEWAY_DOWN);
    story.land_unrelated(3, HOUR).deploy(20);
    story.json["code"]["crash_owners"] = json!(["@acme/payments"]);

    story.answer().is("no_change_explains - check_first v0").first_step(
        "Check pay.example.net, which may be down. It is called at src/cart.js:60 in total, owned by @acme/payments.",
    );
}

/// Twenty deploys of one change each, 15 minutes apart. Number `guilty` edits the crashing line.
fn busy_day(mut story: Story, guilty: i64) -> Story {
    for number in 1..=20 {
        let ago = 5 + (20 - number) * 15;
        match number == guilty {
            true => story.edit(CRASHING_LINE, ago + 3).deploy(ago),
            false => story.land_unrelated(1, ago + 3).deploy(ago),
        };
    }
    story
}

#[test]
fn the_target_is_the_deploy_before_the_bad_one_however_briefly_it_served() {
    let crash = || Story::crash("cart is undefined");
    busy_day(crash(), 20)
        .answer()
        .is("likely #20 roll_back v19")
        .removes(1, Some(1))
        .says("served for only 15 minutes");
    busy_day(crash(), 17).answer().is("likely #17 roll_back v16").removes(4, Some(4));
    busy_day(Story::alert("Errors"), 0)
        .answer()
        .is("plausible - roll_back v19")
        .removes(1, Some(1));
    busy_day(Story::undeployed("Errors"), 0).answer().is("plausible - roll_back v18");
}

#[test]
fn a_release_that_was_rolled_back_is_no_target() {
    let mut story = Story::crash("cart is undefined");
    story.land_unrelated(1, DAY).deploy(5 * HOUR).roll_back(0, 4 * HOUR);
    story
        .edit(CRASHING_LINE, HOUR)
        .deploy(10)
        .answer()
        .is("likely #2 roll_back v2")
        .removes(1, Some(2));
}

#[test]
fn a_rollback_that_fails_is_not_answered_with_another() {
    let mut story = Story::alert("Errors");
    story.land_unrelated(1, 3 * DAY).deploy(2 * DAY).land_unrelated(1, DAY).deploy(5 * HOUR);
    story.roll_back(1, 5).answer().is("plausible v3 check_first -").says("roll forward");
}

#[test]
fn the_service_to_roll_back_is_the_one_that_deployed() {
    for mut story in [Story::alert("Errors"), Story::crash(GATEWAY_DOWN)] {
        story.call_billing(&[9 * DAY, 5]);
        let answer = story.answer().is("plausible billing-1 roll_back billing-0").removes(1, None);
        assert_eq!(answer.0.rollback.service.as_deref(), Some("billing"));
        answer.first_step("Roll back billing to billing-0 (c000900).");

        // Its own deploy scores higher, and ran quietly for hours.
        story.land_unrelated(2, DAY).deploy(3 * HOUR);
        assert_eq!(story.answer().0.rollback.target.unwrap().deployment.unwrap(), "billing-0");

        story.json["called"][0]["later"] = json!([activation("billing-2", 900, -9)]);
        assert_eq!(json!(story.answer().0.rollback.advice), "already_rolled_back");
    }
    let mut first_deploy = Story::alert("Errors");
    first_deploy.call_billing(&[5]);
    first_deploy.answer().is("plausible billing-0 no_target -");
}

#[test]
fn a_called_services_change_in_the_same_repository_goes_back_with_that_service() {
    let mut story = Story::alert("Errors");
    story.json["service"]["root"] = "apps/web".into();
    let mut change = story.land("apps/billing/tax.js", HOUR).clone();
    (change["shipped_in"], change["in_tip"]) = (json!([1..2]), true.into());
    let billing = story.call_billing(&[9 * DAY, 5]);
    billing["root"] = "apps/billing".into();
    billing["changes"] = json!([change]);

    story.answer().is("plausible #1 roll_back billing-0").removes(1, Some(1));
}

#[test]
fn the_same_commit_deployed_again_leaves_no_code_to_roll_back() {
    let mut story = Story::alert("Errors");
    story.land_unrelated(1, 3 * DAY).deploy(2 * DAY).deploy(5);
    story.answer().is("plausible v2 would_not_help -").says("Look at what else the deploy changed");

    let answer =
        story.record("env", "POOL_SIZE", 8).answer().is("plausible POOL_SIZE would_not_help -");
    answer.first_step("Restore the variable, and deploy again: \"Set POOL_SIZE\".");

    // Here the code is new too.
    let mut story = Story::alert("Errors");
    story
        .land_unrelated(2, HOUR)
        .deploy(20)
        .deploy(5)
        .answer()
        .is("plausible - roll_back v0")
        .removes(2, Some(2));
}

#[test]
fn a_flag_is_switched_back_with_or_without_a_good_release() {
    let mut story = Story::alert("Errors");
    story.record("flag", "new-cart", 20).record("flag", "new-cart", 2);

    let answer = story.answer().is("plausible new-cart would_not_help -");

    assert!(answer.0.last_known_good.is_none());
    answer.first_step("Switch the flag back: \"Set new-cart\".");
    story
        .record("flag", "new-cart", -5)
        .answer()
        .says("Check whether that undid it")
        .opens_without("Switch");
}

#[test]
fn a_deploy_that_was_rolling_out_is_the_failing_one() {
    let mut story = Story::crash("cart is undefined");
    story.edit(CRASHING_LINE, 10).deploy(-1).json["deploys"]["rolling_out"] = "v1".into();

    story.answer().is("likely #1 roll_back v0").removes(1, Some(1)).says("still rolling out");
}

#[test]
fn a_rollout_that_may_have_begun_later_does_not_clear_the_deploy_before_it() {
    let mut story = Story::alert("Errors");
    story.land_unrelated(1, HOUR).deploy(45).land_unrelated(1, 20).deploy(-8);
    story.json["deploys"]["rolling_out"] = "v2".into();

    story.answer().is("plausible - roll_back v0").removes(2, Some(2));
}

#[test]
fn a_failure_of_an_old_release_rolls_nothing_back() {
    let mut story = Story::crash("cart is undefined");
    story.edit(CRASHING_LINE, 3 * HOUR).deploy(2 * HOUR).land(CART, HOUR);
    story.deploy(30).json["release"] =
        json!({ "name": sha(1), "matches": [{ "sha": sha(1), "via": "sha" }] });

    let rollback = story.answer().says("old release").0.rollback;

    assert_eq!((json!(rollback.advice), rollback.target.is_none()), (json!("check_first"), true));
}

#[test]
fn a_called_services_redeploy_and_rollback_are_judged_as_our_own_are() {
    let mut redeployed = Story::alert("HighLatency");
    redeployed.call_billing(&[6 * DAY, 32 * HOUR, 4])["deploys"][2]["activation"]["sha"] =
        sha(901).into();
    redeployed.answer().is("plausible billing-2 would_not_help -").says("same commit");

    let mut rolled_back = Story::alert("HighLatency");
    rolled_back.call_billing(&[6 * DAY, 32 * HOUR, 4])["deploys"][2]["activation"]["kind"] =
        "rollback".into();
    rolled_back.answer().is("plausible billing-2 check_first -");
}

#[test]
fn a_called_service_may_still_be_rolling_out_and_its_commit_may_be_confirmed() {
    let mut story = Story::alert("HighLatency");
    story.call_billing(&[6 * DAY, -1]);
    story.answer().is("plausible billing-1 roll_back billing-0").says("still rolling out");

    let mut commit = Story::undeployed("").land("pay.py", 30).clone();
    commit["sha"] = sha(901).into();
    story.json["aftermath"]["confirmed"] = json!({ "commit": commit });
    let answer = story.answer().is("plausible #1 roll_back billing-0");
    assert!(
        answer
            .0
            .why_not_others
            .iter()
            .all(|it| it.change.change_id.as_deref() != Some("billing-1"))
    );
}

#[test]
fn what_came_after_the_deploy_and_ties_with_it_is_undone_first() {
    let mut story = Story::alert("HighLatency");
    story.land_unrelated(1, HOUR).deploy(10).record("migration", "drop-name", 8);

    let answer =
        story.answer().is("plausible - check_first v0").says("not all of them came with it");
    answer.first_step("Reverse the migration, or make the code suit it: \"Set drop-name\".");
}

#[test]
fn a_redeploy_is_suspected_ahead_of_the_old_line_that_now_fails() {
    let mut story = Story::crash("cart is undefined");
    story.edit(CRASHING_LINE, 2 * DAY + 10).deploy(2 * DAY).deploy(1);

    story.answer().is("plausible v2 would_not_help -");
}

#[test]
fn a_fresh_deploy_is_rolled_back_though_its_changes_cannot_be_read() {
    let mut story = Story::alert("HighLatency");
    story.land_unrelated(1, HOUR).deploy(5).json["code"]["changes"] = json!([]);
    story.json["code"]["source"] = json!({ "kind": "payloads", "mirror_error": "stalled" });
    story.json["deploys"]["activations"][1]["sha"] = sha(77).into();

    story.answer().is("insufficient_data - roll_back v0");
}

#[test]
fn a_flag_has_no_revert_and_a_first_deploy_has_no_target() {
    let mut flagged = Story::crash("cart is undefined");
    flagged.land_unrelated(1, 3 * DAY).deploy(2 * DAY).record("flag", "new-cart", 2);
    let rollback = flagged.answer().is("plausible new-cart would_not_help -").0.rollback;
    assert_eq!(rollback.revert_command, None);
    assert!(rollback.summary.text.contains("Set new-cart"), "{}", rollback.summary.text);

    Story::undeployed("Errors").deploy(10).answer().is("insufficient_data - no_target -");
}
