//! Reads the application's image from the manifests, where a cluster named none, or several.

use std::collections::BTreeSet;

use changegraph_domain::event::GraphEvent;
use changegraph_domain::paths::{is_among, is_named_after};
use changegraph_domain::{CommitSha, ConfigPath, Environment, MirrorId, Provider, Time, project};
use changegraph_enrich::{ImageSearch, ReleaseReadings, bases_of, has_files_named, images_at};
use changegraph_git::Repository;
use changegraph_sources::gitops::{Rollout, own_images, own_tags};
use changegraph_store::{ListedImages, Tx};
use changegraph_timeline::log::Entry;
use uuid::Uuid;

use crate::{Catalog, Result};

const ENTRIES_READ: i64 = 200;
const UNKNOWN_TAG: &str = "unknown-image";

/// The rollouts of one service's manifests whose image is not known.
pub(super) struct Unread {
    provider: Provider,
    service: String,
    path: ConfigPath,
    stands_for_code: bool,
    /// The code is in this repository, and no image of it has been seen to go live.
    awaits_first_image: bool,
    without_image: Vec<(Environment, Entry)>,
    with_several: Vec<ListedImages>,
}

/// The activation of the image that the manifests name, among several that a cluster listed.
pub(super) struct Meant {
    pub(super) activation: Uuid,
    pub(super) project: String,
    pub(super) at: Time,
}

pub(super) async fn unread(
    tx: &mut Tx,
    catalog: &Catalog,
    mirror: MirrorId,
) -> Result<Vec<Unread>> {
    let mut unread = Vec::new();
    for service in catalog.services() {
        for manifests in &service.manifests {
            let path = manifests.path.as_ref().filter(|it| catalog.mirror_of(it) == Some(mirror));
            let Some(path) = path else { continue };
            let log = match manifests.stands_for_code {
                true => service.name.clone(),
                false => service.config_log(&path.repo),
            };
            let projects = (&*manifests.project, &*project::of_service(&service.name));
            let is_beside_code = service.mapped && service.mirror_id() == Some(mirror);
            let awaits_first_image = is_beside_code
                && tx.count_reporting(&[projects.1.to_owned()], Time::UNIX_EPOCH).await? == 0;
            unread.push(Unread {
                awaits_first_image,
                provider: manifests.provider,
                service: service.name.clone(),
                path: path.clone(),
                stands_for_code: manifests.stands_for_code,
                without_image: tx.unaccompanied_entries(&log, projects, ENTRIES_READ).await?,
                with_several: tx.listed_images(&log, projects, ENTRIES_READ).await?,
            });
        }
    }
    Ok(unread)
}

impl Unread {
    /// What the cluster would have said, had it named the images. This blocks.
    pub(super) fn rollouts(
        &self,
        git: &Repository,
    ) -> changegraph_git::Result<(Provider, Vec<GraphEvent>)> {
        let (mut events, mut tags, mut unknown) = (Vec::new(), BTreeSet::new(), None);
        for (environment, Entry { activation, .. }) in &self.without_image {
            let Some(sha) = &activation.sha else { continue };
            let groups = self.images_at(sha, environment, git)?;
            let rollout = Rollout {
                service: self.service.clone(),
                environment: environment.clone(),
                url: activation.url.clone(),
                began: activation.built_at,
                steps: vec![(activation.kind, activation.at)],
            };
            let has_image = !own_images(&groups.concat(), &self.service).is_empty();
            if let Some(tag) = tag_among(&groups, &self.service) {
                events.extend(rollout.of_application(tag));
                tags.insert(tag.to_owned());
            } else if has_image && self.tag_before(sha, None, environment, git)?.is_some() {
                // The last known image serves no more.
                events.extend(rollout.of_application(UNKNOWN_TAG));
            }
            if self.stands_for_code && has_image {
                unknown = Some(rollout.of_unknown_application());
            }
        }
        // A tag that never changes and that the repository lacks is a placeholder, as `latest` is.
        if let [tag] = Vec::from_iter(&tags)[..]
            && self.awaits_first_image
            && ReleaseReadings::of(tag).find_in(git)?.is_empty()
        {
            events.clear();
        }
        events.extend(unknown);
        Ok((self.provider, events))
    }

    /// The manifests decide only where their tag has just changed. One that stays may be overridden
    /// outside git, as Argo CD's Image Updater does. This blocks.
    pub(super) fn meant(&self, git: &Repository) -> changegraph_git::Result<Vec<Meant>> {
        let mut meant = Vec::new();
        for ListedImages { environment, at, applied, previous, tags } in &self.with_several {
            let groups = self.images_at(applied, environment, git)?;
            if let Some(declared) = tag_among(&groups, &self.service)
                && self
                    .tag_before(applied, previous.as_ref(), environment, git)?
                    .is_some_and(|tag| tag != declared)
                && let Some(&(_, activation)) = tags.iter().find(|(tag, _)| tag == declared)
            {
                meant.push(Meant {
                    activation,
                    project: project::of_service(&self.service),
                    at: *at,
                });
            }
        }
        Ok(meant)
    }

    /// At the revision that was applied before, or else at the parent of this one.
    fn tag_before(
        &self,
        applied: &CommitSha,
        previous: Option<&CommitSha>,
        environment: &Environment,
        git: &Repository,
    ) -> changegraph_git::Result<Option<String>> {
        let parents = git.commit(applied)?.parents;
        let Some(before) = previous.or(parents.first()) else { return Ok(None) };
        Ok(tag_among(&self.images_at(before, environment, git)?, &self.service).map(str::to_owned))
    }

    fn images_at(
        &self,
        sha: &CommitSha,
        environment: &Environment,
        git: &Repository,
    ) -> changegraph_git::Result<Vec<Vec<String>>> {
        if !git.has_all([sha]) {
            return Ok(Vec::new());
        }
        let Self { service, path, .. } = self;
        let is_shared = path.folder.is_none() && has_files_named(git, sha, service)?;
        let bases = path
            .folder
            .as_ref()
            .map(|it| bases_of(git, sha, it, environment))
            .transpose()?
            .unwrap_or_default();
        let is_meant = |file: &str| {
            (path.holds(file) || is_among(file, &bases))
                && (!is_shared || is_named_after(file, service))
        };
        let may_serve = &|file: &str| path.holds(file);
        images_at(git, sha, ImageSearch { service, environment, is_meant: &is_meant, may_serve })
    }
}

/// The service's own image is picked among all, so that an overlay of a sidecar's does not pass for it.
fn tag_among<'a>(groups: &'a [Vec<String>], service: &str) -> Option<&'a str> {
    let all = groups.concat();
    let own = own_tags(&all, service);
    groups.iter().find_map(|group| match own_tags(group, service)[..] {
        // Helm's values for one stage may give a tag and no name.
        [tag] if own.contains(&tag) || group.iter().all(|it| it.starts_with(':')) => Some(tag),
        _ => None,
    })
}
