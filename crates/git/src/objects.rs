//! Reads a repository's objects in this process, which is twice as fast as asking `git cat-file`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use gix_hash::ObjectId;
use gix_object::{Exists, Find, FindHeader, Header};
use gix_odb::{Handle, Store};
use gix_pack::cache::lru::MemoryCappedHashmap;

use crate::{Error, Result};

/// Of each reader, for the objects that others are stored as deltas of.
const DELTA_BASE_BYTES: usize = 8 << 20;

pub(crate) struct Objects {
    store: Arc<Store>,
    /// A reader serves one thread at a time.
    idle: Mutex<Vec<Handle>>,
}

impl Objects {
    pub(crate) fn open(dir: &Path, hash: gix_hash::Kind) -> Result<Self> {
        Ok(Self { store: gix_odb::at(dir, hash)?.store(), idle: Mutex::default() })
    }

    pub(crate) fn dir(&self) -> &Path {
        self.store.path()
    }

    pub(crate) fn hash(&self) -> gix_hash::Kind {
        self.store.object_hash()
    }

    pub(crate) fn has(&self, id: &str) -> Result<bool> {
        Ok(self.ask(id, |reader, id| Ok::<_, ()>(reader.exists(id).then_some(())))?.is_some())
    }

    /// Its kind and size. `None` if the repository lacks it.
    pub(crate) fn header(&self, id: &str) -> Result<Option<Header>> {
        self.ask(id, |reader, id| reader.try_header(id))
    }

    /// Gives `decode` the object's bytes. `None` if the repository lacks it.
    pub(crate) fn read<T>(&self, id: &str, decode: impl FnOnce(&[u8]) -> T) -> Result<Option<T>> {
        self.ask(id, |reader, id| {
            reader.try_find(id, &mut Vec::new()).map(|it| it.map(|it| decode(it.data)))
        })
    }

    fn ask<T, E>(
        &self,
        id: &str,
        question: impl FnOnce(&Handle, &ObjectId) -> std::result::Result<Option<T>, E>,
    ) -> Result<Option<T>> {
        let is_ours = |id: &ObjectId| id.kind() == self.hash();
        let Some(parsed) = ObjectId::from_hex(id.as_bytes()).ok().filter(is_ours) else {
            return Ok(None);
        };
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let reader = idle().pop();
        let reader = reader.unwrap_or_else(|| {
            let cache = || Box::new(MemoryCappedHashmap::new(DELTA_BASE_BYTES)) as _;
            self.store.to_cache().with_pack_cache(cache)
        });
        // A damaged pack can make gix index out of bounds, and a mirror is mended only after an error.
        let answer = catch_unwind(AssertUnwindSafe(|| question(&reader, &parsed).ok()));
        let answer = answer.ok().flatten().ok_or_else(|| Error::DamagedObject(id.to_owned()))?;
        idle().push(reader);
        Ok(answer)
    }
}
