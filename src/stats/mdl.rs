//! Supervised bins by minimum description length (Fayyad and Irani, 1993).
//!
//! A segment is split at the cut that leaves the least class entropy, for as long as the split
//! saves more nats than it takes to describe. The best cut is exact, and is found by branch and
//! bound, so that few of the possible cuts are ever evaluated.

use std::collections::BinaryHeap;

use super::ranked::{Cut, RankedColumn};

pub fn cuts(column: &mut RankedColumn) -> Vec<Cut> {
    let mut cuts = Vec::new();
    let mut segments = vec![(column.start(), column.end())];
    while let Some((low, high)) = segments.pop() {
        if let Some(cut) = Segment::new(column, &low, &high).worthwhile_cut() {
            segments.push((low, cut.clone()));
            segments.push((cut.clone(), high));
            cuts.push(cut);
        }
    }
    cuts.sort();
    cuts
}

/// The labels of some rows, summarised.
struct Mix {
    weight: f64,
    /// The classes that are present.
    classes: f64,
    /// Weight times entropy: the nats that it takes to list the labels.
    cost: f64,
}

impl Mix {
    fn of(class_weights: impl Iterator<Item = f64>) -> Self {
        let (mut weight, mut classes, mut sum) = (0.0, 0.0, 0.0);
        for class_weight in class_weights.filter(|&weight| weight > 0.0) {
            weight += class_weight;
            classes += 1.0;
            sum += x_ln_x(class_weight);
        }
        Self {
            weight,
            classes,
            cost: x_ln_x(weight) - sum,
        }
    }

    /// The nats that it takes to state the code for these labels.
    fn codebook(&self) -> f64 {
        self.classes * self.cost / self.weight
    }
}

struct Segment<'a> {
    column: &'a mut RankedColumn,
    low: &'a Cut,
    high: &'a Cut,
    whole: Mix,
}

impl<'a> Segment<'a> {
    fn new(column: &'a mut RankedColumn, low: &'a Cut, high: &'a Cut) -> Self {
        let whole = Mix::of(column.weights(low, high));
        Self {
            column,
            low,
            high,
            whole,
        }
    }

    /// The best cut, if gain > ln(N - 1) + ln(3^k - 2) - (k H - k1 H1 - k2 H2).
    fn worthwhile_cut(&mut self) -> Option<Cut> {
        let k = self.whole.classes;
        if k < 2.0 {
            return None;
        }
        let position = (self.whole.weight - 1.0).max(1.0).ln();
        let class_subsets = k * 3f64.ln() + (-2.0 * 3f64.powf(-k)).ln_1p();
        let ceiling = self.whole.cost + self.whole.codebook() - position - class_subsets;
        let cut = self.cheapest_cut(ceiling)?;
        let (below, above) = self.sides(&cut);
        (below.cost + above.cost + below.codebook() + above.codebook() < ceiling).then_some(cut)
    }

    /// The cut of least cost if that is under `ceiling`; the lowest of those equal to rounding.
    fn cheapest_cut(&mut self, ceiling: f64) -> Option<Cut> {
        let rounding = 1e-12 * (self.whole.weight + x_ln_x(self.whole.weight).abs());
        let mut least = ceiling;
        let mut contenders: Vec<(f64, Cut)> = Vec::new();
        // The span with the most room for improvement comes first. Floats that are not negative
        // order like their bits.
        let mut spans =
            BinaryHeap::from([(f64::INFINITY.to_bits(), self.low.clone(), self.high.clone())]);
        let limit = ceiling + 2.0 * rounding;
        while let Some((room, low, high)) = spans.pop()
            && limit - f64::from_bits(room) <= least + 2.0 * rounding
        {
            let Some(cut) = self.column.bisect(&low, &high) else {
                continue;
            };
            let (below, above) = self.sides(&cut);
            let cost = below.cost + above.cost;
            least = least.min(cost);
            if cost <= least + rounding {
                contenders.push((cost, cut.clone()));
            }
            for (low, high) in [(low, cut.clone()), (cut, high)] {
                let bound = self.lower_bound(&low, &high);
                if bound < least + 2.0 * rounding {
                    spans.push(((limit - bound).to_bits(), low, high));
                }
            }
        }
        contenders.retain(|(cost, _)| *cost <= least + rounding);
        contenders.into_iter().map(|(_, cut)| cut).min()
    }

    fn sides(&self, cut: &Cut) -> (Mix, Mix) {
        let mix = |low, high| Mix::of(self.column.weights(low, high));
        (mix(self.low, cut), mix(cut, self.high))
    }

    /// No cut from `first` to `last` costs less than this.
    ///
    /// With f(x, T) = x ln x + (T - x) ln(T - x), a cut costs f(n, N) - sum of f(n_c, N_c), where n
    /// is the weight below it. The first term is convex, so at least its tangent. What remains is
    /// concave in each n_c separately, so least at one end of each class's range.
    fn lower_bound(&self, first: &Cut, last: &Cut) -> f64 {
        let f = |part: f64, total: f64| x_ln_x(part) + x_ln_x(total - part);
        let below = |cut| self.column.weights(self.low, cut);
        let middle = (below(first).sum::<f64>() + below(last).sum::<f64>()) / 2.0;
        let slope = (middle / (self.whole.weight - middle)).ln();
        if !slope.is_finite() {
            return f64::NEG_INFINITY;
        }
        let ranges = below(first).zip(below(last)).zip(below(self.high));
        let concave_parts = ranges.map(|((fewest, most), total)| {
            (slope * fewest - f(fewest, total)).min(slope * most - f(most, total))
        });
        f(middle, self.whole.weight) - slope * middle + concave_parts.sum::<f64>()
    }
}

fn x_ln_x(x: f64) -> f64 {
    if x > 0.0 { x * x.ln() } else { 0.0 }
}
