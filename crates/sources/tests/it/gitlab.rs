use changegraph_domain::event::PullRequestState;
use changegraph_sources::gitlab::GITLAB;
use serde_json::{Value, json};

use crate::{events, last, refusal, sha, time, with};

fn body(kind: &str, fields: Value) -> Value {
    let project = json!({ "id": 7, "path_with_namespace": "acme/shop/web", "web_url": "https://gitlab.example.com/acme/shop/web" });
    with(fields, [("/object_kind", kind.into()), ("/project", project)])
}

pub(crate) fn push() -> Value {
    let message =
        "Merge branch 'tax' into 'main'\n\nRound tax\n\nSee merge request acme/shop/web!12";
    let commits = json!([{ "id": sha('b'), "message": message, "timestamp": time(60) }]);
    body(
        "push",
        json!({ "ref": "refs/heads/main", "before": sha('a'), "after": sha('b'), "commits": commits }),
    )
}

pub(crate) fn merge_request() -> Value {
    let attributes = json!({
        "iid": 12, "action": "merge", "state": "merged", "author_id": 1, "updated_at": "1970-01-01 00:01:00 UTC",
        "merge_commit_sha": sha('a'), "squash_commit_sha": sha('b'),
        "last_commit": { "id": sha('c'), "author": { "name": "Ada" } },
    });
    body(
        "merge_request",
        json!({ "user": { "id": 2, "username": "merger" }, "object_attributes": attributes }),
    )
}

pub(crate) fn deployment() -> Value {
    let commit_url = format!("https://gitlab.example.com/acme/shop/web/-/commit/{}", sha('a'));
    body(
        "deployment",
        json!({ "status": "success", "status_changed_at": "1970-01-01 02:01:00 +0200", "environment": "production", "commit_url": commit_url }),
    )
}

#[test]
fn a_push_has_its_last_commits_time_and_a_merge_its_requests_title() {
    let push = last!(Push, events(GITLAB, "", &push()));
    assert_eq!(
        (push.repo.as_str(), push.at, &*push.commits[0].title),
        ("gitlab.example.com/7", time(60), "Round tax (!12)")
    );
}

#[test]
fn a_push_that_lists_no_commit_is_no_fault() {
    let bare = with(push(), [("/commits", json!([]))]);
    assert_eq!(events(GITLAB, "", &bare), []);
    assert_eq!(events(GITLAB, "", &with(bare.clone(), [("/after", "0".repeat(40).into())])), []);
    let tagged = with(bare, [("/ref", "refs/tags/v1".into()), ("/checkout_sha", json!(sha('c')))]);
    assert_eq!(last!(Tag, events(GITLAB, "", &tagged)).sha, Some(sha('c')));
}

#[test]
fn what_landed_is_the_merge_commit_else_the_squash_commit_else_the_head() {
    let mut told = merge_request();
    for (landed, field) in
        [('a', "merge_commit_sha"), ('b', "squash_commit_sha"), ('c', "last_commit")]
    {
        let request = last!(PullRequest, events(GITLAB, "", &told));
        assert_eq!(request.state, PullRequestState::Merged { sha: sha(landed), at: time(60) });
        told["object_attributes"][field].take();
    }
    assert_eq!(refusal(GITLAB, "", &told), "object_attributes.merge_commit_sha: missing");
}

#[test]
fn neither_who_merged_nor_a_later_edit_is_taken_for_the_merge_requests_own() {
    let author = |user: i64| {
        last!(PullRequest, events(GITLAB, "", &with(merge_request(), [("/user/id", user.into())])))
            .author
    };
    assert_eq!([author(2), author(1)], ["Ada", "merger"].map(|name| Some(name.to_owned())));
    let edit = with(merge_request(), [("/object_attributes/action", "update".into())]);
    assert_eq!(events(GITLAB, "", &edit), []);
}

#[test]
fn a_deployments_tier_overrules_its_name() {
    for (name, tier, expected) in [
        ("prod", "production", "production"),
        ("eu", "production", "production-eu"),
        ("eu", "other", "eu"),
        ("demo", "staging", "staging-demo"),
        ("prod-copy", "testing", "testing"),
        ("review/tax", "development", "review/tax"),
    ] {
        let told =
            with(deployment(), [("/environment", name.into()), ("/environment_tier", tier.into())]);
        let live = last!(Activation, events(GITLAB, "", &told));
        assert_eq!((live.environment.as_str(), live.at), (expected, time(60)));
    }
}

#[test]
fn a_deployment_that_runs_or_fails_is_a_rollout_and_one_that_waits_is_nothing() {
    let told = |status: &str| events(GITLAB, "", &with(deployment(), [("/status", status.into())]));
    assert_eq!(last!(Activation, told("running")).kind.as_ref(), "rollout");
    assert_eq!(last!(Activation, told("failed")).kind.as_ref(), "failed_rollout");
    assert_eq!(last!(Activation, told("canceled")).kind.as_ref(), "failed_rollout");
    assert_eq!(told("blocked"), []);
}
