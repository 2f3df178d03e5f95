use crate::testing::Edit::{Remove, Rename, Replace, Write};
use crate::testing::{Files, Shop, broken, changes, processes, report, users};

pub(crate) fn shops() -> Vec<Shop> {
    vec![JAVA]
}

const JAVA: Shop = Shop {
    language: "Java",
    files: &[
        (
            "shop/Checkout.java",
            r#"package shop;
@RestController
public class Checkout {
    @Autowired private Order order;

    @PostMapping("/checkout")
    public double handleCheckout(double price) { return order.total(price); }
}
"#,
        ),
        (
            "shop/Order.java",
            "package shop;
import shop.us.Tax;
import static shop.money.Money.*;

public class Order {
    double total(double price) {
        return round(price + Tax.tax(price) - discount(price));
    }
}
",
        ),
        (
            "shop/us/Tax.java",
            "package shop.us;
public class Tax {
    static final double RATE = 0.2;
    public static double tax(double price) { return price * RATE; }
    static String label() { return \"VAT\"; }
}
",
        ),
        (
            "shop/money/Money.java",
            "package shop.money;
public class Money {
    public static double round(double x) { return Math.round(x); }
    public static double discount(double x) { return x / 10; }
}
",
        ),
        ("shop/money/Maths.java", "package shop.money;\npublic class Maths {\n}\n"),
        (
            "shop/eu/Tax.java",
            "package shop.eu;\npublic class Tax { public static double tax(double p) { return p / 4; } }\n",
        ),
    ],
    entry: "Checkout.handleCheckout",
    total: "Order.total",
    tax: "Tax.tax",
    round: "Money.round",
    rate: "Tax.RATE",
    tax_file: "shop/us/Tax.java",
    edit_tax: &[Replace("shop/us/Tax.java", "price * RATE", "price * RATE + 1")],
    insert_function: &[Replace(
        "shop/us/Tax.java",
        "public static",
        "int fee() { return 1; }\n public static",
    )],
    reformat: &[
        Replace(
            "shop/us/Tax.java",
            "{ return price * RATE; }",
            "\n{\n  // net\n  return (price *\n RATE);\n}",
        ),
        Replace("shop/Checkout.java", "    @PostMapping", "    /** Pays. */\n    @PostMapping"),
    ],
    delete_tax: &[Replace(
        "shop/us/Tax.java",
        "public static double tax(double price) { return price * RATE; }",
        "",
    )],
    rename_file: &[
        Rename("shop/money/Money.java", "shop/cash/Cash.java"),
        Replace(
            "shop/cash/Cash.java",
            "shop.money;\npublic class Money",
            "shop.cash;\npublic class Cash",
        ),
        Replace("shop/Order.java", "shop.money.Money", "shop.cash.Cash"),
    ],
    move_round: &[
        Replace(
            "shop/money/Money.java",
            "public static double round(double x) { return Math.round(x); }",
            "",
        ),
        Replace(
            "shop/money/Maths.java",
            "}",
            "public static double round(double x) { return Math.round(x); }\n}",
        ),
        Replace(
            "shop/Order.java",
            "import static",
            "import static shop.money.Maths.round;\nimport static",
        ),
    ],
    edit_moved_round: &[Replace("shop/money/Maths.java", "round(x)", "round(x + 0.5)")],
    change_rate: &[Replace("shop/us/Tax.java", "0.2", "0.25")],
    change_decorator: Some(&[Replace("shop/Checkout.java", "PostMapping", "PutMapping")]),
    repoint_import: Some(&[Replace("shop/Order.java", "shop.us", "shop.eu")]),
};

const CART: (&str, &str) = (
    "a/Cart.java",
    "package a;
    public class Cart extends outside.Base {
        public Cart() {}
        public Cart(int size) {}
        public int get() { return 1; }
        public void add(int id) {}
        public void add(int id, int count) {}
        @Override public void close() {}
        public static class Line { public static int price() { return 2; } }
    }",
);

#[test]
fn receivers_are_found_by_their_declared_types() {
    let uses = "package b;
    import a.*;
    class Uses {
        Cart field;
        Cart make() { return null; }
        void ofField() { this.field.get(); }
        void ofResult() { make().get(); }
        void ofVar() { var cart = new a.Cart(); cart.get(); }
        void ofLoop() { for (Cart cart : all) cart.get(); }
        void ofPattern(Object any) { if (any instanceof Cart cart) cart.get(); }
        <T extends Cart> void ofBound(T cart) { cart.get(); }
        void ofReference() { all.map(Cart::get); }
        void ofMap(java.util.Map<String, Cart> field) { field.get(); }
        void ofLambda() { all.forEach(field -> field.get()); }
        void nested() { Cart.Line.price(); }
    }";
    let files = &[CART, ("Uses.java", uses)];
    let expected =
        ["ofBound", "ofField", "ofLoop", "ofPattern", "ofReference", "ofResult", "ofVar"];
    assert_eq!(users(files, CART.0, "Cart.get"), expected.map(|name| format!("Uses.{name}")));
    assert_eq!(users(files, CART.0, "Line.price"), ["Uses.nested"]);
    assert_eq!(
        report(files, &[Replace(CART.0, "return 1", "return 3")]).unresolved_callers.len(),
        1
    );
}

const USES: (&str, &str) = (
    "a/Uses.java",
    "package a; public class Uses {
        public void one(Cart cart) { cart.add(1); cart.close(); }
        public void two(Cart cart) { cart.add(1, 2); }
        public void three() { new Cart(3).get(); }
    }",
);

