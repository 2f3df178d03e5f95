use crate::testing::Edit::{Rename, Replace, Write};
use crate::testing::{Files, Shop, changes, processes, report, users};

pub(crate) fn shops() -> Vec<Shop> {
    let (_manifest, sources) = PACKAGE.files.split_first().unwrap();
    vec![PACKAGE, Shop { language: "Swift, without a manifest", files: sources, ..PACKAGE }]
}

const PACKAGE: Shop = Shop {
    language: "Swift",
    files: &[
        (
            "Package.swift",
            r#"let package = Package(name: "Shop", targets: [
    .target(name: "Shop", dependencies: [.target(name: "Tax"), "EuTax"]),
    .target(name: "Tax"),
    .target(name: "EuTax"),
])"#,
        ),
        (
            "Sources/Shop/Checkout.swift",
            "@MainActor\npublic func handleCheckout(price: Double) -> Double { total(of: price) }\n",
        ),
        (
            "Sources/Shop/Order.swift",
            "import Tax

func total(of price: Double) -> Double {
    return round(price + tax(price) - discount(price))
}
",
        ),
        (
            "Sources/Tax/Tax.swift",
            "let RATE = 0.2\npublic func tax(_ price: Double) -> Double { price * RATE }\n",
        ),
        (
            "Sources/Shop/Money.swift",
            "func round(_ x: Double) -> Double { x }\nfunc discount(_ x: Double) -> Double { 1 }\n",
        ),
        ("Sources/Tax/Label.swift", "public let label = \"VAT\"\n"),
        ("Sources/EuTax/Tax.swift", "public func tax(_ price: Double) -> Double { price / 4 }\n"),
    ],
    entry: "handleCheckout",
    total: "total",
    tax: "tax",
    round: "round",
    rate: "RATE",
    tax_file: "Sources/Tax/Tax.swift",
    edit_tax: &[Replace("Sources/Tax/Tax.swift", "* RATE", "* RATE + 1")],
    insert_function: &[Replace("Sources/Tax/Tax.swift", "public", "func fee() {}\npublic")],
    reformat: &[Replace("Sources/Tax/Tax.swift", "price * RATE", "\n// Net.\n(price * RATE);\n")],
    delete_tax: &[Replace(
        "Sources/Tax/Tax.swift",
        "public func tax(_ price: Double) -> Double { price * RATE }",
        "",
    )],
    rename_file: &[Rename("Sources/Shop/Money.swift", "Sources/Shop/Cash.swift")],
    move_round: &[
        Replace("Sources/Shop/Money.swift", "func round(_ x: Double) -> Double { x }", ""),
        Write("Sources/Tax/Maths.swift", "public func round(_ x: Double) -> Double { x }\n"),
    ],
    edit_moved_round: &[Replace("Sources/Tax/Maths.swift", "{ x }", "{ x + 0.5 }")],
    change_rate: &[Replace("Sources/Tax/Tax.swift", "0.2", "0.25")],
    change_decorator: Some(&[Replace("Sources/Shop/Checkout.swift", "MainActor", "inlinable")]),
    repoint_import: Some(&[Replace("Sources/Shop/Order.swift", "import Tax", "import EuTax")]),
};

#[test]
fn folders_that_nothing_imports_are_one_module() {
    let files: Files = &[
        ("Sources/Models/Tax.swift", "func tax() {}"),
        ("Sources/Views/Cart.swift", "func total() { tax() }"),
    ];
    assert_eq!(users(files, "Sources/Models/Tax.swift", "tax"), ["total"]);
}

#[test]
fn a_target_may_have_its_own_path_and_be_named_in_a_call() {
    let files: Files = &[
        ("Package.swift", r#"[.target(name: "Tax", path: "lib"), .target(name: "App")]"#),
        ("lib/Tax.swift", "public func tax() {}"),
        ("Sources/App/A.swift", "import Tax\nfunc qualified() { Tax.tax() }"),
        ("Sources/App/B.swift", "func unimported() { tax() }"),
    ];
    assert_eq!(users(files, "lib/Tax.swift", "tax"), ["qualified"]);
}

#[test]
fn receivers_are_known_through_extensions_protocols_and_bindings() {
    let files: Files = &[
        ("Cart.swift", "protocol Taxed {}\nstruct Cart: Taxed { static let empty = Cart() }"),
        ("Taxed.swift", "extension Taxed { func tax() -> Int { 1 } }"),
        (
            "Till.swift",
            "class Till {
    var cart: Cart?
    func load() throws -> Cart? { nil }
    func byOptional() -> Int { 1 + cart!.tax() }
    func byGuard() { guard let cart = try? load() else { return }; cart.tax() }
    func byShorthand() { if let cart { cart.tax() } }
    func byGeneric<T: Taxed>(it: T) { it.tax() }
    func byStatic() { Cart.empty.tax() }
    func hidden(carts: [Other]) { for cart in carts { cart.tax() } }
}",
        ),
    ];
    let expected = ["Generic", "Guard", "Optional", "Shorthand", "Static"];
    assert_eq!(users(files, "Taxed.swift", "Taxed.tax"), expected.map(|it| format!("Till.by{it}")));
}

