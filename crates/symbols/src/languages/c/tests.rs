use crate::testing::Edit::{Rename, Replace, Write};
use crate::testing::{Files, Shop, changes, processes, report, users};

pub(crate) fn shops() -> Vec<Shop> {
    vec![C, CPP]
}

const ROUND: &str = "int round_to(int x) { return x; }\n";

const C: Shop = Shop {
    language: "C",
    files: &[
        ("main.c", "int total(int);\nint main(void) { return total(1); }\n"),
        (
            "src/order.c",
            "#include \"money.h\"
#include <shop/tax.h>
int total(int price) {
    return round_to(price + tax(price) - discount(price));
}
",
        ),
        ("include/shop/tax.h", "#ifndef TAX_H\n#define TAX_H\nint tax(int price);\n#endif\n"),
        (
            "src/tax.c",
            "#include \"shop/tax.h\"
#define RATE (1+1)
int tax(int price) { return price * RATE; }
const char *label(void) { return \"VAT\"; }
",
        ),
        ("src/money.h", "int round_to(int);\nint discount(int);\n"),
        (
            "src/money.c",
            "int round_to(int x) { return x; }\nint discount(int x) { return x / 10; }\n",
        ),
        ("eu/rates.h", "static inline int tax(int price) { return price / 4; }\n"),
    ],
    entry: "main",
    total: "total",
    tax: "tax",
    round: "round_to",
    rate: "RATE",
    tax_file: "src/tax.c",
    edit_tax: &[Replace("src/tax.c", "price * RATE", "price * RATE + 1")],
    insert_function: &[Replace("src/tax.c", "int tax", "void fee(void) {}\nint tax")],
    reformat: &[
        Replace("src/tax.c", "(1+1)", "( 1 /* net */ + \\\n  1 ) // VAT"),
        Replace("src/tax.c", "int tax(int price) {", "/** VAT. */\nint\ntax(int price)\n{"),
    ],
    delete_tax: &[Replace("src/tax.c", "int tax(int price) { return price * RATE; }", "")],
    rename_file: &[
        Rename("src/money.c", "src/cash.c"),
        Rename("src/money.h", "src/cash.h"),
        Replace("src/order.c", "money.h", "cash.h"),
    ],
    move_round: &[Replace("src/money.c", ROUND, ""), Write("src/maths.c", ROUND)],
    edit_moved_round: &[Replace("src/maths.c", "return x", "return x + 1")],
    change_rate: &[Replace("src/tax.c", "1+1", "1+2")],
    change_decorator: Some(&[Replace("main.c", "int main", "__attribute__((cold)) int main")]),
    repoint_import: Some(&[Replace("src/order.c", "<shop/tax.h>", "\"../eu/rates.h\"")]),
};

const CPP: Shop = Shop {
    language: "C++",
    files: &[
        (
            "main.cpp",
            "#include \"order.hpp\"\nint main() { shop::Order order; return order.total(1); }\n",
        ),
        (
            "order.hpp",
            "#pragma once\nnamespace shop {\nclass Order { public: int total(int price) const; };\n}\n",
        ),
        (
            "order.cpp",
            "#include \"order.hpp\"
#include \"tax.hpp\"
using shop::vat::tax;
namespace shop {
int round_to(int), discount(int);
int Order::total(int price) const {
    return round_to(price + tax(price) - discount(price));
}
}
",
        ),
        (
            "tax.hpp",
            "namespace shop::vat { int tax(int); }\nnamespace eu { inline int tax(int x) { return x; } }\n",
        ),
        (
            "tax.cpp",
            "namespace shop { namespace vat {
namespace { constexpr int kRate = 2; }
int tax(int price) { return price * kRate; }
} }
",
        ),
        (
            "money.cpp",
            "namespace shop {\nint round_to(int x) { return x; }\nint discount(int x) { return x / 10; }\n}\n",
        ),
    ],
    total: "Order.total",
    rate: "kRate",
    tax_file: "tax.cpp",
    edit_tax: &[Replace("tax.cpp", "price * kRate", "price * kRate + 1")],
    insert_function: &[Replace("tax.cpp", "int tax", "void fee() {}\nint tax")],
    reformat: &[Replace(
        "tax.cpp",
        "{ return price * kRate; }",
        "{\n  // Net.\n  return price*kRate;\n}",
    )],
    delete_tax: &[Replace("tax.cpp", "int tax(int price) { return price * kRate; }", "")],
    rename_file: &[Rename("money.cpp", "cash.cpp")],
    move_round: &[
        Replace("money.cpp", ROUND, ""),
        Write("maths.cpp", "namespace shop { int round_to(int x) { return x; } }\n"),
    ],
    edit_moved_round: &[Replace("maths.cpp", "return x", "return x + 1")],
    change_rate: &[Replace("tax.cpp", "= 2", "= 3")],
    change_decorator: Some(&[Replace("main.cpp", "int main", "[[nodiscard]] int main")]),
    repoint_import: Some(&[Replace("order.cpp", "shop::vat::tax", "eu::tax")]),
    ..C
};

