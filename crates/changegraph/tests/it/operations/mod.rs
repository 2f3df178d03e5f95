//! What `docs/operations.md` promises.

mod removal;
mod retention;

use crate::harness::Install;

/// How many rows follow `FROM`.
#[track_caller]
fn count(install: &Install, from: &str) -> usize {
    install.sql(&format!("SELECT count(*)::text FROM {from}")).unwrap()[0].parse().unwrap()
}
