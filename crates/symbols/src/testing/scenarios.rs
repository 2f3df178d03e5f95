//! The symbol diff's rules, which no language changes. TypeScript stands for them all.

use super::Edit::{Remove, Rename, Replace, Write};
use super::{broken, changes, processes, report};
use crate::{Report, RiskLevel};

const TAX: (&str, &str) = ("src/tax.ts", "export function tax(x) { return x * 0.2; }");
const ORDER: (&str, &str) =
    ("src/order.ts", "import { tax } from './tax';\nexport function total(x) { return tax(x); }");

fn moves(report: &Report) -> Vec<String> {
    report
        .moved_symbols
        .iter()
        .map(|moved| format!("{} to {}", moved.from.name, moved.name))
        .collect()
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

#[test]
fn s5_an_import_left_behind_is_broken() {
    let effect = ("src/setup.ts", "import './tax';");
    let report = report(&[TAX, ORDER, effect], &[Rename(TAX.0, "src/vat.ts")]);
    assert_eq!(moves(&report), ["tax to tax"]);
    assert_eq!(
        broken(&report),
        ["src/order.ts:1 tax", "src/order.ts:2 tax", "src/setup.ts:1 src/tax.ts"]
    );
    assert_eq!((report.summary.risk_score, report.summary.risk_level), (0, RiskLevel::High));
}

#[test]
fn a_renamed_function_is_moved_and_its_old_name_is_broken() {
    let report = report(&[TAX, ORDER], &[Replace(TAX.0, "tax", "vat")]);
    assert_eq!((moves(&report), changes(&report)), (vec!["tax to vat".into()], vec![]));
    assert_eq!(broken(&report), ["src/order.ts:1 tax", "src/order.ts:2 tax"]);
}

#[test]
fn a_private_function_that_moves_and_becomes_exported_only_moved() {
    let files = [("a.ts", "function half(x) { return x / 2; }\nexport const f = () => half(1);")];
    let edits = [
        Replace("a.ts", "function half(x) { return x / 2; }", "import { half } from './b';"),
        Write("b.ts", "export function half(x) { return x / 2; }"),
    ];
    let report = report(&files, &edits);
    assert_eq!((moves(&report), changes(&report)), (vec!["half to half".into()], vec![]));
}

#[test]
fn a_dropped_export_or_import_breaks_its_users() {
    let unexported = report(&[TAX, ORDER], &[Replace(TAX.0, "export ", "")]);
    assert_eq!(broken(&unexported), ["src/order.ts:1 tax", "src/order.ts:2 tax"]);
    let unimported = report(&[TAX, ORDER], &[Replace(ORDER.0, "import { tax } from './tax';", "")]);
    assert_eq!(broken(&unimported), ["src/order.ts:2 tax"]);
}

#[test]
fn a_deletion_that_takes_its_uses_along_breaks_nothing() {
    let replaced =
        report(&[TAX, ORDER], &[Remove(TAX.0), Replace(ORDER.0, "./tax", "tax-library")]);
    assert_eq!(changes(&replaced), ["Deleted tax", "Modified total"]);
    assert_eq!(broken(&replaced), [""; 0]);
}

#[test]
fn a_new_import_of_a_deleted_function_is_broken() {
    let report = report(&[TAX], &[Remove(TAX.0), Write(ORDER.0, ORDER.1)]);
    assert_eq!(broken(&report), ["src/order.ts:1 tax", "src/order.ts:2 tax"]);
}

#[test]
fn s6_a_repointed_re_export_modifies_users_in_unchanged_files() {
    for barrel in ["export { tax } from './us';", "export * from './us';"] {
        let files = [(TAX.0, barrel), ("src/us.ts", TAX.1), ("src/eu.ts", TAX.1), ORDER];
        assert_eq!(changes(&report(&files, &[Replace(TAX.0, "./us", "./eu")])), ["Modified total"]);
    }
}

#[test]
fn s10_paths_match_exactly() {
    let files =
        [TAX, ORDER, ("packages/x/src/tax.ts", TAX.1), ("packages/x/src/order.ts", ORDER.1)];
    let report = report(&files, &[Replace(TAX.0, "0.2", "0.3")]);
    let symbols = report.changed_symbols.iter().map(|symbol| &symbol.file_path);
    let flows = report.affected_processes.iter().map(|process| &process.file_path);
    assert_eq!(symbols.chain(flows).collect::<Vec<_>>(), [TAX.0, ORDER.0]);
}

#[test]
fn s11_namesakes_are_told_apart_by_owner_and_not_by_line() {
    let (a, b) = ("class A { run() { return 1; } }\n", "class B { run() { return 2; } }\n");
    let users = "export const a = () => new A().run(), b = () => new B().run();";
    let after = [b, &a.replace('1', "3"), users].concat();
    let report = report(&[("x.ts", &[a, b, users].concat())], &[Write("x.ts", &after)]);
    assert_eq!(report.changed_symbols[0].id, "Method:x.ts:A.run");
    assert_eq!(
        (changes(&report), processes(&report)),
        (vec!["Modified A.run".into()], vec!["Export a".into()])
    );
}

#[test]
fn a_class_is_modified_only_by_its_own_tokens() {
    let files = [("a.ts", "export class A { size = 1; f() { return 1; } }")];
    let changed = |old, new| changes(&report(&files, &[Replace("a.ts", old, new)]));
    assert_eq!(changed("f()", "g() {} f()"), ["Added A.g"]);
    assert_eq!(changed("size = 1;", ""), ["Deleted A.size"]);
    assert_eq!(changed("class A", "class A extends B"), ["Modified A"]);
}

#[test]
fn a_renamed_class_takes_its_members_along() {
    let files = [("a.ts", "class A { f() { return 1; } g() { return 2; } }")];
    let report =
        report(&files, &[Replace("a.ts", "class A", "class B"), Replace("a.ts", "2", "3")]);
    assert_eq!(moves(&report), ["A to B", "A.f to B.f"]);
    assert_eq!(changes(&report), ["Modified B.g"]);
}

#[test]
fn punctuation_that_changes_meaning_is_a_change() {
    for (old, new) in
        [("(a + b) * c", "a + b * c"), ("[, a]", "[a]"), ("'a b'", "'a  b'"), ("a", "a()")]
    {
        let source = format!("function f() {{ return {old}; }}");
        let report = report(
            &[("a.ts", &source)],
            &[Write("a.ts", &format!("function f() {{ return {new}; }}"))],
        );
        assert_eq!(changes(&report), ["Modified f"], "{old}");
    }
}

#[test]
fn s14_thousands_of_edits_are_all_reported() {
    let version = |step: usize| {
        numbered(3000, |n| format!("export function f{n}() {{ return f{}() + {step}; }}", n + 1))
    };
    let report = report(&[("a.ts", &version(1))], &[Write("a.ts", &version(2))]);
    assert_eq!((report.summary.modified_count, report.summary.risk_score), (3000, 3 * 2999));
    assert_eq!(report.affected_processes[0].step_count, 3000);
}

#[test]
fn s14_a_half_parsable_file_is_analyzed_and_listed() {
    let source = "export function a() { return 1; }\nexport function b() { return 2; }\n";
    let edits =
        [Replace("a.ts", "1", "3"), Replace("a.ts", "b() { return 2; }", "b( { return ((2;")];
    let report = report(&[("a.ts", source)], &edits);
    assert_eq!(changes(&report), ["Modified a"]);
    assert!(report.unanalyzed_files[0].reason.starts_with("partly parsed"));
}

#[test]
fn s14_a_file_that_becomes_unreadable_has_deleted_nothing() {
    let report = report(&[TAX, ORDER], &[Write(TAX.0, "\0")]);
    assert_eq!((changes(&report), broken(&report)), (vec![], vec![]));
    assert!(report.summary.explanation.contains("lower bound"));
}

#[test]
fn long_chains_and_cycles_end() {
    let aliases = numbered(2000, |n| format!("const a{n} = a{};", (n + 1) % 2000));
    let chain = ".run()".repeat(400);
    let source = format!(
        "{aliases}class A extends A {{ run() {{ return 1; }} }}\nexport const f = () => a0{chain};"
    );
    let report = report(&[("a.ts", &source)], &[Replace("a.ts", "return 1", "return 2")]);
    assert_eq!(changes(&report), ["Modified A.run"]);
}

#[test]
fn new_symbols_are_low_risk_and_deleted_ones_critical() {
    let functions =
        |count| numbered(count, |n| format!("export function f{n}() {{ return {n}; }}"));
    let added = report(&[], &[Write("a.ts", &functions(300))]).summary;
    assert_eq!((added.added_count, added.risk_score, added.risk_level), (300, 0, RiskLevel::Low));
    let deleted = report(&[("a.ts", &functions(45))], &[Remove("a.ts")]).summary;
    assert_eq!((deleted.risk_score, deleted.risk_level), (225, RiskLevel::Critical));
}

#[test]
fn the_json_has_the_contracts_keys() {
    let edits = [Replace(TAX.0, "0.2", "0.3"), Write("a.bin", "\0")];
    let json = serde_json::to_value(report(&[TAX, ORDER], &edits)).unwrap();
    for (pointer, expected) in [
        ("/summary/risk_level", "medium"),
        ("/changed_symbols/0/type", "Function"),
        ("/changed_symbols/0/filePath", TAX.0),
        ("/changed_symbols/0/change_type", "Modified"),
        ("/affected_processes/0/process_type", "export"),
        ("/affected_processes/0/changed_steps/0/symbol", "tax"),
        ("/unanalyzed_files/0/filePath", "a.bin"),
    ] {
        assert_eq!(json.pointer(pointer).unwrap(), expected);
    }
}