#[test]
fn a_static_function_is_seen_only_where_its_file_is_included() {
    let files: Files = &[
        ("a.c", "static int helper(void) { return 1; }\nint a(void) { return helper(); }\n"),
        ("b.c", "int helper(int x) { return x; }\n"),
        ("c.c", "int c(void) { return helper(1); }\n"),
        ("d.c", "int d(struct ops *ops) { return ops->helper(); }\n"),
    ];
    assert_eq!(users(files, "a.c", "helper"), ["a"]);
    assert_eq!(users(files, "b.c", "helper"), ["c"]);
}

#[test]
fn a_macro_uses_what_its_body_names() {
    let files: Files = &[
        (
            "tax.h",
            "int tax(int);\n#define TAXED(x) \\\n  ((x) + tax(x))\n#define OTHER(tax) tax + o.tax + \"a tax b\"\n",
        ),
        ("tax.c", "int tax(int x) { return x; }\n"),
        ("main.c", "#include \"tax.h\"\nint main(void) { return TAXED(1); }\n"),
    ];
    assert_eq!(users(files, "tax.c", "tax"), ["TAXED"]);
    assert_eq!(users(files, "tax.h", "TAXED"), ["main"]);
}

const STORES: Files = &[
    (
        "store.h",
        "namespace app { namespace db {
struct Source { virtual int load() = 0; };
class APP_EXPORT Store : public Source {
 public:
  explicit Store(int size);
  int get(int key, bool fresh = false) LOCKS_EXCLUDED(mu_);
  int get();
  int load() override;
 private:
  int size_ GUARDED_BY(mu_);
};
} }
",
    ),
    (
        "store.cc",
        "#include \"store.h\"
using namespace app::db;
Store::Store(int size) : size_(size) {}
int Store::get(int key, bool fresh) { return 1; }
int Store::get() { return 2; }
int Store::load() { return 3; }
",
    ),
    (
        "use.cc",
        "#include \"store.h\"
namespace app {
int keyed(std::unique_ptr<db::Store> store) { return store->get(1); }
int plain(int size) { db::Store store(size); return store.get(); }
int outside(std::future<int> result) { return result.get(); }
int injected(db::Source& source) { return source.load(); }
}
",
    ),
];

#[test]
fn overloads_constructors_and_overrides_reach_their_own_callers() {
    let cases = [
        ("return 1", "return 0", "Store.get", "keyed"),
        ("return 2", "return 0", "Store.get", "plain"),
        ("return 3", "return 0", "Store.load", "injected"),
        ("size_(size)", "size_(0)", "Store.Store", "plain"),
    ];
    for (old, new, symbol, caller) in cases {
        let report = report(STORES, &[Replace("store.cc", old, new)]);
        assert_eq!(changes(&report), [format!("Modified {symbol}")]);
        assert_eq!(processes(&report), [format!("Export {caller}")]);
    }
}

#[test]
fn a_deleted_overload_breaks_only_its_own_calls() {
    let report = report(STORES, &[Replace("store.cc", "int Store::get() { return 2; }", "")]);
    let lines: Vec<u32> = report.broken_references.iter().map(|broken| broken.line).collect();
    assert_eq!(lines, [4]);
}

