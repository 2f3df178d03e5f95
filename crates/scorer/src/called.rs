//! Places the changes of the services that the failing one calls.

use std::collections::BTreeSet;

use changegraph_domain::paths::{Reach, is_docs_or_tests, reach};
use changegraph_domain::snapshot::{Activation, CalledDeploy, CalledService, CodeChange, Snapshot};
use changegraph_domain::{Time, path_inside};

use crate::placement::{Placed, Standing};
use crate::{Arrival, Exclusion, Subject};

/// How a change of another service can have reached the failing one.
#[derive(Debug, Clone, Copy)]
pub struct Call<'a> {
    pub service: &'a CalledService,
    /// The deploy of that service which is known to have brought the change.
    pub deploy: Option<&'a Activation>,
}

/// `own` is placed by the failing service's deploys. The called services' own records join it.
pub(crate) fn place<'a>(
    snapshot: &'a Snapshot,
    own: Vec<Placed<'a>>,
) -> Vec<(Placed<'a>, Option<Call<'a>>)> {
    let shipped = Vec::from_iter(snapshot.called.iter().flat_map(|it| shipped_by(snapshot, it)));
    let mut placed = Vec::from_iter(own.into_iter().map(|it| reconsider(snapshot, it)));

    // In a monorepo one change is in both lists. It is the failing service's if it is new in that.
    let own_new =
        placed.iter().filter(|(_, call)| call.is_none()).filter_map(|(it, _)| it.new_code());
    let own_new = BTreeSet::from_iter(own_new.map(|change| &change.sha));
    let sha = |(it, _): &(Placed<'a>, _)| it.subject.code().map(|change| &change.sha);
    let shipped = Vec::from_iter(
        shipped.into_iter().filter(|it| !sha(it).is_some_and(|it| own_new.contains(it))),
    );
    let called = BTreeSet::from_iter(shipped.iter().filter_map(sha));
    placed.retain(|it| !sha(it).is_some_and(|it| called.contains(it)));
    placed.extend(shipped);

    for service in &snapshot.called {
        let deploys =
            service.deploys.iter().map(|it| Subject::CalledDeploy(service, &it.activation));
        for subject in deploys.chain(service.other_changes.iter().map(Subject::Other)) {
            let standing = match subject {
                Subject::Other(change) if change.at > snapshot.incident.onset => {
                    Standing::Excluded(Exclusion::AfterOnset)
                }
                _ => live_since(snapshot, subject.made_at()),
            };
            placed.push((Placed { subject, standing }, Some(Call { service, deploy: None })));
        }
    }
    placed
}

fn shipped_by<'a>(
    snapshot: &'a Snapshot,
    service: &'a CalledService,
) -> impl Iterator<Item = (Placed<'a>, Option<Call<'a>>)> {
    service.changes.iter().flatten().map(move |change| {
        let since =
            service.deploys.len().checked_sub(1).and_then(|live| change.shipped_since(live));
        let deploy = since.map(|index| &service.deploys[index].activation);
        let standing = match deploy {
            Some(deploy) => live_since(snapshot, deploy.at),
            None if change.landed_at > snapshot.incident.onset => {
                Standing::Excluded(Exclusion::AfterOnset)
            }
            None => Standing::Excluded(Exclusion::NotNewIn(service)),
        };
        (Placed { subject: Subject::Code(change), standing }, Some(Call { service, deploy }))
    })
}

/// Code in a called service's folder ships with the caller, unless that service has its own deploys.
fn reconsider<'a>(snapshot: &'a Snapshot, placed: Placed<'a>) -> (Placed<'a>, Option<Call<'a>>) {
    let Subject::Code(change) = placed.subject else { return (placed, None) };
    let Some(service) = owner(snapshot, change) else { return (placed, None) };
    let brought_it = |it: &&CalledDeploy| it.brought.iter().flatten().any(|sha| *sha == change.sha);
    let deploy = service.deploys.iter().rfind(brought_it).map(|it| &it.activation);
    let standing = match (deploy, &service.changes) {
        (Some(deploy), _) => live_since(snapshot, deploy.at),
        (None, Some(_)) => Standing::Excluded(Exclusion::NotNewIn(service)),
        (None, None) => placed.standing,
    };
    (Placed { standing, ..placed }, Some(Call { service, deploy }))
}

/// The called service whose folder a change touches, if it touches nothing that the failing one runs.
fn owner<'a>(snapshot: &'a Snapshot, change: &CodeChange) -> Option<&'a CalledService> {
    let (files, failing) = (change.files.as_ref()?, snapshot.service.as_ref());
    let own_root = failing.and_then(|service| service.root.as_deref());
    let is_on_stack = !(change.stack_files.is_empty() && change.used_files.is_empty());
    let runs_here =
        |path: &String| reach(path, failing) == Reach::Own && !is_docs_or_tests(path, own_root);
    if snapshot.called.is_empty() || is_on_stack || files.iter().any(runs_here) {
        return None;
    }
    let is_called = |path: &str| {
        snapshot.called.iter().flat_map(|it| &it.root).any(|root| path_inside(path, root).is_some())
    };
    let is_shared = |path: &String| {
        reach(path, failing) == Reach::Shared
            && !is_called(path)
            && !is_docs_or_tests(path, own_root)
    };
    let touches = |root: &String| {
        files.iter().any(|it| path_inside(it, root).is_some() && !is_docs_or_tests(it, Some(root)))
    };
    // A shared file keeps a change the failing service's own, unless only the other one has shipped it.
    let is_own_too = change.in_tip && files.iter().any(is_shared);
    snapshot.called.iter().find(|service| !is_own_too && service.root.as_ref().is_some_and(touches))
}

/// A deploy that was reported just after onset was rolling out by then.
fn live_since<'a>(snapshot: &Snapshot, time: Time) -> Standing<'a> {
    Standing::New(Arrival::proven(time.min(snapshot.incident.onset)))
}
