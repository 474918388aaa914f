//! Reading networks from the text formats BIF and Hugin NET.

mod bif;
mod declarations;
mod net;
mod refusal;
mod scanner;

pub use bif::read_bif;
pub use declarations::{Declared, MOST_CELLS};
pub use net::read_net;
pub use refusal::Refusal;
