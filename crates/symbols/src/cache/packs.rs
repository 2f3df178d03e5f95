//! A folder of immutable pack files, which any number of processes can share without locks.
//!
//! A run writes what it learned as one new file, renamed into place: a file per blob would cost
//! more in system calls than the parsing that it saves. A pack is its entries' bytes, then a table
//! of them, then the table's length in rows. Each entry is checked against a hash when it is read.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::lock;

pub(super) type Key = u128;

/// With more packs than this, the small ones are merged.
const MAX_PACKS: usize = 24;
/// A pack is written once it holds this much, and is not merged again.
const FULL_PACK_BYTES: usize = 8 << 20;
/// Beyond this, the oldest packs are deleted.
const MAX_FOLDER_BYTES: u64 = 256 << 20;
/// Other versions' packs and abandoned drafts are deleted at this age.
const STALE_AFTER: Duration = Duration::from_secs(7 * 24 * 3600);

/// A key, a length and a checksum.
const ROW_BYTES: usize = 16 + 4 + 8;

pub(super) struct Packs {
    folder: PathBuf,
    /// Starts the name of every pack that this version can read.
    version: &'static str,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    packs: Vec<Pack>,
    entries: FxHashMap<Key, Entry>,
    draft: Draft,
}

struct Pack {
    path: PathBuf,
    file: Arc<File>,
    bytes: u64,
}

#[derive(Clone, Copy)]
struct Entry {
    pack: u32,
    length: u32,
    offset: u64,
    checksum: u64,
}

#[derive(Default)]
struct Draft {
    data: Vec<u8>,
    table: Vec<u8>,
}

impl Packs {
    pub(super) fn open(folder: &Path, version: &'static str) -> Self {
        let packs = Self { folder: folder.to_owned(), version, state: Mutex::default() };
        packs.reload(&mut lock(&packs.state));
        packs
    }

    pub(super) fn get(&self, key: Key) -> Option<Vec<u8>> {
        // The lock is not held while reading.
        let (file, entry) = lock(&self.state).locate(key)?;
        self.read(key, &file, entry)
    }

    pub(super) fn put(&self, key: Key, bytes: &[u8]) {
        self.append(&mut lock(&self.state), key, bytes);
    }

    pub(super) fn flush(&self) {
        let state = &mut lock(&self.state);
        if state.draft.table.is_empty() || self.write_draft(state).is_err() {
            return;
        }
        let is_small = |pack: &Pack| pack.bytes < FULL_PACK_BYTES as u64;
        if state.packs.iter().filter(|pack| is_small(pack)).count() > MAX_PACKS {
            self.merge(state, is_small);
        }
        if self.evict() {
            self.reload(state);
        }
    }

    fn read(&self, key: Key, file: &File, entry: Entry) -> Option<Vec<u8>> {
        let bytes = read_at(file, entry.offset, entry.length.into());
        bytes.ok().filter(|bytes| self.checksum(key, bytes) == entry.checksum)
    }

    fn append(&self, state: &mut State, key: Key, bytes: &[u8]) {
        let Draft { data, table } = &mut state.draft;
        data.extend(bytes);
        table.extend(key.to_le_bytes());
        table.extend((bytes.len() as u32).to_le_bytes());
        table.extend(self.checksum(key, bytes).to_le_bytes());
        if data.len() >= FULL_PACK_BYTES {
            let _ = self.write_draft(state);
        }
    }

    /// Covers the key and the version too, so that an entry is good only where it was put.
    fn checksum(&self, key: Key, bytes: &[u8]) -> u64 {
        xxh3_64_with_seed(bytes, key as u64 ^ (key >> 64) as u64 ^ xxh3_64(self.version.as_bytes()))
    }

    fn write_draft(&self, state: &mut State) -> io::Result<()> {
        let Draft { data, table } = std::mem::take(&mut state.draft);
        fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::Builder::new().suffix(".draft").tempfile_in(&self.folder)?;
        let rows = (table.len() / ROW_BYTES) as u64;
        [&data[..], &table, &rows.to_le_bytes()]
            .iter()
            .try_for_each(|part| file.write_all(part))?;
        let path = self.folder.join(format!("{}-{:016x}.pack", self.version, xxh3_64(&table)));
        file.persist(&path)?;
        state.add(path)
    }

