//! Every tuned number. `docs/scoring.md` explains them.

use chrono::TimeDelta;

use crate::Points;
use crate::clues::Part;

const fn points(whole: i32) -> Points {
    Points::whole(whole)
}

pub(crate) const MAX_SCORE: Points = points(100);

pub(crate) const LADDER_HOURS: [u32; 3] = [24, 72, crate::LONGEST_WINDOW.num_hours() as u32];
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

pub(crate) const OVERLAP_MAX: Points = points(25);
/// By lines between an edit and a frame's line. From the last point on it is only the same file.
pub(crate) const OVERLAP_BY_DISTANCE: &[(i64, Points)] =
    &[(0, points(22)), (1, points(19)), (NEAR_LINES as i64, points(9)), (100, OVERLAP_FILE)];
/// About the length of a function, for where the function is not known.
pub(crate) const NEAR_LINES: u32 = 25;
/// The least for an edit in the frame's function.
pub(crate) const OVERLAP_FUNCTION: Points = points(13);
/// The template that threw. Its line is lost in compiling, so any edit may be to that line.
pub(crate) const OVERLAP_TEMPLATE: Points = points(22);
/// In a longer one only distance counts.
pub(crate) const LONGEST_FUNCTION: u32 = 150;
pub(crate) const OVERLAP_USED_ON_LINE: Points = points(15);
pub(crate) const OVERLAP_USED_IN_FUNCTION: Points = points(11);
/// The most for an edit outside the frame's function, however few lines away.
pub(crate) const OVERLAP_OUTSIDE_FUNCTION: Points = points(7);
pub(crate) const OVERLAP_FILE: Points = points(6);
/// For code that the change only moved, or that was written over since.
pub(crate) const INDECISIVE_PERCENT: i32 = 60;
pub(crate) const OVERLAP_FAILING_PACKAGE: Points = points(22);
/// A framework that calls the application is on every stack.
pub(crate) const OVERLAP_CALLING_PACKAGE: Points = points(8);
pub(crate) const OVERLAP_LOCKFILE_NAMING_PACKAGE: Points = points(15);
pub(crate) const OVERLAP_LOCKFILE: Points = points(6);
/// By frames from the crash, less those that only forward. The last holds for all further frames.
pub(crate) const DEPTH_PERCENT: [i32; 6] = [100, 86, 79, 74, 71, 69];
/// A line that only hands its arguments on is on the stack of every failure below it.
pub(crate) const FORWARDING_PERCENT: i32 = 50;

/// For a line that the symptom's text leads to, and that no stack shows to have failed.
pub(crate) const FOUND_BY_TEXT_PERCENT: i32 = 70;

/// For a word that one change alone has. Changes that share a word share its points.
pub(crate) const CLUE_MESSAGE_NAME: Points = points(4);
pub(crate) const CLUE_LINE_NAME: Points = points(2);
/// For a migration or a setting with a name that the failure says is missing.
pub(crate) const CLUE_DEFINITION: Points = points(20);
/// For the code that merely ran the failing query, where another change has that clue.
pub(crate) const BYSTANDER_PERCENT: i32 = 50;
/// For the code on the way to a call of a service that is failing.
pub(crate) const DOWNSTREAM_PERCENT: i32 = 25;
pub(crate) const CLUE_EDIT_SORT: Points = points(4);
pub(crate) const MOST_CHANGES_WITH_WORD: usize = 3;
pub(crate) const WORDS_COUNTED: usize = 2;
pub(crate) const CLUE_KEY_ON_LINE: Points = points(22);
pub(crate) const CLUE_KEY_IN_SYMPTOM: Points = points(18);
pub(crate) const CLUE_KEY_IN_FLOW: Points = points(11);
pub(crate) const CLUE_LOWERED_LIMIT: Points = points(18);
pub(crate) const CLUE_TOPIC: Points = points(11);
/// With a stack, clues lift no change that is not near the failure to the level of one that is.
pub(crate) const OVERLAP_BY_CLUES: Points = Points::quarters(42);

