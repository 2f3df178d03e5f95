//! A cluster reports its state, and not its events. These rules find which reports are news.

use std::collections::{HashMap, HashSet};

use changegraph_domain::event::ActivationKind::{Build, Rollback};
use changegraph_domain::project::is_chart_version;
use changegraph_domain::snapshot::Activation;

use super::{DUPLICATE_WINDOW, Declared, Entry, Standing};

/// A chart's `appVersion` says nothing once it has come with an image that names its commit. But a
/// rollback to such a commit is told of in no other way.
pub(super) fn mark_chart_versions(log: &mut [Entry]) {
    let (mut last_image_at, mut of_images, mut overruled) = (None, HashSet::new(), HashSet::new());
    for entry in log {
        let Activation { deployment, sha, kind, at, .. } = &entry.activation;
        if !is_chart_version(deployment) {
            if let Some(sha) = sha {
                last_image_at = Some(*at);
                of_images.insert(sha.clone());
            }
            continue;
        }
        let goes_back_to_image =
            *kind == Rollback && sha.as_ref().is_some_and(|it| of_images.contains(it));
        if goes_back_to_image {
            continue;
        }
        if last_image_at.is_some_and(|last| *at - last <= DUPLICATE_WINDOW) {
            overruled.insert(deployment.clone());
        }
        if overruled.contains(deployment) {
            entry.standing = Standing::Duplicate;
        }
    }
}

/// A cluster lists an old image beside the new one for as long as any pod has it, and a finished
/// job's pod may stay for weeks. Unless the manifests say which is meant, an image is news only when
/// it was not listed last time, or is alone.
pub(super) fn mark_lingering(log: &mut [Entry], declared: &Declared) {
    let mut last_listed = HashMap::<String, Vec<String>>::new();
    for listed in
        log.chunk_by_mut(Entry::is_listed_with).filter(|it| it.iter().any(Entry::has_served))
    {
        let old = last_listed.entry(listed[0].project.clone()).or_default();
        let deployments = Vec::from_iter(listed.iter().map(|it| it.activation.deployment.clone()));
        if let Some(meant) = listed.iter().find(|it| declared.contains(&it.id)) {
            old.clone_from(&deployments);
            old.retain(|deployment| *deployment != meant.activation.deployment);
        }
        if listed.len() > 1 {
            for entry in listed.iter_mut().filter(|it| old.contains(&it.activation.deployment)) {
                entry.standing = Standing::Duplicate;
            }
        }
        if !listed[0].activation.kind.is_partial() {
            *old = deployments;
        }
    }
}

/// A cluster tells of the live deployment again whenever it applies anything. That is no rollout.
/// But once another has begun to replace it, to hear that it is live is to hear of a rollback.
pub(super) fn mark_reports_of_what_is_live(log: &mut [Entry]) {
    let (mut live, mut is_being_replaced) = (None, false);
    for index in 0..log.len() {
        let Activation { kind, at, .. } = log[index].activation;
        let is_live = live.is_some_and(|it: usize| log[it].deployment() == log[index].deployment());
        // Old instances may still be listed when the new ones go live.
        let is_replaced_now = || {
            let mut now = log[index + 1..].iter().take_while(|it| it.activation.at == at);
            now.any(|it| it.has_served() && !it.activation.kind.is_partial())
        };
        let is_overruled =
            !log[index].has_served() && is_chart_version(&log[index].activation.deployment);
        match (kind.is_partial(), is_live) {
            (true, true) => log[index].standing = Standing::Duplicate,
            (true, false) => {
                // Another source's rollout may never have reached this one's cluster.
                let is_own = live.is_none_or(|it| log[it].project == log[index].project);
                is_being_replaced |= is_own && log[index].standing != Standing::Duplicate;
            }
            (false, true)
                if is_being_replaced && !is_overruled && kind != Build && !is_replaced_now() =>
            {
                (log[index].standing, log[index].activation.kind) = (Standing::Served, Rollback);
                is_being_replaced = false;
            }
            (false, _) if log[index].has_served() => {
                (live, is_being_replaced) = (Some(index), false)
            }
            (false, _) => {}
        }
    }
}
