//! Which settings differ between two versions of a file. No secret's value leaves this module.

use std::collections::BTreeMap;

use changegraph_domain::keys::has_word;
use changegraph_domain::snapshot::SettingChange;
use changegraph_scrub::scrub;

use crate::outline::{Value, flatten};
use crate::pattern::regex;
use crate::quantity::UNITS;

const HIDDEN: &str = "(secret)";
/// In a setting's own name, even inside a word.
const SECRET_PARTS: &[&str] =
    &["secret", "pass", "pwd", "token", "key", "credential", "auth", "dsn", "salt", "private"];
/// As words, in its name or in a key above it.
const SECRET_WORDS: &[&str] = &[
    "pw",
    "psk",
    "pin",
    "sensitive",
    "signing",
    "webhook",
    "sops",
    "encrypted",
    "license",
    "login",
    "cookie",
    "ssm",
];
/// As words in a setting's own name, they show that a plain word is no password.
const DESCRIBING_WORDS: &[&str] = &[
    "level",
    "mode",
    "policy",
    "strategy",
    "type",
    "kind",
    "class",
    "format",
    "protocol",
    "scheme",
    "method",
    "action",
    "effect",
    "operator",
    "direction",
    "algorithm",
    "engine",
    "driver",
    "backend",
    "provider",
    "adapter",
    "runtime",
    "version",
    "revision",
    "branch",
    "channel",
    "tier",
    "size",
    "host",
    "domain",
    "server",
    "upstream",
    "endpoint",
    "addr",
    "url",
    "uri",
    "port",
    "target",
    "service",
    "name",
    "database",
    "schema",
    "bucket",
    "queue",
    "topic",
    "path",
    "dir",
    "file",
    "region",
    "zone",
    "cluster",
    "environment",
    "profile",
    "stage",
    "locale",
    "currency",
    "schedule",
    "cidr",
    "repo",
    "chart",
    "app",
    "role",
    "flag",
    "feature",
    "enable",
    "disable",
    "opts",
    "tz",
    "timezone",
    "origin",
    "module",
    "broker",
    "ddl",
    "offset",
    "user",
    "command",
];
const PLAIN_VALUES: &[&str] = &[
    "true",
    "false",
    "null",
    "{}",
    "[]",
    "on",
    "off",
    "yes",
    "no",
    "none",
    "enabled",
    "disabled",
    "production",
    "staging",
    "development",
    "test",
    "trace",
    "debug",
    "info",
    "warn",
    "error",
];
/// A longer value is a document or a key, and is cut.
const LONGEST_VALUE: usize = 120;
/// So many letters and digits in a row, mixed, are more likely a key than a name.
const SHORTEST_KEY: usize = 7;

/// One value that was added, removed or replaced. It may be a secret: see [`Edit::shown`].
pub(crate) struct Edit {
    pub(crate) path: String,
    pub(crate) key: String,
    pub(crate) before: Option<Value>,
    pub(crate) after: Option<Value>,
    is_in_secret_file: bool,
}

impl Edit {
    /// The last part of its key.
    pub(crate) fn name(&self) -> &str {
        self.key.rsplit('.').next().unwrap_or(&self.key)
    }

    /// One of its values, or a part of one. `None` if that may be a secret.
    pub(crate) fn shown(&self, value: &str) -> Option<String> {
        let is_secret = self.is_in_secret_file || may_be_secret(&self.key, value);
        (!is_secret).then(|| value.chars().take(LONGEST_VALUE).collect())
    }
}

/// In the order of their keys.
pub fn changed_settings(path: &str, before: &str, after: &str) -> Vec<SettingChange> {
    let mut changes = Vec::from_iter(edits_between(path, before, after).into_iter().map(|edit| {
        let [before, after] = [&edit.before, &edit.after].map(|value| {
            value.as_ref().map(|it| edit.shown(&it.text).unwrap_or_else(|| HIDDEN.to_owned()))
        });
        SettingChange { path: edit.path, key: edit.key, before, after }
    }));
    changes.dedup();
    changes
}

pub(crate) fn edits_between(path: &str, before: &str, after: &str) -> Vec<Edit> {
    edits_of(path, [before, after].map(flatten))
}

