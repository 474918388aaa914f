//! A term that is a smooth function of one numeric column: a Gaussian or Student-t log density,
//! or the difference of two Gaussian ones.

use crate::error::{Result, ensure};
use crate::simd::{ln_1p_nonnegative, vectorised};

/// With u = x - centre and p = (quadratic u + linear) u, the term is constant + p, or, if the
/// exponent is not 0, constant + exponent ln(1 + p).
#[derive(Clone, Copy)]
pub struct Curve {
    centre: f64,
    quadratic: f64,
    linear: f64,
    constant: f64,
    exponent: f64,
    /// The term of a missing cell. NaN hands the row to the joint density.
    missing: f64,
}

impl Curve {
    pub fn new(coefficients: [f64; 6]) -> Result<Self> {
        let [centre, quadratic, linear, constant, exponent, missing] = coefficients;
        ensure!(
            coefficients[..5]
                .iter()
                .all(|coefficient| coefficient.is_finite())
                && !missing.is_infinite()
                && (exponent == 0.0 || (quadratic >= 0.0 && linear == 0.0)),
            "a column's density is not finite; rescale values that are very large or very small"
        );
        Ok(Self {
            centre,
            quadratic,
            linear,
            constant,
            exponent,
            missing,
        })
    }

    /// The centre, the quadratic, linear and constant coefficients, and a missing cell's term.
    pub fn parabola(self) -> Option<[f64; 5]> {
        (self.exponent == 0.0).then_some([
            self.centre,
            self.quadratic,
            self.linear,
            self.constant,
            self.missing,
        ])
    }

    pub fn at(self, number: f64) -> f64 {
        if self.exponent == 0.0 {
            self.term::<false>(number)
        } else {
            self.term::<true>(number)
        }
    }

    pub fn add(self, numbers: &[f64], sums: &mut [f64]) {
        vectorised(
            #[inline(always)]
            move || {
                let rows = sums.iter_mut().zip(numbers);
                if self.exponent == 0.0 {
                    for (sum, &number) in rows {
                        *sum += self.term::<false>(number);
                    }
                } else {
                    for (sum, &number) in rows {
                        *sum += self.term::<true>(number);
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn term<const STUDENT: bool>(self, number: f64) -> f64 {
        let distance = number - self.centre;
        let polynomial = (self.quadratic * distance + self.linear) * distance;
        let varying = if STUDENT {
            self.exponent * ln_1p_nonnegative(polynomial)
        } else {
            polynomial
        };
        if number.is_nan() {
            self.missing
        } else {
            self.constant + varying
        }
    }
}
