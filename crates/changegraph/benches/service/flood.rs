//! One issue's events in a flood, while another tenant has incidents of its own.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use chrono::TimeDelta;

use crate::payloads::{crash, padded};
use crate::repository::Repository;
use crate::service::{Postgres, text};
use crate::table::Target::AtMost;
use crate::table::{Table, percentile};
use crate::{history, http};

const EVENTS: i64 = 50_000;
const COMMITS: usize = 10_000;
const MOST_PROBES: usize = 200;

pub(crate) async fn run(postgres: &Postgres, seconds_apart: i64, table: &mut Table) -> Result<()> {
    let repo = Repository::create(&postgres.dir, COMMITS, seconds_apart)?;
    let server = postgres.serve("flood").await?;
    let flooded = history::add_tenant(&server, "flooded", &repo).await?;
    let other = history::add_tenant(&server, "other", &repo).await?;
    let culprit = repo.deployed(0);
    let event = |number| {
        let at = culprit.at + TimeDelta::milliseconds(10_000 + number * 10);
        flooded.signed(&padded(crash(1, &culprit.sha, culprit.edited, at)))
    };
    let events: Vec<_> = (0..EVENTS).map(event).collect();

    let (began, is_over) = (Instant::now(), Cell::new(false));
    let flood = async {
        http::deliver(&flooded.address, events.into_iter()).await?;
        flooded.settle().await?;
        is_over.set(true);
        anyhow::Ok(began.elapsed())
    };
    let probes = async {
        let mut waits = Vec::new();
        tokio::time::sleep(Duration::from_millis(500)).await;
        while waits.len() < MOST_PROBES && !is_over.get() {
            waits.push(history::rank(&other, &repo, waits.len()).await?);
        }
        ensure!(!waits.is_empty(), "the flood ended before the other tenant's first incident");
        Ok(waits)
    };
    let (took, waits) = tokio::try_join!(flood, probes)?;

    let incidents = flooded.get("incidents").await?;
    let analyses = format!("incidents/{}/analyses", text(&incidents["items"][0], "id")?);
    let analyses = flooded.get(&analyses).await?;
    let count = |page: &serde_json::Value| page["items"].as_array().map(|it| it.len() as f64);
    table.note("50,000 events of one issue: seconds until all are applied", took.as_secs());
    table.judge("…incidents", count(&incidents).context("no incidents")?, AtMost(1.0));
    table.judge("…rankings", count(&analyses).context("no analyses")?, AtMost(5.0));
    let slowest =
        format!("…the slowest of another tenant's {} rankings meanwhile, ms", waits.len());
    table.judge(&slowest, percentile(&waits, 100), AtMost(2000.0));
    Ok(())
}
