//! Whether a migration takes a column or a table away.

use changegraph_domain::keys::has_word;

const VERBS: [&str; 5] = ["drop", "remove", "rename", "delete", "newcolumnname"];
/// What a verb may take away with the column left in place.
const HARMLESS: [&str; 5] = ["index", "default", "null", "foreignkey", "trigger"];
/// Where the usual tools begin the way back, which drops whatever the way forward adds.
const WAYS_BACK: [&str; 9] = [
    "def downgrade",
    "def down",
    "exports.down",
    "async down",
    "function down",
    "down:",
    "void down",
    "goose down",
    "migrate:down",
];
/// Django puts a field's name two lines below `RemoveField(`.
const LINES_BELOW_VERB: usize = 3;

/// Whether the migration at `path` drops or renames the column or the table `name`.
pub fn drops(path: &str, text: &str, name: &str) -> bool {
    let is_way_back = |line: &str| WAYS_BACK.iter().any(|it| line.to_lowercase().contains(it));
    let is_comment = |line: &&str| ["--", "#", "//"].iter().any(|it| line.trim().starts_with(it));
    let forward = text.lines().take_while(|line| !is_way_back(line)).filter(|it| !is_comment(it));
    let code = Vec::from_iter(forward).join("\n");
    !path.ends_with("down.sql") && code.split(';').any(|statement| takes_away(statement, name))
}

fn takes_away(statement: &str, name: &str) -> bool {
    let mut lines_left = 0;
    statement.lines().any(|line| {
        let has_any = |words: &[&str]| words.iter().any(|word| has_word(line, word));
        lines_left = match (has_any(&VERBS), has_any(&["add", "create"])) {
            (true, _) if !has_any(&HARMLESS) || has_any(&["removecolumn", "dropcolumn"]) => {
                LINES_BELOW_VERB + 1
            }
            (false, false) => usize::saturating_sub(lines_left, 1),
            _ => 0,
        };
        // What a rename arrives at is still there.
        let old = [" TO ", " to ", "new_column_name", "new_name"]
            .iter()
            .fold(line, |rest, lead| rest.split(lead).next().unwrap_or(rest));
        let mut words = old.split(|c: char| !c.is_alphanumeric() && c != '_');
        // Django and Rails add `_id` to a reference's name.
        let is_it = |word: &str| {
            [name, name.trim_end_matches("_id")].iter().any(|it| it.eq_ignore_ascii_case(word))
        };
        lines_left > 0 && words.any(is_it)
    })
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
            assert_eq!(drops("migrations/0042.sql", text, "tier"), is_dropped, "{text}");
        }
        assert!(drops("db/migrate/1.rb", "remove_reference :users, :tier", "tier_id"));
        assert!(!drops("migrations/0042.down.sql", "ALTER TABLE users DROP tier;", "tier"));
    }
}
