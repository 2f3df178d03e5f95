//! A deployment, as a webhook or the API has it.

use std::collections::BTreeMap;

use changegraph_domain::event::{ActivationKind, GraphEvent, ImportedActivation, Repository};
use changegraph_domain::{CommitSha, Environment};
use serde::Deserialize;

use super::{GITLAB, project_of};
use crate::Normalized;
use crate::field::{Key, Parsed, Text, Timestamp, first_time, or_default};
use crate::forge::Repo;
use crate::forge::deployment::{Report, split_environment};
use crate::json::{self, MalformedPayload};

#[derive(Deserialize)]
struct Outline {
    status: Text,
}

#[derive(Deserialize)]
struct Payload {
    deployment_id: Option<Key>,
    status_changed_at: Timestamp,
    environment: Key,
    environment_tier: Text,
    /// No field has the whole SHA.
    commit_url: Key,
    r#ref: Text,
    deployable_url: Text,
}

#[derive(Deserialize)]
struct Listed {
    id: Key,
    sha: Parsed<CommitSha>,
    r#ref: Text,
    environment: Place,
    updated_at: Timestamp,
    #[serde(default, deserialize_with = "or_default")]
    deployable: Job,
}

/// An environment. Only their own list has the tier.
#[derive(Deserialize)]
pub(super) struct Place {
    pub(super) name: Key,
    pub(super) tier: Text,
}

#[derive(Default, Deserialize)]
struct Job {
    finished_at: Option<Timestamp>,
    web_url: Text,
}

pub(super) fn normalize(body: &[u8]) -> Normalized {
    let kind = match json::parse::<Outline>(body)?.status.as_deref() {
        Some("running") => ActivationKind::Rollout,
        Some("success") => ActivationKind::Promotion,
        // A job that waits for its pods fails when they crash, by which time some have served.
        Some("failed" | "canceled") => ActivationKind::FailedRollout,
        _ => return Ok(Vec::new()),
    };
    let payload: Payload = json::parse(body)?;
    let sha = payload.commit_url.0.rsplit('/').next().and_then(|sha| sha.parse::<CommitSha>().ok());
    let sha =
        sha.ok_or_else(|| MalformedPayload::new("commit_url", "does not end in a full SHA"))?;
    let Timestamp(at) = payload.status_changed_at;
    let (environment, part) = place(&payload.environment.0, payload.environment_tier.as_deref());
    let report = Report {
        kind,
        id: (payload.deployment_id.map(String::from))
            .unwrap_or_else(|| format!("{environment}-{}-{}", at.timestamp(), sha.short())),
        environment,
        part,
        sha,
        branch: payload.r#ref.0,
        url: payload.deployable_url.web_url(),
        created_at: None,
        at,
    };
    Ok(report.into_events((GITLAB, None), project_of(body)?.as_of(at, None)))
}

/// What the webhook for a listed deployment said. `tiers` are by the environments' names.
pub(super) fn listed(body: &[u8], repo: &Repo, tiers: &BTreeMap<String, String>) -> Normalized {
    let Listed { id, sha, r#ref, environment: Place { name, .. }, updated_at, deployable } =
        json::parse(body)?;
    let at = first_time([deployable.finished_at]).unwrap_or(updated_at.0);
    let (environment, part) = place(&name.0, tiers.get(&name.0).map(String::as_str));
    let (id, sha, branch, url) = (id.0, sha.0, r#ref.0, deployable.web_url.web_url());
    let kind = ActivationKind::Promotion;
    let went_live = Report { id, kind, environment, part, sha, branch, url, created_at: None, at };
    let (id, name) = (repo.id.clone(), repo.name.clone());
    let repository = Repository { id, name, former_name: None, url: None, at };
    let imported = |event| match event {
        // The repository may have had another name back then.
        GraphEvent::Repository(_) => None,
        GraphEvent::Activation(activation) => {
            Some(GraphEvent::ImportedActivation(ImportedActivation {
                activation,
                may_be_later: false,
            }))
        }
        other => Some(other),
    };
    Ok(went_live.into_events((GITLAB, None), repository).into_iter().filter_map(imported).collect())
}

/// A name is free text, so the tier decides where the two disagree.
fn place<'a>(name: &'a str, tier: Option<&str>) -> (Environment, Option<&'a str>) {
    let (named, part) = split_environment(name);
    let in_tier = |tier| Environment::new(&format!("{tier}-{named}"));
    let environment = match tier {
        Some(tier @ "production")
            if Environment::stage_in(named.as_str()) != Some(Environment::production()) =>
        {
            in_tier(tier)
        }
        Some(tier @ ("staging" | "testing" | "development"))
            if !named.is_known_non_production() =>
        {
            Some(in_tier(tier))
                .filter(Environment::is_known_non_production)
                .unwrap_or(Environment::new(tier))
        }
        _ => named,
    };
    (environment, part)
}
