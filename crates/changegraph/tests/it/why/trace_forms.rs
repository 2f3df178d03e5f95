//! Traces in the forms that people paste, each of which must lead to the edit on line 12.

use super::Checkout;
use crate::harness::Package;

/// A file in which `first` stands on line 11, and `second` on line 12.
fn at_line_12(first: &str, second: &str, last: &str) -> String {
    format!("{}{first}\n{second}\n{last}\n", "\n".repeat(10))
}

/// #1 edits `total` in the first file, and #2 in the second.
fn rank(files: [(&str, String); 2], traces: &[&str]) -> Vec<Package> {
    let mut checkout = Checkout::with(&[(files[0].0, &files[0].1), (files[1].0, &files[1].1)]);
    checkout.land(1, files[0].0, "total", "sum");
    checkout.land(2, files[1].0, "total", "sum");
    traces.iter().map(|trace| checkout.why_of(trace)).collect()
}

#[test]
fn the_code_says_which_end_of_a_stack_threw() {
    let files = [
        ("app/models/cart.rb", at_line_12("def first_sku", "  total.first.sku", "end")),
        ("app/controllers/carts.rb", at_line_12("def show", "  render total.first_sku", "end")),
    ];
    let model = r#"File "/app/app/models/cart.rb", line 12, in first_sku"#;
    let controller = r#"File "/app/app/controllers/carts.rb", line 12, in show"#;
    let message = "NoMethodError: undefined method for nil";
    let known = format!("Traceback (most recent call last):\n{controller}\n{model}\n{message}");
    let traces: [&str; 6] = [
        &known,
        &format!("{message}\n{model}\n{controller}"),
        &format!("{message}\n{controller}\n{model}"),
        &format!("{model}\n{controller}\n{message}"),
        &format!("{message}\napp/controllers/carts.rb (12)\napp/models/cart.rb (12)"),
        "app/controllers/carts.rb:12\napp/models/cart.rb:12",
    ];
    for (package, trace) in rank(files, &traces).iter().zip(traces) {
        assert_eq!(package.ranked(), [1, 2], "{trace}");
    }
}

#[test]
fn each_form_leads_to_its_file_and_not_to_a_namesake() {
    for (culprit, namesake, trace) in [
        (
            "src/org/shop/Till.java",
            "src/org/shop/Currency.java",
            "java.lang.NullPointerException\n\tat java.util.Currency.getInstance(java.base@21.0.2/Currency.java:12)\n\tat org.shop.Till.open(Till.java:12)",
        ),
        (
            "src/org/shop/Till.java",
            "src/org/shop/Currency.java",
            "a.b.BadException\n- java.util.Currency.getInstance(Currency.java:12)\n- org.shop.Till.open(Till.java:12)",
        ),
        (
            "lib/Till.pm",
            "lib/Util.pm",
            "no at /usr/share/perl5/Mojo/Util.pm line 12.\n\tMojo::Util::x(2) called at lib/Till.pm line 12",
        ),
        (
            "src/org/shop/Till.java",
            "src/org/bank/Till.java",
            "a.b.BadException\n at org.shop.Till.open (Till.java:12)",
        ),
        (
            "src/org/shop/Till.java",
            "src/org/bank/Till.java",
            "a.b.BadException\n\torg.shop.Till.open(Till.java:12)",
        ),
        (
            "resources/views/cart/row.blade.php",
            "resources/views/row.blade.php",
            "Undefined variable (View: /var/www/resources/views/cart/row.blade.php) in /var/www/storage/framework/views/0a1b.php:14",
        ),
        (
            "app/Services/Till.php",
            "app/Till.php",
            "Call on null at /var/www/app/Services/Till.php:12",
        ),
        (
            "lib/shop/till.ex",
            "lib/shop/repo.ex",
            "** (KeyError) no key\n (ecto 3.1.0) lib/ecto/repo.ex:12: Ecto.Repo.one/1\n (shop 0.3.0) lib/shop/till.ex:12: Shop.Till.open/1",
        ),
        (
            "lib/cart/view.dart",
            "lib/src/client.dart",
            "E/flutter ( 812): #0 get (package:http/src/client.dart:12:2)\nE/flutter ( 812): #1 CartView.build (package:shop/cart/view.dart:12:20)",
        ),
        ("api/orders.py", "jobs/orders.py", "│ /srv/api/orders.py:12 in go │"),
        ("src/app/cart/page.js", "src/app/page.js", r"src\app\cart\page.js (12:9) @ total"),
        (
            "app/views/carts/_row.html.erb",
            "app/views/_row.html.erb",
            "app/views/carts/_row.html.erb:12",
        ),
        (
            "app/views/carts/_row.html.erb",
            "app/views/_row.html.erb",
            "line 12 of [PROJECT_ROOT]/app/views/carts/_row.html.erb: <%= a.b c %>",
        ),
    ] {
        let text =
            at_line_12(if culprit.ends_with(".php") { "<?php" } else { "" }, "a = total(1);", "");
        let mut checkout = Checkout::with(&[
            (culprit, &text),
            (namesake, &text),
            ("pubspec.yaml", "name: shop\n"),
        ]);
        checkout.land(1, culprit, "total", "sum");
        checkout.land(2, namesake, "total", "sum");

        let package = checkout.why_of(trace);

        assert_eq!(package["suspect"]["number"], 1, "{trace}");
        // It may share a word with the message.
        assert!(package.candidate(2)["components"]["overlap"].as_f64().unwrap() < 5.0, "{trace}");
    }
}

#[test]
fn a_call_is_known_by_a_short_name_or_a_class_and_not_by_a_methods_namesake() {
    let trace = "KeyError: 2\nFile \"views.py\", line 12\nFile \"orders.py\", line 12";
    for (crash, call) in [
        (["def go():", "  total[2]"], "  go() + total"),
        (["def go():", "  total[2]"], "  orders.go() + total"),
        (["class Order:\n def __init__(self):", "  self.first = total[2]"], "  Order(total)"),
    ] {
        let crashing =
            at_line_12(crash[0], crash[1], "").replacen('\n', "", crash[0].lines().count() - 1);
        let files = [("orders.py", crashing), ("views.py", at_line_12("def show():", call, ""))];
        assert_eq!(rank(files, &[trace])[0].ranked(), [1, 2], "{call}");
    }
    let files = [
        ("views.py", at_line_12("def on_save():", "  total.items.save()", "")),
        ("orders.py", at_line_12("def save(then):", "  then(total)", "")),
    ];
    assert_eq!(rank(files, &[trace])[0].ranked(), [1, 2]);
}

#[test]
fn with_no_message_and_no_call_neither_end_is_taken_for_the_crash() {
    let files = ["a.rb", "b.rb"].map(|path| (path, at_line_12("def run", "  total", "end")));
    assert!(rank(files, &["a.rb:12\nb.rb:12"])[0]["suspect"].is_null());
}

#[test]
fn a_template_that_threw_goes_ahead_of_its_controller() {
    let files = [
        ("views/row.blade.php", at_line_12("<tr>", "{{ $total }}", "")),
        ("app/Cart.php", at_line_12("<?php function show() {", "view('row', $total);", "}")),
    ];
    let trace = "ErrorException: no (View: /www/views/row.blade.php) in /www/storage/framework/views/0a1b.php:14\n\
        Stack trace:\n#0 /www/app/Cart.php(12): view()\n#1 {main}";
    assert_eq!(rank(files, &[trace])[0].ranked(), [1, 2]);
}
