//! A change's migration takes away the column or the table that the failure misses.

use changegraph_domain::Symptom;
use changegraph_domain::paths::is_migration;
use changegraph_domain::snapshot::{CodeChange, Mention};
use changegraph_git::Result;
use changegraph_hazards::drops;

use super::Signal;
use crate::facts::{ChangeFacts, Contents};

pub(crate) struct Drops<'a>(pub(crate) Symptom<'a>);

impl Signal for Drops<'_> {
    fn examine(
        &mut self,
        facts: &ChangeFacts<'_>,
        change: &mut CodeChange,
        contents: &mut Contents,
    ) -> Result<()> {
        let Some(name) = self.0.missing_schema_name() else { return Ok(()) };
        let is_script = |path: &str| is_migration(path) || path.ends_with(".sql");
        // A migration that was there before has already run.
        for file in facts.net.iter().filter(|file| file.before.is_none() && is_script(file.path)) {
            let source = contents.text(file.after)?.unwrap_or_default();
            if drops(file.path, &Vec::from_iter(source.text().all()).join("\n"), name) {
                change.clues.drops =
                    Some(Mention { word: name.to_owned(), path: file.path.to_owned() });
            }
        }
        Ok(())
    }
}
