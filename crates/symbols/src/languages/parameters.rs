//! A list of typed parameters, as far as it tells overloads apart.

use super::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Takes {
    One,
    /// It has a default.
    AtMostOne,
    Many,
}

#[derive(Default)]
pub(super) struct Parameters {
    types: Vec<String>,
    pub fewest: usize,
    is_variadic: bool,
}

impl Parameters {
    pub(super) fn push(&mut self, type_name: String, takes: Takes) {
        self.types.push(if takes == Takes::Many { type_name + "..." } else { type_name });
        self.fewest += usize::from(takes == Takes::One);
        self.is_variadic |= takes == Takes::Many;
    }

    pub(super) fn most(&self) -> Option<usize> {
        (!self.is_variadic).then_some(self.types.len())
    }

    pub(super) fn signature(&self) -> String {
        format!("({})", self.types.join(","))
    }

    /// Gives a function its signature and its arity.
    pub(super) fn describe(&self, function: &mut Definition<'_>) {
        function.signature(self.signature()).arity(self.fewest, self.most());
    }
}

/// Limits a class to the numbers of arguments that its constructors take, so that a call of one
/// that is gone shows as broken. With no constructor, it takes none.
pub(super) fn limit_to_constructors(class: &mut Definition<'_>, constructors: &[Parameters]) {
    let fewest = constructors.iter().map(|constructor| constructor.fewest).min();
    let most =
        constructors.iter().try_fold(0, |most, constructor| Some(constructor.most()?.max(most)));
    class.arity(fewest.unwrap_or(0), most);
}
