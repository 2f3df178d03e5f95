use crate::testing::Edit::{Rename, Replace, Write};
use crate::testing::{Files, Shop, broken, changes, processes, report, users};

pub(crate) fn shops() -> Vec<Shop> {
    vec![NAMESPACES, SCRIPTS]
}

const NAMESPACES: Shop = Shop {
    language: "PHP, namespaces",
    files: &[
        (
            "src/CheckoutController.php",
            "<?php
namespace Shop;
class CheckoutController {
    public function __construct(private Order $order) {}
    #[Route('/checkout')]
    public function handleCheckout($price) { return $this->order->total($price); }
}
",
        ),
        (
            "src/Order.php",
            r"<?php
namespace Shop;
use Shop\Tax\Rates;
use function Shop\Money\{round, discount};
class Order {
    public function total($price) {
        return round($price + Rates::tax($price) - discount($price));
    }
}
",
        ),
        (
            "src/Tax/Rates.php",
            r"<?php
namespace Shop\Tax;
class Rates {
    const RATE = 0.2;
    public static function tax($price) { return $price * self::RATE; }
    public static function label() { return 'VAT'; }
}
",
        ),
        (
            "src/money.php",
            r"<?php
namespace Shop\Money;
function round($x) { return (int) $x; }
function discount($x) { return $x / 10; }
",
        ),
        (
            "src/Eu/Rates.php",
            r"<?php namespace Shop\Eu; class Rates { static function tax($x) { return $x / 4; } }",
        ),
    ],
    entry: "CheckoutController.handleCheckout",
    total: "Order.total",
    tax: "Rates.tax",
    round: "round",
    rate: "Rates.RATE",
    tax_file: "src/Tax/Rates.php",
    edit_tax: &[Replace("src/Tax/Rates.php", "::RATE", "::RATE + 1")],
    insert_function: &[Replace("src/Tax/Rates.php", "0.2;", "0.2;\n    function fee() {}")],
    reformat: &[
        Replace("src/Tax/Rates.php", "{ return $price *", "\n{\n/** Net. */ return $price *\n"),
        Replace("src/Tax/Rates.php", "'VAT'", "\"VAT\""),
    ],
    delete_tax: &[Replace(
        "src/Tax/Rates.php",
        "public static function tax($price) { return $price * self::RATE; }",
        "",
    )],
    rename_file: &[Rename("src/money.php", "src/cash.php")],
    move_round: &[
        Replace("src/money.php", "function round($x) { return (int) $x; }", ""),
        Write("src/maths.php", r"<?php namespace Maths; function round($x) { return (int) $x; }"),
        Replace("src/Order.php", "{round, discount}", r"discount, Maths\round"),
    ],
    edit_moved_round: &[Replace("src/maths.php", "$x;", "($x + 0.5);")],
    change_rate: &[Replace("src/Tax/Rates.php", "0.2", "0.25")],
    change_decorator: Some(&[Replace("src/CheckoutController.php", "/checkout", "/pay")]),
    repoint_import: Some(&[Replace("src/Order.php", r"Tax\Rates", r"Eu\Rates")]),
};

const SCRIPTS: Shop = Shop {
    language: "PHP, included files",
    files: &[
        ("checkout.php", "<?php require 'order.php'; function handleCheckout($x) { total($x); }"),
        (
            "order.php",
            "<?php
require_once __DIR__ . '/tax.php';
require_once __DIR__ . '/money.php';
function total($price) { return cents($price + tax($price) - discount($price)); }
",
        ),
        ("tax.php", "<?php\ndefine('RATE', 0.2);\nfunction tax($x) { return $x * RATE; }\n"),
        ("money.php", "<?php\nfunction cents($x) { return $x; }\nfunction discount($x) {}\n"),
        ("eu/tax.php", "<?php function tax($x) { return $x / 4; }"),
    ],
    entry: "handleCheckout",
    total: "total",
    tax: "tax",
    round: "cents",
    rate: "RATE",
    tax_file: "tax.php",
    edit_tax: &[Replace("tax.php", "* RATE", "* RATE + 1")],
    insert_function: &[Replace("tax.php", "function", "function fee() {}\nfunction")],
    reformat: &[Replace("tax.php", "$x * RATE", "($x * # net\n RATE)")],
    delete_tax: &[Replace("tax.php", "function tax($x) { return $x * RATE; }", "")],
    rename_file: &[Rename("money.php", "cash.php"), Replace("order.php", "money", "cash")],
    move_round: &[
        Replace("money.php", "function cents($x) { return $x; }", "require 'maths.php';"),
        Write("maths.php", "<?php function cents($x) { return $x; }"),
    ],
    edit_moved_round: &[Replace("maths.php", "$x;", "$x + 0.5;")],
    change_rate: &[Replace("tax.php", "0.2", "0.25")],
    change_decorator: None,
    repoint_import: Some(&[Replace("order.php", "/tax.php", "/eu/tax.php")]),
};

