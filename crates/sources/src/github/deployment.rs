//! The `deployment_status` event. Only a success says that something went live.

use changegraph_domain::event::{
    Activation, ActivationKind, Deployment, DeploymentState, GraphEvent, Project, RepoRef,
};
use changegraph_domain::{CommitSha, Environment, project};
use serde::Deserialize;

use super::repository::Repo;
use super::{Account, GITHUB};
use crate::Normalized;
use crate::field::{Key, Loose, Parsed, Text, Timestamp};
use crate::json::{self, Required};
use crate::vercel::VERCEL;

const VERCEL_LOGIN: &str = "vercel[bot]";
/// What stands between an environment and a project's name. A bare hyphen is part of a name.
const SEPARATORS: [&str; 4] = [" \u{2013} ", " \u{2014} ", " - ", " / "];

#[derive(Deserialize)]
struct Outline {
    deployment_status: State,
}

#[derive(Deserialize)]
struct State {
    state: Text,
}

#[derive(Deserialize)]
struct Payload {
    deployment_status: Status,
    deployment: Details,
    repository: Repo,
}

#[derive(Deserialize)]
struct Status {
    environment: Text,
    environment_url: Text,
    created_at: Timestamp,
}

#[derive(Deserialize)]
struct Details {
    id: Key,
    sha: Parsed<CommitSha>,
    r#ref: Text,
    environment: Text,
    creator: Option<Account>,
    created_at: Option<Timestamp>,
}

pub(super) fn normalize(body: &[u8], host: Option<&str>) -> Normalized {
    if json::parse::<Outline>(body)?.deployment_status.state.as_deref() != Some("success") {
        return Ok(Vec::new());
    }
    let Payload { deployment_status: status, deployment, repository } = json::parse(body)?;
    let (Timestamp(at), Key(id), Parsed(sha)) = (status.created_at, deployment.id, deployment.sha);
    let named = Loose(status.environment.0.or(deployment.environment.0));
    let named = named.key("deployment.environment")?.required("deployment.environment")?;
    let (environment, part) = split_environment(&named);
    let repository = repository.as_of(at, host);
    let by_vercel = deployment.creator.is_some_and(|it| it.login.as_deref() == Some(VERCEL_LOGIN));
    let project = project::of_forge(GITHUB, by_vercel.then_some(VERCEL), &repository.id, part);
    Ok(vec![
        GraphEvent::Project(Project {
            id: project.clone(),
            name: part.map(str::to_owned),
            repo: Some(RepoRef { name: repository.name.clone(), id: Some(repository.id.clone()) }),
            root: None,
            at,
        }),
        GraphEvent::Repository(repository),
        GraphEvent::Deployment(Deployment {
            id: id.clone(),
            project: project.clone(),
            environment: Some(environment.clone()),
            branch: deployment.r#ref.0.filter(|name| name != sha.as_str()),
            sha: Some(sha),
            revision: None,
            repo: None,
            release: None,
            url: status.environment_url.web_url(),
            state: DeploymentState::Succeeded,
            at: deployment.created_at.map_or(at, |created| created.0.min(at)),
        }),
        GraphEvent::Activation(Activation {
            deployment: id,
            project,
            environment,
            kind: ActivationKind::Promotion,
            at,
        }),
    ])
}

/// Reads `Production – web` or `web / production`. A name with no known environment stays whole.
fn split_environment(name: &str) -> (Environment, Option<&str>) {
    let halves = SEPARATORS.iter().find_map(|separator| name.trim().split_once(separator));
    let mut readings = halves.into_iter().flat_map(|(left, right)| [(left, right), (right, left)]);
    let known = readings.find_map(|(environment, part)| {
        let environment = crate::environment(environment);
        (environment == Environment::production() || environment.is_known_non_production())
            .then(|| (environment, Some(part.trim())))
    });
    known.unwrap_or_else(|| (crate::environment(name), None))
}
