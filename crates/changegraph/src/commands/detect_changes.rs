use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use changegraph_detect::{Options, RiskLevel, Scope, detect_changes};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};

use crate::config::Config;
use crate::output::Output;

#[derive(Args)]
pub(crate) struct DetectChanges {
    /// A folder in the repository
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// What to compare [default: unstaged, or compare with --base-ref]
    #[arg(long)]
    scope: Option<ScopeName>,
    /// The branch, tag or commit for the compare scope
    #[arg(long, value_name = "REV", allow_hyphen_values = true)]
    base_ref: Option<String>,
    /// Exit with status 1 if the risk is this level or higher, and with 2 if a file could not be read
    #[arg(long, value_name = "LEVEL", ignore_case = true, value_parser = risk_level())]
    fail_on: Option<RiskLevel>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum ScopeName {
    /// The working tree, with untracked files, against the index
    Unstaged,
    /// The index against HEAD
    Staged,
    /// The working tree, with untracked files, against HEAD
    All,
    /// The working tree against the merge base of --base-ref and HEAD
    Compare,
}

impl DetectChanges {
    pub(crate) fn run(self, config: &Config, out: Output) -> Result<ExitCode> {
        let options = options(config, self.repo, scope(self.scope, self.base_ref)?);
        let report =
            detect_changes(&if self.fail_on.is_some() { options.as_gate() } else { options })?;
        let markdown = if out.json { String::new() } else { report.to_markdown() };
        out.show(&report, markdown.trim_end())?;

        let level = report.summary.risk_level;
        let Some(limit) = self.fail_on.filter(|&limit| level >= limit) else {
            return Ok(ExitCode::SUCCESS);
        };
        eprintln!("The risk is {level}, and --fail-on is {limit}.");
        Ok(ExitCode::FAILURE)
    }
}

pub(super) fn options(config: &Config, repo: PathBuf, scope: Scope) -> Options {
    let mut options = Options::new(repo).scope(scope);
    if let Some(cache_dir) = config.symbol_cache_dir() {
        options = options.cache_dir(cache_dir);
    }
    if let Some(index_file) = config.git_index_file() {
        options = options.index_file(index_file);
    }
    options
}

pub(super) fn scope(name: Option<ScopeName>, base_ref: Option<String>) -> Result<Scope> {
    Ok(match (name, base_ref) {
        (None | Some(ScopeName::Compare), Some(base_ref)) => Scope::Compare { base_ref },
        (Some(ScopeName::Compare), None) => {
            bail!("--scope compare needs a base: add --base-ref main")
        }
        (Some(_), Some(_)) => {
            bail!("--base-ref is for --scope compare: drop it, or use that scope")
        }
        (None | Some(ScopeName::Unstaged), None) => Scope::Unstaged,
        (Some(ScopeName::Staged), None) => Scope::Staged,
        (Some(ScopeName::All), None) => Scope::All,
    })
}

/// `none` is left out, since every report would reach it.
fn risk_level() -> impl TypedValueParser<Value = RiskLevel> {
    PossibleValuesParser::new(["low", "medium", "high", "critical"])
        .try_map(|level| level.parse::<RiskLevel>())
}
