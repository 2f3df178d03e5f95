//! A snapshot that has been scrubbed and hashed, which is the only kind that gets ranked.

use changegraph_domain::snapshot::{FORMAT, Snapshot};
use changegraph_scrub::{Scrubbed, scrub};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::canonical_json;

pub struct SealedSnapshot {
    snapshot: Scrubbed<Snapshot>,
    json: String,
    hash: String,
}

#[derive(Debug, thiserror::Error)]
pub enum SnapshotError {
    #[error("it is not a snapshot: {0}")]
    Malformed(String),
    #[error("it is an evidence package, not a snapshot")]
    IsPackage,
    #[error("it has snapshot format {0}, and this release reads up to format {FORMAT}")]
    TooNew(u32),
}

impl From<serde_json::Error> for SnapshotError {
    fn from(error: serde_json::Error) -> Self {
        // The message may quote the input.
        Self::Malformed(scrub(&error.to_string()).into_owned())
    }
}

impl SealedSnapshot {
    pub fn new(snapshot: Snapshot) -> Result<Self, SnapshotError> {
        let snapshot = Scrubbed::new(snapshot)?;
        let json = canonical_json(&*snapshot);
        let hash = format!("sha256:{}", hex::encode(Sha256::digest(&json)));
        Ok(Self { snapshot, json, hash })
    }

    /// Reads a stored snapshot, however it was indented since.
    pub fn parse(text: &str) -> Result<Self, SnapshotError> {
        #[derive(Deserialize)]
        struct Header {
            format: Option<u32>,
            verdict: Option<String>,
        }

        match serde_json::from_str(text)? {
            Header { format: Some(format), .. } if format > FORMAT => {
                Err(SnapshotError::TooNew(format))
            }
            Header { format: None, verdict: Some(_) } => Err(SnapshotError::IsPackage),
            _ => Self::new(serde_json::from_str(text)?),
        }
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    pub fn into_snapshot(self) -> Snapshot {
        self.snapshot.into_inner()
    }

    pub fn json(&self) -> &str {
        &self.json
    }

    /// `sha256:` and the digest of [`Self::json`].
    pub fn hash(&self) -> &str {
        &self.hash
    }
}
