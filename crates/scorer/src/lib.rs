//! Ranks the changes in a snapshot.
//!
//! [`rank`] is a pure function: it reads no clock, counts in integers and breaks ties by a stable
//! key. So is [`advise`], which decides what to do about a ranking. Both return reasons as data, and
//! leave the wording to the evidence crate. Only a clue words itself, so that it is one module.

mod advice;
mod bystanders;
mod called;
mod clues;
mod config;
mod contest;
mod finding;
mod ladder;
mod outcome;
mod overlap;
mod overtaking;
mod peer;
mod placement;
mod points;
mod rank;
mod ranking;
mod recurrence;
mod score;
mod tuning;
mod verdict;

pub use advice::{Advice, Basis, Course, Doubt, Suspect, WayBack, advise};
pub use called::Call;
pub use changegraph_timeline::{
    Baseline, CLOCK_SKEW, Failing, Good, LONGEST_ROLLOUT, LONGEST_WINDOW, PassedOver, TIMING_TELLS,
};
pub use clues::{Clue, Strength, best_flow_edit};
pub use config::applied_by;
pub use finding::finding;
pub use ladder::Window;
pub use outcome::{Recovery, Remedy, Undoing};
pub use overlap::{Grade, Hit, Overlap};
pub use peer::Peer;
pub use placement::{Arrival, Certainty, Subject};
pub use points::Points;
pub use rank::rank;
pub use ranking::{Exclusion, Latent, Ranking, SetAside};
pub use score::{Candidate, Components, Penalty};
pub use verdict::Grounds;

/// Goes up when the same snapshot is scored on other principles.
pub const VERSION: u32 = 2;
