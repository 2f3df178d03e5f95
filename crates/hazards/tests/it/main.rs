//! Each hazard, on small projects held in memory.

mod dependencies;
mod limits;
mod migrations;
mod variables;

use changegraph_hazards::{Change, EditedSymbol, Side, find};

/// A path with its text before and after. An empty text is an absent file.
type File<'a> = (&'a str, &'a str, &'a str);

struct Project<'a> {
    files: &'a [File<'a>],
    changed: Vec<&'a str>,
}

impl Project<'_> {
    fn sources(&self) -> impl Iterator<Item = &str> {
        let extensions = [".py", ".ts", ".rb", ".go", ".java", ".rs"];
        let paths = self.files.iter().map(|file| file.0);
        paths.filter(move |path| extensions.iter().any(|it| path.ends_with(it)))
    }
}

impl Change for Project<'_> {
    fn changed_paths(&self) -> &[&str] {
        &self.changed
    }

    fn paths(&self) -> Vec<&str> {
        self.files.iter().filter(|file| !file.2.is_empty()).map(|file| file.0).collect()
    }

    fn text(&self, side: Side, path: &str) -> Option<String> {
        let &(_, before, after) = self.files.iter().find(|file| file.0 == path)?;
        let text = if side == Side::Before { before } else { after };
        (!text.is_empty()).then(|| text.to_owned())
    }

    fn sources_with(&self, side: Side, word: &str) -> Vec<&str> {
        let has_word = |path: &&str| self.text(side, path).is_some_and(|it| it.contains(word));
        self.sources().filter(has_word).collect()
    }

    fn changed_environment_readers(&self) -> Vec<&str> {
        self.sources().filter(|path| self.changed.contains(path)).collect()
    }

    fn edited_symbols(&self, _: &[&str]) -> Vec<EditedSymbol<'_>> {
        Vec::new()
    }
}

/// Each hazard as its line and the first clause of its reason, after a `!` if it is destructive.
fn hazards(files: &[File<'_>]) -> Vec<String> {
    let changed = files.iter().filter(|file| file.1 != file.2).map(|file| file.0).collect();
    let found = find(&Project { files, changed }).into_iter().map(|hazard| {
        let clause = hazard.reason.split(", ").flat_map(|it| it.split(". ")).next();
        let mark = if hazard.destructive { "!" } else { "" };
        format!("{mark}{} {}", hazard.line, clause.unwrap_or_default().trim_end_matches('.'))
    });
    found.collect()
}
