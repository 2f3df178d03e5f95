//! Grafana, PagerDuty and Datadog.

use changegraph_sources::events::EVENTS;
use changegraph_sources::grafana::GRAFANA;
use reqwest::Method;
use serde_json::json;

use super::bodies::{alerts, page};
use crate::harness::{CART, CRASHING_LINE, HOUR, SECRET, Story, delivery, request, time};

/// #1 went live in `web` ten minutes before onset.
fn story() -> Story {
    let mut story = Story::by_events(&[CART]);
    let sha = story.edit(CART, CRASHING_LINE).squash(1, HOUR);
    story.go_live("web", &sha, 10);
    story
}

#[test]
fn grafana_opens_an_incident_for_a_failure_and_none_for_a_test_or_a_broken_query() {
    let mut story = story();
    for name in ["TestAlert", "DatasourceNoData", "DatasourceError", "HighErrorRate"] {
        story.deliveries.push(delivery(GRAFANA, "", &alerts(name, 0, None)));
    }
    story.tell(|tenant| {
        assert_eq!(tenant.column("incidents", "title"), json!(["HighErrorRate"]));
        assert_eq!(tenant.package().ranked(), [1]);
    });
}

#[test]
fn a_page_joins_the_outage_that_a_monitor_reported() {
    for (service, title, ago, outages) in [
        ("Web Service (prod)", "Customers cannot pay", -2, 1),
        ("Shop on-call", "[FIRING:1] HighErrorRate web (critical)", -50, 1),
        ("Office", "The printer is on fire", -20, 2),
    ] {
        let mut story = story();
        story.deliveries.push(page("triggered", ("P1", service, title), ago));
        story.deliveries.push(delivery(GRAFANA, "", &alerts("HighErrorRate", 0, None)));
        story.tell(|tenant| {
            let found = (tenant.list("incidents").len(), tenant.list("outages").len());
            assert_eq!(found, (2, outages), "{service}: {title}");
            assert_eq!(tenant.list("outages").last().unwrap()["suspect"]["number"], 1);
        });
    }
}

#[test]
fn the_datadog_template_opens_and_resolves_an_incident_with_a_token_that_is_meant_for_it() {
    const TOKEN: &str = "token_for-datadog";
    let filled = |transition: &str, ago: i64| {
        let mut body = include_str!("../../../../../deploy/datadog/payload.json").to_owned();
        for (variable, value) in [
            ("$DATE", &*time(ago).timestamp_millis().to_string()),
            ("$ID", &ago.to_string()),
            ("$ALERT_CYCLE_KEY", if ago < -9 { "" } else { "8412" }),
            ("$ALERT_ID", "77"),
            ("$ALERT_SCOPE", "env:prod"),
            ("$ALERT_TRANSITION", transition),
            ("$EVENT_TITLE", &format!("[P1] [{transition} on {{env:prod}}] Checkout errors")),
            ("$TEXT_ONLY_MSG", "Too many errors"),
            ("$ALERT_QUERY", "sum(last_5m):sum:checkout.errors{*} > 5"),
            ("$TAGS[service]", ""),
            ("$TAGS[env]", "prod"),
            ("$TAGS[version]", ""),
            ("$TAGS", "monitor, kube_deployment:web, env:prod"),
            ("$LINK", "https://app.datadoghq.com/event/1"),
        ] {
            assert!(body.contains(variable), "{variable}");
            body = body.replace(variable, value);
        }
        assert!(!body.contains('$'), "{body}");
        body
    };
    story().tell(|tenant| {
        let post = |token: &str, body: String| {
            let headers = [("authorization", format!("Bearer {token}"))];
            request(Method::POST, &tenant.webhook_url(EVENTS), &headers, body.as_bytes()).status
        };
        assert_eq!(post(SECRET, filled("Triggered", 0)), 401, "that secret is for signing");
        let id = tenant.connection(EVENTS);
        let set = ["connection", "set-secret", id, "--secret-stdin", "--tenant", &tenant.slug];
        assert!(tenant.install.run(&set, TOKEN.as_bytes()).status.success());

        let told =
            [("Recovered", -9), ("No Data", 30), ("Warn", 20), ("Triggered", 0), ("Triggered", 0)];
        assert_eq!(told.map(|(it, ago)| post(TOKEN, filled(it, ago))), [202, 202, 202, 202, 200]);
        assert_eq!(tenant.settle()["dead_letters"], 0);

        let [incident] = &tenant.list("incidents")[..] else { panic!("not one incident") };
        let fields = ["title", "service", "status", "onset"].map(|field| &incident[field]);
        assert_eq!(json!(fields), json!(["Checkout errors", "web", "resolved", time(0)]));
        assert_eq!(tenant.package().ranked(), [1]);

        // These have no cycle key.
        post(TOKEN, filled("Triggered", -20));
        post(TOKEN, filled("Recovered", -25));
        assert_eq!(tenant.settle()["dead_letters"], 0);
        assert_eq!(tenant.column("incidents", "status"), json!(["resolved", "resolved"]));
    });
}