    fn merge(&self, state: &mut State, is_chosen: impl Fn(&Pack) -> bool) {
        let chosen = state.packs.iter().filter(|pack| is_chosen(pack));
        let paths: Vec<PathBuf> = chosen.map(|pack| pack.path.clone()).collect();
        let entries = state.entries.iter();
        let moving = entries.filter(|(_, entry)| is_chosen(&state.packs[entry.pack as usize]));
        for key in moving.map(|(&key, _)| key).collect::<Vec<_>>() {
            if let Some(bytes) =
                state.locate(key).and_then(|(file, entry)| self.read(key, &file, entry))
            {
                self.append(state, key, &bytes);
            }
        }
        if self.write_draft(state).is_ok() {
            paths.iter().for_each(|path| drop(fs::remove_file(path)));
            self.reload(state);
        }
    }

    /// Returns whether anything was deleted.
    fn evict(&self) -> bool {
        let (mut kept_bytes, mut has_deleted) = (0, false);
        for (modified, bytes, path) in self.listing().into_iter().rev() {
            let is_stale = modified.elapsed().is_ok_and(|age| age > STALE_AFTER);
            kept_bytes += bytes;
            if kept_bytes > MAX_FOLDER_BYTES || (is_stale && !self.is_readable(&path)) {
                has_deleted |= fs::remove_file(path).is_ok();
            }
        }
        has_deleted
    }

    /// Oldest first, so that an entry written again hides its damaged copy.
    fn reload(&self, state: &mut State) {
        (state.packs, state.entries) = Default::default();
        for (_, _, path) in self.listing() {
            if self.is_readable(&path) {
                let _ = state.add(path);
            }
        }
    }

    /// The packs and drafts of any version, oldest first, with their sizes.
    fn listing(&self) -> Vec<(SystemTime, u64, PathBuf)> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let ours = entries.filter_map(|entry| {
            let (metadata, path) = (entry.metadata().ok()?, entry.path());
            let is_ours =
                metadata.is_file() && matches!(path.extension()?.to_str()?, "pack" | "draft");
            is_ours.then_some((metadata.modified().ok()?, metadata.len(), path))
        });
        let mut listing: Vec<_> = ours.collect();
        listing.sort();
        listing
    }

    fn is_readable(&self, path: &Path) -> bool {
        let name = path.file_name().and_then(|name| name.to_str());
        name.is_some_and(|name| name.starts_with(self.version))
    }
}

impl State {
    fn locate(&self, key: Key) -> Option<(Arc<File>, Entry)> {
        let entry = *self.entries.get(&key)?;
        Some((self.packs[entry.pack as usize].file.clone(), entry))
    }

    fn add(&mut self, path: PathBuf) -> io::Result<()> {
        let damaged = || io::Error::from(io::ErrorKind::InvalidData);
        let file = File::open(&path)?;
        let bytes = file.metadata()?.len();
        let table_end = bytes.checked_sub(8).ok_or_else(damaged)?;
        let rows = little_endian(&read_at(&file, table_end, 8)?) as u64;
        let table_bytes = rows.saturating_mul(ROW_BYTES as u64);
        let data_end = table_end.checked_sub(table_bytes).ok_or_else(damaged)?;
        let table = read_at(&file, data_end, table_bytes)?;

        let (pack, mut offset) = (self.packs.len() as u32, 0);
        for row in table.as_chunks::<ROW_BYTES>().0 {
            let length = little_endian(&row[16..20]) as u32;
            if offset + u64::from(length) > data_end {
                break;
            }
            let checksum = little_endian(&row[20..]) as u64;
            self.entries
                .insert(little_endian(&row[..16]), Entry { pack, length, offset, checksum });
            offset += u64::from(length);
        }
        self.packs.push(Pack { path, file: Arc::new(file), bytes });
        Ok(())
    }
}

fn read_at(file: &File, offset: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; usize::try_from(length).map_err(io::Error::other)?];
    file.read_exact_at(&mut bytes, offset)?;
    Ok(bytes)
}

fn little_endian(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u128::from(byte))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_version_reads_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let packs = Packs::open(folder.path(), "one");
        packs.put(7, b"facts");
        packs.flush();
        assert_eq!(Packs::open(folder.path(), "one").get(7).unwrap(), b"facts");
        assert_eq!(Packs::open(folder.path(), "two").get(7), None);
    }

    #[test]
    fn many_runs_leave_few_files_and_lose_nothing() {
        let folder = tempfile::tempdir().unwrap();
        for key in 0..100 {
            let packs = Packs::open(folder.path(), "one");
            packs.put(key, &key.to_le_bytes());
            packs.flush();
        }
        assert!(fs::read_dir(folder.path()).unwrap().count() <= MAX_PACKS);
        let packs = Packs::open(folder.path(), "one");
        assert!((0..100).all(|key| packs.get(key) == Some(key.to_le_bytes().to_vec())));
    }
}
