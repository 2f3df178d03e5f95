//! A rollout that a cluster reports. It is two deploys: of the application's commit, which its image
//! names, and of the manifests' own.
//!
//! A cluster tells of one rollout many times. So a deployment's ID has no time in it, and the
//! timeline drops what only repeats what is live.

use std::collections::BTreeSet;

use changegraph_domain::event::{
    Activation, ActivationKind, Deployment, DeploymentState, GraphEvent, OtherChange,
    OtherChangeKind, Project,
};
use changegraph_domain::project::{self, Manifests};
use changegraph_domain::{
    CommitSha, Environment, RepoName, Time, image_name, image_tag, is_plain_ref, service_root,
};

use crate::field::{split_leading_stage, split_stage};
use crate::reported::{sha_in_tag, state_after};

/// The object with which Flux applies all the others, and itself. It is no service.
pub const WHOLE_CLUSTER: &str = "flux-system";

pub struct Rollout {
    pub service: String,
    pub environment: Environment,
    pub url: Option<String>,
    /// When it was first heard of.
    pub began: Time,
    /// Oldest first. With none, it failed before anything was applied.
    pub steps: Vec<(ActivationKind, Time)>,
}

/// What a cluster calls the thing that it rolls out, and what the operator has said of it.
pub(crate) struct Names {
    pub(crate) object: String,
    pub(crate) namespace: Option<String>,
    pub(crate) service: Option<String>,
    pub(crate) environment: Option<String>,
}

impl Rollout {
    pub(crate) fn of(names: Names, began: Time, steps: Vec<(ActivationKind, Time)>) -> Self {
        let object = project::canonical_name(&names.object);
        let (service, stage) = split_leading_stage(&object).unwrap_or_else(|| split_stage(&object));
        // Any other stage may be a part of the name, as in `code-review`.
        let within = Environment::stage_in(&object)
            .filter(|it| ["production", "preproduction", "staging"].contains(&it.as_str()));
        let environment = (names.environment.map(crate::environment).or(stage).or(within))
            .or_else(|| Environment::stage_in(names.namespace.as_ref()?));
        Self {
            service: project::canonical_name(names.service.as_deref().unwrap_or(service)),
            environment: environment.unwrap_or_else(Environment::production),
            url: None,
            began,
            steps,
        }
    }

    /// The deploy of the application whose image has this tag.
    pub fn of_application(&self, tag: &str) -> Vec<GraphEvent> {
        self.of_tag(tag, tag)
    }

    fn of_tag(&self, tag: &str, label: &str) -> Vec<GraphEvent> {
        if !is_plain_ref(tag) {
            return Vec::new();
        }
        let revision = sha_in_tag(tag).unwrap_or_else(|| tag.to_owned());
        let sha = revision.parse().ok();
        let deployment = Deployment {
            revision: sha.is_none().then_some(revision),
            release: Some(tag.to_owned()),
            ..self.deployment(project::of_service(&self.service), label, sha)
        };
        self.events(deployment)
    }

    /// The same, where only a chart's `appVersion` tells. A chart often keeps that for ever.
    pub(crate) fn of_chart_version(&self, version: &str) -> Vec<GraphEvent> {
        self.of_tag(version, &project::chart_label(version))
    }

    /// Says that the application runs from an image, though that names no commit.
    pub fn of_unknown_application(&self) -> GraphEvent {
        self.project(project::of_service(&self.service))
    }

    /// `repo` is a URL or a name.
    pub(crate) fn of_manifests(
        &self,
        repo: Option<&str>,
        path: Option<&str>,
        sha: CommitSha,
    ) -> Vec<GraphEvent> {
        let manifests = Manifests {
            service: self.service.clone(),
            repo: repo.and_then(repo_in),
            folder: path.and_then(|path| service_root(path).ok()?),
        };
        self.events(self.deployment(manifests.project(), sha.clone().short(), Some(sha)))
    }

    /// For a rollout that names no commit at all.
    pub(crate) fn of_settings(&self, title: String) -> Vec<GraphEvent> {
        let project = project::of_service(&self.service);
        let change = OtherChange {
            id: "rollout".to_owned(),
            project: project.clone(),
            environment: Some(self.environment.clone()),
            kind: OtherChangeKind::Config,
            title,
            at: self.began,
        };
        vec![self.project(project), GraphEvent::OtherChange(change)]
    }

    fn project(&self, id: String) -> GraphEvent {
        let name = Some(self.service.clone());
        GraphEvent::Project(Project { id, name, repo: None, root: None, at: self.began })
    }

    fn deployment(&self, project: String, label: &str, sha: Option<CommitSha>) -> Deployment {
        Deployment {
            id: format!("{}-{label}", self.environment),
            project,
            environment: Some(self.environment.clone()),
            sha,
            revision: None,
            repo: None,
            branch: None,
            release: None,
            url: self.url.clone(),
            state: self
                .steps
                .last()
                .map_or(DeploymentState::Failed, |&(kind, _)| state_after(kind)),
            at: self.began,
        }
    }

    fn events(&self, deployment: Deployment) -> Vec<GraphEvent> {
        let activations = self.steps.iter().map(|&(kind, at)| {
            GraphEvent::Activation(Activation {
                deployment: deployment.id.clone(),
                project: deployment.project.clone(),
                environment: self.environment.clone(),
                kind,
                at,
            })
        });
        let named =
            [self.project(deployment.project.clone()), GraphEvent::Deployment(deployment.clone())];
        named.into_iter().chain(activations).collect()
    }
}

/// The tags of a service's own image. There are two while old pods remain.
pub fn own_tags<'a>(images: &'a [String], name: &str) -> Vec<&'a str> {
    // A word such as `prod` is moved from one image to the next.
    let is_fixed =
        |tag: &&str| tag.contains(|c: char| c.is_ascii_digit()) || sha_in_tag(tag).is_some();
    let tags = own_images(images, name).into_iter().filter_map(|image| image_tag(image));
    BTreeSet::from_iter(tags.filter(is_fixed)).into_iter().collect()
}

/// A service's own image, among its sidecars'. There is none if it is not clear which is meant.
pub fn own_images<'a>(images: &'a [String], name: &str) -> Vec<&'a String> {
    let clues: [&dyn Fn(&str) -> bool; 4] = [
        &|image| image_name(image) == name,
        &|image| name.ends_with(&format!("-{}", image_name(image))),
        &|image| image_name(image).split(['-', '_']).any(|word| word == name),
        // Others' images have versions, so a commit is likely to be the team's own.
        &|image| image_tag(image).and_then(sha_in_tag).is_some(),
    ];
    let fitting = |fits: &dyn Fn(&str) -> bool| Vec::from_iter(images.iter().filter(|it| fits(it)));
    let own = clues.into_iter().map(fitting).find(|found| !found.is_empty());
    let own = own.unwrap_or_else(|| images.iter().collect());
    if own.iter().any(|image| image_name(image) != image_name(own[0])) {
        return Vec::new();
    }
    own
}

/// Reads `https://HOST/OWNER/NAME.git`, `git@HOST:OWNER/NAME` or `OWNER/NAME`.
fn repo_in(url: &str) -> Option<RepoName> {
    let path = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?.1,
        None => url.rsplit(':').next()?,
    };
    let path = path.trim_matches('/');
    path.strip_suffix(".git").unwrap_or(path).parse().ok()
}
