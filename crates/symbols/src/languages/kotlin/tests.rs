use super::rephrase::rephrase;
use crate::testing::Edit::{Rename, Replace, Write};
use crate::testing::{Files, Shop, broken, changes, processes, report, users};

pub(crate) fn shops() -> Vec<Shop> {
    vec![KOTLIN]
}

const KOTLIN: Shop = Shop {
    language: "Kotlin",
    files: &[
        (
            "shop/Checkout.kt",
            "package shop\n\n@PostMapping(\"/checkout\")\nfun handleCheckout(price: Double) = total(price)\n",
        ),
        (
            "shop/Order.kt",
            "package shop
import shop.us.tax
import shop.money.*

fun total(price: Double): Double {
    val tax = tax(price)
    return round(price + tax - discount(price))
}
",
        ),
        (
            "shop/Tax.kt",
            "package shop.us
const val RATE = 0.2

fun tax(price: Double): Double { return price * RATE }

fun label() = \"VAT at $RATE\"
",
        ),
        (
            "shop/Money.kt",
            "package shop.money\nfun round(x: Double) = x.toInt()\nfun discount(x: Double) = x / 10\n",
        ),
        ("shop/eu/Tax.kt", "package shop.eu\nfun tax(price: Double) = price / 4\n"),
    ],
    entry: "handleCheckout",
    total: "total",
    tax: "tax",
    round: "round",
    rate: "RATE",
    tax_file: "shop/Tax.kt",
    edit_tax: &[Replace("shop/Tax.kt", "price * RATE", "price * RATE + 1")],
    insert_function: &[Replace("shop/Tax.kt", "fun tax", "fun fee() = 1\n\nfun tax")],
    reformat: &[
        Replace(
            "shop/Tax.kt",
            "{ return price * RATE }",
            "{\n  // net\n  return (price *\n RATE);\n}",
        ),
        Replace("shop/Tax.kt", "$RATE", "${RATE}"),
        Replace(
            "shop/Checkout.kt",
            "\nfun handleCheckout(price: Double)",
            " fun handleCheckout(\n  price: Double,\n)",
        ),
    ],
    delete_tax: &[Replace(
        "shop/Tax.kt",
        "fun tax(price: Double): Double { return price * RATE }",
        "",
    )],
    rename_file: &[Rename("shop/Money.kt", "shop/Cash.kt")],
    move_round: &[
        Replace("shop/Money.kt", "fun round(x: Double) = x.toInt()\n", ""),
        Write("shop/Maths.kt", "package shop.maths\nfun round(x: Double) = x.toInt()\n"),
        Replace("shop/Order.kt", "import shop.us", "import shop.maths.round\nimport shop.us"),
    ],
    edit_moved_round: &[Replace("shop/Maths.kt", "x.toInt", "(x + 0.5).toInt")],
    change_rate: &[Replace("shop/Tax.kt", "0.2", "0.25")],
    change_decorator: Some(&[Replace("shop/Checkout.kt", "/checkout", "/pay")]),
    repoint_import: Some(&[Replace("shop/Order.kt", "shop.us", "shop.eu")]),
};

const CART: (&str, &str) = (
    "Cart.kt",
    "package a
    class Cart(val size: Int = 0) {
        fun get(): Int = 1
        companion object { fun empty() = Cart() }
    }
    object Carts { val first = Cart() }
    fun Cart.describe() = get()
    fun String.slug() = lowercase()",
);

#[test]
fn receivers_are_found_by_declared_and_initial_values() {
    let uses = "package b
    import a.Cart as Basket
    import a.Carts
    class Uses(private val cart: Basket?) {
        val late by lazy { Basket() }
        val injected by inject<Basket>()
        fun ofParameter() = !cart!!.get()
        fun ofCompanion() = Basket.Companion.empty().get()
        fun ofObject() = \"${Carts.first.get()}\"
        fun <T : Basket> ofBound(cart: T) = cart.get()
        fun ofLazy() = late.get()
        fun ofInjected() = injected.get()
        fun ofLet() = cart?.let { it.get() }
        fun ofWith() = with(late) { get() }
        fun ofReference() = all.map(Basket::get)
        fun ofMap(cart: Map<Int, Int>) = cart.get(1)
        fun ofLambda() = all.map { cart -> cart.get() }
    }";
    let java = "class J { int ofJava() { return a.Cart.Companion.empty().get(); } }";
    let expected = [
        "J.ofJava",
        "Uses.ofBound",
        "Uses.ofCompanion",
        "Uses.ofInjected",
        "Uses.ofLazy",
        "Uses.ofLet",
        "Uses.ofObject",
        "Uses.ofParameter",
        "Uses.ofReference",
        "Uses.ofWith",
        "describe",
    ];
    assert_eq!(users(&[CART, ("Uses.kt", uses), ("J.java", java)], CART.0, "Cart.get"), expected);
}

