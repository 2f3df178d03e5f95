//! What is sent, and when nothing is.

use changegraph_sources::events::EVENTS;
use changegraph_sources::sentry::SENTRY;
use changegraph_stand_ins::StandIn;
use changegraph_stand_ins::receivers::{Endpoint, Slack};
use serde_json::{Value, json};

use super::{
    PUBLIC_URL, add_slack, bad_deploy, events, in_cart, in_search, previews, rest, serve, told,
};
use crate::harness::{
    Crash, DAY, Install, Story, Tenant, Vendors, event, issue, lately, metric_alert,
};

const CART_BROKE: &str = "web: TypeError: cart is undefined — Likely: #2 Cap discounts";

/// Has all that was recorded so far happen earlier.
fn let_pass(tenant: &Tenant<'_>, interval: &str) {
    let sql = format!(
        "UPDATE destinations SET listening_since = listening_since - interval '{interval}';
        UPDATE incidents SET recorded_at = recorded_at - interval '{interval}';
        UPDATE analyses SET created_at = created_at - interval '{interval}';
        UPDATE jobs SET run_at = run_at - interval '{interval}'"
    );
    rest(tenant);
    tenant.install.sql(&sql).unwrap();
}

#[test]
fn issues_that_share_a_suspect_and_a_deploy_get_one_message_from_any_number_of_replicas() {
    let (slack, endpoint) = (StandIn::<Slack>::start(), StandIn::<Endpoint>::start());
    let (install, story) = (Install::new(), bad_deploy("Cap discounts"));
    let replicas = [(); 3].map(|()| serve(&install, "0"));
    let tenant = told(&install, &replicas[0], &story);
    add_slack(&tenant, &slack, &[]);
    let added = tenant.add_destination("webhook", &format!("{}/in?key=k", endpoint.url()), &[]);

    tenant.deliver(&Vec::from_iter((1..=6).map(|issue| in_cart(&story, issue, 0))));

    assert_eq!(previews(&tenant, &slack), [CART_BROKE]);
    let [event] = &events(&endpoint, &added)[..] else { panic!("not one event") };
    let data = &event["data"];
    let page = format!("{PUBLIC_URL}/incidents/{}", data["incident"]["id"].as_str().unwrap());
    assert_eq!(
        json!([
            event["type"],
            data["verdict"],
            data["suspect"]["number"],
            data["suspect"]["owners"],
            data["url"]
        ]),
        json!(["outage.detected", "likely", 2, ["@acme/checkout"], page])
    );
    assert_eq!(endpoint.requests("key=k").len(), 1);
    let blocks = slack.state().messages[0]["blocks"].to_string();
    for wanted in ["Owner: @acme/checkout", "Author: team", &format!("<{PUBLIC_URL}/incidents/")] {
        assert!(blocks.contains(wanted), "{blocks}");
    }

    tenant.deliver([&in_search(&story, 7, 0)]);
    assert!(previews(&tenant, &slack)[1].ends_with("#1 Change 1"));
}

#[test]
fn a_new_first_suspect_is_sent_and_a_new_ranking_with_the_same_one_is_not() {
    let (slack, endpoint) = (StandIn::<Slack>::start(), StandIn::<Endpoint>::start());
    let (install, story) = (Install::new(), bad_deploy("Cap discounts"));
    let server = serve(&install, "0");
    let tenant = told(&install, &server, &story);
    add_slack(&tenant, &slack, &[]);
    let added = tenant.add_destination("webhook", endpoint.url(), &[]);

    // An earlier occurrence becomes the incident's own.
    for crash in [in_search(&story, 1, 0), in_search(&story, 1, 1), in_cart(&story, 1, 2)] {
        tenant.deliver([&crash]);
        rest(&tenant);
    }

    assert!(tenant.list(&tenant.newest("analyses")).len() >= 3);
    assert_eq!(previews(&tenant, &slack)[1..], [format!("Update on {CART_BROKE}")]);
    let [first, second] = &events(&endpoint, &added)[..] else { panic!("not two events") };
    let data = &second["data"];
    assert_eq!(
        json!([
            second["type"],
            data["previous_suspect"]["number"],
            data["revision"],
            data["outage_id"]
        ]),
        json!(["outage.suspect_changed", 1, 1, first["data"]["outage_id"]])
    );
}

