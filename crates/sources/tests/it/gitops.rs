use changegraph_domain::Provider;
use changegraph_domain::event::GraphEvent;
use changegraph_sources::argocd::ARGOCD;
use changegraph_sources::flux::FLUX;
use changegraph_sources::gitops::own_tags;
use serde_json::{Value, json};

use crate::{events, last, sha, time, with};

pub(crate) fn sync() -> Value {
    json!({
        "application": "web", "namespace": "shop-staging", "phase": "Succeeded", "health": "Healthy",
        "started_at": time(60), "finished_at": time(70), "health_changed_at": time(90),
        "sources": [{ "repo": "ssh://git@git.example.com:22/acme/ops/config.git", "path": "./web/", "revision": sha('a') }],
        "images": ["shop/web:v2"],
    })
}

pub(crate) fn reconciliation() -> Value {
    json!({
        "involvedObject": { "kind": "Kustomization", "name": "web" },
        "reason": "ReconciliationSucceeded",
        "timestamp": time(60),
        "metadata": { "revision": format!("release/2@sha1:{}", sha('a')) },
    })
}

fn steps(provider: Provider, body: &Value) -> Vec<String> {
    let step = |event| match event {
        GraphEvent::Activation(it) => Some(format!(
            "{} {} {} {}",
            it.project,
            it.deployment,
            it.kind.as_ref(),
            it.at.timestamp()
        )),
        _ => None,
    };
    events(provider, "", body).into_iter().filter_map(step).collect()
}

#[test]
fn a_sync_is_two_deploys_which_are_live_once_the_application_is_healthy() {
    let expected = [
        "service:web staging-v2 rollout 60",
        "service:web staging-v2 promotion 90",
        "manifests:web:acme/ops/config:web staging-aaaaaaa rollout 60",
        "manifests:web:acme/ops/config:web staging-aaaaaaa promotion 90",
    ];
    assert_eq!(steps(ARGOCD, &sync()), expected);
    assert_eq!(
        steps(ARGOCD, &with(sync(), [("/health", "Progressing".into())])),
        [expected[0], expected[2]]
    );
    assert_eq!(
        steps(ARGOCD, &with(sync(), [("/phase", "Error".into())]))[1],
        "service:web staging-v2 failed_rollout 70"
    );
}

#[test]
fn a_stage_is_taken_from_either_end_of_a_name_unless_it_is_a_part_of_it() {
    for (name, expected) in [
        ("web-staging", "service:web staging-v2"),
        ("staging-web", "service:web staging-v2"),
        ("prod-web", "service:web production-v2"),
        ("code-review", "service:code-review production-v2"),
    ] {
        let told = with(sync(), [("/application", name.into()), ("/namespace", "shop".into())]);
        assert_eq!(steps(ARGOCD, &told)[0], format!("{expected} rollout 60"));
    }
}

#[test]
fn flux_names_a_commit_in_any_of_its_spellings_and_never_by_a_digest() {
    let (commit, digest) = (sha('a'), format!("v1@sha256:{}", "b".repeat(64)));
    for (metadata, deploys) in [
        (reconciliation()["metadata"].take(), 1),
        (json!({ "kustomize.toolkit.fluxcd.io/revision": format!("main/{commit}") }), 1),
        (json!({ "revision": digest, "originRevision": format!("main@sha1:{commit}") }), 1),
        (json!({ "revision": digest }), 0),
    ] {
        let found = steps(FLUX, &with(reconciliation(), [("/metadata", metadata)]));
        assert_eq!(found, vec!["manifests:web:: production-aaaaaaa promotion 60"; deploys]);
    }
}

#[test]
fn manifests_that_are_not_valid_never_served() {
    let told = with(
        reconciliation(),
        [("/reason", "ValidationFailed".into()), ("/severity", "error".into())],
    );
    assert_eq!(last!(Deployment, events(FLUX, "", &told)).state.as_ref(), "failed");
}

#[test]
fn the_services_own_image_is_told_from_its_sidecars() {
    for (images, tags) in [
        ("r:5000/shop/web:v2 shop/web-proxy:v9 shop/web:v1@sha256:ab", "v1 v2"),
        ("shop/acme-web:v2 envoy:v9", "v2"),
        ("storefront:sha-3f2a9c1 envoy:v9", "sha-3f2a9c1"),
        ("storefront:v2", "v2"),
        ("storefront:v2 envoy:v9", ""),
        ("web:latest envoy:v9", ""),
    ] {
        let images = Vec::from_iter(images.split(' ').map(str::to_owned));
        assert_eq!(own_tags(&images, "web").join(" "), tags, "{images:?}");
    }
}

#[test]
fn the_kustomization_that_flux_starts_with_may_apply_services_too() {
    let told = with(reconciliation(), [("/involvedObject/name", "flux-system".into())]);
    assert_eq!(steps(FLUX, &told), ["manifests:flux-system:: production-aaaaaaa promotion 60"]);
}
