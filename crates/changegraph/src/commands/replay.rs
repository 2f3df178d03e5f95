use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use changegraph_evidence::{SealedSnapshot, analyze};
use clap::Args;

use crate::output::{self, Output};
use crate::report;

#[derive(Args)]
pub(crate) struct Replay {
    /// A snapshot from /api/v1/incidents/{id}/snapshot, or `-` for stdin
    file: PathBuf,
}

impl Replay {
    pub(super) fn run(self, out: Output) -> Result<()> {
        let name = self.file.display();
        let bytes = read(&self.file).with_context(|| format!("could not read {name}"))?;
        let sealed = SealedSnapshot::parse(&bytes).with_context(|| {
            format!("could not replay {name}, which should be the answer of /api/v1/incidents/{{id}}/snapshot")
        })?;
        let package = analyze(&sealed);
        output::print(&if out.json { package.to_json() } else { report::render(&package) })
    }
}

fn read(file: &Path) -> io::Result<Vec<u8>> {
    if file != Path::new("-") {
        return std::fs::read(file);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    Ok(bytes)
}
