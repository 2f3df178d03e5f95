//! Finds a file's symbols, bindings and references by name. Each index is built when first needed.

use std::sync::OnceLock;

use xxhash_rust::xxh3::xxh3_64;

use super::{Binding, Expr, ExprId, Facts, Reach, Reference, SymbolIndex};

#[derive(Debug, Default)]
pub(super) struct Names {
    symbols: OnceLock<ByName<SymbolIndex>>,
    bindings: OnceLock<ByName<Binding>>,
    /// Positions in [`Facts::references`].
    references: OnceLock<ByName<u32>>,
    /// Positions in [`Facts::bindings`].
    exports: OnceLock<ByName<u32>>,
}

/// Items in the order of their names' hashes. Those of one name stay in the order given.
#[derive(Debug)]
struct ByName<T> {
    hashes: Box<[u64]>,
    items: Box<[T]>,
}

impl<T> ByName<T> {
    fn new(items: impl Iterator<Item = (u64, T)>) -> Self {
        let mut items = Vec::from_iter(items);
        items.sort_by_key(|&(hash, _)| hash);
        let (hashes, items): (Vec<_>, Vec<_>) = items.into_iter().unzip();
        Self { hashes: hashes.into(), items: items.into() }
    }

    fn get(&self, name: &str) -> &[T] {
        if self.items.is_empty() {
            return &[];
        }
        let wanted = hash(name);
        let start = self.hashes.partition_point(|&hash| hash < wanted);
        let count = self.hashes[start..].iter().take_while(|&&hash| hash == wanted).count();
        &self.items[start..start + count]
    }
}

impl Facts {
    /// The symbols with this name, at any depth, in source order.
    pub(crate) fn named(&self, name: &str) -> &[SymbolIndex] {
        self.symbols_by_name().get(name)
    }

    pub(crate) fn bindings_named(&self, name: &str) -> &[Binding] {
        let bindings = || self.bindings.iter().map(|&binding| (hash(&self[binding.name]), binding));
        self.names.bindings.get_or_init(|| ByName::new(bindings())).get(name)
    }

    /// The references that end in `name`, or in a name that it was imported as.
    pub(crate) fn references_ending_in(&self, name: &str) -> impl Iterator<Item = &Reference> {
        self.references_by_name().get(name).iter().map(|&at| &self.references[at as usize])
    }

    /// The exports whose target ends in `name`, or in a name that it was imported as.
    pub(crate) fn exports_ending_in(&self, name: &str) -> impl Iterator<Item = &Binding> {
        let index = self.names.exports.get_or_init(|| {
            let exports = (0..).zip(&self.bindings).filter(|(_, it)| it.reach != Reach::Inside);
            self.by_last_name(exports.map(|(position, binding)| (position, binding.target)))
        });
        index.get(name).iter().map(|&at| &self.bindings[at as usize])
    }

    /// Builds the larger indexes now, so that the one thread that binds names need not.
    pub(crate) fn index_names(&self) {
        self.symbols_by_name();
        self.references_by_name();
    }

    fn symbols_by_name(&self) -> &ByName<SymbolIndex> {
        let symbols = || self.indices().skip(1).map(|index| (hash(self.name(index)), index));
        self.names.symbols.get_or_init(|| ByName::new(symbols()))
    }

    fn references_by_name(&self) -> &ByName<u32> {
        let exprs = || (0..).zip(self.references.iter().map(|reference| reference.expr));
        self.names.references.get_or_init(|| self.by_last_name(exprs()))
    }

    fn by_last_name(&self, exprs: impl Iterator<Item = (u32, ExprId)>) -> ByName<u32> {
        let mut index = Vec::new();
        for (position, expr) in exprs {
            let imports = match self[expr] {
                Expr::Name(name) => self.bindings_named(&self[name]),
                _ => &[],
            };
            let meanings = imports.iter().map(|import| import.target).chain([expr]);
            let names = meanings.filter_map(|expr| self.last_name(expr));
            index.extend(names.map(|name| (hash(name), position)));
        }
        index.sort_unstable();
        index.dedup();
        ByName::new(index.into_iter())
    }
}

fn hash(name: &str) -> u64 {
    xxh3_64(name.as_bytes())
}
