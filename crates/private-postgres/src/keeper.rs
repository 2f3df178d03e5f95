//! A holder's thread that brings the server back.
//!
//! The watcher restarts only a server that was killed. It ends with one that was shut down or that
//! gave up, as on a full disk, and it can be killed itself.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::cluster::{Settings, start_watcher_if_absent};
use crate::error::Error;
use crate::layout::Layout;
use crate::lock::{Lock, Role};
use crate::socket::Socket;

const CHECK_INTERVAL: Duration = Duration::from_millis(200);
/// For a server that stops again at once.
const PAUSE_AFTER_START: Duration = Duration::from_secs(1);

/// Once it is dropped, it starts nothing more.
#[derive(Debug)]
pub(crate) struct Keeper {
    end: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Keeper {
    pub(crate) fn start(settings: Settings, socket: Socket) -> Self {
        let (end, ended) = mpsc::channel();
        let thread = thread::spawn(move || {
            let mut pause = CHECK_INTERVAL;
            while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let restarted = restart_if_stopped(&settings, &socket).inspect_err(|error| {
                    tracing::error!(?error, "the private Postgres could not be started again");
                });
                pause = if let Ok(false) = restarted { CHECK_INTERVAL } else { PAUSE_AFTER_START };
            }
        });
        Self { end, thread: Some(thread) }
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let _ = self.end.send(());
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn restart_if_stopped(settings: &Settings, socket: &Socket) -> Result<bool, Error> {
    // A data dir that was deleted or replaced is not the one that this holder joined.
    let Ok(root) = settings.data_dir.join("postgres").canonicalize() else { return Ok(false) };
    let layout = Layout::at(root);
    if !layout.data().exists()
        || Socket::of_cluster(&Lock::open(&layout, Role::Holders)?)? != *socket
    {
        return Ok(false);
    }
    if !Lock::open(&layout, Role::Watcher)?.try_own()? {
        return Ok(false);
    }
    let (log, tail) = (layout.log(), layout.log_tail());
    tracing::error!(?log, tail, "the private Postgres has stopped, and is started again");
    start_watcher_if_absent(settings, &layout)?;
    Ok(true)
}
