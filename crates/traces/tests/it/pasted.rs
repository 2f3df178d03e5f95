//! Forms that error trackers, error pages and loggers give a trace.

use changegraph_traces::{parse, read_symptom};

use crate::outline;
use crate::samples::SAMPLES;

/// The expected frames are oldest first, and are separated by ` | `.
fn check(cases: &[(&str, &str)]) {
    let found = cases.iter().map(|&(text, expected)| {
        let lines = outline(&parse(text));
        (text, Vec::from_iter(lines.iter().map(|it| it.trim())).join(" | "), expected)
    });
    let wrong = Vec::from_iter(found.filter(|(_, found, expected)| found != expected));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_end_that_threw_is_where_the_message_is_unless_a_title_says() {
    let [model, controller] = [("cart.rb", 12, "first_sku"), ("carts.rb", 5, "show")]
        .map(|(file, line, name)| format!("File \"/app/{file}\", line {line}, in {name}"));
    let expected = "NoMethodError: no sku | show /app/carts.rb:5 | first_sku /app/cart.rb:12";
    for (text, is_guessed) in [
        (format!("NoMethodError: no sku\n{model}\n{controller}\nOccurrences: 3"), true),
        (format!("{controller}\n{model}\nNoMethodError: no sku"), true),
        (format!("NoMethodError: no sku\nTraceback (most recent call last):\n{controller}\n{model}"), false),
        (format!("Traceback (most recent call first):\n{model}\n{controller}\nNoMethodError: no sku"), false),
        ("NoMethodError: no sku\n/app/cart.rb in first_sku at line 12\n/app/carts.rb in show at line 5".into(), true),
        ("/app/carts.rb:5 show\n/app/cart.rb:12 first_sku\nNoMethodError: no sku".into(), true),
    ] {
        check(&[(&text, expected)]);
        assert_eq!(parse(&text).is_order_guessed, is_guessed, "{text}");
    }
}

#[test]
fn a_jvm_frame_keeps_its_package_however_it_is_written() {
    let expected = "a.BadException: no | org.shop.Till#open Till.java:12";
    check(&[
        ("a.BadException: no\n  at org.shop.Till.open (Till.java:12)", expected),
        ("a.BadException: no\n\torg.shop.Till.open(Till.java:12)", expected),
        ("a.BadException: no\n\tat org.shop.Till.open(shop@21.0.2/Till.java:12)", expected),
        ("Error: no\n    at Till.open (till.js:12)", "Error: no | Till.open till.js:12"),
    ]);
}

#[test]
fn error_pages_and_trackers_give_their_frames() {
    check(&[
        (
            "ErrorException: no $sku (View: /var/www/views/row.blade.php) in /var/www/storage/framework/views/0a1b.php:14",
            "ErrorException: no $sku (View: /var/www/views/row.blade.php) in /var/www/storage/framework/views/0a1b.php:14 | - /var/www/views/row.blade.php",
        ),
        (
            "Call to open() on null at /var/www/app/Till.php:12",
            "-: Call to open() on null at /var/www/app/Till.php:12 | - /var/www/app/Till.php:12",
        ),
        (
            "ErrorException\nNo till\nat /var/www/app/Till.php:12",
            "ErrorException: No till | - /var/www/app/Till.php:12",
        ),
        (
            "** (KeyError) no :sku\n    (shop 0.3.0) lib/shop/till.ex:12: Shop.Till.open/1\n    (shop 0.3.0) lib/shop/error_view.ex:5: Shop.Web.show/2",
            "KeyError: no :sku | shop#Shop.Web.show lib/shop/error_view.ex:5 | shop#Shop.Till.open lib/shop/till.ex:12",
        ),
        (
            "E/flutter ( 812): [ERROR:flutter/runtime/vm.cc(41)] Unhandled Exception: Bad state\nE/flutter ( 812): #0      List.first (dart:core/list.dart:343:5)\nE/flutter ( 812): #1 CartView.build (package:shop/cart/view.dart:12:20)",
            "-: Bad state | CartView.build package:shop/cart/view.dart:12 | List.first dart:core/list.dart:343",
        ),
        (
            "╭─── Traceback (most recent call last) ───╮\n│ /srv/api/main.py:5 in run │\n│   4 except OSError: │\n│ ❱ 5 go() │\n│ /srv/api/orders.py:12 in go │\n│ ❱ 12 a['b'] │\n╰───╯\nKeyError: 'b'",
            "KeyError: 'b' | run /srv/api/main.py:5 | go /srv/api/orders.py:12",
        ),
        (
            "TypeError: no\n\nSource\napp\\cart\\page.tsx (12:9)\n> 12 | throw error",
            "TypeError: no\nSource | - app\\cart\\page.tsx:12",
        ),
        (
            "Error: no\nsrc\\app\\(shop)\\[id]\\page.js (12:9) @ total",
            "Error: no | total src\\app\\(shop)\\[id]\\page.js:12",
        ),
        (
            "NoMethodError: no sku\n  app/views/carts/_row.html.erb:12\n  app/controllers/carts.rb:5:in `show'",
            "NoMethodError: no sku | show app/controllers/carts.rb:5 | - app/views/carts/_row.html.erb:12",
        ),
        (
            "ActionView::Template::Error: no sku\nline 12 of [PROJECT_ROOT]/app/views/_row.html.erb: row",
            "ActionView::Template::Error: no sku | row app/views/_row.html.erb:12",
        ),
    ]);
}

#[test]
fn a_form_that_nobody_listed_gives_its_places() {
    for (text, expected) in [
        (
            "lua: app/till.lua:12: attempt to index a nil value\nstack traceback:\n\tapp/till.lua:12: in function 'open'\n\tmain.lua:5: in main chunk",
            &["main.lua:5", "app/till.lua:12"][..],
        ),
        (
            "Can't call method \"sku\" on nothing at lib/Till.pm line 12.\n\tTill::open() called at bin/shop.pl line 5",
            &["bin/shop.pl:5", "lib/Till.pm:12"],
        ),
        ("{badmatch,[{till,open,1,[{file,\"src/till.erl\"},{line,12}]}]}", &["src/till.erl:12"]),
        ("src/till.ts(12,5): error TS2532: no sku", &["src/till.ts:12"]),
        ("Shop/Till.swift:12: Fatal error: found nil", &["Shop/Till.swift:12"]),
        (
            r#"{"message":"no sku","stack":[{"file":"lib/till.rb","line":12},{"file":"lib/web.rb","line":5}]}"#,
            &["lib/web.rb:5", "lib/till.rb:12"],
        ),
        (
            "INFO web/http.go:40 started\nERROR shop/till.go:12 could not open\nINFO web/http.go:44 served a request",
            &["shop/till.go:12"],
        ),
        ("web/http.go:40: listening on a port\nweb/http.go:44: served a request", &[]),
        (
            "could not reach db.prod:5432, 10.0.0.7:80, https://tax.example.com:443 or redis://u:p@cache.rs:6379",
            &[],
        ),
        ("cart.total(12) failed with v1.2.3:4", &[]),
    ] {
        let failure = parse(text);
        let places = failure.frames().map(|it| {
            format!("{}:{}", it.filename.as_deref().unwrap_or("-"), it.line.unwrap_or(0))
        });
        assert_eq!(Vec::from_iter(places), expected, "{text}");
    }
}

#[test]
fn a_sentence_that_names_a_place_is_no_stack() {
    assert_eq!(read_symptom(None, Some("it fails near lib/till.rb:12")).frames().count(), 0);
}

#[test]
fn monologs_json_gives_the_chain() {
    let record = r##"{"message":"failed","context":{"exception":{"class":"App\\NoCartException","message":"no cart","code":0,"file":"/app/Cart.php:8","trace":["/app/index.php:3"],"previous":{"class":"TypeError","message":"no rate","code":0,"file":"/app/Tax.php:12","trace":"#0 /app/Cart.php(6): Tax->rate()\n#1 {main}"}}},"level":400}"##;
    let expected = r"TypeError: no rate | - /app/Cart.php:6 | - /app/Tax.php:12 | App\NoCartException: no cart | - /app/index.php:3 | - /app/Cart.php:8";
    check(&[(record, expected), (&format!("started\n{record}\nstopped"), expected)]);
}

#[test]
fn a_trace_on_one_line_has_the_same_frames() {
    let names =
        ["python_chain", "kotlin_logback", "go_panic", "ruby_cause", "dotnet", "php", "firefox"];
    let frames = |text: &str| Vec::from_iter(parse(text).frames().cloned());
    let node = "TypeError: no\n    at total (/app/a.js:12:3)\n    at Array.map (<anonymous>)\n    at async /app/b.js:5:1";
    let java = "a.BadException: no\n\tat a.B.c(B.java:1)\n\tSuppressed: a.LateException: late\n\t\t... 1 more\nCaused by: a.RootException: why\n\tat a.B.d(B.java:2)\n\t... 1 more";
    let samples = SAMPLES.iter().filter(|it| names.contains(&it.name)).map(|it| it.text);
    let mut wrong = Vec::new();
    for text in samples.chain([node, "a.BadException: no\n\tat a.B.c(B.java:1)", java]) {
        let squeezed = Vec::from_iter(text.split_whitespace()).join(" ");
        for flat in [text.replace('\n', " "), squeezed] {
            wrong.extend((frames(&flat) != frames(text)).then(|| (outline(&parse(&flat)), flat)));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert_eq!(parse(&node.replace('\n', " | ")), parse(node));
}

/// Each text has a crash on line 12, whose caller is on line 7.
fn check_lines(texts: &[&str]) {
    let lines = |text| Vec::from_iter(parse(text).frames().filter_map(|it| it.line));
    let wrong = texts.iter().filter(|text| lines(text) != [7, 12]);
    let wrong = Vec::from_iter(wrong.map(|text| (text, outline(&parse(text)))));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn bare_frames_are_read_in_either_order() {
    for [crash, caller] in
        [["at a/till.php:12", "at a/web.php:7"], ["a/till.rb:12:in 'a'", "a/web.rb:7:in 'b'"]]
    {
        let above = format!("TypeError: no\n{crash}\n{caller}");
        assert!(parse(&above).is_order_guessed);
        check_lines(&[
            &above,
            &format!("{caller}\n{crash}\nTypeError: no"),
            &format!("TypeError: no\nStack (most recent call last):\n{caller}\n{crash}"),
        ]);
    }
}

#[test]
fn php_gives_the_place_that_threw_apart_from_its_callers() {
    check_lines(&[
        "PHP Warning: no in /a/Till.php on line 12\nStack trace:\n#0 /a/Web.php(7): open()\n#1 {main}",
        "Error: no in open() (line 12 of /a/Till.php).\n#0 /a/Web.php(7): open()\n#1 {main}",
        r#"{"e":"[object] (E(code: 0): no at /a/Till.php:12) [stacktrace] #0 /a/Web.php(7): open() #1 {main} "}"#,
        r#"{"_source":{"context":{"e":{"class":"E","file":"/a/Till.php:12","trace":["/a/Web.php:7"]}}}}"#,
        r##"app.ERROR: no {"file":"/a/Till.php","line":12,"trace":"#0 /a/Web.php(7): open()"}"##,
        "Message: no\nFile: /a/Till.php\nLine: 12\nTrace: #0 /a/Web.php(7): open()\n#1 {main}",
        r#"{"message":"no","file":"/a/Till.php","line":12,"trace":[{"function":"f"},{"file":"/a/Web.php","line":7}]}"#,
        r#"[{"context":{"e":{"class":"E","message":"no","file":"/a/Till.php:12","trace":["/a/Web.php:7"]}}}]"#,
    ]);
}

#[test]
fn a_stray_line_does_not_cut_a_stack_or_join_it() {
    let [crash, caller] = ["\tat a.Till.open(Till.java:12)", "\tat a.Web.show(Web.java:7)"];
    let rich = "╭─ Traceback (most recent call last) ─╮\n│ a/web.py:7 in b │\n│ a/till.py:12 in a │\n╰─╯\nKeyError: 2";
    let elixir = "** (KeyError) no\n  lib/till.ex:12: Till.open/1\n  lib/web.ex:7: Web.show/1";
    let warning = "warning: unused\n  lib/enum.ex:3: Enum.map/1";
    check_lines(&[
        &format!("a.BadException: no\n{crash}\n\t...\n{caller}"),
        &format!("a.BadException: no\n{crash}\n2024-01-01 10:00:00 INFO health ok\n{caller}"),
        &format!("a.BadException: no\n{crash}\ncache: 2 hits\nGET /health 200\n{caller}"),
        &format!("a.BadException: no<br>{crash} <3 internal lines><br>{caller}"),
        &format!("{rich}\n[10:00:01] INFO  request done  middleware.py:30"),
        &format!(
            "{rich}\nThe above exception was the direct cause of this:\n{}",
            rich.replace("12", "30")
        ),
        &format!("{warning}\n{elixir}"),
        &format!("{elixir}\n{}{warning}", "served\n".repeat(40)),
    ]);
}

#[test]
fn the_crash_is_not_lost_to_a_remark_another_thread_a_template_or_a_fold() {
    let (crash, caller) = ("    at total (/a/till.js:12:3)", "    at pay (/a/web.js:7:3)");
    check_lines(&[
        &format!(
            "TypeError: no\n{crash}\n{caller}\nThe above error occurred in <Pay>:\n    at Pay (/a/web.js:3:1)\n    at div\n    at App (/a/app.js:2:1)"
        ),
        &format!(
            "TypeError: no\n{crash}\n{caller}\n(node:1) DeprecationWarning: old\n    at pay (/a/web.js:3:1)"
        ),
        &format!("{caller}\n{crash}\nTypeError: no"),
        &format!("TypeError: /a/till.ejs:12\n    at eval (/a/till.ejs:40:1)\n{caller}"),
        "a.BadException: no (template: \"till\" - line 12, col 4)\n\tat a.Web.show(Web.java:7)",
        "Thread 0:\n0 Shop 0x3 poll() + 1 (poll.swift:3)\nThread 1 Crashed:\n0 Shop 0x1 open() + 1 (till.swift:12)\n1 Shop 0x2 pay() + 1 (web.swift:7)",
        "╭─ Traceback (most recent call last) ─╮\n│ a/web.py:7 in b │\n│ /srv/shop/orders/till.py:1 │\n│ 2 in a │\n╰─╯\nKeyError: 2",
    ]);
}

#[test]
fn the_line_that_next_js_mapped_replaces_those_of_the_compiled_code() {
    let failure = changegraph_traces::parse(
        " ⨯ src/app/page.js (12:9) @ total\n ⨯ TypeError: x\n    at total (./src/app/page.js:19:14)\n    at pay (./src/pay.js:7:3)",
    );
    assert_eq!(Vec::from_iter(failure.frames().map(|it| it.line)), [None, Some(12)]);
}

#[test]
fn a_line_number_has_many_spellings() {
    for frame in [
        "File \"https://a.example/src/@.js\", line #, col 3, in total",
        "at open, C:\\a\\@.ps1: line #",
        "bei Shop.Open() in C:\\a\\@.cs:Zeile #.",
        "в Shop.Open() в C:\\a\\@.cs:строка #",
        "total http://localhost:3000/src/@.js?t=171:#",
        "| app/@.rb | # | total |",
        "package:shop/@.dart #:20  View.build",
    ] {
        let [crash, caller] = [("till", "12"), ("web", "7")]
            .map(|(file, line)| frame.replace('@', file).replace('#', line));
        check_lines(&[&format!("TypeError: no\n{crash}\n{caller}")]);
    }
    check_lines(&[
        "Error: no\n2: open(x) at till.R#12\n1: show(x) at web.R#7",
        "a.BadException: no\n[a.Till.open(Till.java:12), a.Web.show(Web.java:7)]",
        r#"{"error":"no","stack":[{"line":"12","source":"till.go"},{"line":"7","source":"web.go"}]}"#,
    ]);
    assert_eq!(parse("we edited src/till.ts 12 times, and it failed").frames().count(), 0);
}
