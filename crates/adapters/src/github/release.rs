//! The `release` event.

use changegraph_domain::event::{GraphEvent, Release};
use serde::Deserialize;

use super::repository::Repo;
use crate::field::{Key, Loose, Text, Timestamp, latest_time};
use crate::json::{MalformedPayload, Required};

pub(super) const ACTIONS: &[&str] =
    &["created", "deleted", "edited", "prereleased", "published", "released", "unpublished"];

#[derive(Deserialize)]
pub(super) struct Payload {
    action: Text,
    release: Details,
    repository: Repo,
}

#[derive(Deserialize)]
struct Details {
    id: Option<Key>,
    tag_name: Text,
    name: Text,
    html_url: Text,
    draft: Loose<bool>,
    created_at: Option<Timestamp>,
    updated_at: Option<Timestamp>,
    published_at: Option<Timestamp>,
}

pub(super) fn normalize(
    Payload { action, release, repository }: Payload,
    host: Option<&str>,
) -> Result<Vec<GraphEvent>, MalformedPayload> {
    let at = latest_time([release.created_at, release.updated_at, release.published_at])
        .or_else(|| repository.latest_time())
        .required("release.published_at")?;
    let named = GraphEvent::Repository(repository.as_of(at, host));
    let is_draft = release.draft.0 == Some(true) || action.as_deref() == Some("unpublished");
    // A draft can be saved before its tag is chosen.
    if is_draft && release.tag_name.0.is_none() {
        return Ok(vec![named]);
    }
    let tag = release.tag_name.key("release.tag_name")?.required("release.tag_name")?;
    let release = Release {
        repo: repository.id(host),
        external_id: release.id.map_or_else(|| tag.clone(), String::from),
        tag,
        name: release.name.0,
        url: release.html_url.web_url(),
        published_at: release.published_at.filter(|_| !is_draft).map(|time| time.0),
        deleted: action.as_deref() == Some("deleted"),
        at,
    };
    Ok(vec![named, GraphEvent::Release(release)])
}
