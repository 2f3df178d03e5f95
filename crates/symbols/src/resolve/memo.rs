//! Remembers the results of functions that may come to depend on themselves.

use std::cell::{Cell, RefCell};
use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::rc::Rc;

use rustc_hash::FxHashMap;

/// Counts the stand-ins that were given for results that could not be had: in a cycle, or too deep.
#[derive(Clone, Default)]
pub(super) struct Guesses(Rc<Cell<usize>>);

impl Guesses {
    pub(super) fn count(&self) -> usize {
        self.0.get()
    }

    pub(super) fn add<T>(&self, guess: T) -> T {
        self.0.update(|count| count + 1);
        guess
    }
}

pub(super) struct Memo<K, V> {
    /// `None` while it is being computed.
    results: RefCell<FxHashMap<K, Option<V>>>,
    guesses: Guesses,
}

impl<K: Clone + Eq + Hash, V: Clone> Memo<K, V> {
    pub(super) fn new(guesses: &Guesses) -> Self {
        Self { results: RefCell::default(), guesses: guesses.clone() }
    }

    /// A call that needs its own result gets `on_cycle`.
    pub(super) fn get(&self, key: K, on_cycle: fn() -> V, compute: impl FnOnce() -> V) -> V {
        match self.results.borrow_mut().entry(key.clone()) {
            Entry::Occupied(known) => {
                return known.get().clone().unwrap_or_else(|| self.guesses.add(on_cycle()));
            }
            Entry::Vacant(slot) => slot.insert(None),
        };
        let value = compute();
        self.results.borrow_mut().insert(key, Some(value.clone()));
        value
    }

    /// Only saves time: it breaks no cycle, and keeps no result that may rest on a guess.
    pub(super) fn get_if_certain(&self, key: K, compute: impl FnOnce() -> V) -> V {
        self.get_if_certain_since(self.guesses.count(), key, compute)
    }

    /// For a `compute` whose inputs were worked out since there were this many `guesses`.
    pub(super) fn get_if_certain_since(
        &self,
        guesses: usize,
        key: K,
        compute: impl FnOnce() -> V,
    ) -> V {
        if let Some(Some(known)) = self.results.borrow().get(&key) {
            return known.clone();
        }
        let value = compute();
        if self.guesses.count() == guesses {
            self.results.borrow_mut().insert(key, Some(value.clone()));
        }
        value
    }

    pub(super) fn has(&self, key: &K) -> bool {
        self.results.borrow().contains_key(key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_that_rests_on_a_guess_is_computed_again() {
        let guesses = Guesses::default();
        let (outer, inner) = (Memo::new(&guesses), Memo::new(&guesses));
        let doubled = || inner.get_if_certain((), || 2 * outer.get((), || 1, || unreachable!()));
        assert_eq!(outer.get((), || 1, || doubled() + 5), 7);
        assert_eq!(doubled(), 14);
        assert!(inner.has(&()));
    }
}
