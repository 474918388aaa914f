//! Learning belief networks.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray1};
use pyo3::prelude::*;

use super::columns::PyTable;
use super::network::{PyEvidence, PyFloats, PyNetwork};
use super::runtime::run;
use super::stats::{PyWeights, borrow_weights};
use crate::columns::Table;
use crate::error::{Result, ensure};
use crate::network::structure::{
    self, BUNDLE, Cases, Counts, Criterion, Family, Limits, Scores, Search,
};
use crate::network::{self, Drawn, Observed};
use crate::parallel::Workers;
use crate::stats::{Axis, count_coded};

/// Each discrete column's codes and its number of states.
type PyAxes<'py> = Vec<(PyReadonlyArray1<'py, u16>, usize)>;
/// The most parents, each node's required parents, and the forbidden (parent, child).
type PyLimits = (usize, Vec<Vec<usize>>, Vec<(usize, usize)>);

fn borrow_axes<'a>(axes: &'a PyAxes, rows: usize) -> PyResult<Vec<Axis<'a>>> {
    let borrow = |(codes, states): &'a (PyReadonlyArray1<u16>, usize)| {
        let (codes, states) = (codes.as_slice()?, *states);
        ensure!(codes.len() == rows, "each row needs one code");
        Ok(Axis { codes, states })
    };
    axes.iter().map(borrow).collect()
}

fn check_codes(axes: &[Axis]) -> Result<()> {
    let fits = |axis: &Axis| {
        axis.states <= network::MAX_STATES && Observed::States(axis.codes).fits(axis.states)
    };
    ensure!(axes.iter().all(fits), "a code is not among the states");
    Ok(())
}

/// For each list of positions among `columns`, the flat table of counts.
#[pyfunction]
pub fn count_tables<'py>(
    py: Python<'py>,
    rows: usize,
    columns: PyAxes,
    tables: Vec<Vec<usize>>,
    weights: PyWeights,
) -> PyResult<Vec<PyFloats<'py>>> {
    let (columns, weights) = (
        borrow_axes(&columns, rows)?,
        borrow_weights(&weights, rows)?,
    );
    let counts = run(py, |workers| {
        check_codes(&columns)?;
        count_coded(&columns, &tables, rows, weights, workers)
    })?;
    Ok(counts.into_iter().map(|one| one.into_pyarray(py)).collect())
}

/// The log-likelihood, and each node's flat expected statistics.
#[pyfunction]
pub fn expect<'py>(
    py: Python<'py>,
    network: &PyNetwork,
    evidence: PyEvidence,
    weights: PyWeights,
    budget: f64,
) -> PyResult<(f64, Vec<PyFloats<'py>>)> {
    let weights = borrow_weights(&weights, evidence.0)?;
    let (network, evidence) = (&network.0, evidence.borrow(&network.0)?);
    let found = run(py, |workers| {
        network.expect(&evidence, weights, budget, workers)
    })?;
    let statistics = found.statistics.iter();
    let arrays = statistics.map(|cells| PyArray1::from_slice(py, cells));
    Ok((found.log_likelihood, arrays.collect()))
}

