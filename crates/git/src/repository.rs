//! A repository on disk, bare or not, and its revisions and trees.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use changegraph_domain::CommitSha;
use gix_hash::Kind;

use crate::blobs::Missing;
use crate::objects::Objects;
use crate::{Cache, Error, Result, command};

/// For a command, which opens one repository.
const CACHE_BYTES: u64 = 128 << 20;

/// Cheap to clone.
#[derive(Clone)]
pub struct Repository {
    dir: PathBuf,
    pub(crate) objects: Arc<Objects>,
    /// The commits whose parents a shallow clone left out.
    pub(crate) shallow: Arc<BTreeSet<CommitSha>>,
    /// `None` unless the clone may be partial.
    pub(crate) missing: Option<Missing>,
    /// Of a mirror's remote, when this was opened.
    pub(crate) default_branch: Option<CommitSha>,
    cache: Cache,
}

impl Repository {
    /// Opens the repository that `dir` is, or lies in.
    pub fn open(dir: &Path) -> Result<Self> {
        let mut git = command::isolated(dir);
        git.args(["rev-parse", "--show-object-format", "--git-path", "objects"]);
        let output = command::succeed(git, "rev-parse", b"")?;
        let (hash, objects) = (output.strip_prefix(b"sha256\n").map(|rest| (Kind::Sha256, rest)))
            .or(output.strip_prefix(b"sha1\n").map(|rest| (Kind::Sha1, rest)))
            .ok_or(Error::Unreadable("rev-parse"))?;
        let objects = dir.join(OsStr::from_bytes(objects.trim_ascii_end()));
        Ok(Self::at(dir.to_owned(), Objects::open(&objects, hash)?, &Cache::new(CACHE_BYTES)))
    }

    pub(crate) fn at(dir: PathBuf, objects: Objects, cache: &Cache) -> Self {
        let shallow =
            fs::read_to_string(objects.dir().with_file_name("shallow")).unwrap_or_default();
        let shallow: BTreeSet<_> = shallow.lines().filter_map(|line| line.parse().ok()).collect();
        // Ranges and merge bases change when a shallow clone is deepened.
        let (cache, shallow) = (cache.scoped(&shallow), Arc::new(shallow));
        Self {
            dir,
            objects: Arc::new(objects),
            shallow,
            missing: None,
            default_branch: None,
            cache,
        }
    }

    /// Takes a blob that is missing to have been left out of the clone, and not to be damage.
    #[must_use]
    pub fn allowing_partial(self) -> Self {
        // What was worked out before would not be counted as missing again.
        Self { missing: Some(Missing::default()), cache: Cache::new(CACHE_BYTES), ..self }
    }

    /// Whether it was cloned with a filter, such as `--filter=blob:none`.
    pub fn is_partial(&self) -> bool {
        let packs = fs::read_dir(self.objects.dir().join("pack")).into_iter().flatten().flatten();
        packs
            .map(|entry| entry.path())
            .any(|path| path.extension().is_some_and(|it| it == "promisor"))
    }

    /// For values that follow from this repository's commits and blobs alone.
    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    /// The tip of the default branch of a mirror's remote, as of the last fetch.
    pub fn default_branch(&self) -> Option<&CommitSha> {
        self.default_branch.as_ref()
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The commit that each revision names, if it names exactly one.
    pub fn resolve_all(&self, revisions: &[&str]) -> Result<Vec<Option<CommitSha>>> {
        if revisions.is_empty() {
            return Ok(Vec::new());
        }
        let input: String = revisions
            .iter()
            .map(|revision| format!("{}^{{commit}}\n", revision.replace(char::is_control, " ")))
            .collect();
        let output = self.run(&["cat-file", "--batch-check=%(objectname)"], input.as_bytes())?;
        let shas: Vec<_> =
            String::from_utf8_lossy(&output).lines().map(|line| line.parse().ok()).collect();
        if shas.len() == revisions.len() { Ok(shas) } else { Err(Error::Unreadable("cat-file")) }
    }

    pub fn resolve(&self, revision: &str) -> Result<Option<CommitSha>> {
        match revision.parse::<CommitSha>() {
            Ok(sha) if sha.as_str().len() == self.objects.hash().len_in_hex() => {
                Ok(self.present([&sha])?.pop_first())
            }
            _ => Ok(self.resolve_all(&[revision])?.pop().flatten()),
        }
    }

    /// Whether `HEAD` names a commit, even one that the repository has lost.
    pub fn has_head(&self) -> bool {
        self.run(&["rev-parse", "--verify", "HEAD"], b"").is_ok()
    }

    /// The standard output of a command that must succeed.
    pub(crate) fn run(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut git = command::isolated(&self.dir);
        git.args(args);
        command::succeed(git, args.first().unwrap_or(&""), input)
    }
}
