//! Continuous nodes. Given their discrete parents they are jointly Gaussian, so conditioning is
//! least squares.
//!
//! Each node's residual, (x - intercept - slopes . inputs) / deviation, is standard normal. With
//! the hidden values u, the residuals are A u - y, where only y depends on the observed values.
//! Givens rotations make A triangular once for each pattern of hidden nodes and parents' states.

mod group;
mod regression;
mod system;

use foldhash::HashMap;

pub use group::Group;
pub use regression::Regression;
use system::System;

use super::{Evidence, Network};
use crate::simd::{prefetch_after, vectorised};

/// The cache of triangular systems is emptied when it holds about this many numbers.
const CACHE_CELLS: usize = 1 << 21;

/// Conditions the groups of one plan.
pub struct Conditioner<'a> {
    network: &'a Network,
    evidence: &'a Evidence<'a>,
    /// By the group's first member, then each member's table row and whether it is hidden.
    known_systems: HashMap<Vec<usize>, usize>,
    systems: Vec<System>,
    cells: usize,
    key: Vec<usize>,
    lines: Vec<usize>,
    sides: Vec<f64>,
}

impl<'a> Conditioner<'a> {
    pub fn new(network: &'a Network, evidence: &'a Evidence<'a>) -> Self {
        let (known_systems, systems, key, lines, sides) = Default::default();
        Self {
            network,
            evidence,
            known_systems,
            systems,
            cells: 0,
            key,
            lines,
            sides,
        }
    }

    /// `rows` have equal [keys](Group::write_keys). `switch` gives the state of a discrete parent,
    /// unless it is known.
    pub fn condition<'c>(
        &'c mut self,
        group: &'c Group,
        rows: &[usize],
        switch: impl Fn(usize) -> Option<usize>,
    ) -> Conditioned<'c> {
        let (network, evidence) = (self.network, self.evidence);
        let state = |node| switch(node).unwrap_or_else(|| evidence.states(node)[rows[0]].into());
        self.key.clear();
        self.key.push(group.members[0]);
        self.lines.clear();
        for &member in &group.members {
            let line = network.row_index(member, state);
            let is_hidden = evidence.number(member, rows[0]).is_nan();
            self.lines.push(line);
            self.key.push(2 * line + usize::from(is_hidden));
        }
        let known = self.known_systems.get(&self.key).copied();
        let index = known.unwrap_or_else(|| self.add_system(group));
        let (system, lines) = (&self.systems[index], &self.lines[..]);
        self.sides.resize(lines.len() * rows.len(), 0.0);
        let sides = &mut self.sides[..];
        let members = Members {
            network,
            evidence,
            group,
            system,
            lines,
        };
        match rows {
            // Compiled apart, without the loops over lanes.
            &[row] => members.write_sides(lines, &[row], sides),
            _ => vectorised(
                #[inline(always)]
                || members.write_sides(lines, rows, sides),
            ),
        }
        Conditioned {
            members,
            sides,
            lanes: rows.len(),
        }
    }

    fn add_system(&mut self, group: &Group) -> usize {
        if self.cells > CACHE_CELLS {
            self.known_systems.clear();
            self.systems.clear();
            self.cells = 0;
        }
        let is_hidden: Vec<bool> = self.key[1..].iter().map(|code| code % 2 == 1).collect();
        self.systems
            .push(System::new(self.network, group, &self.lines, &is_hidden));
        self.cells += 8 * group.members.len() * (4 + group.most_hidden);
        self.known_systems
            .insert(self.key.clone(), self.systems.len() - 1);
        self.systems.len() - 1
    }
}

/// A group's members, each with the row of its table that applies.
struct Members<'a> {
    network: &'a Network,
    evidence: &'a Evidence<'a>,
    group: &'a Group,
    system: &'a System,
    lines: &'a [usize],
}

impl Members<'_> {
    /// Each member's residual, negated, if the hidden values were zero, and then rotated. The
    /// intercepts come from `intercept_lines`.
    #[inline(always)]
    fn write_sides(&self, intercept_lines: &[usize], rows: &[usize], sides: &mut [f64]) {
        for (place, &member) in self.group.members.iter().enumerate() {
            let node = &self.network.nodes[member];
            let line = node.row(self.lines[place]);
            let sides = &mut sides[place * rows.len()..][..rows.len()];
            sides.fill(node.row(intercept_lines[place])[0]);
            let inputs = node.inputs.iter().zip(&self.group.input_places[place]);
            for ((&input, input_place), &slope) in inputs.zip(&line[1..]) {
                if !input_place.is_some_and(|place| self.system.is_hidden(place)) {
                    add_multiples(sides, slope, self.evidence.numbers(input), rows);
                }
            }
            if !self.system.is_hidden(place) {
                add_multiples(sides, -1.0, self.evidence.numbers(member), rows);
            }
            let scale = line[line.len() - 1].sqrt().recip();
            sides.iter_mut().for_each(|side| *side *= scale);
        }
        self.system.rotate(sides, rows.len());
    }
}

