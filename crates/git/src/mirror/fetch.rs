//! Brings a copy up to date, mends it, and keeps it within its size.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant, UNIX_EPOCH};

use changegraph_domain::CommitSha;

use super::progress::{Progress, Usage};
use super::{CLONED, Extent, LOG, Mirror, REFUSAL, files_in};
use crate::command::POLL;
use crate::{Error, Origin, Repository, Result, command};

/// A pattern, unlike plain `HEAD`, does not fail on a remote whose HEAD names no branch.
const REFSPECS: &[&str] =
    &["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", "+HEAD*:refs/upstream/HEAD*"];

/// What git says when the fault may be in our copy, and not in the remote.
const SIGNS_OF_DAMAGE: &[&str] = &["corrupt", "bad object", "unable to read", "is empty"];

/// What a host says of a commit that it lacks. One that will not tell says something else.
const NOT_ON_HOST: &str = "not our ref";

const LONGEST_FETCH: Duration = Duration::from_secs(20 * 60);
const LONGEST_SILENCE: Duration = Duration::from_secs(30);
const INSPECT_EVERY: Duration = Duration::from_millis(100);
/// More than a git that failed gives back by cleaning up.
const PROBE_BYTES: usize = 64 << 10;

/// The one fetch that holds a mirror's lock.
pub(super) struct Fetch<'a> {
    mirror: &'a Mirror,
    lock: File,
    origin: &'a Origin,
    deadline: Instant,
}

