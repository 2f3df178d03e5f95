use crate::testing::Edit::Replace;
use crate::testing::{changes, processes, report, users};

const TAX: (&str, &str) = ("lib/src/tax.ts", "export function tax() { return 1; }");

/// Asserts that `total`, in `app/order.tsx`, is the one user of `tax`.
#[track_caller]
fn assert_found(order: &str, others: &[(&str, &str)]) {
    let files = [&[TAX, ("app/order.tsx", order)], others].concat();
    let mut found = users(&files, TAX.0, "tax");
    found.retain(|user| user != "api");
    assert_eq!(found, ["total"], "{order}");
}

#[test]
fn s12_every_kind_of_import_and_use() {
    for order in [
        "import { tax } from '../lib/src/tax.js'; const total = () => tax();",
        "import { tax as vat } from '../lib/src/tax'; const total = (xs) => xs.map(vat);",
        "import * as m from '../lib/src/tax'; function total() { return m.tax(); }",
        "import { tax as Tax } from '../lib/src/tax'; function total() { return <Tax></Tax>; }",
        "import m = require('../lib/src/tax'); function total() { return m.tax(); }",
        "async function total() { const { tax: t } = await import('../lib/src/tax'); return t(); }",
        "function total() { return require('../lib/src/tax').tax(); }",
        "import { tax } from '../lib/src/tax'; function total(tax2 = tax) {} function other(tax) { tax(); }",
    ] {
        assert_found(order, &[]);
    }
}

#[test]
fn s12_re_exports() {
    let import = |clause: &str, call: &str| {
        format!("import {clause} from '../lib'; const total = () => {call}();")
    };
    for (barrel, order) in [
        ("export * from './cycle'; export * from './src/tax';", import("{ tax }", "tax")),
        ("export { tax as vat } from './src/tax';", import("{ vat }", "vat")),
        ("export { tax as default } from './src/tax';", import("levy", "levy")),
        ("import { tax } from './src/tax'; export default tax;", import("levy", "levy")),
        ("export * as taxes from './src/tax';", import("{ taxes }", "taxes.tax")),
        (
            "import { tax } from './src/tax'; export const api = { vat: tax };",
            import("{ api }", "api.vat"),
        ),
        (
            "import { tax } from './src/tax'; const api = { tax }; export default api;",
            import("x", "x.tax"),
        ),
        ("module.exports = { vat: require('./src/tax').tax };", import("{ vat }", "vat")),
    ] {
        assert_found(&order, &[("lib/index.ts", barrel), ("lib/cycle.ts", "export * from '.';")]);
    }
}

#[test]
fn s12_default_exports() {
    for (export, name) in [
        ("export default function tax() {}", "tax"),
        ("export default class Tax {}", "Tax"),
        ("export default () => 1;", "default"),
        ("module.exports = function tax() {};", "tax"),
    ] {
        let files = [
            ("fees/index.js", export),
            ("fees/inner/a.js", "import levy from '..'; export const a = () => levy();"),
            ("b.js", "import duty from './fees'; export const b = () => duty();"),
            ("c.js", "export const c = lazy(() => import('./fees'));"),
        ];
        assert_eq!(users(&files, "fees/index.js", name), ["a", "b", "c"], "{export}");
    }
}

