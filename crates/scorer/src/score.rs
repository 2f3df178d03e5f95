//! The five components and the penalties of one change.

use changegraph_domain::OutsideCause;
use changegraph_domain::paths::{Reach, is_docs_or_tests, reach};
use changegraph_domain::snapshot::{CalledService, CodeChange, Culprit, EarlierCause, Snapshot};

use crate::clues::{self, Clues};
use crate::overlap::Stack;
use crate::{
    Arrival, Call, Certainty, Clue, Hit, Overlap, Peer, Points, Strength, Subject, tuning,
};

#[derive(Debug)]
pub struct Candidate<'a> {
    pub subject: Subject<'a>,
    pub arrival: Arrival,
    pub overlap: Overlap<'a>,
    pub clues: Vec<Clue>,
    /// Its source files, if they are so many that its overlap counts less.
    pub sweeping: Option<usize>,
    /// Later changes that edited the failing path too, for which its overlap counts less.
    pub overtaken_by: Vec<&'a CodeChange>,
    /// Another change altered the column or the setting that the failure is about, for which its overlap counts less.
    pub is_bystander: bool,
    /// This service, which the failing one calls, fails too or is named by the failure. Then the
    /// code on the way to that call fails whatever was done to it, and its overlap counts less.
    pub downstream_of: Option<&'a CalledService>,
    /// It is about the very thing that an outside cause would be.
    pub(crate) is_topical: bool,
    /// Its overlap before any later change overtakes it.
    pub(crate) own_overlap: Points,
    pub reach: Reach,
    /// Set when it is a change of a service that the failing one calls.
    pub call: Option<Call<'a>>,
    /// The file whose past earned the historical points.
    pub troubled_file: Option<&'a str>,
    /// The confirmed causes in that file or, for a change with no commit, with its ID.
    pub earlier_causes: Vec<&'a EarlierCause>,
    pub components: Components,
    pub penalties: Vec<Penalty>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Components {
    pub temporal: Points,
    pub deployment: Points,
    pub overlap: Points,
    pub service: Points,
    pub historical: Points,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Penalty {
    NoOverlap,
    DocsOrTestsOnly,
    CosmeticOnly,
}

impl Penalty {
    pub fn points(self) -> Points {
        match self {
            Self::NoOverlap => tuning::PENALTY_NO_OVERLAP,
            Self::CosmeticOnly => tuning::PENALTY_COSMETIC_ONLY,
            Self::DocsOrTestsOnly => tuning::PENALTY_DOCS_OR_TESTS_ONLY,
        }
    }
}

impl Candidate<'_> {
    pub(crate) fn has_clue_in_diff(&self) -> bool {
        self.has_clue(Strength::Guess)
    }

    pub(crate) fn has_clue(&self, at_least: Strength) -> bool {
        self.clues.iter().any(|clue| clue.strength >= at_least)
    }

    /// Whether it is as near to the failure as a frame's function.
    pub fn is_near(&self) -> bool {
        (self.overlap.is_near() || self.has_clue(Strength::Near)) && self.downstream_of.is_none()
    }

    /// Whether its diff bears on the failure. A title is not enough.
    pub fn touches(&self) -> bool {
        let is_on_stack = !self.overlap.hits().is_empty();
        (is_on_stack || self.has_clue_in_diff())
            && !self.penalties.contains(&Penalty::CosmeticOnly)
            && self.downstream_of.is_none()
    }

    /// No stack can clear a flag, a setting, or what runs in another service.
    pub(crate) fn is_off_every_stack(&self) -> bool {
        self.call.is_some() || !matches!(self.subject, Subject::Code(_) | Subject::Deploy(_))
    }

    /// Whether it may be named although the symptom points at an outside cause.
    pub(crate) fn bears_on(&self, cause: OutsideCause, peer: Option<&Peer>) -> bool {
        let is_at_failure = match cause {
            OutsideCause::Shared => self.is_near(),
            // Every call to the peer fails, whoever last edited the code around it.
            OutsideCause::Certificate | OutsideCause::Dns | OutsideCause::Datastore => {
                self.overlap.hits().iter().any(Hit::wrote_line)
            }
            _ => self.overlap.is_near_stack(),
        };
        is_at_failure
            || self.is_topical
            || self.has_clue(if self.subject.code().is_some() {
                Strength::Defines
            } else {
                Strength::Near
            })
            || peer.is_some_and(|peer| peer.is_named_by(self.subject))
    }

    pub(crate) fn is_tied_by_more_than_route(&self) -> bool {
        let by_clue =
            if self.subject.code().is_some() { Strength::Defines } else { Strength::Near };
        self.overlap.is_near() || self.is_topical || self.has_clue(by_clue)
    }

    fn score_by_clues(&mut self, clues: impl IntoIterator<Item = Clue>) {
        self.clues.extend(clues);
        self.own_overlap =
            self.clues.iter().map(|clue| clue.points).sum::<Points>().min(tuning::OVERLAP_MAX);
        self.components.overlap = self.own_overlap;
    }

    pub fn score(&self) -> Points {
        let Components { temporal, deployment, overlap, service, historical } = self.components;
        let penalties = self.penalties.iter().map(|penalty| penalty.points()).sum();
        (temporal + deployment + overlap + service + historical - penalties)
            .clamp(Points::ZERO, tuning::MAX_SCORE)
    }
}

