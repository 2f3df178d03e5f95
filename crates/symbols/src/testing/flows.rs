//! The rules for processes, tests and the lower bound, which no language changes.

use super::Edit::{Replace, Write};
use super::{processes, report};
use crate::Report;

/// The report on changing `return 1` in the first file.
fn edited(files: &[(&str, &str)]) -> Report {
    report(files, &[Replace(files[0].0, "return 1", "return 2")])
}

const CACHE: (&str, &str) = (
    "cache.ts",
    "export class Cache implements Store { get() { return 1; } }
export interface Store { get(): number }",
);

#[test]
fn steps_follow_the_shortest_path_and_the_count_covers_the_whole_flow() {
    let source = "export function a() { b(); c(); } function b() { c(); }
function c() { d(); return 1; } function d() { e(); } function e() {}";
    let report = edited(&[("a.ts", source)]);
    let [flow] = &report.affected_processes[..] else { panic!("{:?}", processes(&report)) };
    assert_eq!((flow.changed_steps[0].step, flow.step_count), (2, 4));
}

#[test]
fn every_process_is_listed() {
    let routes: String = (0..500).map(|n| format!("app.get('/{n}', () => f());\n")).collect();
    let report = edited(&[("a.ts", &format!("function f() {{ return 1; }}\n{routes}"))]);
    assert_eq!((report.affected_processes.len(), report.summary.risk_score), (500, 3));
}

#[test]
fn a_public_cycle_is_one_process() {
    let report =
        edited(&[("a.ts", "export function a() { b(); return 1; } export function b() { a(); }")]);
    assert_eq!(report.affected_processes.len(), 1);
}

#[test]
fn an_unused_private_function_scores_nothing_even_if_it_recurses() {
    let summary = edited(&[("a.ts", "function a() { a(); return 1; }")]).summary;
    assert_eq!((summary.modified_count, summary.risk_score, summary.affected_count), (1, 0, 0));
}

#[test]
fn a_deleted_route_is_an_affected_process() {
    let report = report(&[("a.ts", "app.get('/old', () => 1);")], &[Write("a.ts", "")]);
    assert_eq!(processes(&report), ["Route GET /old"]);
}

#[test]
fn tests_are_listed_apart_from_processes() {
    let tests = "import { tax } from './tax';
describe('tax', () => { it('adds', () => { tax(); }); it('is elsewhere', () => {}); });";
    let report =
        edited(&[("tax.ts", "export function tax() { return 1; }"), ("tax.test.ts", tests)]);
    assert_eq!(processes(&report), ["Export tax"]);
    assert_eq!(report.affected_tests.iter().map(|test| &test.name).collect::<Vec<_>>(), ["adds"]);
}

#[test]
fn s16_a_built_in_receiver_is_neither_linked_nor_in_doubt() {
    let report =
        edited(&[CACHE, ("a.ts", "const cache = new Map();\nexport const a = () => cache.get();")]);
    assert_eq!(processes(&report), ["Export Cache.get"]);
    assert_eq!((report.summary.risk_score, report.summary.lower_bound), (0, false));
}

#[test]
fn s16_an_unknown_receiver_is_not_linked_and_makes_a_lower_bound() {
    let report = edited(&[CACHE, ("a.ts", "export const a = (injected) => injected.get();")]);
    assert_eq!(processes(&report), ["Export Cache.get"]);
    assert_eq!(report.unresolved_callers[0].file_path, "a.ts");
    assert!(report.summary.explanation.contains("lower bound"));
}

#[test]
fn s16_a_declared_interface_links_and_a_sibling_class_does_not() {
    let users = "import { Store } from './cache';
class Disk implements Store { get() {} }
export const any = (store: Store) => store.get(), disk = (store: Disk) => store.get();";
    let report = edited(&[CACHE, ("a.ts", users)]);
    assert_eq!(processes(&report), ["Export any"]);
    assert!(report.summary.lower_bound);
}

#[test]
fn markdown_lists_what_the_json_does() {
    let report = edited(&[("a|b.ts", "function f() { return 1; }\napp.get('/x', () => f());")]);
    let markdown = report.to_markdown();
    assert!(markdown.starts_with("## Change risk: medium\n"));
    assert!(markdown.contains("| Modified | `f` | Function | `a\\|b.ts:1` | 1 |"), "{markdown}");
    assert!(markdown.contains("| `GET /x` | route | `a\\|b.ts` | 2 | `f` at 2 |"), "{markdown}");
}

#[test]
fn an_unparsed_file_with_a_changed_name_makes_a_lower_bound() {
    let pad = ("fmt.rb", "def pad\n  return 1\nend");
    let report = edited(&[pad, ("a.html.erb", "<%= pad %>"), ("b.haml", "= pad")]);
    assert!(report.summary.lower_bound);
    let [file] = &report.unanalyzed_files[..] else { panic!("{:?}", report.unanalyzed_files) };
    assert_eq!(
        (&*file.file_path, &*file.reason),
        (
            "a.html.erb",
            "not in a supported language, and has the name pad, as does 1 other such file"
        )
    );
    let minified = "pad();".repeat(1000);
    let script = ("fmt.js", "export function pad() { return 1; }");
    assert!(edited(&[script, ("all.js", &minified)]).summary.lower_bound);
    for other in [("a.html.erb", "<%= padding %>"), ("README.md", "pad"), ("a.css", ".pad {}")] {
        assert!(!edited(&[pad, other]).summary.lower_bound, "{other:?}");
    }
}

