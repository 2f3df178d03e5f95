//! The packages and submodules on the stack whose version a change moved.

use changegraph_domain::snapshot::{CodeChange, Location, PackageBump};
use changegraph_git::Result;
use changegraph_lockfiles::{bumps, is_lockfile};

use super::Signal;
use crate::facts::{ChangeFacts, Contents, NetChange};
use crate::symptom::Located;

const MAX_LOCKFILE_BYTES: u64 = 32 << 20;

pub(super) struct Bumps<'a>(pub(super) &'a Located<'a>);

impl Signal for Bumps<'_> {
    fn examine(
        &mut self,
        facts: &ChangeFacts<'_>,
        change: &mut CodeChange,
        contents: &mut Contents,
    ) -> Result<()> {
        for file in facts.net.iter().filter(|file| self.is_our_lockfile(file.path)) {
            change.bumps.extend(self.in_lockfile(file, contents)?);
        }
        change.bumps.extend(facts.net.iter().filter_map(|file| self.of_submodule(file)));
        Ok(())
    }

    fn examines_old_changes(&self) -> bool {
        true
    }
}

impl Bumps<'_> {
    /// It must be in the service's folder or above it.
    fn is_our_lockfile(&self, path: &str) -> bool {
        let applies = |(root, (folder, _)): (&str, (&str, _))| {
            root.split('/').zip(folder.split('/')).all(|(ours, theirs)| ours == theirs)
        };
        !self.0.packages.is_empty()
            && is_lockfile(path)
            && self.0.root.zip(path.rsplit_once('/')).is_none_or(applies)
    }

    /// A lockfile that cannot be read gives none.
    fn in_lockfile(
        &self,
        file: &NetChange<'_>,
        contents: &mut Contents,
    ) -> Result<Vec<PackageBump>> {
        let all = contents.cached((file.path, file.before, file.after), |contents| {
            let read = |blob| contents.git.blob_if_cloned(blob, MAX_LOCKFILE_BYTES);
            let [before, after] = [file.before, file.after].map(|blob| blob.map(read).transpose());
            Ok(match (before?, after?) {
                (Some(None), _) | (_, Some(None)) => Vec::new(),
                (before, after) => {
                    bumps(file.path, before.flatten().as_deref(), after.flatten().as_deref())
                        .unwrap_or_default()
                }
            })
        })?;
        let on_stack = all.iter().filter_map(|bump| {
            Some(PackageBump {
                on_stack: self.name_on_stack(&bump.package)?.to_owned(),
                package: bump.package.clone(),
                lockfile: file.path.to_owned(),
                from: bump.from.clone(),
                to: bump.to.clone(),
            })
        });
        Ok(on_stack.collect())
    }

    /// A submodule is on the stack by its path, or as a package that was installed from it.
    fn of_submodule(&self, file: &NetChange<'_>) -> Option<PackageBump> {
        if file.submodule == [None, None] {
            return None;
        }
        let by_path = Location::Library { package: file.path.to_owned() };
        let on_stack = match self.0.frames.iter().any(|frame| frame.location == by_path) {
            true => file.path,
            false => self.name_on_stack(file.path.rsplit('/').next()?)?,
        };
        let [from, to] =
            file.submodule.map(|sha| Vec::from_iter(sha.map(|sha| sha.short().to_owned())));
        let (package, lockfile) = (file.path.to_owned(), file.path.to_owned());
        Some(PackageBump { on_stack: on_stack.to_owned(), package, lockfile, from, to })
    }

    fn name_on_stack(&self, package: &str) -> Option<&str> {
        Some(self.0.packages.iter().find(|installed| installed.is(package))?.name())
    }
}