/// `sides` are a file's keys and values, before and after.
pub(crate) fn edits_of(path: &str, sides: [Vec<(String, Value)>; 2]) -> Vec<Edit> {
    let mut versions = BTreeMap::<String, [Vec<Value>; 2]>::new();
    let mut is_in_secret_file = has_word(path, "secret");
    for (side, values) in sides.into_iter().enumerate() {
        for (key, value) in values {
            is_in_secret_file |= key == "kind" && value.text.ends_with("Secret");
            versions.entry(key).or_default()[side].push(value);
        }
    }
    let mut edits = Vec::new();
    // A bare value with no key above it is no setting.
    for (key, [before, after]) in versions.into_iter().filter(|(key, _)| !key.is_empty()) {
        let [mut removed, mut added] = without_kept(before, after).map(Vec::into_iter);
        while let (before, after) = (removed.next(), added.next())
            && (before.is_some() || after.is_some())
        {
            let (path, key) = (path.to_owned(), key.clone());
            edits.push(Edit { path, key, before, after, is_in_secret_file });
        }
    }
    edits
}

/// A key has several values in a list, or in a file of several documents.
fn without_kept(mut before: Vec<Value>, mut after: Vec<Value>) -> [Vec<Value>; 2] {
    if before.len() == after.len() {
        let differing = before.into_iter().zip(after).filter(|(old, new)| old.text != new.text);
        (before, after) = differing.unzip();
    }
    before.retain(|old| {
        after.iter().position(|new| new.text == old.text).map(|at| after.remove(at)).is_none()
    });
    [before, after]
}

/// A value is hidden when in doubt, since the commit can always be read.
fn may_be_secret(key: &str, value: &str) -> bool {
    let has_secret_word = |text: &str| {
        let lower = text.to_lowercase();
        SECRET_PARTS.iter().any(|part| lower.contains(part))
            || SECRET_WORDS.iter().any(|word| has_word(text, word))
    };
    let name = key.rsplit('.').next().unwrap_or(key);
    let unit = value.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let is_size = unit.len() < value.len()
        && value.len() - unit.len() <= 5
        && UNITS.iter().any(|(it, _)| it.eq_ignore_ascii_case(unit));
    let is_plain = is_size || PLAIN_VALUES.iter().any(|it| it.eq_ignore_ascii_case(value));
    let is_image = has_word(key, "image") || has_word(name, "tag") || name == "newTag";
    let line = format!("{name}={value}");
    match is_plain {
        // A service called `auth` has sizes, and `maxTokens` is one. A PIN is none.
        true => has_secret_word(name) && value.len() > 3 && value.parse::<u32>().is_ok(),
        // A patch's `value` may be any variable's.
        false => {
            has_secret_word(key)
                || name == "value"
                || !(is_image || is_described(name, value))
                || (value.contains(['-', '='])
                    && value.contains([' ', ',', '='])
                    && has_secret_word(value))
                || (!is_image && value.split(|c: char| !c.is_alphanumeric()).any(looks_like_key))
                || value
                    .contains(|c: char| !c.is_alphanumeric() && !" ._:/=,+-@[]{}\"'".contains(c))
                || scrub(&line) != line
        }
    }
}

/// Whether the value's form or its name tells what it is. Any other text may be a password.
fn is_described(name: &str, value: &str) -> bool {
    !value.contains(char::is_alphabetic)
        || value.starts_with(|c: char| c.is_ascii_digit() || "-/".contains(c))
        || regex!(r"://|^[\w.-]+:\d|^[\w-]+(?:\.[\w-]+){2}").is_match(value)
        || DESCRIBING_WORDS
            .iter()
            .any(|word| has_word(name, word) || name.to_lowercase().ends_with(word))
}

