//! The contents of files.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use crate::{Error, Repository, Result};

/// Git's ID of a file's contents.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlobId(pub(crate) String);

impl BlobId {
    pub(crate) fn of_regular_file(mode: &str, id: &str) -> Option<Self> {
        mode.starts_with("100").then(|| Self(id.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// The blobs that were asked for, and that a partial clone lacks.
pub(crate) type Missing = Arc<Mutex<BTreeSet<BlobId>>>;

impl Repository {
    /// `None` when it is larger than `max_bytes`.
    pub fn blob(&self, id: &BlobId, max_bytes: u64) -> Result<Option<Vec<u8>>> {
        let missing = || Error::MissingObject(id.0.clone());
        if self.objects.header(&id.0)?.ok_or_else(missing)?.size > max_bytes {
            return Ok(None);
        }
        self.objects.read(&id.0, <[u8]>::to_vec)?.ok_or_else(missing).map(Some)
    }

    /// As [`Self::blob`], and also `None` when a clone that may be partial lacks it.
    pub fn blob_if_cloned(&self, id: &BlobId, max_bytes: u64) -> Result<Option<Vec<u8>>> {
        match (self.blob(id, max_bytes), &self.missing) {
            (Err(Error::MissingObject(_)), Some(missing)) => {
                missing.lock().unwrap_or_else(PoisonError::into_inner).insert(id.clone());
                Ok(None)
            }
            (read, _) => read,
        }
    }

    /// How many blobs [`Self::blob_if_cloned`] has found to be left out.
    pub fn count_missing(&self) -> usize {
        let count = |it: &Missing| it.lock().unwrap_or_else(PoisonError::into_inner).len();
        self.missing.as_ref().map_or(0, count)
    }
}
