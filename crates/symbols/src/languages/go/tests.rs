use crate::testing::Edit::{Remove, Rename, Replace, Write};
use crate::testing::{Files, Shop, changes, processes, report, users};

pub(crate) fn shops() -> Vec<Shop> {
    let without_manifest = Shop { language: "Go without go.mod", files: &GO.files[1..], ..GO };
    vec![GO, without_manifest]
}

const ROUND: &str = "func round(x float64) float64 { return float64(int(x)) }\n";

const GO: Shop = Shop {
    language: "Go",
    files: &[
        ("go.mod", "module example.com/shop\n"),
        (
            "main.go",
            r#"package main
import ("net/http"; "example.com/shop/order")
func main() { http.HandleFunc("POST /checkout", handleCheckout) }
func handleCheckout(w http.ResponseWriter, r *http.Request) { order.Total(1) }
"#,
        ),
        (
            "order/order.go",
            r#"package order
import "example.com/shop/tax"
func Total(price float64) float64 {
	return round(price + tax.Tax(price) - discount(price))
}
"#,
        ),
        (
            "order/money.go",
            "package order
func round(x float64) float64 { return float64(int(x)) }
func discount(x float64) float64 { return x / 10 }
",
        ),
        (
            "tax/tax.go",
            r#"package tax
const Rate = 0.2
func Tax(price float64) float64 { return price * Rate }
func Label() string { return "VAT" }
"#,
        ),
        ("eu/tax/tax.go", "package tax\nfunc Tax(price float64) float64 { return price / 4 }\n"),
    ],
    entry: "handleCheckout",
    total: "Total",
    tax: "Tax",
    round: "round",
    rate: "Rate",
    tax_file: "tax/tax.go",
    edit_tax: &[Replace("tax/tax.go", "price * Rate", "price*Rate + 1")],
    insert_function: &[Replace("tax/tax.go", "func Tax", "func Fee() {}\nfunc Tax")],
    reformat: &[
        Replace(
            "tax/tax.go",
            "{ return price * Rate }",
            "{\n\t// Net.\n\treturn (price * Rate)\n}",
        ),
        Replace("tax/tax.go", "const Rate = 0.2", "const (\n\tRate = 0.2 // VAT\n)"),
    ],
    delete_tax: &[Replace(
        "tax/tax.go",
        "func Tax(price float64) float64 { return price * Rate }",
        "",
    )],
    rename_file: &[Rename("order/money.go", "order/cash.go")],
    move_round: &[
        Replace("order/money.go", ROUND, ""),
        Write(
            "order/maths.go",
            "package order\nfunc round(x float64) float64 { return float64(int(x)) }\n",
        ),
    ],
    edit_moved_round: &[Replace("order/maths.go", "int(x)", "int(x + 0.5)")],
    change_rate: &[Replace("tax/tax.go", "0.2", "0.25")],
    change_decorator: None,
    repoint_import: Some(&[Replace("order/order.go", "shop/tax", "shop/eu/tax")]),
};

#[test]
fn imports_are_followed_across_modules_and_under_any_name() {
    let files: Files = &[
        ("lib/go.mod", "module x.io/lib/v2\n"),
        ("lib/rates/a.go", "package vat\nfunc Tax() {}\n"),
        ("app/go.mod", "module x.io/app\n"),
        ("app/a.go", "package app\nimport \"x.io/lib/v2/rates\"\nfunc byClause() { vat.Tax() }\n"),
        ("app/b.go", "package app\nimport r \"x.io/lib/v2/rates\"\nfunc renamed() { r.Tax() }\n"),
        ("app/c.go", "package app\nimport . \"x.io/lib/v2/rates\"\nfunc dotted() { Tax() }\n"),
        ("app/d.go", "package app\nimport \"y.io/rates\"\nfunc outside() { rates.Tax() }\n"),
    ];
    assert_eq!(users(files, "lib/rates/a.go", "Tax"), ["byClause", "dotted", "renamed"]);
}

