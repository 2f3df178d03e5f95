//! What a rollback, a revert, a fix or a flag's return shows.

use serde_json::json;

use super::team::{SEARCH, Team};
use crate::harness::{CART, CRASHING_LINE, Crash, HOUR, confirmed, time};

/// #7 edits the crashing line, and went live with #1. Returns the release before, and #7's commit.
fn likely_suspect() -> (Team, String, String) {
    let mut team = Team::new();
    team.services = vec!["--name api --repo acme/shop --sentry-project 10"];
    let before = team.shop.head();
    let suspect = team.shop.edit(CART, CRASHING_LINE).squash(7, HOUR);
    team.ship_innocent(1, 20);
    (team, before, suspect)
}

fn revert(team: &mut Team, sha: &str, number: u64, ago: i64) {
    team.shop.git(&["revert", "--no-commit", sha]);
    let sha = team.shop.squash(number, ago + 2);
    team.shop.go_live("api", &sha, ago);
}

#[test]
fn a_failure_that_goes_on_in_a_release_without_the_suspect_clears_it() {
    let (mut team, before, _) = likely_suspect();
    team.send(
        "change.recorded",
        50,
        json!({ "id": "new-cart", "kind": "flag", "title": "new-cart on" }),
    );
    team.shop.go_live("api", &before, -10);
    let again = Crash { ago: -15, ..team.shop.crash_in(&before) };
    team.shop.deliveries.extend([team.shop.crash().delivery(), again.delivery()]);

    let answers = team.answers();

    let package = answers.of("1");
    assert_eq!((package.why_not(7), answers.suspect("1")), ("cleared", json!("new-cart")));
    assert_eq!(package["initial"]["suspect"]["number"], 7);
    assert!(package["rollback"]["revert_command"].is_null());
    package.assert_says("CORRELATION", "#7 is cleared: the failure was also seen on");
}

#[test]
fn a_failure_that_outlasts_a_revert_or_fires_again_after_a_rollback_clears_too() {
    let (mut team, _, suspect) = likely_suspect();
    team.shop.open_incident("INC", "api", 0);
    revert(&mut team, &suspect, 8, -10);
    team.shop.open_incident("INC", "api", -15);
    assert_eq!(team.answers().suspect("INC"), 7, "instances may still be on their way out");
    team.shop.open_incident("INC", "api", -30);
    let package = team.answers().of("INC");
    assert_eq!((package.why_not(7), package.ranked()), ("cleared", vec![1]));

    let mut team = Team::new();
    let before = team.shop.head();
    team.ship_innocent(1, 10);
    team.shop.go_live("api", &before, -10);
    team.alert("Errors", (0, Some(-12)), json!({ "service": "api" }), "");
    team.alert("Errors", (-30, None), json!({ "service": "api" }), "");
    let answers = team.answers();
    assert_eq!(answers.rows(), json!([[2, null]]));
    assert_eq!(answers.outages[0]["rollback"]["advice"], "would_not_help");
}

#[test]
fn a_recovery_after_the_suspect_was_undone_proposes_it() {
    for remedy in ["rollback", "revert", "fix"] {
        let (mut team, before, suspect) = likely_suspect();
        team.shop.open_incident("INC", "api", 0);
        match remedy {
            "rollback" => team.shop.go_live("api", &before, -10),
            "revert" => revert(&mut team, &suspect, 8, -10),
            _ => {
                let fix =
                    team.shop.replace(CART, "step_60(edited, ", "step_60(checked, ").squash(8, -8);
                team.shop.go_live("api", &fix, -10);
            }
        }
        team.send("incident.resolved", -14, json!({ "id": "INC" }));

        let package = team.answers().of("INC");

        let recovery = &package["recovery"];
        assert_eq!(
            (&recovery["after"], &recovery["proposed_cause"]["number"]),
            (&json!(remedy), &json!(7))
        );
        assert_eq!(
            (&recovery["remedied_at"], &recovery["at"]),
            (&json!(time(-10)), &json!(time(-14)))
        );
        package.assert_says("CORRELATION", &format!("4 minutes after the {remedy}"));
        package.assert_says("HYPOTHESIS", "Confirm #7 as the cause");
    }
}

#[test]
fn what_else_ended_it_is_proposed_and_accuracy_counts_the_answer_before_that() {
    let (mut team, ..) = likely_suspect();
    let other = team.shop.head();
    team.shop.open_incident("INC", "api", 0);
    revert(&mut team, &other, 8, -10);
    team.send("incident.resolved", -14, json!({ "id": "INC" }));
    let answers = team.answers();
    let package = answers.of("INC");
    assert_eq!(
        (&package["recovery"]["proposed_cause"]["number"], package.why_not(7)),
        (&json!(1), "cleared")
    );
    assert_eq!(
        (answers.rows(), &answers.outages[0]["initial_suspect"]["number"]),
        (json!([[1, 1]]), &json!(7))
    );

    team.shop.deliveries.push(confirmed("INC", -20, json!({ "sha": other })));
    let accuracy = team.answers().accuracy;
    assert_eq!((&accuracy["confirmed"], &accuracy["first_suspect_right"]), (&json!(1), &json!(0)));

    let (mut team, ..) = likely_suspect();
    for (title, ago) in [("new-cart on", 50), ("new-cart off", -10)] {
        team.send(
            "change.recorded",
            ago,
            json!({ "id": "new-cart", "kind": "flag", "title": title }),
        );
    }
    team.shop.open_incident("INC", "api", 0);
    team.send("incident.resolved", -12, json!({ "id": "INC" }));
    let recovery = team.answers().of("INC")["recovery"].clone();
    assert_eq!(
        (&recovery["after"], &recovery["proposed_cause"]["change_id"]),
        (&json!("switch_back"), &json!("new-cart"))
    );
}

#[test]
fn a_recovery_proposes_nothing_where_a_tie_was_undone_or_nothing_was() {
    let mut team = Team::new();
    let before = team.shop.head();
    team.shop.edit(SEARCH, 90).squash(2, HOUR);
    team.ship_innocent(1, 20);
    team.alert("ByItself", (10, Some(5)), json!({ "service": "api" }), "");
    team.alert("Errors", (0, Some(-12)), json!({ "service": "api" }), "");
    team.shop.go_live("api", &before, -10);

    let answers = team.answers();

    for (name, after) in [("Errors", json!("rollback")), ("ByItself", json!(null))] {
        let package = answers.of(name);
        assert_eq!(
            [&package["recovery"]["after"], &package["recovery"]["proposed_cause"]],
            [&after, &json!(null)]
        );
    }
    answers.of("Errors").assert_says("CORRELATION", "That undid 2 changes");
}
