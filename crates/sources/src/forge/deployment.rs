//! A deployment that a forge heard of.

use changegraph_domain::event::{
    Activation, ActivationKind, Deployment, GraphEvent, Project, RepoRef, Repository,
};
use changegraph_domain::{CommitSha, Environment, Provider, Time, project};

use crate::reported::state_after;

/// What stands between an environment and a project's name. A bare hyphen is part of a name.
const SEPARATORS: [&str; 4] = [" \u{2013} ", " \u{2014} ", " - ", " / "];

pub(crate) struct Report<'a> {
    pub(crate) id: String,
    pub(crate) kind: ActivationKind,
    pub(crate) environment: Environment,
    /// The part of the repository that the environment's name has too.
    pub(crate) part: Option<&'a str>,
    pub(crate) sha: CommitSha,
    pub(crate) branch: Option<String>,
    pub(crate) url: Option<String>,
    pub(crate) created_at: Option<Time>,
    pub(crate) at: Time,
}

impl Report<'_> {
    /// `platform` is the one that made it, if the forge only relays that one's word.
    pub(crate) fn into_events(
        self,
        (forge, platform): (Provider, Option<Provider>),
        repository: Repository,
    ) -> Vec<GraphEvent> {
        let Self { id, kind, environment, part, sha, branch, url, created_at, at } = self;
        let project = project::of_forge(forge, platform, &repository.id, part);
        vec![
            GraphEvent::Project(Project {
                id: project.clone(),
                name: part.map(str::to_owned),
                repo: Some(RepoRef {
                    name: repository.name.clone(),
                    id: Some(repository.id.clone()),
                }),
                root: None,
                at,
            }),
            GraphEvent::Repository(repository),
            GraphEvent::Deployment(Deployment {
                id: id.clone(),
                project: project.clone(),
                environment: Some(environment.clone()),
                branch,
                sha: Some(sha),
                revision: None,
                repo: None,
                release: None,
                url,
                state: state_after(kind),
                at: created_at.map_or(at, |created| created.min(at)),
            }),
            GraphEvent::Activation(Activation { deployment: id, project, environment, kind, at }),
        ]
    }
}

/// Reads `Production – web` or `web / production`. A name with no known environment stays whole.
pub(crate) fn split_environment(name: &str) -> (Environment, Option<&str>) {
    let halves = SEPARATORS.iter().find_map(|separator| name.trim().split_once(separator));
    let mut readings = halves.into_iter().flat_map(|(left, right)| [(left, right), (right, left)]);
    let known = readings.find_map(|(environment, part)| {
        let environment = crate::environment(environment);
        (environment == Environment::production() || environment.is_known_non_production())
            .then(|| (environment, Some(part.trim())))
    });
    known.unwrap_or_else(|| (crate::environment(name), None))
}
