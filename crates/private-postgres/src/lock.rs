//! The file locks through which holders, the watcher and Postgres learn of each other.

use std::fs::{File, Metadata, OpenOptions, TryLockError};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::PathBuf;

use nix::fcntl::OFlag;
use nix::unistd::Pid;

use crate::error::{Error, IoContext};
use crate::layout::Layout;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Role {
    /// Shared by every holder. The watcher waits to own it, and owns it while Postgres stops.
    Holders,
    /// Owned while joining or leaving, so that holders do so one at a time.
    Turn,
    /// Owned by the watcher, as its standard input.
    Watcher,
    /// Owned by every Postgres process, as its standard input.
    Server,
}

/// An open lock file. Files are opened close-on-exec, so children inherit only what is handed over.
#[derive(Debug)]
pub(crate) struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    pub(crate) fn open(layout: &Layout, role: Role) -> Result<Self, Error> {
        let path = layout.root().join(match role {
            Role::Holders => "holders.lock",
            Role::Turn => "turn.lock",
            Role::Watcher => "watcher.lock",
            Role::Server => "server.lock",
        });
        let file = OpenOptions::new()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .mode(0o600)
            // Root may be working in another user's data dir.
            .custom_flags(OFlag::O_NOFOLLOW.bits())
            .open(&path)
            .while_trying_to("open", &path)?;
        Ok(Self { file, path })
    }

    pub(crate) fn own(&self) -> Result<(), Error> {
        self.file.lock().while_trying_to("lock", &self.path)
    }

    pub(crate) fn share(&self) -> Result<(), Error> {
        self.file.lock_shared().while_trying_to("lock", &self.path)
    }

    pub(crate) fn try_own(&self) -> Result<bool, Error> {
        self.was_granted(self.file.try_lock())
    }

    pub(crate) fn try_share(&self) -> Result<bool, Error> {
        self.was_granted(self.file.try_lock_shared())
    }

    pub(crate) fn release(&self) -> Result<(), Error> {
        self.file.unlock().while_trying_to("unlock", &self.path)
    }

    pub(crate) fn metadata(&self) -> Result<Metadata, Error> {
        self.file.metadata().while_trying_to("inspect", &self.path)
    }

    /// Notes which process the lock was handed to.
    pub(crate) fn record_owner(&self, pid: u32) -> Result<(), Error> {
        self.file.write_all_at(&pid.to_be_bytes(), 0).while_trying_to("write", &self.path)
    }

    pub(crate) fn recorded_owner(&self) -> Option<Pid> {
        let mut bytes = [0; 4];
        self.file.read_exact_at(&mut bytes, 0).ok()?;
        Some(Pid::from_raw(i32::from_be_bytes(bytes)))
    }

    /// A handle for a child, which keeps the lock after this one is closed.
    pub(crate) fn hand_over(&self) -> Result<File, Error> {
        self.file.try_clone().while_trying_to("share", &self.path)
    }

    fn was_granted(&self, attempt: Result<(), TryLockError>) -> Result<bool, Error> {
        match attempt {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error).while_trying_to("lock", &self.path),
        }
    }
}
