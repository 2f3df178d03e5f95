//! Turns nodes and terms into [`Expr`]s, replacing local variables by what they hold.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::ast::ROOT;
use super::node::Node;
use super::outline::{Local, Outline};
use super::shape::{Head, Shape, Step, Term};
use crate::facts::{Expr, ExprId, Facts, Text};
use crate::languages::prelude::Language;

/// A longer chain of members, calls and variables is taken as unknown. This bounds the recursion
/// here and wherever an expression is read.
const MAX_CHAIN: u8 = 32;

pub(super) struct Lowering<'t, 'o> {
    pub facts: Facts,
    language: &'static dyn Language,
    outline: &'o Outline<'t>,
    texts: FxHashMap<Cow<'t, str>, Text>,
    exprs: FxHashMap<Expr, ExprId>,
    /// By expression.
    lengths: Vec<u8>,
    /// By node.
    lowered: Vec<Option<ExprId>>,
    depth: u8,
}

impl<'t, 'o> Lowering<'t, 'o> {
    pub(super) fn new(outline: &'o Outline<'t>, language: &'static dyn Language) -> Self {
        Self {
            facts: Facts::default(),
            language,
            outline,
            texts: FxHashMap::default(),
            exprs: FxHashMap::default(),
            lengths: Vec::new(),
            lowered: vec![None; outline.claimed.len()],
            depth: 0,
        }
    }

    pub(super) fn text(&mut self, text: impl Into<Cow<'t, str>>) -> Text {
        *self.texts.entry(text.into()).or_insert_with_key(|text| self.facts.strings.push(text))
    }

    pub(super) fn term(&mut self, term: &Term<'t>) -> ExprId {
        let head = match &term.head {
            Head::Node(node) => self.node(*node),
            Head::Name(name) => self.name(name.clone()),
            Head::Module(specifier) => {
                let specifier = self.text(specifier.clone());
                self.intern(Expr::Module(specifier))
            }
            Head::Root => self.intern(Expr::Root),
            Head::This => self.intern(Expr::This),
        };
        term.steps.iter().fold(head, |inner, step| match step {
            Step::Member(name) => self.member(inner, name.clone()),
            Step::Instance => self.intern(Expr::Instance(inner)),
        })
    }

    pub(super) fn node(&mut self, node: Node<'t>) -> ExprId {
        if let Some(known) = self.lowered[node.index as usize] {
            return known;
        }
        if self.depth >= MAX_CHAIN {
            return self.intern(Expr::Unknown);
        }
        self.depth += 1;
        let expr = self.shape(node);
        self.depth -= 1;
        self.lowered[node.index as usize] = Some(expr);
        expr
    }

    /// What a [`Shape::MethodCall`] calls.
    pub(super) fn method(&mut self, object: Option<Node<'t>>, name: Node<'t>) -> ExprId {
        match object.map(|object| self.node(object)) {
            Some(object) => self.member(object, name.text().into()),
            None => self.name(name.text().into()),
        }
    }

    /// The local variable that `name` means, if it means one.
    pub(super) fn local(&self, name: Node<'t>) -> Option<&'o Local<'t>> {
        let mut scope = name.slot().scope;
        loop {
            if let Some(locals) = self.outline.locals.get(&(scope, name.text())) {
                let declared = locals.partition_point(|local| local.visible_from <= name.index);
                if declared > 0 || self.language.syntax().hoists_locals {
                    return locals.get(declared.saturating_sub(1));
                }
            }
            if scope == ROOT {
                return None;
            }
            scope = name.ast.node(scope).slot().scope;
        }
    }

    fn shape(&mut self, node: Node<'t>) -> ExprId {
        let has_overloads = self.language.scoping().overloads;
        let count = |count: Option<usize>| u8::try_from(count.filter(|_| has_overloads)?).ok();
        let expr = match self.language.shape(node) {
            Shape::Name => match self.local(node) {
                Some(Local { value: Some(value), .. }) => return self.term(value),
                Some(_) => Expr::Unknown,
                None => return self.name(node.text().into()),
            },
            Shape::TypeName => return self.name(node.text().into()),
            Shape::Member { object, name } => return self.method(Some(object), name),
            Shape::Same(inner) => return self.node(inner),
            Shape::Path(term) => return self.term(&term),
            Shape::Call { callee, arguments } => Expr::Call(self.node(callee), count(arguments)),
            Shape::MethodCall { object, name, arguments } => {
                Expr::Call(self.method(object, name), count(arguments))
            }
            Shape::New { class, .. } | Shape::Instance(class) => Expr::Instance(self.node(class)),
            Shape::This => Expr::This,
            Shape::Super => Expr::Super,
            Shape::Builtin => Expr::Builtin,
            Shape::Opaque => Expr::Unknown,
        };
        self.intern(expr)
    }

    fn name(&mut self, name: Cow<'t, str>) -> ExprId {
        let name = self.text(name);
        self.intern(Expr::Name(name))
    }

    fn member(&mut self, object: ExprId, name: Cow<'t, str>) -> ExprId {
        // Members of one unknown value are as unknown as those of another.
        let is_lost = self.facts.head(object) == Expr::Unknown
            || self.lengths[object.0 as usize] >= MAX_CHAIN;
        let object = if is_lost { self.intern(Expr::Unknown) } else { object };
        let name = self.text(name);
        self.intern(Expr::Member(object, name))
    }

    fn intern(&mut self, expr: Expr) -> ExprId {
        let length = match expr {
            Expr::Member(inner, _) | Expr::Call(inner, _) | Expr::Instance(inner) => {
                self.lengths[inner.0 as usize] + 1
            }
            _ => 1,
        };
        if length > MAX_CHAIN {
            return self.intern(Expr::Unknown);
        }
        *self.exprs.entry(expr).or_insert_with(|| {
            self.facts.exprs.push(expr);
            self.lengths.push(length);
            ExprId(self.lengths.len() as u32 - 1)
        })
    }
}
