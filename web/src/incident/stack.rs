//! The stack trace, with the changes that touch each frame.

use changegraph_domain::Frame;
use changegraph_domain::snapshot::{Location, Snapshot};
use changegraph_evidence::package::Package;

use crate::html;
use crate::words::Named;

const EXCEPTIONS_SHOWN: usize = 3;
/// Over all the exceptions.
const FRAMES_SHOWN: usize = 24;
const CHANGES_SHOWN: usize = 2;

pub(super) struct Trace {
    pub(super) title: String,
    /// The one that threw first.
    pub(super) frames: Vec<FrameRow>,
    pub(super) omitted: usize,
}

pub(super) struct FrameRow {
    pub(super) function: String,
    pub(super) place: String,
    pub(super) is_ours: bool,
    pub(super) touched_by: Vec<String>,
}

/// The exception that was reported first, then its causes.
pub(super) fn traces(package: &Package, snapshot: &Snapshot) -> Vec<Trace> {
    let exceptions = snapshot.incident.failure.exceptions.iter().enumerate().rev();
    let shown: Vec<_> =
        exceptions.filter(|(_, it)| !it.frames.is_empty()).take(EXCEPTIONS_SHOWN).collect();
    let room = FRAMES_SHOWN / shown.len().max(1);
    let traces = shown.into_iter().map(|(index, exception)| {
        let title: Vec<_> =
            [&exception.kind, &exception.message].into_iter().flatten().cloned().collect();
        let mut frames: Vec<_> = exception
            .frames
            .iter()
            .rev()
            .map(|frame| row(package, snapshot, index, frame))
            .collect();
        // Libraries' frames give way to ours, the farthest from the crash first.
        while frames.len() > room {
            let foreign = frames.iter().rposition(|frame| !frame.is_ours).filter(|&it| it > 0);
            frames.remove(foreign.unwrap_or(frames.len() - 1));
        }
        Trace {
            title: html::clip(&title.join(": "), 300),
            omitted: exception.frames.len() - frames.len(),
            frames,
        }
    });
    traces.collect()
}

fn row(package: &Package, snapshot: &Snapshot, exception: usize, frame: &Frame) -> FrameRow {
    let mut located = snapshot.code.iter().flat_map(|code| &code.frames);
    let located = located.find(|it| {
        (it.exception, &it.function, it.line) == (exception, &frame.function, frame.line)
    });
    let ours = located.and_then(|it| match &it.location {
        Location::Repo { path } => Some(path),
        _ => None,
    });
    let path =
        ours.or(frame.filename.as_ref()).or(frame.abs_path.as_ref()).or(frame.module.as_ref());
    let line = frame.line.map(|line| format!(":{line}")).unwrap_or_default();

    let latent = package.latent_suspects.iter().map(|it| (&it.change, &it.overlaps));
    let changes = latent.chain(package.candidates.iter().map(|it| (&it.change, &it.overlaps)));
    let touching = changes.filter(|(_, overlaps)| {
        overlaps.iter().any(|it| Some(&it.path) == ours && it.frame_line == frame.line)
    });
    let own_repo = super::repo_of(snapshot);
    FrameRow {
        function: html::name(frame.function.as_deref().unwrap_or("?")),
        place: path.map(|path| html::line(path) + &line).unwrap_or_default(),
        is_ours: ours.is_some() || (snapshot.code.is_none() && frame.in_app != Some(false)),
        touched_by: touching
            .take(CHANGES_SHOWN)
            .map(|(it, _)| Named::change(it, &own_repo).brief())
            .collect(),
    }
}
