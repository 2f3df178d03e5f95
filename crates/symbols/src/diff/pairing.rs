//! Decides which earlier symbol each later one is. Each pass pairs what the surer ones left over.
//! Lines play no part.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::files::FileChanges;
use super::{Pair, Sides};
use crate::facts::{Kind, Symbol};
use crate::paths;
use crate::project::{FileId, SymbolId};
use crate::resolve::Resolver;

/// Two bodies shorter than this, in different files and under different names, match by chance.
const DISTINCTIVE_TOKENS: u32 = 24;
/// The share of tokens, in percent, that makes a namesake in another file an edited move.
const SIMILAR_PERCENT: usize = 60;
/// Namesakes are compared each with each only up to this many pairs.
const MAX_COMPARISONS: usize = 10_000;

pub(super) struct Paired {
    pub pairs: Vec<Pair>,
    pub added: Vec<SymbolId>,
    pub deleted: Vec<SymbolId>,
    pub renamed_files: FxHashMap<FileId, FileId>,
}

struct Item<'a> {
    id: SymbolId,
    symbol: &'a Symbol,
    /// For an earlier symbol, this becomes its file's new path once a rename is known.
    path: &'a str,
    namespace: String,
    /// With the names of its owners.
    full_name: String,
    name: &'a str,
    signature: &'a str,
    /// Its tokens and those of all its members.
    content: u64,
    /// For an earlier symbol, this becomes its owner's successor.
    owner: Option<SymbolId>,
}

#[derive(Clone, Copy, PartialEq)]
enum Ties {
    InOrder,
    Refuse,
}

struct Pairing<'a, 't> {
    sides: &'a Sides<'t>,
    old: Vec<Item<'a>>,
    new: Vec<Item<'a>>,
    pairs: Vec<Pair>,
}

pub(super) fn pair(sides: &Sides<'_>, files: &FileChanges) -> Paired {
    let old = items(&sides.before, files.comparable.iter().filter_map(|change| change.before));
    let new = items(&sides.after, files.comparable.iter().filter_map(|change| change.after));
    let mut pairing = Pairing { sides, old, new, pairs: Vec::new() };
    pairing.in_place();
    pairing.moved_unchanged();
    let renamed_files = pairing.follow_renamed_files();
    pairing.in_place();
    pairing.renamed();
    pairing.moved_and_edited();
    pairing.follow_owners();
    pairing.moved_to_another_owner();
    let ids = |items: Vec<Item<'_>>| items.into_iter().map(|item| item.id).collect();
    Paired {
        pairs: pairing.pairs,
        added: ids(pairing.new),
        deleted: ids(pairing.old),
        renamed_files,
    }
}

fn items<'a>(side: &'a Resolver<'_>, files: impl Iterator<Item = FileId>) -> Vec<Item<'a>> {
    let mut items = Vec::new();
    for file in files {
        let facts = side.project.facts(file);
        let mut contents: Vec<u64> =
            facts.symbols.iter().map(|symbol| symbol.digest.tokens).collect();
        for index in facts.indices().skip(1).rev() {
            let symbol = facts.symbol(index);
            let name = if symbol.kind == Kind::Constructor { "" } else { facts.name(index) };
            let member = xxh3_64_with_seed(name.as_bytes(), contents[index as usize]);
            contents[symbol.parent as usize] =
                contents[symbol.parent as usize].wrapping_add(member);
        }
        let reported = facts.indices().filter(|&index| facts.symbol(index).is_reported());
        items.extend(reported.map(|index| Item {
            id: file.symbol(index),
            symbol: facts.symbol(index),
            path: side.project.path(file),
            namespace: facts.path_to(index, |kind| kind == Kind::Namespace),
            full_name: facts.path_to(index, |kind| kind != Kind::Namespace),
            name: facts.name(index),
            signature: &facts[facts.symbol(index).signature],
            content: contents[index as usize],
            owner: facts.owner(index).map(|owner| file.symbol(owner)),
        }));
    }
    items
}