/// `rows` ascend.
#[inline(always)]
fn add_multiples(sums: &mut [f64], factor: f64, column: &[f64], rows: &[usize]) {
    let span = &column[rows[0]..=rows[rows.len() - 1]];
    if span.len() == rows.len() {
        // The next block's rows: there are too many columns for the processor to foresee them.
        prefetch_after(span, span.len());
        (sums.iter_mut().zip(span)).for_each(|(sum, number)| *sum += factor * number);
    } else {
        (sums.iter_mut().zip(rows)).for_each(|(sum, &row)| *sum += factor * column[row]);
    }
}

/// A group given some rows' evidence and one combination of its discrete parents.
pub struct Conditioned<'a> {
    members: Members<'a>,
    sides: &'a mut [f64],
    lanes: usize,
}

/// One row and one combination of the discrete parents, kept so that others can be compared with it.
pub struct Baseline {
    row: usize,
    sides: Vec<f64>,
    lines: Vec<usize>,
    log_constant: f64,
}

impl Conditioned<'_> {
    /// The row of each member's table that applied.
    pub fn lines(&self) -> &[usize] {
        self.members.lines
    }

    /// Of the one `row` that was given.
    pub fn baseline(&self, row: usize) -> Baseline {
        Baseline {
            row,
            sides: self.sides.to_vec(),
            lines: self.lines().to_vec(),
            log_constant: self.members.system.log_constant,
        }
    }

    /// The log density less the baseline's, for evidence so far out that the residuals round away
    /// the gaps between intercepts. A residual r + d adds -d (r + d / 2), and where only the
    /// intercepts differ, d comes from them alone.
    pub fn log_ratio(&self, baseline: &Baseline) -> f64 {
        let members @ Members { network, group, .. } = &self.members;
        let mut unshifted = vec![0.0; self.sides.len()];
        members.write_sides(&baseline.lines, &[baseline.row], &mut unshifted);
        let shift = |(place, &member): (usize, &usize)| {
            let node = &network.nodes[member];
            let line = node.row(self.lines()[place]);
            (line[0] - node.row(baseline.lines[place])[0]) / line[line.len() - 1].sqrt()
        };
        let mut shifts: Vec<f64> = group.members.iter().enumerate().map(shift).collect();
        self.members.system.rotate(&mut shifts, 1);
        let mut log = self.members.system.log_constant - baseline.log_constant;
        for (place, &residual) in baseline.sides.iter().enumerate() {
            if !self.members.system.is_hidden(place) {
                let gap = match unshifted[place] == residual {
                    true => shifts[place],
                    false => self.sides[place] - residual,
                };
                log -= gap * (residual + 0.5 * gap);
            }
        }
        log.max(f64::NEG_INFINITY)
    }

    /// Of the observed members, in each row.
    pub fn write_log_densities(&self, logs: &mut [f64]) {
        vectorised(
            #[inline(always)]
            || {
                logs.fill(self.members.system.log_constant);
                for place in
                    (0..self.lines().len()).filter(|&place| !self.members.system.is_hidden(place))
                {
                    for (log, residual) in logs.iter_mut().zip(self.run(place)) {
                        *log -= 0.5 * residual * residual;
                    }
                }
                // Overflow, which may show as NaN, means a density of zero.
                (logs.iter_mut()).for_each(|log| *log = log.max(f64::NEG_INFINITY));
            },
        );
    }

    /// Turns the right-hand sides into the hidden members' means, which [`Self::means`] then reads.
    pub fn solved(self) -> Self {
        match self.lanes {
            1 => self.members.system.solve(self.sides, 1),
            lanes => self.members.system.solve(self.sides, lanes),
        }
        self
    }

    /// In each row, or `None` for an observed member.
    pub fn means(&self, place: usize) -> Option<&[f64]> {
        self.members
            .system
            .is_hidden(place)
            .then(|| self.run(place))
    }

    pub fn covariance(&self, one: usize, other: usize) -> f64 {
        self.members.system.covariance(one, other)
    }

    #[inline(always)]
    fn run(&self, place: usize) -> &[f64] {
        &self.sides[place * self.lanes..][..self.lanes]
    }
}