#[test]
fn extensions_of_outside_types_are_found() {
    let files: Files = &[
        ("Text.swift", "extension String { var slug: String { self }\n static let none = \"\" }"),
        (
            "Use.swift",
            "func a(it: String) { it.slug }\nfunc b() { \"x\".slug }
func c() { String.none }\nfunc d() -> String { .none }",
        ),
    ];
    assert_eq!(users(files, "Text.swift", "String.slug"), ["a", "b"]);
    assert_eq!(users(files, "Text.swift", "String.none"), ["c", "d"]);
}

const OVERLOADS: Files = &[
    (
        "Tax.swift",
        "func tax(net: Int, rate: Int = 0) -> Int { 1 }
func tax(gross: Int) -> Int { 2 }
func tax(net: Int, then: () -> Void) -> Int { 3 }",
    ),
    (
        "Use.swift",
        "func net() { tax(net: 1) }
func gross() { 1 + tax(gross: 1) }
func closure() { tax(net: 1) { } }",
    ),
];

#[test]
fn s11_labels_choose_among_overloads() {
    let report = report(OVERLOADS, &[Replace("Tax.swift", "{ 2 }", "{ 4 }")]);
    assert_eq!(changes(&report), ["Modified tax"]);
    assert_eq!(processes(&report), ["Export gross"]);
}

#[test]
fn a_changed_label_breaks_only_the_calls_that_use_it() {
    let report = report(OVERLOADS, &[Replace("Tax.swift", "gross:", "total:")]);
    let lines: Vec<_> = report.broken_references.iter().map(|broken| broken.line).collect();
    assert_eq!(lines, [2]);
}

#[test]
fn s16_nothing_is_linked_by_name_alone() {
    let files: Files = &[
        ("Store.swift", "class Store { func removeAll() { print(1) } }"),
        (
            "Use.swift",
            "func builtin() { var cache = [String: Int](); cache.removeAll() }
func given() { stores.forEach { $0.removeAll() } }",
        ),
    ];
    let report = report(files, &[Replace("Store.swift", "1", "2")]);
    assert_eq!(report.summary.risk_score, 0);
    assert_eq!(report.unresolved_callers.len(), 1);
}

#[test]
fn directives_among_members_and_empty_tuples_parse() {
    let files: Files = &[("A.swift", "enum A {\nfunc a() {}\n}")];
    let added = "#if DEBUG\n#warning(\"slow\")\nfunc b() { done(()) }\n#endif\nfunc a";
    let report = report(files, &[Replace("A.swift", "func a", added)]);
    assert_eq!(changes(&report), ["Added A.b"]);
    assert_eq!(report.unanalyzed_files, []);
}

#[test]
fn frameworks_give_entry_points_and_tests() {
    let files: Files = &[
        ("Tax.swift", "func tax() -> Int { 1 }"),
        ("main.swift", "print(tax())"),
        ("App.swift", "@main struct App { static func main() { tax() } }"),
        ("Show.swift", "struct Show: ParsableCommand { func run() { tax() } }"),
        (
            "Routes.swift",
            r#"struct Orders: RouteCollection {
    func boot(routes: RoutesBuilder) { routes.get("orders", ":id", use: show) }
    func show(req: Request) -> Int { tax() }
}
func routes(_ app: Application) { app.post("pay") { req in tax() } }"#,
        ),
        ("Tests/A.swift", "class TaxTests: XCTestCase { func testTax() { tax() } }"),
        ("Tests/B.swift", "@Test func isOne() { #expect(tax() == 1) }"),
    ];
    let report = report(files, &[Replace("Tax.swift", "1", "2")]);
    assert_eq!(
        processes(&report),
        [
            "Command Show.run",
            "Main App.main",
            "Main main.swift",
            "Route GET /orders/:id (Orders.show)",
            "Route POST /pay",
        ]
    );
    let tests: Vec<_> = report.affected_tests.iter().map(|test| &test.name).collect();
    assert_eq!(tests, ["TaxTests.testTax", "isOne"]);
}

#[test]
fn s11_the_types_of_arguments_choose_among_overloads_of_one_label() {
    let source = "func show(_ n: Int) -> Int { 1 }
func show(_ text: String) -> Int { 2 }
func show(padded n: Int, width: Int = 0) -> Int { 3 }
func whole(n: Int) -> Int { show(n) + show(7) }
func text() -> Int { show(\"x\") }
func padded() -> Int { show(padded: 7) }";
    for (body, caller) in [("{ 1 }", "whole"), ("{ 2 }", "text"), ("{ 3 }", "padded")] {
        let report = report(&[("A.swift", source)], &[Replace("A.swift", body, "{ 0 }")]);
        assert_eq!(processes(&report), [format!("Export {caller}")]);
    }
}

#[test]
fn a_comparison_is_not_of_the_type_of_its_operand() {
    let source = "func count() -> Int { 0 }
func show(_ n: Int) -> Int { 1 }
func show(_ flag: Bool) -> Int { 2 }
func run() -> Int { show(7 + 1 == count()) + show(7 < count()) }";
    let report = report(&[("A.swift", source)], &[Replace("A.swift", "{ 2 }", "{ 3 }")]);
    assert_eq!(processes(&report), ["Export run"]);
}

#[test]
fn a_member_is_modified_by_the_condition_around_it() {
    let files: Files = &[("A.swift", "enum A {\n#if DEBUG\nfunc a() {}\n#endif\nfunc b() {}\n}")];
    assert_eq!(changes(&report(files, &[Replace("A.swift", "DEBUG", "!DEBUG")])), ["Modified A.a"]);
}
