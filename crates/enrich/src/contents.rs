//! The facts about a change that take reading whole files: lockfile bumps and fingerprints.

use std::collections::HashMap;
use std::rc::Rc;

use changegraph_domain::snapshot::{Fingerprint, PackageBump};
use changegraph_git::lines::Lines;
use changegraph_git::{BlobId, Blobs, FileChange, Result};
use changegraph_lockfiles::{Installed, bumps, is_lockfile};
use sha2::{Digest, Sha256};

/// Of a larger file it is known only that it changed.
const MAX_SOURCE_BYTES: u64 = 2 << 20;
const MAX_LOCKFILE_BYTES: u64 = 32 << 20;
/// One commit's result is usually the next one's starting point, so a few are enough.
const CACHED_FILES: usize = 64;

/// What a change as a whole did to one path.
pub(crate) struct NetChange<'a> {
    pub(crate) path: &'a str,
    pub(crate) before: Option<&'a BlobId>,
    pub(crate) after: Option<&'a BlobId>,
}

pub(crate) struct Contents {
    blobs: Blobs,
    cache: HashMap<BlobId, Option<Rc<Lines>>>,
}

impl Contents {
    pub(crate) fn new(blobs: Blobs) -> Self {
        Self { blobs, cache: HashMap::new() }
    }

    /// An absent file has no lines. `None` for a binary or huge one.
    pub(crate) fn lines(&mut self, path: &str, blob: Option<&BlobId>) -> Result<Option<Rc<Lines>>> {
        let Some(blob) = blob else { return Ok(Some(Rc::default())) };
        if let Some(lines) = self.cache.get(blob) {
            return Ok(lines.clone());
        }
        if self.cache.len() == CACHED_FILES {
            self.cache.clear();
        }
        let bytes = self.blobs.read(blob, MAX_SOURCE_BYTES)?;
        let lines = bytes.and_then(|bytes| Lines::new(path, &bytes)).map(Rc::new);
        self.cache.insert(blob.clone(), lines.clone());
        Ok(lines)
    }

    /// The versions of `packages` that a lockfile changed. One that cannot be read gives none.
    pub(crate) fn bumps(
        &mut self,
        file: &NetChange<'_>,
        packages: &[Installed],
    ) -> Result<Vec<PackageBump>> {
        if packages.is_empty() || !is_lockfile(file.path) {
            return Ok(Vec::new());
        }
        let mut versions = [None, None];
        for (version, blob) in versions.iter_mut().zip([file.before, file.after]) {
            if let Some(blob) = blob {
                let Some(bytes) = self.blobs.read(blob, MAX_LOCKFILE_BYTES)? else {
                    return Ok(Vec::new());
                };
                *version = Some(bytes);
            }
        }
        let all =
            bumps(file.path, versions[0].as_deref(), versions[1].as_deref()).unwrap_or_default();
        let on_stack = all.into_iter().filter_map(|bump| {
            Some(PackageBump {
                on_stack: packages.iter().find(|it| it.is(&bump.package))?.name().to_owned(),
                package: bump.package,
                lockfile: file.path.to_owned(),
                from: bump.from,
                to: bump.to,
            })
        });
        Ok(on_stack.collect())
    }

    /// The fingerprint of some commits' files. It depends on no diff algorithm, and on no line
    /// that other commits touched in between. `None` when only white space changed.
    pub(crate) fn fingerprint<'a>(
        &mut self,
        files: impl Iterator<Item = &'a FileChange>,
    ) -> Result<Option<Fingerprint>> {
        let mut total = 0_u64;
        for file in files {
            let old_path = file.renamed_from.as_deref().unwrap_or(&file.path);
            let old = file.before.first().and_then(Option::as_ref);
            // Lines that were merely reordered cancel out singly, but not in pairs.
            for width in [1, 2] {
                let added = self.sum(&file.path, file.after.as_ref(), width)?;
                let change = added.wrapping_sub(self.sum(old_path, old, width)?);
                total = total.wrapping_add(change);
                if change != 0 {
                    break;
                }
            }
        }
        Ok((total != 0).then_some(Fingerprint(total)))
    }

    fn sum(&mut self, path: &str, blob: Option<&BlobId>, width: usize) -> Result<u64> {
        let hash = |parts: &[&str]| {
            let digest =
                parts.iter().fold(Sha256::new_with_prefix(path), |d, part| d.chain_update(part));
            digest.finalize().iter().take(8).fold(0, |hash, &byte| hash << 8 | u64::from(byte))
        };
        Ok(match self.lines(path, blob)? {
            Some(lines) => {
                let keys: Vec<_> =
                    lines.keys().iter().map(String::as_str).filter(|k| !k.is_empty()).collect();
                keys.windows(width).map(hash).fold(0, u64::wrapping_add)
            }
            None => hash(&[blob.map_or("", BlobId::as_str)]),
        })
    }
}
