//! What can go wrong in a kernel. Each message names the place, the value and the remedy.

use thiserror::Error;

pub type Result<T, E = Error> = std::result::Result<T, E>;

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
    #[error(
        "the query needs at least {} for tables of up to {} cells, which is over max_memory ({}); \
         raise max_memory, observe more nodes, or estimate the answer from a sample",
        size(*.bytes), count(*.largest), size(*.budget)
    )]
    OverBudget {
        bytes: f64,
        largest: f64,
        budget: f64,
    },
    #[error("the system cannot supply {}; lower max_memory", size(*.0))]
    OutOfMemory(f64),
    #[error("{} probability zero under the network{}", match .0 {
        Some(row) => format!("the evidence in row {row} has"),
        None => "the evidence has".into(),
    }, if .0.is_some() { "; impossible='nan' marks such rows instead" } else { "" })]
    Impossible(Option<usize>),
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

    pub fn over_budget(bytes: f64, largest: f64, budget: f64) -> Self {
        Self::OverBudget {
            bytes,
            largest,
            budget,
        }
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

fn size(bytes: f64) -> String {
    let power = (bytes.max(1.0).log2() as usize / 10).min(5);
    let unit = ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB"][power];
    format!("{} {unit}", count(bytes / (1u64 << (10 * power)) as f64))
}

fn count(number: f64) -> String {
    if number < 1e6 {
        format!("{}", (number * 10.0).round() / 10.0)
    } else {
        format!("{number:.1e}")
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