/// By calls between the route's handler and the edit.
pub(crate) const FLOW_BY_CALLS: &[(i64, Points)] = &[(0, points(16)), (5, points(13))];
/// What is taken from that, by how many other flows reach the edit.
pub(crate) const FLOW_LESS_BY_OTHERS: &[(i64, Points)] =
    &[(0, points(0)), (5, points(3)), (30, points(8))];

/// The most that each part of a change can get for its words.
pub(crate) const WORD_PARTS: &[(Part, Points)] = &[
    (Part::Whole, points(4)),
    (Part::Title, points(2)),
    (Part::Message, points(3)),
    (Part::Paths, points(3)),
    (Part::Lines, points(3)),
    (Part::Pairs, points(2)),
    (Part::Passage, points(2)),
    (Part::File, points(2)),
];
/// A part whose best match has this BM25 score, in thousandths, gets half of its weight.
pub(crate) const WORDS_POOR_SCORE: u64 = 2000;
/// Fewer points for words are only a likeness.
pub(crate) const WORDS_TELL: Points = points(11);
/// Where there is a stack, or a change edited the code that a route or a log line leads to.
pub(crate) const WORDS_BESIDE_PLACE_PERCENT: i32 = 30;

/// A change to more source files meets most stacks by chance.
pub(crate) const SWEEPING_FILES: usize = 25;
pub(crate) const SWEEPING_PERCENT: i32 = 75;
/// By the number of later changes that edit the failing path too.
pub(crate) const OVERTAKEN_PERCENT: [i32; 3] = [100, 80, 60];
/// How much of a change's overlap a later one needs to count among those.
pub(crate) const OVERTAKING_PERCENT: i32 = 50;

pub(crate) const SERVICE_OWN: Points = points(15);
pub(crate) const SERVICE_SHARED: Points = points(12);
pub(crate) const SERVICE_CALLED: Points = points(8);

pub(crate) const HISTORICAL_MAX: Points = points(10);
/// A judgement: there are no confirmed causes to tune it on.
pub(crate) const HISTORICAL_CAUSE: Points = points(3);
pub(crate) const HISTORICAL_OFF_STACK_PERCENT: i32 = 50;

pub(crate) const PENALTY_NO_OVERLAP: Points = points(15);
pub(crate) const PENALTY_COSMETIC_ONLY: Points = points(25);
pub(crate) const PENALTY_DOCS_OR_TESTS_ONLY: Points = points(25);

/// What `likely` takes: this much overlap, and this lead in overlap and in score over all others.
pub(crate) const LIKELY_OVERLAP: Points = points(16);
pub(crate) const LIKELY_LEAD: Points = points(2);
/// The same, for a change that is near no frame of a stack.
pub(crate) const LIKELY_OVERLAP_BY_SYMPTOM: Points = points(14);
pub(crate) const LIKELY_LEAD_BY_SYMPTOM: Points = points(4);
/// The lead in overlap that tells two changes apart.
pub(crate) const SUSPECT_LEAD: Points = points(2);
/// Timing tells two changes apart when one had run this long before the other came, and this many
/// times as long as the other then took to fail.
pub(crate) const HEAD_START: TimeDelta = TimeDelta::minutes(30);
pub(crate) const HEAD_START_FACTOR: i32 = 3;
/// A slow burn takes so many times as long to show, and its changes age so much more slowly.
pub(crate) const SLOW_BURN_FACTOR: i32 = 48;
/// So many other services that are not related, failing at once, point at something that they share.
pub(crate) const WIDESPREAD: usize = 2;
/// A failure that stops this soon after a change was undone stopped for that. It may stop as late as
/// [`crate::TIMING_TELLS`] after, if it was the suspect and a person closed the incident.
pub(crate) const PROMPT_RECOVERY: TimeDelta = TimeDelta::minutes(30);
/// So many episodes on one release show that it fails without any later change.
pub(crate) const HABIT: usize = 3;
/// Timing alone makes a change plausible for this long.
pub(crate) const RECENT: TimeDelta = TimeDelta::hours(24);
/// How near the crashing line a change inside the last known good must be to stay a suspect.
pub(crate) const LATENT_LINES: u32 = 5;
