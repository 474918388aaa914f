//! Bins of equal weight, as nearly as ties allow.

use super::ranked::{Cut, RankedColumn};

/// For each of the `bins - 1` quantiles, the cut that is nearest in weight; the lower of two.
pub fn cuts(column: &mut RankedColumn, bins: usize) -> Vec<Cut> {
    let (start, end) = (column.start(), column.end());
    let weight_below = |column: &RankedColumn, cut: &Cut| column.weights(&start, cut).sum::<f64>();
    let total = weight_below(column, &end);
    let mut cuts: Vec<Cut> = Vec::new();
    for quantile in 1..bins {
        let target = total * quantile as f64 / bins as f64;
        let (mut low, mut high) = (start.clone(), end.clone());
        while let Some(middle) = column.bisect(&low, &high) {
            if weight_below(column, &middle) <= target {
                low = middle;
            } else {
                high = middle;
            }
        }
        let low_is_nearer = target - weight_below(column, &low)
            <= weight_below(column, &high) - target + 1e-12 * total;
        // The ends of the column are not cuts, so a dominant first or last value gets its own bin.
        match (low != start, high != end) {
            (true, true) if low_is_nearer => cuts.push(low),
            (_, true) => cuts.push(high),
            (true, false) => cuts.push(low),
            (false, false) => break,
        }
        cuts.dedup();
    }
    cuts
}
