//! The timeline's rules, from tables.

// A failed `unwrap` in a helper is a failed test, as it is in the test itself.
#![allow(clippy::unwrap_used)]

mod changes;
mod layout;
mod log;
mod outages;

use changegraph_domain::{CommitSha, Time};

fn minute(number: i64) -> Time {
    Time::from_timestamp(1_800_000_000 + 60 * number, 0).unwrap()
}

/// The commit whose every digit is this one.
fn sha(digit: &str) -> CommitSha {
    digit.repeat(40).parse().unwrap()
}
