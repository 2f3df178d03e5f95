//! Puts a snapshot together: the timeline from the records, then the facts about the code.

use changegraph_domain::snapshot::{
    Aftermath, Code, ConfigFolder, FORMAT, OtherChange, SettingChange, Snapshot,
};
use changegraph_domain::{CommitSha, path_inside};
use changegraph_enrich::{
    Request, Span, from_mirror, from_payloads, keep_telling_fields, layout_at, try_revert,
};
use changegraph_evidence::Shortlist;
use changegraph_git::{Error, Mirror, Repository, Result};
use changegraph_symbols::Engine;
use changegraph_timeline::{Layout, considered_since};

use super::records::{InMirror, Records, Timeline};
use super::related::RelatedChanges;
use crate::repos::fetches::{Reason, Wanted};
use crate::repos::impact::add_known_impacts;

/// What a ranking needs of its mirror.
pub(super) struct Needs {
    failing: Option<CommitSha>,
    pub(super) wanted: Wanted,
}

pub(super) struct Draft {
    pub(super) snapshot: Snapshot,
    /// An essential commit that the mirror lacks.
    pub(super) lacking: Option<CommitSha>,
    /// The candidates whose change reports are still to be made.
    pub(super) unreported: Vec<Span>,
}

impl Needs {
    pub(super) fn of(records: &Records) -> Self {
        let (failure, timeline) = (&records.failure, records.failure.timeline(InMirror::default()));
        let (baseline, deploys) = (timeline.baseline(&failure.incident), &timeline.deploys);
        let named: Option<CommitSha> =
            failure.readings.sha.as_ref().and_then(|sha| sha.parse().ok());
        let failing = baseline.failing.sha.cloned();
        let good = baseline.good.and_then(|good| good.activation.sha.clone());
        // A tag or the default branch then decides the failing commit, and may have moved.
        let refs = failing.is_none() || (timeline.release.is_some() && named.is_none());
        // So may it have for a migration that ran before its deploy.
        let refs = refs || failure.incident.symptom().missing_schema_name().is_some();

        let essential = [failing.clone(), named, good].into_iter().flatten();
        let deployed = deploys.all();
        let landed =
            records.delivered.heads_since(considered_since(failure.incident.onset, deploys));
        let commits = (essential.map(|sha| (sha, Reason::Essential)))
            .chain(deployed.filter_map(|deploy| Some((deploy.sha.clone()?, Reason::Deployed))))
            .chain(
                landed
                    .chain(records.outcome.named_commits())
                    .map(|sha| (sha.clone(), Reason::Pushed)),
            );
        Self { failing, wanted: Wanted { commits: commits.collect(), refs } }
    }

    /// The best snapshot that the mirror allows. This blocks.
    pub(super) fn read(
        &self,
        (records, related): (&Records, &RelatedChanges),
        (mirror, engine): (&Mirror, &Engine),
        fetch_error: Option<String>,
    ) -> Result<Draft> {
        let read = mirror.read(|git| {
            let present = git.present(self.wanted.essential())?;
            // Without the failing commit, a stale mirror knows less than the webhooks do.
            if fetch_error.is_some()
                && self.failing.as_ref().is_none_or(|sha| !present.contains(sha))
            {
                return Ok(None);
            }
            let lacking = self.wanted.essential().find(|sha| !present.contains(sha)).cloned();
            let mut snapshot = build((records, related), Some((git, engine)), fetch_error.clone())?;
            let Shortlist { suspect, candidates } = Shortlist::of(&snapshot);
            snapshot.aftermath.revert = try_revert(&snapshot, suspect.as_ref(), git)?;
            let unreported = add_known_impacts(&mut snapshot, &candidates, git)?;
            Ok(Some(Draft { snapshot, lacking, unreported }))
        });
        let cause = match read {
            Ok(Some(read)) => return Ok(read),
            // The job is run again, and clones the mirror first.
            Err(Error::NoCopy) if fetch_error.is_none() => return Err(Error::NoCopy),
            Ok(None) | Err(Error::NoCopy) => fetch_error,
            Err(error) => Some(error.to_string()),
        };
        Draft::without_mirror((records, related), cause)
    }
}

impl Draft {
    /// `fault` says why, if there is a mirror.
    pub(super) fn without_mirror(
        read: (&Records, &RelatedChanges),
        fault: Option<String>,
    ) -> Result<Self> {
        Ok(Self { snapshot: build(read, None, fault)?, lacking: None, unreported: Vec::new() })
    }
}