#[test]
fn a_parameter_whose_prototype_has_a_default_breaks_no_call() {
    let edits = [
        Replace("store.h", "int size)", "int size, int cap = 0)"),
        Replace("store.cc", "int size)", "int size, int cap)"),
        Replace("store.h", "= false", "= false, int tries = 1"),
        Replace("store.cc", "bool fresh", "bool fresh, int tries"),
    ];
    assert_eq!(report(STORES, &edits).broken_references, []);
}

#[test]
fn conditions_that_split_a_statement_hide_no_function() {
    let source = "#ifdef __cplusplus
extern \"C\" {
#endif
API int first(int x) {
#ifdef _WIN32
  if (x) {
#else
  if (!x) {
#endif
    return 1;
  }
}
API int second(void) { return 2; }
#ifdef __cplusplus
}
#endif
";
    let report = report(&[], &[Write("a.c", source)]);
    assert_eq!(changes(&report), ["Added first", "Added second"]);
}

#[test]
fn routes_and_tests_are_told_apart() {
    let files: Files = &[
        (
            "app.cpp",
            "int tax() { return 1; }
void list(Request, Response) { tax(); }
void setup() {
  server.Get(\"/orders\", list);
  CROW_ROUTE(app, \"/tax\").methods(post)([] { return tax(); });
}
",
        ),
        (
            "app_test.cpp",
            "TEST(Tax, Adds) { tax(); }\nTEST_CASE(\"taxes\", \"[tax]\") { tax(); }\n",
        ),
    ];
    let report = report(files, &[Replace("app.cpp", "return 1", "return 2")]);
    assert_eq!(processes(&report), ["Route /tax", "Route GET /orders (list)"]);
    let tests: Vec<&str> = report.affected_tests.iter().map(|test| test.name.as_str()).collect();
    assert_eq!(tests, ["Tax.Adds", "taxes"]);
}

#[test]
fn removing_a_stand_in_for_a_system_function_breaks_no_call() {
    let source =
        "#if !HAVE_FDATASYNC\n#define fdatasync fsync\n#endif\nvoid f() { fdatasync(1); }\n";
    let report = report(&[("a.c", source)], &[Replace("a.c", "#define fdatasync fsync\n", "")]);
    assert_eq!(report.broken_references, []);
}

#[test]
fn types_enum_constants_and_extern_variables_reach_their_users() {
    let files: Files = &[
        (
            "cart.h",
            "typedef struct { int size; } cart;\nenum state { OPEN = 1, PAID };\nextern int limit;\n",
        ),
        ("cart.c", "int limit = 3;\n"),
        (
            "use.c",
            "#include \"cart.h\"\nint full(cart *cart) { return cart->size > limit ? PAID : 0; }\n",
        ),
    ];
    for (file, symbol) in [("cart.h", "cart"), ("cart.h", "PAID"), ("cart.c", "limit")] {
        assert_eq!(users(files, file, symbol), ["full"], "{symbol}");
    }
}

#[test]
fn a_deleted_member_template_or_qualified_function_breaks_its_call() {
    let header = "struct Base {};
namespace shop {
template <typename T> T twice(T x) { return x + x; }
int fee();
class Cart : public Base {
  Q_OBJECT
 public slots:
  static int count() { return 1; }
};
}
";
    let files: Files = &[
        ("shop.hpp", header),
        ("shop.cpp", "#include \"shop.hpp\"\nint shop::fee() { return twice(2); }\n"),
        (
            "main.cpp",
            "#include \"shop.hpp\"\nint main() { return shop::fee() + shop::Cart::count(); }\n",
        ),
    ];
    let deletions = [
        ("shop.hpp", "template <typename T> T twice(T x) { return x + x; }", "shop.cpp"),
        ("shop.hpp", "static int count() { return 1; }", "main.cpp"),
        ("shop.cpp", "int shop::fee() { return twice(2); }", "main.cpp"),
    ];
    for (file, definition, caller) in deletions {
        let report = report(files, &[Replace(file, definition, "")]);
        let paths: Vec<&str> = report.broken_references.iter().map(|it| &*it.file_path).collect();
        assert_eq!(paths, [caller], "{definition}");
    }
}

#[test]
fn s2_a_comment_after_a_macro_is_no_change() {
    let source = "#define RATE 0.2\n#define TAX(n) (n * RATE) // old\n#define ON\nint last;\n";
    let edits = [
        Replace("tax.c", "0.2", "0.2 // a fifth"),
        Replace("tax.c", "// old", "/* two\nlines */"),
        Replace("tax.c", "ON", "ON // always"),
        Replace("tax.c", "last", "last = 1"),
    ];
    let report = report(&[("tax.c", source)], &edits);
    assert_eq!(changes(&report), ["Modified last"]);
    assert_eq!(report.changed_symbols[0].line, 5);
}

#[test]
fn s11_the_types_of_arguments_choose_among_overloads() {
    let source = "#include <string>
namespace fmt {
int show(int n) { return 1; }
int show(double n) { return 2; }
int show(const std::string& text) { return 3; }
int show(int* list) { return 4; }
}
int whole() { return fmt::show(7); }
int real(double n) { return fmt::show(n); }
int text(std::string name) { return fmt::show(name) + fmt::show(\"x\"); }
int address(int n) { return fmt::show(&n); }";
    for (body, caller) in [("1;", "whole"), ("2;", "real"), ("3;", "text")] {
        let report = report(&[("a.cc", source)], &[Replace("a.cc", body, "0;")]);
        assert_eq!(processes(&report), ["Export address".into(), format!("Export {caller}")]);
    }
}

#[test]
fn a_conversion_or_a_template_keeps_its_callers() {
    let source = "struct Cents { Cents(int); };
void pay(int amount) {}
void log(const char* text) {}
template <class T> void log(T any) { return; }
void run() { pay(1); log(\"x\"); }";
    let edited = |old, new| report(&[("a.cc", source)], &[Replace("a.cc", old, new)]);
    assert_eq!(edited("int amount", "Cents amount").broken_references, []);
    assert_eq!(edited("int amount", "bool amount").broken_references, []);
    assert_eq!(processes(&edited("return;", "")), ["Export run"]);
}

#[test]
fn a_better_fit_in_another_program_takes_no_caller() {
    let files: Files = &[
        ("a.cc", "struct Pool { void grow(long n) { return; } };\nvoid run(Pool p) { p.grow(1); }"),
        ("b.cc", "struct Pool { void grow(int n) {} };"),
    ];
    assert_eq!(users(files, "a.cc", "Pool.grow"), ["run"]);
}

#[test]
fn space_in_a_macro_counts_only_inside_a_string() {
    let files: Files = &[("a.c", "#define GAP \"a b\"\n#define SUM(a,b) a+b\n")];
    let edits = [Replace("a.c", "a b", "a  b"), Replace("a.c", ",b) a+b", ", b) \\\n  a + b ")];
    assert_eq!(changes(&report(files, &edits)), ["Modified GAP"]);
}

#[test]
fn aliases_that_stand_for_each_other_are_followed_once() {
    let source =
        "typedef b a;\ntypedef c a;\ntypedef a b;\ntypedef c b;\ntypedef a c;\ntypedef b c;
struct real { int size; };
int size(void) { return 1; }
int get(a *x) { return x->size + size(); }";
    assert_eq!(users(&[("a.c", source)], "a.c", "size"), ["get"]);
}

#[test]
fn a_default_argument_in_a_prototype_belongs_to_its_function() {
    let files = [
        ("tax.hpp", "int tax(int sum, int rate = 20);\nint fee(int sum);\n"),
        (
            "tax.cpp",
            "#include \"tax.hpp\"\nint tax(int sum, int rate) { return sum; }\nint fee(int sum) { return 1; }\n",
        ),
    ];
    let report = report(&files, &[Replace("tax.hpp", "20", "2")]);
    assert_eq!(changes(&report), ["Modified tax"]);
}
