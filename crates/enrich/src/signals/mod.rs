//! Compares each change with what the symptom located. A module is one signal, but for
//! `targets`, which chooses the edits that matter.

mod bumps;
mod cosmetic;
mod drops;
mod edit_sorts;
mod flow;
mod line_names;
mod names;
mod removed_fields;
mod settings;
mod stack;
mod targets;
mod topic;
mod words;

use changegraph_domain::snapshot::{CodeChange, Incident};
use changegraph_git::{Repository, Result};
use changegraph_symbols::Flow;
pub(crate) use drops::Drops;
pub(crate) use names::names_in;
pub(crate) use settings::Settings;
pub(crate) use words::in_title_and_paths;

use crate::Request;
use crate::facts::{ChangeFacts, Contents};
use crate::symptom::{Located, Terms};

/// It is shown the changes that the failing commit has, newest first.
pub(crate) trait Signal {
    /// Works out on all cores what [`Self::examine`] is about to ask for, where that is slow.
    fn prefetch(&self, _changes: &[&ChangeFacts<'_>], _contents: &Contents) -> Result<()> {
        Ok(())
    }

    /// Records in `change` what the scorer needs to know.
    fn examine(
        &mut self,
        facts: &ChangeFacts<'_>,
        change: &mut CodeChange,
        contents: &mut Contents,
    ) -> Result<()>;

    /// Whether it is also shown the changes that the last known good has, to find latent suspects.
    fn examines_old_changes(&self) -> bool {
        false
    }
}

/// They run in this order, so each can read what those before it recorded.
pub(crate) fn of_stack<'a>(
    request: &Request<'a>,
    located: &'a Located<'a>,
) -> Vec<Box<dyn Signal + 'a>> {
    vec![
        Box::new(stack::StackEdits::new(located)),
        Box::new(bumps::Bumps(located)),
        Box::new(cosmetic::Cosmetic),
        Box::new(line_names::LineNames(located)),
        Box::new(names::Names::new(located.symptom, located.root)),
        Box::new(Drops(located.symptom)),
        Box::new(Settings::new(request.incident, located.root)),
        Box::new(topic::Topic { cause: located.symptom.outside_cause(), root: located.root }),
    ]
}

/// These read every diff, so they run only where the stack leaves the question open.
pub(crate) fn of_symptom<'a>(
    request: &Request<'a>,
    (located, flow): (&'a Located<'a>, Option<&'a Flow>),
    git: &Repository,
    new_changes: &[&CodeChange],
) -> Result<Vec<Box<dyn Signal + 'a>>> {
    let mut signals: Vec<Box<dyn Signal>> = Vec::new();
    if let Some(flow) = flow {
        signals.push(Box::new(flow::FlowEdits::new(located, flow)));
    }
    signals.push(Box::new(edit_sorts::EditSorts::new(located.symptom, flow)));
    signals.extend(words(request.terms(), located.root, git, new_changes)?);
    Ok(signals)
}

/// For a called service, whose code is on no stack of the caller's.
pub(crate) fn of_called<'a>(
    incident: &'a Incident,
    (terms, root): (Terms, Option<&'a str>),
    git: &Repository,
    changes: &[&CodeChange],
) -> Result<Vec<Box<dyn Signal + 'a>>> {
    let symptom = incident.symptom();
    let mut signals: Vec<Box<dyn Signal>> = vec![
        Box::new(names::Names::new(symptom, root)),
        Box::new(removed_fields::RemovedFields { root }),
        Box::new(Drops(symptom)),
        Box::new(topic::Topic { cause: symptom.outside_cause(), root }),
        Box::new(edit_sorts::EditSorts::new(symptom, None)),
    ];
    signals.extend(words(terms, root, git, changes)?);
    Ok(signals)
}

fn words<'a>(
    terms: Terms,
    root: Option<&'a str>,
    git: &Repository,
    changes: &[&CodeChange],
) -> Result<Option<Box<dyn Signal + 'a>>> {
    if terms.is_empty() {
        return Ok(None);
    }
    let bodies = git.bodies(changes.iter().flat_map(|it| &it.commits).map(|it| &it.sha))?;
    Ok(Some(Box::new(words::Words { terms, root, bodies })))
}