#[test]
fn an_extension_needs_its_scope_and_its_receiver() {
    let near = "package a
    fun fits(cart: Cart, name: String) = cart.describe() + name.slug()
    fun misfits(list: List<Int>, count: Int) = list.describe() + count.slug()";
    let files =
        &[CART, ("Near.kt", near), ("Far.kt", "package b\nfun far(name: String) = name.slug()")];
    assert_eq!(users(files, CART.0, "describe"), ["fits"]);
    assert_eq!(users(files, CART.0, "slug"), ["fits"]);
    let deleted = report(files, &[Replace(CART.0, "fun String.slug() = lowercase()", "")]);
    assert_eq!(broken(&deleted), ["Near.kt:2 slug"]);
}

#[test]
fn an_imported_extension_overloads_one_of_the_file_and_is_never_read() {
    let source = "package b
    import a.describe
    fun Int.describe(cart: a.Cart) = cart.describe()
    fun reads() = build { describe.length }";
    assert_eq!(users(&[CART, ("B.kt", source)], CART.0, "describe"), ["describe"]);
}

#[test]
fn a_first_member_or_a_companion_does_not_modify_its_class() {
    let grown = "class A { companion object { const val B = 1 } }";
    assert_eq!(changes(&report(&[("A.kt", "class A")], &[Write("A.kt", grown)])), ["Added A.B"]);
}

#[test]
fn entry_points_and_tests_reach_an_override_that_omits_a_default() {
    let files: Files<'_> = &[
        ("Pay.kt", "interface Pay { fun pay(times: Int = 0): Int }"),
        ("Card.kt", "class Card : Pay { override fun pay(times: Int) = 1 }"),
        (
            "Web.kt",
            r#"fun Route.payments(pay: Pay) {
                val unused = 0
                get("/a") { pay.pay() }
                route("/b") { post { pay.pay(); client.get("/out") { pay.pay() } } }
            }
            @RequestMapping("/api")
            class Web(private val pay: Pay) {
                @GetMapping(value = ["/c"]) fun c() = pay.pay()
            }
            fun main() { Card().pay() }"#,
        ),
        (
            "src/test/kotlin/Cards.kt",
            r#"class Cards { @Test fun `pays once`() { Card().pay() } }
            class Specs : StringSpec({ "pays twice" { Card().pay(2) } })"#,
        ),
    ];
    let report = report(files, &[Replace("Card.kt", "1", "2")]);
    let expected = ["Main main", "Route GET /a", "Route GET /api/c (Web.c)", "Route POST /b"];
    assert_eq!(processes(&report), expected);
    let tests: Vec<&str> = report.affected_tests.iter().map(|test| test.name.as_str()).collect();
    assert_eq!(tests, ["Cards.pays once", "Specs.pays twice"]);
}

#[test]
fn what_the_grammar_misreads_is_analyzed() {
    let source = "object A { const val B = 1 }
    @Qualifier
    annotation class C
    @Preview(1)
    internal fun d(content: @Composable (() -> Unit)?) { }
    class E {
        val f: Flow<Int>
            field = MutableFlow(0)
    }";
    let report = report(&[], &[Write("A.kt", source)]);
    assert_eq!(
        changes(&report),
        ["A", "A.B", "C", "E", "E.f", "d"].map(|name| format!("Added {name}"))
    );
    assert_eq!(report.unanalyzed_files, []);
}

#[test]
fn rephrasing_leaves_comments_and_literals_alone() {
    for source in [
        "/* /* { val a } */ { val b } */ // { val c }",
        r#"val a = "{ val b } \$c \" $ é" + '{' + '\'' + """ { val d } """""#,
        "val unfinished = \"${ é /* '",
    ] {
        assert_eq!(rephrase(source).trim_end(), source);
    }
}
