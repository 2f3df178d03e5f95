//! Applies deliveries to the graph, and asks for the rankings that this puts out of date.

use std::collections::BTreeSet;

use changegraph_domain::event::{GraphEvent, PullRequestState};
use changegraph_domain::{TenantId, Time};
use changegraph_scrub::{Scrubbed, scrub};
use changegraph_store::{ECHO_WINDOW, Error as StoreError, IssueId, Job, PendingDelivery, Tx};
use chrono::TimeDelta;

use crate::rank::HORIZON;
use crate::{App, Catalog, Result, incidents};

const BATCH_DELIVERIES: i64 = 200;
const BATCH_BYTES: i64 = 8 << 20;
/// Vendors send several webhooks for one event. This lets them share a ranking.
const RANK_DELAY: TimeDelta = TimeDelta::milliseconds(100);

/// What a batch of deliveries touched.
#[derive(Default)]
struct Touched {
    issues: BTreeSet<IssueId>,
    /// The earliest moment whose changes or deploys now look different.
    since: Option<Time>,
}

impl App {
    /// Applies one batch of a tenant's inbox. False if it was empty, or another worker has it.
    pub(crate) async fn apply_batch(&self, tenant: TenantId) -> Result<bool> {
        let mut tx = self.store.begin(tenant).await?;
        if !tx.try_lock_graph().await? {
            return Ok(false);
        }
        let deliveries = tx.pending_deliveries(BATCH_DELIVERIES, BATCH_BYTES).await?;
        if deliveries.is_empty() {
            return Ok(false);
        }
        let catalog = Catalog::load(&mut tx).await?;

        let (mut touched, mut applied) = (Touched::default(), Vec::new());
        for delivery in deliveries {
            let id = delivery.id;
            match apply(&mut tx, delivery, &mut touched).await? {
                Ok(()) => applied.push(id),
                Err(cause) => {
                    let cause = scrub(&cause);
                    tracing::warn!(%tenant, delivery = id, %cause, "a delivery became a dead letter");
                    tx.mark_dead(id, &cause).await?;
                }
            }
        }
        tx.mark_applied(&applied).await?;

        let mut outdated = Vec::new();
        for issue in touched.issues {
            let episodes = incidents::derive(tx.issue_history(issue).await?);
            outdated.extend(tx.set_incidents(issue, &episodes).await?);
        }
        // Resolved incidents too: their ranks must not depend on what arrived before the resolution.
        if Catalog::load(&mut tx).await? != catalog {
            outdated.extend(tx.incidents_since(None).await?);
        } else if let Some(since) = touched.since {
            outdated.extend(tx.incidents_since(Some(since - ECHO_WINDOW - HORIZON)).await?);
        }
        tx.enqueue(outdated.into_iter().map(Job::RankIncident), RANK_DELAY).await?;
        tx.commit().await?;
        Ok(true)
    }
}

/// The inner error is the delivery's own fault. The outer one is the database's.
async fn apply(
    tx: &mut Tx,
    mut delivery: PendingDelivery,
    touched: &mut Touched,
) -> Result<std::result::Result<(), String>> {
    let (provider, event, origin) =
        (delivery.provider, delivery.event.clone(), delivery.origin.clone());
    let body = std::mem::take(&mut delivery.body);
    // On a thread of its own, a huge body stalls no request and a panic ends no worker.
    let normalized = tokio::task::spawn_blocking(move || -> anyhow::Result<_> {
        Ok(Scrubbed::new(changegraph_adapters::normalize(
            provider,
            &event,
            origin.as_deref(),
            &body,
        )?)?)
    });
    let events = match normalized.await.map_err(anyhow::Error::from).flatten() {
        Ok(events) if events.is_empty() => return Ok(Ok(())),
        Ok(events) => events,
        Err(error) => return Ok(Err(format!("{error:#}"))),
    };

    tx.begin_step().await?;
    for event in events.iter() {
        match save(tx, &delivery, event, touched).await {
            Ok(()) => {}
            Err(error @ StoreError::Unavailable(_)) => return Err(error.into()),
            Err(error) => {
                tx.end_step(false).await?;
                return Ok(Err(error.to_string()));
            }
        }
    }
    tx.end_step(true).await?;
    Ok(Ok(()))
}

async fn save(
    tx: &mut Tx,
    delivery: &PendingDelivery,
    event: &GraphEvent,
    touched: &mut Touched,
) -> changegraph_store::Result<()> {
    let since = match event {
        GraphEvent::Repository(repository) => {
            tx.save_repository(repository).await.map(|()| None)?
        }
        GraphEvent::Project(project) => {
            tx.save_project(delivery.provider, project).await.map(|()| None)?
        }
        GraphEvent::Release(release) => tx.save_release(release).await.map(|()| None)?,
        GraphEvent::Push(push) => tx.save_push(push).await.map(|()| Some(push.at))?,
        GraphEvent::Tag(tag) => tx.save_tag(tag).await.map(|()| Some(tag.at))?,
        GraphEvent::Deployment(deployment) => Some(tx.save_deployment(deployment).await?),
        GraphEvent::Activation(it) => tx.save_activation(it).await.map(|()| Some(it.at))?,
        GraphEvent::OtherChange(it) => tx.save_other_change(it).await.map(|()| Some(it.at))?,
        GraphEvent::PullRequest(pull_request) => {
            tx.save_pull_request(pull_request).await?;
            match pull_request.state {
                PullRequestState::Merged { at, .. } => Some(at),
                PullRequestState::Open | PullRequestState::Closed => None,
            }
        }
        GraphEvent::Issue(issue) => {
            if incidents::is_watched(issue.environment.as_ref(), &delivery.watched_environments) {
                touched.issues.insert(tx.save_issue(delivery.connection, issue).await?);
            }
            None
        }
        GraphEvent::Resolution(it) => {
            touched.issues.insert(tx.save_resolution(delivery.connection, it).await?);
            None
        }
        GraphEvent::Confirmation(it) => {
            tx.save_confirmation(delivery.connection, it).await.map(|()| None)?
        }
        GraphEvent::Occurrence(it) => {
            let watched =
                incidents::is_watched(it.environment.as_ref(), &delivery.watched_environments);
            touched.issues.insert(tx.save_occurrence(delivery.connection, it, watched).await?);
            if let Some(release) = it.release.as_ref().filter(|_| watched) {
                tx.save_reported_release(it.project.as_deref(), release, it.at).await?;
            }
            None
        }
    };
    touched.since = touched.since.into_iter().chain(since).min();
    Ok(())
}
