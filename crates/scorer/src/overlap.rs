//! Measures how near a change comes to the failure.

use std::cmp::Reverse;

use changegraph_domain::snapshot::{
    CodeChange, CodeSource, EditKind, FailureSource, LineEdit, LocatedFrame, Location, PackageBump,
    Snapshot, SymbolLines, UsedSymbol, crash_site,
};
use changegraph_lockfiles::is_lockfile;

use crate::{Arrival, Points, tuning};

#[derive(Debug, Clone)]
pub enum Overlap<'a> {
    /// The stack or the change's files are not known well enough to say.
    Unknown,
    None,
    /// The best hit per frame, best first.
    Hits(Vec<Hit<'a>>),
}

#[derive(Debug, Clone, Copy)]
pub struct Hit<'a> {
    pub frame: &'a LocatedFrame,
    /// How many frames of its own sort, application or library, are nearer to the crash.
    pub depth: usize,
    pub grade: Grade<'a>,
    /// What the grade is worth at the crash.
    pub nearness: Points,
    /// What it is worth at this frame.
    pub points: Points,
}

#[derive(Debug, Clone, Copy)]
pub enum Grade<'a> {
    /// `distance` is 0 when the edit includes the frame's line. `in_function` is `None` where the
    /// frame's function is not known.
    Lines {
        path: &'a str,
        edit: &'a LineEdit,
        distance: u32,
        in_function: Option<bool>,
    },
    /// The edit is in something that the frame's function calls or reads.
    Used {
        used: &'a UsedSymbol,
        edit: &'a LineEdit,
    },
    File {
        path: &'a str,
    },
    /// `failing` is false when the package merely called the application.
    Package {
        bump: &'a PackageBump,
        failing: bool,
    },
    /// With no mirror, all that is known is that a lockfile changed.
    Lockfile {
        path: &'a str,
        package: &'a str,
        named_in_title: bool,
    },
}

impl<'a> Overlap<'a> {
    pub fn hits(&self) -> &[Hit<'a>] {
        match self {
            Self::Hits(hits) => hits,
            Self::Unknown | Self::None => &[],
        }
    }

    pub(crate) fn points(&self) -> Points {
        self.hits().first().map_or(Points::ZERO, |best| best.points)
    }

    /// Whether it is as near to the failure as a frame's function.
    pub(crate) fn is_near(&self) -> bool {
        self.hits().iter().any(Hit::is_near)
    }

    /// The same, for the frames that a stack has.
    pub(crate) fn is_near_stack(&self) -> bool {
        self.hits().iter().any(|hit| hit.is_near() && hit.frame.found_by.is_none())
    }
}

impl Hit<'_> {
    pub(crate) fn wrote_line(&self) -> bool {
        matches!(self.grade, Grade::Lines { edit, distance: 0, .. } if edit.kind == EditKind::Written)
    }

    pub fn is_near(&self) -> bool {
        match self.grade {
            Grade::Lines { distance, in_function, .. } => {
                in_function.unwrap_or(distance <= tuning::NEAR_LINES)
            }
            Grade::Used { .. } => true,
            Grade::Package { failing, .. } => failing,
            Grade::Lockfile { named_in_title, .. } => named_in_title,
            Grade::File { .. } => false,
        }
    }
}

/// The failure's frames, prepared once for all changes.
pub(crate) struct Stack<'a> {
    sites: Vec<Site<'a>>,
    /// Whether a change that touches none of the frames' files is known to be far from them.
    conclusive: bool,
    has_mirror: bool,
}

struct Site<'a> {
    frame: &'a LocatedFrame,
    depth: usize,
    percent: i32,
    /// No application frame lies between it and the crash.
    innermost: bool,
}

impl<'a> Stack<'a> {
    pub(crate) fn new(snapshot: &'a Snapshot) -> Self {
        let frames = snapshot.code.as_ref().map_or(&[][..], |code| &code.frames);
        let mut sites = Vec::new();
        for exception in frames.chunk_by(|a, b| a.exception == b.exception) {
            let (mut own, mut libraries) = ((0, 0), (0, 0));
            for frame in exception {
                let innermost = own.0 == 0;
                let (depth, steps) = match frame.location {
                    Location::Library { .. } => &mut libraries,
                    Location::Elsewhere { .. } => continue,
                    _ => &mut own,
                };
                let by_depth =
                    tuning::DEPTH_PERCENT[usize::min(*steps, tuning::DEPTH_PERCENT.len() - 1)];
                let share = match frame.found_by {
                    Some(_) => tuning::FOUND_BY_TEXT_PERCENT,
                    None if frame.forwards => tuning::FORWARDING_PERCENT,
                    None => 100,
                };
                sites.push(Site {
                    frame,
                    depth: *depth,
                    percent: by_depth * share / 100,
                    innermost,
                });
                (*depth, *steps) = (*depth + 1, *steps + usize::from(!frame.forwards));
            }
        }
        let located = crash_site(frames).is_some();
        Self {
            sites,
            conclusive: located && snapshot.incident.failure_source != FailureSource::Summary,
            has_mirror: (snapshot.code.as_ref())
                .is_some_and(|code| matches!(code.source, CodeSource::Mirror { .. })),
        }
    }

    pub(crate) fn is_conclusive(&self) -> bool {
        self.conclusive
    }

    pub(crate) fn overlap(&self, change: &'a CodeChange) -> Overlap<'a> {
        let Some(files) = &change.files else { return Overlap::Unknown };
        let mut hits: Vec<_> =
            self.sites.iter().filter_map(|site| self.hit(site, change)).collect();
        hits.sort_by_key(|hit| Reverse(hit.points));
        let may_touch = |site: &Site<'_>| match &site.frame.location {
            Location::Ambiguous { paths, .. } => paths.iter().any(|path| files.contains(path)),
            _ => false,
        };
        if !hits.is_empty() {
            Overlap::Hits(hits)
        } else if self.conclusive && !self.sites.iter().any(may_touch) {
            Overlap::None
        } else {
            Overlap::Unknown
        }
    }

