//! Decides which service an incident is about.

use std::collections::BTreeMap;

use changegraph_domain::project::{canonical_name, service_name};
use changegraph_domain::snapshot::{self, ServiceBasis};
use changegraph_domain::{ConfigPath, Failure, Symptom};
use changegraph_store::{DeployedCommit, RecordedCommit, Whereabouts};

use super::{Catalog, Service, services};

/// Where in the tenant the failure's release was seen.
#[derive(Debug, Default)]
pub(crate) struct ReleaseSightings {
    /// The `api` of `api@3f2a9c1`.
    pub(crate) package: Option<String>,
    pub(crate) commits: Vec<RecordedCommit>,
    pub(crate) deployments: Vec<DeployedCommit>,
}

/// What a service must satisfy, and what to call that in the evidence.
type Clue<'a> = (ServiceBasis, &'a dyn Fn(&Service) -> bool);

impl Catalog {
    pub(crate) fn attribute(
        &self,
        project: Option<&str>,
        labels: &BTreeMap<String, String>,
        release: &ReleaseSightings,
    ) -> Option<(Service, snapshot::Service)> {
        let name = project.and_then(service_name);
        // An alert's `service` may be that of the exporter which measured it.
        let is_unplaced =
            project.is_none() || name.is_some_and(|name| self.service(name).is_none());
        let (service, basis) = match name {
            _ if is_unplaced && let Some(service) = self.by_labels(labels) => {
                (service.clone(), ServiceBasis::Label)
            }
            Some(name) => self.named(&canonical_name(name), release),
            None => {
                let only = || Some((self.only_running()?, ServiceBasis::OnlyService));
                let found = self.narrow(project, release);
                let (service, basis) = found.or_else(|| only().filter(|_| project.is_none()))?;
                (service.clone(), basis)
            }
        };
        let described = self.describe(&service, basis);
        Some((service, described))
    }

    /// The name of an incident's service, as far as it can be told without its release.
    pub(crate) fn service_at(&self, place: &Whereabouts) -> Option<String> {
        let found =
            self.attribute(place.project.as_deref(), &place.labels, &ReleaseSightings::default());
        found.map(|(service, _)| service.name)
    }

    /// A service that runs comes before a repository of which only the name is known.
    fn by_labels(&self, labels: &BTreeMap<String, String>) -> Option<&Service> {
        let failure = Failure { labels: labels.clone(), ..Failure::default() };
        let named =
            Symptom::new("", &failure).service_names().filter_map(|name| self.service(&name));
        named.min_by_key(|service| service.is_unnamed)
    }

    /// Whether `caller` is declared to call `called`, itself or through others.
    pub(crate) fn reaches(&self, caller: &str, called: &str) -> bool {
        let mut reached = vec![caller.to_owned()];
        let mut next = 0;
        while let Some(name) = reached.get(next) {
            let calls = self.service(name).map(|it| self.called_by(it)).unwrap_or_default();
            reached.extend(Vec::from_iter(
                calls.into_iter().map(|it| it.name).filter(|it| !reached.contains(it)),
            ));
            next += 1;
        }
        reached.iter().any(|name| name == called)
    }

    /// The services that `service` calls. One that is not known may still have changes recorded.
    pub(crate) fn called_by(&self, service: &Service) -> Vec<Service> {
        let find = |name: &String| self.service(name).cloned();
        service
            .calls
            .iter()
            .map(|name| find(name).unwrap_or_else(|| services::inferred(name, None)))
            .collect()
    }

    /// An event or an alert is taken at its word. A name that is new to us borrows the code and the
    /// deploys of a service only if that has no name of its own, or deployed the failing release.
    fn named(&self, name: &str, release: &ReleaseSightings) -> (Service, ServiceBasis) {
        if let Some(known) = self.service(name) {
            let basis = if known.mapped { ServiceBasis::Mapping } else { ServiceBasis::Name };
            return (known.clone(), basis);
        }
        let may_be_it = |(it, _): &(&Service, _)| {
            it.is_unnamed || (!it.mapped && it.root.is_none() && has_deployed(it, release))
        };
        match self.narrow(None, release).filter(may_be_it) {
            Some((it, basis)) => {
                (Service { name: name.to_owned(), is_unnamed: false, ..it.clone() }, basis)
            }
            None => (services::inferred(name, None), ServiceBasis::Name),
        }
    }

