//! Belief networks: exact inference, sampling and learning.
//!
//! A query is pruned (`relevance`), ordered (`order`) and turned into a `plan` of pairwise products.
//! A `program` runs that plan on blocks of rows, with `contraction` as its one kernel.

mod arithmetic;
mod batch;
mod contraction;
mod elimination;
mod evidence;
mod gaussian;
mod graph;
mod order;
mod plan;
mod program;
mod queries;
mod relevance;
mod sample;
mod schedule;

pub use batch::Batch;
pub use evidence::{Evidence, Observed, UNOBSERVED};
pub use graph::{MAX_STATES, Network, Node};
pub use queries::Query;
pub use sample::Drawn;
