//! The settings that `docs/operations.md` explains.

use anyhow::{Context, Result};
use changegraph_app::Retention;
use chrono::TimeDelta;

use super::{Config, text};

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
}

fn number(name: &str, default: u32, most: u32) -> Result<u32> {
    let Some(text) = text(name)? else { return Ok(default) };
    (text.parse().ok().filter(|&number| number <= most))
        .with_context(|| format!("{name} must be a whole number from 0 to {most}, not {text:?}"))
}
