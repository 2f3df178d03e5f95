//! Incidents from Prometheus Alertmanager.

mod with_programs;

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};

use changegraph_sources::alertmanager::ALERTMANAGER;
use changegraph_sources::events::EVENTS;
use serde_json::{Value, json};

use crate::harness::{CART, HOUR, SECRET, Story, Tenant, delivery, time};

/// #1 went live in `web` ten minutes before the alerts.
fn with_a_deploy(then: impl FnOnce(&Tenant<'_>)) {
    let mut tenant = Tenant::new();
    tenant.connect(ALERTMANAGER, &[]);
    tenant.connect(EVENTS, &[]);
    let mut story = Story::by_events(&[CART]);
    let sha = story.edit(CART, 5).squash(1, HOUR);
    story.go_live("web", &sha, 10);
    story.set_up(&tenant);
    tenant.deliver(&story.deliveries);
    then(&tenant);
}

fn alert(environment: &str, started: i64, ended: Option<i64>) -> Value {
    json!({
        "status": if ended.is_some() { "resolved" } else { "firing" },
        "labels": { "alertname": "HighErrorRate", "service": "web", "environment": environment },
        "startsAt": time(started),
        "endsAt": ended.map_or(json!("0001-01-01T00:00:00Z"), |ago| json!(time(ago))),
        "fingerprint": environment,
    })
}

#[test]
fn each_firing_is_one_incident_however_often_it_is_sent() {
    let group =
        |alerts: &[Value]| delivery(ALERTMANAGER, "", &json!({ "version": "4", "alerts": alerts }));
    let firing = group(&[alert("production", 0, None)]);
    with_a_deploy(|tenant| {
        assert_eq!(tenant.post_signed(&firing, "another").problem(), (401, "bad_signature".into()));
        tenant.deliver([&group(&[alert("production", 0, Some(-5)), alert("staging", 0, None)])]);
        assert_eq!([(); 2].map(|()| tenant.post(&firing).status), [202, 200]);
        tenant.deliver([&group(&[alert("production", -8, None)])]);

        assert_eq!(tenant.column("incidents", "status"), json!(["open", "resolved"]));
        assert_eq!(
            (tenant.column("incidents", "service"), tenant.package().ranked()),
            (json!(["web", "web"]), vec![1])
        );
    });
}

#[test]
fn an_alert_that_names_another_system_urges_no_rollback_of_the_only_service() {
    for (job, advice) in
        [("billing", "check_first"), ("blackbox", "roll_back"), ("web-api", "roll_back")]
    {
        let mut alert = alert("production", 0, None);
        alert["labels"] =
            json!({ "alertname": "HighErrorRate", "job": job, "namespace": "market" });
        with_a_deploy(|tenant| {
            tenant.deliver([&delivery(
                ALERTMANAGER,
                "",
                &json!({ "version": "4", "alerts": [alert] }),
            )]);
            let package = tenant.package();
            assert_eq!(
                (package.ranked(), &package["rollback"]["advice"]),
                (vec![1], &json!(advice))
            );
            if job == "billing" {
                assert!(package["suspect"].is_null());
                package.assert_says("UNKNOWN", "The alert names billing");
            }
        });
    }
}

#[test]
fn a_body_that_is_cut_short_gets_an_answer_that_alertmanager_retries() {
    with_a_deploy(|tenant| {
        let url = tenant.webhook_url(ALERTMANAGER);
        let (address, path) = url.trim_start_matches("http://").split_once('/').unwrap();
        let mut stream = TcpStream::connect(address).unwrap();
        let head = format!("POST /{path} HTTP/1.1\r\nhost: test\r\nauthorization: Bearer {SECRET}");
        write!(stream, "{head}\r\ncontent-length: 100\r\n\r\n{{").unwrap();
        stream.shutdown(Shutdown::Write).unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        assert!(answer.starts_with("HTTP/1.1 503"), "{answer}");
    });
}

#[test]
fn an_alert_is_the_same_though_each_firing_names_another_pod() {
    let firing = |pod: i64| {
        let mut alert = alert("production", pod * HOUR, (pod > 0).then_some(pod * HOUR - 5));
        alert["fingerprint"] = format!("pod-{pod}").into();
        alert["annotations"] = json!({ "summary": format!("High 5xx on api-{pod}") });
        alert
    };
    with_a_deploy(|tenant| {
        let alerts: Value = (0..4).map(firing).collect();
        tenant.deliver([&delivery(ALERTMANAGER, "", &json!({ "version": "4", "alerts": alerts }))]);

        assert_eq!(tenant.package().why_not(1), "seen_before");
    });
}
