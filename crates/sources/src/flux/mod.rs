//! Flux's events, from a provider of the type `generic-hmac`.

use std::collections::BTreeMap;

use changegraph_domain::event::ActivationKind::{
    FailedRollout, Promotion, Rollback, Rollout as Started,
};
use changegraph_domain::{CommitSha, DeployWitness, Provider, SourceRole, image_tag};
use serde::Deserialize;

use crate::field::{Key, Loose, Text, Timestamp, or_default};
use crate::gitops::{Names, Rollout};
use crate::json::{self, MalformedPayload, Required};
use crate::{Delivery, Envelope, Headers, Normalized, Profile, Scheme, Source};

pub const FLUX: Provider = Provider::named("flux");

pub(crate) struct Flux;

impl Source for Flux {
    fn profile(&self) -> Profile {
        let roles = &[SourceRole::Deploys(DeployWitness::Pipeline)];
        Profile {
            time_field: "timestamp",
            if_never_heard: Some("The Provider and the Alert are in deploy/flux/."),
            ..Profile::new(FLUX, "Flux", roles, Scheme::sha256(&["x-signature"], "sha256="))
        }
    }

    fn envelope(&self, _: &dyn Headers, body: &[u8]) -> Envelope {
        let reason = json::parse::<Heading>(body).ok().and_then(|heading| heading.reason.0);
        Envelope::new(None, reason.as_deref(), body)
    }

    fn next_step(&self, url: &str) -> String {
        format!(
            "Put {url} into deploy/flux/notifications.yaml, and apply that as \
             docs/sources/flux.md says."
        )
    }

    fn normalize(&self, Delivery { body, .. }: Delivery<'_>) -> Normalized {
        let Heading { involved_object: object, reason, severity } = json::parse(body)?;
        let kind = object.kind.0.required("involvedObject.kind")?;
        let step = match (&*kind, reason.as_deref().unwrap_or_default()) {
            ("Kustomization", "Progressing") => Some(Started),
            ("Kustomization", "ReconciliationSucceeded")
            | ("HelmRelease", "InstallSucceeded" | "UpgradeSucceeded") => Some(Promotion),
            ("Kustomization", "HealthCheckFailed")
            | ("HelmRelease", "InstallFailed" | "UpgradeFailed") => Some(FailedRollout),
            ("HelmRelease", "RollbackSucceeded") => Some(Rollback),
            // It could not be built or was not valid, so nothing new served.
            ("Kustomization", _) if severity.as_deref() == Some("error") => None,
            _ => return Ok(Vec::new()),
        };
        let event: Event = json::parse(body)?;
        let names = Names {
            object: object.name.required("involvedObject.name")?.0,
            namespace: object.namespace.0,
            service: event.said("service")?,
            environment: event.said("environment")?,
        };
        let Timestamp(at) = event.timestamp;
        let rollout = Rollout::of(names, at, Vec::from_iter(step.map(|step| (step, at))));
        // Only the chart's version of the application follows a rollback.
        let image = event.said("image")?.filter(|_| step != Some(Rollback));
        let version = event.said("app-version")?.filter(|_| image.is_none());
        let mut events = match (image.as_deref().and_then(image_tag), version) {
            (Some(tag), _) => rollout.of_application(tag),
            (_, Some(version)) => rollout.of_chart_version(&version),
            _ if kind == "HelmRelease" && step != Some(Rollback) => {
                let chart = event.said("revision")?.map(|it| format!(" of chart {it}"));
                let (reason, chart) = (reason.as_deref(), chart.unwrap_or_default());
                let title = format!("Helm release{chart}: {}", reason.unwrap_or_default());
                rollout.of_settings(title)
            }
            _ => Vec::new(),
        };
        if let Some(sha) = event.commit()? {
            let (repo, path) = (event.said("repo")?, event.said("path")?);
            events.extend(rollout.of_manifests(repo.as_deref(), path.as_deref(), sha));
        }
        Ok(events)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Heading {
    involved_object: Object,
    reason: Text,
    severity: Text,
}

#[derive(Deserialize)]
struct Object {
    kind: Text,
    name: Option<Key>,
    namespace: Text,
}

#[derive(Deserialize)]
struct Event {
    timestamp: Timestamp,
    #[serde(default, deserialize_with = "or_default")]
    metadata: BTreeMap<String, Text>,
}

impl Event {
    /// Some versions leave the controller's group before a key.
    fn said(&self, key: &str) -> Result<Option<String>, MalformedPayload> {
        let found = self.metadata.iter().find(|(name, _)| name.rsplit('/').next() == Some(key));
        Loose(found.and_then(|(_, value)| value.0.clone())).key(&format!("metadata.{key}"))
    }

    /// From `BRANCH@sha1:HEX`, or the older `BRANCH/HEX`. `sha256:` is an artifact's digest.
    fn commit(&self) -> Result<Option<CommitSha>, MalformedPayload> {
        let revisions = [self.said("originRevision")?, self.said("revision")?];
        Ok(revisions.into_iter().flatten().find_map(|revision| {
            let digits = revision.rsplit(['/', ':']).next()?;
            digits.parse().ok().filter(|_| digits.len() == 40)
        }))
    }
}
