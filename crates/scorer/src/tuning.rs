//! Every tuned number. `docs/scoring.md` explains them.

use chrono::TimeDelta;

use crate::Points;

const fn points(whole: i32) -> Points {
    Points::whole(whole)
}

pub(crate) const MAX_SCORE: Points = points(100);

pub(crate) const LADDER_HOURS: [u32; 3] = [24, 72, 168];
/// The ladder's last rung, and so the furthest that a snapshot needs to look back.
pub const LONGEST_WINDOW: TimeDelta = TimeDelta::hours(LADDER_HOURS[2] as i64);
/// How far the clocks of the monitor and the deploy platform may disagree about one moment.
pub const CLOCK_SKEW: TimeDelta = TimeDelta::minutes(2);
pub(crate) const ENOUGH_CANDIDATES: usize = 3;

/// By minutes from going live to onset.
pub(crate) const TEMPORAL: &[(i64, Points)] = &[
    (30, points(25)),
    (2 * 60, points(22)),
    (6 * 60, points(19)),
    (24 * 60, points(14)),
    (72 * 60, points(8)),
    (168 * 60, points(3)),
];

pub(crate) const DEPLOYMENT_PROVEN: Points = points(25);
pub(crate) const DEPLOYMENT_BY_PUSH_ORDER: Points = points(20);
/// Below a variable that shipped with it, which is the more specific suspect.
pub(crate) const DEPLOYMENT_ITSELF: Points = points(20);
pub(crate) const DEPLOYMENT_PRESENT: Points = points(15);
pub(crate) const DEPLOYMENT_BY_TIME: Points = points(12);

/// By lines between an edit and a frame's line. From the last point on it is only the same file.
pub(crate) const OVERLAP_BY_DISTANCE: &[(i64, Points)] =
    &[(0, points(25)), (1, points(19)), (NEAR_LINES as i64, points(9)), (100, OVERLAP_FILE)];
/// About the length of a function, for where the function is not known.
pub(crate) const NEAR_LINES: u32 = 25;
pub(crate) const OVERLAP_FILE: Points = points(6);
/// The least for an edit in the frame's function.
pub(crate) const OVERLAP_FUNCTION: Points = points(14);
/// A longer one is mostly a wrapper around other functions, so only distance counts in it.
pub(crate) const LONGEST_FUNCTION: u32 = 150;
/// The most for an edit outside the frame's function, however few lines away.
pub(crate) const OVERLAP_OUTSIDE_FUNCTION: Points = points(8);
pub(crate) const OVERLAP_USED_ON_LINE: Points = points(17);
pub(crate) const OVERLAP_USED_IN_FUNCTION: Points = points(12);
/// For a word of the message that is in this change's diff alone. Changes that share it share this.
pub(crate) const OVERLAP_WORD: Points = points(4);
pub(crate) const MOST_CHANGES_WITH_WORD: usize = 3;
pub(crate) const WORDS_COUNTED: usize = 2;
/// Words lift no change to the level of one that wrote a frame's line.
pub(crate) const OVERLAP_WITH_WORDS: Points = points(20);
pub(crate) const OVERWRITTEN_PERCENT: i32 = 70;
pub(crate) const OVERLAP_FAILING_PACKAGE: Points = points(22);
/// A framework that calls the application is on every stack.
pub(crate) const OVERLAP_CALLING_PACKAGE: Points = points(8);
pub(crate) const OVERLAP_LOCKFILE_NAMING_PACKAGE: Points = points(15);
pub(crate) const OVERLAP_LOCKFILE: Points = points(6);
/// By frames from the crash. The last one holds for all further frames.
pub(crate) const DEPTH_PERCENT: [i32; 6] = [100, 84, 76, 70, 66, 62];

pub(crate) const SERVICE_OWN: Points = points(15);
pub(crate) const SERVICE_SHARED: Points = points(12);

pub(crate) const HISTORICAL_MAX: Points = points(10);
pub(crate) const HISTORICAL_REVERT: Points = Points::quarters(10);
pub(crate) const HISTORICAL_FIX: Points = Points::quarters(2);
/// Any busy file collects fixes, so they alone must not outweigh overlap.
pub(crate) const HISTORICAL_FIXES_MAX: Points = points(2);
pub(crate) const HISTORICAL_OFF_STACK_PERCENT: i32 = 50;

pub(crate) const PENALTY_NO_OVERLAP: Points = points(15);
pub(crate) const PENALTY_COSMETIC_ONLY: Points = points(25);
pub(crate) const PENALTY_DOCS_OR_TESTS_ONLY: Points = points(25);

/// What `likely` takes: this much overlap, and this lead in overlap and in score over all others.
pub(crate) const LIKELY_OVERLAP: Points = points(17);
pub(crate) const LIKELY_LEAD: Points = points(3);
/// Timing alone makes a change plausible for this long.
pub(crate) const RECENT: TimeDelta = TimeDelta::hours(24);
/// How near the crashing line a change inside the last known good must be to stay a suspect.
pub(crate) const LATENT_LINES: u32 = 5;
