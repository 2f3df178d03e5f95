//! Destinations that fail, and the commands that manage them.

use changegraph_stand_ins::receivers::{Endpoint, SLACK_PATH, Slack};
use changegraph_stand_ins::{Answer, Fault, StandIn};
use nix::sys::signal::Signal;
use serde_json::json;

use super::{add_slack, bad_deploy, events, in_cart, in_search, previews, rest, serve, told};
use crate::harness::{Install, Tenant, eventually, stderr};

/// Those of all attempts so far.
fn webhook_ids(endpoint: &StandIn<Endpoint>) -> Vec<String> {
    endpoint.requests("/").iter().map(|it| it.header("webhook-id").unwrap().to_owned()).collect()
}

#[test]
fn a_failure_or_a_redirect_is_retried_at_the_same_url_with_the_same_id() {
    let endpoint = StandIn::<Endpoint>::start();
    let (install, story) = (Install::new(), bad_deploy("Cap discounts"));
    let server = serve(&install, "0");
    let tenant = told(&install, &server, &story);
    let added = tenant.add_destination("webhook", &format!("{}/hushhush", endpoint.url()), &[]);
    endpoint.interfere("/", 1, Fault::Answer(Answer::empty(307).with("location", "/moved")));
    endpoint.interfere("/", 1, Fault::Answer(Answer::text(404, "Cannot POST /hushhush")));

    tenant.deliver([&in_cart(&story, 1, 0)]);
    rest(&tenant);

    let ids = webhook_ids(&endpoint);
    assert_eq!(ids, [ids[0].as_str(); 3]);
    assert_eq!((events(&endpoint, &added).len(), endpoint.requests("moved").len()), (1, 0));
    assert_eq!(tenant.destination()["state"], "ok");
    assert!(server.log().contains("HTTP 404") && !server.log().contains("hushhush"));
}

#[test]
fn a_rate_limit_holds_every_message_and_nothing_else() {
    let slack = StandIn::<Slack>::start();
    let (install, story) = (Install::new(), bad_deploy("Cap discounts"));
    let server = serve(&install, "0");
    let tenant = told(&install, &server, &story);
    let id = add_slack(&tenant, &slack, &[]);
    slack.interfere("/", 1, Fault::Answer(Answer::empty(429).with("retry-after", 3600)));

    for crash in [in_cart(&story, 1, 0), in_search(&story, 2, 0)] {
        tenant.deliver([&crash]);
        rest(&tenant);
    }

    let status = tenant.destination();
    assert_eq!(json!([status["state"], status["waiting"]]), json!(["failing", 2]));
    assert!(status["rate_limited_until"].is_string());
    assert_eq!(slack.requests("/").len(), 1);

    tenant.run(&["notify", "test", &id]);
    let previews = previews(&tenant, &slack);
    assert!(previews[1].contains("#2") && previews[2].contains("#1"), "{previews:?}");
}

#[test]
fn a_message_in_flight_delays_no_ranking_and_survives_a_crash() {
    let endpoint = StandIn::<Endpoint>::start();
    let (install, story) = (Install::new(), bad_deploy("Cap discounts"));
    let server = serve(&install, "0");
    let mut tenant = told(&install, &server, &story);
    tenant.add_destination("webhook", endpoint.url(), &[]);
    endpoint.interfere("/", usize::MAX, Fault::Stall);

    tenant.deliver([&in_cart(&story, 1, 0)]);
    eventually("it is in flight", || webhook_ids(&endpoint).pop());
    tenant.deliver([&in_cart(&story, 2, 0)]);
    assert_eq!(tenant.package_of("2").ranked()[0], 2);
    server.stop(Signal::SIGKILL);
    endpoint.behave();
    let server = serve(&install, "0");
    tenant.url.clone_from(&server.url);
    rest(&tenant);

    let ids = webhook_ids(&endpoint);
    assert!(ids.len() >= 2 && ids.iter().all(|id| *id == ids[0]), "{ids:?}");
    assert_eq!(tenant.destination()["waiting"], 0);
}

