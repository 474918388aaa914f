//! What can go wrong in a kernel. Each message names the place, the value and the remedy.

use thiserror::Error;

pub type Result<T> = std::result::Result<T, Error>;

/// The most float64 cells that one set of statistics may hold: 2 GiB.
pub const MAX_CELLS: usize = 1 << 28;

#[derive(Debug, Error, PartialEq)]
pub enum Error {
    #[error("column {column}, row {row}: {value} {complaint}")]
    Cell {
        column: String,
        row: usize,
        value: String,
        complaint: &'static str,
    },
    #[error(
        "{what} would need {:.1} GiB, over the limit of {} GiB; \
         use fewer classes, categories or columns",
        *.cells as f64 / (1 << 27) as f64,
        MAX_CELLS >> 27
    )]
    TooLarge { what: &'static str, cells: usize },
    #[error("{0}")]
    Invalid(String),
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub fn not_a_number(column: &str, row: usize, value: &impl ToString) -> Self {
        Self::cell(
            column,
            row,
            value,
            "is not a number; correct it or leave it missing",
        )
    }

    pub fn unseen(column: &str, row: usize, value: &impl ToString) -> Self {
        let complaint = "was not seen in training; unseen='ignore' treats such a value as missing";
        Self::cell(column, row, value, complaint)
    }

    pub fn out_of_range(column: &str, row: usize, value: &impl ToString) -> Self {
        let complaint = "is infinity or too large to work with; correct it or leave it missing";
        Self::cell(column, row, value, complaint)
    }

    pub fn negative(column: &str, row: usize, value: &impl ToString) -> Self {
        Self::cell(
            column,
            row,
            value,
            "is negative. Negative values in data are not counts or codes",
        )
    }

    fn cell(column: &str, row: usize, value: &impl ToString, complaint: &'static str) -> Self {
        Self::Cell {
            column: column.into(),
            row,
            value: value.to_string(),
            complaint,
        }
    }
}

/// Refuses an allocation of more than [`MAX_CELLS`] before it is made.
pub fn check_size(what: &'static str, cells: usize) -> Result<()> {
    if cells > MAX_CELLS {
        return Err(Error::TooLarge { what, cells });
    }
    Ok(())
}

/// Returns [`Error::Invalid`] with the formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::Error::Invalid(format!($($message)+)).into());
        }
    };
}
pub(crate) use ensure;
