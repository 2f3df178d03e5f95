//! Chooses among overloads of one arity, as far as the types of the arguments are known.

use super::{Resolver, Value, Values};
use crate::facts::{Expr, ExprId, Kind, Reference};
use crate::project::{FileId, SymbolId};

/// Groups of built-in types. A value of one group never converts to another, or to a class.
const PRIMITIVES: [&[&str]; 3] = [
    &["string"],
    &["bool", "boolean"],
    &["number", "int", "integer", "long", "short", "byte", "float", "double", "decimal"],
];
const STRINGS: usize = 0;
const NUMBERS: usize = 2;

/// How well an argument suits a parameter. A call suits a function as its worst argument does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Never,
    Perhaps,
    Exactly,
}

impl Resolver<'_> {
    /// Keeps the functions that suit the call best, and whatever is no function.
    pub(super) fn best_overloads(
        &self,
        file: FileId,
        call: &Reference,
        mut values: Values,
    ) -> Values {
        let function =
            |value: &Value| value.symbol().filter(|&id| self.project.symbol(id).kind.is_callable());
        if values.iter().filter_map(function).count() > 1 {
            let functions = values.iter().filter_map(function);
            let fits: Vec<_> = functions.map(|id| (id, self.fit(file, call, id))).collect();
            let beats = |rival: (SymbolId, Fit), (id, fit): (SymbolId, Fit)| match fit {
                // A namesake in another file may belong to another program or platform.
                Fit::Perhaps if self.scoping(file).converts_arguments => {
                    rival.1 > fit && rival.0.file == id.file && !self.is_generic(id)
                }
                _ => rival.1 > fit,
            };
            let may_win = |id: SymbolId| {
                let own = (id, self.fit(file, call, id));
                !fits.iter().any(|&rival| beats(rival, own))
            };
            values.retain(|value| function(value).is_none_or(may_win));
        }
        values
    }

    fn is_generic(&self, function: SymbolId) -> bool {
        let mut parameters = self.project.symbol(function).parameters.iter();
        parameters.any(|&parameter| self.sure_type(function, parameter) == Value::Unknown)
    }

    /// Whether some argument of the call cannot be of the type that `function` asks for.
    pub(super) fn refuses_arguments(
        &self,
        file: FileId,
        call: &Reference,
        function: SymbolId,
    ) -> bool {
        self.fit(file, call, function) == Fit::Never
    }

    fn fit(&self, file: FileId, call: &Reference, function: SymbolId) -> Fit {
        let arguments = self.project.facts(file).arguments(call);
        let parameters = &self.project.symbol(function).parameters;
        let fits = arguments.iter().zip(parameters).map(|(&argument, &parameter)| {
            let own = self.sure_type(file.symbol(call.from), argument);
            let asked = self.sure_type(function, parameter);
            match self.fit_of_type(&own, &asked) {
                Fit::Never
                    if self.scoping(file).converts_arguments && may_convert(&own, &asked) =>
                {
                    Fit::Perhaps
                }
                fit => fit,
            }
        });
        let worst = fits.min().unwrap_or(Fit::Perhaps);
        if arguments.len() == parameters.len() { worst } else { worst.min(Fit::Perhaps) }
    }

    /// The type of `expr`, unless it may have several, as the result of an overloaded call may.
    fn sure_type(&self, at: SymbolId, expr: ExprId) -> Value {
        if let Expr::Call(callee, count) = self.project.facts(at.file)[expr]
            && self.taking(count, self.evaluate(at, callee)).len() > 1
        {
            return Value::Unknown;
        }
        let types = self.types_of(&self.evaluate(at, expr));
        types.into_inner().map_or(Value::Unknown, |[only]| only)
    }

    fn fit_of_type(&self, argument: &Value, parameter: &Value) -> Fit {
        let excludes = match (argument, parameter) {
            (Value::Symbol(own), Value::Symbol(asked)) if own == asked => return Fit::Exactly,
            (Value::Foreign(own), Value::Foreign(asked))
                if !own.is_empty() && own.eq_ignore_ascii_case(asked) =>
            {
                return Fit::Exactly;
            }
            // Either may be the subtype: a type check can narrow a variable.
            (Value::Symbol(own), Value::Symbol(asked)) => {
                self.project.symbol(*own).kind == Kind::Class
                    && !self.ancestors(*own).contains(parameter)
                    && !self.ancestors(*asked).contains(argument)
            }
            (Value::Symbol(_), other) | (other, Value::Symbol(_)) => primitive(other).is_some(),
            _ => primitive(argument)
                .zip(primitive(parameter))
                .is_some_and(|(own, asked)| own != asked),
        };
        if excludes { Fit::Never } else { Fit::Perhaps }
    }
}

/// Where types convert, only a string never passes for a number, nor anything built in for a string.
fn may_convert(argument: &Value, parameter: &Value) -> bool {
    let groups = (primitive(argument), primitive(parameter));
    !matches!(groups, (Some(STRINGS), Some(NUMBERS)) | (Some(_), Some(STRINGS)))
}

/// Which group of [`PRIMITIVES`] a type is in.
pub(super) fn primitive(class: &Value) -> Option<usize> {
    let Value::Foreign(name) = class else { return None };
    PRIMITIVES.iter().position(|group| group.iter().any(|known| known.eq_ignore_ascii_case(name)))
}
