//! The input is a release's name.

#![no_main]

// The rest of its crate would bring in every grammar.
#[path = "../../crates/enrich/src/release.rs"]
#[expect(dead_code, reason = "no repository is searched")]
mod release;

libfuzzer_sys::fuzz_target!(|name: &str| {
    let readings = release::ReleaseReadings::of(name);
    if let Some(sha) = &readings.sha {
        assert!((7..=64).contains(&sha.len()) && name.to_ascii_lowercase().contains(sha));
        assert!(sha.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f')));
    }
    for (index, tag) in readings.tags.iter().enumerate() {
        assert!(!["\n", "\0", " ", "~", "^", ":", "@{", ".."].iter().any(|it| tag.contains(it)));
        assert!(!tag.is_empty() && !readings.tags[..index].contains(tag));
    }
});
