//! The user that Postgres runs as.

use std::os::unix::fs::{MetadataExt, lchown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use nix::unistd::{User, geteuid};

use crate::error::Error;
use crate::layout::Layout;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Account {
    Current,
    /// Stands in for root, which Postgres refuses.
    Unprivileged {
        uid: u32,
        gid: u32,
    },
}

impl Account {
    /// Root acts as the cluster's owner, so `sudo` never takes a cluster away from its user.
    pub(crate) fn for_cluster(layout: &Layout) -> Result<Self, Error> {
        if !geteuid().is_root() {
            return Ok(Self::Current);
        }
        match fs::metadata(layout.data()) {
            Ok(data) if data.uid() != 0 => {
                Ok(Self::Unprivileged { uid: data.uid(), gid: data.gid() })
            }
            _ => Self::nobody().map_err(Error::NoUnprivilegedAccount),
        }
    }

    fn nobody() -> io::Result<Self> {
        let user = User::from_name("nobody")?.ok_or_else(|| io::Error::other("no such user"))?;
        let nobody = Self::Unprivileged { uid: user.uid.as_raw(), gid: user.gid.as_raw() };
        // Some containers forbid changing user, which would look like having no usable server.
        nobody.command(Path::new("/bin/sh")).args(["-c", ":"]).status()?;
        Ok(nobody)
    }

    pub(crate) fn uid(self) -> u32 {
        match self {
            Self::Current => geteuid().as_raw(),
            Self::Unprivileged { uid, .. } => uid,
        }
    }

    /// Runs `program` without the caller's secrets, locale and `PG*` settings.
    pub(crate) fn command(self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir("/").env_clear().env("LC_ALL", "C").env("TZ", "UTC");
        for name in ["PATH", "LD_LIBRARY_PATH"] {
            command.envs(env::var_os(name).map(|value| (name, value)));
        }
        if let Self::Unprivileged { uid, gid } = self {
            command.uid(uid).gid(gid);
        }
        command
    }

    /// Makes this account the owner of `path` and all below it, unless it owns `path` already.
    pub(crate) fn take_over(self, path: &Path) -> io::Result<()> {
        let Self::Unprivileged { uid, gid } = self else { return Ok(()) };
        let metadata = fs::symlink_metadata(path)?;
        if metadata.uid() == uid {
            return Ok(());
        }
        if metadata.is_dir() {
            for entry in fs::read_dir(path)? {
                self.take_over(&entry?.path())?;
            }
        }
        // The folder goes last, so that an interrupted run is resumed.
        lchown(path, Some(uid), Some(gid))
    }
}
