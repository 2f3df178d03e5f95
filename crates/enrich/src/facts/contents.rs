//! Reads versions of files for one thread. What is worked out from them goes to the repository's cache.

use std::hash::Hash;
use std::num::NonZeroUsize;
use std::rc::Rc;
use std::sync::Arc;

use changegraph_git::lines::Lines;
use changegraph_git::{BlobId, Repository, Result, Tree};
use changegraph_symbols::{CodeLines, ParsedFile};
use lru::LruCache;
use rayon::prelude::*;

use super::{Source, Stems};

/// Of a larger file it is known only that it changed.
const MAX_SOURCE_BYTES: u64 = 2 << 20;
/// One commit's result is usually the next one's starting point, so a few are enough.
const KEPT_SOURCES: NonZeroUsize = NonZeroUsize::new(48).unwrap();
/// Syntax trees are large, and files are mostly read one after the other.
const KEPT_PARSES: NonZeroUsize = NonZeroUsize::new(4).unwrap();

pub(crate) struct Contents {
    pub(crate) git: Repository,
    /// The files of the failing commit.
    pub(crate) tip: Arc<Tree>,
    pub(crate) stems: Stems,
    /// By blob, and the path at which it was read as code.
    sources: LruCache<(BlobId, Option<String>), Option<Rc<Source>>>,
    /// The tip's version, by path.
    parses: LruCache<String, Option<ParsedFile>>,
}

impl Contents {
    pub(crate) fn new(git: &Repository, tip: &Arc<Tree>) -> Self {
        Self {
            git: git.clone(),
            tip: Arc::clone(tip),
            stems: Stems::default(),
            sources: LruCache::new(KEPT_SOURCES),
            parses: LruCache::new(KEPT_PARSES),
        }
    }

    /// Computed once for all incidents. `key` must hold all that `compute` depends on.
    pub(crate) fn cached<T: Hash + Send + Sync + 'static>(
        &mut self,
        key: impl Hash,
        compute: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Arc<T>> {
        self.git.cache().clone().get(key, || compute(self))
    }

    /// Works on `items` with all cores. The results are in their order.
    pub(crate) fn in_parallel<I: Sync, T: Send>(
        &self,
        items: &[I],
        work: impl Fn(&I, &mut Self) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let Self { git, tip, .. } = self;
        items.par_iter().map_init(|| Self::new(git, tip), |own, item| work(item, own)).collect()
    }

    /// `None` for a huge file.
    pub(crate) fn bytes(&self, blob: &BlobId) -> Result<Option<Vec<u8>>> {
        self.git.blob_if_cloned(blob, MAX_SOURCE_BYTES)
    }

    /// An absent file has no lines. `None` for a binary or huge one.
    pub(crate) fn text(&mut self, blob: Option<&BlobId>) -> Result<Option<Rc<Source>>> {
        self.read(None, blob)
    }

    /// As [`Self::text`], but parsed, which takes many times as long. A version is parsed as an edit
    /// of the tip's, so a key for what follows from it needs [`Self::at_tip`] too.
    pub(crate) fn code(&mut self, path: &str, blob: Option<&BlobId>) -> Result<Option<Rc<Source>>> {
        self.read(Some(path), blob)
    }

    pub(crate) fn at_tip(&self, path: &str) -> Option<BlobId> {
        self.tip.files.get(path).cloned()
    }

    pub(super) fn read(
        &mut self,
        parse_as: Option<&str>,
        blob: Option<&BlobId>,
    ) -> Result<Option<Rc<Source>>> {
        let Some(blob) = blob else { return Ok(Some(Rc::default())) };
        let key = (blob.clone(), parse_as.map(str::to_owned));
        if let Some(source) = self.sources.get(&key) {
            return Ok(source.clone());
        }
        let mut source = None;
        if let Some(bytes) = self.bytes(blob)?
            && let Some(lines) = Lines::new(&bytes)
        {
            let code = parse_as.map(|path| self.parse(path, blob, bytes)).transpose()?;
            source = Some(Rc::new(Source::new(lines, code.flatten())));
        }
        self.sources.put(key, source.clone());
        Ok(source)
    }

    fn parse(&mut self, path: &str, blob: &BlobId, bytes: Vec<u8>) -> Result<Option<CodeLines>> {
        let at_tip = self.at_tip(path);
        if !self.parses.contains(path) {
            let latest = at_tip.as_ref().map(|it| self.bytes(it)).transpose()?.flatten();
            self.parses.put(path.to_owned(), latest.and_then(|it| ParsedFile::new(path, it)));
        }
        Ok(match self.parses.get(path).and_then(Option::as_ref) {
            Some(latest) if at_tip.as_ref() == Some(blob) => Some(latest.lines()),
            Some(latest) => latest.other_version(bytes),
            None => ParsedFile::new(path, bytes).map(|file| file.lines()),
        })
    }
}
