//! Webhook bodies in the vendors' shapes.

use changegraph_domain::{Provider, Time};
use changegraph_fixtures::Delivery;
use changegraph_sources::github::GITHUB;
use changegraph_sources::sentry::SENTRY;
use changegraph_sources::vercel::VERCEL;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use crate::repository::{Commit, Place};

pub(crate) const BODY_BYTES: usize = 8 << 10;

/// `before` is the head that they were pushed on top of.
pub(crate) fn push(before: &str, commits: &[Commit]) -> Delivery {
    let head = &commits[commits.len() - 1];
    let listed = commits.iter().map(|commit| {
        json!({
            "id": commit.sha,
            "timestamp": commit.at,
            "message": commit.title(),
            "author": { "name": "team", "username": "team" },
            "added": [],
            "removed": [],
            "modified": [commit.edited.path()],
        })
    });
    let body = json!({
        "ref": "refs/heads/main",
        "before": before,
        "after": head.sha,
        "commits": Vec::from_iter(listed),
        "repository": repository(head.at),
    });
    delivery(GITHUB, "push", &body)
}

/// A pull request that was merged by rebasing these commits.
pub(crate) fn merge(number: usize, commits: &[Commit]) -> Delivery {
    let head = &commits[commits.len() - 1];
    let pull_request = json!({
        "number": number,
        "title": format!("Adjust the rates, part {number}"),
        "html_url": format!("https://github.example/acme/shop/pull/{number}"),
        "state": "closed",
        "merged": true,
        "merged_at": head.at,
        "updated_at": head.at,
        "merge_commit_sha": head.sha,
        "commits": commits.len(),
        "base": { "ref": "main" },
        "user": { "login": "team" },
    });
    let body = json!({ "action": "closed", "pull_request": pull_request, "repository": repository(head.at) });
    delivery(GITHUB, "pull_request", &body)
}

/// `stage` is `succeeded` or `promoted`.
pub(crate) fn deploy(stage: &str, sha: &str, at: Time) -> Delivery {
    deploy_to("production", stage, sha, at)
}

pub(crate) fn go_live(sha: &str, at: Time) -> [Delivery; 2] {
    ["succeeded", "promoted"].map(|stage| deploy(stage, sha, at))
}

pub(crate) fn deploy_to(target: &str, stage: &str, sha: &str, at: Time) -> Delivery {
    let event = format!("deployment.{stage}");
    let meta =
        json!({ "githubCommitSha": sha, "githubCommitOrg": "acme", "githubCommitRepo": "shop" });
    let deployment = json!({ "id": format!("dpl_{}", &sha[..24]), "name": "web", "meta": meta });
    let body = json!({
        "id": Uuid::new_v4(),
        "type": event,
        "createdAt": at.timestamp_millis(),
        "payload": { "project": { "id": "prj_web" }, "deployment": deployment, "target": target },
    });
    delivery(VERCEL, &event, &body)
}

/// An error at `place`, below ten frames of a framework.
pub(crate) fn crash(issue: usize, release: &str, place: Place, at: Time) -> Delivery {
    let framework = (0..10).map(|depth| {
        json!({
            "filename": format!("/var/task/node_modules/router/lib/layer{depth}.js"),
            "function": "Layer.handle",
            "lineno": 95 + depth,
            "in_app": false,
        })
    });
    let own = json!({
        "filename": format!("/var/task/{}", place.path()),
        "function": place.function(),
        "lineno": place.line(),
        "in_app": true,
    });
    let frames = framework.chain([own]).collect();
    error(issue, release, ("Cannot read properties of undefined", frames), at)
}

/// The frame that threw is last.
pub(crate) fn error(
    issue: usize,
    release: &str,
    (message, frames): (&str, Vec<Value>),
    at: Time,
) -> Delivery {
    let exception =
        json!({ "type": "TypeError", "value": message, "stacktrace": { "frames": frames } });
    let event = json!({
        "event_id": Uuid::new_v4().simple().to_string(),
        "issue_id": issue.to_string(),
        "project": 10,
        "title": format!("TypeError: {message}"),
        "timestamp": at.timestamp_millis() as f64 / 1000.0,
        "release": release,
        "environment": "production",
        "exception": { "values": [exception] },
    });
    let body = json!({ "action": "triggered", "data": { "event": event } });
    delivery(SENTRY, "event_alert", &body)
}

/// An error with no trace and no release, in a project that belongs to no service.
pub(crate) fn stray_error(issue: usize, at: Time) -> Delivery {
    let event = json!({
        "event_id": Uuid::new_v4().simple().to_string(),
        "issue_id": format!("9{issue:09}"),
        "project": 11,
        "title": format!("Export {issue} timed out"),
        "timestamp": at.timestamp(),
        "environment": "production",
    });
    delivery(SENTRY, "event_alert", &json!({ "action": "triggered", "data": { "event": event } }))
}

/// Fills a body up to [`BODY_BYTES`] with what real ones mostly hold: links and IDs that we ignore.
pub(crate) fn padded(mut delivery: Delivery) -> Delivery {
    let body = &mut delivery.body;
    body.pop();
    for number in 0.. {
        let id = &made_up_sha(&format!("{} {number}", delivery.id))[..16];
        let link = format!(r#","url_{number}":"https://api.example/repos/acme/shop/objects/{id}""#);
        if body.len() + link.len() >= BODY_BYTES {
            break;
        }
        body.extend(link.bytes());
    }
    body.resize(BODY_BYTES - 1, b' ');
    body.push(b'}');
    delivery
}

pub(crate) fn made_up_sha(seed: &str) -> String {
    hex::encode(&Sha256::digest(seed)[..20])
}

fn repository(pushed_at: Time) -> Value {
    json!({ "id": 7, "full_name": "acme/shop", "default_branch": "main", "pushed_at": pushed_at.timestamp() })
}

fn delivery(provider: Provider, event: &str, body: &Value) -> Delivery {
    let id = Uuid::new_v4().to_string();
    Delivery { provider, event: event.to_owned(), id, body: body.to_string().into_bytes() }
}
