//! The values that a change altered in configuration files.

use std::sync::Arc;

use changegraph_domain::paths::is_docs_or_tests;
use changegraph_domain::snapshot::{CodeChange, Incident, SettingChange};
use changegraph_domain::{Environment, path_inside};
use changegraph_git::{BlobId, Result};
use changegraph_hazards::{changed_settings, is_lowered, is_settings_file};
use changegraph_lockfiles::is_lockfile;

use super::Signal;
use crate::facts::{ChangeFacts, Contents, NetChange};

/// One edit to every service's values is common in a repository of configuration.
const MAX_FILES: usize = 500;
const MAX_SETTINGS: usize = 30;

pub(crate) struct Settings<'a> {
    environment: Environment,
    folder: Option<&'a str>,
    /// Every file of the folder is configuration, whatever its name.
    takes_all: bool,
}

impl<'a> Settings<'a> {
    pub(crate) fn new(incident: &Incident, root: Option<&'a str>) -> Self {
        let environment = incident.environment.clone().unwrap_or_else(Environment::production);
        Self { environment, folder: root, takes_all: false }
    }

    pub(crate) fn of_folder(incident: &Incident, folder: Option<&'a str>) -> Self {
        Self { takes_all: true, ..Self::new(incident, folder) }
    }

    fn files_of<'f>(&self, facts: &'f ChangeFacts<'_>) -> impl Iterator<Item = &'f NetChange<'f>> {
        facts.net.iter().filter(|file| self.applies(file.path)).take(MAX_FILES)
    }

    fn applies(&self, path: &str) -> bool {
        let inside = self.folder.and_then(|folder| path_inside(path, folder)).unwrap_or(path);
        (is_settings_file(path) || (self.takes_all && !is_lockfile(path)))
            && !is_docs_or_tests(path, self.folder)
            && self.environment.may_use(inside)
    }
}

fn changed_in(file: &NetChange<'_>, contents: &mut Contents) -> Result<Arc<Vec<SettingChange>>> {
    contents.cached((file.path, file.before, file.after), |contents| {
        let mut text = |blob: Option<&BlobId>| -> Result<String> {
            Ok(Vec::from_iter(contents.text(blob)?.unwrap_or_default().text().all()).join("\n"))
        };
        Ok(changed_settings(file.path, &text(file.before)?, &text(file.after)?))
    })
}

impl Signal for Settings<'_> {
    fn prefetch(&self, changes: &[&ChangeFacts<'_>], contents: &Contents) -> Result<()> {
        let files = Vec::from_iter(changes.iter().flat_map(|facts| self.files_of(facts)));
        contents.in_parallel(&files, |file, own| changed_in(file, own)).map(drop)
    }

    fn examine(
        &mut self,
        facts: &ChangeFacts<'_>,
        change: &mut CodeChange,
        contents: &mut Contents,
    ) -> Result<()> {
        let settings = &mut change.clues.settings;
        for file in self.files_of(facts) {
            settings.extend_from_slice(&changed_in(file, contents)?);
        }
        // What was there before is what the running service depends on.
        let is_lowered = |it: &SettingChange| is_lowered(it.before.as_ref()?, it.after.as_ref()?);
        settings.sort_by_key(|it| (it.before.is_none(), is_lowered(it) != Some(true)));
        settings.truncate(MAX_SETTINGS);
        Ok(())
    }
}
