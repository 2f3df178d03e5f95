//! The statements of SQL, in a file of their own or in a program's strings.

use super::{Action, Found, Lock, Operation, until_closed};
use crate::pattern::regex;

/// Words that say nothing of what a statement is on.
const FILLERS: [&str; 6] = ["if", "not", "exists", "only", "table", "column"];
/// What `ADD`, `DROP` and `RENAME` may be about, other than a column.
const NOT_COLUMNS: [&str; 11] = [
    "constraint",
    "index",
    "key",
    "primary",
    "foreign",
    "unique",
    "check",
    "projection",
    "default",
    "fulltext",
    "partition",
];
/// What may follow `ALTER COLUMN` and its name, other than a type.
const KEEPS_TYPE: [&str; 7] = ["", "set", "drop", "add", "reset", "restart", "comment"];
/// A default or a type that has to be worked out for each row.
const PER_ROW: [&str; 7] = [
    "serial",
    "bigserial",
    "stored",
    "gen_random_uuid",
    "uuid_generate_v4",
    "random",
    "clock_timestamp",
];

pub(super) fn operations(code: &str) -> Vec<Found> {
    let opening = regex!(
        r#"(?im)(?:^|[;"'`()>]|\bthen|\bbegin|\belse|\bnull|sql:)\s*(alter\s+table|drop\s+(?:table|schema|database)|"#,
        r"truncate|delete\s+from|rename\s+table|lock\s+table|vacuum\s+full|reindex|",
        r"create\s+(?:\w+\s+){0,2}?(?:table|index|view))\s",
    );
    let starts = Vec::from_iter(opening.captures_iter(code).filter_map(|found| found.get(1)));
    let mut found = Vec::new();
    for (index, start) in starts.iter().enumerate() {
        let limit = starts.get(index + 1).map_or(code.len(), |next| next.start());
        let rest = &code[start.end()..limit];
        let rest = &rest[..until_closed(rest).min(rest.find(';').unwrap_or(rest.len()))];
        let verb = start.as_str().to_ascii_lowercase();
        // `Truncate long titles` is a sentence, and `TRUNCATE ON` a privilege or a trigger's event.
        let is_sentence = regex!("^(?:Truncate|Delete from)$").is_match(start.as_str());
        if is_sentence || (verb == "truncate" && Words::of(rest).name(0).eq_ignore_ascii_case("on"))
        {
            continue;
        }
        let operations = match verb.starts_with("alter") {
            true => alterations(rest, start.end()),
            false => statement(&verb, rest).into_iter().map(|it| (start.start(), it)).collect(),
        };
        // SQL Server has the condition in front.
        let since = index.checked_sub(1).map_or(0, |previous| starts[previous].end());
        let is_conditional = regex!(r"(?i)\bif\b[^;]*(?:null|\))\s*(?:begin\s*)?$")
            .is_match(&code[since..start.start()]);
        let in_context = |(at, it): Found| {
            let is_guarded = it.is_guarded || is_conditional;
            (at, Operation { schema: schema_of(&it.table, rest), is_guarded, ..it })
        };
        found.extend(operations.into_iter().map(in_context));
    }
    let copy = regex!(r"(?i)\b(?:into\s[^;]*?|as\s+)select\s[^;]*?\bfrom\s+([^\s;)]+)");
    let copied = copy.captures_iter(code).filter_map(|it| it.get(1));
    let copy_of = |table: &str| Operation::new(Action::Copy, Words::of(table).name(0), None);
    found.extend(copied.map(|table| (table.start(), copy_of(table.as_str()))));
    found
}

