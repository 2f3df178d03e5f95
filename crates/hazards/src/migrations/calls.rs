//! The calls by which migration tools change a schema: those of Rails, Django, Alembic, Laravel,
//! Knex, Sequelize, TypeORM, Kysely, Ecto, Entity Framework and Liquibase.

use super::{Action, Found, Lock, Operation, until_closed};
use crate::pattern::regex;

/// Liquibase's YAML gives each argument a line.
const YAML_ARGUMENT_LINES: usize = 4;
/// Objects that stand for one table, so that a call on them does not name it.
const TABLE_OBJECTS: [&str; 7] = ["t", "table", "tbl", "batch_op", "batch", "blueprint", "builder"];
const TABLE_KEYS: [&str; 5] = ["modelname", "table", "tablename", "oldtablename", "basetablename"];
const NAME_KEYS: [&str; 4] = ["name", "columnname", "oldname", "oldcolumnname"];
const NEW_NAME_KEYS: [&str; 3] = ["newname", "newcolumnname", "newtablename"];

pub(super) fn operations(code: &str) -> Vec<Found> {
    let call = regex!(
        r"(?i)(?:(\w+|\))\s*(?:\.|->|::)\s*|<|- |\b)",
        r"((?:drop|remove|rename|delete|create|add|alter|change|modify|batch_alter|truncate|table|index|unique)\w*)",
        r"(?: (table|index|unique_index)|<[\w.?\[\]]+>)?[ (:\r\n]",
    );
    let mut table = "";
    let mut found = Vec::new();
    for captures in call.captures_iter(code) {
        let (Some(whole), Some(name)) = (captures.get(0), captures.get(2)) else { continue };
        let group = |index| captures.get(index).map_or("", |it| it.as_str());
        let verb = format!("{}{}", name.as_str(), group(3)).to_lowercase().replace('_', "");
        let is_guarded = verb.contains("ifexists");
        let verb = verb.replace("ifnotexists", "").replace("ifexists", "");
        // With a space after it, `drop table` is SQL. Ecto has a bracket.
        if !group(3).is_empty() && !whole.as_str().ends_with('(') {
            continue;
        }
        let arguments = Arguments::of(argument_text(whole.as_str(), &code[whole.end()..]));
        let line = code[..whole.start()].rsplit('\n').next().unwrap_or_default();
        let is_on_connection =
            group(1) == ")" && regex!(r"Schema::connection\([^)]*$").is_match(line);
        let receiver = if is_on_connection { "Schema" } else { group(1) };
        let opens_table = ["createtable", "altertable", "changetable", "batchaltertable", "table"];
        if opens_table.contains(&verb.as_str()) || (receiver == "Schema" && verb == "create") {
            table = arguments.positional(0);
        }
        let is_ecto = ["remove", "modify"].contains(&verb.as_str()) && receiver.is_empty();
        let is_on_table = TABLE_OBJECTS.contains(&receiver) || receiver == ")" || is_ecto;
        let call = Call { verb: &verb, receiver, table: is_on_table.then_some(table), arguments };
        found.extend(
            call.operations().into_iter().map(|it| (name.start(), Operation { is_guarded, ..it })),
        );
    }
    found.extend(deletions_of_all_rows(code));
    found
}

/// The chains of calls that delete with no condition: Django's, Knex's, Laravel's and Sequelize's.
fn deletions_of_all_rows(code: &str) -> impl Iterator<Item = Found> {
    let chain = regex!(
        r#"(\w+)(?:["']\))?\.objects\.all\(\)\.delete\(\)"#,
        r#"|\b(?:knex|table)\(["'](\w+)["']\)\s*(?:\.|->)del(?:ete)?\(\) *;"#,
        r#"|\bbulkDelete\(["'](\w+)["'](?:\)|, *(?:null|\{\}))"#,
    );
    chain.captures_iter(code).filter_map(|found| {
        let table = found.iter().skip(1).flatten().next()?;
        Some((table.start(), Operation::new(Action::DeleteRows, table.as_str(), None)))
    })
}

fn argument_text<'a>(call: &str, rest: &'a str) -> &'a str {
    let lines = || rest.split_inclusive('\n');
    let length = match call.chars().next_back() {
        Some('(')
            if [" index", " unique_index", "rename table"].iter().any(|it| call.contains(it)) =>
        {
            rest.find('\n').unwrap_or(rest.len())
        }
        Some('(') => until_closed(rest),
        Some('\r' | '\n') => 0,
        Some(':') => lines().take(1 + YAML_ARGUMENT_LINES).map(str::len).sum(),
        _ if call.starts_with('<') => rest.find('>').unwrap_or(0),
        _ => {
            let continued = lines().take_while(|line| line.trim_end().ends_with(',')).count();
            lines().take(continued + 1).map(str::len).sum()
        }
    };
    &rest[..length]
}

