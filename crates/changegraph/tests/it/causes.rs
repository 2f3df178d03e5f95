//! Causes that engineers confirm.

use serde_json::json;

use crate::harness::{CART, CRASHING_LINE, DAY, HOUR, Install, Story, confirmed, flag};

#[test]
fn the_status_counts_how_often_the_first_suspect_was_the_cause() {
    let mut story = Story::by_events(&[CART, "src/search.js"]);
    story.open_incident("quiet", "web", 10 * DAY);
    story.deliveries.push(flag("web", "new-cart", 9 * DAY + 1));
    story.open_incident("flagged", "web", 9 * DAY);
    let innocent = story.edit("src/search.js", 5).squash(1, 2 * HOUR);
    let culprit = story.edit(CART, CRASHING_LINE).squash(2, HOUR);
    story.go_live("web", &culprit, 10);
    story.open_incident("crash", "web", 0);
    // Each arrives before its incident, and the correction before what it corrects.
    story.deliveries.splice(
        0..0,
        [
            confirmed("quiet", 0, json!({ "none": true })),
            confirmed("flagged", 0, json!({ "change": "new-cart" })),
            confirmed("crash", -20, json!({ "sha": innocent })),
            confirmed("crash", -10, json!({ "sha": culprit })),
        ],
    );

    story.tell(|tenant| {
        let accuracy = || tenant.settle()["accuracy"].take();
        let mut expected =
            json!({ "confirmed": 3, "first_suspect_right": 2, "rate": 2.0 / 3.0, "no_change_confirmed": 1, "no_change_right": 1 });
        assert_eq!(accuracy(), expected);
        let cause = &tenant.list("incidents")[0]["confirmed_cause"];
        assert_eq!((&cause["sha"], &cause["first_suspect_right"]), (&json!(innocent), &json!(false)));

        tenant.run(&["cause", "add", "--incident", "crash", "--sha", &culprit[..8]]);
        (expected["first_suspect_right"], expected["rate"]) = (3.into(), 1.0.into());
        assert_eq!(accuracy(), expected);

        tenant.run(&["cause", "remove", "--incident", "crash"]);
        assert_eq!(tenant.list("incidents")[0]["confirmed_cause"], json!(null));
        assert_eq!(tenant.run(&["cause", "list"])["items"][0]["change"], "new-cart");
    });
}

#[test]
fn an_event_can_confirm_the_cause_of_another_monitors_incident() {
    let mut story = Story::new();
    let culprit = story.edit(CART, CRASHING_LINE).squash(1, HOUR);
    story.deploy(10);
    story
        .deliveries
        .extend([confirmed("1", -5, json!({ "none": true })), story.crash().delivery()]);

    story.tell(|tenant| {
        let incident = tenant.list("incidents").remove(0);
        assert_eq!(incident["confirmed_cause"]["none"], true);
        tenant.deliver([&confirmed(
            incident["id"].as_str().unwrap(),
            -6,
            json!({ "sha": culprit }),
        )]);
        assert_eq!(tenant.list("incidents")[0]["confirmed_cause"]["first_suspect_right"], true);
    });
}

#[test]
fn a_cause_needs_an_incident_and_one_answer() {
    let install = Install::new();
    install.json(&["tenant", "add", "acme"]);
    let add = |rest: &[&str]| {
        install.failure(&[&["cause", "add", "--tenant", "acme", "--incident", "7"], rest].concat())
    };

    assert!(add(&["--none"]).contains("there is no incident \"7\""));
    assert!(add(&["--sha", "main"]).contains("hex digits"));
    assert!(add(&["--none", "--change", "x"]).contains("cannot be used with"));
}
