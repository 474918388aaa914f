//! Evenly spaced numbers in someone else's memory. All raw reads of input are in this file.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use pulp::{Simd, WithSimd};

use super::Cell;
use crate::simd::{dispatch, interleaved, natural, prefetch, transposed, vectorised};

/// A contiguous read asks for the memory `LEAD` bytes ahead, after every `PIECE` numbers.
const PIECE: usize = 64;
const LEAD: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
pub enum NumberType {
    F64,
    F32,
    I64,
    I32,
    I16,
    I8,
    U64,
    U32,
    U16,
    U8,
    /// One byte, 0 or 1.
    Bool,
}

/// Evaluates `$body` with `$T` as the Rust type of a [`NumberType`].
macro_rules! with_type {
    ($number_type:expr, $T:ident => $body:expr) => {
        with_type!($number_type, $T => $body;
            F64 f64, F32 f32, I64 i64, I32 i32, I16 i16, I8 i8,
            U64 u64, U32 u32, U16 u16, U8 u8, Bool u8)
    };
    ($number_type:expr, $T:ident => $body:expr; $($variant:ident $rust:ty),+) => {
        match $number_type {
            $(NumberType::$variant => {
                type $T = $rust;
                $body
            })+
        }
    };
}

impl NumberType {
    pub fn size(self) -> usize {
        with_type!(self, T => size_of::<T>())
    }
}

#[inline(always)]
fn prefetch_piece<T>(start: *const T) {
    for line in (0..PIECE * size_of::<T>()).step_by(64) {
        prefetch(start.cast::<u8>().wrapping_add(line));
    }
}

pub struct Strided {
    start: *const u8,
    /// Bytes from one number to the next; it may be negative, zero or unaligned.
    stride: isize,
    rows: usize,
    number_type: NumberType,
    owner: Arc<dyn Send + Sync>,
}

// SAFETY: the memory is only read, and the owner that keeps it alive is `Send`.
unsafe impl Send for Strided {}
// SAFETY: the memory is only read, and the owner that keeps it alive is `Sync`.
unsafe impl Sync for Strided {}

impl Strided {
    /// # Safety
    /// While `owner` lives, `start + row * stride` must be readable as `number_type` for every row.
    pub unsafe fn new(
        start: *const u8,
        stride: isize,
        rows: usize,
        number_type: NumberType,
        owner: Arc<dyn Send + Sync>,
    ) -> Self {
        Self {
            start,
            stride,
            rows,
            number_type,
            owner,
        }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Whether each number of `other` comes right after ours, as in a C-order array.
    pub fn is_followed_by(&self, other: &Self) -> bool {
        (self.number_type, self.stride, self.rows) == (other.number_type, other.stride, other.rows)
            && self.start.wrapping_add(self.number_type.size()) == other.start
    }

    pub fn cell(&self, row: usize) -> Cell<'static> {
        assert!(row < self.rows);
        // SAFETY: the row is in range, and each arm reads the type that is stored.
        unsafe {
            match self.number_type {
                NumberType::F64 => Cell::from_float(self.get(row, 0)),
                NumberType::F32 => Cell::from_float(self.get::<f32>(row, 0).into()),
                NumberType::Bool => Cell::Flag(self.get::<u8>(row, 0) != 0),
                whole => with_type!(whole, T => Cell::Whole(self.get::<T>(row, 0) as i128)),
            }
        }
    }

    /// The rows in place, if they are stored as a plain slice of float64.
    pub fn as_slice(&self, rows: Range<usize>) -> Option<&[f64]> {
        self.in_place(rows, NumberType::F64)
    }

    /// The rows in place, if they are stored as a plain slice of int32.
    pub fn as_int32(&self, rows: Range<usize>) -> Option<&[i32]> {
        self.in_place(rows, NumberType::I32)
    }

    /// The rows as a slice, if they are of this type, contiguous and aligned.
    fn in_place<T: Pod>(&self, rows: Range<usize>, number_type: NumberType) -> Option<&[T]> {
        assert!(rows.start <= rows.end && rows.end <= self.rows);
        let size = number_type.size();
        if self.number_type != number_type || self.stride != size as isize {
            return None;
        }
        let first = self.address(rows.start);
        // SAFETY: the rows are in range and contiguous.
        let bytes = unsafe { std::slice::from_raw_parts(first, rows.len() * size) };
        bytemuck::try_cast_slice(bytes).ok()
    }

    /// All cells of `columns`, row after row, if that is how they lie in one piece of memory.
    pub fn flattened(columns: &[&Self]) -> Option<Self> {
        let first = columns.first()?;
        let size = first.number_type.size();
        let is_packed = first.stride == (columns.len() * size) as isize
            && columns.is_sorted_by(|left, right| left.is_followed_by(right));
        let owners: Vec<_> = columns.iter().map(|column| column.owner.clone()).collect();
        is_packed.then(|| Self {
            stride: size as isize,
            rows: first.rows * columns.len(),
            owner: Arc::new(owners),
            ..**first
        })
    }