#[test]
fn a_callable_object_runs_for_whoever_makes_it() {
    let gate =
        "class Gate:\n    def __call__(self): return 1\n    @staticmethod\n    def help(): pass
class Strict(Gate): pass\nclass Open(Gate):\n    def __call__(self): pass\ngate = Gate()";
    let routes = "from gate import Gate, Open, Strict, gate
@app.get('/a')\ndef a(user=Depends(Gate())): pass
@app.get('/b', dependencies=[Depends(gate)])\ndef b(): pass
@app.get('/c')\ndef c(user=Depends(Strict())): pass
@app.get('/d')\ndef d(user=Depends(Open())): Gate.help()";
    let files = [("gate.py", gate), ("api.py", routes)];
    assert_eq!(
        processes(&edited(&files)),
        ["Route GET /a (a)", "Route GET /b (b)", "Route GET /c (c)"]
    );

    let query = crate::Query { endpoint: "GET /a", is_stated: true, may_serve: &|_| true };
    let flow =
        crate::Engine::in_memory().flow(&crate::MemoryTree::from_iter(files), query).unwrap();
    assert!(flow.steps.iter().any(|step| step.place.name == "Gate.__call__"));
}

#[test]
fn other_languages_have_callable_objects_too() {
    for source in [
        (
            "a.php",
            "<?php class Gate { function __invoke() { return 1; } }\nfunction run() { guard(new Gate()); }",
        ),
        (
            "a.kt",
            "class Gate {\n  operator fun invoke(): Int { return 1 }\n}\nfun run() { guard(Gate()) }",
        ),
        (
            "a.swift",
            "struct Gate {\n  func callAsFunction() -> Int { return 1 }\n}\nfunc run() { check(Gate()) }",
        ),
        ("a.cpp", "struct Gate { int operator()() { return 1; } };\nvoid run() { guard(Gate()); }"),
    ] {
        assert_eq!(processes(&edited(&[source])), ["Export run"], "{}", source.0);
    }
}

#[test]
fn a_member_that_another_class_supplies_is_not_broken() {
    let mixin = "class Mixin:\n    def show(self): return self.total()\n";
    let cart =
        "class Cart:\n    def total(self): return 1\n    def pay(self): return self.total()\n";
    let without_total = "class Cart:\n    def pay(self): return self.total()\n";
    let files = [("a.py", &*format!("{mixin}{cart}"))];
    let broken_by = |text: String| super::broken(&report(&files, &[Write("a.py", &text)]));

    assert_eq!(broken_by(format!("{mixin}{without_total}")), ["a.py:4 Cart.total"]);
    let subclass = "class Big(Cart):\n    def total(self): return 1\n";
    assert_eq!(broken_by(format!("{mixin}{without_total}{subclass}")), [""; 0]);
}

#[test]
fn a_change_that_still_runs_breaks_nothing() {
    let options = "export default { computed: {}, watch: { text() {}, on() { this.text; } } };";
    let moved = "export default { computed: { on() { this.text; } }, watch: { text() {} } };";
    let php = [("a.php", "<?php namespace A; class B {}"), ("c.php", "<?php use A\\B;")];
    let polyfill = [
        ("a.php", "<?php if (!function_exists('has')) { function has() {} }"),
        ("b.php", "<?php has();"),
    ];
    let reopened = [
        ("lib/ext.rb", "module Enumerable\n  def a; end\nend"),
        ("b.rb", "class B\n  include Enumerable\nend"),
    ];
    let python = [("hc/chat/signal/__init__.py", "a = 1"), ("hc/run.py", "import signal")];
    for (files, edit) in [
        (&[("a.js", "let a, b;\nb = 1;")][..], Write("a.js", "let a; let\n  b;\nb = 1;")),
        (&[("a.js", options)], Write("a.js", moved)),
        (&polyfill, Write("a.php", "<?php")),
        (&reopened, Write("lib/ext.rb", "")),
        (
            &[("a.rb", "class A < Model\n  def b; c; end\n  def c; end\nend")],
            Write("a.rb", "class A < Model\n  def b; c; end\nend"),
        ),
        (&php, Write("a.php", "<?php")),
        (&python, Write("hc/chat/__init__.py", "")),
    ] {
        assert_eq!(super::broken(&report(files, &[edit])), [""; 0], "{files:?}");
    }
}

#[test]
fn a_dependency_of_a_mounted_router_affects_its_routes() {
    let files = [
        ("gate.py", "class Gate:\n    def __call__(self):\n        return 1\n"),
        ("admin.py", "router = APIRouter()\n@router.get('/users')\ndef users(): pass\n"),
        (
            "main.py",
            "from gate import Gate\nfrom admin import router\napp.include_router(router, dependencies=[Depends(Gate())])\n",
        ),
    ];
    let report = report(&files, &[Replace("gate.py", "1", "2")]);
    assert_eq!(processes(&report), ["Route GET /users (users)", "Script main.py"]);
}
