use changegraph_lockfiles::{Bump, Unreadable, bumps, is_lockfile};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

/// A path, a lockfile with `§` where a version changes from 1 to 2, and the bumps to expect.
type Case = (&'static str, &'static str, &'static [&'static str]);

const CASES: &[Case] = &[
    (
        "package-lock.json",
        r#"{"dependencies": {"a": {"version": "3.0.0", "dependencies": {"@s/b": {"version": "§.0.0"}}},
            "alias": {"version": "npm:real@§.1.0"}}}"#,
        &["@s/b 1.0.0 > 2.0.0", "alias 1.1.0 > 2.1.0"],
    ),
    (
        "web/npm-shrinkwrap.json",
        r#"{"lockfileVersion": 3, "packages": {
            "": {"version": "§.0.0", "dependencies": {"a": "^§"}},
            "node_modules/own": {"resolved": "packages/own", "link": true},
            "node_modules/@s/b": {"version": "9.0.0"},
            "node_modules/a/node_modules/@s/b": {"version": "§.0.0"},
            "node_modules/g": {"version": "1.0.0", "resolved": "git+ssh://example.com/g.git#abc§"}}}"#,
        &["@s/b 1.0.0 > 2.0.0", "g 1.0.0#abc1 > 1.0.0#abc2"],
    ),
    (
        "pnpm-lock.yaml",
        "lockfileVersion: 5.4\npackages:\n  /@s/b/§.0.0_react@18.0.0:\n    dev: false\n  /string_decoder/1.0.0_hash§:\n    dev: false\n  example.com/me/g/abc§:\n    name: g\n",
        &["@s/b 1.0.0 > 2.0.0", "g example.com/me/g/abc1 > example.com/me/g/abc2"],
    ),
    (
        "pnpm-lock.yaml",
        "lockfileVersion: '6.0'\npackages:\n  /@s/b@§.0.0(react@18.0.0):\n    dev: false\n  /a@1.0.0(@s/b@§.0.0):\n    dev: false\n",
        &["@s/b 1.0.0 > 2.0.0"],
    ),
    (
        "pnpm-lock.yaml",
        "lockfileVersion: '9.0'\npackages:\n\n  '@s/b@§.0.0':\n    resolution: {integrity: x}\n  a@1.§.0: {}\nsnapshots:\n  c@1.0.0(a@1.§.0): {}\n",
        &["@s/b 1.0.0 > 2.0.0", "a 1.1.0 > 1.2.0"],
    ),
    (
        "pnpm-lock.yaml",
        "importers:\n  .:\n    dependencies:\n      a:\n        specifier: ^§\n        version: §.0.0(b@1.0.0)\n",
        &["a 1.0.0 > 2.0.0"],
    ),
    (
        "yarn.lock",
        "# yarn lockfile v1\n\n\"@s/b@^§\", \"@s/b@*\":\n  version \"§.0.0\"\n  resolved \"https://example.com/b.tgz#f§\"\n  dependencies:\n    version \"^5\"\n\na@^1:\n  version \"1.0.0\"\n",
        &["@s/b 1.0.0 > 2.0.0"],
    ),
    (
        "yarn.lock",
        "__metadata:\n  version: §\n\n\"a@npm:^§, a@npm:*\":\n  version: §.0.0\n\n\"own@workspace:.\":\n  version: §.0.0\n\n? \"long@npm:^1\"\n: version: 1.§.0\n",
        &["a 1.0.0 > 2.0.0", "long 1.1.0 > 1.2.0"],
    ),
    (
        "bun.lock",
        r#"{"packages": {"a/@s/b": ["@s/b@§.0.0", "", {}, "sha512-x"], "own": ["own@workspace:p§"], }, }"#,
        &["@s/b 1.0.0 > 2.0.0"],
    ),
    (
        "uv.lock",
        "version = 1\n[[package]]\nname = \"httpx\"\nversion = \"0.§\"\n[[package]]\nname = \"own\"\nversion = \"§\"\nsource = { editable = \".\" }\n",
        &["httpx 0.1 > 0.2"],
    ),
    (
        "poetry.lock",
        "[[package]]\nname = \"PyYAML\"\nversion = \"6.0\"\n[package.source]\nresolved_reference = \"abc§\"\n",
        &["pyyaml 6.0#abc1 > 6.0#abc2"],
    ),
    (
        "Pipfile.lock",
        r#"{"_meta": {"pipfile-spec": 6}, "default": {"flask": {"version": "==§.0"}}, "develop": {}}"#,
        &["flask 1.0 > 2.0"],
    ),
    (
        "requirements/prod.txt",
        "-r base.txt\n# old==§\nCelery[redis] == 5.§ ; os_name == 'posix' \\\n  --hash=sha256:§\nloose>=§\nwild==§.*\nzope.event==§.0 # why\ng @ git+ssh://git@example.com/g.git@v§#egg=g\n",
        &["celery 5.1 > 5.2", "g v1 > v2", "zope-event 1.0 > 2.0"],
    ),
    (
        "Cargo.lock",
        "[[package]]\nname = \"syn\"\nversion = \"§.0.0\"\n[[package]]\nname = \"g\"\nversion = \"0.1.0\"\nsource = \"git+https://example.com/g#§123456789abcdef\"\n",
        &["g 0.1.0#1123456789ab > 0.1.0#2123456789ab", "syn 1.0.0 > 2.0.0"],
    ),
    (
        "go.mod",
        "module shop\ngo 1.2§\nrequire x.io/a v1.§.0\nrequire (\n\tx.io/b v0.§.0 // indirect\n\tx.io/held v1.§.0\n\tx.io/f v1.0.0\n)\nexclude (\n\tx.io/e v1.§.0\n)\nreplace x.io/held => x.io/held v1.0.0\nreplace x.io/f v1.0.0 => y.io/f v1.§.0\n",
        &[
            "x.io/a v1.1.0 > v1.2.0",
            "x.io/b v0.1.0 > v0.2.0",
            "x.io/f y.io/f@v1.1.0 > y.io/f@v1.2.0",
        ],
    ),
    (
        "go.sum",
        "x.io/a v1.1.0/go.mod h1:x=\nx.io/a v1.§.0 h1:x=\nx.io/unused v1.§.0/go.mod h1:x=\n",
        &["x.io/a v1.1.0 > v1.2.0"],
    ),
    (
        "Gemfile.lock",
        "GIT\n  revision: abc§\n  specs:\n    g (1.0)\n\nGEM\n  specs:\n    nokogiri (1.§.0-x86_64-linux)\n      racc (~> 1.§)\n    nokogiri (1.§.0)\n\nDEPENDENCIES\n  rack (= §.0)\n",
        &["g 1.0#abc1 > 1.0#abc2", "nokogiri 1.1.0 > 1.2.0"],
    ),
    (
        "composer.lock",
        r#"{"packages": [{"name": "a/b", "version": "v§.0.0", "source": {"reference": "abc§"}}],
            "packages-dev": [{"name": "a/c", "version": "dev-main", "source": {"reference": "abc§"}}]}"#,
        &["a/b v1.0.0 > v2.0.0", "a/c dev-main#abc1 > dev-main#abc2"],
    ),
];