    /// Narrows the services down clue by clue. Several left over is no answer.
    fn narrow(
        &self,
        project: Option<&str>,
        release: &ReleaseSightings,
    ) -> Option<(&Service, ServiceBasis)> {
        let names = project.map(|project| self.monitor_names(project)).unwrap_or_default();
        let is_mapped =
            |it: &&Service| it.monitor_project.as_deref().is_some_and(|it| names.contains(&it));
        let mut left: Vec<_> = self.services.iter().filter(is_mapped).collect();
        let mut basis = ServiceBasis::Mapping;
        if left.is_empty() {
            left.extend(self.services.iter().filter(|it| !self.is_mapped_elsewhere(it, &names)));
            basis = ServiceBasis::OnlyService;
        }

        let holds = |it: &Service| {
            release.commits.iter().any(|commit| Some(&commit.repo) == it.repo_id())
                || self
                    .services
                    .iter()
                    .any(|other| other.repo == it.repo && has_deployed(other, release))
        };
        let clues: [Clue<'_>; 4] = [
            (ServiceBasis::Release, &holds),
            (ServiceBasis::Name, &|it| names.iter().any(|name| it.is_called(name))),
            (ServiceBasis::Release, &|it| release.package.iter().any(|name| it.is_called(name))),
            (ServiceBasis::Release, &|it| has_deployed(it, release)),
        ];
        for (clue, fits) in clues {
            let is_settled = left.len() == 1 && basis != ServiceBasis::OnlyService;
            if !is_settled && left.iter().any(|service| fits(service)) {
                left.retain(|service| fits(service));
                basis = clue;
            }
        }
        // A lone service that no clue points to is a guess only if no other service exists.
        let is_guess = basis == ServiceBasis::OnlyService && self.services.len() > 1;
        let [service] = left[..] else { return None };
        (!is_guess).then_some((service, basis))
    }

    /// For an alert that names no service. A repository that has only pushed is not known to run.
    fn only_running(&self) -> Option<&Service> {
        let has_only_pushed = |it: &Service| {
            it.is_unnamed
                && it.forge_projects.is_empty()
                && it.repo.iter().all(|it| it.mirror.is_none())
        };
        let mut running = self.services.iter().filter(|it| !has_only_pushed(it));
        running.next().filter(|_| running.next().is_none())
    }

    /// A metric alert gives only a slug, which cannot be held against a mapping that gives only an ID.
    fn is_mapped_elsewhere(&self, service: &Service, names: &[&str]) -> bool {
        let is_id = |name: &str| name.bytes().all(|byte| byte.is_ascii_digit());
        let mut mapped =
            service.monitor_project.iter().flat_map(|project| self.monitor_names(project));
        mapped.any(|mapped| names.iter().any(|name| is_id(name) == is_id(mapped)))
    }

    pub(crate) fn describe(&self, service: &Service, basis: ServiceBasis) -> snapshot::Service {
        let siblings =
            self.services.iter().filter(|it| it.repo == service.repo && it.root != service.root);
        let is_here = |config: &&ConfigPath| {
            !service.config.contains(config)
                && service.repo.as_ref().is_some_and(|it| it.has_name(&config.repo))
        };
        let their_config = self.services.iter().flat_map(|it| &it.config).filter(is_here);
        let other_roots = (siblings.filter_map(|sibling| sibling.root.clone()))
            .chain(their_config.filter_map(|config| config.folder.clone()));
        snapshot::Service {
            name: service.name.clone(),
            basis,
            root: service.root.clone(),
            other_roots: other_roots.collect(),
        }
    }
}

fn has_deployed(service: &Service, release: &ReleaseSightings) -> bool {
    let projects = service.projects();
    release.deployments.iter().any(|it| projects.contains(&it.project))
}
