use crate::testing::Edit::{Rename, Replace, Write};
use crate::testing::{Files, Shop, changes, processes, report, users};

pub(crate) fn shops() -> Vec<Shop> {
    let without_manifest =
        Shop { language: "Rust without Cargo.toml", files: &RUST.files[1..], ..RUST };
    vec![RUST, without_manifest]
}

const ROUND: &str = "pub fn round(x: f64) -> f64 { x.round() }\n";

const RUST: Shop = Shop {
    language: "Rust",
    files: &[
        ("Cargo.toml", "[package]\nname = \"shop\"\n"),
        (
            "src/main.rs",
            r#"mod eu;
mod money;
mod order;
mod tax;
pub use tax::tax;

#[post("/checkout")]
async fn handle_checkout(price: f64) -> String { format!("{}", order::total(price)) }
"#,
        ),
        (
            "src/order.rs",
            "use crate::money::{discount, round};
use super::tax::tax;

pub fn total(price: f64) -> f64 {
    round(price + tax(price) - discount(price))
}
",
        ),
        (
            "src/tax.rs",
            "const RATE: f64 = 0.2;\npub fn tax(price: f64) -> f64 { price * RATE }\npub fn label() {}\n",
        ),
        (
            "src/money.rs",
            "pub fn round(x: f64) -> f64 { x.round() }\npub fn discount(x: f64) -> f64 { x / 10.0 }\n",
        ),
        ("src/eu/mod.rs", "pub fn tax(price: f64) -> f64 { price / 4.0 }\n"),
    ],
    entry: "handle_checkout",
    total: "total",
    tax: "tax",
    round: "round",
    rate: "RATE",
    tax_file: "src/tax.rs",
    edit_tax: &[Replace("src/tax.rs", "price * RATE", "price * RATE + 1.0")],
    insert_function: &[Replace("src/tax.rs", "pub fn tax", "pub fn fee() {}\npub fn tax")],
    reformat: &[
        Replace(
            "src/tax.rs",
            "pub fn tax(price: f64)",
            "/// VAT.\npub fn tax(\n    price: f64,\n)",
        ),
        Replace("src/tax.rs", "price * RATE", "\n    price /* net */ * RATE\n"),
    ],
    delete_tax: &[Replace("src/tax.rs", "pub fn tax(price: f64) -> f64 { price * RATE }", "")],
    rename_file: &[
        Rename("src/money.rs", "src/cash.rs"),
        Replace("src/main.rs", "mod money", "mod cash"),
        Replace("src/order.rs", "money", "cash"),
    ],
    move_round: &[
        Replace("src/money.rs", ROUND, ""),
        Write("src/maths.rs", ROUND),
        Replace("src/main.rs", "mod money;", "mod maths;\nmod money;"),
        Replace("src/order.rs", "money::{discount, round}", "{maths::round, money::discount}"),
    ],
    edit_moved_round: &[Replace("src/maths.rs", "x.round()", "(x + 0.1).round()")],
    change_rate: &[Replace("src/tax.rs", "0.2", "0.25")],
    change_decorator: Some(&[Replace("src/main.rs", "post", "put")]),
    repoint_import: Some(&[Replace("src/order.rs", "tax::tax", "eu::tax")]),
};

#[test]
fn paths_are_followed_through_modules_exports_and_crates() {
    let files: Files = &[
        ("core/Cargo.toml", "[package]\nname = \"shop-core\"\n"),
        ("core/src/lib.rs", "mod rates;\npub use rates::vat::*;\n"),
        ("core/src/rates.rs", "pub mod vat;\nmod inner { fn nested() { super::vat::tax(); } }\n"),
        (
            "core/src/rates/vat.rs",
            "pub fn tax() {}\nmod tests { use super::*; fn globbed() { tax() } }",
        ),
        ("core/tests/it.rs", "fn integration() { assert_eq!(shop_core::tax(), ()); }\n"),
        ("app/Cargo.toml", "[dependencies]\nbase = { package = \"shop-core\" }\nother = \"1\"\n"),
        (
            "app/src/main.rs",
            "use base::{self as b, tax as vat};
fn renamed() { vat() }
fn aliased(b: u8) { b::tax() }
fn outside() { other::tax() }
fn hidden(vat: fn()) { vat() }
",
        ),
    ];
    let expected = ["aliased", "inner.nested", "integration", "renamed", "tests.globbed"];
    assert_eq!(users(files, "core/src/rates/vat.rs", "tax"), expected);
}

