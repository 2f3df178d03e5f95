//! The `deployment_status` event. Only a success says that something went live.

use changegraph_domain::CommitSha;
use changegraph_domain::event::ActivationKind;
use serde::Deserialize;

use super::GITHUB;
use crate::Normalized;
use crate::field::{Key, Loose, Parsed, Text, Timestamp};
use crate::forge::deployment::{Report, split_environment};
use crate::forge::{Account, repository};
use crate::json::{self, Required};
use crate::vercel::VERCEL;

const VERCEL_LOGIN: &str = "vercel[bot]";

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
    repository: repository::Details,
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
    let by_vercel = deployment.creator.is_some_and(|it| it.login.as_deref() == Some(VERCEL_LOGIN));
    let went_live = Report {
        id,
        kind: ActivationKind::Promotion,
        environment,
        part,
        branch: deployment.r#ref.0.filter(|name| name != sha.as_str()),
        sha,
        url: status.environment_url.web_url(),
        created_at: deployment.created_at.map(|created| created.0),
        at,
    };
    Ok(went_live.into_events((GITHUB, by_vercel.then_some(VERCEL)), repository.as_of(at, host)))
}
