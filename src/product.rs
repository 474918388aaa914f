//! The inner loop of a matrix product, shared by scatter matrices and whitening.

use pulp::Simd;

/// A block of the product is `HEIGHT` rows of two vectors, all of which stay in registers.
pub const HEIGHT: usize = 4;

/// Two of the widest vectors. Rows that the product reads are padded to a multiple of this.
pub const MAX_WIDTH: usize = 16;

/// The sum over k of the outer products of `left[k]` and `right[k]`, where each side is given as
/// memory that starts at k = 0, and the stride from one k to the next.
#[inline(always)]
pub fn block<S: Simd>(
    simd: S,
    depth: usize,
    (left, left_stride): (&[f64], usize),
    (right, right_stride): (&[f64], usize),
) -> [[S::f64s; 2]; HEIGHT] {
    let mut sums = [[simd.splat_f64s(0.0); 2]; HEIGHT];
    let Some(last) = depth.checked_sub(1) else {
        return sums;
    };
    assert!(last * left_stride + HEIGHT <= left.len());
    assert!(last * right_stride + 2 * S::F64_LANES <= right.len());
    for k in 0..depth {
        // SAFETY: the assertions above cover the largest k, and vectors are plain floats.
        let (factors, vectors) = unsafe {
            (
                left.as_ptr()
                    .add(k * left_stride)
                    .cast::<[f64; HEIGHT]>()
                    .read(),
                right
                    .as_ptr()
                    .add(k * right_stride)
                    .cast::<[S::f64s; 2]>()
                    .read_unaligned(),
            )
        };
        for (sums, factor) in sums.iter_mut().zip(factors) {
            let factor = simd.splat_f64s(factor);
            for (sum, vector) in sums.iter_mut().zip(vectors) {
                *sum = simd.mul_add_e_f64s(factor, vector, *sum);
            }
        }
    }
    sums
}
