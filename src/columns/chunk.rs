//! The ways in which a run of one column's rows can be stored.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, BooleanArray, LargeStringArray, StringArray, StringViewArray};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;

use super::{Cell, NumberType, Strided};

pub enum Chunk {
    /// A number is missing if it is NaN, or null in the mask.
    Numbers(Strided, Option<NullBuffer>),
    Flags(BooleanArray),
    Text(StringArray),
    LargeText(LargeStringArray),
    TextViews(StringViewArray),
    /// Holds text only as the `names` of a coded chunk.
    Cells(Vec<Cell<'static>>),
    /// Each code is a row of `names`; any other code is missing.
    Coded {
        codes: Box<Chunk>,
        names: Box<Chunk>,
    },
}

impl Chunk {
    /// Shares the array's memory, or gives `None` if it holds neither numbers nor names.
    pub fn from_arrow(array: &dyn Array) -> Option<Self> {
        let number_type = match array.data_type() {
            DataType::Float64 => NumberType::F64,
            DataType::Float32 => NumberType::F32,
            DataType::Int64 => NumberType::I64,
            DataType::Int32 => NumberType::I32,
            DataType::Int16 => NumberType::I16,
            DataType::Int8 => NumberType::I8,
            DataType::UInt64 => NumberType::U64,
            DataType::UInt32 => NumberType::U32,
            DataType::UInt16 => NumberType::U16,
            DataType::UInt8 => NumberType::U8,
            DataType::Null => return Some(Self::Cells(vec![Cell::Missing; array.len()])),
            DataType::Boolean => return Some(Self::Flags(array.as_boolean().clone())),
            DataType::Utf8 => return Some(Self::Text(array.as_string().clone())),
            DataType::LargeUtf8 => return Some(Self::LargeText(array.as_string().clone())),
            DataType::Utf8View => return Some(Self::TextViews(array.as_string_view().clone())),
            DataType::Dictionary(..) => {
                let dictionary = array.as_any_dictionary();
                return Some(Self::Coded {
                    codes: Box::new(Self::from_arrow(dictionary.keys())?),
                    names: Box::new(Self::from_arrow(dictionary.values())?),
                });
            }
            _ => return None,
        };
        let data = array.to_data();
        let size = number_type.size();
        let values = data.buffers()[0].slice_with_length(data.offset() * size, data.len() * size);
        let (start, rows) = (values.as_ptr(), data.len());
        // SAFETY: `values` was cut to exactly `rows` numbers, and it owns them.
        let numbers =
            unsafe { Strided::new(start, size as isize, rows, number_type, Arc::new(values)) };
        let nulls = data.nulls().filter(|nulls| nulls.null_count() > 0);
        Some(Self::Numbers(numbers, nulls.cloned()))
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Numbers(numbers, _) => numbers.rows(),
            Self::Flags(array) => array.len(),
            Self::Text(array) => array.len(),
            Self::LargeText(array) => array.len(),
            Self::TextViews(array) => array.len(),
            Self::Cells(cells) => cells.len(),
            Self::Coded { codes, .. } => codes.rows(),
        }
    }

    pub fn is_numeric(&self) -> bool {
        matches!(self, Self::Numbers(..) | Self::Flags(_) | Self::Cells(_))
    }

    pub fn cell(&self, row: usize) -> Cell<'_> {
        match self {
            Self::Numbers(_, Some(nulls)) if nulls.is_null(row) => Cell::Missing,
            Self::Numbers(numbers, _) => numbers.cell(row),
            Self::Flags(array) if array.is_valid(row) => Cell::Flag(array.value(row)),
            Self::Text(array) if array.is_valid(row) => Cell::Text(array.value(row).into()),
            Self::LargeText(array) if array.is_valid(row) => Cell::Text(array.value(row).into()),
            Self::TextViews(array) if array.is_valid(row) => Cell::Text(array.value(row).into()),
            Self::Cells(cells) => cells[row].borrowed(),
            Self::Coded { codes, names } => match codes.cell(row) {
                Cell::Whole(code) if (0..names.rows() as i128).contains(&code) => {
                    names.cell(code as usize)
                }
                _ => Cell::Missing,
            },
            _ => Cell::Missing,
        }
    }

    /// Fills `numbers` from row `first` onwards. An error is the offset of a word among them.
    pub fn read_numbers(&self, first: usize, numbers: &mut [f64]) -> Result<(), usize> {
        let Self::Numbers(values, nulls) = self else {
            for (offset, number) in numbers.iter_mut().enumerate() {
                *number = self.cell(first + offset).number().ok_or(offset)?;
            }
            return Ok(());
        };
        values.read(first, numbers);
        if let Some(nulls) = nulls {
            let is_valid = nulls.inner().slice(first, numbers.len());
            for (number, is_valid) in numbers.iter_mut().zip(&is_valid) {
                *number = if is_valid { *number } else { f64::NAN };
            }
        }
        Ok(())
    }
}
