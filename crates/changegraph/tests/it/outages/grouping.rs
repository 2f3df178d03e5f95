//! Which incidents are one outage, and whose answer it gives.

use serde_json::json;

use super::team::{SEARCH, Team};
use crate::harness::{CART, CRASHING_LINE, Crash, HOUR, flag, frame};

#[test]
fn twelve_issues_and_five_alerts_of_one_deploy_are_one_outage_with_the_stack_traces_answer() {
    let mut team = Team::new();
    team.services = vec![
        "--name api --repo acme/shop --sentry-project 10",
        "--name web --repo acme/web --calls api",
    ];
    team.shop.edit(CART, CRASHING_LINE).squash(7, HOUR);
    team.ship_innocent(1, 20);
    team.shop.deliveries.push(flag("web", "banner", 7));
    for (index, service) in ["web", "api", "api", "web", "api"].into_iter().enumerate() {
        team.alert(
            &format!("Alert{index}"),
            (6 - index as i64, None),
            json!({ "service": service }),
            "",
        );
    }
    for issue in 1..=12 {
        let mut crash = Crash { issue, ago: -(issue as i64), ..team.shop.crash() };
        // Some errors are only a consequence, far from any change.
        if issue % 3 == 0 {
            crash.frames = vec![frame(&format!("/var/task/{SEARCH}"), 110)];
        }
        team.shop.deliveries.push(crash.delivery());
    }

    let answers = team.answers();

    assert_eq!(answers.rows(), json!([[17, 7]]));
    let outage = &answers.outages[0];
    assert_eq!(
        (&outage["verdict"], &outage["services"]),
        (&json!("likely"), &json!(["api", "web"]))
    );
    assert_eq!(
        (&outage["status"], &outage["rollback"]["advice"]),
        (&json!("open"), &json!("roll_back"))
    );
    assert_ne!(answers.suspect("Alert0"), 7);
}

#[test]
fn incidents_stay_apart_that_point_at_different_changes_or_have_nothing_in_common() {
    let mut team = Team::new();
    team.services.push("--name mail --repo acme/mail");
    team.shop.edit(CART, CRASHING_LINE).squash(7, HOUR);
    team.ship_innocent(40, 20);
    team.shop.open_incident("CART", "api", 3);
    let trace = format!("RangeError: no results\n    at find (/app/{SEARCH}:40:3)");
    team.send(
        "incident.opened",
        2,
        json!({ "id": "SEARCH", "title": "Search fails", "trace": trace }),
    );
    team.alert("Bounces", (1, None), json!({ "service": "mail" }), "");
    team.alert("Later", (-5 * HOUR, None), json!({ "service": "api" }), "");

    assert_eq!(team.answers().rows(), json!([[1, 7], [1, 40], [1, null], [1, null]]));
}

#[test]
fn an_alert_that_flaps_is_one_outage_until_it_stays_away() {
    let mut team = Team::new();
    let firings = (0..40).map(|flap| 6 * HOUR - 6 * flap).chain([0]);
    for ago in firings {
        team.alert("Latency", (ago, Some(ago - 2)), json!({ "service": "api" }), "");
    }

    let answers = team.answers();

    assert_eq!(answers.rows(), json!([[40, null], [1, null]]));
    assert_eq!(answers.outages[0]["status"], "resolved");
}
