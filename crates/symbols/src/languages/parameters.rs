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
pub(super) struct Parameters<'t> {
    spellings: Vec<String>,
    /// The types that arguments are held against, up to a variadic one.
    types: Vec<Node<'t>>,
    pub fewest: usize,
    is_variadic: bool,
}

impl<'t> Parameters<'t> {
    /// Adds a parameter by the text of its type alone.
    pub(super) fn push(&mut self, spelling: String, takes: Takes) {
        self.spellings.push(if takes == Takes::Many { spelling + "..." } else { spelling });
        self.fewest += usize::from(takes == Takes::One);
        self.is_variadic |= takes == Takes::Many;
    }

    pub(super) fn most(&self) -> Option<usize> {
        (!self.is_variadic).then_some(self.spellings.len())
    }

    pub(super) fn signature(&self) -> String {
        format!("({})", self.spellings.join(","))
    }

    /// Gives a function its signature, its arity and the types of its parameters.
    pub(super) fn describe<'d>(&self, function: &'d mut Definition<'t>) -> &'d mut Definition<'t> {
        let types = self.types.iter().map(|&declared| Term::from(declared).instance());
        function.signature(self.signature()).arity(self.fewest, self.most()).parameters(types)
    }
}

/// From each parameter's type.
impl<'t> FromIterator<(Node<'t>, Takes)> for Parameters<'t> {
    fn from_iter<I: IntoIterator<Item = (Node<'t>, Takes)>>(listed: I) -> Self {
        let mut parameters = Self::default();
        for (declared, takes) in listed {
            parameters.push(declared.compact_text(), takes);
            parameters.types.extend((!parameters.is_variadic).then_some(declared));
        }
        parameters
    }
}

/// An argument, with a literal replaced by a value of its type.
pub(super) fn argument(value: Node<'_>) -> Term<'_> {
    let text = value.text();
    let class = match value.kind() {
        kind if kind.ends_with("string_literal") => "String",
        _ if matches!(text, "true" | "false") => "boolean",
        _ if !value.is_leaf() || !text.starts_with(|first: char| first.is_ascii_digit()) => {
            return value.into();
        }
        _ if text.parse::<i32>().is_ok() => "int",
        _ if text.contains('.') && text.parse::<f64>().is_ok() => "double",
        _ => "number",
    };
    built_in(class)
}

/// A value of the built-in type of this name.
pub(super) fn built_in(class: &str) -> Term<'_> {
    Term::root().member(class).instance()
}

/// The type parameter that `name` means, in the declarations around it. Only names in the usual
/// style, such as `T`, `TOrder` and `OrderT`, are looked for.
pub(super) fn type_parameter(name: Node<'_>) -> Option<Node<'_>> {
    if !name.text().chars().take(2).all(char::is_uppercase) && !name.text().ends_with('T') {
        return None;
    }
    let declarations = name.ancestors().filter(|outer| outer.kind().ends_with("_declaration"));
    let lists = declarations
        .flat_map(Node::children)
        .filter(|list| list.is(&["type_parameters", "type_parameter_list"]));
    lists.flat_map(Node::children).find(|parameter| {
        parameter
            .children()
            .any(|own| own.kind().ends_with("identifier") && own.text() == name.text())
    })
}

/// Limits a class to the numbers of arguments that its constructors take, so that a call of one
/// that is gone shows as broken. With no constructor, it takes none.
pub(super) fn limit_to_constructors(class: &mut Definition<'_>, constructors: &[Parameters<'_>]) {
    let fewest = constructors.iter().map(|constructor| constructor.fewest).min();
    let most =
        constructors.iter().try_fold(0, |most, constructor| Some(constructor.most()?.max(most)));
    class.arity(fewest.unwrap_or(0), most);
}