/// `None` when the change belongs wholly to other services.
pub(crate) fn score<'a>(
    snapshot: &'a Snapshot,
    (stack, clues): (&Stack<'a>, &Clues<'_>),
    subject: Subject<'a>,
    arrival: Arrival,
    call: Option<Call<'a>>,
) -> Option<Candidate<'a>> {
    let age = ((snapshot.incident.onset - arrival.at) / slowness(snapshot)).num_minutes();
    let mut candidate = Candidate {
        subject,
        arrival,
        overlap: Overlap::Unknown,
        clues: Vec::new(),
        sweeping: None,
        overtaken_by: Vec::new(),
        is_bystander: false,
        downstream_of: None,
        is_topical: false,
        own_overlap: Points::ZERO,
        reach: Reach::Own,
        call,
        troubled_file: None,
        earlier_causes: Vec::new(),
        components: Components {
            temporal: Points::on_curve(tuning::TEMPORAL, age),
            deployment: deployment(subject, arrival.certainty),
            overlap: Points::ZERO,
            service: if call.is_some() { tuning::SERVICE_CALLED } else { tuning::SERVICE_OWN },
            historical: Points::ZERO,
        },
        penalties: Vec::new(),
    };
    candidate
        .clues
        .extend(clues.outside_cause.and_then(|cause| clues::topic::clue(cause, subject)));
    candidate.is_topical = !candidate.clues.is_empty();
    match subject {
        // A called service's code runs in another process, so missing the stack says nothing of it.
        Subject::Code(change) if call.is_some() => {
            candidate.score_by_clues(clues.of(change));
            let files = change.files.as_deref().unwrap_or_default();
            let root = call.and_then(|call| call.service.root.as_deref());
            let is_inert =
                !files.is_empty() && files.iter().all(|path| is_docs_or_tests(path, root));
            candidate.penalties.extend(is_inert.then_some(Penalty::DocsOrTestsOnly));
            if change.repo.is_none() {
                score_history(&mut candidate, snapshot, change);
            }
        }
        Subject::Config(_, change) => {
            candidate.score_by_clues(clues::settings::of_config(snapshot, change))
        }
        Subject::Code(change) => {
            score_files(&mut candidate, snapshot, (stack, clues), change);
            score_history(&mut candidate, snapshot, change);
        }
        Subject::Other(change) => {
            candidate.score_by_clues(clues::of_other_change(snapshot, change));
            let is_same =
                |it: &&EarlierCause| matches!(&it.culprit, Culprit::Change(id) if *id == change.id);
            candidate.earlier_causes.extend(snapshot.earlier_causes.iter().filter(is_same));
            let points: Points =
                candidate.earlier_causes.iter().map(|_| tuning::HISTORICAL_CAUSE).sum();
            candidate.components.historical = points.min(tuning::HISTORICAL_MAX);
        }
        _ => {}
    }
    (candidate.reach != Reach::OtherService).then_some(candidate)
}

/// How many times as long as usual this failure takes to show.
pub(crate) fn slowness(snapshot: &Snapshot) -> i32 {
    snapshot.deploys.slow_burn_minutes.map_or(1, |_| tuning::SLOW_BURN_FACTOR)
}

fn deployment(subject: Subject<'_>, certainty: Certainty) -> Points {
    let points = match certainty {
        Certainty::Proven => tuning::DEPLOYMENT_PROVEN,
        Certainty::PushOrder | Certainty::Landed => tuning::DEPLOYMENT_BY_PUSH_ORDER,
        Certainty::Present => tuning::DEPLOYMENT_PRESENT,
        Certainty::Inferred => tuning::DEPLOYMENT_BY_TIME,
    };
    match subject {
        Subject::Code(change) if change.copied_from_good => points.min(tuning::DEPLOYMENT_PRESENT),
        Subject::Code(_) | Subject::Config(..) | Subject::Other(_) => points,
        _ => tuning::DEPLOYMENT_ITSELF,
    }
}

