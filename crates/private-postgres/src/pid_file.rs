//! Postgres's `postmaster.pid`.

use std::fs;
use std::path::PathBuf;

use crate::error::{Error, IoContext};
use crate::layout::{Layout, allow_missing};
use crate::socket;

// Line numbers from Postgres's `pidfile.h`.
const SOCKET_FOLDER_LINE: usize = 5;
const STATUS_LINE: usize = 8;

pub(crate) fn says_ready(layout: &Layout) -> bool {
    line(layout, STATUS_LINE).is_some_and(|status| status == "ready")
}

/// Removes the file of a server of ours that is known to be gone.
///
/// Postgres itself keeps the file if any process has that ID, as happens after a container
/// restart or a copy of a running cluster. The file of a server started by hand is left alone.
pub(crate) fn remove_stale(layout: &Layout) -> Result<(), Error> {
    if line(layout, SOCKET_FOLDER_LINE).is_some_and(|dir| dir.starts_with(socket::FOLDER_PREFIX)) {
        let path = path(layout);
        allow_missing(fs::remove_file(&path)).while_trying_to("remove", &path)?;
    }
    Ok(())
}

fn path(layout: &Layout) -> PathBuf {
    layout.data().join("postmaster.pid")
}

fn line(layout: &Layout, number: usize) -> Option<String> {
    let bytes = fs::read(path(layout)).ok()?;
    Some(String::from_utf8_lossy(&bytes).lines().nth(number - 1)?.trim().to_owned())
}
