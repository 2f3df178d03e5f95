//! A bare copy of a remote repository. It is a cache: deleting it loses nothing.

mod fetch;
mod progress;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use changegraph_domain::CommitSha;
use fetch::Fetch;

use crate::objects::Objects;
use crate::{Cache, Error, Origin, Repository, Result, command};

const DELETE_RETRIES: usize = 20;
/// The first that the copy has is the remote's default branch.
const DEFAULT_BRANCHES: [&str; 3] = ["refs/upstream/HEAD", "refs/heads/main", "refs/heads/master"];
/// Marks a complete copy. It holds the time of the clone, which tells one copy from the next.
const CLONED: &str = "fetched";
/// Git's output during a fetch.
const LOG: &str = "fetch.log";
/// Holds the limit that the last fetch went past, in MiB.
const REFUSAL: &str = "too-large";
/// Finding out again means downloading up to the limit again.
const REFUSAL_LIFETIME: Duration = Duration::from_secs(24 * 3600);

/// A handle on a copy, which any number of threads and processes may share.
#[derive(Clone)]
pub struct Mirror {
    dir: PathBuf,
    max_mib: u32,
    cache: Cache,
    stop: Arc<dyn Fn() -> bool + Send + Sync>,
}

/// How much a fetch does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// Every branch and tag, and then, where the remote allows it, those of the wanted commits
    /// that are on none of them.
    All,
    /// The same, but nothing if the remote says that it has none of the wanted commits.
    IfHostHasAny,
}

impl Mirror {
    /// A fetch or a check for damage gives up once `stop` returns true.
    pub fn at(
        dir: PathBuf,
        max_mib: u32,
        cache: &Cache,
        stop: impl Fn() -> bool + Send + Sync + 'static,
    ) -> Self {
        Self { cache: cache.scoped(&dir), dir, max_mib, stop: Arc::new(stop) }
    }

    /// Runs `read` on the copy. If that fails, the copy is checked, and a damaged one is marked
    /// for the next fetch to clone again.
    ///
    /// Gives [`Error::NoCopy`] if there is no copy, or it proved damaged, or it was deleted or
    /// replaced meanwhile: to git, an object that was lost can look like one that never existed.
    pub fn read<T, E: From<Error>>(
        &self,
        read: impl FnOnce(&Repository) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        let cloned_at = self.cloned_at().ok_or(Error::NoCopy)?;
        let is_same_copy = || self.cloned_at().as_ref() == Some(&cloned_at);
        let (answer, tip) = match self.open() {
            Ok(git) => (read(&git), git.default_branch),
            Err(_) => (Err(Error::NoCopy.into()), None),
        };
        if answer.is_err() && is_same_copy() && !self.is_sound()? && is_same_copy() {
            self.remove(CLONED)?;
        }
        // A copy that is being deleted may lose its objects before its mark.
        let is_whole = self.present(&tip).is_some_and(|it| it.len() == tip.iter().len());
        if is_whole && is_same_copy() { answer } else { Err(Error::NoCopy.into()) }
    }

