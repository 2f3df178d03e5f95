//! A bare copy of a remote repository. It is a cache: deleting it loses nothing.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::Stdio;
use std::thread;

use changegraph_domain::CommitSha;

use crate::command::POLL;
use crate::{Error, Origin, Repository, Result, command};

/// A pattern, unlike plain `HEAD`, does not fail on a remote whose HEAD names no branch.
const REFSPECS: &[&str] =
    &["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", "+HEAD*:refs/upstream/HEAD*"];

/// What git says when the fault is in our copy, perhaps left by a crash, and not in the remote.
const SIGNS_OF_DAMAGE: &[&str] = &[".lock'", "corrupt", "bad object", "unable to read", "is empty"];

pub struct Mirror {
    dir: PathBuf,
}

impl Mirror {
    pub fn at(dir: PathBuf) -> Self {
        Self { dir }
    }

    /// `None` until a fetch has succeeded.
    pub fn repository(&self) -> Option<Repository> {
        self.dir.join("fetched").exists().then(|| Repository::open(&self.git_dir()).ok())?
    }

    /// A folder for what is derived from the mirror, which goes when the mirror does.
    pub fn cache_dir(&self) -> PathBuf {
        self.dir.join("cache")
    }

    /// The tip of the remote's default branch, as of the last fetch.
    pub fn default_branch(repository: &Repository) -> Result<Option<CommitSha>> {
        let usual = ["refs/upstream/HEAD", "refs/heads/main", "refs/heads/master"];
        Ok(repository.resolve_all(&usual)?.into_iter().flatten().next())
    }

    /// Fetches every branch and tag, and then, where the remote allows it, those of `wanted` that
    /// are on none of them. Gives up once `stop` returns true.
    pub fn fetch(
        &self,
        origin: Origin<'_>,
        wanted: &[CommitSha],
        stop: &dyn Fn() -> bool,
    ) -> Result<Repository> {
        let _lock = self.lock(stop)?;
        let repository = match self.fetch_refs(origin, stop) {
            Err(Error::Failed { stderr, .. })
                if SIGNS_OF_DAMAGE.iter().any(|sign| stderr.contains(sign)) =>
            {
                self.clear()?;
                self.fetch_refs(origin, stop)?
            }
            result => result?,
        };
        for sha in wanted {
            if repository.resolve(sha.as_str())?.is_none() {
                match self.run_fetch(origin, &[&format!("+{sha}:refs/kept/{sha}")], stop) {
                    Ok(()) | Err(Error::Failed { .. }) => {}
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(repository)
    }

    /// Deletes the copy, once no fetch is writing to it.
    pub fn remove(&self) -> Result<()> {
        let _lock = self.lock(&|| false)?;
        Ok(fs::remove_dir_all(&self.dir)?)
    }

    fn git_dir(&self) -> PathBuf {
        self.dir.join("repo.git")
    }

    fn lock(&self, stop: &dyn Fn() -> bool) -> Result<File> {
        fs::create_dir_all(&self.dir)?;
        let lock = File::create(self.dir.join("lock"))?;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(lock),
                Err(TryLockError::WouldBlock) if stop() => return Err(Error::Stopped),
                Err(TryLockError::WouldBlock) => thread::sleep(POLL),
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
        }
    }

    fn clear(&self) -> Result<()> {
        let removals =
            [fs::remove_file(self.dir.join("fetched")), fs::remove_dir_all(self.git_dir())];
        let failure =
            removals.into_iter().filter_map(|r| r.err()).find(|e| e.kind() != ErrorKind::NotFound);
        failure.map_or(Ok(()), |error| Err(error.into()))
    }

    fn fetch_refs(&self, origin: Origin<'_>, stop: &dyn Fn() -> bool) -> Result<Repository> {
        if self.repository().is_none() {
            self.clear()?;
            let mut git = command::isolated(&self.dir);
            git.args(["init", "--quiet", "--bare", "--template=", "repo.git"]);
            let output = command::output(git, b"")?;
            if !output.status.success() {
                return Err(command::failure("init", &output.stderr));
            }
        }
        self.run_fetch(origin, REFSPECS, stop)?;
        File::create(self.dir.join("fetched"))?;
        Repository::open(&self.git_dir())
    }

    fn run_fetch(
        &self,
        origin: Origin<'_>,
        refspecs: &[&str],
        stop: &dyn Fn() -> bool,
    ) -> Result<()> {
        let log = self.dir.join("fetch.log");
        let mut git = origin.command(&self.git_dir());
        // Naming the directory keeps git from looking for a repository above a damaged mirror.
        git.args(["--git-dir=.", "fetch", "--quiet", "--prune", "--no-tags", "--update-shallow"]);
        git.args(["--no-recurse-submodules", "--no-write-fetch-head", "origin"]);
        git.args(refspecs).stdout(Stdio::null()).stderr(File::create(&log)?);
        let status = command::wait(&mut git.spawn().map_err(Error::Spawn)?, stop)?;
        if status.success() { Ok(()) } else { Err(command::failure("fetch", &fs::read(log)?)) }
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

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

    fn remote_and_mirror() -> (tempfile::TempDir, PathBuf, Mirror) {
        let scratch = tempfile::tempdir().unwrap();
        git(scratch.path(), &["init", "--initial-branch=trunk", "remote"]);
        let (remote, mirror) = (scratch.path().join("remote"), scratch.path().join("mirror"));
        (scratch, remote, Mirror::at(mirror))
    }

    #[test]
    fn a_mirror_has_the_default_branch_and_commits_that_are_on_no_branch() {
        let (_scratch, remote, mirror) = remote_and_mirror();
        let kept = commit(&remote, "kept");
        let dropped = commit(&remote, "dropped");
        git(&remote, &["reset", "--hard", kept.as_str()]);
        assert!(mirror.repository().is_none());

        let wanted = [dropped.clone(), "f".repeat(40).parse().unwrap()];
        let repository =
            mirror.fetch(Origin::at(remote.to_str().unwrap()), &wanted, &|| false).unwrap();

        assert_eq!(Mirror::default_branch(&repository).unwrap(), Some(kept));
        assert_eq!(repository.resolve(dropped.as_str()).unwrap(), Some(dropped));
    }

    #[test]
    fn a_lock_left_by_a_crash_does_not_stop_the_next_fetch() {
        let (_scratch, remote, mirror) = remote_and_mirror();
        let origin = Origin::at(remote.to_str().unwrap());
        commit(&remote, "first");
        mirror.fetch(origin, &[], &|| false).unwrap();
        File::create(mirror.git_dir().join("refs/heads/trunk.lock")).unwrap();
        let second = commit(&remote, "second");

        let repository = mirror.fetch(origin, &[], &|| false).unwrap();

        assert_eq!(repository.resolve("trunk").unwrap(), Some(second));
    }
}