struct Arguments<'a> {
    text: &'a str,
    /// Strings and symbols, each with its keyword in lower case, or with none.
    values: Vec<(String, &'a str)>,
}

impl<'a> Arguments<'a> {
    fn of(text: &'a str) -> Self {
        let argument =
            regex!(r#"(?:(\w+) ?(?:=>?|:) *)?(?:"([^"]*)"|'([^']*)'|:(\w+))|(\w+)(?:: |=)(\w+)"#);
        let values = argument.captures_iter(text).filter_map(|found| {
            let key = found.get(1).or(found.get(5)).map_or("", |it| it.as_str());
            let value = [2, 3, 4, 6].into_iter().find_map(|group| found.get(group))?;
            Some((key.to_lowercase().replace('_', ""), value.as_str()))
        });
        Self { text, values: values.collect() }
    }

    fn all_positional(&self) -> impl Iterator<Item = &'a str> {
        self.values.iter().filter(|(key, _)| key.is_empty()).map(|&(_, value)| value)
    }

    fn positional(&self, index: usize) -> &'a str {
        self.all_positional().nth(index).unwrap_or_default()
    }

    fn keyed(&self, keys: &[&str]) -> Option<&'a str> {
        self.values.iter().find(|(key, _)| keys.contains(&key.as_str())).map(|&(_, value)| value)
    }
}

struct Call<'a> {
    /// In lower case, with no underscores.
    verb: &'a str,
    receiver: &'a str,
    /// Set where the call is on an object that stands for this table.
    table: Option<&'a str>,
    arguments: Arguments<'a>,
}

