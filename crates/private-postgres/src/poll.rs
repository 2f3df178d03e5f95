//! Waiting for things that send no notice.

use std::thread;
use std::time::{Duration, Instant};

/// Short, because an operator command starts and stops Postgres for one query.
pub(crate) const INTERVAL: Duration = Duration::from_millis(4);

/// Whether `condition` came true within `patience`.
pub(crate) fn until(patience: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + patience;
    while !condition() {
        if Instant::now() >= deadline {
            return false;
        }
        thread::sleep(INTERVAL);
    }
    true
}
