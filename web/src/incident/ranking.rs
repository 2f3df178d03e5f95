//! A package, arranged for its page.

use std::hash::{DefaultHasher, Hash, Hasher};

use changegraph_app::Incident;
use changegraph_domain::episode::IncidentStatus;
use changegraph_domain::snapshot::Snapshot;
use changegraph_domain::{Cause, Time};
use changegraph_evidence::package::{
    Advice, Candidate, ChangeRef, Components, Deployed, Overlap, Package, Rollback,
};

use super::chart::Chart;
use super::stack::{self, Trace};
use crate::html;
use crate::words::Named;

pub(super) struct Ranking<'a> {
    pub(super) package: &'a Package,
    pub(super) suspect: Option<&'a ChangeRef>,
    pub(super) confirmed: Option<Confirmed>,
    is_open: bool,
    pub(super) chart: Chart,
    pub(super) traces: Vec<Trace>,
}

/// The cause that an engineer named.
pub(super) struct Confirmed {
    /// `None` when no change caused it.
    pub(super) change: Option<Named>,
    pub(super) at: Time,
    pub(super) is_suspect: bool,
}

/// One component of a score, and its stretch of the bar.
pub(super) struct Part {
    pub(super) name: &'static str,
    pub(super) points: f64,
    pub(super) most: u8,
    pub(super) start: f64,
}

impl<'a> Ranking<'a> {
    pub(super) fn new(
        incident: &Incident,
        package: &'a Package,
        snapshot: &Snapshot,
        counts: &[(Time, i64)],
    ) -> Self {
        let suspect = package.first_suspect();
        Self {
            package,
            suspect,
            confirmed: incident
                .confirmed
                .as_ref()
                .map(|it| confirmed(&it.cause, it.at, suspect, snapshot)),
            is_open: incident.facts.status == IncidentStatus::Open,
            chart: Chart::new(package, snapshot, counts),
            traces: stack::traces(package, snapshot),
        }
    }

    /// The first suspect as a candidate, which a latent one is not.
    pub(super) fn leader(&self) -> Option<&Candidate> {
        let leads = self.suspect.is_some() && self.package.latent_suspects.is_empty();
        self.package.candidates.first().filter(|_| leads)
    }

    /// Advice about the first suspect is moot once someone has found another cause.
    pub(super) fn is_refuted(&self) -> bool {
        self.suspect.is_some() && self.confirmed.as_ref().is_some_and(|it| !it.is_suspect)
    }

    /// Nobody should be told to roll back for an incident that is over.
    pub(super) fn urges(&self, rollback: &Rollback) -> bool {
        rollback.advice == Advice::RollBack && self.is_open && !self.is_refuted()
    }

    pub(super) fn deploy_link(&self, deployed: &Deployed) -> Option<String> {
        let name = deployed.deployment.as_ref().filter(|name| html::line(name) == **name)?;
        // A plus is a space only in a query.
        let segment = form_urlencoded::byte_serialize(name.as_bytes())
            .collect::<String>()
            .replace('+', "%20");
        Some(html::url(&format!("/deploys/{segment}"), &[("service", self.service())]))
    }

    pub(super) fn timeline_link(&self) -> String {
        html::url("/timeline", &[("service", self.service()), ("to", &self.chart.end.to_rfc3339())])
    }

    fn service(&self) -> &str {
        self.package.incident.service.as_deref().unwrap_or_default()
    }
}

pub(super) fn parts(components: &Components) -> [Part; 5] {
    let Components { temporal, deployment, overlap, service, historical } = *components;
    let mut end = 0.0;
    [
        ("temporal", temporal, 25),
        ("deployment", deployment, 25),
        ("overlap", overlap, 25),
        ("service", service, 15),
        ("historical", historical, 10),
    ]
    .map(|(name, points, most)| {
        let start = end;
        end += points;
        Part { name, points, most, start }
    })
}

/// The nearest overlap, and the next one that is of another edit.
pub(super) fn hunks(overlaps: &[Overlap]) -> Vec<&Overlap> {
    let Some(nearest) = overlaps.first() else { return Vec::new() };
    let lines = |it: &Overlap| it.edit.as_ref().map(|edit| (edit.first_line, edit.last_line));
    let other = overlaps.iter().find(|it| it.edit.is_some() && lines(it) != lines(nearest));
    [nearest].into_iter().chain(other).collect()
}

pub(super) fn penalties(candidate: &Candidate) -> f64 {
    candidate.penalties.iter().map(|penalty| penalty.points).sum()
}

/// It follows the change and not its rank, so a fold stays open when the ranking changes.
pub(super) fn anchor(candidate: &Candidate) -> String {
    let mut hasher = DefaultHasher::new();
    match &candidate.change.sha {
        Some(sha) => sha.hash(&mut hasher),
        None => (&candidate.change.title, candidate.went_live_at).hash(&mut hasher),
    }
    format!("candidate-{:x}", hasher.finish())
}

fn confirmed(
    cause: &Cause,
    at: Time,
    suspect: Option<&ChangeRef>,
    snapshot: &Snapshot,
) -> Confirmed {
    let (change, is_suspect) = match cause {
        Cause::None => (None, false),
        Cause::Sha(prefix) => {
            let mut changes = snapshot.code.iter().flat_map(|code| &code.changes);
            match changes.find(|it| it.commits.iter().any(|commit| prefix.names(&commit.sha))) {
                Some(it) => (
                    Some(Named::new(it.number.map(Into::into), Some(it.sha.as_str()), &it.title)),
                    suspect.is_some_and(|suspect| suspect.sha.as_ref() == Some(&it.sha)),
                ),
                None => (Some(Named::new(None, Some(prefix.as_str()), "")), false),
            }
        }
        Cause::Change(id) => {
            let named = || snapshot.other_changes.iter().filter(|it| it.id == *id);
            let is_suspect =
                named().any(|it| suspect.is_some_and(|suspect| suspect.title == it.title));
            (Some(Named::new(None, None, named().next().map_or(id, |it| &it.title))), is_suspect)
        }
    };
    Confirmed { change, at, is_suspect }
}
