//! Decides whose manifests a cluster rolls out, and which repository has them.

use changegraph_domain::project::{self, Manifests};
use changegraph_domain::{ConfigPath, Environment, Provider, paths};
use changegraph_sources::gitops::WHOLE_CLUSTER;
use changegraph_store::KnownProject;

use super::services::{holder, inferred};
use super::{Repo, Service, repos};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct RolledOut {
    pub(crate) provider: Provider,
    pub(crate) project: String,
    /// `None` while no known repository has them.
    pub(crate) path: Option<ConfigPath>,
    /// They lie beside the code, and name no image. So their commit is taken for the code's.
    pub(crate) stands_for_code: bool,
}

pub(super) fn join(services: &mut Vec<Service>, projects: &[KnownProject], repos: &[Repo]) {
    let mut all =
        Vec::from_iter(projects.iter().filter_map(|it| Some((it, Manifests::of_project(&it.id)?))));
    all.sort_by_key(|(_, told)| told.service == WHOLE_CLUSTER);
    for (project, told) in all {
        let is_whole_cluster = told.service == WHOLE_CLUSTER;
        let named = told.repo.as_ref().and_then(|name| repos::by_name(repos, name));
        let repo = named.or_else(|| holder(project, &told.service, repos));
        let declared = |service: &Service| {
            let mut folders = service.config.iter();
            folders.find(|it| repo.is_none_or(|repo| repo.has_name(&it.repo))).cloned()
        };
        // One object may apply the folders of several services.
        let is_applied = |service: &Service| {
            let applied = told.folder.as_deref();
            let folder = declared(service).filter(|_| repo.is_some()).map(|it| it.folder);
            // The whole cluster's object succeeds also when one that it only created has failed.
            (!is_whole_cluster || service.manifests.is_empty())
                && folder.is_some_and(|own| {
                    own.zip(applied).is_none_or(|(own, it)| are_nested(&own, it))
                })
        };
        let is_named = services.iter().any(|it| it.is_called(&told.service));
        if !is_named && !is_whole_cluster && !services.iter().any(is_applied) {
            let namesake =
                repos.iter().find(|it| it.name.short_name().eq_ignore_ascii_case(&told.service));
            services.push(inferred(&told.service, namesake.or(repo).cloned()));
        }
        for service in services.iter_mut() {
            if !service.is_called(&told.service) && (is_named || !is_applied(service)) {
                continue;
            }
            let name = repo.map(|it| &it.name).or(told.repo.as_ref());
            let folder = told.folder.as_deref().map(|it| with_its_base(it, &service.name));
            let path =
                declared(service).or(name.map(|name| ConfigPath { repo: name.clone(), folder }));
            let is_beside_code = (service.repo.as_ref())
                .is_none_or(|own| path.as_ref().is_some_and(|it| own.has_name(&it.repo)));
            let has_images = (service.names().map(project::of_service))
                .any(|id| projects.iter().any(|project| project.id == id));
            service.manifests.push(RolledOut {
                provider: project.provider,
                project: project.id.clone(),
                path,
                stands_for_code: is_beside_code && !has_images,
            });
        }
    }
}

fn are_nested(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|folder| format!("{folder}/"));
    one.starts_with(&other) || other.starts_with(&one)
}

/// `apps/api/overlays/prod` is built on what lies beside it, so all of `apps/api` configures it.
fn with_its_base(folder: &str, service: &str) -> String {
    let parts = Vec::from_iter(folder.split('/'));
    let own = parts.iter().position(|part| part.eq_ignore_ascii_case(service)).map(|at| at + 1);
    let end = own.or(parts.iter().position(|&part| part == "overlays").filter(|&at| at > 0));
    parts[..end.unwrap_or(parts.len())].join("/")
}

impl Service {
    /// The manifests whose deploys are logged apart from the code's, each with its folder.
    pub(crate) fn configuring_manifests(&self) -> impl Iterator<Item = (&str, &ConfigPath)> {
        let apart = self.manifests.iter().filter(|it| !it.stands_for_code);
        apart.filter_map(|it| Some((&*it.project, it.path.as_ref()?)))
    }

    /// The folders that configure it in an environment, and that are not deployed with its code.
    pub(crate) fn config_in(&self, environment: &Environment) -> Vec<&ConfigPath> {
        let mut folders = Vec::from_iter(self.foreign_config());
        for (_, path) in self.configuring_manifests() {
            if !folders.contains(&path) && path.folder.iter().all(|it| environment.may_use(it)) {
                folders.push(path);
            }
        }
        folders
    }

    /// Whether a file of that repository is listed as its configuration.
    pub(super) fn is_configured_by(&self, repo: &Repo, file: &str) -> bool {
        let holds = |it: &ConfigPath| repo.has_name(&it.repo) && it.holds(file);
        let is_own =
            |it: &ConfigPath| it.folder.is_some() || paths::is_named_after(file, &self.name);
        self.config.iter().any(holds)
            || self.configuring_manifests().any(|(_, it)| holds(it) && is_own(it))
    }

    /// All that is known to configure it.
    pub(crate) fn all_config(&self) -> impl Iterator<Item = &ConfigPath> {
        self.config.iter().chain(self.configuring_manifests().map(|(_, path)| path))
    }
}
