//! Project IDs for the sources that have none of their own. No vendor's ID has a colon.

use crate::{Provider, RepoId, RepoName};

const NAMED: &str = "service:";
const FLAG: &str = "flag:";
const MANIFESTS: &str = "manifests:";
const RELAYED: &str = "-on-";

/// A service's name in its one spelling, so that `API`, `"api "` and `api` are one service.
pub fn canonical_name(name: &str) -> String {
    name.trim_ascii().to_ascii_lowercase()
}

/// For an event or an alert, which names its service outright.
pub fn of_service(name: &str) -> String {
    format!("{NAMED}{}", canonical_name(name))
}

/// The reverse of [`of_service`].
pub fn service_name(project: &str) -> Option<&str> {
    project.strip_prefix(NAMED)
}

/// For a forge's deployments of a repository, or of the `part` of it that their environment names.
/// `platform` is the one that made them, if they only relay its own.
pub fn of_forge(
    forge: Provider,
    platform: Option<Provider>,
    repo: &RepoId,
    part: Option<&str>,
) -> String {
    let relayed = platform.map(|platform| format!("{platform}{RELAYED}")).unwrap_or_default();
    format!("{relayed}{forge}:{}:{}", repo.as_str(), part.unwrap_or_default())
}

/// Whether its deployments are a platform's, as reported to a forge.
pub fn is_relayed(project: &str) -> bool {
    project.split_once(':').is_some_and(|(source, _)| source.contains(RELAYED))
}

/// For a flag, which belongs to the services whose code has its key.
pub fn of_flag(key: &str) -> String {
    format!("{FLAG}{key}")
}

/// The reverse of [`of_flag`].
pub fn flag_key(project: &str) -> Option<&str> {
    project.strip_prefix(FLAG)
}

/// The manifests from which a cluster rolls a service out. Their deploys name no commit of its code.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Manifests {
    pub service: String,
    /// As the cluster calls it, which may not be the name that it has here.
    pub repo: Option<RepoName>,
    pub folder: Option<String>,
}

impl Manifests {
    pub fn project(&self) -> String {
        let repo = self.repo.as_ref().map_or("", RepoName::as_str);
        let [service, repo] = [&canonical_name(&self.service), repo].map(|it| it.replace(':', "-"));
        format!("{MANIFESTS}{service}:{repo}:{}", self.folder.as_deref().unwrap_or_default())
    }

    pub fn of_project(project: &str) -> Option<Self> {
        let (service, rest) = project.strip_prefix(MANIFESTS)?.split_once(':')?;
        let (repo, folder) = rest.split_once(':')?;
        let folder = (!folder.is_empty()).then(|| folder.to_owned());
        Some(Self { service: service.to_owned(), repo: repo.parse().ok(), folder })
    }
}

/// What a deployment is called that only a Helm chart's `appVersion` tells of. No tag has a colon.
pub fn chart_label(version: &str) -> String {
    format!("chart:{version}")
}

pub fn is_chart_version(deployment: &str) -> bool {
    deployment.contains("-chart:")
}
