//! The five components and the penalties of one change.

use std::collections::BTreeSet;

use changegraph_domain::snapshot::{CodeChange, RepairKind, Snapshot};

use crate::clues::Clues;
use crate::overlap::Stack;
use crate::paths::{is_docs_or_tests, reach};
use crate::{Arrival, Certainty, Clue, ClueKind, Overlap, Points, Reach, Subject, tuning};

#[derive(Debug)]
pub struct Candidate<'a> {
    pub subject: Subject<'a>,
    pub arrival: Arrival,
    pub overlap: Overlap<'a>,
    pub clues: Vec<Clue<'a>>,
    /// Its source files, if they are so many that its overlap counts less.
    pub sweeping: Option<usize>,
    /// Later changes that edited the failing path too, for which its overlap counts less.
    pub overtaken_by: Vec<&'a CodeChange>,
    pub reach: Reach,
    /// The file whose past earned the historical points.
    pub troubled_file: Option<&'a str>,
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
        self.clues.iter().any(|clue| clue.kind != ClueKind::TitleWord)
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
    snapshot: &Snapshot,
    (stack, clues): (&Stack<'a>, &Clues),
    subject: Subject<'a>,
    arrival: Arrival,
) -> Option<Candidate<'a>> {
    let age = (snapshot.incident.onset - arrival.at).num_minutes();
    let mut candidate = Candidate {
        subject,
        arrival,
        overlap: Overlap::Unknown,
        clues: Vec::new(),
        sweeping: None,
        overtaken_by: Vec::new(),
        reach: Reach::Own,
        troubled_file: None,
        components: Components {
            temporal: Points::on_curve(tuning::TEMPORAL, age),
            deployment: deployment(subject, arrival.certainty),
            overlap: Points::ZERO,
            service: tuning::SERVICE_OWN,
            historical: Points::ZERO,
        },
        penalties: Vec::new(),
    };
    if let Subject::Code(change) = subject {
        score_files(&mut candidate, snapshot, (stack, clues), change);
    }
    (candidate.reach != Reach::OtherService).then_some(candidate)
}

fn deployment(subject: Subject<'_>, certainty: Certainty) -> Points {
    let points = match certainty {
        Certainty::Proven => tuning::DEPLOYMENT_PROVEN,
        Certainty::PushOrder => tuning::DEPLOYMENT_BY_PUSH_ORDER,
        Certainty::Present => tuning::DEPLOYMENT_PRESENT,
        Certainty::Inferred => tuning::DEPLOYMENT_BY_TIME,
    };
    match subject {
        Subject::Code(change) if change.copied_from_good => points.min(tuning::DEPLOYMENT_PRESENT),
        Subject::Code(_) | Subject::Other(_) => points,
        _ => tuning::DEPLOYMENT_ITSELF,
    }
}

fn score_files<'a>(
    candidate: &mut Candidate<'a>,
    snapshot: &Snapshot,
    (stack, clues): (&Stack<'a>, &Clues),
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
    if candidate.reach == Reach::Shared {
        candidate.components.service = tuning::SERVICE_SHARED;
    }

    candidate.overlap = stack.overlap(change);
    candidate.clues = clues.of(change, &running);
    candidate.sweeping = Some(running.len()).filter(|&files| files > tuning::SWEEPING_FILES);
    candidate.components.overlap = overlap_points(candidate);
    if matches!(candidate.overlap, Overlap::None) && !candidate.has_clue_in_diff() {
        candidate.penalties.push(Penalty::NoOverlap);
    }
    if !on_stack && !files.is_empty() && running.is_empty() {
        candidate.penalties.push(Penalty::DocsOrTestsOnly);
    }

    candidate.penalties.extend(change.cosmetic.then_some(Penalty::CosmeticOnly));

    let repaired: BTreeSet<_> = change.repairs.iter().map(|repair| repair.path.as_str()).collect();
    let most_troubled = (repaired.into_iter())
        .filter(|path| !is_docs_or_tests(path, root))
        .map(|path| (historical(change, path), path))
        .max();
    if let Some((points, path)) = most_troubled {
        (candidate.components.historical, candidate.troubled_file) = (points, Some(path));
    }
}

/// Before any later change overtakes it.
pub(crate) fn overlap_points(candidate: &Candidate<'_>) -> Points {
    let by_place = candidate.overlap.points();
    let most =
        if candidate.overlap.is_near() { tuning::OVERLAP_MAX } else { tuning::OVERLAP_BY_CLUES };
    let points =
        (by_place + candidate.clues.iter().map(|clue| clue.points).sum()).min(most).max(by_place);
    points.percent(candidate.sweeping.map_or(100, |_| tuning::SWEEPING_PERCENT))
}

/// One file's record. Summing over files would favour large changes.
fn historical(change: &CodeChange, path: &str) -> Points {
    let total = |kind, each| -> Points {
        change.repairs.iter().filter(|r| r.path == path && r.kind == kind).map(|_| each).sum()
    };
    let fixes = total(RepairKind::Fix, tuning::HISTORICAL_FIXES).min(tuning::HISTORICAL_FIXES);
    let reverts = total(RepairKind::Revert, tuning::HISTORICAL_REVERT);
    let points = (fixes + reverts).min(tuning::HISTORICAL_MAX);
    match change.stack_files.iter().any(|file| file.path == path) {
        true => points,
        false => points.percent(tuning::HISTORICAL_OFF_STACK_PERCENT),
    }
}
