//! What notifications are sent to.

use serde_json::Value;

use crate::{Answer, Request, Vendor};

/// The one incoming webhook that [`Slack`] has.
pub const SLACK_PATH: &str = "/services/T0001/B0001/hushhushhush";

/// Holds messages to Slack's documented limits, and keeps those that pass.
#[derive(Default)]
pub struct Slack {
    pub messages: Vec<Value>,
}

/// Takes anything, and keeps it for the test to verify.
#[derive(Default)]
pub struct Endpoint {
    pub received: Vec<Request>,
}

impl Vendor for Slack {
    fn answer(&mut self, request: &Request) -> Answer {
        if (request.method.as_str(), request.path.as_str()) != ("POST", SLACK_PATH) {
            return Answer::text(404, "no_service");
        }
        let message: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        if !message["text"].is_string() {
            return Answer::text(400, "invalid_payload");
        }
        let blocks = message["blocks"].as_array().map_or(&[][..], Vec::as_slice);
        if blocks.len() > 50 || !blocks.iter().all(is_valid) {
            return Answer::text(400, "invalid_blocks");
        }
        self.messages.push(message);
        Answer::text(200, "ok")
    }
}

impl Vendor for Endpoint {
    fn answer(&mut self, request: &Request) -> Answer {
        self.received.push(request.clone());
        Answer::empty(204)
    }
}

fn is_valid(block: &Value) -> bool {
    let fits = |object: &Value, most: usize| {
        object["text"].as_str().is_some_and(|it| (1..=most).contains(&it.encode_utf16().count()))
    };
    let all_fit = |list: &Value, most: usize| {
        list.as_array()
            .is_some_and(|it| (1..=10).contains(&it.len()) && it.iter().all(|it| fits(it, most)))
    };
    match block["type"].as_str() {
        Some("header") => block["text"]["type"] == "plain_text" && fits(&block["text"], 150),
        Some("section") if block["fields"].is_null() => fits(&block["text"], 3000),
        Some("section") => all_fit(&block["fields"], 2000),
        Some("context") => all_fit(&block["elements"], 3000),
        _ => false,
    }
}
