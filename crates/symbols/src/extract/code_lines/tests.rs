use super::*;
use crate::testing::{Edit, changes, report};

/// A file whose one function has `body`.
fn file(extension: &str, body: &str) -> String {
    match extension {
        "rb" => format!("def run(a, b)\n  {body}\nend\n"),
        "py" => format!("def run(a, b):\n    {body}\n"),
        "js" | "ts" | "tsx" => format!("function run(a, b) {{\n  {body}\n}}\n"),
        "php" => format!("<?php\nfunction run($a, $b) {{\n  {body}\n}}\n"),
        "kt" => format!("fun run(a: Int) {{\n  {body}\n}}\n"),
        "swift" => format!("func run(a: Int) {{\n  {body}\n}}\n"),
        "go" => format!("package shop\nfunc Run(a int) {{\n  {body}\n}}\n"),
        "rs" => format!("fn run(a: u8) {{\n  {body}\n}}\n"),
        "c" | "cpp" => format!("void run(int a) {{\n  {body}\n}}\n"),
        _ => format!("class Shop {{\n void run(int a) {{\n  {body}\n }}\n}}\n"),
    }
}

/// The cases on which the lines or the change report do not say `is_cosmetic`.
fn misjudged(cases: &[(&str, &str, &str)], is_cosmetic: bool) -> Vec<String> {
    let mut wrong = Vec::new();
    for &(extension, old, new) in cases {
        let path = format!("shop.{extension}");
        let [old_file, new_file] = [old, new].map(|body| file(extension, body));
        let parsed = ParsedFile::new(&path, old_file.clone().into()).unwrap();
        let (before, after) =
            (parsed.lines(), parsed.other_version(new_file.clone().into()).unwrap());
        let by_lines = before.is_same(0..usize::MAX, &after, 0..usize::MAX);
        let by_report =
            changes(&report(&[(&path, &old_file)], &[Edit::Write(&path, &new_file)])).is_empty();
        if [by_lines, by_report] != [is_cosmetic; 2] {
            wrong.push(format!("{path}: {old} => {new}: lines {by_lines}, report {by_report}"));
        }
    }
    wrong
}

