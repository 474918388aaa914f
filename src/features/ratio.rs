//! The ratio of two counts, each an input or its age.

use super::age::age_of;
use super::{Account, Feature, Tile, Variable};
use crate::columns::{Value, Values, ratio};
use crate::error::Result;

pub struct Ratio(pub [Variable; 2]);

#[inline(always)]
fn count(part: Variable, account: &(impl Account + ?Sized)) -> f64 {
    match part.is_age {
        true => age_of(account, part.input),
        false => account.number(part.input),
    }
}

impl Feature for Ratio {
    fn value<'a>(&'a self, account: &'a dyn Account) -> Result<Value<'a>> {
        let [above, below] = self.0.map(|part| count(part, account));
        Ok(Value::from_number(ratio(above, below)))
    }

    /// A column at a time, so that the divisions are vectorised.
    fn extend(&self, values: &mut Values, tile: &Tile) -> Result<()> {
        let Values::Numbers(numbers) = values else {
            return tile.extend(values, self);
        };
        let [above, below] = self
            .0
            .map(|part| Vec::from_iter(tile.rows().map(|row| count(part, &row))));
        numbers.extend(
            above
                .into_iter()
                .zip(below)
                .map(|(above, below)| ratio(above, below)),
        );
        Ok(())
    }

    fn is_text(&self) -> bool {
        false
    }

    fn inputs(&self) -> usize {
        self.0[0].input.max(self.0[1].input) + 1
    }
}
