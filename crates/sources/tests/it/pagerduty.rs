use changegraph_domain::event::SignalKind;
use changegraph_sources::pagerduty::PAGERDUTY;
use serde_json::{Value, json};

use crate::{events, last, time, with};

pub(crate) fn incident(action: &str) -> Value {
    let data = json!({ "id": "P1", "title": "Down", "service": { "id": "S1", "summary": "web" } });
    json!({ "event": { "id": "E1", "event_type": format!("incident.{action}"), "occurred_at": time(60), "data": data } })
}

#[test]
fn only_a_plain_stage_in_a_services_name_is_its_environment() {
    for (summary, service, environment) in [
        ("Checkout API", "checkout-api", None),
        ("Checkout (Staging)", "checkout", Some("staging")),
        ("checkout-pre-prod", "checkout", Some("pre-prod")),
        ("checkout / prod / EU", "checkout", Some("prod-eu")),
        ("[Staging] Checkout", "checkout", Some("staging")),
        ("Staging Loader", "staging-loader", None),
        ("Code Review", "code-review", None),
        ("My Dev Portal", "my-dev-portal", None),
        ("Prod", "prod", None),
    ] {
        let told = with(incident("triggered"), [("/event/data/service/summary", summary.into())]);
        let opened = last!(Occurrence, events(PAGERDUTY, "", &told));
        assert_eq!(opened.project, Some(format!("service:{service}")));
        assert_eq!(opened.environment.as_ref().map(|it| it.as_str()), environment, "{summary}");
    }
}

#[test]
fn an_incident_that_is_merged_into_another_has_not_recovered() {
    assert_eq!(last!(Resolution, events(PAGERDUTY, "", &incident("resolved"))).at, time(60));
    let reason = json!({ "type": "merge_resolve_reason" });
    let merged = with(incident("resolved"), [("/event/data/resolve_reason", reason)]);
    assert_eq!(last!(Issue, events(PAGERDUTY, "", &merged)).signal.kind, SignalKind::Ignored);
}