    /// Those of `commits` that the copy has. `None` if there is no copy whose objects can be read.
    pub fn present<'a>(
        &self,
        commits: impl IntoIterator<Item = &'a CommitSha>,
    ) -> Option<BTreeSet<CommitSha>> {
        self.objects(self.cloned_at()?).ok()?.present(commits).ok()
    }

    /// The limit in MiB, if the last fetch was stopped for going past one.
    pub fn exceeded_limit(&self) -> Option<u32> {
        let path = self.dir.join(REFUSAL);
        let age = fs::metadata(&path).ok()?.modified().ok()?.elapsed().unwrap_or_default();
        fs::read_to_string(path).ok()?.parse().ok().filter(|_| age < REFUSAL_LIFETIME)
    }

    /// A folder for what is derived from the mirror, which goes when the mirror does.
    pub fn cache_dir(&self) -> PathBuf {
        self.dir.join("cache")
    }

    /// Clones or updates the copy. Gives up on a host that stays silent.
    pub fn fetch(
        &self,
        origin: &Origin,
        wanted: &[CommitSha],
        extent: Extent,
    ) -> Result<Repository> {
        Fetch::begin(self, origin)?.run(wanted, extent)
    }

    /// How long the fetch that any process has under way has heard nothing. Zero if there is none.
    pub fn host_silent_for(&self) -> Duration {
        let lock = File::open(self.dir.join("lock"));
        match lock.is_ok_and(|lock| lock.try_lock_shared().is_err()) {
            true => progress::silence(&self.dir.join(LOG)),
            false => Duration::ZERO,
        }
    }

    /// Deletes a mirror, a part of one or a folder of them, if it is there.
    pub fn delete(path: &Path) -> io::Result<()> {
        let mut retries = 0..DELETE_RETRIES;
        loop {
            let removed =
                if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
            match removed.as_ref().map_err(io::Error::kind) {
                // A git that is still running may add a file behind the walk.
                Err(ErrorKind::DirectoryNotEmpty) if retries.next().is_some() => {}
                Err(ErrorKind::NotFound) => return Ok(()),
                _ => return removed,
            }
        }
    }

    fn remove(&self, name: &str) -> Result<()> {
        Ok(Self::delete(&self.dir.join(name))?)
    }

    fn git_dir(&self) -> PathBuf {
        self.dir.join("repo.git")
    }

    fn cloned_at(&self) -> Option<Vec<u8>> {
        fs::read(self.dir.join(CLONED)).ok()
    }

    /// Fails unless git can read the configuration, the refs and the default branch's tip.
    fn open(&self) -> Result<Repository> {
        let mut git = command::isolated(&self.git_dir());
        // Naming the directory keeps git from looking for a repository above a damaged mirror.
        git.args([
            "--git-dir=.",
            "for-each-ref",
            "--format=%(refname) %(objecttype) %(objectname)",
        ]);
        git.args(DEFAULT_BRANCHES);
        let output = command::succeed(git, "for-each-ref", b"")?;
        let refs = String::from_utf8_lossy(&output);
        let tip_of = |name: &&str| {
            refs.lines()
                .find_map(|it| it.strip_prefix(name)?.strip_prefix(" commit ")?.parse().ok())
        };
        let mut repository = self.objects(self.cloned_at().unwrap_or_default())?;
        repository.default_branch = DEFAULT_BRANCHES.iter().find_map(tip_of);
        Ok(repository)
    }

    /// The copy that was cloned at that time, with no check that git can use it.
    fn objects(&self, cloned_at: Vec<u8>) -> Result<Repository> {
        let objects = Objects::open(&self.git_dir().join("objects"), gix_hash::Kind::Sha1)?;
        Ok(Repository::at(self.git_dir(), objects, &self.cache.scoped(cloned_at)))
    }

    /// Reads every object, so it is only for a copy on which git has failed. `git fsck` would also
    /// reject old, malformed commits, which a new clone cannot mend.
    fn is_sound(&self) -> Result<bool> {
        let mut git = command::isolated(&self.git_dir());
        git.args(["--git-dir=.", "rev-list", "--all", "--verify-objects", "--quiet"]);
        git.stdout(Stdio::null()).stderr(Stdio::null());
        let status = command::wait(&mut git.spawn().map_err(Error::Spawn)?, &*self.stop)?;
        // Ctrl-C reaches git too, and is no reason to throw a copy away.
        if !status.success() && (self.stop)() { Err(Error::Stopped) } else { Ok(status.success()) }
    }
}

