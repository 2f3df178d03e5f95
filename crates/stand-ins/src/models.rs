//! A model provider in both wire formats, and a Headroom proxy.

use serde_json::{Value, json};

use crate::{Answer, Request, TOKEN, Vendor};

/// Says what a test tells it to.
#[derive(Default)]
pub struct Model {
    pub says: String,
    /// The `finish_reason` or `stop_reason`, if not that of a finished answer.
    pub ending: Option<&'static str>,
}

impl Vendor for Model {
    fn answer(&mut self, request: &Request) -> Answer {
        match (request.method.as_str(), request.path.as_str()) {
            ("POST", "/v1/messages") => self.message(request),
            ("POST", path) if path.ends_with("/v1/chat/completions") => self.chat(request),
            _ => error(404, "not_found_error", "no such route"),
        }
    }
}

impl Model {
    fn chat(&self, request: &Request) -> Answer {
        if request.bearer() != Some(TOKEN) {
            let key = request.bearer().unwrap_or_default();
            return error(401, "invalid_request_error", &format!("Incorrect API key: {key}"));
        }
        let completion = json!({
            "object": "chat.completion",
            "choices": [{
                "index": 0,
                "message": { "role": "assistant", "content": self.says, "refusal": null },
                "finish_reason": self.ending.unwrap_or("stop"),
            }],
            "usage": { "prompt_tokens": 700, "completion_tokens": 90 },
        });
        Answer::json(200, &completion)
    }

    fn message(&self, request: &Request) -> Answer {
        if request.header("x-api-key") != Some(TOKEN) {
            return error(401, "authentication_error", "invalid x-api-key")
                .with("x-should-retry", false);
        }
        let message = json!({
            "type": "message",
            "role": "assistant",
            "content": [
                { "type": "thinking", "thinking": "Let me see.", "signature": "c2ln" },
                { "type": "text", "text": self.says },
            ],
            "stop_reason": self.ending.unwrap_or("end_turn"),
            "usage": { "input_tokens": 700, "output_tokens": 90 },
        });
        Answer::json(200, &message)
    }
}

/// The part of an error that all providers' bodies share.
pub fn error(status: u16, kind: &str, message: &str) -> Answer {
    Answer::json(status, &json!({ "error": { "type": kind, "message": message, "code": null } }))
}

pub struct Headroom {
    pub compress: fn(&str) -> String,
}

impl Default for Headroom {
    fn default() -> Self {
        Self { compress: |text| text.replace(" the ", " ") }
    }
}

impl Vendor for Headroom {
    fn answer(&mut self, request: &Request) -> Answer {
        if request.path != "/v1/compress" {
            return Answer::empty(404);
        }
        let body: Value = serde_json::from_slice(&request.body).unwrap();
        let content = (self.compress)(body["messages"][0]["content"].as_str().unwrap());
        Answer::json(200, &json!({ "messages": [{ "role": "user", "content": content }] }))
    }
}
