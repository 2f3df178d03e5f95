//! Who owns the files of a change, by CODEOWNERS.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use changegraph_domain::snapshot::CodeChange;
use changegraph_git::Result;
use codeowners_rs::RuleSet;

use crate::facts::Contents;

/// In the order in which GitHub looks.
const PLACES: [&str; 3] = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];
const MAX_OWNERS: usize = 5;
const BYTES_PER_RULE: usize = 1000;

pub(crate) struct Owners {
    set: RuleSet,
    rules: usize,
}

impl Owners {
    /// Lines that do not parse are passed over, as GitHub does.
    pub(crate) fn read(contents: &mut Contents) -> Result<Arc<Self>> {
        let blob = PLACES.iter().find_map(|path| contents.at_tip(path));
        let weigh = |owners: &Self| owners.rules * BYTES_PER_RULE;
        contents.git.cache().clone().get_weighing(&blob, weigh, || {
            let file = contents.text(blob.as_ref())?.unwrap_or_default();
            let lines = file.text().all().map(codeowners_rs::parse);
            let rules = lines.filter(|line| line.errors.is_empty()).flat_map(|line| line.rules);
            let rules = Vec::from_iter(rules.map(Into::into));
            Ok(Self { rules: rules.len(), set: RuleSet::new(rules) })
        })
    }

    pub(crate) fn of(&self, change: &CodeChange) -> Vec<String> {
        let mut paths = Vec::from_iter(change.stack_files.iter().map(|file| &file.path));
        if paths.is_empty() {
            paths.extend(change.files.iter().flatten());
        }
        self.of_files(paths.into_iter().map(String::as_str))
    }

    /// Those with the most files come first.
    pub(crate) fn of_files<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Vec<String> {
        let mut files_owned: BTreeMap<&str, usize> = BTreeMap::new();
        for owner in paths.into_iter().filter_map(|path| self.set.owners(path)).flatten() {
            *files_owned.entry(&owner.value).or_default() += 1;
        }
        let mut owners = Vec::from_iter(files_owned);
        owners.sort_by_key(|&(_, files)| Reverse(files));
        owners.into_iter().take(MAX_OWNERS).map(|(owner, _)| owner.to_owned()).collect()
    }
}
