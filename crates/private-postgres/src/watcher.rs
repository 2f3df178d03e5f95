//! The detached process that runs Postgres until the last holder has gone.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use nix::unistd::{chdir, setsid};

use crate::account::Account;
use crate::error::{Error, IoContext};
use crate::layout::Layout;
use crate::lock::{Lock, Role};
use crate::poll;
use crate::server::{self, Server};
use crate::socket::Socket;

const CRASH_CHECK_INTERVAL: Duration = Duration::from_millis(100);
const RESTART_PAUSE: Duration = Duration::from_millis(250);

/// Starts a watcher and gives it `watcher_lock`. The thread ends when the watcher does.
pub(crate) fn spawn(
    command_line: &[OsString],
    layout: &Layout,
    bin_dir: &Path,
    watcher_lock: Lock,
) -> Result<JoinHandle<()>, Error> {
    let (program, leading_args) = command_line.split_first().ok_or(Error::WatcherMisused)?;
    let log = layout.begin_log()?;
    let mut watcher = Command::new(program)
        .args(leading_args)
        .args([layout.root(), bin_dir])
        .stdin(watcher_lock.hand_over()?)
        .stdout(log.try_clone().while_trying_to("share", &layout.log())?)
        .stderr(log)
        .spawn()
        .while_trying_to("run", Path::new(program))?;
    let pid = watcher.id();
    // The watcher may end long after this holder left, and must not stay behind as a zombie.
    let reaper = thread::spawn(move || drop(watcher.wait()));
    watcher_lock.record_owner(pid)?;
    Ok(reaper)
}

/// The whole life of the watcher process, given the arguments that were appended to
/// [`Settings::watcher`](crate::Settings::watcher).
///
/// Print any error to stderr and exit: the holder that is waiting reports it from the log.
pub fn watch(args: &[OsString]) -> Result<(), Error> {
    let [root, bin_dir] = args else { return Err(Error::WatcherMisused) };
    // In a session of its own, it is out of reach of the first holder's Ctrl-C and hang-up.
    setsid().and_then(|_| chdir("/")).map_err(|_| Error::WatcherMisused)?;

    let layout = Layout::at(root.into());
    let holders = Lock::open(&layout, Role::Holders)?;
    let socket = Socket::of_cluster(&holders)?;
    let account = Account::for_cluster(&layout)?;
    let server = Server { layout: &layout, socket: &socket, bin_dir: Path::new(bin_dir), account };
    let mut last_holder = LastHolder::follow(holders);

    while let Some(server_lock) = wait_for_earlier_server(&layout, &mut last_holder)? {
        socket.prepare(account)?;
        let ending = run(&server, server_lock, &mut last_holder);
        socket.remove()?;
        if ending? == Ending::Stopped || last_holder.leaves_within(RESTART_PAUSE) {
            break;
        }
    }
    Ok(())
}

#[derive(PartialEq)]
enum Ending {
    Stopped,
    Killed,
}

fn run(server: &Server, server_lock: Lock, last_holder: &mut LastHolder) -> Result<Ending, Error> {
    let mut postgres = server.start(server_lock)?;
    while !last_holder.leaves_within(CRASH_CHECK_INTERVAL) {
        match postgres.try_wait().while_trying_to("watch the server from", server.bin_dir)? {
            None => {}
            Some(status) if status.signal().is_some() => return Ok(Ending::Killed),
            // Someone stopped it on purpose.
            Some(status) if status.success() => return Ok(Ending::Stopped),
            Some(status) => return Err(Error::ProgramFailed { program: "postgres", status }),
        }
    }
    server::stop(&mut postgres);
    Ok(Ending::Stopped)
}

/// Backends outlive a killed postmaster for a moment. `None` if nobody needs a server by then.
fn wait_for_earlier_server(
    layout: &Layout,
    last_holder: &mut LastHolder,
) -> Result<Option<Lock>, Error> {
    let server_lock = Lock::open(layout, Role::Server)?;
    while !server_lock.try_own()? {
        if last_holder.leaves_within(poll::INTERVAL) {
            return Ok(None);
        }
    }
    Ok(Some(server_lock))
}

/// Notices when the last holder has gone, and from then on keeps new ones waiting.
struct LastHolder {
    granted: Receiver<Lock>,
    owned: Option<Lock>,
}

impl LastHolder {
    fn follow(holders: Lock) -> Self {
        let (sender, granted) = mpsc::channel();
        thread::spawn(move || holders.own().map(|()| sender.send(holders)));
        Self { granted, owned: None }
    }

    fn leaves_within(&mut self, patience: Duration) -> bool {
        match self.granted.recv_timeout(patience) {
            Ok(lock) => self.owned = Some(lock),
            Err(RecvTimeoutError::Timeout) => return false,
            Err(RecvTimeoutError::Disconnected) => {}
        }
        true
    }
}
