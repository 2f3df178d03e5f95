//! The column, the constraint or the table that a database's error is about.

use super::Symptom;

/// What databases say before such a name, the most exact first. An error about a column names its table too.
const LEADS: [&[&str]; 3] = [&["column", "ORA-00904"], &["constraint"], &["relation", "table"]];
/// What may stand between that and the name.
const FILLERS: [&str; 3] = ["name", "named", "failed:"];
const QUOTES: [char; 5] = ['"', '\'', '`', '“', '”'];

impl<'a> Symptom<'a> {
    /// Without its qualifiers: `nickname`, of `column users.nickname does not exist`.
    pub fn schema_name(self) -> Option<&'a str> {
        LEADS.iter().find_map(|leads| self.texts().find_map(|text| name_after(leads, text)))
    }

    /// The same, if the error says that there is no such thing.
    pub fn missing_schema_name(self) -> Option<&'a str> {
        let absences = ["not exist", "n't exist", "no such", "has no", "unknown", "invalid"];
        self.schema_name().filter(|_| self.says_any(&absences))
    }
}

fn name_after<'a>(leads: &[&str], text: &'a str) -> Option<&'a str> {
    let words = Vec::from_iter(text.split_whitespace());
    words.iter().enumerate().find_map(|(at, word)| {
        leads.iter().find(|lead| lead.eq_ignore_ascii_case(word.trim_end_matches(':')))?;
        let has_filler = FILLERS.contains(words.get(at + 1)?);
        let name = words.get(at + 1 + usize::from(has_filler))?.trim_end_matches(['.', ',', ':']);
        // In "the table sorts wrongly" the next word is no name.
        let is_name = has_filler
            || word.ends_with(':')
            || name.starts_with(QUOTES)
            || name.contains(['_', '.']);
        let name = name.rsplit('.').next()?.trim_matches(QUOTES);
        (is_name && name.starts_with(char::is_alphabetic)).then_some(name)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Failure;

    #[test]
    fn each_database_names_what_it_lacks() {
        for (message, name) in [
            (r#"column "tier" of relation "users" does not exist"#, Some("tier")),
            ("column users.tier does not exist", Some("tier")),
            ("table users has no column named tier", Some("tier")),
            ("no such column: tier", Some("tier")),
            ("Unknown column 'u.tier' in 'field list'", Some("tier")),
            ("Invalid column name 'tier'.", Some("tier")),
            (r#"ORA-00904: "U"."TIER": invalid identifier"#, Some("TIER")),
            ("NOT NULL constraint failed: users.tier", Some("tier")),
            ("Table 'shop.users' doesn't exist", Some("users")),
            ("The table sorts wrongly by that column", None),
            ("Unexpected token at line 3, column: 7", None),
        ] {
            assert_eq!(Symptom::new(message, &Failure::default()).schema_name(), name, "{message}");
        }
    }
}
