//! A Datadog monitor, in the template of `deploy/datadog/payload.json`.

use changegraph_domain::Symptom;
use serde::Deserialize;

use super::Body;
use crate::Normalized;
use crate::field::{Key, Loose, MillisTimestamp, Text};
use crate::json::{self, Required};
use crate::reported::{self, Incident};

/// The test button leaves most variables empty.
#[derive(Deserialize)]
struct Outline {
    data: State,
}

#[derive(Deserialize)]
struct State {
    transition: Text,
    title: Text,
}

#[derive(Deserialize)]
struct Monitor {
    /// One value from trigger to recovery.
    id: Text,
    monitor: Text,
    /// The tags of the monitor's group that fired.
    scope: Text,
    description: Text,
    query: Text,
    service: Text,
    environment: Text,
    release: Text,
    /// `name:value`, with commas between.
    tags: Text,
    url: Text,
}

pub(super) fn normalize(body: &[u8]) -> Normalized {
    let State { transition, title } = json::parse::<Outline>(body)?.data;
    let has_recovered = match transition.as_deref() {
        _ if title.as_deref().is_some_and(|it| it.contains("[TEST]")) => return Ok(Vec::new()),
        Some("Triggered" | "Re-Triggered") => false,
        Some("Recovered") => true,
        _ => return Ok(Vec::new()),
    };
    let Body::<Monitor> { timestamp: MillisTimestamp(at), data } = json::parse(body)?;
    let scope = data.scope.as_deref().unwrap_or_default();
    let id = data.id.0.or(data.monitor.0.map(|monitor| format!("{monitor} {scope}")));
    let id = Key(Loose(id).key("data.id")?.required("data.id")?);
    if has_recovered {
        return Ok(reported::resolved(id, at));
    }
    let tags = data.tags.as_deref().unwrap_or_default().split(',');
    let tags = tags.filter_map(|tag| tag.trim().split_once(':'));
    let labels = (tags.chain(data.query.as_deref().map(|query| ("query", query))))
        // Kubernetes's own names come as `kube_namespace` and the like.
        .map(|(name, value)| (name.trim_start_matches("kube_").to_owned(), value.to_owned()));
    let failure =
        changegraph_traces::read_symptom(None, data.description.as_deref()).labelled(labels);
    let environment = data.environment.key("data.environment")?.map(crate::environment);
    let incident = Incident {
        id,
        service: data.service.key("data.service")?,
        environment: environment.or_else(|| Symptom::new("", &failure).stage()),
        title: without_state(&title.0.required("data.title")?).to_owned(),
        url: data.url.web_url(),
        release: data.release.key("data.release")?,
        failure,
    };
    Ok(incident.opened(at))
}

/// Takes `[P1] [Triggered on {host:a}]` off the front.
fn without_state(title: &str) -> &str {
    let state = ["[Triggered", "[Re-Triggered"].into_iter().find_map(|it| title.split_once(it));
    let rest = state.and_then(|(_, rest)| rest.split_once("] ")).map(|(_, rest)| rest.trim());
    rest.filter(|rest| !rest.is_empty()).unwrap_or(title)
}
