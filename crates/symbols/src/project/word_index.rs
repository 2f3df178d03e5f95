//! The words of a set of files, arranged to find the files that hold some of them.

use std::sync::Arc;

use rayon::prelude::*;

use super::FileId;
use crate::words::{Word, Words};

const BLOCK_FILES: usize = u64::BITS as usize;
const BUCKET_BITS: u32 = 13;
const BUCKETS: usize = 1 << BUCKET_BITS;

pub(super) struct WordIndex {
    files: Vec<(FileId, Arc<Words>)>,
    /// A Bloom filter for each file, stored so that one load tests 64 files: for each bucket, a row
    /// with a bit for each file. Empty for so few files that searching each is quicker.
    filters: Vec<u64>,
}

impl WordIndex {
    pub(super) fn new(files: Vec<(FileId, Arc<Words>)>) -> Self {
        if files.len() <= BLOCK_FILES {
            return Self { files, filters: Vec::new() };
        }
        let blocks: Vec<_> = files.par_chunks(BLOCK_FILES).map(filters_of).collect();
        let mut filters = Vec::with_capacity(BUCKETS * blocks.len());
        for bucket in 0..BUCKETS {
            filters.extend(blocks.iter().map(|block| block[bucket]));
        }
        Self { files, filters }
    }

    /// By position.
    pub(super) fn files(&self) -> impl Iterator<Item = FileId> {
        self.files.iter().map(|&(id, _)| id)
    }

    /// The files that hold all of `words`, in order.
    pub(super) fn holding(&self, words: &[Word]) -> Vec<FileId> {
        let mut found = Vec::new();
        for (block, files) in self.files.chunks(BLOCK_FILES).enumerate() {
            let mut candidates = self.candidates(block, words);
            while let Some((id, held)) = files.get(candidates.trailing_zeros() as usize) {
                found.extend(held.contains_all(words).then_some(id));
                candidates &= candidates - 1;
            }
        }
        found
    }

    /// Whether the file at `position` holds all of `words`.
    pub(super) fn holds(&self, position: usize, words: &[Word]) -> bool {
        self.candidates(position / BLOCK_FILES, words) >> (position % BLOCK_FILES) & 1 == 1
            && self.files[position].1.contains_all(words)
    }

    /// A bit for each file of a block that passes the filter.
    fn candidates(&self, block: usize, words: &[Word]) -> u64 {
        let row_length = self.filters.len() / BUCKETS;
        let rows = words.iter().flat_map(|&word| buckets(word));
        let passing = rows.filter_map(|bucket| self.filters.get(bucket * row_length + block));
        passing.fold(u64::MAX, |all, bits| all & bits)
    }
}

fn filters_of(block: &[(FileId, Arc<Words>)]) -> Vec<u64> {
    let mut filters = vec![0; BUCKETS];
    for (bit, (_, words)) in block.iter().enumerate() {
        words.iter().flat_map(buckets).for_each(|bucket| filters[bucket] |= 1 << bit);
    }
    filters
}

fn buckets(word: Word) -> [usize; 2] {
    [0, BUCKET_BITS].map(|shift| (word.hash() >> shift) as usize % BUCKETS)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::languages::prelude::Syntax;

    #[test]
    fn finds_exactly_the_files_that_hold_every_word() {
        let text = |n: u32| format!("two{} three{} own{n}", n % 2, n % 3);
        for count in [0, 5, 64, 65, 128, 200] {
            let file = |n| (FileId(n), Arc::new(Words::of(&text(n), &Syntax::DEFAULT)));
            let index = WordIndex::new((0..count).map(file).collect());
            for query in ["", "two1", "two0 three2", "own63", "own64 two0", "absent"] {
                let has_all = |&n: &u32| {
                    query.split_whitespace().all(|word| text(n).split(' ').any(|held| held == word))
                };
                let words = Vec::from_iter(Word::all_in(query));
                let expected = Vec::from_iter((0..count).filter(has_all).map(FileId));
                assert_eq!(index.holding(&words), expected, "{query:?} in {count} files");
                assert!((0..count).all(|n| index.holds(n as usize, &words) == has_all(&n)));
            }
        }
    }
}