#[test]
fn s12_tsconfig_paths_through_extends() {
    let base =
        r#"{ /* shared */ "compilerOptions": { "paths": { "@lib/*": ["../lib/src/*"], }, }, }"#;
    let configs =
        [("config/base.json", base), ("app/tsconfig.json", r#"{ "extends": "../config/base" }"#)];
    assert_found("import { tax } from '@lib/tax'; const total = () => tax();", &configs);
    let base_url = [("tsconfig.json", r#"{ "compilerOptions": { "baseUrl": "lib" } }"#)];
    assert_found("import { tax } from 'src/tax'; const total = () => tax();", &base_url);
}

#[test]
fn s12_workspace_packages() {
    for (fields, specifier) in [
        (r#""main": "src/tax.ts""#, "@acme/lib"),
        (r#""main": "./dist/cjs/tax.js""#, "@acme/lib"),
        (
            r#""exports": { ".": { "types": "./dist/tax.d.ts", "import": "./dist/tax.mjs" } }"#,
            "@acme/lib",
        ),
        (r#""exports": { "./fees/*": "./src/*.ts" }"#, "@acme/lib/fees/tax"),
    ] {
        let manifest = format!(r#"{{ "name": "@acme/lib", {fields} }}"#);
        let order = format!("import {{ tax }} from '{specifier}'; const total = () => tax();");
        assert_found(&order, &[("lib/package.json", &manifest)]);
    }
}

#[test]
fn receivers_are_typed_by_what_the_source_says() {
    let source = "export class Cart { add() {} }
class Big extends Cart { viaThis() { this.add(); } viaSuper() { super.add(); } }
class Holder {
  made = new Cart();
  constructor(private cart: Cart) { this.late = new Cart(); }
  viaParameter() { this.cart.add(); }
  viaField() { this.made.add(); }
  viaConstructor() { this.late.add(); }
}
const shared = new Big();
async function load(): Promise<Cart | null> {}
function viaAnnotation(cart?: Cart) { cart?.add(); }
type Props = { cart: Cart };
function viaProps({ cart }: Props) { cart.add(); }
function viaPropsInline({ cart }: { cart: Cart }) { cart.add(); }
function viaConstant() { shared.add(); }
async function viaResult() { const cart = await load(); cart.add(); }
function unrelated(set: Set<string>, any) { set.add('a'); any.add(); }";
    let expected = [
        "Big.viaSuper",
        "Big.viaThis",
        "Holder.viaConstructor",
        "Holder.viaField",
        "Holder.viaParameter",
        "viaAnnotation",
        "viaConstant",
        "viaProps",
        "viaPropsInline",
        "viaResult",
    ];
    assert_eq!(users(&[("cart.ts", source)], "cart.ts", "Cart.add"), expected);
}

#[test]
fn a_member_of_an_object_reaches_only_its_own_users() {
    let source = "function a() { return 1; } function b() {}
const api = { a, b, c() { return 3; } };
export function usesA() { api.a(); }
export function usesB() { const { b } = api; b(); }
export function usesAny(key) { api[key](); }";
    let reached =
        |old, new| processes(&report(&[("api.js", source)], &[Replace("api.js", old, new)]));
    assert_eq!(reached("return 1", "return 2"), ["Export usesA", "Export usesAny"]);
    assert_eq!(reached("return 3", "return 4"), ["Export usesAny"]);
}

#[test]
fn entry_points_of_the_common_frameworks() {
    let import = |code: &str| format!("import {{ tax }} from '@/tax';\n{code}");
    let sources = [
        ("src/app/(shop)/api/[id]/route.ts", "export const POST = withAuth(() => tax());"),
        ("src/app/cart/page.tsx", "export default function Cart() { return tax(); }"),
        ("src/pages/api/old.ts", "const old = () => tax(); export default old;"),
        (
            "src/cats.ts",
            "class Cats { @Get(':id') one() { tax(); } @Cron('0 0') nightly() { tax(); } }",
        ),
        ("src/cli.ts", "program.command('sync').option('-f').action(async () => tax());"),
        ("src/main.ts", "function main() { tax(); } main();"),
        (
            "src/server.ts",
            "function list() { tax(); } app.get('/orders', auth, list);
             function routes(r) { r.route('/fees').post(wrap(async () => tax())); }",
        ),
    ]
    .map(|(path, code)| (path, import(code)));
    let mut files: Vec<_> = sources.iter().map(|(path, code)| (*path, code.as_str())).collect();
    files.push(("src/tax.ts", TAX.1));
    let expected = [
        "Command sync",
        "Job 0 0 (Cats.nightly)",
        "Main main",
        "Page /cart (Cart)",
        "Route /api/old (old)",
        "Route GET /:id (Cats.one)",
        "Route GET /orders (list)",
        "Route POST /api/[id]",
        "Route POST /fees",
    ];
    assert_eq!(processes(&report(&files, &[Replace("src/tax.ts", "1", "2")])), expected);
}

#[test]
fn valid_code_that_the_grammar_rejects_keeps_its_symbols() {
    let source = "export type * from './types'
interface Get<E> {
  <K extends keyof E>(key: K): E[K]
  <K extends string>(key: K): unknown
}
export const rate = 1
";
    let report = report(&[("a.ts", source)], &[Replace("a.ts", "unknown", "never")]);
    assert_eq!(changes(&report), ["Modified Get"]);
    assert_eq!(report.unanalyzed_files, []);
}

#[test]
fn wrapped_scripts_and_prototypes_have_symbols() {
    let source = "(function () {
  function Cart() {}
  Cart.prototype.add = function () { return 1; };
  Cart.prototype.fill = function () { this.add(); };
  function make() { new Cart().add(); }
})();";
    assert_eq!(users(&[("cart.js", source)], "cart.js", "Cart.add"), ["Cart.fill", "make"]);
}

#[test]
fn s2_what_a_formatter_adds_is_no_change() {
    let source = "type A = 'a' | 'b';\nconst B = x => <p>one two <b>{x}</b></p>;";
    let edits = [
        Replace("a.tsx", "'a' | 'b'", "\n  | 'a'\n  | 'b'"),
        Replace("a.tsx", "x => <p>one two <b>", "(x) => (\n<p>\n one\n two{' '}\n{/* bold */}<b>"),
        Replace("a.tsx", "</p>", "\n</p>\n)"),
    ];
    assert_eq!(changes(&report(&[("a.tsx", source)], &edits)), [""; 0]);
}
