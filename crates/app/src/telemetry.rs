//! The metrics of the work itself. Anyone may read them, so no label names a tenant or a path.

use std::time::Duration;

use changegraph_domain::ConnectionId;
use changegraph_store::{Gauges, Job, JobCount};
use metrics::{counter, describe_counter, describe_gauge, describe_histogram, gauge, histogram};
use sha2::{Digest, Sha256};
use tokio::task::JoinHandle;
use tracing::Span;

const PROCESSED: &str = "changegraph_deliveries_processed_total";
const JOB_RUNS: &str = "changegraph_job_runs_total";
const JOB_DURATION: &str = "changegraph_job_duration_seconds";
const JOBS: &str = "changegraph_jobs";
const SILENCE: &str = "changegraph_source_silence_seconds";

/// Starts every series at zero, so that Prometheus sees its first rise.
pub fn register_metrics() {
    describe_counter!(PROCESSED, "Deliveries that this process took from the inbox.");
    describe_counter!(JOB_RUNS, "Runs of jobs that this process ended.");
    describe_histogram!(JOB_DURATION, "How long a run took. A ranking is rank_incident.");
    deliveries_processed(0, 0);
    for kind in Job::KINDS {
        counter!(JOB_RUNS, "kind" => kind, "outcome" => "done").increment(0);
        counter!(JOB_RUNS, "kind" => kind, "outcome" => "failed").increment(0);
        let _ = histogram!(JOB_DURATION, "kind" => kind);
    }
}

/// With no gauges, only their absence is recorded.
pub fn record_gauges(gauges: Option<&Gauges>) {
    let set = |name: &'static str, help: &'static str, value: f64| {
        describe_gauge!(name, help);
        gauge!(name).set(value);
    };
    let is_up = u8::from(gauges.is_some()).into();
    set("changegraph_database_up", "Whether the database answered this scrape.", is_up);
    let Some(Gauges { waiting, lag_seconds, dead_letters, jobs, silences }) = gauges else {
        return;
    };
    set("changegraph_inbox_depth", "Deliveries that wait to be applied.", *waiting as f64);
    set("changegraph_inbox_lag_seconds", "How long the oldest has waited.", *lag_seconds);
    set("changegraph_dead_letters", "Deliveries that could not be applied.", *dead_letters as f64);

    describe_gauge!(JOBS, "Jobs in the queue.");
    for kind in Job::KINDS {
        for state in JobCount::STATES {
            let count = jobs.iter().find(|it| it.kind == kind && it.state == state);
            gauge!(JOBS, "kind" => kind, "state" => state)
                .set(count.map_or(0, |it| it.count) as f64);
        }
    }
    describe_gauge!(SILENCE, "Time since a source's last delivery. `changegraph doctor` names it.");
    for it in silences {
        let (provider, source) = (it.provider.to_string(), source_label(it.connection));
        gauge!(SILENCE, "provider" => provider, "source" => source).set(it.seconds);
    }
}

/// Stands for a connection without giving away its webhook's path.
pub(crate) fn source_label(connection: ConnectionId) -> String {
    hex::encode(&Sha256::digest(connection.uuid())[..6])
}

pub(crate) fn deliveries_processed(applied: usize, dead: usize) {
    counter!(PROCESSED, "outcome" => "applied").increment(applied as u64);
    counter!(PROCESSED, "outcome" => "dead_letter").increment(dead as u64);
}

pub(crate) fn job_ran(job: Job, is_done: bool, took: Duration) {
    let outcome = if is_done { "done" } else { "failed" };
    counter!(JOB_RUNS, "kind" => job.kind(), "outcome" => outcome).increment(1);
    histogram!(JOB_DURATION, "kind" => job.kind()).record(took);
}

/// Tokio's, but what the closure logs still names its request or its job.
pub(crate) fn spawn_blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> JoinHandle<T> {
    let span = Span::current();
    tokio::task::spawn_blocking(move || span.in_scope(work))
}
