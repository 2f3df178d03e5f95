//! Objects of Vercel's REST API. A project's environment variables have no field here.

use changegraph_domain::event::{
    Activation, ActivationKind, Deployment, DeploymentState, ImportedActivation, Project, RepoRef,
};
use changegraph_domain::{CommitSha, Environment, Time};
use serde::Deserialize;
use serde_json::Value;

use super::{Meta, link_to};
use crate::field::{Key, Loose, MillisTimestamp, Text, or_default};
use crate::github;
use crate::json::{self, MalformedPayload, Required};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ProjectReport {
    pub project: Project,
    /// The deployment that serves production.
    pub live: Option<String>,
    /// Its last rollback or promotion by hand. Vercel keeps no earlier one.
    pub last_switch: Option<ImportedActivation>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DeploymentReport {
    pub deployment: Deployment,
    /// When it first went live, or only its build if it is staged. A preview has none.
    pub activation: Option<ImportedActivation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ProjectDetails {
    id: Key,
    name: Text,
    root_directory: Text,
    link: Option<Link>,
    #[serde(default)]
    targets: Value,
    last_alias_request: Option<AliasRequest>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Link {
    #[serde(rename = "type")]
    forge: Text,
    org: Text,
    repo: Text,
    repo_id: Loose<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AliasRequest {
    #[serde(rename = "type")]
    kind: Text,
    job_status: Text,
    to_deployment_id: Option<Key>,
    requested_at: Option<MillisTimestamp>,
}

/// A list and a single deployment name some of the same things differently.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DeploymentDetails {
    uid: Option<Key>,
    id: Option<Key>,
    url: Text,
    target: Text,
    #[serde(default)]
    custom_environment: Value,
    ready_state: Text,
    state: Text,
    ready_substate: Text,
    created: Option<MillisTimestamp>,
    created_at: Option<MillisTimestamp>,
    ready: Option<MillisTimestamp>,
    /// Each of these two is a time, a boolean or null.
    #[serde(default)]
    alias_assigned: Value,
    #[serde(default)]
    alias_assigned_at: Value,
    #[serde(default, deserialize_with = "or_default")]
    meta: Meta,
    #[serde(default, deserialize_with = "or_default")]
    git_source: GitSource,
}

#[derive(Default, Deserialize)]
struct GitSource {
    sha: Loose<CommitSha>,
    #[serde(rename = "ref")]
    branch: Text,
}

/// `now` is when it was read.
pub(crate) fn project(body: &[u8], now: Time) -> Result<ProjectReport, MalformedPayload> {
    let details: ProjectDetails = json::parse(body)?;
    let Key(id) = details.id;
    Ok(ProjectReport {
        live: Key::deserialize(&details.targets["production"]["id"]).ok().map(String::from),
        last_switch: details.last_alias_request.and_then(|request| request.activation(&id)),
        project: Project {
            id,
            name: details.name.key("name")?,
            repo: details.link.and_then(Link::repo),
            root: Some(details.root_directory.0.unwrap_or_default()),
            at: now,
        },
    })
}

pub(crate) fn deployment(body: &[u8], project: &str) -> Result<DeploymentReport, MalformedPayload> {
    let details: DeploymentDetails = json::parse(body)?;
    let Key(id) = details.uid.or(details.id).required("uid")?;
    let MillisTimestamp(created) = details.created.or(details.created_at).required("created")?;
    let state = match details.ready_state.as_deref().or(details.state.as_deref()) {
        Some("READY") => DeploymentState::Succeeded,
        Some("DELETED") if details.ready_substate.0.is_some() => DeploymentState::Succeeded,
        Some("ERROR") => DeploymentState::Failed,
        Some("CANCELED" | "BLOCKED" | "DELETED") => DeploymentState::Canceled,
        _ => DeploymentState::Building,
    };
    let custom = Key::deserialize(&details.custom_environment["slug"]).ok().map(String::from);
    let target = details.target.key("target")?.or(custom).map(crate::environment);

    let is_staged = details.ready_substate.as_deref() == Some("STAGED");
    let aliased = [details.alias_assigned_at, details.alias_assigned]
        .into_iter()
        .find_map(|time| MillisTimestamp::try_from(time).ok())
        .filter(|time| time.0 >= created && !is_staged);
    let activation =
        target.clone().filter(|_| state == DeploymentState::Succeeded).map(|environment| {
            ImportedActivation {
                may_be_later: aliased.is_none(),
                activation: Activation {
                    deployment: id.clone(),
                    project: project.to_owned(),
                    environment,
                    kind: if is_staged { ActivationKind::Build } else { ActivationKind::Promotion },
                    at: aliased.or(details.ready).map_or(created, |time| time.0),
                },
            }
        });
    let (sha, branch) = details.meta.into_commit();
    let deployment = Deployment {
        id,
        project: project.to_owned(),
        environment: Some(target.unwrap_or_else(|| Environment::new("preview"))),
        sha: sha.or(details.git_source.sha.0),
        revision: None,
        repo: None,
        branch: branch.or(details.git_source.branch.0),
        release: None,
        url: link_to(details.url),
        state,
        at: created,
    };
    Ok(DeploymentReport { deployment, activation })
}

/// What to ask for to get the page after this one.
pub(crate) fn next_page(body: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    struct List {
        pagination: Pagination,
    }
    #[derive(Deserialize)]
    struct Pagination {
        next: Text,
    }
    json::parse::<List>(body).ok()?.pagination.next.0
}

impl Link {
    fn repo(self) -> Option<RepoRef> {
        self.forge.as_deref().filter(|forge| forge.starts_with("github"))?;
        Some(RepoRef {
            name: format!("{}/{}", self.org.0?, self.repo.0?).parse().ok()?,
            id: self.repo_id.0.map(|id| github::repo_id(None, id)),
        })
    }
}

impl AliasRequest {
    fn activation(self, project: &str) -> Option<ImportedActivation> {
        let kind = match (self.kind.as_deref()?, self.job_status.as_deref()?) {
            ("rollback", "succeeded") => ActivationKind::Rollback,
            ("promote", "succeeded") => ActivationKind::Promotion,
            _ => return None,
        };
        let activation = Activation {
            deployment: self.to_deployment_id?.into(),
            project: project.to_owned(),
            environment: Environment::production(),
            kind,
            at: self.requested_at?.0,
        };
        Some(ImportedActivation { activation, may_be_later: false })
    }
}
