use crate::testing::Edit::{Rename, Replace, Write};
use crate::testing::Shop;

pub(crate) fn shops() -> Vec<Shop> {
    vec![PYTHON]
}

const PYTHON: Shop = Shop {
    language: "Python",
    files: &[
        ("shop/__init__.py", ""),
        (
            "shop/checkout.py",
            "from shop import order

@app.post('/checkout')
def handle_checkout(price):
    return order.total(price)
",
        ),
        (
            "shop/order.py",
            "from .tax import tax
from shop.money import round, discount

def total(price):
    return round(price + tax(price) - discount(price))
",
        ),
        (
            "shop/tax.py",
            "RATE = 0.2

def tax(price):
    return price * RATE

def label():
    return 'VAT'
",
        ),
        (
            "shop/money.py",
            "def round(x):\n    return int(x)\n\ndef discount(x):\n    return x / 10\n",
        ),
        ("shop/eu/tax.py", "def tax(price):\n    return price / 4\n"),
    ],
    entry: "handle_checkout",
    total: "total",
    tax: "tax",
    round: "round",
    rate: "RATE",
    tax_file: "shop/tax.py",
    edit_tax: &[Replace("shop/tax.py", "price * RATE", "price * RATE + 1")],
    insert_function: &[Replace("shop/tax.py", "def tax", "def fee():\n    return 1\n\ndef tax")],
    reformat: &[
        Replace(
            "shop/tax.py",
            "    return price * RATE",
            "  \"\"\"VAT.\"\"\"\n  return (price *  # net\n    RATE)",
        ),
        Replace("shop/tax.py", "'VAT'", "\"VAT\""),
    ],
    delete_tax: &[Replace("shop/tax.py", "def tax(price):\n    return price * RATE\n", "")],
    rename_file: &[
        Rename("shop/money.py", "shop/cash.py"),
        Replace("shop/order.py", "shop.money", "shop.cash"),
    ],
    move_round: &[
        Replace("shop/money.py", "def round(x):\n    return int(x)\n", ""),
        Write("shop/maths.py", "def round(x):\n    return int(x)\n"),
        Replace(
            "shop/order.py",
            "import round, discount",
            "import discount\nfrom .maths import round",
        ),
    ],
    edit_moved_round: &[Replace("shop/maths.py", "int(x)", "int(x + 0.5)")],
    change_rate: &[Replace("shop/tax.py", "0.2", "0.25")],
    change_decorator: Some(&[Replace("shop/checkout.py", "app.post", "app.put")]),
    repoint_import: Some(&[Replace("shop/order.py", ".tax import", ".eu.tax import")]),
};
