//! What is observed: for some of the nodes, a column with a cell for each row.

use super::Network;
use crate::error::{Result, ensure};

pub const UNOBSERVED: u16 = crate::stats::NO_CODE;

#[derive(Clone, Copy)]
pub enum Observed<'a> {
    /// Positions among the node's states, or [`UNOBSERVED`].
    States(&'a [u16]),
    /// NaN is unobserved.
    Numbers(&'a [f64]),
}

impl Observed<'_> {
    pub fn rows(self) -> usize {
        match self {
            Self::States(states) => states.len(),
            Self::Numbers(numbers) => numbers.len(),
        }
    }

    pub fn is_missing(self, row: usize) -> bool {
        match self {
            Self::States(states) => states[row] == UNOBSERVED,
            Self::Numbers(numbers) => numbers[row].is_nan(),
        }
    }

    pub fn has_gaps(self) -> bool {
        match self {
            Self::States(states) => states.iter().max() == Some(&UNOBSERVED),
            Self::Numbers(numbers) => numbers.iter().any(|number| number.is_nan()),
        }
    }

    /// Whether this suits a node with that many states.
    pub fn fits(self, count: usize) -> bool {
        match self {
            // Adding 1 wraps an unobserved cell round to 0.
            Self::States(states) => {
                let highest = states.iter().map(|state| state.wrapping_add(1)).max();
                count > 0 && usize::from(highest.unwrap_or(0)) <= count
            }
            Self::Numbers(_) => count == 0,
        }
    }
}

/// How a plan treats a node.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Hidden,
    /// Observed in every row, so that it is no variable: its value picks a slice of each table.
    Known,
    /// A variable, with a further factor that rules out all but the observed state, if there is one.
    Partly,
}

pub struct Evidence<'a> {
    pub(super) rows: usize,
    pub(super) columns: Vec<Option<Observed<'a>>>,
}

impl<'a> Evidence<'a> {
    pub fn new(
        network: &Network,
        rows: usize,
        observed: impl IntoIterator<Item = (usize, Observed<'a>)>,
    ) -> Result<Self> {
        let mut columns = vec![None; network.nodes.len()];
        for (node, column) in observed {
            ensure!(
                column.rows() == rows
                    && network
                        .nodes
                        .get(node)
                        .is_some_and(|node| column.fits(node.states)),
                "the evidence does not fit node {node}"
            );
            columns[node] = Some(column);
        }
        Ok(Self { rows, columns })
    }

    /// For rows that miss no cell.
    pub(super) fn roles(&self) -> Vec<Role> {
        let role = |column: &Option<Observed>| column.map_or(Role::Hidden, |_| Role::Known);
        self.columns.iter().map(role).collect()
    }

    pub(super) fn states(&self, node: usize) -> &'a [u16] {
        match self.columns[node] {
            Some(Observed::States(states)) => states,
            _ => &[],
        }
    }

    pub(super) fn number(&self, node: usize, row: usize) -> f64 {
        match self.columns[node] {
            Some(Observed::Numbers(numbers)) => numbers[row],
            _ => f64::NAN,
        }
    }
}
