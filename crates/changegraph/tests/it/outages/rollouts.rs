//! Releases that serve without ever having replaced the one before.

use serde_json::json;

use super::team::Team;
use crate::harness::{CART, HOUR};

/// #1 went live three hours ago, and #2 is about to. Returns the commits of both.
fn two_releases() -> (Team, String, String) {
    let mut team = Team::new();
    let stable = team.ship_innocent(1, 3 * HOUR);
    let new = team.shop.edit(CART, 5).squash(2, HOUR);
    (team, stable, new)
}

#[test]
fn a_crash_loop_with_no_rollout_says_that_a_release_may_be_missing() {
    let (mut team, ..) = two_releases();
    team.alert("KubePodCrashLooping", (0, None), json!({ "container": "api" }), "");
    team.answers().of("KubePodCrashLooping").assert_says("UNKNOWN", "no such rollout was reported");
}

#[test]
fn a_crash_loop_is_laid_to_the_rollout_that_never_ended() {
    for (events, says) in [
        (&[("deploy.started", 8)][..], ("FACT", "at onset had not replaced the release before it")),
        (&[("deploy.started", 8), ("deploy.failed", -5)], ("FACT", "It was reported failed at")),
        (&[("deploy.failed", -5)], ("CORRELATION", "The start of the rollout")),
    ] {
        let (mut team, stable, new) = two_releases();
        for &(name, ago) in events {
            team.send(
                name,
                ago,
                json!({ "image": format!("registry.example.com:5000/api:sha-{}", &new[..7]) }),
            );
        }
        team.alert("KubePodCrashLooping", (0, None), json!({ "container": "api" }), "");

        let answers = team.answers();

        let package = answers.of("KubePodCrashLooping");
        assert_eq!((package.ranked(), &package["suspect"]["number"]), (vec![2], &json!(2)));
        let rollback = &package["rollback"];
        assert_eq!(
            (&rollback["advice"], &rollback["target"]["sha"]),
            (&json!("roll_back"), &json!(stable))
        );
        package.assert_says(says.0, says.1);
        let last = if events.last().unwrap().0 == "deploy.failed" { "failed" } else { "building" };
        assert_eq!(answers.deploys, json!([last, "succeeded", "succeeded"]));
    }
}

#[test]
fn a_label_says_which_of_two_releases_fails_and_a_canary_counts_for_production() {
    let (mut team, stable, new) = two_releases();
    team.send("deploy.live", 20, json!({ "sha": new, "environment": "canary", "release": "v2" }));
    let labelled = |name: &str, value: &str| json!({ "service": "api", "environment": "production", name: value });
    team.alert("ByVersion", (0, None), labelled("version", "v2"), "");
    team.alert("ByImage", (0, None), labelled("image", &format!("shop/api:{}", &stable[..8])), "");
    team.alert("Unlabelled", (0, None), labelled("version", "v1"), "");
    team.alert("InCanary", (0, None), labelled("environment", "canary"), "");

    let answers = team.answers();

    for name in ["ByVersion", "Unlabelled", "InCanary"] {
        let package = answers.of(name);
        assert_eq!(
            (answers.suspect(name), &package["last_known_good"]["sha"]),
            (json!(2), &json!(stable)),
            "{name}"
        );
        package.assert_says("FACT", "went to a canary");
    }
    let package = answers.of("ByImage");
    assert_eq!((package.ranked(), package.why_not(2)), (vec![1], "not_deployed"));
}

#[test]
fn a_rollout_counts_from_its_start_until_soon_after_its_failure() {
    let (mut team, stable, new) = two_releases();
    team.send("deploy.started", 55, json!({ "sha": new }));
    team.send("deploy.failed", 50, json!({ "sha": new }));
    team.alert("AfterItFailed", (0, None), json!({ "service": "api" }), "");
    team.alert("CrashLooping", (10, None), json!({ "service": "api" }), "");
    team.alert("Aborted", (53, Some(45)), json!({ "service": "api" }), "");
    team.send("deploy.started", -5, json!({ "sha": new }));
    team.alert("WhileRolling", (-10, None), json!({ "service": "api" }), "");
    team.send("deploy.live", -40, json!({ "sha": new }));

    let answers = team.answers();

    assert_eq!(answers.of("AfterItFailed")["failing"]["sha"], stable);
    assert_eq!(answers.of("CrashLooping")["failing"]["sha"], new);
    assert_eq!(answers.of("Aborted")["recovery"]["proposed_cause"]["number"], 2);
    let rolling = answers.of("WhileRolling");
    assert_eq!(
        (&rolling["failing"]["sha"], &rolling["rollback"]["removes"]["deploys"]),
        (&json!(new), &json!(1))
    );
    assert_eq!(answers.deploys, json!(["succeeded", "failed", "succeeded", "succeeded"]));
}