#[test]
fn overloads_are_told_apart() {
    let report =
        report(&[CART, USES], &[Replace(CART.0, "int count) {}", "int count) { get(); }")]);
    assert!(report.changed_symbols[0].id.ends_with("add(int,int)"), "{:?}", report.changed_symbols);
    assert_eq!(processes(&report), ["Export Uses.two"]);
}

#[test]
fn a_deletion_breaks_its_calls_unless_a_base_class_takes_over() {
    let deleting = |text| broken(&report(&[CART, USES], &[Replace(CART.0, text, "")]));
    assert_eq!(deleting("public void add(int id, int count) {}"), ["a/Uses.java:3 Cart.add"]);
    assert_eq!(deleting("public int get() { return 1; }"), ["a/Uses.java:4 Cart.get"]);
    assert_eq!(deleting("public Cart(int size) {}"), ["a/Uses.java:4 Cart"]);
    assert_eq!(deleting("@Override public void close() {}"), [""; 0]);
    let without_class = broken(&report(&[CART, USES], &[Remove(CART.0)]));
    assert!(without_class.contains(&"a/Uses.java:4 Cart.get".into()), "{without_class:?}");
}

#[test]
fn the_types_of_arguments_choose_among_overloads_of_one_arity() {
    let source = r#"public class Show {
        static int of(int count) { return 1; }
        static int of(String text) { return 2; }
        static int of(Show other) { return 3; }
        public void number(int count) { of(count); }
        public void text() { of("a"); }
        public void own() { of(this); }
        public void unknown() { of(outside()); }
    }"#;
    let editing = |old, new| report(&[("Show.java", source)], &[Replace("Show.java", old, new)]);
    for (body, user) in [("return 1", "number"), ("return 2", "text"), ("return 3", "own")] {
        let expected = [format!("Export Show.{user}"), "Export Show.unknown".into()];
        assert_eq!(processes(&editing(body, "return 0")), expected);
    }
    let deleted = editing("static int of(String text) { return 2; }", "");
    assert_eq!(broken(&deleted), ["Show.java:6 Show.of"]);
}

#[test]
fn a_getter_does_not_yield_what_the_setter_of_its_name_does() {
    let source = "class Tag {
        String name() { return null; }
        Tag name(String name) { return this; }
        int length() { return 0; }
        int ofText() { return name().length(); }
        int ofTag() { return name(null).length(); }
    }";
    assert_eq!(users(&[("Tag.java", source)], "Tag.java", "Tag.length"), ["Tag.ofTag"]);
}

#[test]
fn a_class_that_a_library_replaces_breaks_nothing() {
    for import in ["package a; import lib.Cart;", "package a; import lib.*;"] {
        let report =
            report(&[CART, USES], &[Remove(CART.0), Replace(USES.0, "package a;", import)]);
        assert_eq!(report.broken_references, []);
    }
}

#[test]
fn lombok_accessors_stand_for_their_fields() {
    let files = &[
        ("User.java", "class User { private String name; String getName() { return name; } }"),
        ("Page.java", "class Page { String title(User user) { return user.getName(); } }"),
    ];
    let generated = ("User.java", "@Data class User { private String name; }");
    assert_eq!(report(files, &[Write(generated.0, generated.1)]).broken_references, []);
    assert!(users(&[generated, files[1]], "User.java", "User.name").contains(&"Page.title".into()));
}

#[test]
fn a_method_of_an_anonymous_class_hides_the_outer_one() {
    let source = "class A { void run() {} Object task = new Task() { void run() {} void go() { run(); } }; }";
    assert_eq!(users(&[("A.java", source)], "A.java", "A.run"), [""; 0]);
}

#[test]
fn entry_points_and_tests_reach_an_implementation_through_its_interface() {
    let files: Files<'_> = &[
        ("Pay.java", "interface Pay { int pay(); }"),
        ("Card.java", "class Card implements Pay { public int pay() { return 1; } }"),
        (
            "Web.java",
            r#"@RequestMapping("/api/") class Web extends HttpServlet {
                Pay pay;
                @GetMapping(produces = "json", path = "/a") void a() { pay.pay(); }
                @RequestMapping(value = {"/b"}, method = RequestMethod.PUT) void b() { pay.pay(); }
                @DELETE @Path("c") void c() { pay.pay(); }
                @Scheduled(fixedRate = 1) void nightly() { pay.pay(); }
                @KafkaListener(topics = "t") void heard() { pay.pay(); }
                void doPost() { pay.pay(); }
                void routes() { app.get("/d", context -> pay.pay()); }
                static void main(String[] arguments) { new Card().pay(); }
            }"#,
        ),
        ("src/test/java/Cards.java", "class Cards { @Test void pays() { new Card().pay(); } }"),
    ];
    let report = report(files, &[Replace("Card.java", "1", "2")]);
    assert_eq!(changes(&report), ["Modified Card.pay"]);
    let expected = [
        "Job Web.heard",
        "Job Web.nightly",
        "Main Web.main",
        "Route DELETE /api/c (Web.c)",
        "Route GET /api/a (Web.a)",
        "Route GET /d",
        "Route POST /api (Web.doPost)",
        "Route PUT /api/b (Web.b)",
    ];
    assert_eq!(processes(&report), expected);
    assert_eq!(report.affected_tests[0].name, "Cards.pays");
}
