//! The `issue` resource: a status, with no stack, release or environment.

use changegraph_domain::event::{GraphEvent, Issue, IssueKey, IssueKind, Signal, SignalKind};
use changegraph_domain::{Exception, Failure, Frame};
use serde::Deserialize;

use super::{Body, failure};
use crate::field::{Key, Text, Timestamp, first_time, or_default};
use crate::json::{MalformedPayload, Required};

#[derive(Deserialize)]
pub(super) struct Data {
    issue: Details,
}

#[derive(Deserialize)]
struct Details {
    id: Key,
    title: Text,
    web_url: Text,
    permalink: Text,
    substatus: Text,
    #[serde(default, deserialize_with = "or_default")]
    project: Project,
    #[serde(default, deserialize_with = "or_default")]
    metadata: Metadata,
    #[serde(rename = "firstSeen")]
    first_seen: Option<Timestamp>,
    #[serde(rename = "lastSeen")]
    last_seen: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
struct Project {
    id: Option<Key>,
    slug: Text,
}

#[derive(Default, Deserialize)]
struct Metadata {
    #[serde(rename = "type")]
    kind: Text,
    value: Text,
    title: Text,
    filename: Text,
    function: Text,
}

pub(super) fn normalize(
    Body { action, data: Data { issue } }: Body<Data>,
) -> Result<Vec<GraphEvent>, MalformedPayload> {
    let first_seen =
        first_time([issue.first_seen, issue.last_seen]).required("data.issue.firstSeen")?;
    let at = first_time([issue.last_seen]).unwrap_or(first_seen);
    let kind = match (action.as_deref(), issue.substatus.as_deref()) {
        (Some("unresolved"), Some("regressed")) => SignalKind::Regressed,
        (Some("unresolved"), Some("escalating")) => SignalKind::Escalated,
        (Some("unresolved"), _) => SignalKind::Reopened,
        (Some("resolved"), _) => SignalKind::Resolved,
        // The docs say `archived`, and the server sends `ignored` or both.
        (Some("ignored" | "archived"), _) => SignalKind::Ignored,
        _ => SignalKind::Seen,
    };
    let project_id = issue.project.id.map(String::from);
    let slug = issue.project.slug.key("data.issue.project.slug")?;
    let hint = issue.metadata.into_hint();

    let mut events = Vec::from_iter(super::project(project_id.as_deref(), slug.as_deref(), at));
    events.push(GraphEvent::Issue(Issue {
        title: issue.title.0.unwrap_or_else(|| failure::title(&hint, &issue.id.0)),
        key: IssueKey { kind: IssueKind::Issue, id: issue.id.into() },
        project: project_id.or(slug),
        url: issue.web_url.web_url().or_else(|| issue.permalink.web_url()),
        environment: None,
        hint,
        first_seen,
        signal: Signal { at, kind },
    }));
    Ok(events)
}

impl Metadata {
    fn into_hint(self) -> Failure {
        let frame =
            Frame { filename: self.filename.0, function: self.function.0, ..Frame::default() };
        let exception = Exception {
            kind: self.kind.0,
            message: self.value.0.or(self.title.0),
            frames: Vec::from_iter((frame != Frame::default()).then_some(frame)),
        };
        let exception = (exception != Exception::default()).then_some(exception);
        Failure { exceptions: Vec::from_iter(exception) }
    }
}
