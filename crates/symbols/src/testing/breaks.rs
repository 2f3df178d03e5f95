//! What stops a merge, what does not, and what only makes the report a lower bound.

use super::Edit::{Remove, Replace, Write};
use super::{broken, report};

#[test]
fn a_default_import_breaks_when_its_export_or_its_asset_goes() {
    let files = [
        ("pad.ts", "export default function pad() {}"),
        ("logo.svg", "<svg/>"),
        ("page.css", "a {}"),
        (
            "page.ts",
            "import pad from './pad';\nimport logo from './logo.svg';\nimport './page.css';\npad(logo);",
        ),
    ];
    for (edit, expected) in [
        (Replace("pad.ts", "default ", ""), "page.ts:1 pad"),
        (Remove("logo.svg"), "page.ts:2 logo.svg"),
        (Remove("page.css"), "page.ts:3 page.css"),
    ] {
        assert_eq!(broken(&report(&files, &[edit]))[0], expected);
    }
}

#[test]
fn an_enums_lost_case_breaks_only_its_own_uses() {
    for (path, text, [open, shut]) in [
        ("a.ts", "enum Door { Ajar, Open, Shut }\n\nconst door = Door.Open;", [", Open", ", Shut"]),
        (
            "A.java",
            "enum Door { Ajar, Open, Shut }\n\nclass A { Door door = Door.Open; }",
            [", Open", ", Shut"],
        ),
        (
            "a.py",
            "class Door(Enum):\n    Ajar = 0; Open = 1; Shut = 2\ndoor = Door.Open",
            ["; Open = 1", "; Shut = 2"],
        ),
    ] {
        let without = |case| broken(&report(&[(path, text)], &[Replace(path, case, "")]));
        assert_eq!(without(open), [format!("{path}:3 Door.Open")]);
        assert_eq!(without(shut), [""; 0]);
    }
    let files = [("a.ts", "enum Door { Open }\nconst door = Door.Open;")];
    let as_object = Replace("a.ts", "enum Door { Open }", "const Door = { Open: 1 } as const;");
    assert_eq!(broken(&report(&files, &[as_object])), [""; 0]);
}

#[test]
fn a_smart_pointers_own_method_is_told_from_that_of_what_it_holds() {
    let methods = "int get() { return 1; } void reset() {}";
    let header = format!("struct Box {{ {methods} }};\nstruct Crate : Box {{}};");
    for (user, is_breaking) in [
        ("void f(const std::shared_ptr<Box> &box) { log(box); use(box.get()); }", false),
        ("class S { Box* raw() { return box_.get(); }\nstd::unique_ptr<Box> box_; };", false),
        ("using Held = std::shared_ptr<const Box>;\nvoid f(Held box) { use(box.get()); }", false),
        ("void f() { auto it = std::make_unique<Crate>(); it.reset(); }", false),
        ("void f(Box box, std::unique_ptr<Log> log) { use(log.get(), box.get()); }", true),
        ("void f(std::unique_ptr<Box> box) { use(box.get(), box->get()); }", true),
        ("void f(std::unique_ptr<Box> box) { box->reset(); }", true),
        ("void f(std::unique_ptr<Box> box) {}\nint g(Box &box) { return box.get(); }", true),
        ("void f(Box &box) {}\nvoid g(std::unique_ptr<Box> box) { use(box.get()); }", false),
        ("void f() { Box box = make_box(); box.reset(); }", true),
    ] {
        let files =
            [("box.hh", header.as_str()), ("a.cc", &format!("#include \"box.hh\"\n{user}"))];
        let report = report(&files, &[Replace("box.hh", methods, "")]);
        assert_eq!(report.is_breaking(), is_breaking, "{user}");
        assert!(is_breaking || report.summary.lower_bound, "{user}");
    }
}

#[test]
fn a_use_that_something_unseen_may_serve_is_no_break_and_makes_a_lower_bound() {
    let model =
        "class Cart < ApplicationRecord\n  def paid?; end\n  def show; self.paid?; end\nend";
    for (files, edit) in [
        (
            &[("A.java", "class A { static Log log; void f() { log.info(); } }")][..],
            Write("A.java", "@Slf4j class A { void f() { log.info(); } }"),
        ),
        (
            &[("app/models/cart.rb", model)],
            Replace("app/models/cart.rb", "def paid?; end", "enum :state, [:paid]"),
        ),
        (
            &[("A.kt", "class A(val a: Int, val tier: Int)\nfun f(a: A) = a.tier")],
            Replace("A.kt", ", val tier: Int", ""),
        ),
        (
            &[("shop/mw.py", "class Auth: pass"), ("settings.py", "MIDDLEWARE = ['shop.mw.Auth']")],
            Write("shop/mw.py", ""),
        ),
        (&[("a.js", "function pad() {}"), ("b.js", "pad();")], Write("a.js", "")),
    ] {
        let report = report(files, &[edit]);
        assert_eq!((report.is_breaking(), report.summary.lower_bound), (false, true), "{files:?}");
    }
}
