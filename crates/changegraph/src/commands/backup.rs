//! `backup` and `restore`.

use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use changegraph_app::{BackupFile, Contents, Setup};
use chrono::SubsecRound;
use clap::Args;
use serde_json::json;
use tempfile::NamedTempFile;
use tokio::runtime::Runtime;

use crate::config::Config;
use crate::output::Output;
use crate::progress;
use crate::session::Database;

const STANDARD_STREAM: &str = "-";

#[derive(Args)]
pub(crate) struct Backup {
    /// Where to write it, with mode 0600, or `-` for stdout. Only an earlier backup is replaced
    file: PathBuf,
    /// Leave the key out, so that the file alone opens no secret. Restoring it then needs the key
    #[arg(long)]
    without_key: bool,
}

#[derive(Args)]
pub(crate) struct Restore {
    /// What `changegraph backup` wrote, or `-` for stdin
    file: PathBuf,
}

impl Backup {
    pub(super) fn run(self, config: &Config, out: Output) -> Result<()> {
        self.write(config, out).with_context(|| format!("could not back up to {:?}", self.file))
    }

    fn write(&self, config: &Config, out: Output) -> Result<()> {
        let key = (!self.without_key).then(|| config.key()).transpose()?;
        let back_up = |output: &mut dyn io::Write| {
            let database = Database::find(config, Setup::Never)?;
            anyhow::Ok(Runtime::new()?.block_on(changegraph_app::back_up(
                &database.url,
                key.as_ref(),
                progress::of_bytes("Backing up", None).wrap_write(output),
            ))?)
        };
        let summary = |contents: &Contents| {
            let key = match self.without_key {
                true => "It lacks the key, and cannot be restored without that.",
                false => "It holds the key to every secret in it: keep it private.",
            };
            format!("Backed up {}. {key}", describe(contents))
        };
        if self.file == Path::new(STANDARD_STREAM) {
            ensure!(!out.json && !io::stdout().is_terminal(), "stdout is not free for it");
            eprintln!("{}", summary(&back_up(&mut io::stdout().lock())?));
            return Ok(());
        }

        let path = destination(&self.file)?;
        let folder = path.parent().context("it names no file")?;
        // Until it is whole, it has another name, and an earlier backup stays.
        let mut draft = NamedTempFile::with_prefix_in(".changegraph-backup-", folder)?;
        let contents = back_up(&mut draft)?;
        draft.as_file().sync_all()?;
        draft.persist(&path)?;
        File::open(folder)?.sync_all()?;
        let Contents { tenants, rows } = contents;
        let file = path.to_string_lossy();
        let report =
            json!({ "file": file, "tenants": tenants, "rows": rows, "has_key": key.is_some() });
        out.show(report, &summary(&contents))
    }
}

impl Restore {
    pub(super) fn run(self, config: &Config, out: Output) -> Result<()> {
        self.read(config, out).with_context(|| format!("could not restore {:?}", self.file))
    }

    fn read(&self, config: &Config, out: Output) -> Result<()> {
        let (input, size): (Box<dyn io::Read>, _) = match self.file == Path::new(STANDARD_STREAM) {
            true => (Box::new(io::stdin()), None),
            false => (Box::new(File::open(&self.file)?), Some(fs::metadata(&self.file)?.len())),
        };
        let bar = progress::of_bytes("Restoring", size);
        let backup = BackupFile::open(bar.wrap_read(input))?;
        let as_of = backup.manifest.created_at.trunc_subsecs(0);
        let key = config.key()?;
        let database = Database::find(config, Setup::Anywhere)?;
        let contents =
            Runtime::new()?.block_on(changegraph_app::restore(&database.url, &key, backup))?;
        drop(bar);
        out.show(
            json!({ "tenants": contents.tenants, "rows": contents.rows, "as_of": as_of }),
            &format!("Restored {}, as of {as_of}.", describe(&contents)),
        )
    }
}

/// The absolute path behind any link. A slip of the hand must not cost the key, or any other file.
fn destination(file: &Path) -> Result<PathBuf> {
    let Ok(existing) = fs::metadata(file) else { return Ok(std::path::absolute(file)?) };
    ensure!(existing.is_file(), "it is not a plain file. Name one, or `-` for stdout");
    ensure!(
        existing.len() == 0 || BackupFile::open(File::open(file)?).is_ok(),
        "it exists, and is no backup that this release reads. Choose another name"
    );
    Ok(fs::canonicalize(file)?)
}

fn describe(Contents { tenants, rows }: &Contents) -> String {
    format!("{tenants} tenant{} in {rows} rows", if *tenants == 1 { "" } else { "s" })
}
