//! A handle on one node of a syntax tree.

use std::iter::successors;

use super::ast::{Ast, ROOT, Slot};
use super::vocabulary::Role;

#[derive(Clone, Copy)]
pub(crate) struct Node<'t> {
    pub(super) ast: &'t Ast<'t>,
    pub(super) index: u32,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<'t> Node<'t> {
    pub(super) fn slot(self) -> &'t Slot {
        &self.ast.slots[self.index as usize]
    }

    pub(super) fn role(self) -> Role {
        self.ast.vocabulary.role(self.slot().kind)
    }

    pub(crate) fn kind(self) -> &'t str {
        self.ast.vocabulary.kind(self.slot().kind)
    }

    pub(crate) fn is(self, kinds: &[&str]) -> bool {
        kinds.contains(&self.kind())
    }

    pub(crate) fn text(self) -> &'t str {
        let slot = self.slot();
        self.ast.source.get(slot.start as usize..slot.end as usize).unwrap_or_default()
    }

    pub(super) fn last_line(self) -> u32 {
        self.slot().line
            + self.text().trim_end().bytes().filter(|&byte| byte == b'\n').count() as u32
    }

    /// A string literal's text, without its quotes.
    pub(crate) fn unquoted(self) -> &'t str {
        let text = self.text();
        text[text.find(['"', '\'', '`']).unwrap_or(0)..].trim_matches(['"', '\'', '`'])
    }

    /// The text without comments or layout, for signatures.
    pub(crate) fn compact_text(self) -> String {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let mut text = String::new();
        for token in self.subtree().filter(|node| node.is_leaf() && node.role() != Role::Comment) {
            if text.ends_with(is_word) && token.text().starts_with(is_word) {
                text.push(' ');
            }
            text.push_str(token.text());
        }
        text
    }

    pub(crate) fn is_named(self) -> bool {
        self.slot().is_named
    }

    /// Text that did not parse, or a token that the parser had to make up.
    pub(super) fn is_error(self) -> bool {
        self.slot().is_missing || self.slot().kind == u16::MAX
    }

    pub(crate) fn is_leaf(self) -> bool {
        self.slot().after == self.index + 1
    }

    /// Whether one of the language's `Syntax::functions` is around this node.
    pub(crate) fn in_function(self) -> bool {
        self.slot().in_function
    }

    /// The field that this node fills in its parent.
    pub(crate) fn field_name(self) -> Option<&'t str> {
        self.ast.vocabulary.field(self.slot().field)
    }

    pub(crate) fn parent(self) -> Option<Self> {
        (self.index != ROOT).then(|| self.ast.node(self.slot().parent))
    }

    pub(crate) fn parent_is(self, kinds: &[&str]) -> bool {
        self.parent().is_some_and(|parent| parent.is(kinds))
    }

    /// From the parent to the root.
    pub(crate) fn ancestors(self) -> impl Iterator<Item = Self> {
        successors(self.parent(), |node| node.parent())
    }

    /// Every child, with keywords, punctuation and comments.
    pub(crate) fn tokens(self) -> impl Iterator<Item = Self> {
        successors((!self.is_leaf()).then(|| self.ast.node(self.index + 1)), |node| node.next())
    }

    /// The named children, less comments.
    pub(crate) fn children(self) -> impl Iterator<Item = Self> {
        self.tokens().filter(|node| node.is_code())
    }

    pub(crate) fn first_child(self) -> Option<Self> {
        self.children().next()
    }

    /// The first child of this kind, which may be a keyword.
    pub(crate) fn child(self, kind: &str) -> Option<Self> {
        self.tokens().find(|node| node.kind() == kind)
    }

    pub(crate) fn has(self, kind: &str) -> bool {
        self.child(kind).is_some()
    }

    pub(crate) fn field(self, name: &str) -> Option<Self> {
        self.fields(name).next()
    }

    pub(crate) fn fields(self, name: &str) -> impl Iterator<Item = Self> {
        self.tokens().filter(move |node| node.field_name() == Some(name))
    }

    /// This node and all below it, in source order.
    pub(crate) fn subtree(self) -> impl Iterator<Item = Self> {
        (self.index..self.slot().after).map(move |index| self.ast.node(index))
    }

    /// The named siblings before this node, nearest first, less comments.
    pub(crate) fn preceding(self) -> impl Iterator<Item = Self> {
        successors(self.previous(), |node| node.previous()).filter(|node| node.is_code())
    }

    /// The named siblings after this node, less comments.
    pub(crate) fn following(self) -> impl Iterator<Item = Self> {
        successors(self.next(), |node| node.next()).filter(|node| node.is_code())
    }

    /// The sibling just before this node, which may be a keyword or punctuation.
    pub(crate) fn previous_token(self) -> Option<Self> {
        self.previous()
    }

    /// The sibling just after this node, which may be a keyword or punctuation.
    pub(crate) fn next_token(self) -> Option<Self> {
        self.next()
    }

    /// The `Syntax::attributes` just before this node, nearest first.
    pub(crate) fn attributes(self) -> impl Iterator<Item = Self> {
        self.preceding().take_while(|node| node.role() == Role::Attribute)
    }

    /// The next sibling of any kind.
    pub(crate) fn next(self) -> Option<Self> {
        let after = self.slot().after;
        (after < self.parent()?.slot().after).then(|| self.ast.node(after))
    }

    /// The previous sibling of any kind.
    pub(crate) fn previous(self) -> Option<Self> {
        let previous = self.slot().previous;
        (previous != ROOT).then(|| self.ast.node(previous))
    }

    fn is_code(self) -> bool {
        self.is_named() && self.role() != Role::Comment
    }
}