impl<'a> Pairing<'a, '_> {
    fn in_place(&mut self) {
        let place = |item: &Item<'a>| (item.path, item.full_name.clone());
        let overload = |item: &Item<'a>| (place(item), item.namespace.clone(), item.signature);
        self.by(Ties::InOrder, |item| Some((overload(item), item.symbol.digest.tokens)));
        self.by(Ties::InOrder, |item| Some(overload(item)));
        self.by(Ties::InOrder, |item| Some((place(item), item.signature)));
        self.by(Ties::Refuse, |item| Some(place(item)));
        self.by(Ties::Refuse, |item| Some((place(item), item.symbol.arity)));
    }

    fn moved_unchanged(&mut self) {
        let same = |item: &Item<'a>| (item.full_name.clone(), item.signature, item.content);
        let folder = |item: &Item<'a>| paths::file_name(paths::parent(item.path));
        self.by(Ties::InOrder, |item| {
            Some((same(item), paths::file_name(item.path), folder(item)))
        });
        self.by(Ties::InOrder, |item| Some((same(item), paths::file_name(item.path))));
        self.by(Ties::InOrder, |item| Some(same(item)));
    }

    /// A file was renamed if it is gone, and a new file has its bytes or a third of its symbols.
    fn follow_renamed_files(&mut self) -> FxHashMap<FileId, FileId> {
        let (before, after) = (&self.sides.before.project, &self.sides.after.project);
        let moves = self.pairs.iter().map(|pair| (pair.before.file, pair.after.file));
        let moves = moves.filter(|&(old, new)| {
            !after.exists(before.path(old)) && !before.exists(after.path(new))
        });
        let mut renamed = FxHashMap::default();
        for (old, (new, votes)) in most_voted(moves) {
            let symbols = before.facts(old).symbols.iter().filter(|symbol| symbol.is_reported());
            if votes * 3 >= symbols.count() {
                renamed.insert(old, new);
            }
        }
        for item in &mut self.old {
            item.path = renamed.get(&item.id.file).map_or(item.path, |&new| after.path(new));
        }
        renamed
    }

    fn renamed(&mut self) {
        let owners =
            |item: &Item<'a>| item.full_name[..item.full_name.len() - item.name.len()].to_owned();
        let body = |item: &Item<'a>| (item.symbol.kind, item.content);
        let is_distinctive = |item: &Item<'a>| item.symbol.digest.length >= DISTINCTIVE_TOKENS;
        self.by(Ties::Refuse, |item| Some((item.name, item.content)));
        self.by(Ties::Refuse, |item| Some((item.path, owners(item), body(item))));
        self.by(Ties::Refuse, |item| is_distinctive(item).then(|| body(item)));
    }

    /// A namesake in another file is the same symbol if it is much alike, or has the same users.
    fn moved_and_edited(&mut self) {
        let mut chosen = Vec::new();
        for (olds, news) in self.groups(|item| Some(item.full_name.clone())) {
            if olds.len() * news.len() > MAX_COMPARISONS {
                continue;
            }
            let is_only_choice = olds.len() == 1 && news.len() == 1;
            let mut scored = Vec::new();
            for (&old, &new) in olds.iter().flat_map(|old| news.iter().map(move |new| (old, new))) {
                let (a, b) = (&self.old[old], &self.new[new]);
                let similarity = a.symbol.digest.similarity(&b.symbol.digest);
                if similarity >= SIMILAR_PERCENT || is_only_choice && self.share_a_user(a.id, b.id)
                {
                    scored.push((std::cmp::Reverse(similarity), old, new));
                }
            }
            scored.sort_unstable();
            chosen.extend(scored.into_iter().map(|(_, old, new)| (old, new)));
        }
        self.take(chosen);
    }

    /// A member that was edited on its way to another type is much alike, and took a user along.
    fn moved_to_another_owner(&mut self) {
        let groups = self.groups(|item| Some((item.name, item.signature, item.symbol.kind)));
        let moves = groups.into_iter().filter_map(|(olds, news)| {
            let (&[old], &[new]) = (&olds[..], &news[..]) else { return None };
            let (a, b) = (&self.old[old], &self.new[new]);
            let is_alike = a.symbol.digest.similarity(&b.symbol.digest) >= SIMILAR_PERCENT;
            (is_alike && self.share_a_user(a.id, b.id)).then_some((old, new))
        });
        self.take(moves.collect());
    }

    fn share_a_user(&self, old: SymbolId, new: SymbolId) -> bool {
        let users = |side: &'a Resolver<'_>, id| -> rustc_hash::FxHashSet<_> {
            let users = side.direct_callers(id).uses.into_iter().map(|used| used.user());
            users.map(|user| (side.project.path(user.file), side.project.name(user))).collect()
        };
        !users(&self.sides.before, old).is_disjoint(&users(&self.sides.after, new))
    }

    /// A type is where most of its members went, and its other members are found in it by name.
    fn follow_owners(&mut self) {
        let (before, after) = (&self.sides.before.project, &self.sides.after.project);
        let parents =
            self.pairs.iter().map(|pair| (before.parent(pair.before), after.parent(pair.after)));
        let destinations = most_voted(parents);
        let new_positions: FxHashMap<SymbolId, usize> =
            self.new.iter().enumerate().map(|(position, item)| (item.id, position)).collect();
        let owners = self.old.iter().enumerate().filter_map(|(position, item)| {
            let (destination, votes) = destinations.get(&item.id)?;
            let members = before.facts(item.id.file).children(item.id.index).count();
            (votes * 2 >= members).then_some((position, *new_positions.get(destination)?))
        });
        self.take(owners.collect());

        let successors: FxHashMap<_, _> =
            self.pairs.iter().map(|pair| (pair.before, pair.after)).collect();
        for item in &mut self.old {
            item.owner = item.owner.and_then(|owner| successors.get(&owner).copied());
        }
        let name = |item: &Item<'a>| (item.symbol.kind != Kind::Constructor).then_some(item.name);
        self.by(Ties::InOrder, |item| Some((item.owner?, name(item), item.signature)));
        self.by(Ties::Refuse, |item| Some((item.owner?, name(item))));
    }

    fn by<K: Eq + Hash>(&mut self, ties: Ties, key: impl Fn(&Item<'a>) -> Option<K>) {
        let groups = self.groups(key).into_iter();
        let decided =
            groups.filter(|(old, new)| ties == Ties::InOrder || old.len() + new.len() == 2);
        self.take(decided.flat_map(|(old, new)| old.into_iter().zip(new)).collect());
    }

    /// The positions of the earlier and the later items that share a key.
    fn groups<K: Eq + Hash>(
        &self,
        key: impl Fn(&Item<'a>) -> Option<K>,
    ) -> Vec<(Vec<usize>, Vec<usize>)> {
        if self.old.is_empty() || self.new.is_empty() {
            return Vec::new();
        }
        let mut groups: FxHashMap<K, (Vec<usize>, Vec<usize>)> = FxHashMap::default();
        for (position, item) in self.old.iter().enumerate() {
            if let Some(key) = key(item) {
                groups.entry(key).or_default().0.push(position);
            }
        }
        for (position, item) in self.new.iter().enumerate() {
            if let Some(group) = key(item).and_then(|key| groups.get_mut(&key)) {
                group.1.push(position);
            }
        }
        let mut groups: Vec<_> = groups.into_values().filter(|(_, new)| !new.is_empty()).collect();
        groups.sort_unstable();
        groups
    }

    /// Pairs these positions, passing over any that an earlier pair has used.
    fn take(&mut self, positions: Vec<(usize, usize)>) {
        let (mut old_free, mut new_free) = (vec![true; self.old.len()], vec![true; self.new.len()]);
        for (old, new) in positions {
            if old_free[old] && new_free[new] {
                (old_free[old], new_free[new]) = (false, false);
                self.pairs.push(Pair { before: self.old[old].id, after: self.new[new].id });
            }
        }
        for (items, free) in [(&mut self.old, old_free), (&mut self.new, new_free)] {
            let mut free = free.into_iter();
            items.retain(|_| free.next().unwrap_or(true));
        }
    }
}

/// For each voter, the choice that it made most often, and how often.
fn most_voted<T: Copy + Ord + Hash>(
    votes: impl Iterator<Item = (T, T)>,
) -> FxHashMap<T, (T, usize)> {
    let mut votes: Vec<(T, T)> = votes.collect();
    votes.sort_unstable();
    let mut winners: FxHashMap<T, (T, usize)> = FxHashMap::default();
    for run in votes.chunk_by(|a, b| a == b) {
        let (voter, choice) = run[0];
        let winner = winners.entry(voter).or_insert((choice, 0));
        if run.len() > winner.1 {
            *winner = (choice, run.len());
        }
    }
    winners
}
