//! The input is a lockfile's name on a line of its own, its text, a form feed, and its later text.

#![no_main]

use changegraph_lockfiles::{Bump, bumps};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Some((path, texts)) = input.split_once('\n') else { return };
    let (before, after) = texts.split_once('\x0c').unwrap_or(("", texts));
    let (before, after) = (Some(before.as_bytes()), Some(after.as_bytes()));
    let Ok(forward) = bumps(path, before, after) else { return };

    assert!(forward.is_sorted_by(|a, b| a.package < b.package));
    assert!(forward.iter().all(|it| it.from.iter().all(|version| !it.to.contains(version))));
    assert_eq!(bumps(path, after, after), Ok(Vec::new()));
    let undone = forward.into_iter().map(|it| Bump { from: it.to, to: it.from, ..it });
    assert_eq!(bumps(path, after, before), Ok(undone.collect()));
});