#[test]
fn what_changes_meaning_is_not_cosmetic() {
    let cases = [
        ("rb", r#"load("config/#{env}.yml")"#, "load('config/#{env}.yml')"),
        ("rb", r##"load("#{env}")"##, "load('#{env}')"),
        ("rb", r#"a.split("\n")"#, r"a.split('\n')"),
        ("rb", r##"load("#{a} #{b}")"##, r##"load("#{a}#{b}")"##),
        ("rb", "load(`ls`)", "load('ls')"),
        ("rb", "a =~ /x #y/", "a =~ /x #z/"),
        ("rb", "load <<~A\n x # y\n A", "load <<~A\n x # z\n A"),
        ("rb", "load(wrap(a), b)", "load(wrap(a, b))"),
        ("php", r#"load("config/$a");"#, "load('config/$a');"),
        ("php", r#"load("{$a}");"#, "load('{$a}');"),
        ("php", r#"load("\n");"#, r"load('\n');"),
        ("php", r#"load("$a $b");"#, r#"load("$a  $b");"#),
        ("php", "load(<<<A\nx\ny\nA);", "load(<<<A\nx\n\ny\nA);"),
        ("js", "load(`a/${b}`)", "load('a/${b}')"),
        ("js", "load(`${a} ${b}`)", "load(`${a}${b}`)"),
        ("js", "load(`x\n  // y\n`)", "load(`x\n  // z\n`)"),
        ("js", "load('a b')", "load('ab')"),
        ("js", "load('http://a')", "load('http://b')"),
        ("js", "load(/a b/)", "load(/ab/)"),
        ("js", "return a", "return\n  a"),
        ("js", "load()", "// load()"),
        ("js", "load((a + b) * 2)", "load(a + b * 2)"),
        ("js", "load({ 'a': b })", "load({ [a]: b })"),
        ("js", "load('a')", "load(a)"),
        ("py", "load(f'{a}')", "load('{a}')"),
        ("py", r"load(r'\n')", r"load('\n')"),
        ("py", "load(b'a')", "load('a')"),
        ("py", "load(f'{a} {b}')", "load(f'{a}{b}')"),
        ("py", "load(f'{a: d}')", "load(f'{a:d}')"),
        ("py", "load('''x\n  y # z''')", "load('''x\n   y # z''')"),
        ("py", "if a:\n        b()\n        a()", "if a:\n        b()\n    a()"),
        ("py", "x = a", "x = a,"),
        ("py", "x = (a)", "x = (a,)"),
        ("py", "x = ['a',\n 'b']", "x = ['a'\n 'b']"),
        ("py", "x = a // 2", "x = a // 3"),
        ("kt", r#"load("$a")"#, r#"load("\$a")"#),
        ("kt", r#"load("${a} ${a}")"#, r#"load("${a}${a}")"#),
        ("kt", "load('a')", r#"load("a")"#),
        ("kt", "load(' ')", "load(';')"),
        ("kt", "load(\"\"\"x\n y\"\"\")", "load(\"\"\"x\n  y\"\"\")"),
        ("swift", r#"load("\(a) \(a)")"#, r#"load("\(a)\(a)")"#),
        ("c", "load('a');", r#"load("a");"#),
        ("c", "load(a - -a);", "load(a-- - a);"),
        ("c", "if (a) load();", "if (a); load();"),
        ("cpp", r#"load(R"(a b)");"#, r#"load(R"(a  b)");"#),
        ("java", "load('a');", r#"load("a");"#),
        ("java", "load(\"\"\"\n a b\n \"\"\");", "load(\"\"\"\n a  b\n \"\"\");"),
        ("java", "load(\"\"\"\n  a\n  \"\"\");", "load(\"\"\"\n  a\n \"\"\");"),
        ("cs", "load('a');", r#"load("a");"#),
        ("cs", r#"load($"{a}");"#, r#"load("{a}");"#),
        ("cs", r#"load($"{a:0 0}");"#, r#"load($"{a: 0 0}");"#),
        ("rs", "load('a')", r#"load("a")"#),
        ("rs", "load(a)", "load(a);"),
        ("go", "load('a')", r#"load("a")"#),
        ("go", r#"load("\n")"#, r"load(`\n`)"),
    ];
    assert_eq!(misjudged(&cases, false), [""; 0]);
}

#[test]
fn what_a_formatter_does_is_cosmetic() {
    let cases = [
        ("rb", r#"load("config.yml")"#, "load 'config.yml' # once"),
        ("rb", "load(a, b)", "load(\n    a,\n    b,\n  )"),
        ("php", r#"load("a", $b);"#, "load(\n'a', # first\n$b,\n);"),
        ("js", "load('a\\n', b) // old", "/* new\n note */\nload(\n  \"a\\n\", /* b */\n  b,\n);"),
        ("js", "load(i => ({ 'a': i }))", "load((i) => ({ a: i }))"),
        ("ts", "load(i => i)", "load((i) => i);"),
        ("tsx", "return <p id='a'>x <b/></p>", "return (\n<p id=\"a\">\nx{' '}\n<b />\n</p>\n);"),
        ("py", "load(f'{a}', b)", "# note\n    load(\n        f\"{a}\", b,\n    )"),
        ("py", "x = a + \\\n b", "x = (\n        a\n        + b\n    )"),
        ("py", "if a: b()", "'''Runs.'''\n    if a:\n            b()"),
        ("py", "from x import a, b", "from x import (\n        a,\n        b,\n    )"),
        ("kt", "load(a,a)", "load(\n a,\n a,\n )"),
        ("swift", "load(a,a);", "load(a, a) // twice"),
        ("c", "if(a){load(a);}", "if (a)\n{\n load(a); /* once */\n}"),
        ("java", "load(\"\"\"\n a\n  b\n \"\"\");", "load(\"\"\"\n   a\n    b\n   \"\"\");"),
        ("cs", "if(a>1){load(a);}", "if (a > 1)\n{\n load(a);\n}"),
        ("rs", "load(a,a);", "load(\n a,\n a,\n);"),
        ("go", "load(a,a)", "load(\n a,\n a,\n)"),
    ];
    assert_eq!(misjudged(&cases, true), [""; 0]);
}

#[test]
fn a_comment_that_the_compiler_obeys_is_code() {
    for (path, code, comment) in [
        ("a.rb", "load('a')\n", "# frozen_string_literal: true\n"),
        ("a.go", "package shop\n", "//go:build linux\n\n"),
    ] {
        let read = |text: String| ParsedFile::new(path, text.into()).unwrap().lines();
        assert!(!read(code.into()).is_same(0..9, &read(format!("{comment}{code}")), 0..9));
    }
}

#[test]
fn a_version_reads_the_same_after_any_other() {
    let scripts = [
        "f(\n  a,\n  // b\n)\ng()\nh()\n",
        "f(\n  a,\n  // b\n  c,\n)\ng()\nh()",
        "/*\nf(\n  a,\n  // b\n)\ng()\n*/\nh()\n",
        "x = `\nf(\n  a,\n  // b\n)\ng()\n`\nh()\n",
        "",
    ];
    let modules = [
        "def f():\n    a()\n    b()\n    c()\n    d()\ne()\n",
        "def f():\n    a()\n    b()\n    c()\n    d()\n    e()\n",
        "def f():\n    '''\n    a()\n    b()\n    c()\n    d()\n    '''\ne()\n",
        "def f():\n  if x:\n    a()\n    b()\n    c()\n    d()\ne()\n",
    ];
    for (path, versions) in [("a.js", &scripts[..]), ("a.py", &modules)] {
        let parsed = |text: &str| ParsedFile::new(path, text.into()).unwrap();
        for (base, text) in
            versions.iter().flat_map(|base| versions.iter().map(move |it| (base, *it)))
        {
            let as_edit = parsed(base).other_version(text.into()).unwrap();
            assert_eq!(as_edit.0, parsed(text).lines().0, "{text}");
        }
    }
}
