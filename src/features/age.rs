//! The age of a date, in calendar days.

use super::{Account, Feature};
use crate::columns::{MICROSECONDS_A_DAY, Value};
use crate::error::Result;

pub struct Age;

/// The day of a time, counted from 1970. NaN stays NaN.
#[inline]
pub fn day_of(microseconds: f64) -> f64 {
    match microseconds.is_nan() {
        true => f64::NAN,
        false => (microseconds as i64).div_euclid(MICROSECONDS_A_DAY) as f64,
    }
}

#[inline(always)]
pub fn age_of(account: &(impl Account + ?Sized), input: usize) -> f64 {
    account.as_of() as f64 - day_of(account.number(input))
}

impl Feature for Age {
    #[inline(always)]
    fn value<'a>(&'a self, account: &'a dyn Account) -> Result<Value<'a>> {
        Ok(Value::from_number(age_of(account, 0)))
    }

    fn is_text(&self) -> bool {
        false
    }

    fn inputs(&self) -> usize {
        1
    }
}