/// `fault` says why the mirror is stale, or why there is no `git` though there is a mirror.
fn build(
    (records, related): (&Records, &RelatedChanges),
    mirror: Option<(&Repository, &Engine)>,
    fault: Option<String>,
) -> Result<Snapshot> {
    let (incident, git) = (&records.failure.incident, mirror.map(|(git, _)| git));
    let in_mirror = git.map(|git| resolve(records, git)).transpose()?;
    let timeline = records.failure.timeline(in_mirror.unwrap_or_default());
    let baseline = &timeline.baseline(incident);

    let (mut service, RelatedChanges { mut called, mut config, mut cut_short, .. }) =
        (records.service.clone(), related.clone());
    if let Some(git) = git {
        let layout = layout(records, related, baseline.failing.sha, git)?;
        service = service.map(|service| records.folder_search.placed(service, &layout));
        for root in called.iter_mut().flat_map(|it| &mut it.root) {
            *root = layout.spelling(root).unwrap_or(root).to_owned();
        }
    }
    let settings =
        config.iter().flat_map(|it| it.changes.iter().rev()).flat_map(|it| &it.clues.settings);
    let variables = settings.map(SettingChange::name).filter(|name| name.contains('_'));
    let keys = Vec::from_iter(
        records.other_changes.changes.iter().rev().flat_map(OtherChange::keys).chain(variables),
    );
    let gathered = records.repo.as_ref().map(|repo| {
        let (deploys, delivered) = (&timeline.deploys, &records.delivered);
        let request = Request {
            repo: &repo.name,
            incident,
            service: service.as_ref(),
            deploys,
            keys: &keys,
            baseline,
            delivered,
        };
        match mirror {
            Some(mirror) => {
                from_mirror(&request, mirror, fault).map(|it| (it.code, it.crash_names))
            }
            None => Ok((from_payloads(&request, fault), Default::default())),
        }
    });
    let ((mut code, crash_names), Timeline { release, deploys }) =
        (gathered.transpose()?.unzip(), timeline);
    keep_telling_fields(&mut called, incident.symptom(), &crash_names.unwrap_or_default());
    if let Some(code) = &mut code {
        list_once(code, &mut config, service.as_ref().and_then(|it| it.root.as_deref()));
    }

    cut_short
        .extend(service.iter().filter(|_| records.other_changes.is_cut).map(|it| it.name.clone()));
    let mut snapshot = Snapshot {
        format: FORMAT,
        incident: incident.clone(),
        service,
        release,
        deploys,
        code,
        other_changes: records.other_changes.changes.clone(),
        cut_short,
        sources: records.sources.clone(),
        earlier_causes: Vec::new(),
        called,
        config,
        failing_too: records.related.failing_too.clone(),
        nearby_deploys: records.nearby.clone(),
        aftermath: Aftermath::default(),
    };
    // Earlier causes come first, as they bear on who the suspect is.
    snapshot.earlier_causes = records.earlier.bearing_on(&snapshot, git)?;
    records.outcome.add_to(&mut snapshot, git)?;
    Ok(snapshot)
}

/// Manifests may lie beside the code. A change to them alone is configuration, which their own deploys
/// apply. One that also has code is listed with that, if the running release has it.
fn list_once(code: &mut Code, config: &mut [ConfigFolder], root: Option<&str>) {
    for folder in config.iter_mut().filter(|folder| folder.repo.is(&code.repo)) {
        // Where the folder is the code's too, its settings may be built into the image.
        let is_apart = |manifests: &&str| {
            root.is_none_or(|root| root != *manifests && path_inside(root, manifests).is_none())
        };
        if let Some(manifests) =
            folder.folder.as_deref().filter(is_apart).filter(|_| !folder.deploys.is_empty())
        {
            let is_manifest = |path: &String| {
                path_inside(path, manifests).is_some()
                    && (path.ends_with(".yaml") || path.ends_with(".yml"))
            };
            code.changes.retain(|own| {
                !own.files.as_ref().is_some_and(|it| !it.is_empty() && it.iter().all(is_manifest))
            });
        }
        folder.changes.retain(|it| !code.changes.iter().any(|own| own.in_tip && own.sha == it.sha));
        code.changes.retain(|own| folder.changes.iter().all(|it| it.sha != own.sha));
    }
}

fn resolve(Records { failure, .. }: &Records, git: &Repository) -> Result<InMirror> {
    let rollout = failure.rollout().filter(|&sha| git.has_all([sha])).map(|sha| git.commit(sha));
    let rollout_committed_at = rollout.transpose()?.map(|commit| commit.committed_at);
    Ok(InMirror { release: failure.readings.find_in(git)?, rollout_committed_at })
}

/// That of the failing commit, else of the default branch. Empty if no folder is sought.
fn layout(
    records: &Records,
    related: &RelatedChanges,
    failing: Option<&CommitSha>,
    git: &Repository,
) -> Result<Layout> {
    if records.folder_search.names.is_empty() && related.called.iter().all(|it| it.root.is_none()) {
        return Ok(Layout::default());
    }
    let tip = git.present(failing)?.pop_first().or(git.default_branch().cloned());
    tip.map_or(Ok(Layout::default()), |tip| layout_at(git, &tip))
}