#[test]
fn an_outage_of_several_incidents_gets_one_closing_message_when_the_last_is_resolved() {
    let (slack, endpoint) = (StandIn::<Slack>::start(), StandIn::<Endpoint>::start());
    let (install, mut story) = (Install::new(), bad_deploy("Cap discounts"));
    let server = serve(&install, "0");
    let tenant = told(&install, &server, &story);
    add_slack(&tenant, &slack, &[]);
    let added = tenant.add_destination("webhook", endpoint.url(), &[]);
    tenant.deliver([&in_cart(&story, 1, 0), &metric_alert("critical", lately(-2), None)]);
    let announced = previews(&tenant, &slack).len();

    story.roll_back("dpl_2", "dpl_1", lately(-10));
    tenant.deliver([story.deliveries.last().unwrap(), &issue("resolved", lately(0), lately(-9))]);
    assert_eq!(previews(&tenant, &slack).len(), announced, "the alert is still firing");
    tenant.deliver([&metric_alert("resolved", lately(-2), Some(lately(-14)))]);

    let closing = "Recovered: web: TypeError: cart is undefined — Proposed cause: #2 Cap discounts";
    assert_eq!(previews(&tenant, &slack)[announced..], [closing]);
    let blocks = slack.state().messages[announced]["blocks"].to_string();
    assert!(
        blocks.contains("the rollback to dpl_1") && blocks.contains("#confirm|Confirm the cause>"),
        "{blocks}"
    );
    let last = events(&endpoint, &added).pop().unwrap();
    let outage =
        tenant.get(&format!("outages/{}", last["data"]["outage_id"].as_str().unwrap())).json();
    assert_eq!(
        json!([
            last["type"],
            last["data"]["recovery"]["after"],
            last["data"]["incident_count"],
            outage["status"]
        ]),
        json!(["outage.recovered", "rollback", 2, "resolved"])
    );
}

#[test]
fn an_alert_that_recovers_after_a_rollback_closes_an_outage_whose_issue_nobody_resolves() {
    let slack = StandIn::<Slack>::start();
    let (install, mut story) = (Install::new(), bad_deploy("Cap discounts"));
    let server = serve(&install, "0");
    let tenant = told(&install, &server, &story);
    add_slack(&tenant, &slack, &[]);
    tenant.deliver([&in_cart(&story, 1, 0)]);
    rest(&tenant);

    story.roll_back("dpl_2", "dpl_1", lately(-10));
    tenant.deliver([story.deliveries.last().unwrap()]);
    tenant.deliver([&metric_alert("resolved", lately(-2), Some(lately(-14)))]);

    assert_eq!(
        previews(&tenant, &slack),
        [CART_BROKE.to_owned(), format!("Recovered: {CART_BROKE}")]
    );
    assert!(
        slack.state().messages[1]["blocks"]
            .to_string()
            .contains("4 minutes after the rollback to dpl_1")
    );
}

#[test]
fn an_alert_that_has_just_flapped_waits_for_a_quiet_hour() {
    let slack = StandIn::<Slack>::start();
    let (install, story) = (Install::new(), bad_deploy("Cap discounts"));
    let server = serve(&install, "0");
    let mut tenant = told(&install, &server, &story);
    tenant.connect(EVENTS, &[]);
    add_slack(&tenant, &slack, &[]);
    let told_of = |name, id, ago| {
        event(
            name,
            lately(ago),
            &json!({ "id": id, "service": "web", "environment": "production", "title": "Slow" }),
        )
    };

    tenant.deliver(&[told_of("incident.opened", 1, -80), told_of("incident.opened", 2, -100)]);
    rest(&tenant);
    tenant.deliver(&[told_of("incident.resolved", 1, -85), told_of("incident.resolved", 2, -105)]);

    assert!(!previews(&tenant, &slack).iter().any(|preview| preview.starts_with("Recovered")));
    let waiting = "SELECT kind FROM jobs WHERE failures = 0 AND run_at > now() + '30 minutes'";
    assert_eq!(install.sql(waiting).unwrap(), ["notify"]);
}

