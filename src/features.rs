//! Features that are derived from an account's columns.

mod age;
mod batch;
mod column;
mod expression;
mod history;
mod keys;
mod links;
mod perfect_hash;
mod ratio;
mod text;
mod tokens;
mod vocabulary;
mod windows;

pub use age::Age;
pub use batch::{Tile, compute};
pub use column::Column;
pub use expression::{
    Expression, MAX_GROWTH, MAX_TEXT_BYTES, OTHER_ROWS, Outline, PolarsSql, Syntax,
};
pub use history::{Arrival, History, WITNESSES};
pub use keys::Key;
pub use links::{Graph, Linker};
pub use ratio::Ratio;
pub use text::Text;
pub use tokens::{LONGEST_GRAM, LONGEST_TEXT, LONGEST_TOKEN, is_in_word, is_unspaced, lower};
pub use vocabulary::{Vocabulary, common_tokens};
pub use windows::window_counts;

use crate::columns::{Value, Values};
use crate::error::{Error, Result};

/// The values that a feature reads. `input` is a position among that feature's own inputs.
pub trait Account {
    /// NaN if it is blank. Dates and times are microseconds since 1970.
    fn number(&self, input: usize) -> f64;
    /// Text, or a truth as "true", "false" or some other word.
    fn text(&self, input: usize) -> Option<&str>;
    /// The day on which its ages are counted, in days since 1970.
    fn as_of(&self) -> i64;
}

pub trait Feature: Send + Sync {
    /// A blank, a number or text.
    fn value<'a>(&'a self, account: &'a dyn Account) -> Result<Value<'a>>;
    /// Whether the values are text, rather than numbers.
    fn is_text(&self) -> bool;
    /// How many inputs it reads.
    fn inputs(&self) -> usize;

    /// Adds each row's value. Every sort gets its own copy of this loop, with `value` inlined.
    fn extend(&self, values: &mut Values, tile: &Tile) -> Result<()> {
        tile.extend(values, self)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum InputType {
    Number,
    Truth,
    Text,
    Date,
    Time,
}

impl std::str::FromStr for InputType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "number" => Self::Number,
            "truth" => Self::Truth,
            "text" => Self::Text,
            "date" => Self::Date,
            "time" => Self::Time,
            _ => return Err(Error::Invalid(format!("'{name}' is not a type of input"))),
        })
    }
}

/// What a name in an expression stands for.
#[derive(Clone, Copy)]
pub struct Variable {
    pub input: usize,
    pub input_type: InputType,
    /// Whether it is the input's age, rather than the input.
    pub is_age: bool,
}