/// The schema with which a statement names a table, unless that is the default one.
fn schema_of(table: &str, statement: &str) -> Option<String> {
    let mut qualified = regex!(r#"(\w+)["`\]\\]*\.["`\[\\]*(\w+)"#).captures_iter(statement);
    let schema = qualified.next().filter(|it| it[2] == *table)?[1].to_ascii_lowercase();
    (!["public", "dbo", "main"].contains(&schema.as_str())).then_some(schema)
}

/// SQL Server renames by a stored procedure. Its arguments are strings, which only `text` still has.
pub(super) fn stored_renames(text: &str, code: &str) -> impl Iterator<Item = Found> {
    let call = regex!(
        r"(?i)\bsp_rename\s+(?:@\w+\s*=\s*)?N?'([^']+)'\s*,\s*(?:@\w+\s*=\s*)?N?'([^']+)'",
        r"(?:\s*,\s*(?:@\w+\s*=\s*)?N?'(\w+)')?",
    );
    call.captures_iter(text).filter_map(move |found| {
        let start = found.get(0)?.start();
        let is_blanked = code.get(start..)?.starts_with(' ');
        (!is_blanked).then_some(())?;
        let mut names = found[1].rsplit('.').map(|name| name.trim_matches(['[', ']']));
        let (last, action) = (names.next()?, Action::Rename { to: found[2].to_owned() });
        let operation = match found.get(3).map(|it| it.as_str().to_ascii_lowercase()).as_deref() {
            Some("column") => Operation::new(action, names.next().unwrap_or_default(), Some(last)),
            // A constraint is an object too.
            None | Some("object") if !regex!("(?i)^(?:pk|fk|df|uq|ck|ix)_").is_match(last) => {
                Operation::new(action, last, None)
            }
            _ => return None,
        };
        Some((start, operation))
    })
}

/// For SQLite, Prisma drops a column by copying the table without it. Only its comment tells.
pub(super) fn columns_lost_in_copy(text: &str) -> Vec<Found> {
    if !text.contains("-- RedefineTables") {
        return Vec::new();
    }
    let warning = regex!(r"about to drop the column `(\w+)` on the `(\w+)` table");
    let dropped = warning.captures_iter(text).filter_map(|it| {
        Some((it.get(0)?.start(), Operation::new(Action::Drop, &it[2], Some(&it[1]))))
    });
    dropped.collect()
}

fn statement(verb: &str, rest: &str) -> Vec<Operation> {
    let words = Words::of(rest);
    let is_guarded = words.has_pair("if", "exists");
    let on = |action, table: &str| Operation { is_guarded, ..Operation::new(action, table, None) };
    let each_table = |action: Action| {
        clauses(rest).map(move |(_, it)| on(action.clone(), Words::of(it).name(0)))
    };
    match verb.split_whitespace().next().unwrap_or_default() {
        "create" if verb.ends_with("index") => {
            let is_online = words.has("concurrently") || words.has("online");
            Vec::from_iter(
                words
                    .after("on")
                    .filter(|_| !is_online)
                    .map(|it| on(Action::Lock(Lock::Index), it)),
            )
        }
        "create" => vec![on(Action::Create, words.name(0))],
        "drop" if verb.ends_with("table") => {
            // In a program, a comma may also end the string.
            each_table(Action::Drop).take(1 + tables_after_first(rest)).collect()
        }
        "drop" => vec![on(Action::Drop, &format!("{}.*", words.name(0)))],
        "reindex" if words.has("concurrently") => Vec::new(),
        "reindex" => {
            vec![on(Action::Lock(Lock::Index), if words.has("table") { words.name(0) } else { "" })]
        }
        "truncate" => vec![on(Action::DeleteRows, words.name(0))],
        "delete" if words.has("where") || words.has("using") || rest.contains('+') => Vec::new(),
        "delete" => vec![on(Action::DeleteRows, words.name(0))],
        "rename" => {
            let to = words.after("to").unwrap_or_default().to_owned();
            vec![on(Action::Rename { to }, words.name(0))]
        }
        _ => vec![on(Action::Lock(Lock::Explicit), words.name(0))],
    }
}

fn tables_after_first(list: &str) -> usize {
    let is_name = |clause: &str| {
        clause.matches(['"', '`', '\'']).count().is_multiple_of(2) && !clause.contains(['=', ':'])
    };
    clauses(list).take_while(|(_, it)| is_name(it)).count().saturating_sub(1)
}

/// `rest` follows `ALTER TABLE`, and begins at the byte `offset`.
fn alterations(rest: &str, offset: usize) -> Vec<Found> {
    let table = Words::of(rest).name(0);
    let verb = regex!(r"(?i)(?:^|\s)(add|drop|rename|alter|modify|change)\s");
    let found = clauses(rest).flat_map(|(start, clause)| {
        // Only the first clause has the table's name before its verb.
        let verb = (verb.captures(clause).and_then(|it| it.get(1)))
            .filter(|it| start == 0 || clause[..it.start()].trim().is_empty());
        let found = verb.map(|verb| {
            let all = alteration(table, &verb.as_str().to_ascii_lowercase(), &clause[verb.end()..]);
            all.into_iter().map(move |it| (offset + start + verb.start(), it))
        });
        found.into_iter().flatten()
    });
    found.collect()
}

fn alteration(table: &str, verb: &str, rest: &str) -> Vec<Operation> {
    let words = Words::of(rest);
    let first = rest.split_whitespace().next().unwrap_or_default().to_ascii_lowercase();
    let is_column = !NOT_COLUMNS.contains(&first.split('(').next().unwrap_or_default());
    let column = |action| Operation::new(action, table, Some(words.name(0)));
    let whole = |action| Operation::new(action, table, None);
    let is_not_null = words.has_pair("not", "null");
    let rename = |to: &str| Action::Rename { to: to.to_owned() };
    let operation = match verb {
        "add" if is_column => {
            let lock = match PER_ROW.iter().any(|it| words.has(it)) {
                true => Some(Lock::Rewrite),
                false if words.has("unique") => Some(Lock::Index),
                false => (is_not_null && !words.has("default")).then_some(Lock::NotNull),
            };
            return [Action::Create]
                .into_iter()
                .chain(lock.map(Action::Lock))
                .map(column)
                .collect();
        }
        "add" if words.has_pair("not", "valid") || words.has_pair("using", "index") => None,
        "add" if first == "index" || first == "key" => Some(whole(Action::Lock(Lock::Index))),
        "add" if first == "projection" || first == "partition" => None,
        "add" => Some(whole(Action::Lock(Lock::Constraint))),
        _ if !is_column => None,
        "drop" => Some(column(Action::Drop)),
        "rename" if first == "to" || first == "as" => Some(whole(rename(words.name(1)))),
        "rename" => {
            words.after("to").map(|to| column(rename(to))).or(Some(whole(rename(words.name(0)))))
        }
        "change" if words.name(0) != words.name(1) => Some(column(rename(words.name(1)))),
        "alter" if words.has_pair("set", "not") => Some(column(Action::Lock(Lock::NotNull))),
        "alter" if words.has_pair("data", "type") => Some(column(Action::Lock(Lock::Type))),
        // SQL Server gives the new type with no keyword.
        "alter" if KEEPS_TYPE.iter().any(|it| words.name(1).eq_ignore_ascii_case(it)) => None,
        _ => Some(column(Action::Lock(Lock::Type))),
    };
    Vec::from_iter(operation)
}

/// The parts between commas that are outside brackets, each with its offset.
fn clauses(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let (mut depth, mut offset) = (0, 0);
    let is_boundary = move |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth == 0
    };
    text.split(is_boundary).map(move |clause| {
        offset += clause.len() + 1;
        (offset - clause.len() - 1, clause)
    })
}