#[test]
fn names_are_found_by_namespace_alias_and_global_fallback() {
    let files: Files = &[
        ("global.php", "<?php function tax() {}"),
        ("class.php", r"<?php namespace Shop; class Tax {}"),
        ("tax.php", r"<?php namespace Shop\Tax; function tax() {} function near() { tax(); }"),
        (
            "use.php",
            r"<?php namespace Shop;
use Shop\Tax as Levy;
use function Shop\Tax\tax as vat;
function relative() { Tax\tax(); }
function aliased() { Levy\tax(); }
function renamed() { vat(); }
function full() { \Shop\Tax\tax(); }
function fallback() { tax(); }
function byString() { array_map('tax', []); }",
        ),
    ];
    assert_eq!(users(files, "tax.php", "tax"), ["aliased", "full", "near", "relative", "renamed"]);
    assert_eq!(users(files, "global.php", "tax"), ["byString", "fallback"]);
}

#[test]
fn receivers_are_known_by_types_traits_and_callables() {
    let files: Files = &[
        ("cart.php", "<?php trait Taxed { function tax() {} } class Cart { use Taxed; }"),
        (
            "till.php",
            "<?php class Till {
    private ?Cart $typed;
    private static Cart $shared;
    private $untyped;
    function __construct(Cart $cart) { $this->untyped = $cart; }
    function byType() { $this->typed?->tax(); }
    function byStatic() { static::$shared->tax(); }
    function byConstructor() { $this->untyped->tax(); }
    function byNew() { $cart = new Cart; return fn() => $cart->tax(); }
    function byContainer() { app(Cart::class)->tax(); }
    /** @param Cart|null $cart */
    function byDoc($cart) { $cart->tax(); }
    function byCallable() { return [Cart::class, 'tax']; }
}",
        ),
    ];
    let expected = ["Callable", "Constructor", "Container", "Doc", "New", "Static", "Type"];
    assert_eq!(users(files, "cart.php", "Taxed.tax"), expected.map(|it| format!("Till.by{it}")));
}

#[test]
fn s11_a_property_is_not_the_method_of_its_name() {
    let files: Files = &[(
        "cart.php",
        "<?php class Cart { public $tax = 1; function tax() { return 2; } }
function reads(Cart $cart) { return $cart->tax; }
function calls(Cart $cart) { return $cart->tax(); }",
    )];
    let report = report(files, &[Replace("cart.php", "2", "3")]);
    assert_eq!(changes(&report), ["Modified Cart.tax"]);
    assert_eq!(processes(&report), ["Export calls"]);
}

#[test]
fn s16_nothing_is_linked_by_name_alone() {
    let files: Files = &[
        ("store.php", "<?php class Store { function get() { return 1; } }"),
        (
            "use.php",
            "<?php function a(\\Ds\\Map $it) { $it->get(); } function b($it) { $it->get(); }",
        ),
    ];
    let report = report(files, &[Replace("store.php", "1", "2")]);
    assert_eq!(report.summary.risk_score, 0);
    assert_eq!(report.unresolved_callers.len(), 1);
}

#[test]
fn frameworks_give_entry_points_and_tests() {
    let files: Files = &[
        ("tax.php", "<?php function tax() { return 1; }"),
        (
            "routes.php",
            "<?php
Route::middleware('auth')->get('orders', [Orders::class, 'index'])->name('orders');
Route::controller(Orders::class)->group(function () { Route::put('/orders', 'update'); });
$app->delete('/orders', Orders::class . ':remove');
$app->post('/pay', function ($request) { return tax(); });
Artisan::command('tax:show {year}', fn () => tax());",
        ),
        (
            "classes.php",
            "<?php
class Orders {
    function index() { tax(); }
    function update() { tax(); }
    function remove() { tax(); }
}
#[Route('/api')] class Api { #[Route('/tax')] function show() { tax(); } }
class Bill implements ShouldQueue { function handle() { tax(); } }
#[AsCommand(name: 'app:sync')] class Sync extends Command { protected function execute() { tax(); } }",
        ),
        ("tests/TaxTest.php", "<?php class TaxTest { function testTax() { tax(); } }"),
        ("tests/pest.php", "<?php it('is one', function () { tax(); });"),
    ];
    let report = report(files, &[Replace("tax.php", "1", "2")]);
    assert_eq!(
        processes(&report),
        [
            "Command app:sync (Sync.execute)",
            "Command artisan tax:show",
            "Job Bill.handle",
            "Route /api/tax (Api.show)",
            "Route DELETE /orders (Orders.remove)",
            "Route GET /orders (Orders.index)",
            "Route POST /pay",
            "Route PUT /orders (Orders.update)",
        ]
    );
    let tests: Vec<_> = report.affected_tests.iter().map(|test| &test.name).collect();
    assert_eq!(tests, ["TaxTest.testTax", "is one"]);
}

#[test]
fn a_class_that_leaves_its_autoloaded_path_breaks_its_users() {
    let class = "<?php\nnamespace App\\Money;\nclass Tax {}\n";
    let files = [
        ("composer.json", r#"{"autoload": {"psr-4": {"App\\": "src/"}, "classmap": ["legacy/"]}}"#),
        ("src/Money/Tax.php", class),
        (
            "src/Till.php",
            "<?php\nnamespace App;\nuse App\\Money\\Tax;\nfunction till() { return new Tax(); }\n",
        ),
    ];
    let moved_to = |path| broken(&report(&files, &[Rename(files[1].0, path)]));
    assert_eq!(moved_to("src/Billing/Tax.php"), ["src/Till.php:4 Tax"]);
    assert_eq!(moved_to("legacy/Tax.php"), [""; 0]);
}