impl<'a> Fetch<'a> {
    pub(super) fn begin(mirror: &'a Mirror, origin: &'a Origin) -> Result<Self> {
        // Even a file may have taken the folder's place.
        if mirror.dir.is_file() {
            fs::remove_file(&mirror.dir)?;
        }
        fs::create_dir_all(&mirror.dir)?;
        let lock = File::create(mirror.dir.join("lock"))?;
        let fetch = Self { mirror, lock, origin, deadline: Instant::now() + LONGEST_FETCH };
        loop {
            match fetch.lock.try_lock() {
                Ok(()) => return Ok(fetch),
                Err(TryLockError::WouldBlock) if fetch.must_stop() => return Err(Error::Stopped),
                Err(TryLockError::WouldBlock) => thread::sleep(POLL),
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
        }
    }

    pub(super) fn run(self, wanted: &[CommitSha], extent: Extent) -> Result<Repository> {
        let mirror = self.mirror;
        self.remove_leftovers();
        let fetched = self.update(wanted, extent);
        // Any other error followed from this one.
        self.ensure_in_place()?;
        match fetched {
            Ok(_) => {}
            Err(Error::TooLarge(_)) if mirror.git_dir().exists() => {
                [CLONED, "repo.git", "cache"]
                    .into_iter()
                    .try_for_each(|name| mirror.remove(name))?;
                fs::write(mirror.dir.join(REFUSAL), mirror.max_mib.to_string())?;
            }
            // Half a clone is of no use, and may be what filled the disk.
            Err(_) if mirror.cloned_at().is_none() => _ = mirror.remove("repo.git"),
            Err(_) => self.remove_leftovers(),
        }
        fetched
    }

    fn update(&self, wanted: &[CommitSha], extent: Extent) -> Result<Repository> {
        let mirror = self.mirror;
        if let Some(mib) = mirror.exceeded_limit().filter(|&mib| mib >= mirror.max_mib) {
            return Err(Error::TooLarge(mib));
        }
        self.ensure_in_place()?;
        mirror.remove(REFUSAL)?;
        let repository = match mirror.cloned_at().map(|_| mirror.open()) {
            Some(Ok(repository)) => repository,
            Some(Err(error @ Error::Spawn(_))) => return Err(error),
            _ => return self.clone_afresh(wanted),
        };
        match self.download(&repository, wanted, extent) {
            Err(Error::Failed { stderr, .. })
                if SIGNS_OF_DAMAGE.iter().any(|sign| stderr.contains(sign))
                    && !mirror.is_sound()? =>
            {
                self.clone_afresh(wanted)
            }
            downloaded => downloaded.and_then(|()| mirror.open()),
        }
    }

    fn clone_afresh(&self, wanted: &[CommitSha]) -> Result<Repository> {
        self.ensure_in_place()?;
        [CLONED, "repo.git"].into_iter().try_for_each(|name| self.mirror.remove(name))?;
        let mut git = command::isolated(&self.mirror.dir);
        git.args(["init", "--quiet", "--bare", "--template=", "repo.git"]);
        let output = command::output(git, b"")?;
        if !output.status.success() {
            return Err(self.failure("init", &output.stderr));
        }
        let repository = self.mirror.open()?;
        self.download(&repository, wanted, Extent::All)?;
        // A file for each tag would make the copy slow to measure during every later fetch.
        repository.run(&["--git-dir=.", "pack-refs", "--all"], b"")?;
        self.ensure_in_place()?;
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        fs::write(self.mirror.dir.join(CLONED), now.to_string())?;
        self.mirror.open()
    }

    fn download(
        &self,
        repository: &Repository,
        wanted: &[CommitSha],
        extent: Extent,
    ) -> Result<()> {
        match extent {
            Extent::All => self
                .run_fetch(REFSPECS)
                .and_then(|()| self.fetch_by_sha(repository, wanted).map(drop)),
            Extent::IfHostHasAny if self.fetch_by_sha(repository, wanted)? => {
                self.run_fetch(REFSPECS)
            }
            Extent::IfHostHasAny => Ok(()),
        }
    }

    /// Fetches those that the copy lacks. Returns false if the host says that it has none of them.
    fn fetch_by_sha(&self, repository: &Repository, wanted: &[CommitSha]) -> Result<bool> {
        let (present, mut may_have_any) = (repository.present(wanted)?, false);
        for sha in wanted.iter().filter(|sha| !present.contains(sha)) {
            may_have_any |= match self.run_fetch(&[&format!("+{sha}:refs/kept/{sha}")]) {
                Ok(()) => true,
                Err(Error::Failed { stderr, .. }) => !stderr.contains(NOT_ON_HOST),
                Err(error) => return Err(error),
            };
        }
        Ok(may_have_any)
    }

    fn run_fetch(&self, refspecs: &[&str]) -> Result<()> {
        let mut progress = Progress::begin(self.mirror.dir.join(LOG), self.inspect()?)?;
        let mut git = self.origin.command(&self.mirror.git_dir());
        git.args(["--git-dir=.", "fetch", "--progress", "--prune", "--no-tags"]);
        git.args([
            "--update-shallow",
            "--no-recurse-submodules",
            "--no-write-fetch-head",
            "origin",
        ]);
        git.args(refspecs).stdout(Stdio::null()).stderr(progress.log()?);

        let (mut inspected, mut is_stalled) = (Instant::now(), false);
        let must_end = || {
            if inspected.elapsed() >= INSPECT_EVERY {
                let Ok(usage) = self.inspect() else { return true };
                (is_stalled, inspected) =
                    (progress.observe(usage) >= LONGEST_SILENCE, Instant::now());
            }
            is_stalled || self.must_stop()
        };
        let status = command::wait(&mut git.spawn().map_err(Error::Spawn)?, must_end);
        self.inspect()?;
        if is_stalled {
            return Err(Error::Stalled);
        }
        if status?.success() {
            return Ok(());
        }
        Err(self.failure("fetch", progress.messages()?.as_bytes()))
    }

    /// On a full disk git may not say so, or not be able to say anything.
    fn failure(&self, command: &'static str, said: &[u8]) -> Error {
        let written = fs::write(self.mirror.dir.join("probe"), vec![0; PROBE_BYTES]);
        _ = self.mirror.remove("probe");
        match written {
            Err(full) if full.kind() == ErrorKind::StorageFull => full.into(),
            _ => command::failure(command, said),
        }
    }

    /// Fails once the copy has been deleted, or has outgrown its limit.
    fn inspect(&self) -> Result<Usage> {
        self.ensure_in_place()?;
        let (usage, max_mib) = (Usage::of(&self.mirror.git_dir()), self.mirror.max_mib);
        if usage.bytes > u64::from(max_mib) << 20 {
            Err(Error::TooLarge(max_mib))
        } else {
            Ok(usage)
        }
    }

    /// Once the folder has been deleted, our lock keeps nobody out of a new one.
    fn ensure_in_place(&self) -> Result<()> {
        let named = fs::metadata(self.mirror.dir.join("lock")).map(|lock| lock.ino());
        if named.ok() == Some(self.lock.metadata()?.ino()) { Ok(()) } else { Err(Error::Deleted) }
    }

    fn must_stop(&self) -> bool {
        (self.mirror.stop)() || Instant::now() > self.deadline
    }

    /// Deletes what a killed git left. Its log would pass for a silent host, a lock would fail the
    /// next fetch, and a temporary pack can be as large as the repository.
    fn remove_leftovers(&self) {
        _ = self.mirror.remove(LOG);
        let git_dir = self.mirror.git_dir();
        for (path, _) in files_in(&git_dir) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            // No ref's name may end in `.lock`, but one may begin with `tmp_`.
            let is_temporary = path.starts_with(git_dir.join("objects"))
                && (name.starts_with("tmp_") || name.starts_with(".tmp-"));
            if is_temporary || name.ends_with(".lock") {
                _ = fs::remove_file(&path);
            }
        }
    }
}