impl Call<'_> {
    fn operations(&self) -> Vec<Operation> {
        let arguments = &self.arguments;
        let (is_schema, is_on_table) = (self.receiver == "Schema", self.table.is_some());
        let is_off =
            |key| arguments.keyed(&[key]).is_some_and(|it| it.eq_ignore_ascii_case("false"));
        let is_online = arguments.text.to_lowercase().contains("concurrently");
        let operation = match self.verb {
            "createtable" | "createmodel" => self.on_table(Action::Create),
            "create" if is_schema => self.on_table(Action::Create),
            "droptable" | "deletemodel" | "dropjointable" => self.on_table(Action::Drop),
            "drop" if is_schema => self.on_table(Action::Drop),
            // Ecto's `rename table(:users), :tier, to: :plan`.
            "renametable"
                if let [_, (key, column), (to, new)] = &arguments.values[..]
                    && key.is_empty()
                    && to == "to" =>
            {
                Operation::new(
                    Action::Rename { to: (*new).to_owned() },
                    self.table_at(0),
                    Some(column),
                )
            }
            "renametable" | "renamemodel" => self.on_table(self.rename(1)),
            "rename" if is_schema => self.on_table(self.rename(1)),
            "truncatetable" => self.on_table(Action::DeleteRows),
            "truncate" if self.receiver == ")" => {
                Operation::new(Action::DeleteRows, self.table_at(0), None)
            }
            "deleteall" | "truncate"
                if self.receiver.starts_with(char::is_uppercase) && arguments.text.is_empty() =>
            {
                Operation::new(Action::DeleteRows, self.receiver, None)
            }
            "altermodeltable" => {
                let to = arguments.keyed(&TABLE_KEYS).unwrap_or_default().to_owned();
                Operation::new(
                    Action::Rename { to },
                    arguments.keyed(&NAME_KEYS).unwrap_or_default(),
                    None,
                )
            }
            "droptimestamps" | "removetimestamps" => self.on_named(Action::Drop, "created_at"),
            "dropsoftdeletes" => self.on_named(Action::Drop, "deleted_at"),
            "dropremembertoken" => self.on_named(Action::Drop, "remember_token"),
            "addcolumn"
                if is_off("nullable") && !arguments.text.to_lowercase().contains("default") =>
            {
                return [Action::Create, Action::Lock(Lock::NotNull)]
                    .map(|it| self.on_column(it))
                    .into();
            }
            "addcolumn" | "addfield" => self.on_column(Action::Create),
            "removecolumns" | "dropcolumns" | "dropcolumn" => return self.dropped_columns(),
            "remove"
                if is_on_table && self.receiver != ")" && !arguments.positional(0).is_empty() =>
            {
                return self.dropped_columns();
            }
            "removecolumn"
            | "removefield"
            | "removereference"
            | "removereferences"
            | "dropmorphs"
            | "removebelongsto"
            | "dropconstrainedforeignid" => self.on_column(Action::Drop),
            "renamecolumn" | "renamefield" => {
                self.on_column(self.rename(2 - usize::from(is_on_table)))
            }
            "rename" if is_on_table && self.receiver != ")" => self.on_column(self.rename(1)),
            "altercolumn" if arguments.keyed(&NEW_NAME_KEYS).is_some() => {
                self.on_column(self.rename(2))
            }
            "altercolumn" if arguments.keyed(&["type", "oldclrtype"]).is_some() => {
                self.on_column(Action::Lock(Lock::Type))
            }
            "altercolumn" if is_off("nullable") => self.on_column(Action::Lock(Lock::NotNull)),
            "changecolumnnull"
                if arguments.text.split(',').nth(2).is_some_and(|it| it.contains("false")) =>
            {
                self.on_column(Action::Lock(Lock::NotNull))
            }
            "addnotnullconstraint" | "dropnullable" => self.on_column(Action::Lock(Lock::NotNull)),
            "changecolumn" | "modifydatatype" => self.on_column(Action::Lock(Lock::Type)),
            "alterfield" if arguments.keyed(&["dbcolumn"]).is_some() => {
                self.on_column(Action::KeepName)
            }
            "change" | "alter" | "modify" if is_on_table => {
                self.on_column(Action::Lock(Lock::Type))
            }
            "index" | "unique" if is_on_table && !is_online => {
                Operation::new(Action::Lock(Lock::Index), self.table_at(0), None)
            }
            "addreference" if !is_online && !is_off("index") => {
                Operation::new(Action::Lock(Lock::Index), self.table_at(0), None)
            }
            "alteruniquetogether" => self.on_table(Action::Lock(Lock::Constraint)),
            "createuniqueconstraint" | "createforeignkey" | "createcheckconstraint" => {
                Operation::new(Action::Lock(Lock::Constraint), self.table_at(1), None)
            }
            "addindex" | "createindex" | "createuniqueindex" if !is_online => {
                // Alembic names the index first.
                let position = usize::from(self.receiver == "op");
                let table = self.table_at(position);
                Operation::new(Action::Lock(Lock::Index), table, None)
            }
            "addforeignkey" | "addcheckconstraint" | "addconstraint" if !is_off("validate") => {
                Operation::new(Action::Lock(Lock::Constraint), self.table_at(0), None)
            }
            _ => return Vec::new(),
        };
        vec![operation]
    }

    fn table_at(&self, position: usize) -> &str {
        let named = self.arguments.keyed(&TABLE_KEYS).or(self.table);
        named.unwrap_or(self.arguments.positional(position))
    }

    fn on_table(&self, action: Action) -> Operation {
        let Self { arguments, .. } = self;
        let first = Some(arguments.positional(0))
            .filter(|_| arguments.values.first().is_some_and(|it| it.0.is_empty()));
        let table = first.or(arguments.keyed(&TABLE_KEYS)).or(arguments.keyed(&NAME_KEYS));
        Operation::new(action, table.unwrap_or_default(), None)
    }

    fn on_column(&self, action: Action) -> Operation {
        let is_named = self.table.is_some() || self.arguments.keyed(&TABLE_KEYS).is_some();
        let column =
            Some(self.arguments.positional(usize::from(!is_named))).filter(|it| !it.is_empty());
        let column = self.arguments.keyed(&NAME_KEYS).or(column);
        Operation::new(action, self.table_at(0), Some(column.unwrap_or_default()))
    }

    fn on_named(&self, action: Action, column: &str) -> Operation {
        Operation::new(action, self.table_at(0), Some(column))
    }

    fn dropped_columns(&self) -> Vec<Operation> {
        let first = self.on_column(Action::Drop);
        let others = self.arguments.all_positional().skip(2 - usize::from(self.table.is_some()));
        // Ecto gives the column's type next.
        let others = others.filter(|_| self.verb != "remove" || !self.receiver.is_empty());
        let others =
            Vec::from_iter(others.map(|it| Operation::new(Action::Drop, &first.table, Some(it))));
        [vec![first], others].concat()
    }

    fn rename(&self, position: usize) -> Action {
        let to =
            self.arguments.keyed(&NEW_NAME_KEYS).unwrap_or(self.arguments.positional(position));
        Action::Rename { to: to.to_owned() }
    }
}
