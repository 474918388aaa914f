//! Cells once they have been read, and collecting them as an Arrow array.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::builder::{Date32Builder, TimestampMicrosecondBuilder};
use arrow_array::{ArrayRef, Float64Array};
use arrow_buffer::BooleanBuffer;

use super::Texts;

pub const MICROSECONDS_A_DAY: i64 = 86_400_000_000;

/// What a kind makes of a cell, or a feature of an account.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Blank,
    /// NaN only on its way into [`Values`], where it is a blank.
    Number(f64),
    /// Microseconds since 1970.
    Time(i64),
    Text(Cow<'a, str>),
}

impl<'a> Value<'a> {
    /// NaN is a blank.
    #[inline]
    pub fn from_number(number: f64) -> Self {
        match number.is_nan() {
            true => Self::Blank,
            false => Self::Number(number),
        }
    }
}

/// A growing column. A value of another type than the column's is stored as a blank.
pub enum Values {
    Numbers(Vec<f64>),
    Times(TimestampMicrosecondBuilder),
    /// Times, without their time of day.
    Days(Date32Builder),
    Texts(Texts),
}

impl Values {
    pub fn numbers(capacity: usize) -> Self {
        Self::Numbers(Vec::with_capacity(capacity))
    }

    pub fn times(capacity: usize) -> Self {
        Self::Times(TimestampMicrosecondBuilder::with_capacity(capacity))
    }

    pub fn days(capacity: usize) -> Self {
        Self::Days(Date32Builder::with_capacity(capacity))
    }

    pub fn texts(capacity: usize) -> Self {
        Self::Texts(Texts::new(capacity))
    }

    #[inline(always)]
    pub fn push(&mut self, value: Value) {
        match (self, value) {
            (Self::Numbers(numbers), Value::Number(number)) => numbers.push(number),
            (Self::Numbers(numbers), _) => numbers.push(f64::NAN),
            (Self::Times(times), Value::Time(time)) => times.append_value(time),
            (Self::Times(times), _) => times.append_null(),
            (Self::Days(days), Value::Time(time)) => {
                days.append_value(time.div_euclid(MICROSECONDS_A_DAY) as i32)
            }
            (Self::Days(days), _) => days.append_null(),
            (Self::Texts(texts), Value::Text(text)) => texts.push(&text),
            (Self::Texts(texts), _) => texts.push_blank(),
        }
    }

    /// Blanks are null.
    pub fn finish(self) -> ArrayRef {
        match self {
            Self::Numbers(numbers) => {
                let is_present = |row: usize| !numbers[row].is_nan();
                let has_blanks = numbers
                    .iter()
                    .fold(false, |any, number| any | number.is_nan());
                let nulls = has_blanks
                    .then(|| BooleanBuffer::collect_bool(numbers.len(), is_present).into());
                Arc::new(Float64Array::new(numbers.into(), nulls))
            }
            Self::Times(mut times) => Arc::new(times.finish()),
            Self::Days(mut days) => Arc::new(days.finish()),
            Self::Texts(texts) => Arc::new(texts.finish()),
        }
    }
}
