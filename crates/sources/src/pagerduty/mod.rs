//! PagerDuty's v3 webhooks. An incident has a title and a service, and nothing else of the failure.

use changegraph_domain::event::{GraphEvent, Signal, SignalKind};
use changegraph_domain::{Failure, Provider, SourceRole};
use serde::Deserialize;

use crate::field::{Key, Text, Timestamp, or_default, split_leading_stage, split_stage};
use crate::json::{self, MalformedPayload, Required};
use crate::reported::{self, Incident};
use crate::{Delivery, Envelope, Headers, Normalized, Profile, Scheme, Source};

pub const PAGERDUTY: Provider = Provider::named("pagerduty");

pub(crate) struct PagerDuty;

impl Source for PagerDuty {
    fn profile(&self) -> Profile {
        let scheme = Scheme::sha256(&["x-pagerduty-signature"], "v1=");
        Profile {
            time_field: "event.occurred_at",
            retries_only_5xx: true,
            if_never_heard: Some(
                "PagerDuty makes the secret itself, so give that to `changegraph connection set-secret`.",
            ),
            ..Profile::new(PAGERDUTY, "PagerDuty", &[SourceRole::Incidents], scheme)
        }
    }

    fn envelope(&self, _: &dyn Headers, body: &[u8]) -> Envelope {
        let Heading { id, event_type } = heading(body).unwrap_or_default();
        Envelope::new(id.as_deref(), event_type.as_deref(), body)
    }

    fn next_step(&self, url: &str) -> String {
        format!(
            "Subscribe a generic webhook (v3) for {url} to the incident events. Then pass the \
             secret that PagerDuty shows to `changegraph connection set-secret`."
        )
    }

    fn normalize(&self, Delivery { body, .. }: Delivery<'_>) -> Normalized {
        let kind = match &*heading(body)?.event_type.0.required("event.event_type")? {
            "incident.triggered" | "incident.reopened" => SignalKind::Reopened,
            "incident.resolved" => SignalKind::Resolved,
            "incident.service_updated" => SignalKind::Mentioned,
            _ => return Ok(Vec::new()),
        };
        let Event { occurred_at: Timestamp(at), data } = json::parse::<Body<Event>>(body)?.event;
        let is_merged = data.resolve_reason.r#type.as_deref() == Some("merge_resolve_reason");
        let kind = match kind {
            SignalKind::Reopened => return Ok(data.into_incident()?.opened(at)),
            // It goes on as the other incident, so this is no recovery.
            SignalKind::Resolved if is_merged => SignalKind::Ignored,
            SignalKind::Resolved => return Ok(reported::resolved(data.id, at)),
            other => other,
        };
        Ok(vec![GraphEvent::Issue(data.into_incident()?.with_signal(Signal { at, kind }))])
    }
}

#[derive(Deserialize)]
struct Body<T> {
    event: T,
}

#[derive(Default, Deserialize)]
struct Heading {
    id: Text,
    event_type: Text,
}

#[derive(Deserialize)]
struct Event {
    occurred_at: Timestamp,
    data: Details,
}

#[derive(Deserialize)]
struct Details {
    id: Key,
    title: Text,
    html_url: Text,
    #[serde(default, deserialize_with = "or_default")]
    service: Service,
    #[serde(default, deserialize_with = "or_default")]
    resolve_reason: Reason,
}

#[derive(Default, Deserialize)]
struct Service {
    id: Text,
    summary: Text,
}

#[derive(Default, Deserialize)]
struct Reason {
    r#type: Text,
}

fn heading(body: &[u8]) -> Result<Heading, MalformedPayload> {
    Ok(json::parse::<Body<Heading>>(body)?.event)
}

impl Details {
    /// A service there is named for people, as `Checkout Service (prod)` is. Each reading of the
    /// name becomes a label, and the catalog takes the one that it knows.
    fn into_incident(self) -> Result<Incident, MalformedPayload> {
        let summary = self.service.summary.key("event.data.service.summary")?;
        let slug = summary.as_deref().map(slug).unwrap_or_default();
        // `Staging Loader` may be a name, and its page must not be lost. `[Staging] Web` is none.
        let is_set_apart =
            summary.as_ref().is_some_and(|it| it.starts_with(['[', '(']) || it.contains(" - "));
        let leading =
            split_leading_stage(&slug).filter(|_| is_set_apart || slug.starts_with("prod-"));
        let (name, environment) = leading.unwrap_or_else(|| split_stage(&slug));
        let labels = [
            ("service", summary.unwrap_or_default()),
            ("service_id", self.service.id.0.unwrap_or_default()),
            ("app", name.strip_suffix("-service").unwrap_or(name).to_owned()),
        ];
        Ok(Incident {
            title: self.title.0.unwrap_or_else(|| format!("Incident {}", self.id.0)),
            id: self.id,
            service: (!name.is_empty()).then(|| name.to_owned()),
            environment,
            url: self.html_url.web_url(),
            release: None,
            failure: Failure { is_relayed: true, ..Failure::default() }
                .labelled(labels.map(|(name, value)| (name.to_owned(), value))),
        })
    }
}

fn slug(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric() && !"_.".contains(c));
    Vec::from_iter(words.filter(|word| !word.is_empty())).join("-").to_lowercase()
}
