//! Webhook bodies with the vendors' shapes, derived from their documentation.
//!
//! A time is given as `ago`: minutes before the onset of the story's incident.

use changegraph_domain::{Provider, Time};
use changegraph_fixtures::Delivery;
use changegraph_sources::sentry::SENTRY;
use changegraph_sources::vercel::VERCEL;
use chrono::TimeDelta;
use serde_json::{Value, json};

pub(crate) const HOUR: i64 = 60;
pub(crate) const DAY: i64 = 24 * HOUR;

pub(crate) fn time(ago: i64) -> Time {
    "2026-03-10T12:00:00Z".parse::<Time>().unwrap() - TimeDelta::minutes(ago)
}

pub(crate) fn delivery(provider: Provider, event: &str, body: &Value) -> Delivery {
    let id = uuid::Uuid::new_v4().to_string();
    Delivery { provider, event: event.to_owned(), id, body: body.to_string().into_bytes() }
}

pub(crate) fn vercel(event: &str, ago: i64, payload: &Value) -> Delivery {
    let id = uuid::Uuid::new_v4();
    let body = json!({ "id": id, "type": event, "createdAt": time(ago).timestamp_millis(), "payload": payload });
    delivery(VERCEL, event, &body)
}

/// A webhook about issue 1 of project 10. `action` may be `unresolved/regressed`, with a substatus.
pub(crate) fn issue(action: &str, first_seen: i64, last_seen: i64) -> Delivery {
    let (action, substatus) = action.split_once('/').map_or((action, None), |(a, b)| (a, Some(b)));
    let issue = json!({
        "id": "1",
        "title": "TypeError: cart is undefined",
        "project": { "id": "10", "slug": "storefront" },
        "substatus": substatus,
        "firstSeen": time(first_seen),
        "lastSeen": time(last_seen),
    });
    delivery(SENTRY, "issue", &json!({ "action": action, "data": { "issue": issue } }))
}

pub(crate) fn metric_alert(action: &str, started: i64, closed: Option<i64>) -> Delivery {
    let alert = json!({
        "id": "1",
        "projects": ["storefront"],
        "date_started": time(started),
        "date_closed": closed.map(time),
        "alert_rule": { "name": "Too many errors", "environment": "production" },
    });
    delivery(
        SENTRY,
        "metric_alert",
        &json!({ "action": action, "data": { "metric_alert": alert } }),
    )
}

pub(crate) fn frame(path: &str, line: usize) -> Value {
    let in_app = !["node_modules", "site-packages", "/gems/", "/pkg/mod/", "/.cargo/", "/vendor/"]
        .iter()
        .any(|it| path.contains(it));
    json!({ "filename": path, "abs_path": path, "lineno": line, "function": "total", "in_app": in_app })
}

/// One error event.
#[derive(Clone)]
pub(crate) struct Crash {
    pub(crate) issue: u64,
    pub(crate) project: u64,
    pub(crate) ago: i64,
    pub(crate) release: Option<String>,
    pub(crate) environment: Option<&'static str>,
    pub(crate) message: String,
    /// The one that threw is last.
    pub(crate) frames: Vec<Value>,
}

impl Default for Crash {
    fn default() -> Self {
        let message = "cart is undefined".to_owned();
        Self {
            issue: 1,
            project: 10,
            ago: 0,
            release: None,
            environment: Some("production"),
            message,
            frames: Vec::new(),
        }
    }
}

impl Crash {
    pub(crate) fn delivery(&self) -> Delivery {
        let exception = json!({ "type": "TypeError", "value": self.message, "stacktrace": { "frames": self.frames } });
        let event = json!({
            "event_id": uuid::Uuid::new_v4().simple().to_string(),
            "issue_id": self.issue.to_string(),
            "project": self.project,
            "title": format!("TypeError: {}", self.message),
            "timestamp": time(self.ago).timestamp(),
            "release": self.release,
            "environment": self.environment,
            "exception": { "values": [exception] },
        });
        delivery(
            SENTRY,
            "event_alert",
            &json!({ "action": "triggered", "data": { "event": event } }),
        )
    }
}
