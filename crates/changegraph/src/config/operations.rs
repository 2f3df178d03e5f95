//! The settings that `docs/operations.md` explains.

use std::time::Duration;

use anyhow::{Context, Result};
use changegraph_app::Retention;
use chrono::TimeDelta;

use super::{Config, text};
use crate::logging;

const A_CENTURY_IN_DAYS: u32 = 36_500;

impl Config {
    pub(crate) fn retention(&self) -> Result<Retention> {
        let days = |name, default| {
            number(name, default, A_CENTURY_IN_DAYS).map(|days| TimeDelta::days(days.into()))
        };
        Ok(Retention {
            bodies: days("CHANGEGRAPH_KEEP_BODIES_DAYS", 7)?,
            analyses: days("CHANGEGRAPH_KEEP_ANALYSES_DAYS", 90)?,
        })
    }

    /// How long a server goes on serving after it has said that it is stopping.
    pub(crate) fn drain_notice(&self) -> Result<Duration> {
        Ok(Duration::from_secs(number("CHANGEGRAPH_DRAIN_SECONDS", 0, 3600)?.into()))
    }
}

pub(crate) fn log_format() -> Result<logging::Format> {
    const NAME: &str = "CHANGEGRAPH_LOG_FORMAT";
    let Some(text) = text(NAME)? else { return Ok(logging::Format::Text) };
    text.parse().ok().with_context(|| format!("{NAME} must be `text` or `json`, not {text:?}"))
}

fn number(name: &str, default: u32, most: u32) -> Result<u32> {
    let Some(text) = text(name)? else { return Ok(default) };
    (text.parse().ok().filter(|&number| number <= most))
        .with_context(|| format!("{name} must be a whole number from 0 to {most}, not {text:?}"))
}
