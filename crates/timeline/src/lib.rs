//! Decides what was live when, and which commits are one change. Nothing here does I/O.
//!
//! [`log::decide`] and [`changes::of_push`] give the rows that are stored, and that every list, page
//! and ranking reads. [`around`] cuts from a log what bears on one incident.

mod baseline;
pub mod changes;
mod environments;
mod episodes;
mod layout;
pub mod log;
pub mod outages;
mod rollouts;
mod window;

pub use baseline::{Baseline, Failing, Good, PassedOver, had_the_issue, was_rolled_back};
use chrono::TimeDelta;
pub use environments::likeliest_first;
pub use episodes::{earlier_episodes, episodes_on, live_at};
pub use layout::Layout;
pub use window::{DeployHistory, around, considered_since};

/// The furthest that a ranking looks back.
pub const LONGEST_WINDOW: TimeDelta = TimeDelta::days(7);
/// How far the clocks of the monitor and the deploy platform may disagree about one moment.
pub const CLOCK_SKEW: TimeDelta = TimeDelta::minutes(2);
/// For this long, timing alone is enough to name a change or to urge a rollback.
pub const TIMING_TELLS: TimeDelta = TimeDelta::hours(2);
/// How long after it began to serve a rollout may be reported as finished.
pub const LONGEST_ROLLOUT: TimeDelta = TimeDelta::minutes(10);
/// How long a canary, or a rollout of which no end is reported, is taken to serve.
pub const LONGEST_CANARY: TimeDelta = TimeDelta::hours(24);
/// A failure that returns within this time never really stopped.
pub const FLAP_GAP: TimeDelta = TimeDelta::hours(1);
/// How long a failure may go on after its cause is undone, while instances are replaced.
pub const WINDING_DOWN: TimeDelta = TimeDelta::minutes(10);
/// How far apart two services' onsets may be, for them to have begun to fail together.
pub const FAILING_TOGETHER: TimeDelta = TimeDelta::minutes(10);