/// Every file under `folder`. One that cannot be inspected is left out.
fn files_in(folder: &Path) -> Vec<(PathBuf, fs::Metadata)> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.metadata() {
            Ok(metadata) if metadata.is_dir() => files.extend(files_in(&entry.path())),
            Ok(metadata) => files.push((entry.path(), metadata)),
            Err(_) => {}
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    fn git(dir: &Path, args: &[&str]) -> String {
        let mut git = command::isolated(dir);
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]).args(args);
        let output = command::output(git, b"").unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn commit(dir: &Path, title: &str) -> CommitSha {
        git(dir, &["commit", "--allow-empty", "-m", title]);
        git(dir, &["rev-parse", "HEAD"]).parse().unwrap()
    }

    /// A remote with one commit, and a mirror that has fetched it.
    struct Cloned {
        _scratch: tempfile::TempDir,
        remote: PathBuf,
        mirror: Mirror,
        first: CommitSha,
    }

    impl Cloned {
        fn new() -> Self {
            let scratch = tempfile::tempdir().unwrap();
            git(scratch.path(), &["init", "--initial-branch=trunk", "remote"]);
            let remote = scratch.path().join("remote");
            let mirror = Mirror::at(scratch.path().join("mirror"), 1, &Cache::new(0), || false);
            let cloned =
                Self { _scratch: scratch, first: commit(&remote, "first"), remote, mirror };
            assert!(cloned.mirror.present([]).is_none());
            cloned.fetch(&[], Extent::All).unwrap();
            cloned
        }

        fn fetch(&self, wanted: &[CommitSha], extent: Extent) -> Result<Repository> {
            let origin = Origin { url: self.remote.to_str().unwrap().into(), token: None };
            self.mirror.fetch(&origin, wanted, extent)
        }
    }

    #[test]
    fn a_mirror_has_the_default_branch_and_commits_that_are_on_no_branch() {
        let cloned = Cloned::new();
        let dropped = commit(&cloned.remote, "dropped");
        git(&cloned.remote, &["reset", "--hard", cloned.first.as_str()]);

        let wanted = [dropped.clone(), "f".repeat(40).parse().unwrap()];
        let repository = cloned.fetch(&wanted, Extent::All).unwrap();

        assert_eq!(repository.default_branch(), Some(&cloned.first));
        assert_eq!(repository.resolve(dropped.as_str()).unwrap(), Some(dropped));
    }

    #[test]
    fn a_retry_fetches_the_branches_only_once_the_host_has_the_commit() {
        let cloned = Cloned::new();
        let (second, unknown) = (commit(&cloned.remote, "second"), "f".repeat(40).parse().unwrap());

        for (wanted, tip) in [(unknown, cloned.first.clone()), (second.clone(), second)] {
            let git = cloned.fetch(&[wanted], Extent::IfHostHasAny).unwrap();
            assert_eq!(git.resolve("trunk").unwrap(), Some(tip));
        }
    }

    #[test]
    fn a_lock_left_by_a_crash_does_not_stop_the_next_fetch() {
        let cloned = Cloned::new();
        File::create(cloned.mirror.git_dir().join("refs/heads/trunk.lock")).unwrap();
        let second = commit(&cloned.remote, "second");

        let repository = cloned.fetch(&[], Extent::All).unwrap();

        assert_eq!(repository.resolve("trunk").unwrap(), Some(second));
    }

    #[test]
    fn a_reader_learns_of_damage_even_after_another_has_mended_it() {
        let cloned @ Cloned { mirror, first, .. } = &Cloned::new();
        let second = commit(&cloned.remote, "second");
        mirror.read(|_| cloned.fetch(&[], Extent::All)).unwrap();
        let history = || mirror.read(|git| git.mainline(&second, 2));

        let slow_reader = mirror.read(|_| {
            let (folder, file) = first.as_str().split_at(2);
            fs::remove_file(mirror.git_dir().join("objects").join(folder).join(file)).unwrap();
            assert!(matches!(history(), Err(Error::NoCopy)));
            cloned.fetch(&[], Extent::All)
        });

        assert!(matches!(slow_reader, Err(Error::NoCopy)));
        assert_eq!(history().unwrap().len(), 2);
    }

    #[test]
    fn a_sound_copy_is_kept_when_a_read_fails_and_its_remote_is_gone() {
        let cloned @ Cloned { mirror, first, .. } = &Cloned::new();
        fs::remove_dir_all(&cloned.remote).unwrap();

        let read = mirror.read(|git| git.mainline(&"f".repeat(40).parse().unwrap(), 1));
        assert!(cloned.fetch(&[], Extent::All).is_err());

        assert!(matches!(read, Err(Error::MissingObject(_))));
        assert_eq!(mirror.present([first]), Some([first.clone()].into()));
    }
}