#[test]
fn a_first_ranking_waits_for_its_stack_trace_and_a_passing_suspect_is_never_sent() {
    let slack = StandIn::<Slack>::start();
    let (install, story) = (Install::new(), bad_deploy("Cap discounts"));
    let server = serve(&install, "3600");
    let tenant = told(&install, &server, &story);
    add_slack(&tenant, &slack, &[]);

    tenant.deliver([&issue("created", lately(1), lately(0))]);
    let_pass(&tenant, "2 hours");
    assert_eq!(previews(&tenant, &slack), [""; 0]);
    tenant.deliver([&in_search(&story, 1, 0)]);
    assert_eq!(tenant.package().ranked()[0], 1);
    tenant.deliver([&in_cart(&story, 1, 1)]);
    assert_eq!(previews(&tenant, &slack), [""; 0]);

    let_pass(&tenant, "6 hours");
    assert_eq!(previews(&tenant, &slack), [CART_BROKE]);
}

#[test]
fn issues_that_no_change_explains_get_one_message_that_says_so() {
    let slack = StandIn::<Slack>::start();
    let (install, mut story) = (Install::new(), Story::new());
    story.deploy(lately(30 * DAY));
    let server = serve(&install, "0");
    let tenant = told(&install, &server, &story);
    add_slack(&tenant, &slack, &[]);

    tenant.deliver(&[in_cart(&story, 1, 5), in_search(&story, 2, 0)]);

    let [preview] = &previews(&tenant, &slack)[..] else { panic!("not one message") };
    assert!(preview.ends_with("No change explains it"), "{preview}");
}

#[test]
fn history_is_not_announced_however_often_it_is_ranked() {
    let (slack, of_admin) = (StandIn::<Slack>::start(), StandIn::<Slack>::start());
    let vendors = Vendors::knowing(&[]);
    let (install, story) = (Install::new(), bad_deploy("Cap discounts"));
    let server = serve(&install, "0");
    let tenant = told(&install, &server, &story);
    tenant.deliver([&in_search(&story, 2, 0)]);
    add_slack(&tenant, &slack, &["--service", "admin", "--service", "web"]);
    add_slack(&tenant, &of_admin, &["--service", "admin"]);

    vendors.learn(&[in_cart(&story, 1, 0), issue("created", lately(0), lately(0))]);
    vendors.connect(&tenant, SENTRY, &[]);
    tenant.deliver([&in_cart(&story, 3, 2 * DAY)]);
    tenant.deliver([&in_cart(&story, 2, 1)]);
    tenant.run(&["service", "add", "--name", "admin", "--repo", "acme/shop", "--root", "admin"]);

    assert_eq!(previews(&tenant, &slack), [""; 0]);
    assert_eq!(tenant.column("incidents", "backfilled"), json!([true, false, false]));
    tenant.deliver([&in_cart(&story, 4, 0)]);
    assert_eq!(previews(&tenant, &slack), [CART_BROKE]);
    assert_eq!(previews(&tenant, &of_admin), [""; 0]);
}

#[test]
fn users_text_stays_text_within_slacks_limits() {
    fn texts(value: &Value) -> Vec<&Value> {
        match value {
            _ if value["type"] == "plain_text" => vec![value],
            Value::Object(object) => object.values().flat_map(texts).collect(),
            Value::Array(array) => array.iter().flat_map(texts).collect(),
            _ => Vec::new(),
        }
    }
    let slack = StandIn::<Slack>::start();
    let nasty = format!("<!channel> *now* <https://a.test|see> {}", "&🔥".repeat(900));
    let (install, story) = (Install::new(), bad_deploy(&nasty));
    let server = serve(&install, "0");
    let tenant = told(&install, &server, &story);
    add_slack(&tenant, &slack, &[]);

    tenant.deliver([&Crash { ago: lately(0), message: nasty, ..story.crash() }.delivery()]);

    assert!(previews(&tenant, &slack)[0].contains("#2 &lt;!channel&gt; *now*"));
    let message = slack.state().messages[0].clone();
    let (whole, blocks) = (message.to_string(), message["blocks"].to_string());
    assert_eq!(whole.matches('<').count(), 1, "only our link: {whole}");
    assert!(
        whole
            .split('&')
            .skip(1)
            .all(|it| ["amp;", "lt;", "gt;"].iter().any(|end| it.starts_with(end)))
    );
    let plain: String = texts(&message["blocks"]).iter().map(ToString::to_string).collect();
    assert_eq!(plain.matches("*now*").count(), blocks.matches("*now*").count());
    assert_eq!(message["mrkdwn"], false);
}