    /// Fills `numbers` from row `first` onwards.
    #[allow(clippy::unnecessary_cast, reason = "one of the types is float64")]
    pub fn read(&self, first: usize, numbers: &mut [f64]) {
        assert!(first + numbers.len() <= self.rows);
        with_type!(self.number_type, T => {
            if self.stride == size_of::<T>() as isize {
                let start = self.address(first).cast::<T>();
                vectorised(#[inline(always)] move || {
                    for (at, piece) in numbers.chunks_mut(PIECE).enumerate() {
                        let stored = start.wrapping_add(at * PIECE);
                        prefetch_piece(stored.wrapping_byte_add(LEAD));
                        for (offset, number) in piece.iter_mut().enumerate() {
                            // SAFETY: this is one of the rows whose range was asserted.
                            *number = unsafe { stored.add(offset).read_unaligned() } as f64;
                        }
                    }
                });
            } else {
                let ahead = numbers.len();
                for (row, number) in (first..).zip(numbers) {
                    prefetch(self.address(row + ahead));
                    // SAFETY: the row is in range.
                    *number = unsafe { self.get::<T>(row, 0) } as f64;
                }
            }
        });
    }

    /// Fills `bytes` from row `first` onwards, and tells whether each number was a whole one that
    /// fits. The rows must be contiguous.
    #[allow(clippy::unnecessary_cast, reason = "one of the types is uint64")]
    pub fn read_bytes(&self, first: usize, bytes: &mut [u8]) -> bool {
        match self.number_type {
            NumberType::F64 => self.narrow(first, bytes, natural),
            NumberType::F32 => self.narrow(first, bytes, |number: f32| natural(number.into())),
            other => with_type!(other, T => self.narrow(first, bytes, |number: T| number as u64)),
        }
    }

    fn narrow<T: Pod>(&self, first: usize, bytes: &mut [u8], whole: impl Fn(T) -> u64) -> bool {
        assert!(first + bytes.len() <= self.rows && self.stride == size_of::<T>() as isize);
        let (start, count) = (self.address(first).cast::<T>(), bytes.len());
        vectorised(
            #[inline(always)]
            move || {
                let mut bits = 0;
                for piece in interleaved(count.div_ceil(PIECE)).map(|at| at * PIECE) {
                    prefetch_piece(start.wrapping_add(count + piece));
                    for (row, byte) in (piece..).zip(&mut bytes[piece..count.min(piece + PIECE)]) {
                        // SAFETY: this is one of the rows whose range was asserted.
                        let number = whole(unsafe { start.add(row).read_unaligned() });
                        (*byte, bits) = (number as u8, bits | number);
                    }
                }
                bits <= u8::MAX.into()
            },
        )
    }

    /// Reads `rows` of this column and of its `N - 1` neighbours, one cache line at a time.
    ///
    /// # Safety
    /// This must be the first of `N` live columns, each of which [is followed by] the next.
    ///
    /// [is followed by]: Self::is_followed_by
    pub unsafe fn read_side_by_side<const N: usize, const ROWS: usize>(
        &self,
        rows: Range<usize>,
        columns: &mut [[f64; ROWS]; N],
    ) {
        assert!(
            rows.end <= self.rows && rows.len().next_multiple_of(4) <= ROWS && N.is_multiple_of(4)
        );
        dispatch(SideBySide {
            first: self,
            rows,
            columns,
        });
    }

    /// Prefetches one of `parts` equal parts of the memory that `rows` span.
    pub fn prefetch_part(&self, rows: Range<usize>, part: usize, parts: usize) {
        let size = rows.len() * self.stride.max(0) as usize / parts;
        let start = self.address(rows.start).wrapping_add(part * size);
        // Far-apart numbers span memory that mostly belongs to others.
        if size <= 2 * rows.len() * self.number_type.size() {
            for offset in (0..size).step_by(64) {
                prefetch(start.wrapping_add(offset));
            }
        }
    }

    #[inline(always)]
    fn address(&self, row: usize) -> *const u8 {
        self.start.wrapping_offset(row as isize * self.stride)
    }

    /// # Safety
    /// There must be a readable `T` at `place` times its size past the start of `row`.
    #[inline(always)]
    unsafe fn get<T>(&self, row: usize, place: usize) -> T {
        let address = self.address(row).cast::<T>().wrapping_add(place);
        // SAFETY: the caller vouches for the address.
        unsafe { address.read_unaligned() }
    }
}

struct SideBySide<'a, const N: usize, const ROWS: usize> {
    first: &'a Strided,
    rows: Range<usize>,
    columns: &'a mut [[f64; ROWS]; N],
}

impl<const N: usize, const ROWS: usize> WithSimd for SideBySide<'_, N, ROWS> {
    type Output = ();

    #[inline(always)]
    #[allow(clippy::unnecessary_cast, reason = "one of the types is float64")]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self {
            first,
            rows,
            columns,
        } = self;
        with_type!(first.number_type, T => {
            for quad in 0..rows.len().div_ceil(4).min(ROWS / 4) {
                for (place, columns) in columns.as_chunks_mut::<4>().0.iter_mut().enumerate() {
                    let mut block = [[0.0; 4]; 4];
                    for (offset, numbers) in block.iter_mut().enumerate() {
                        // A short last block repeats its last row.
                        let row = (rows.start + 4 * quad + offset).min(rows.end - 1);
                        // SAFETY: the row is in range, and the caller of `read_side_by_side`
                        // vouches for the neighbours.
                        let [a, b, c, d] = unsafe { first.get::<[T; 4]>(row, place) };
                        *numbers = [a as f64, b as f64, c as f64, d as f64];
                    }
                    for (column, numbers) in columns.iter_mut().zip(transposed(simd, block)) {
                        column.as_chunks_mut().0[quad] = numbers;
                    }
                }
            }
        });
    }
}

impl From<Vec<f64>> for Strided {
    fn from(values: Vec<f64>) -> Self {
        let (start, rows) = (values.as_ptr().cast(), values.len());
        // SAFETY: moving a vector into its owner does not move its elements.
        unsafe { Self::new(start, 8, rows, NumberType::F64, Arc::new(values)) }
    }
}