/// Keywords and names, without their quotes and schemas.
struct Words<'a>(Vec<&'a str>);

impl<'a> Words<'a> {
    fn of(text: &'a str) -> Self {
        let words = text.split(|c: char| c.is_whitespace() || "(),".contains(c));
        let bare = words.filter_map(|word| word.rsplit('.').next());
        let bare = bare.map(|word| word.trim_matches(|c| "\"'`[]\\".contains(c)));
        Self(bare.filter(|word| !word.is_empty()).collect())
    }

    fn has(&self, keyword: &str) -> bool {
        self.0.iter().any(|word| word.eq_ignore_ascii_case(keyword))
    }

    fn has_pair(&self, first: &str, second: &str) -> bool {
        (self.0.windows(2))
            .any(|it| it[0].eq_ignore_ascii_case(first) && it[1].eq_ignore_ascii_case(second))
    }

    fn names(&self) -> impl Iterator<Item = &'a str> {
        let is_filler = |word: &str| FILLERS.iter().any(|it| it.eq_ignore_ascii_case(word));
        self.0.iter().copied().filter(move |word| !is_filler(word))
    }

    fn name(&self, index: usize) -> &'a str {
        self.names().nth(index).unwrap_or_default()
    }

    fn after(&self, keyword: &str) -> Option<&'a str> {
        self.names().skip_while(|word| !word.eq_ignore_ascii_case(keyword)).nth(1)
    }
}
