//! Argo CD's notifications, in the template of `deploy/argocd/notifications.yaml`.

use changegraph_domain::event::ActivationKind::{FailedRollout, Promotion, Rollout as Started};
use changegraph_domain::{CommitSha, DeployWitness, Provider, SourceRole, image_name};
use serde::Deserialize;

use crate::field::{Key, Loose, Text, Timestamp, latest_time, or_default};
use crate::gitops::{Names, Rollout, own_tags};
use crate::json::{self, Required};
use crate::{Delivery, Envelope, Headers, Normalized, Profile, Scheme, Source};

pub const ARGOCD: Provider = Provider::named("argocd");

pub(crate) struct ArgoCd;

impl Source for ArgoCd {
    fn profile(&self) -> Profile {
        let roles = &[SourceRole::Deploys(DeployWitness::Pipeline)];
        Profile {
            time_field: "started_at",
            retries_only_5xx: true,
            if_never_heard: Some("The template and its triggers are in deploy/argocd/."),
            ..Profile::new(ARGOCD, "Argo CD", roles, Scheme::Bearer)
        }
    }

    /// It has no delivery ID. One sync is told of several times, each with another body.
    fn envelope(&self, _: &dyn Headers, body: &[u8]) -> Envelope {
        Envelope::new(None, Some("sync"), body)
    }

    fn next_step(&self, url: &str) -> String {
        format!(
            "Put {url} into deploy/argocd/notifications.yaml, and apply that as \
             docs/sources/argocd.md says."
        )
    }

    fn normalize(&self, Delivery { body, .. }: Delivery<'_>) -> Normalized {
        let sync: Sync = json::parse(body)?;
        // An application that was never synced has no phase.
        let Some(phase) = sync.phase.as_deref() else { return Ok(Vec::new()) };
        let Timestamp(began) = sync.started_at.required("started_at")?;
        let finished = latest_time([sync.started_at, sync.finished_at]).unwrap_or(began);
        let settled = sync.health_changed_at.map_or(finished, |changed| changed.0.max(finished));
        let end = match (phase, sync.health.as_deref()) {
            ("Succeeded", Some("Healthy")) => Some((Promotion, settled)),
            ("Succeeded", Some("Degraded")) => Some((FailedRollout, settled)),
            ("Failed" | "Error", _) => Some((FailedRollout, finished)),
            _ => None,
        };
        let names = Names {
            object: sync.application.0,
            namespace: sync.namespace.0,
            service: sync.service.key("service")?,
            environment: sync.environment.key("environment")?,
        };
        let steps = [(Started, began)].into_iter().chain(end).collect();
        let rollout = Rollout { url: sync.url.web_url(), ..Rollout::of(names, began, steps) };

        let mut images = Vec::from_iter(sync.images.into_iter().map(String::from));
        images
            .retain(|it| sync.image.as_deref().is_none_or(|own| image_name(own) == image_name(it)));
        let tags = own_tags(&images, &rollout.service);
        let mut events = Vec::from_iter(tags.into_iter().flat_map(|it| rollout.of_application(it)));
        if events.is_empty() && !images.is_empty() {
            events.push(rollout.of_unknown_application());
        }
        for Manifests { repo, path, revision } in sync.sources {
            let path = path.key("sources.path")?;
            // A chart from a Helm repository has a version, and no commit.
            if let Some(sha) = revision.0 {
                events.extend(rollout.of_manifests(repo.as_deref(), path.as_deref(), sha));
            }
        }
        Ok(events)
    }
}

#[derive(Deserialize)]
struct Sync {
    application: Key,
    namespace: Text,
    service: Text,
    environment: Text,
    /// The name of the service's own image.
    image: Text,
    url: Text,
    phase: Text,
    health: Text,
    started_at: Option<Timestamp>,
    finished_at: Option<Timestamp>,
    health_changed_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "or_default")]
    sources: Vec<Manifests>,
    #[serde(default, deserialize_with = "or_default")]
    images: Vec<Key>,
}

#[derive(Deserialize)]
struct Manifests {
    repo: Text,
    path: Text,
    revision: Loose<CommitSha>,
}