#[test]
fn a_destination_that_is_gone_is_stopped_until_a_test_gets_through() {
    let (slack, endpoint) = (StandIn::<Slack>::start(), StandIn::<Endpoint>::start());
    let (install, story) = (Install::new(), bad_deploy("Cap discounts"));
    let server = serve(&install, "0");
    let tenant = told(&install, &server, &story);
    let id = add_slack(&tenant, &slack, &["--name", "#on-call"]);
    tenant.add_destination("webhook", endpoint.url(), &[]);
    slack.interfere("/", 2, Fault::Answer(Answer::text(404, "channel_not_found")));
    endpoint.interfere("/", 1, Fault::Answer(Answer::empty(410)));

    for crash in [in_cart(&story, 1, 0), in_search(&story, 2, 0)] {
        tenant.deliver([&crash]);
        rest(&tenant);
    }

    assert_eq!([slack.requests("/").len(), endpoint.requests("/").len()], [1, 1]);
    let status = tenant.destination();
    assert_eq!(
        json!([status["state"], status["error"], status["waiting"], status["undelivered"]]),
        json!(["stopped", "HTTP 404: channel_not_found", 0, 1])
    );
    let run = |args: &[&str]| {
        let output = install.run(&[args, &["--tenant", "acme"]].concat(), b"");
        let text = String::from_utf8_lossy(&output.stdout).into_owned() + &stderr(&output);
        assert!(!text.contains(SLACK_PATH) && !text.contains(slack.url()), "{text}");
        (output.status.code().unwrap(), text.contains("HTTP 404: channel_not_found"))
    };
    let commands = [&["notify", "list"][..], &["doctor"], &["notify", "test", &id]];
    assert_eq!(commands.map(run), [(0, true), (1, true), (1, true)]);

    assert_eq!(run(&["notify", "test", &id]), (0, false));
    tenant.deliver([&in_cart(&story, 3, 0)]);
    assert_eq!(previews(&tenant, &slack).len(), 2);
}

#[test]
fn a_message_that_slack_rejects_is_given_up_and_the_next_is_sent() {
    let slack = StandIn::<Slack>::start();
    let (install, story) = (Install::new(), bad_deploy("Cap discounts"));
    let server = serve(&install, "0");
    let tenant = told(&install, &server, &story);
    add_slack(&tenant, &slack, &[]);
    slack.interfere("/", 1, Fault::Answer(Answer::text(400, "invalid_payload")));

    tenant.deliver(&[in_cart(&story, 1, 0), in_search(&story, 2, 0)]);

    assert_eq!((previews(&tenant, &slack).len(), slack.requests("/").len()), (1, 2));
    let status = tenant.destination();
    assert_eq!(json!([status["state"], status["undelivered"]]), json!(["ok", 1]));
}

#[test]
fn urls_and_secrets_are_sealed_and_a_bad_url_is_not_repeated() {
    let (install, endpoint) = (Install::new(), StandIn::<Endpoint>::start());
    let server = install.serve();
    let [acme, other] = ["acme", "other"].map(|it| Tenant::add(&install, &server, it));
    for (kind, url) in [
        ("slack", "http://slack.invalid/hushhush"),
        ("webhook", "https://user:hushhush@endpoint.invalid/"),
        ("webhook", "file:///hushhush"),
        ("webhook", "hushhush"),
        ("webhook", ""),
    ] {
        let add = ["notify", "add", "--tenant", "acme", "--url-stdin", "--kind", kind];
        let output = install.run(&add, url.as_bytes());
        let error = stderr(&output);
        assert_eq!(output.status.code(), Some(2), "{url}");
        assert!(error.contains("https://") && !error.contains("hushhush"), "{error}");
    }

    let added = acme.add_destination("webhook", &format!("{}/hushhush", endpoint.url()), &[]);
    let (id, secret) = (added["id"].as_str().unwrap(), added["secret"].as_str().unwrap());
    assert_eq!(acme.run(&["notify", "test", id])["delivered"], true);
    assert_eq!(events(&endpoint, &added)[0]["type"], "destination.tested");
    let stored = install.sql("SELECT it::text FROM destinations it").unwrap().concat();
    let seen = format!("{stored} {} {}", acme.run(&["notify", "list"]), acme.get("status").text);
    for hidden in ["hushhush", secret] {
        assert!(!seen.contains(hidden) && !seen.contains(&hex::encode(hidden)), "{seen}");
    }

    for command in ["test", "remove"] {
        assert!(install.failure(&["notify", command, id, "--tenant", &other.slug]).contains(id));
    }
    acme.run(&["notify", "remove", id]);
    assert_eq!(acme.run(&["notify", "list"])["items"], json!([]));
}