fn looks_like_key(run: &str) -> bool {
    // A flag with a size, as `-Xmx1024m` is.
    let is_flag = run.starts_with("Xm") || run.starts_with("Xs");
    run.len() >= SHORTEST_KEY
        && !is_flag
        && run.contains(|c: char| c.is_ascii_digit())
        && run.contains(char::is_alphabetic)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changes(text: &str, old: &str, new: &str) -> Vec<String> {
        assert!(text.contains(old));
        let found = changed_settings("deploy/values", text, &text.replace(old, new));
        found.iter().map(ToString::to_string).collect()
    }

    const HELM: &str = "\
image: {repository: registry.example.com/api, tag: sha-3f2a9c1}
resources:
  limits:
    memory: 1Gi # Room for the cache.
  requests:
    memory: 512Mi
env:
- name: TAX_URL
  value: http://tax:8080
- name: DB_PASSWORD
  value: hunter2
args:
  - --verbose
replicas: {{ .Values.replicas }}
";

    const TERRAFORM: &str = r#"
resource "aws_ecs_task_definition" "api" {
  memory = 1024
  environment = [
    { name = "POOL_SIZE", value = "20" },
    {
      name  = "DATABASE_URL"
      value = "postgres://app:s3cr3t@db/app"
    },
  ]
}
"#;

    #[test]
    fn a_setting_is_named_by_its_key_and_both_values() {
        let task = "resource.aws_ecs_task_definition.api";
        for (text, old, new, expected) in [
            (HELM, "1Gi", "256Mi", "changed resources.limits.memory from 1Gi to 256Mi"),
            (HELM, "3f2a9c1", "77d01be", "changed image.tag from sha-3f2a9c1 to sha-77d01be"),
            (
                HELM,
                "- name: TAX_URL\n  value: http://tax:8080\n",
                "",
                "removed env.TAX_URL, which was http://tax:8080",
            ),
            (
                "patch: |\n  - op: replace\n    path: /limits/memory\n    value: 1Gi",
                "1Gi",
                "64Mi",
                "changed patch.limits.memory from 1Gi to 64Mi",
            ),
            ("args:\n  - --workers\n  - \"8\"", "8", "2", "changed args.--workers from 8 to 2"),
            ("auth:\n  memory: 1Gi", "1Gi", "2Gi", "changed auth.memory from 1Gi to 2Gi"),
            (
                "CACHE_BACKEND=redis",
                "redis",
                "memory",
                "changed CACHE_BACKEND from redis to memory",
            ),
            ("PGHOST=db", "db", "replica", "changed PGHOST from db to replica"),
            (HELM, "verbose", "quiet", "changed args from --verbose to --quiet"),
            (TERRAFORM, "1024", "256", &format!("changed {task}.memory from 1024 to 256")),
            (
                TERRAFORM,
                "\"20\"",
                "\"2\"",
                &format!("changed {task}.environment.POOL_SIZE from 20 to 2"),
            ),
            (
                "{\n  \"db\": {\n    \"pool\":5,\n    \"a\": 1\n  }\n}",
                "5",
                "1",
                "changed db.pool from 5 to 1",
            ),
            (
                "[server]\ntimeout = 30\n[db]\ntimeout = 5",
                "30",
                "3",
                "changed server.timeout from 30 to 3",
            ),
            ("export A=1\r\n", "A=1", "A=1\nLOG_LEVEL=debug", "added LOG_LEVEL, as debug"),
        ] {
            assert_eq!(changes(text, old, new), [expected]);
        }
    }

    #[test]
    fn comments_and_quotes_are_no_change() {
        assert_eq!(changes(HELM, "1Gi # Room for the cache.", "'1Gi'"), [""; 0]);
    }

    #[test]
    fn a_secret_is_named_and_never_shown() {
        for (text, old, new) in [
            (HELM, "hunter2", "hunter3"),
            (TERRAFORM, "s3cr3t", "0th3r"),
            ("kind: Secret\nstringData:\n  smtp: letmein", "letmein", "opensesame"),
            ("secrets:\n  smtp: letmein", "letmein", "opensesame"),
            ("variable \"db_pass\" {\n  default = \"letmein\"\n}", "letmein", "opensesame"),
            ("apiKeys:\n  stripe: letmein", "letmein", "opensesame"),
            (
                "set_sensitive {\n  name = \"smtp\"\n  value = \"letmein\"\n}",
                "letmein",
                "opensesame",
            ),
            ("DB_PW=letmein", "letmein", "opensesame"),
            ("SMTP=letmein", "letmein", "opensesame"),
            ("users:\n  ops: correct-horse", "horse", "battery"),
            ("ADMIN=c0rrect!", "c0rrect", "h0rse"),
            (
                "patch: |\n  - op: replace\n    path: /spec/env/3/value\n    value: letmein",
                "letmein",
                "opensesame",
            ),
            ("args: [--requirepass, letmein]", "letmein", "opensesame"),
            ("args:\n  - --requirepass\n  - letmein", "letmein", "opensesame"),
            ("tls.key: |\n  MIIEvQIBADANBgkq\n  aaa8Kd72Lm0Rw==", "aaa8", "bbb9"),
            ("MAPS=9fK2mQ7xL0pZ4vB8nR1c", "9f", "1a"),
        ] {
            let [change] = &changes(text, old, new)[..] else { panic!("{text}") };
            assert!(change.ends_with(", which may be a secret"), "{change}");
        }
    }
}
