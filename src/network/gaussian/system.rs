//! A group's residuals as a triangular system, for one pattern of hidden nodes and parents' states.
//!
//! Right-hand sides hold, for each member in turn, a run of `lanes` numbers: one for each row.

use std::cell::OnceCell;
use std::f64::consts::TAU;

use super::Group;
use crate::network::Network;

struct Rotation {
    pivot: usize,
    other: usize,
    cos: f64,
    sin: f64,
}

/// The entries that are not zero, as (member, entry), ascending.
type Row = Vec<(usize, f64)>;

/// Turns two rows in their plane.
fn rotated(top: &Row, bottom: &Row, cos: f64, sin: f64) -> [Row; 2] {
    let (mut top, mut bottom) = (&top[..], &bottom[..]);
    let mut rows = [(); 2].map(|()| Row::with_capacity(1 + top.len().max(bottom.len())));
    while let Some(column) = top
        .first()
        .into_iter()
        .chain(bottom.first())
        .map(|first| first.0)
        .min()
    {
        let [upper, lower] = [&mut top, &mut bottom].map(|row| match row.first() {
            Some(&(first, entry)) if first == column => {
                *row = &row[1..];
                entry
            }
            _ => 0.0,
        });
        for (row, entry) in rows
            .iter_mut()
            .zip([cos * upper + sin * lower, cos * lower - sin * upper])
        {
            row.extend((entry != 0.0).then_some((column, entry)));
        }
    }
    rows
}

/// All indices are places among the members.
pub struct System {
    /// A hidden member's row ends with its own entry. That of an observed member is empty.
    triangle: Vec<Row>,
    rotations: Vec<Rotation>,
    pub log_constant: f64,
    /// For each member, a vector whose dot product with another's is their covariance.
    roots: Vec<OnceCell<Vec<f64>>>,
}

impl System {
    pub fn new(network: &Network, group: &Group, lines: &[usize], is_hidden: &[bool]) -> Self {
        let (mut triangle, mut rotations, mut log_constant) = (Vec::<Row>::new(), Vec::new(), 0.0);
        for (place, &member) in group.members.iter().enumerate() {
            let line = network.nodes[member].row(lines[place]);
            let deviation = line[line.len() - 1].sqrt();
            log_constant -= deviation.ln();
            let mut entries = Row::new();
            for (input, &slope) in group.input_places[place].iter().zip(&line[1..]) {
                if let Some(input) = input.filter(|&input| is_hidden[input] && slope != 0.0) {
                    entries.push((input, -slope / deviation));
                }
            }
            entries.sort_unstable_by_key(|&(input, _)| input);
            if is_hidden[place] {
                // Parents come first, so a hidden member's own row is triangular as it stands.
                entries.push((place, 1.0 / deviation));
                triangle.push(entries);
                continue;
            }
            log_constant -= 0.5 * TAU.ln();
            while let Some((pivot, entry)) = entries.pop() {
                let (_, own) = triangle[pivot]
                    .pop()
                    .expect("a hidden member has its own entry");
                let length = own.hypot(entry);
                let (cos, sin) = (own / length, entry / length);
                [triangle[pivot], entries] = rotated(&triangle[pivot], &entries, cos, sin);
                triangle[pivot].push((pivot, length));
                rotations.push(Rotation {
                    pivot,
                    other: place,
                    cos,
                    sin,
                });
            }
            triangle.push(Vec::new());
        }
        log_constant -= triangle
            .iter()
            .filter_map(|row| row.last())
            .map(|(_, own)| own.ln())
            .sum::<f64>();
        Self {
            roots: vec![OnceCell::new(); triangle.len()],
            triangle,
            rotations,
            log_constant,
        }
    }

    #[inline(always)]
    pub fn is_hidden(&self, place: usize) -> bool {
        !self.triangle[place].is_empty()
    }

    /// Leaves the observed members with their residuals.
    #[inline(always)]
    pub fn rotate(&self, sides: &mut [f64], lanes: usize) {
        for rotation in &self.rotations {
            let (tops, bottoms) = two_runs(sides, lanes, rotation.pivot, rotation.other);
            let (cos, sin) = (rotation.cos, rotation.sin);
            for (top, bottom) in tops.iter_mut().zip(bottoms) {
                (*top, *bottom) = (cos * *top + sin * *bottom, cos * *bottom - sin * *top);
            }
        }
    }

    /// Turns the hidden members' rotated sides into their means.
    #[inline(always)]
    pub fn solve(&self, sides: &mut [f64], lanes: usize) {
        for (place, row) in self.triangle.iter().enumerate() {
            let Some((&(_, own), earlier)) = row.split_last() else {
                continue;
            };
            for &(column, entry) in earlier {
                let (means, rest) = two_runs(sides, lanes, column, place);
                for (rest, mean) in rest.iter_mut().zip(means) {
                    *rest -= entry * *mean;
                }
            }
            (sides[place * lanes..][..lanes].iter_mut()).for_each(|rest| *rest /= own);
        }
    }

    pub fn covariance(&self, one: usize, other: usize) -> f64 {
        let pairs = self.root(one).iter().zip(self.root(other));
        pairs.map(|(a, b)| a * b).sum()
    }

    /// The weight of each side, before its rotations, in a hidden member's mean.
    pub fn mean_weights(&self, place: usize) -> Vec<f64> {
        let mut weights = self.root(place).to_vec();
        weights.resize(self.triangle.len(), 0.0);
        for &Rotation {
            pivot,
            other,
            cos,
            sin,
        } in self.rotations.iter().rev()
        {
            let (top, bottom) = (weights[pivot], weights[other]);
            (weights[pivot], weights[other]) = (cos * top - sin * bottom, cos * bottom + sin * top);
        }
        weights
    }

    /// Solves R' g = e for the triangle R, since the covariance is the inverse of R' R.
    fn root(&self, place: usize) -> &[f64] {
        self.roots[place].get_or_init(|| {
            let mut root = vec![0.0; place + 1];
            root[place] = f64::from(self.is_hidden(place));
            for row in (0..=place).rev() {
                if let Some((&(_, own), earlier)) = self.triangle[row].split_last() {
                    root[row] /= own;
                    for &(column, entry) in earlier {
                        root[column] -= entry * root[row];
                    }
                }
            }
            root
        })
    }
}

#[inline(always)]
fn two_runs(
    sides: &mut [f64],
    lanes: usize,
    earlier: usize,
    later: usize,
) -> (&mut [f64], &mut [f64]) {
    let (before, after) = sides.split_at_mut(later * lanes);
    (&mut before[earlier * lanes..][..lanes], &mut after[..lanes])
}
