//! Which events open an incident, and what becomes of it.

use changegraph_sources::sentry::SENTRY;
use serde_json::json;

use crate::harness::{
    CART, CRASHING_LINE, Crash, DAY, HOUR, Story, Tenant, issue, metric_alert, time,
};

#[test]
fn each_episode_of_an_issue_is_an_incident() {
    Story::new().tell(|tenant| {
        tenant.deliver(&[issue("created", 9 * DAY, 9 * DAY), issue("resolved", 9 * DAY, 8 * DAY)]);
        tenant.deliver(&[
            issue("unresolved/regressed", 9 * DAY, DAY),
            issue("unresolved/escalating", 9 * DAY, 0),
        ]);

        assert_eq!(tenant.column("incidents", "onset"), json!([time(0), time(DAY), time(9 * DAY)]));
        assert_eq!(
            tenant.column("incidents", "onset_kind"),
            json!(["escalation", "regression", "first_seen"])
        );
        assert_eq!(tenant.column("incidents", "status"), json!(["open", "superseded", "resolved"]));
        assert_eq!(tenant.column("incidents", "external_id"), json!(["1", "1", "1"]));
    });
}

#[test]
fn assigning_an_old_issue_opens_no_incident_and_moves_no_onset() {
    Story::new().tell(|tenant| {
        tenant.deliver([&issue("assigned", 400 * DAY, HOUR)]);
        assert_eq!(tenant.list("incidents").len(), 0);
        tenant.deliver([&Crash::default().delivery()]);
        assert_eq!(tenant.column("incidents", "onset"), json!([time(0)]));
    });
}

#[test]
fn after_resolve_in_next_release_only_a_newer_release_regresses_even_amid_a_flood() {
    let crash = |release: &str, ago| {
        Crash { release: Some(release.to_owned()), ago, ..Crash::default() }.delivery()
    };
    let mut resolved = issue("resolved", DAY, DAY);
    let mut body: serde_json::Value = serde_json::from_slice(&resolved.body).unwrap();
    body["data"]["issue"]["statusDetails"] = json!({ "inNextRelease": true });
    resolved.body = body.to_string().into();
    Story::new().tell(|tenant| {
        tenant.deliver(&[issue("created", DAY, DAY), crash("v1", DAY), resolved]);
        tenant.deliver(&[9, 5, 2].map(|hours| crash("v1", hours * HOUR)));
        tenant.deliver([&issue("assigned", DAY, 9 * HOUR)]);
        assert_eq!(tenant.column("incidents", "status"), json!(["resolved"]));

        tenant.deliver([&crash("v2", 3 * HOUR)]);
        assert_eq!(tenant.column("incidents", "onset"), json!([time(3 * HOUR), time(DAY)]));
        assert_eq!(tenant.column("incidents", "release"), json!(["v2", "v1"]));
    });
}

#[test]
fn a_metric_alert_is_its_own_incident_even_with_an_issues_id() {
    Story::new().tell(|tenant| {
        tenant.deliver(&[
            issue("created", HOUR, HOUR),
            metric_alert("resolved", 0, Some(-9)),
            metric_alert("critical", 0, None),
        ]);

        assert_eq!(tenant.column("incidents", "status"), json!(["resolved", "open"]));
        assert_eq!(tenant.column("incidents", "service"), json!(["web", "web"]));
    });
}

#[test]
fn only_production_opens_an_incident_unless_configured() {
    let mut tenant = Tenant::new();
    let crash = |environment, ago| {
        Crash { environment: Some(environment), ago, ..Crash::default() }.delivery()
    };

    tenant.deliver([&issue("created", DAY, DAY)]);
    assert_eq!(tenant.list("incidents").len(), 1, "its environment is not known yet");
    tenant.deliver([&crash("vercel-preview", DAY)]);
    assert_eq!(tenant.list("incidents").len(), 0);
    tenant.deliver([&crash("vercel-production", HOUR)]);
    assert_eq!(tenant.column("incidents", "onset"), json!([time(HOUR)]));

    tenant.connect(SENTRY, &["--watch-environment", "staging"]);
    tenant.deliver([&crash("staging", 0)]);
    assert_eq!(tenant.column("incidents", "environment"), json!(["staging", "production"]));
}

#[test]
fn an_arrival_that_changes_the_inputs_ranks_again_and_a_flood_does_not() {
    let mut story = Story::new();
    story.edit(CART, CRASHING_LINE).squash(1, HOUR);
    story.deploy(10);

    story.tell(|tenant| {
        tenant.deliver([&issue("created", 0, 0)]);
        tenant.deliver([&story.crash().delivery()]);
        let analyses = tenant.newest("analyses");
        let before_the_flood = tenant.list(&analyses);
        let flood: Vec<_> =
            (1..50).map(|minute| Crash { ago: -minute, ..story.crash() }.delivery()).collect();
        tenant.deliver(&flood);

        assert_eq!(tenant.list(&analyses), before_the_flood);
        assert_eq!(before_the_flood[0]["verdict"], "likely");
        let earlier = format!(
            "{}?analysis={}",
            tenant.newest("evidence"),
            before_the_flood.last().unwrap()["id"]
        );
        assert_eq!(tenant.get(&earlier).json()["verdict"], "insufficient_data");
    });
}
