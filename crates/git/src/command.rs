//! Starts git so that its surroundings cannot redirect it.

use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::thread;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::{Error, Result};

pub(crate) const POLL: Duration = Duration::from_millis(5);

/// Set inside git's own hooks, where they would point us at another repository.
const REDIRECTING_VARIABLES: &[&str] = &[
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
];

/// Keeps the operator's git configuration, which a fetch needs for proxies and credentials.
pub(crate) fn configured(dir: &Path) -> Command {
    let mut git = Command::new("git");
    git.arg("-C").arg(dir).args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"]);
    for name in REDIRECTING_VARIABLES {
        git.env_remove(name);
    }
    git.env("GIT_TERMINAL_PROMPT", "0").env("LC_ALL", "C").stdin(Stdio::null());
    git
}

/// Writes nothing, and fetches no missing object.
pub(crate) fn read_only(dir: &Path) -> Command {
    let mut git = configured(dir);
    // Ownership checks guard against running a stranger's configuration, and we run none of it.
    git.args(["-c", "safe.directory=*", "-c", "protocol.allow=never"]);
    git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_OPTIONAL_LOCKS", "0");
    git
}

/// As [`read_only`], with no system or user configuration.
pub(crate) fn isolated(dir: &Path) -> Command {
    let mut git = read_only(dir);
    git.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_CONFIG_GLOBAL", "/dev/null");
    git.env("GIT_NO_REPLACE_OBJECTS", "1").env("GIT_GRAFT_FILE", "");
    git
}

/// Runs `git` to its end, whatever its exit status.
pub(crate) fn output(mut git: Command, input: &[u8]) -> Result<Output> {
    git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = git.spawn().map_err(Error::Spawn)?;
    let stdin = child.stdin.take();
    thread::scope(|scope| {
        // Git answers while it reads, so a long input would deadlock on one thread. If git stops
        // reading early, its exit status says why.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
        Ok(child.wait_with_output()?)
    })
}

/// The standard output of a command that must succeed. `name` is for the error.
pub(crate) fn succeed(git: Command, name: &str, input: &[u8]) -> Result<Vec<u8>> {
    let output = output(git, input)?;
    if output.status.success() { Ok(output.stdout) } else { Err(failure(name, &output.stderr)) }
}

/// Waits for a git that talks to a remote, and ends it once `stop` returns true.
pub(crate) fn wait(child: &mut Child, mut stop: impl FnMut() -> bool) -> Result<ExitStatus> {
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        if stop() {
            // Left alone, its ssh would wait for a silent host for ever.
            _ = killpg(Pid::from_raw(child.id().cast_signed()), Signal::SIGKILL);
            child.kill()?;
            child.wait()?;
            return Err(Error::Stopped);
        }
        thread::sleep(POLL);
    }
}

/// The major and minor version of the git that we would run.
pub fn version() -> Result<(u32, u32)> {
    let mut git = isolated(Path::new("/"));
    git.arg("version");
    let said = String::from_utf8_lossy(&output(git, b"")?.stdout).into_owned();
    let mut numbers = said.split([' ', '.', '\n']).filter_map(|part| part.parse().ok());
    numbers.next().zip(numbers.next()).ok_or(Error::Unreadable("version"))
}

pub(crate) fn failure(command: &str, stderr: &[u8]) -> Error {
    let stderr = String::from_utf8_lossy(stderr);
    let lines: Vec<_> = stderr.lines().map(str::trim).filter(|l| !l.is_empty()).take(2).collect();
    Error::Failed { command: command.to_owned(), stderr: lines.join(" ") }
}
