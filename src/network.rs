//! Belief networks: exact and approximate inference, sampling and learning.
//!
//! A query is pruned (`relevance`), ordered (`order`) and turned into a `plan` of pairwise products.
//! A `program` runs that plan on blocks of rows, with `contraction` as its one kernel.
//!
//! Tables are learned from counts, or from their `expectation` where cells are missing. A graph's
//! `structure` is learned from complete rows, which `imputation` makes of any others. A `dynamic`
//! network runs the plan of one step again and again.

mod analysis;
mod answer;
mod arithmetic;
mod batch;
mod contraction;
mod dirichlet;
mod disjoint_sets;
mod dynamic;
mod elimination;
mod evidence;
mod expectation;
mod gaussian;
mod graph;
mod importance;
mod imputation;
mod loopy;
mod marginals;
mod order;
mod plan;
mod program;
mod programs;
mod queries;
mod relevance;
mod sample;
mod schedule;
pub mod structure;
mod trace;

pub use batch::Batch;
pub use dirichlet::Dirichlets;
pub use dynamic::{Dynamic, Sequences};
pub use evidence::{Evidence, LARGEST_NUMBER, Observed, UNOBSERVED};
pub use gaussian::Regression;
pub use graph::{MAX_STATES, Network, Node};
pub use queries::Query;
pub use sample::Drawn;
