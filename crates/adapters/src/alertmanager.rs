//! Prometheus Alertmanager's webhook. Each firing of each alert in a group is an issue.

use std::collections::BTreeMap;

use changegraph_domain::event::{GraphEvent, Issue, IssueKey, IssueKind, Signal, SignalKind};
use changegraph_domain::{Environment, Failure, project};
use chrono::SecondsFormat;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::envelope::content_hash;
use crate::field::{Key, Loose, Text, Timestamp, or_default};
use crate::json::{self, MalformedPayload};

const ENVIRONMENT_LABELS: [&str; 2] = ["environment", "env"];

#[derive(Deserialize)]
struct Group {
    status: Text,
    alerts: Vec<Alert>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Alert {
    status: Text,
    #[serde(default, deserialize_with = "or_default")]
    labels: BTreeMap<String, String>,
    #[serde(default, deserialize_with = "or_default")]
    annotations: Annotations,
    starts_at: Timestamp,
    /// The year 1 while it fires.
    #[serde(default)]
    ends_at: Value,
    #[serde(rename = "generatorURL")]
    generator_url: Text,
    fingerprint: Option<Key>,
}

#[derive(Default, Deserialize)]
struct Annotations {
    summary: Text,
}

pub(crate) fn normalize(body: &[u8]) -> Result<Vec<GraphEvent>, MalformedPayload> {
    let Group { status, alerts } = json::parse(body)?;
    alerts.into_iter().map(|alert| alert.into_issue(&status).map(GraphEvent::Issue)).collect()
}

impl Alert {
    fn into_issue(self, group_status: &Text) -> Result<Issue, MalformedPayload> {
        let label = |name: &str| {
            let value = self.labels.get(name).filter(|value| !value.trim().is_empty());
            Loose(value.cloned())
        };
        let service = label("service").key("labels.service")?;
        let environment = Loose(ENVIRONMENT_LABELS.into_iter().find_map(|name| label(name).0));
        let title: Vec<_> =
            label("alertname").0.into_iter().chain(self.annotations.summary.0).collect();
        // A fingerprint is a hash of the labels, and old releases send none.
        let by_labels = || content_hash("labels", json!(self.labels).to_string().as_bytes());
        let fingerprint = self.fingerprint.map_or_else(by_labels, String::from);

        let Timestamp(started) = self.starts_at;
        let signal = match self.status.as_deref().or(group_status.as_deref()) {
            Some("resolved") => Signal {
                at: Timestamp::try_from(self.ends_at).map_or(started, |end| end.0.max(started)),
                kind: SignalKind::Resolved,
            },
            _ => Signal { at: started, kind: SignalKind::Seen },
        };
        let id = format!("{fingerprint}@{}", started.to_rfc3339_opts(SecondsFormat::AutoSi, true));
        Ok(Issue {
            title: if title.is_empty() { format!("Alert {fingerprint}") } else { title.join(": ") },
            key: IssueKey { kind: IssueKind::MetricAlert, id },
            project: service.as_deref().map(project::of_service),
            url: self.generator_url.web_url(),
            environment: environment.key("labels.environment")?.map(Environment::from),
            hint: Failure::default(),
            first_seen: started,
            signal,
        })
    }
}
