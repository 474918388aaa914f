//! Tables: records of CSV and JSON, and Arrow batches, read into columns of values; Parquet and streams.

mod arrays;
mod block;
mod csv;
mod json;
mod json_values;
#[cfg(feature = "python")]
pub mod parquet;
mod records;
mod rows;
pub mod streams;

pub use arrays::read_batches;
pub use block::{Block, Ending, Format, Text, line_ends};
pub use csv::Csv;
pub use json::Json;
pub use json_values::MAX_DEPTH;
pub use records::{Dialect, Splitter};
pub use rows::{Readers, Rows, Sheet};
