//! Layouts, which turn cells into states, and the statistics accumulated over them.

mod bins;
mod buckets;
mod categories;
mod codes;
mod counts;
mod deviations;
mod distinct;
mod edges;
mod encoder;
mod factorize;
mod labels;
mod mdl;
mod moments;
mod quantiles;
mod ranked;
mod scatter;
mod spread;
mod sums;

pub use bins::Bins;
pub use categories::Categories;
pub use codes::code_extents;
pub use counts::{Axis, count, count_coded, locate};
pub use distinct::find_categories;
pub use edges::{Binning, learn_edges};
pub use encoder::{Encoder, FIRST_VALUE, MISSING, UNSEEN, encode};
pub use factorize::{NO_CODE, factorize, recode};
pub use labels::Labels;
pub use moments::moments;
pub use scatter::{Scatter, Shape};
pub use sums::{Sums, sum_by_class};
