//! Scoring: a sum of per-class log terms, and what follows from that sum.

mod lookup;
mod normalise;
mod scorer;

pub use lookup::Lookup;
pub use normalise::Output;
pub use scorer::Scorer;
