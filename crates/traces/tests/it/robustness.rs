use changegraph_traces::{decode, parse};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::samples::SAMPLES;

/// A few lines from some sample, at times with a stretch of them damaged.
fn fragment() -> impl Strategy<Value = String> {
    let texts = Vec::from_iter(SAMPLES.iter().map(|sample| sample.text));
    let damage = select(&["", "", "\n", "é", "\\n", "\\u00", "\"", "(", ":", "#012", "\x1b["][..]);
    (select(texts), any::<[Index; 2]>(), 1..8_usize, 0..4_usize, damage).prop_map(
        |(text, [first, place], count, lost, damage)| {
            let lines = text.split_inclusive('\n').skip(first.index(text.lines().count()));
            let mut chars: Vec<_> = lines.take(count).flat_map(str::chars).collect();
            let start = place.index(chars.len());
            chars.splice(start..chars.len().min(start + lost), damage.chars());
            String::from_iter(chars)
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn shuffled_and_damaged_traces_give_a_failure(fragments in vec(fragment(), 1..10)) {
        let text = fragments.concat();
        prop_assert_eq!(parse(&text).exceptions.is_empty(), text.trim().is_empty());
    }

    #[test]
    fn any_bytes_can_be_read(bytes in vec(any::<u8>(), 0..100)) {
        let text = decode(&bytes);
        let has_mark = text.starts_with('\u{FEFF}');
        prop_assert!(!has_mark && parse(&text).exceptions.len() <= 1);
    }
}
