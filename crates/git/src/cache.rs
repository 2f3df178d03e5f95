//! Keeps what was worked out from commits and blobs. Those never change, so nothing goes stale.

use std::any::{Any, TypeId};
use std::hash::{Hash, Hasher, RandomState};
use std::sync::Arc;

use quick_cache::sync::DefaultLifecycle;
use quick_cache::{OptionsBuilder, Weighter};
use xxhash_rust::xxh3::Xxh3Default;

/// What an entry takes besides its value, and a string besides its text.
const ENTRY_BYTES: usize = 120;
const STRING_BYTES: usize = 32;

/// Cheap to clone. One bound holds for all of its scopes.
#[derive(Clone)]
pub struct Cache {
    entries: Arc<quick_cache::sync::Cache<u128, Entry, ByBytes, RandomState>>,
    scope: u128,
}

#[derive(Clone)]
struct Entry {
    value: Arc<dyn Any + Send + Sync>,
    bytes: usize,
}

#[derive(Clone)]
struct ByBytes;

impl Weighter<u128, Entry> for ByBytes {
    fn weight(&self, _: &u128, entry: &Entry) -> u64 {
        (ENTRY_BYTES + entry.bytes) as u64
    }
}

impl Cache {
    pub fn new(max_bytes: u64) -> Self {
        // One shard, since a value must fit in its shard and a large tree takes megabytes.
        let options = OptionsBuilder::new()
            .shards(1)
            .weight_capacity(max_bytes)
            .estimated_items_capacity(1 << 16)
            .build();
        let (options, lifecycle) =
            (options.expect("the options are valid"), DefaultLifecycle::default());
        let entries =
            quick_cache::sync::Cache::with_options(options, ByBytes, RandomState::new(), lifecycle);
        Self { entries: Arc::new(entries), scope: 0 }
    }

    /// A part of this cache that shares no value with any other.
    #[must_use]
    pub fn scoped(&self, name: impl Hash) -> Self {
        Self { entries: Arc::clone(&self.entries), scope: self.key::<Self>(name) }
    }

    /// The value of type `T` for `key`, which must hold all that `compute` depends on.
    ///
    /// Threads that want the same value wait for the one that computes it. An error is not kept.
    pub fn get<T: Hash + Send + Sync + 'static, E>(
        &self,
        key: impl Hash,
        compute: impl FnOnce() -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        self.get_weighing(key, bytes_of, compute)
    }

    /// As [`Self::get`], where `weigh` says about how many bytes the value takes.
    pub fn get_weighing<T: Send + Sync + 'static, E>(
        &self,
        key: impl Hash,
        weigh: impl FnOnce(&T) -> usize,
        compute: impl FnOnce() -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        let entry =
            || compute().map(|value| Entry { bytes: weigh(&value), value: Arc::new(value) });
        Ok(self.entries.get_or_insert_with(&self.key::<T>(key), entry)?.into_value())
    }

    /// The value, if it is there. Nothing is computed or waited for.
    pub fn peek<T: Send + Sync + 'static>(&self, key: impl Hash) -> Option<Arc<T>> {
        self.entries.get(&self.key::<T>(key)).map(Entry::into_value)
    }

    fn key<T: 'static>(&self, key: impl Hash) -> u128 {
        let mut hasher = Xxh3Default::new();
        (self.scope, TypeId::of::<T>(), key).hash(&mut hasher);
        hasher.digest128()
    }
}

impl Entry {
    fn into_value<T: Send + Sync + 'static>(self) -> Arc<T> {
        self.value.downcast().expect("a key includes the type of its value")
    }
}

/// About how much memory a value takes. Hashing visits all that it owns, so that is counted.
pub fn bytes_of(value: &impl Hash) -> usize {
    #[derive(Default)]
    struct Counter(usize);

    impl Hasher for Counter {
        fn write(&mut self, bytes: &[u8]) {
            self.0 += bytes.len();
        }

        /// Each string ends with one of these.
        fn write_u8(&mut self, _: u8) {
            self.0 += STRING_BYTES;
        }

        fn finish(&self) -> u64 {
            self.0 as u64
        }
    }

    let mut counter = Counter::default();
    value.hash(&mut counter);
    counter.0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn get(cache: &Cache, key: usize, value: &str) -> String {
        cache.get(key, || Ok::<_, ()>(value.to_owned())).unwrap().to_string()
    }

    #[test]
    fn a_value_is_kept_for_its_scope_alone() {
        let cache = Cache::new(1 << 20);
        assert_eq!(get(&cache.scoped("acme"), 1, "first"), "first");
        assert_eq!(get(&cache.scoped("acme"), 1, "second"), "first");
        assert_eq!(get(&cache.scoped("globex"), 1, "third"), "third");
    }

    #[test]
    fn an_error_is_not_kept() {
        let cache = Cache::new(1 << 20);
        assert!(cache.get(1_usize, || Err::<String, _>(())).is_err());
        assert_eq!(get(&cache, 1, "mended"), "mended");
    }

    #[test]
    fn all_scopes_together_stay_within_the_bound() {
        let (cache, text) = (Cache::new(100_000), "x".repeat(1000));
        (0..1000).for_each(|key| drop(get(&cache.scoped(key % 7), key, &text)));
        let kept = (0..1000_usize).filter_map(|key| cache.scoped(key % 7).peek::<String>(key));
        assert!((50..100).contains(&kept.count()));
    }
}