const STORES: Files = &[
    (
        "src/store.rs",
        "pub trait Source { fn load(&self) -> u8; }
pub struct Store { get: u8 }
impl Store {
    pub fn open() -> Result<Self, ()> { Err(()) }
    pub fn get(&self) -> u8 { self.get }
}
impl Source for Store { fn load(&self) -> u8 { 1 } }
impl Display for Store { fn fmt(&self) { 2 } }
impl Debug for Store { fn fmt(&self) { 3 } }
",
    ),
    (
        "src/lib.rs",
        "mod store;
use std::collections::HashMap;
use store::{Source, Store};
struct App { store: Arc<Store> }
impl App { fn field(&self) { self.store.get(); } }
fn result() { let store = Store::open()?; store.get(); }
fn matched() { if let Ok(store) = Store::open() { println!(\"{}\", store.get()); } }
fn builtin(known: &HashMap<u8, u8>) { let new = HashMap::new(); known.get(&1); new.get(&1); }
pub fn dynamic(source: &dyn Source) { source.load(); }
pub fn generic<S>(source: S) where S: Source + Send { source.load(); }
",
    ),
];

#[test]
fn a_method_is_found_by_its_receiver_and_never_by_name() {
    assert_eq!(users(STORES, "src/store.rs", "Store.get"), ["App.field", "matched", "result"]);
    let report = report(STORES, &[Replace("src/store.rs", "self.get", "self.get + 1")]);
    assert!(!report.summary.lower_bound);
}

#[test]
fn a_field_does_not_stand_in_for_a_deleted_method() {
    let deleted = Replace("src/store.rs", "pub fn get(&self) -> u8 { self.get }", "");
    let report = report(STORES, &[deleted]);
    let lines: Vec<u32> = report.broken_references.iter().map(|broken| broken.line).collect();
    assert_eq!(lines, [5, 6, 7]);
}

#[test]
fn a_call_through_a_trait_reaches_its_implementation() {
    let report = report(STORES, &[Replace("src/store.rs", "{ 1 }", "{ 0 }")]);
    assert_eq!(processes(&report), ["Export dynamic", "Export generic"]);
}

#[test]
fn methods_of_one_name_are_told_apart_by_their_trait() {
    let report = report(
        STORES,
        &[Replace("src/store.rs", "impl Display for Store { fn fmt(&self) { 2 } }", "")],
    );
    assert_eq!(changes(&report), ["Deleted Store.fmt"]);
    assert!(report.changed_symbols[0].id.contains("Display"));
}

#[test]
fn macros_link_their_callers_to_their_bodies() {
    let files: Files = &[
        ("src/macros.rs", "macro_rules! taxed { ($x:expr) => { $crate::tax($x) }; }\n"),
        (
            "src/main.rs",
            "#[macro_use]\nmod macros;
lazy_static! { static ref RATE: u8 = 1; }
fn tax(x: u8) { println!(\"{RATE}\") }
fn main() { taxed!(2); }
",
        ),
    ];
    let report = report(files, &[Replace("src/main.rs", "= 1", "= 3")]);
    assert_eq!(changes(&report), ["Modified RATE"]);
    assert_eq!(report.affected_processes[0].changed_steps[0].step, 4);
}

#[test]
fn routes_and_tests_are_told_apart() {
    let source = r#"fn tax() -> u8 { 1 }
async fn list() { tax(); }
async fn remove() { tax(); }
fn app() {
    Router::new().route("/orders", get(list).post(|| async { tax() }));
    web::resource("/order").route(web::delete().to(remove));
}
#[cfg(test)]
mod tests {
    #[tokio::test]
    async fn taxes() { super::tax(); }
}
"#;
    let report = report(&[("src/lib.rs", source)], &[Replace("src/lib.rs", "{ 1 }", "{ 2 }")]);
    let expected =
        ["Route DELETE /order (remove)", "Route GET /orders (list)", "Route POST /orders"];
    assert_eq!(processes(&report), expected);
    assert_eq!(report.affected_tests[0].name, "tests.taxes");
}

#[test]
fn braces_that_rustfmt_adds_change_nothing() {
    let files: Files = &[("a.rs", "fn f(x: u8) { match x { 0 => return, _ => g(|y| y + 1), } }")];
    let wrapped = "fn f(x: u8) { match x { 0 => { return; } _ => { g(|y| { y + 1 }) } } }";
    assert_eq!(changes(&report(files, &[Write("a.rs", wrapped)])), [""; 0]);
}

#[test]
fn an_inline_module_does_not_stand_in_for_its_deleted_namesake() {
    let source = "mod tax { pub fn tax() {} }\nuse tax::tax;\nfn main() { tax(); }\n";
    let report = report(&[("main.rs", source)], &[Replace("main.rs", "pub fn tax() {}", "")]);
    assert!(report.broken_references.iter().any(|broken| broken.line == 3));
    assert_eq!(processes(&report), ["Main main"]);
}
