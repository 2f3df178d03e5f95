use changegraph_traces::parse;

use crate::outline;
use crate::samples::SAMPLES;

#[test]
fn each_sample_gives_its_exceptions_and_frames() {
    let wrong: Vec<_> = (SAMPLES.iter())
        .map(|sample| (sample, outline(&parse(sample.text))))
        .filter(|(sample, found)| found != sample.outline)
        .map(|(sample, found)| (sample.name, found))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn of_two_traces_in_a_log_the_last_is_taken() {
    let mut wrong = Vec::new();
    for first in SAMPLES {
        // Safari's has no header, so any other is more complete.
        for last in SAMPLES.iter().filter(|sample| sample.name != "safari") {
            let log = format!("{}restarting\nlistening on port 80\n{}", first.text, last.text);
            if outline(&parse(&log)) != last.outline {
                wrong.push((first.name, last.name));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn a_trace_that_was_cut_off_gives_way_to_a_complete_one() {
    let cut = "Traceback (most recent call last):\n  File \"b.py\", line 2, in g\n";
    let whole = "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\nKeyError: 1\n";
    assert_eq!(outline(&parse(&format!("{whole}{cut}"))), ["KeyError: 1", "  f a.py:1"]);
    assert_eq!(outline(&parse(cut)), ["-: -", "  g b.py:2"]);
}

#[test]
fn variations_of_hosts_and_chats_are_read() {
    let python = ["KeyError: 1", "  f a.py:2"];
    for (text, expected) in [
        (
            "[ERROR] KeyError: 1\rTraceback (most recent call last):\r  File \"a.py\", line 2, in f",
            &python[..],
        ),
        ("```File \"a.py\", line 2, in f\nKeyError: 1```", &python),
        (
            "5f3a\tERROR\tInvoke Error \t{\"stack\":[\"TypeError: a\",\"    at f (a.js:1:2)\"]}",
            &["TypeError: a", "  f a.js:1"],
        ),
        (
            "ValueError: handled\nretrying\nHttpProblem: a\n    at f (a.js:1:2)",
            &["HttpProblem: a", "  f a.js:1"],
        ),
        (
            "[errors]: [\n  Error: a\n    at f (a.js:1:2),\n  Error: b\n    at g (a.js:2:2)\n]",
            &["Error: b", "  g a.js:2", "Error: a", "  f a.js:1"],
        ),
        ("#0 0x55 in rate src/cart.c:2:5", &["-: -", "  rate src/cart.c:2"]),
    ] {
        assert_eq!(outline(&parse(text)), expected);
    }
}
