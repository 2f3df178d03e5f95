//! What a team sends that has neither Vercel nor Sentry.

use changegraph_fixtures::Delivery;
use changegraph_sources::events::EVENTS;
use serde_json::{Value, json};

use super::{CART, CRASHING_LINE, Story, delivery, time};

pub(crate) fn event(name: &str, ago: i64, data: &Value) -> Delivery {
    delivery(EVENTS, name, &json!({ "type": name, "timestamp": time(ago), "data": data }))
}

pub(crate) fn flag(service: &str, id: &str, ago: i64) -> Delivery {
    let title = format!("Toggle {id}");
    let data = json!({ "service": service, "environment": "production", "id": id, "kind": "flag", "title": title });
    event("change.recorded", ago, &data)
}

pub(crate) fn confirmed(incident: &str, ago: i64, mut cause: Value) -> Delivery {
    cause["id"] = incident.into();
    event("incident.cause_confirmed", ago, &cause)
}

impl Story {
    /// A mirrored repository whose first commit `web` has served for 20 days, and no other source.
    pub(crate) fn by_events(files: &[&str]) -> Self {
        let mut story = Self::undeployed(files);
        story.services.clear();
        story.go_live("web", &story.head(), 20 * super::DAY);
        story
    }

    pub(crate) fn go_live(&mut self, service: &str, sha: &str, ago: i64) {
        let data = json!({ "service": service, "environment": "production", "sha": sha });
        self.deliveries.push(event("deploy.live", ago, &data));
    }

    /// A successful GitHub deployment of `sha`, made by `creator`.
    pub(crate) fn deploy_on_github(
        &mut self,
        environment: &str,
        creator: &str,
        sha: &str,
        ago: i64,
    ) {
        let body = json!({
            "action": "created",
            "deployment_status": { "state": "success", "environment": environment, "created_at": time(ago) },
            "deployment": {
                "id": self.deliveries.len(),
                "sha": sha,
                "creator": { "login": creator },
                "created_at": time(ago + 2),
            },
        });
        self.github("deployment_status", ago, body);
    }

    /// A crash at [`CRASHING_LINE`] of [`CART`], in a container that has only the service's folder.
    pub(crate) fn open_incident(&mut self, id: &str, service: &str, ago: i64) {
        let trace =
            format!("TypeError: cart is undefined\n    at total (/app/{CART}:{CRASHING_LINE}:3)");
        let data = json!({ "id": id, "service": service, "environment": "production", "title": "Checkout fails", "trace": trace });
        self.deliveries.push(event("incident.opened", ago, &data));
    }

    /// One outage of `web`: the crash `CRASH`, which #1 caused, and before it `alerts` incidents with
    /// no trace, `A0` first. By themselves those suspect the flag `banner`.
    pub(crate) fn storm(alerts: i64) -> Self {
        let mut story = Self::by_events(&[CART]);
        let sha = story.edit(CART, CRASHING_LINE).squash(1, super::HOUR);
        story.go_live("web", &sha, 38);
        story.deliveries.push(flag("web", "banner", 6));
        for index in 0..alerts {
            let (id, title) = (format!("A{index}"), format!("<i>banner</i> fails in zone {index}"));
            let data =
                json!({ "id": id, "service": "web", "environment": "production", "title": title });
            story.deliveries.push(event("incident.opened", if index == 0 { 5 } else { 4 }, &data));
        }
        story.open_incident("CRASH", "web", 0);
        story
    }
}