const STORES: Files = &[
    (
        "store.go",
        "package p
type Store struct{ sync.Mutex }
type Cache struct{}
type Cents int
type Getter interface{ Get() int }
func NewStore() (*Store, error) { return nil, nil }
",
    ),
    (
        "methods.go",
        "package p
func (s *Store) Get() int { return 1 }
func (c Cache) Get() int { return 2 }
func (c Cents) Format() string { return \"\" }
",
    ),
    (
        "use.go",
        "package p
import \"net/http\"
type Embeds struct{ *Store }
type Holds struct{ store *Store }
func embedded(e Embeds) { e.Get() }
func (h *Holds) field() { h.store.Get() }
func result() { s, _ := NewStore(); s.Get() }
func switched(x any) { switch v := x.(type) { case *Store: v.Get() } }
func other() { c := &Cache{}; c.Get() }
func outside(h http.Header) { h.Get(\"a\") }
func injected(g Getter) { g.Get() }
func converted() { Cents(1).Format() }
",
    ),
];

#[test]
fn a_method_is_found_by_its_receiver_and_never_by_name() {
    let expected = ["Holds.field", "embedded", "result", "switched"];
    assert_eq!(users(STORES, "methods.go", "Store.Get"), expected);
    let report = report(STORES, &[Replace("methods.go", "return 1", "return 3")]);
    assert_eq!(changes(&report), ["Modified Store.Get"]);
    assert!(report.summary.lower_bound);
}

#[test]
fn a_deleted_method_breaks_its_calls() {
    let report = report(STORES, &[Remove("methods.go")]);
    let lines: Vec<u32> = report.broken_references.iter().map(|broken| broken.line).collect();
    assert_eq!(lines, [5, 6, 7, 8, 9, 12]);
}

#[test]
fn routes_jobs_commands_and_tests_are_told_apart() {
    let files: Files = &[
        (
            "app.go",
            r#"package app
func tax() int { return 1 }
func list(c *gin.Context) { tax() }
func sweep() { tax() }
func setup(r *gin.Engine, c *cron.Cron) {
	r.GET("/orders", auth(), list)
	r.Post("/orders", func(w http.ResponseWriter, r *http.Request) { tax() })
	c.AddFunc("@daily", sweep)
}
var serve = &cobra.Command{Use: "serve [port]", Run: func() { tax() }}
"#,
        ),
        ("app_test.go", "package app\nfunc TestTax(t *testing.T) { tax() }\n"),
    ];
    let report = report(files, &[Replace("app.go", "return 1", "return 2")]);
    let expected =
        ["Command serve", "Job @daily (sweep)", "Route GET /orders (list)", "Route POST /orders"];
    assert_eq!(processes(&report), expected);
    assert_eq!(report.affected_tests[0].name, "TestTax");
}

const LIBRARY: &str = "vendor/example.org/queue/queue.go";

const VENDORING: Files = &[
    ("go.mod", "module example.com/shop\n"),
    (
        "shop.go",
        "package shop\ntype Cart struct{}\nfunc (c Cart) Flush() int { return 1 }\n\
         func Drain() { for _, it := range all { it.Flush() } }\n",
    ),
    ("vendor/modules.txt", "# example.org/queue v1.0.0\n"),
    (LIBRARY, "package queue\ntype Queue struct{}\nfunc (q Queue) Flush() int { return 1 }\n"),
    ("vendor/example.org/queue/close.go", "package queue\nfunc Close(q Queue) { q.Flush() }\n"),
    (
        "vendor/example.org/log/log.go",
        "package log\nfunc Sync() { for _, it := range all { it.Flush() } }\n",
    ),
];

fn unresolved(files: Files<'_>, changed: &str) -> Vec<(usize, String)> {
    let report = report(files, &[Replace(changed, "return 1", "return 2")]);
    report.unresolved_callers.into_iter().map(|it| (it.count, it.file_path)).collect()
}

#[test]
fn a_vendored_dependency_is_not_searched_for_callers() {
    assert_eq!(unresolved(VENDORING, "shop.go"), [(1, "shop.go".into())]);
}

#[test]
fn a_changed_vendored_package_is_searched_along_with_the_project() {
    let report = report(VENDORING, &[Replace(LIBRARY, "return 1", "return 2")]);
    assert_eq!(changes(&report), ["Modified Queue.Flush"]);
    assert_eq!(processes(&report), ["Export Close"]);
    assert_eq!(unresolved(VENDORING, LIBRARY), [(1, "shop.go".into())]);
}

#[test]
fn a_vendor_folder_that_imports_can_lead_to_is_searched() {
    let mut own_package = VENDORING.to_vec();
    own_package.retain(|(path, _)| *path != "vendor/modules.txt");
    let manifest = ("vendor/example.org/log/go.mod", "module example.org/log\n");
    for files in [own_package, [VENDORING, &[manifest]].concat()] {
        assert_eq!(unresolved(&files, "shop.go"), [(2, "shop.go".into())]);
    }
}

#[test]
fn a_method_of_a_type_that_is_generated_later_is_found_from_another_package() {
    let files: Files = &[
        ("go.mod", "module example.com/shop\n"),
        ("pb/extra.go", "package pb\n\nfunc (o *Order) Total() int {\n\treturn 1\n}\n"),
        (
            "api.go",
            "package shop\nimport \"example.com/shop/pb\"\nfunc Show(o *pb.Order) {\n\to.Total()\n}\n",
        ),
    ];
    assert_eq!(users(files, "pb/extra.go", "Order.Total"), ["Show"]);
}

#[test]
fn a_constant_whose_iota_shifts_is_modified() {
    let files: Files = &[("a.go", "package a\nconst (\n\tNew = iota\n\tPaid\n)\n")];
    let report = report(files, &[Replace("a.go", "\tPaid", "\tHeld\n\tPaid")]);
    assert_eq!(changes(&report), ["Added Held", "Modified Paid"]);
}
