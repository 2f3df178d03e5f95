//! The `pull_request` event.

use changegraph_domain::event::{GraphEvent, PullRequest, PullRequestState};
use changegraph_domain::{CommitSha, Time};
use serde::Deserialize;

use super::Account;
use super::repository::Repo;
use crate::field::{Key, Loose, Parsed, Text, Timestamp, first_time, latest_time};
use crate::json::{MalformedPayload, Required};

#[derive(Deserialize)]
pub(super) struct Payload {
    action: Text,
    number: Option<Parsed<u32>>,
    pull_request: Pull,
    repository: Repo,
}

#[derive(Deserialize)]
struct Pull {
    number: Option<Parsed<u32>>,
    title: Text,
    user: Option<Account>,
    html_url: Text,
    state: Text,
    merged: Loose<bool>,
    merge_commit_sha: Loose<CommitSha>,
    base: Option<Base>,
    commits: Loose<u32>,
    created_at: Option<Timestamp>,
    updated_at: Option<Timestamp>,
    closed_at: Option<Timestamp>,
    merged_at: Option<Timestamp>,
}

#[derive(Deserialize)]
struct Base {
    #[serde(rename = "ref")]
    branch: Option<Key>,
}

pub(super) fn normalize(
    Payload { action, number, pull_request: pull, repository }: Payload,
    host: Option<&str>,
) -> Result<Vec<GraphEvent>, MalformedPayload> {
    let updated_at =
        latest_time([pull.created_at, pull.updated_at, pull.closed_at, pull.merged_at])
            .required("pull_request.updated_at")?;
    let state = pull.state(action.as_deref(), updated_at)?;
    let pull_request = PullRequest {
        repo: repository.id(host),
        number: pull.number.or(number).required("pull_request.number")?.0,
        title: pull.title.0.unwrap_or_default(),
        author: pull.user.and_then(|user| user.login.0),
        url: pull.html_url.web_url(),
        state,
        base_branch: pull.base.and_then(|base| base.branch).map(String::from),
        commit_count: pull.commits.0,
        updated_at,
    };
    Ok(vec![
        GraphEvent::Repository(repository.as_of(updated_at, host)),
        GraphEvent::PullRequest(pull_request),
    ])
}

impl Pull {
    fn state(
        &self,
        action: Option<&str>,
        updated_at: Time,
    ) -> Result<PullRequestState, MalformedPayload> {
        // Until the merge, `merge_commit_sha` is a throw-away test merge.
        if self.merged.0.unwrap_or(self.merged_at.is_some()) {
            let sha = self.merge_commit_sha.0.clone().ok_or_else(|| {
                MalformedPayload::new("pull_request.merge_commit_sha", "merged, but not a full SHA")
            })?;
            let at = first_time([self.merged_at, self.closed_at]).unwrap_or(updated_at);
            Ok(PullRequestState::Merged { sha, at })
        } else if self.state.as_deref().or(action) == Some("closed") {
            Ok(PullRequestState::Closed)
        } else {
            Ok(PullRequestState::Open)
        }
    }
}
