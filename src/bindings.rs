//! The extension module `bayesift._core`. A binding borrows, checks, releases the GIL and calls.

mod cells;
mod columns;
mod formats;
mod learning;
mod linear;
mod moments;
mod network;
mod reasons;
mod runtime;
mod score;
mod stats;
mod weighting;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use super::columns::PyTable;
    #[pymodule_export]
    use super::formats::{read_bif, read_net};
    #[pymodule_export]
    use super::learning::{PyStructureSearch, count_tables, expect, redraw};
    #[pymodule_export]
    use super::linear::{PyLinearScorer, sum_by_class};
    #[pymodule_export]
    use super::moments::moments;
    #[pymodule_export]
    use super::network::PyNetwork;
    #[pymodule_export]
    use super::reasons::strongest_terms;
    #[pymodule_export]
    use super::runtime::set_threads;
    #[pymodule_export]
    use super::score::PyScorer;
    #[pymodule_export]
    use super::stats::{
        PyEncoder, code_extents, count, count_jointly, factorize, find_categories, learn_edges,
        recode,
    };
    #[pymodule_export]
    use super::weighting::{fit_weights, log_ratios, table_gains};

    #[pymodule_export]
    const MISSING: u32 = crate::stats::MISSING;
    #[pymodule_export]
    const UNSEEN: u32 = crate::stats::UNSEEN;
    #[pymodule_export]
    const FIRST_VALUE: u32 = crate::stats::FIRST_VALUE;
    #[pymodule_export]
    const NO_CODE: u16 = crate::stats::NO_CODE;
    #[pymodule_export]
    const LARGEST_NUMBER: f64 = crate::network::LARGEST_NUMBER;
    #[pymodule_export]
    const MAX_CELLS: usize = crate::error::MAX_CELLS;
}