#[derive(FromPyObject)]
pub enum PyFilled<'py> {
    States(PyReadwriteArray1<'py, u16>),
    Numbers(PyReadwriteArray1<'py, f64>),
}

/// Redraws, in place, the cells of `filled` that `evidence` misses.
#[pyfunction]
pub fn redraw(
    py: Python,
    network: &PyNetwork,
    evidence: PyEvidence,
    mut filled: Vec<PyFilled>,
    seed: u64,
) -> PyResult<()> {
    let columns = filled.iter_mut().map(|column| {
        Ok(match column {
            PyFilled::States(states) => Drawn::States(states.as_slice_mut()?),
            PyFilled::Numbers(numbers) => Drawn::Numbers(numbers.as_slice_mut()?),
        })
    });
    let columns = columns.collect::<PyResult<_>>()?;
    let (network, evidence) = (&network.0, evidence.borrow(&network.0)?);
    run(py, |workers| {
        network.redraw(&evidence, seed, columns, workers)
    })
}

fn as_options((name, rows): (String, f64), limits: PyLimits) -> (Criterion, Limits) {
    let criterion = match &*name {
        "likelihood" => Criterion::Likelihood,
        "bdeu" => Criterion::Bdeu(rows),
        _ => Criterion::Bic,
    };
    let limits = Limits {
        most_parents: limits.0,
        required: limits.1,
        forbidden: limits.2.into_iter().collect(),
    };
    (criterion, limits)
}

/// Each node's parents in the graph of each replicate, which has a row of `weights` and a seed.
/// The other arguments are those of `StructureSearch`, and "likelihood" gives trees.
#[pyfunction]
pub fn replicate_graphs(
    py: Python,
    discrete: PyAxes,
    continuous: &PyTable,
    weights: PyReadonlyArray2<u32>,
    criterion: (String, f64),
    limits: PyLimits,
    seeds: Vec<u64>,
) -> PyResult<Vec<Vec<Vec<usize>>>> {
    let (table, weights) = (&continuous.0, weights.as_slice()?);
    let (rows, (criterion, limits)) = (table.rows(), as_options(criterion, limits));
    let discrete = borrow_axes(&discrete, rows)?;
    ensure!(
        rows > 0 && weights.len() == seeds.len() * rows,
        "each replicate needs a weight for each row"
    );
    let search = |(weights, seeds): (&[u32], &[u64]), workers: &Workers| {
        let mut bundle: Vec<Counts> = vec![[0; BUNDLE]; rows];
        for (lane, own) in weights.chunks(rows).enumerate() {
            bundle
                .iter_mut()
                .zip(own)
                .for_each(|(row, &weight)| row[lane] = weight);
        }
        let cases = Cases::new(
            &discrete,
            Table::new(rows, table.columns().into())?,
            None,
            workers,
        )?;
        let scores = Scores::new(cases.resampled(bundle), criterion, workers)?;
        structure::replicate_graphs(
            scores,
            &limits,
            seeds,
            matches!(criterion, Criterion::Likelihood),
            workers,
        )
    };
    run(py, |workers| {
        check_codes(&discrete)?;
        if seeds.len() <= BUNDLE {
            return search((weights, &seeds), workers);
        }
        let (bundles, mut graphs) = (
            weights.chunks(BUNDLE * rows).zip(seeds.chunks(BUNDLE)),
            Vec::new(),
        );
        workers.fold_long(bundles, search, |own| graphs.extend(own))?;
        Ok(graphs)
    })
}

/// Nodes are numbered with the discrete ones first.
#[pyclass(name = "StructureSearch", module = "bayesift._core")]
pub struct PyStructureSearch(Search);

#[pymethods]
impl PyStructureSearch {
    /// The criterion is "likelihood", "bic" or "bdeu", with BDeu's equivalent sample size.
    #[new]
    fn new(
        py: Python,
        discrete: PyAxes,
        continuous: &PyTable,
        weights: PyWeights,
        criterion: (String, f64),
        limits: PyLimits,
        seed: u64,
    ) -> PyResult<Self> {
        let rows = continuous.0.rows();
        let continuous = Table::new(rows, continuous.0.columns().into())?;
        let discrete = borrow_axes(&discrete, rows)?;
        let weights = borrow_weights(&weights, rows)?;
        let (criterion, limits) = as_options(criterion, limits);
        let search = run(py, |workers| {
            check_codes(&discrete)?;
            let cases = Cases::new(&discrete, continuous, weights, workers)?;
            let scores = Scores::new(cases, criterion, workers)?;
            Search::new(scores, limits, seed, workers)
        });
        Ok(Self(search?))
    }

    /// Runs one round, and tells whether another is due.
    fn advance(&mut self, py: Python) -> PyResult<bool> {
        run(py, |workers| self.0.advance(workers))
    }

    /// The best graph so far: its score less that of no edges, and each node's parents.
    fn best(&self) -> (f64, Vec<Vec<usize>>) {
        let graph = self.0.graph();
        (graph.gain(), graph.parents)
    }

    fn tree(&mut self, py: Python) -> PyResult<Vec<Vec<usize>>> {
        run(py, |workers| self.0.tree(workers))
    }

    /// The score of each (child, parents), less that of the child alone, to test against the reference.
    fn gains(&mut self, py: Python, families: Vec<(usize, Vec<usize>)>) -> PyResult<Vec<f64>> {
        let family = |(child, parents)| Family { child, parents };
        let families: Vec<Family> = families.into_iter().map(family).collect();
        let scores = &mut self.0.scores;
        run(py, |workers| {
            families.iter().try_for_each(|one| scores.check(one))?;
            scores.gains(&families, workers)
        })
    }
}

pub fn export(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("BUNDLE", crate::network::structure::BUNDLE)?;
    module.add_class::<PyStructureSearch>()?;
    module.add_function(wrap_pyfunction!(count_tables, module)?)?;
    module.add_function(wrap_pyfunction!(replicate_graphs, module)?)?;
    module.add_function(wrap_pyfunction!(expect, module)?)?;
    module.add_function(wrap_pyfunction!(redraw, module)?)
}