fn score_files<'a>(
    candidate: &mut Candidate<'a>,
    snapshot: &Snapshot,
    (stack, clues): (&Stack<'a>, &Clues<'_>),
    change: &'a CodeChange,
) {
    let service = snapshot.service.as_ref();
    let root = service.and_then(|service| service.root.as_deref());
    let files = Vec::from_iter(change.files.iter().flatten().map(String::as_str));
    let running: Vec<_> =
        files.iter().copied().filter(|path| !is_docs_or_tests(path, root)).collect();

    // A file that the stack has or uses runs in this service, whatever its path suggests.
    let on_stack = !(change.stack_files.is_empty() && change.used_files.is_empty());
    let deciding = if running.is_empty() { &files } else { &running };
    let nearest = deciding.iter().map(|path| reach(path, service)).max();
    candidate.reach = nearest.filter(|_| !on_stack).unwrap_or(Reach::Own);
    // Services share a database, whichever of them holds its migrations.
    if change.clues.drops.is_some() {
        candidate.reach = candidate.reach.max(Reach::Shared);
    }
    if candidate.reach == Reach::Shared {
        candidate.components.service = tuning::SERVICE_SHARED;
    }

    candidate.overlap = stack.overlap(change);
    candidate.clues.extend(clues.of(change));
    // Anyone can write a title, so it must not reorder the changes that touch the stack.
    if stack.is_conclusive() && !candidate.overlap.hits().is_empty() {
        candidate.clues.retain(|clue| clue.strength != Strength::Likeness);
    }
    // Words allow for a change's size by themselves.
    let is_by_place = stack.is_conclusive() || candidate.is_near();
    candidate.sweeping =
        Some(running.len()).filter(|&files| is_by_place && files > tuning::SWEEPING_FILES);
    candidate.own_overlap = overlap_points(candidate, stack);
    candidate.components.overlap = candidate.own_overlap;
    if matches!(candidate.overlap, Overlap::None) && !candidate.has_clue_in_diff() {
        candidate.penalties.push(Penalty::NoOverlap);
    }
    if !on_stack && !files.is_empty() && running.is_empty() {
        candidate.penalties.push(Penalty::DocsOrTestsOnly);
    }

    candidate.penalties.extend(change.cosmetic.then_some(Penalty::CosmeticOnly));
}

fn score_history<'a>(
    candidate: &mut Candidate<'a>,
    snapshot: &'a Snapshot,
    change: &'a CodeChange,
) {
    let root = snapshot.service.as_ref().and_then(|service| service.root.as_deref());
    let causes_in = |path: &'a str| {
        snapshot.earlier_causes.iter().filter(move |cause| {
            matches!(&cause.culprit, Culprit::Commit { files, .. } if files.iter().any(|it| it == path))
        })
    };
    let blamed = change.files.iter().flatten().filter(|path| causes_in(path).next().is_some());
    let most_troubled = (blamed.filter(|path| !is_docs_or_tests(path, root)))
        .map(|path| (historical(change, path, causes_in(path)), path.as_str()))
        .max();
    if let Some((points, path)) = most_troubled {
        (candidate.components.historical, candidate.troubled_file) = (points, Some(path));
        candidate.earlier_causes.extend(causes_in(path));
    }
}

fn overlap_points(candidate: &Candidate<'_>, stack: &Stack<'_>) -> Points {
    let by_place = candidate.overlap.points();
    let is_far = stack.is_conclusive()
        && !candidate.overlap.is_near()
        && !candidate.has_clue(Strength::Defines);
    let most = if is_far { tuning::OVERLAP_BY_CLUES } else { tuning::OVERLAP_MAX };
    let points =
        (by_place + candidate.clues.iter().map(|clue| clue.points).sum()).min(most).max(by_place);
    points.percent(candidate.sweeping.map_or(100, |_| tuning::SWEEPING_PERCENT))
}

/// One file's record. Summing over files would favour large changes.
fn historical<'a>(
    change: &CodeChange,
    path: &str,
    causes: impl Iterator<Item = &'a EarlierCause>,
) -> Points {
    let points =
        causes.map(|_| tuning::HISTORICAL_CAUSE).sum::<Points>().min(tuning::HISTORICAL_MAX);
    match change.stack_files.iter().any(|file| file.path == path) {
        true => points,
        false => points.percent(tuning::HISTORICAL_OFF_STACK_PERCENT),
    }
}
