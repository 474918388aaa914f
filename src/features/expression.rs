//! SQL expressions, compiled to closures that take one account at a time.

mod casts;
mod choices;
mod compile;
mod dates;
mod days;
mod numbers;
mod other_rows;
mod outline;
mod patterns;
mod polars;
mod syntax;
mod term;
mod text;

use std::cell::Cell;

pub use outline::Outline;
pub use polars::PolarsSql;
pub use syntax::{OTHER_ROWS, Syntax};
pub use term::{MAX_GROWTH, MAX_TEXT_BYTES};

use super::{Account, Feature, InputType, Tile, Variable};
use crate::columns::{Value, Values};
use crate::error::{Error, Result};
use compile::Compiler;
use term::{Code, Fault, Row, Type};

pub struct Expression {
    /// How messages refer to it.
    name: String,
    code: Code,
    literals: Vec<String>,
    inputs: usize,
    text_inputs: Vec<usize>,
    pub outline: Outline,
}

impl Expression {
    /// `None` if the expression needs polars, or is of no use. There is a variable for each name.
    pub fn compile(
        name: String,
        syntax: &Syntax,
        variables: &[Variable],
        has_format_1_arithmetic: bool,
    ) -> Option<Self> {
        let mut compiler = Compiler {
            names: &syntax.names,
            variables,
            has_format_1_arithmetic,
            literals: Vec::new(),
            outlines: Vec::new(),
        };
        let term = syntax::with_stack(|| compiler.term(&syntax.with_days(variables)))?;
        let texts = (variables.iter()).filter(|one| one.input_type == InputType::Text);
        (!matches!(term.sql_type, Type::Null | Type::Date | Type::Time)).then_some(Self {
            name,
            code: term.code,
            outline: compiler.outlines.pop()?,
            literals: compiler.literals,
            inputs: variables.iter().map(|one| one.input + 1).max()?,
            text_inputs: texts.map(|one| one.input).collect(),
        })
    }

    #[inline(always)]
    fn run<'a, T>(&'a self, code: impl Fn(&Row<'a>) -> T, account: &'a dyn Account) -> Result<T> {
        let row = Row {
            account,
            literals: &self.literals,
            text_inputs: &self.text_inputs,
            fault: Cell::new(None),
        };
        let value = code(&row);
        match row.fault.into_inner() {
            None => Ok(value),
            Some(fault) => Err(self.error(*fault)),
        }
    }

    #[cold]
    fn error(&self, fault: Fault) -> Error {
        Error::Cell {
            column: self.name.as_str().into(),
            row: 0,
            value: Box::new(fault.value),
            complaint: fault.complaint,
        }
    }
}

impl Feature for Expression {
    #[inline(always)]
    fn value<'a>(&'a self, account: &'a dyn Account) -> Result<Value<'a>> {
        Ok(match &self.code {
            Code::Number(number) => Value::from_number(self.run(number, account)?),
            Code::Text(text) => (self.run(text, account)?).map_or(Value::Blank, Value::Text),
        })
    }

    fn extend(&self, values: &mut Values, tile: &Tile) -> Result<()> {
        // Plain floats stay in registers, which a `Value` that may be text does not.
        let (Code::Number(number), Values::Numbers(numbers)) = (&self.code, &mut *values) else {
            return tile.extend(values, self);
        };
        for row in tile.rows() {
            let value = self.run(number, &row);
            numbers.push(value.map_err(|error| row.blame(error))?);
        }
        Ok(())
    }

    fn is_text(&self) -> bool {
        matches!(self.code, Code::Text(_))
    }

    fn inputs(&self) -> usize {
        self.inputs
    }
}
