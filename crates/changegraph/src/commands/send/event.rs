//! The events that `send` can make. Each field is a key of the event's `data`.

use std::path::{Path, PathBuf};

use changegraph_domain::RepoName;
use changegraph_domain::event::OtherChangeKind;
use clap::{Args, Subcommand};
use serde::ser::Error;
use serde::{Serialize, Serializer};

use crate::commands::cause::CauseArgs;
use crate::input;

/// The trace that matters is the last, and the server takes 25 MiB.
const MOST_TRACE_BYTES: usize = 1 << 20;

#[derive(Subcommand, Serialize)]
#[serde(tag = "type", content = "data")]
pub(super) enum Event {
    /// A rollout began. Its release serves beside the old one until it is live
    #[command(name = "deploy.started")]
    #[serde(rename = "deploy.started")]
    DeployStarted(Deploy),
    /// A release replaced the one before. Send it for a rollback too
    #[command(name = "deploy.live")]
    #[serde(rename = "deploy.live")]
    DeployLive(Deploy),
    /// A rollout failed, or was given up
    #[command(name = "deploy.failed")]
    #[serde(rename = "deploy.failed")]
    DeployFailed(Deploy),
    /// A flag, a setting or a schema changed, with no commit
    #[command(name = "change.recorded")]
    #[serde(rename = "change.recorded")]
    ChangeRecorded {
        #[command(flatten)]
        #[serde(flatten)]
        place: Place,
        /// Your ID for the change, by which it can be confirmed as a cause
        #[arg(long)]
        id: String,
        /// flag, config, env, migration or other
        #[arg(long)]
        kind: OtherChangeKind,
        #[arg(long)]
        title: String,
    },
    /// Something broke
    #[command(name = "incident.opened")]
    #[serde(rename = "incident.opened")]
    IncidentOpened {
        /// Your ID for the incident
        #[arg(long)]
        id: String,
        #[command(flatten)]
        #[serde(flatten)]
        place: Place,
        #[arg(long)]
        title: String,
        /// A stack trace, or a log that ends with one. `-` is stdin
        #[arg(long, value_name = "FILE")]
        #[serde(serialize_with = "contents")]
        trace: Option<PathBuf>,
        /// What goes wrong, in any words
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        description: Option<String>,
        /// What fails: a route or a URL, with or without its verb, an RPC, an action or a job
        #[arg(long)]
        route: Option<String>,
        /// One of the alert's labels. It may be repeated
        #[arg(long = "label", value_name = "NAME=VALUE", value_parser = label)]
        #[serde(serialize_with = "object", skip_serializing_if = "Vec::is_empty")]
        labels: Vec<(String, String)>,
        /// A page that says what to do
        #[arg(long, value_name = "URL")]
        runbook_url: Option<String>,
        /// The failing commit's SHA, a tag, or a deploy's release
        #[arg(long, value_name = "NAME")]
        release: Option<String>,
        /// A page about the incident
        #[arg(long)]
        url: Option<String>,
    },
    /// It works again
    #[command(name = "incident.resolved")]
    #[serde(rename = "incident.resolved")]
    IncidentResolved {
        /// The ID that it was opened with
        #[arg(long)]
        id: String,
    },
    /// The true cause was found
    #[command(name = "incident.cause_confirmed")]
    #[serde(rename = "incident.cause_confirmed")]
    CauseConfirmed {
        /// The ID that it was opened with, or any incident's ID in the API
        #[arg(long)]
        id: String,
        #[command(flatten)]
        #[serde(flatten)]
        cause: CauseArgs,
    },
}

#[derive(Args, Serialize)]
pub(super) struct Deploy {
    #[command(flatten)]
    #[serde(flatten)]
    place: Place,
    /// The commit's SHA, whole or its first 7 or more digits
    #[arg(long, required_unless_present_any = ["tag", "image"])]
    sha: Option<String>,
    /// The commit's git tag, if its SHA is not at hand
    #[arg(long)]
    tag: Option<String>,
    /// The container image. With no --sha, its tag names the commit
    #[arg(long)]
    image: Option<String>,
    /// The repository that holds the commit. By default, the mirror that has it
    #[arg(long, value_name = "OWNER/NAME")]
    repo: Option<RepoName>,
    /// The name by which failures know it
    #[arg(long, value_name = "NAME")]
    release: Option<String>,
    /// A page about the deploy
    #[arg(long)]
    url: Option<String>,
}

#[derive(Args, Serialize)]
pub(super) struct Place {
    #[arg(long, value_name = "NAME")]
    service: String,
    #[arg(long, value_name = "NAME", default_value = "production")]
    environment: String,
}

fn label(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("a label is written NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn object<S: Serializer>(labels: &[(String, String)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(labels.iter().cloned())
}

fn contents<S: Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    let text = path.as_deref().map(tail).transpose();
    text.map_err(|error| S::Error::custom(format!("{error:#}")))?.serialize(serializer)
}

fn tail(path: &Path) -> anyhow::Result<String> {
    let mut text = input::read(path)?;
    Ok(text.split_off(text.ceil_char_boundary(text.len().saturating_sub(MOST_TRACE_BYTES))))
}