    /// The hit that keeps a change suspect although the last known good already had it.
    pub(crate) fn latent_hit(&self, change: &'a CodeChange, arrival: Arrival) -> Option<Hit<'a>> {
        self.overlap(change).hits().iter().copied().find(|hit| match hit.grade {
            _ if hit.frame.found_by.is_some() => false,
            // Code that merely existed when our records begin is old history, not a change.
            Grade::Lines { edit, .. }
                if arrival.activation.is_none() && edit.removed.is_empty() =>
            {
                false
            }
            Grade::Lines { distance, in_function, .. } => {
                hit.depth == 0 && in_function.unwrap_or(distance <= tuning::LATENT_LINES)
            }
            Grade::Package { failing, .. } => hit.depth == 0 && failing && !self.conclusive,
            _ => false,
        })
    }

    fn used_grade(
        &self,
        frame: &'a LocatedFrame,
        change: &'a CodeChange,
    ) -> Option<(Grade<'a>, Points)> {
        // A function that has a frame of its own is graded there.
        let has_frame = |used: &UsedSymbol| {
            self.sites.iter().any(|site| site.frame.enclosing.as_ref() == Some(&used.symbol))
        };
        let grades = frame.uses.iter().filter(|used| !has_frame(used)).filter_map(|used| {
            let file = change
                .stack_files
                .iter()
                .chain(&change.used_files)
                .find(|file| file.path == used.path)?;
            let edit = file
                .edits
                .iter()
                .filter(|edit| edit.is_within(&used.symbol))
                .min_by_key(|edit| edit.kind)?;
            let points = match frame.line == Some(used.used_at) {
                true => tuning::OVERLAP_USED_ON_LINE,
                false => tuning::OVERLAP_USED_IN_FUNCTION,
            };
            Some((Grade::Used { used, edit }, if_decisive(edit, points)))
        });
        grades.max_by_key(|&(_, points)| points)
    }

    fn hit(&self, site: &Site<'a>, change: &'a CodeChange) -> Option<Hit<'a>> {
        let (grade, points) = match &site.frame.location {
            Location::Repo { path } => {
                let grades = self
                    .used_grade(site.frame, change)
                    .into_iter()
                    .chain(file_grade(path, site.frame, change));
                grades.max_by_key(|&(_, points)| points)?
            }
            Location::Library { package } if self.has_mirror || !change.bumps.is_empty() => {
                let bump = change.bumps.iter().find(|bump| bump.on_stack == *package)?;
                let points = match site.innermost {
                    true => tuning::OVERLAP_FAILING_PACKAGE,
                    false => tuning::OVERLAP_CALLING_PACKAGE,
                };
                (Grade::Package { bump, failing: site.innermost }, points)
            }
            Location::Library { package } if site.innermost => lockfile_grade(package, change)?,
            _ => return None,
        };
        Some(Hit {
            frame: site.frame,
            depth: site.depth,
            grade,
            nearness: points,
            points: points.percent(site.percent),
        })
    }
}

fn file_grade<'a>(
    path: &'a str,
    frame: &LocatedFrame,
    change: &'a CodeChange,
) -> Option<(Grade<'a>, Points)> {
    let file = change.stack_files.iter().find(|file| file.path == path)?;
    let graded = file.edits.iter().filter_map(|edit| {
        let distance = edit.distance_to(frame.line?);
        let by_distance = Points::on_curve(tuning::OVERLAP_BY_DISTANCE, distance.into());
        let is_telling = |it: &&SymbolLines| {
            !edit.is_within(it) || it.last.saturating_sub(it.first) <= tuning::LONGEST_FUNCTION
        };
        let in_function = frame.enclosing.as_ref().filter(is_telling).map(|it| edit.is_within(it));
        let points = match in_function {
            Some(true) => by_distance.max(tuning::OVERLAP_FUNCTION),
            Some(false) => by_distance.min(tuning::OVERLAP_OUTSIDE_FUNCTION),
            None => by_distance,
        };
        Some((
            (if_decisive(edit, points), Reverse(distance)),
            Grade::Lines { path, edit, distance, in_function },
        ))
    });
    let best = graded.max_by_key(|&(key, _)| key).map(|((points, _), grade)| (grade, points));
    // A template that the message names has no line, and is small enough to stand for a function.
    let is_named = frame.found_by.is_some() && frame.line.is_none();
    let of_file = match is_named {
        true => tuning::OVERLAP_FUNCTION,
        false if frame.line.is_none() && path.ends_with(".blade.php") => tuning::OVERLAP_TEMPLATE,
        false => tuning::OVERLAP_FILE,
    };
    Some(best.unwrap_or((Grade::File { path }, of_file)))
}

fn if_decisive(edit: &LineEdit, points: Points) -> Points {
    match edit.kind.is_decisive() {
        true => points,
        false => points.percent(tuning::INDECISIVE_PERCENT).max(tuning::OVERLAP_FILE),
    }
}

fn lockfile_grade<'a>(package: &'a str, change: &'a CodeChange) -> Option<(Grade<'a>, Points)> {
    let path = change.files.iter().flatten().find(|path| is_lockfile(path))?;
    let named_in_title = change.title.split_whitespace().any(|w| w.eq_ignore_ascii_case(package));
    let points = match named_in_title {
        true => tuning::OVERLAP_LOCKFILE_NAMING_PACKAGE,
        false => tuning::OVERLAP_LOCKFILE,
    };
    Some((Grade::Lockfile { path, package, named_in_title }, points))
}
