//! Notifications, with stand-ins on loopback for Slack and for a webhook endpoint.

mod delivery;
mod outages;

use changegraph_fixtures::Delivery;
use changegraph_stand_ins::StandIn;
use changegraph_stand_ins::receivers::{Endpoint, SLACK_PATH, Slack};
use serde_json::Value;

use crate::harness::{
    CART, CRASHING_LINE, Crash, HOUR, Install, Server, Story, Tenant, eventually, frame, lately,
};

const PUBLIC_URL: &str = "https://changegraph.example";
const SEARCH: &str = "src/search.js";

/// One recent deploy, in which #1 broke the search and #2 the cart.
fn bad_deploy(title: &str) -> Story {
    let mut story = Story::undeployed(&[CART, SEARCH]);
    story.write(".github/CODEOWNERS", "src/cart.js @acme/checkout\n");
    story.squash(9, lately(50 * HOUR));
    story.deploy(lately(48 * HOUR));
    story.edit(SEARCH, 5).squash(1, lately(2 * HOUR));
    story.edit(CART, CRASHING_LINE).squash_titled(2, title, lately(HOUR));
    story.deploy(lately(30));
    story
}

fn in_cart(story: &Story, issue: u64, ago: i64) -> Delivery {
    Crash { issue, ago: lately(ago), ..story.crash() }.delivery()
}

fn in_search(story: &Story, issue: u64, ago: i64) -> Delivery {
    let frames = vec![frame(&format!("/var/task/{SEARCH}"), 5)];
    Crash { issue, ago: lately(ago), frames, ..story.crash() }.delivery()
}

fn serve(install: &Install, delay_seconds: &str) -> Server {
    let mut command = install.command(&["serve"]);
    command.env("CHANGEGRAPH_PUBLIC_URL", PUBLIC_URL);
    command.env("CHANGEGRAPH_NOTIFY_DELAY_SECONDS", delay_seconds);
    install.start(command)
}

fn told<'a>(install: &'a Install, server: &Server, story: &Story) -> Tenant<'a> {
    let tenant = Tenant::add(install, server, "acme");
    story.set_up(&tenant);
    tenant.deliver(&story.deliveries);
    tenant
}

fn add_slack(tenant: &Tenant<'_>, slack: &StandIn<Slack>, options: &[&str]) -> String {
    let added = tenant.add_destination("slack", &format!("{}{SLACK_PATH}", slack.url()), options);
    added["id"].as_str().unwrap().to_owned()
}

/// Waits until each destination's job has ended, or has been put off for over a minute.
fn rest(tenant: &Tenant<'_>) {
    let busy = "SELECT kind FROM jobs WHERE kind = 'notify' AND (lease IS NOT NULL OR run_at < now() + '1 minute')";
    tenant.settle();
    eventually("the notifiers rest", || tenant.install.sql(busy).unwrap().is_empty().then_some(()));
}

/// What a phone would have shown of each message, once all are sent.
fn previews(tenant: &Tenant<'_>, slack: &StandIn<Slack>) -> Vec<String> {
    rest(tenant);
    slack.state().messages.iter().map(|it| it["text"].as_str().unwrap().to_owned()).collect()
}

/// The events that arrived, each verified by the reference library.
fn events(endpoint: &StandIn<Endpoint>, added: &Value) -> Vec<Value> {
    let verifier = standardwebhooks::Webhook::new(added["secret"].as_str().unwrap()).unwrap();
    (endpoint.state().received.iter())
        .inspect(|request| verifier.verify(&request.body, &request.headers).unwrap())
        .map(|request| serde_json::from_slice(&request.body).unwrap())
        .collect()
}
