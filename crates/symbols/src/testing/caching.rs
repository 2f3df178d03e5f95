//! No cache changes an answer, in any language and after any history.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::{Edit, edited};
use crate::languages::shops;
use crate::{Engine, MemoryTree, Query, Tree};

/// The shop after one of its edits, with one more file cut short, dropped or copied to a new path.
#[derive(Debug, Clone)]
struct Version {
    edits: Index,
    file: Index,
    mishap: u8,
}

fn version() -> impl Strategy<Value = Version> {
    (any::<Index>(), any::<Index>(), 0..6u8).prop_map(|(edits, file, mishap)| Version {
        edits,
        file,
        mishap,
    })
}

fn tree(shop: &super::Shop, version: &Version) -> MemoryTree {
    let choices: [&[Edit<'_>]; 8] = [
        &[],
        shop.edit_tax,
        shop.insert_function,
        shop.reformat,
        shop.delete_tax,
        shop.rename_file,
        shop.move_round,
        shop.change_rate,
    ];
    let mut files = Vec::from_iter(
        edited(shop.files, choices[version.edits.index(choices.len())])
            .into_iter()
            .map(|(path, text)| (path.to_owned(), text)),
    );
    let chosen = version.file.index(files.len());
    let (path, text) = files[chosen].clone();
    match version.mishap {
        0 => files[chosen].1.truncate(text.floor_char_boundary(text.len() / 2)),
        1 => drop(files.remove(chosen)),
        2 => files.push((format!("copy/{path}"), text)),
        // The same bytes under another grammar.
        3 => files.push((format!("{path}.py"), text)),
        _ => {}
    }
    MemoryTree::from_iter(files)
}

/// What a report and a ranking ask. Each question goes to the engine that `engine` gives.
fn answers<E: std::borrow::Borrow<Engine>>(
    engine: impl Fn() -> E,
    before: &MemoryTree,
    after: &MemoryTree,
) -> [String; 3] {
    let files = after.files().iter();
    let lines = Vec::from_iter(files.flat_map(|file| (1..8).map(|line| (&*file.path, line))));
    let query = Query { endpoint: "POST /checkout", is_stated: true, may_serve: &|_| true };
    [
        serde_json::to_string(&engine().borrow().compare(before, after)).unwrap(),
        format!(
            "{:?}",
            engine().borrow().surroundings(
                after,
                &lines,
                &lines.iter().map(|it| it.0).collect::<Vec<_>>()
            )
        ),
        format!("{:?}", engine().borrow().flow(after, query)),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn warm_answers_are_the_bytes_of_cold_ones(history in prop::collection::vec(version(), 2..6)) {
        let folder = tempfile::tempdir().unwrap();
        let reopened = || Engine::with_cache_folder(folder.path());
        let kept = Engine::in_memory();
        for shop in shops() {
            let trees = Vec::from_iter(history.iter().map(|version| tree(&shop, version)));
            for [before, after] in trees.array_windows() {
                let cold = answers(Engine::in_memory, before, after);
                for _ in 0..2 {
                    prop_assert_eq!(&answers(|| &kept, before, after), &cold, "{}", shop.language);
                    prop_assert_eq!(&answers(reopened, before, after), &cold, "{}", shop.language);
                }
            }
        }
    }
}
