use crate::testing::Edit::{Rename, Replace, Write};
use crate::testing::Shop;

pub(crate) fn shops() -> Vec<Shop> {
    vec![TYPESCRIPT, JAVASCRIPT]
}

const TYPESCRIPT: Shop = Shop {
    language: "TypeScript",
    files: &[
        (
            "src/checkout.ts",
            "import { total } from './order';
export class Checkout {
  @Post('checkout')
  handleCheckout(price: number) { return total(price); }
}",
        ),
        (
            "src/order.ts",
            "import { tax } from './tax';
import { round, discount } from './money';
export function total(price: number) { return round(price + tax(price) - discount(price)); }",
        ),
        (
            "src/tax.ts",
            "const RATE = 0.2;
export function tax(price: number) { return price * RATE; }
export function label() { return 'VAT'; }",
        ),
        (
            "src/money.ts",
            "export function round(x: number) { return Math.round(x); }
export const discount = (x: number) => x / 10;",
        ),
        ("src/eu/tax.ts", "export function tax(price: number) { return price / 4; }"),
    ],
    entry: "Checkout.handleCheckout",
    total: "total",
    tax: "tax",
    round: "round",
    rate: "RATE",
    tax_file: "src/tax.ts",
    edit_tax: &[Replace("src/tax.ts", "price * RATE", "price * RATE + 1")],
    insert_function: &[Replace(
        "src/tax.ts",
        "export function tax",
        "function fee() {}\nexport function tax",
    )],
    reformat: &[
        Replace(
            "src/tax.ts",
            "(price: number) { return price * RATE; }",
            "(\n  price: number,\n) {\n  // VAT\n  return (price * RATE)\n}",
        ),
        Replace("src/tax.ts", "'VAT'", "\"VAT\""),
    ],
    delete_tax: &[Replace(
        "src/tax.ts",
        "export function tax(price: number) { return price * RATE; }",
        "",
    )],
    rename_file: &[
        Rename("src/money.ts", "src/cash.ts"),
        Replace("src/order.ts", "./money", "./cash"),
    ],
    move_round: &[
        Replace("src/money.ts", "export function round(x: number) { return Math.round(x); }", ""),
        Write("src/math.ts", "export function round(x: number) { return Math.round(x); }"),
        Replace(
            "src/order.ts",
            "import { round, discount }",
            "import { round } from './math';\nimport { discount }",
        ),
    ],
    edit_moved_round: &[Replace("src/math.ts", "Math.round(x)", "Math.floor(x * 100) / 100")],
    change_rate: &[Replace("src/tax.ts", "0.2", "0.25")],
    change_decorator: Some(&[Replace("src/checkout.ts", "@Post", "@Put")]),
    repoint_import: Some(&[Replace("src/order.ts", "./tax", "./eu/tax")]),
};

const JAVASCRIPT: Shop = Shop {
    language: "JavaScript",
    files: &[
        (
            "checkout.js",
            "const order = require('./order');
class Checkout {
  @logged
  handleCheckout(req) { return order.total(req.price); }
}
module.exports = Checkout;",
        ),
        (
            "order.js",
            "const { tax } = require('./tax');
const { round, discount } = require('./money');
exports.total = function (price) { return round(price + tax(price) - discount(price)); };",
        ),
        (
            "tax.js",
            "const RATE = 0.2;
function tax(price) { return price * RATE; }
const label = x => 'VAT';
module.exports = { tax, label };",
        ),
        (
            "money.js",
            "export function round(x) { return Math.round(x); }
export const discount = (x) => x / 10;",
        ),
        ("eu/tax.js", "exports.tax = (price) => price / 4;"),
    ],
    entry: "Checkout.handleCheckout",
    total: "total",
    tax: "tax",
    round: "round",
    rate: "RATE",
    tax_file: "tax.js",
    edit_tax: &[Replace("tax.js", "price * RATE", "price * RATE + 1")],
    insert_function: &[Replace("tax.js", "function tax", "function fee() {}\nfunction tax")],
    reformat: &[Replace("tax.js", "x => 'VAT';", "(x) =>\n  /* the name */ \"VAT\"")],
    delete_tax: &[
        Replace("tax.js", "function tax(price) { return price * RATE; }", ""),
        Replace("tax.js", "{ tax, label }", "{ label }"),
    ],
    rename_file: &[Rename("money.js", "cash.js"), Replace("order.js", "./money", "./cash")],
    move_round: &[
        Replace("money.js", "export function round(x) { return Math.round(x); }", ""),
        Write("math.js", "export function round(x) { return Math.round(x); }"),
        Replace(
            "order.js",
            "const { round, discount }",
            "const { round } = require('./math');\nconst { discount }",
        ),
    ],
    edit_moved_round: &[Replace("math.js", "Math.round(x)", "Math.floor(x * 100) / 100")],
    change_rate: &[Replace("tax.js", "0.2", "0.25")],
    change_decorator: Some(&[Replace("checkout.js", "@logged", "@cached")]),
    repoint_import: Some(&[Replace("order.js", "./tax", "./eu/tax")]),
};