#[track_caller]
fn check(
    path: &str,
    before: Option<&str>,
    after: Option<&str>,
    expected: Result<&[&str], Unreadable>,
) {
    let describe =
        |Bump { package, from, to }| format!("{package} {} > {}", from.join(","), to.join(","));
    let found = bumps(path, before.map(str::as_bytes), after.map(str::as_bytes));
    let found = found.map(|bumps| bumps.into_iter().map(describe).collect::<Vec<_>>().join("; "));
    assert_eq!(found, expected.map(|bumps| bumps.join("; ")), "{path}: {after:?}");
}

#[test]
fn every_format_with_either_line_ending_and_a_bom() {
    for &(path, template, expected) in CASES {
        let (before, after) = (template.replace('§', "1"), template.replace('§', "2"));
        let from_windows = format!("\u{FEFF}{}", after.replace('\n', "\r\n"));
        check(path, Some(&before), Some(&after), Ok(expected));
        check(path, Some(&before), Some(&from_windows), Ok(expected));
        check(path, Some(&after), Some(&from_windows), Ok(&[]));
    }
}

#[test]
fn added_removed_and_respelled_packages() {
    let path = "requirements.txt";
    check(path, None, Some("a==10.0\na==9.0"), Ok(&["a  > 9.0,10.0"]));
    check(path, Some("a==1"), None, Ok(&["a 1 > "]));
    check(path, Some("Foo_Bar==1"), Some("foo-bar==1"), Ok(&[]));
}

#[test]
fn a_broken_lockfile_is_not_a_removal_of_everything() {
    for &(path, template, _) in CASES.iter().filter(|(path, ..)| !path.ends_with(".txt")) {
        check(
            path,
            Some(&template.replace('§', "1")),
            Some("not a lockfile"),
            Err(Unreadable::Malformed),
        );
    }
    check("go.sum", None, Some("<<<<<<< HEAD\n"), Err(Unreadable::MergeConflict));
    check("requirements.txt", None, Some("a\0=\0"), Err(Unreadable::NotText));
    check("package.json", None, None, Err(Unreadable::UnknownKind));
}

#[test]
fn lockfiles_are_known_by_name() {
    for path in ["apps/web/yarn.lock", "requirements-dev.txt", "api/dev-requirements.txt"] {
        assert!(is_lockfile(path), "{path}");
    }
    for path in ["", "package.json", "yarn.lock/notes.md", "my-yarn.lock", "requirements.in"] {
        assert!(!is_lockfile(path), "{path}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 3_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn damaged_or_not_a_lockfile_equals_itself_and_a_revert_undoes_each_bump(
        (path, template, _) in select(CASES),
        edits in prop::collection::vec((any::<Index>(), "[ \n@/:(),\"#=é]{0,2}"), 1..6),
    ) {
        let mut pieces: Vec<String> = template.chars().map(String::from).collect();
        for (at, replacement) in edits {
            *at.get_mut(&mut pieces) = replacement;
        }
        let (sound, damaged) = (template.replace('§', "1"), pieces.concat().replace('§', "2"));
        let between = |a: &str, b: &str| bumps(path, Some(a.as_bytes()), Some(b.as_bytes()));

        prop_assert_eq!(between(&damaged, &damaged).unwrap_or_default(), []);
        let undo = |it: Bump| Bump { from: it.to, to: it.from, ..it };
        let undone = between(&sound, &damaged).map(|all| Vec::from_iter(all.into_iter().map(undo)));
        prop_assert_eq!(between(&damaged, &sound), undone);
    }
}

#[test]
fn a_version_that_many_names_share_counts_only_if_it_is_short() {
    let names = Vec::from_iter((0..100).map(|name| format!("p{name}@1"))).join(", ");
    for (length, expected) in [(512, 100), (513, 0)] {
        let lock = format!("{names}:\n  version \"{}\"\n", "1".repeat(length));
        assert_eq!(bumps("yarn.lock", None, Some(lock.as_bytes())).unwrap().len(), expected);
    }
}
