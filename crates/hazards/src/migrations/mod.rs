//! What a migration does to the schema, and which of that is a hazard.

mod calls;
mod forward;
mod harmless;
mod sql;

use changegraph_domain::paths::{
    is_docs_or_tests, is_migration, is_versioned, without_description,
};

use self::harmless::{is_harmless, is_on_model_with_no_table};
use crate::hazard::is_newly_allowed;
use crate::pattern::regex;
use crate::{Change, Hazard, HazardKind, Side};

const SCRIPT_EXTENSIONS: [&str; 17] = [
    "json", "sql", "py", "rb", "js", "cjs", "mjs", "ts", "php", "cs", "go", "java", "kt", "exs",
    "xml", "yml", "yaml",
];
/// Words in the path of SQL that is not run against production's data.
const OTHER_SQL: [&str; 12] = [
    "seed",
    "seeds",
    "fixtures",
    "queries",
    "query",
    "example",
    "examples",
    "dump",
    "structure",
    "reset",
    "dev",
    "vendor",
];

#[derive(Debug, Clone, PartialEq, Eq)]
struct Operation {
    action: Action,
    /// Empty where the script computes it.
    table: String,
    /// `None` for the default one, and where the script does not say.
    schema: Option<String>,
    column: Option<String>,
    /// It has `IF EXISTS`, so the script does not expect the table to be there.
    is_guarded: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Action {
    Create,
    /// Its rows are written to another table.
    Copy,
    Drop,
    /// Django's `db_column` keeps the column's name, whatever its field is then called.
    KeepName,
    Rename {
        to: String,
    },
    DeleteRows,
    Lock(Lock),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Lock {
    Index,
    Type,
    NotNull,
    Constraint,
    Rewrite,
    Explicit,
}

/// An operation, and the byte at which it is written.
type Found = (usize, Operation);

/// Whether the migration at `path` drops or renames the column or the table `name`.
pub fn drops(path: &str, text: &str, name: &str) -> bool {
    // Django and Rails add `_id` to a reference's name.
    let is_it = |word: &String| {
        [name, name.trim_end_matches("_id")].iter().any(|it| it.eq_ignore_ascii_case(word))
    };
    operations(path, text).iter().any(|(_, it)| {
        matches!(it.action, Action::Drop | Action::Rename { .. })
            && is_it(it.column.as_ref().unwrap_or(&it.table))
    })
}

pub(crate) fn hazards(change: &dyn Change) -> Vec<Hazard> {
    let (mut earlier, mut later) = (Vec::new(), Vec::new());
    let mut scripts = Vec::from_iter(change.changed_paths().iter().filter(|it| is_script(it)));
    // `V10` runs after `V9`.
    let padded = |digits: &regex::Captures<'_>| format!("{:0>20}", &digits[0]);
    scripts.sort_by_cached_key(|path| regex!(r"\d+").replace_all(path, padded).into_owned());
    for &path in scripts {
        let after = change.text(Side::After, path).unwrap_or_default();
        let before = change
            .text(Side::Before, path)
            .or_else(|| before_move(change, path))
            .unwrap_or_default();
        earlier.extend(operations(path, &before).into_iter().map(|(_, it)| it));
        let is_allowed = is_newly_allowed(&before, &after);
        let mut operations = operations(path, &after);
        // Other SQL, such as a query or a nightly job, empties tables and remakes schemas on purpose.
        if !is_migration(path) && !is_versioned(path) {
            let resets_schema = |it: &Operation| it.is_guarded && it.table.ends_with('*');
            operations.retain(|(_, it)| it.action != Action::DeleteRows && !resets_schema(it));
        }
        later.extend(operations.into_iter().map(|it| (path, is_allowed, it)));
    }
    // What a moved, squashed or edited migration did before has already run.
    later.retain(|(.., (_, operation))| {
        earlier.iter().position(|it| it == operation).map(|at| earlier.swap_remove(at)).is_none()
    });
    let all = Vec::from_iter(later.iter().map(|(.., (_, operation))| operation));
    let hazards =
        later.iter().enumerate().filter_map(|(at, (path, is_allowed, (line, operation)))| {
            let (kind, reason) = operation.danger().filter(|_| {
                !is_harmless(change, &all, at)
                    && !is_on_model_with_no_table(change, path, operation)
            })?;
            let destructive = kind == HazardKind::DestructiveMigration && !is_allowed;
            Some(Hazard { destructive, ..Hazard::new(kind, path, *line, reason) })
        });
    hazards.collect()
}

/// The text of a script that came from a folder of another kind, such as an archive.
fn before_move(change: &dyn Change, path: &str) -> Option<String> {
    let name = &path[path.rfind('/')?..];
    let mut sources =
        change.changed_paths().iter().filter(|it| it.ends_with(name) && !is_script(it));
    sources.find_map(|it| {
        change.text(Side::Before, it).filter(|_| change.text(Side::After, it).is_none())
    })
}

fn is_script(path: &str) -> bool {
    let path = &without_description(path);
    let lower = path.to_ascii_lowercase();
    let Some((stem, extension)) = lower.rsplit_once('.') else { return false };
    let mut words = stem.split(['/', '.', '_', '-']);
    let is_script = match extension {
        _ if is_migration(path) => true,
        "sql" => !words.any(|word| OTHER_SQL.contains(&word)),
        "xml" | "yml" | "yaml" | "json" if stem.contains("liquibase/") => true,
        _ => {
            stem.ends_with("/migrations")
                || stem.split('/').rev().skip(1).any(|it| it == "migration")
        }
    };
    // Entity Framework keeps a copy of the whole model beside each migration.
    is_script
        && SCRIPT_EXTENSIONS.contains(&extension)
        && !stem.ends_with(".designer")
        && !is_docs_or_tests(path, None)
}

/// Those on the way forward, each with its line, in order.
fn operations(path: &str, text: &str) -> Vec<(u32, Operation)> {
    let code = forward::code(path, text);
    if code.is_empty() {
        return Vec::new();
    }
    let mut found = sql::operations(&code);
    if !path.ends_with(".sql") {
        found.extend(calls::operations(&code));
    }
    for (offset, block) in forward::reverted_blocks(&forward::without_comments(text)) {
        let created =
            calls::operations(block).into_iter().filter(|(_, it)| it.action == Action::Create);
        found.extend(
            created.map(|(at, it)| (offset + at, Operation { action: Action::Drop, ..it })),
        );
    }
    found.extend(sql::stored_renames(text, &code));
    found.extend(sql::columns_lost_in_copy(text));
    found.sort_by_key(|(offset, _)| *offset);
    let (mut read, mut line) = (0, 1);
    let with_line = |(offset, operation): Found| {
        line += code[std::mem::replace(&mut read, offset)..offset].matches('\n').count() as u32;
        (line, operation)
    };
    found.into_iter().map(with_line).collect()
}

impl Operation {
    fn new(action: Action, table: &str, column: Option<&str>) -> Self {
        Self {
            action,
            table: table.to_owned(),
            schema: None,
            column: column.map(str::to_owned),
            is_guarded: false,
        }
    }

    fn is_on(&self, table: &str, column: Option<&String>) -> bool {
        !table.is_empty()
            && self.table.eq_ignore_ascii_case(table)
            && self.column.as_ref() == column
    }

    fn is_renamed_to(&self, table: &str, column: Option<&String>) -> bool {
        let Action::Rename { to } = &self.action else { return false };
        match column {
            Some(column) => self.column.is_some() && self.table == table && to == column,
            None => self.column.is_none() && to.eq_ignore_ascii_case(table),
        }
    }

    fn danger(&self) -> Option<(HazardKind, String)> {
        let table = if self.table.is_empty() { "a table" } else { &self.table };
        let subject = match (self.table.as_str(), self.column.as_deref()) {
            ("", None) => table.to_owned(),
            (_, None) => format!("the table {table}"),
            (_, Some("")) => format!("a column of {table}"),
            ("", Some(column)) => format!("the column {column}"),
            (_, Some(column)) => format!("the column {table}.{column}"),
        };
        let reason = match &self.action {
            Action::Create | Action::Copy | Action::KeepName => return None,
            // It is one of SQL Server's temporary tables.
            _ if table.starts_with('#') => return None,
            Action::Drop => format!("Drops {subject}, with its data."),
            Action::DeleteRows => format!("Deletes every row of {subject}."),
            Action::Rename { .. } => {
                format!("Renames {subject}. Code that is still running uses the old name.")
            }
            Action::Lock(lock) => {
                return Some((HazardKind::LockingMigration, lock.reason(&subject)));
            }
        };
        Some((HazardKind::DestructiveMigration, reason))
    }
}

impl Lock {
    fn reason(self, subject: &str) -> String {
        match self {
            Self::Index => {
                format!("Builds an index on {subject}, which can block writes until it is done.")
            }
            Self::Type => {
                format!("Changes the type of {subject}, which can lock and rewrite the table.")
            }
            Self::NotNull => {
                format!("Makes {subject} NOT NULL, which locks the table to check every row.")
            }
            Self::Constraint => {
                format!("Adds a constraint to {subject}, which locks it to check every row.")
            }
            Self::Rewrite => format!("Rewrites every row for {subject}, under a lock."),
            Self::Explicit => format!("Locks {subject}."),
        }
    }
}

/// The length of `text` up to the bracket that closes one opened before it.
fn until_closed(text: &str) -> usize {
    let mut depth = 0;
    let closes = |c: char| {
        depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
        depth < 0
    };
    text.find(closes).unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tool_is_read_in_its_forward_direction() {
        for (text, is_dropped) in [
            ("ALTER TABLE users DROP COLUMN tier;", true),
            ("ALTER TABLE users\n  RENAME COLUMN \"tier\" TO plan;", true),
            ("migrations.RemoveField(\n    model_name='user',\n    name='tier',\n),", true),
            ("def change\n  remove_column :users, :tier, :string, null: false\nend", true),
            (
                "def upgrade():\n    op.drop_column('users', 'tier')\ndef downgrade():\n    pass",
                true,
            ),
            (
                "def upgrade():\n    op.add_column('tier')\ndef downgrade():\n    op.drop_column('tier')",
                false,
            ),
            ("op.alter_column('users', 'tier', new_column_name='plan')", true),
            ("op.alter_column('users', 'plan', new_column_name='tier')", false),
            ("ALTER TABLE users RENAME COLUMN plan TO tier;", false),
            ("ALTER TABLE users DROP COLUMN plan;\nALTER TABLE users ADD tier text;", false),
            ("ALTER TABLE users ALTER tier DROP NOT NULL;", false),
            ("-- We will drop tier later.\nCREATE INDEX ON users (tier);", false),
        ] {
            assert_eq!(drops("migrations/0042", text, "tier"), is_dropped, "{text}");
        }
        assert!(drops("db/migrate/1.rb", "remove_reference :users, :tier", "tier_id"));
        assert!(!drops("migrations/0042.down.sql", "ALTER TABLE users DROP tier;", "tier"));
    }
}
