use crate::testing::Edit::Replace;
use crate::testing::{changes, processes, report, users};

const TAX: (&str, &str) = ("src/shop/tax.py", "def tax():\n    return 1\n");

#[test]
fn every_kind_of_import() {
    for order in [
        "import shop.tax\ndef total(): shop.tax.tax()",
        "import shop.tax as t\ndef total(): t.tax()",
        "from shop import vat\ndef total(): vat()",
        "from ..tax import *\ndef total(): tax()",
        "from .. import tax as module\ndef total(): module.tax()",
        "def total():\n    from shop.tax import tax\n    return map(tax, [])\ndef other(): tax()",
        "from shop.tax import tax\ndef total(tax=tax): pass\ndef other(tax): f(tax, tax=1)",
        "try:\n    from shop.tax import tax\nexcept ImportError:\n    tax = None\ndef total(): tax()",
    ] {
        let init = ("src/shop/__init__.py", "from .tax import tax as vat");
        let files = [TAX, init, ("src/shop/orders/order.py", order)];
        assert_eq!(users(&files, TAX.0, "tax"), ["total"], "{order}");
    }
}

#[test]
fn receivers_and_constructors() {
    let source = "
class Cart:
    def __init__(self): pass
    def add(self): pass
class Big(Cart):
    def via_self(self): self.add()
    def via_super(self): super().add()
class Holder:
    def __init__(self, cart: 'Cart'): self.cart = cart
    def via_field(self): self.cart.add()
def via_annotation(cart: Optional[Cart]): cart.add()
def via_union(cart: Cart | None): cart.add()
def via_call():
    with Big() as cart:
        cart.add()
def unrelated(thing):
    thing.add()
    add()
";
    let files = [("cart.py", source)];
    let expected = [
        "Big.via_self",
        "Big.via_super",
        "Holder.via_field",
        "via_annotation",
        "via_call",
        "via_union",
    ];
    assert_eq!(users(&files, "cart.py", "Cart.add"), expected);
    assert_eq!(users(&files, "cart.py", "Cart.__init__"), ["via_call"]);
}

#[test]
fn s2_indentation_that_changes_meaning_is_a_change() {
    let files = [("a.py", "def f(x):\n    if x:\n        a()\n        b()\n")];
    assert_eq!(
        changes(&report(&files, &[Replace("a.py", "        b()", "    b()")])),
        ["Modified f"]
    );
}

#[test]
fn a_class_is_not_modified_by_its_first_member() {
    let files = [("a.py", "class A:\n    pass\n")];
    assert_eq!(
        changes(&report(&files, &[Replace("a.py", "pass", "def f(self): pass")])),
        ["Added A.f"]
    );
}

#[test]
fn entry_points_and_tests() {
    let views = "from shop.tax import tax
def orders(request): tax()
class Fees(APIView):
    def get(self, request): tax()
def create_app():
    @app.route('/inner')
    def inner(): tax()
@shared_task
def nightly(): tax()
@cli.command('sync')
def sync(): tax()
def main(): tax()
if __name__ == '__main__':
    main()
";
    let files = [
        TAX,
        ("src/shop/views.py", views),
        ("src/shop/urls.py", "from . import views\nurlpatterns = [path('orders/', views.orders)]"),
        (
            "tests/test_tax.py",
            "from shop.tax import tax\ndef helper(): tax()\ndef test_tax(): helper()",
        ),
    ];
    let report = report(&files, &[Replace(TAX.0, "1", "2")]);
    let expected = [
        "Command sync",
        "Job nightly",
        "Main main",
        "Route /inner (inner)",
        "Route /orders/ (orders)",
        "Route Fees.get",
    ];
    assert_eq!(processes(&report), expected);
    assert_eq!(
        report.affected_tests.iter().map(|test| &test.name).collect::<Vec<_>>(),
        ["test_tax"]
    );
}
