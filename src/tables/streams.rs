//! Arrow streams: reading one in batches of a set size, and the types that others can take.

use std::net::IpAddr;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{DurationMicrosecondType, IntervalMonthDayNanoType};
use arrow_array::{
    Array, ArrayRef, LargeStringArray, RecordBatch, RecordBatchOptions, RecordBatchReader,
    StructArray, make_array,
};
use arrow_schema::{ArrowError, DataType, Field, Fields, IntervalUnit, Schema};

use crate::columns::MICROSECONDS_A_DAY;

type Result<T> = std::result::Result<T, ArrowError>;

/// A read takes no further batch once it has this many bytes.
const MOST_BYTES: usize = 1 << 27;
/// What a column of a batch takes besides its cells, here and in its producer.
const ARRAY_BYTES: usize = 1 << 10;

pub struct Stream {
    reader: Box<dyn RecordBatchReader + Send>,
    /// What is left of the batch that was read last.
    rest: RecordBatch,
    pub has_ended: bool,
}

impl Stream {
    pub fn new(reader: Box<dyn RecordBatchReader + Send>) -> Self {
        let rest = RecordBatch::new_empty(reader.schema());
        Self {
            reader,
            rest,
            has_ended: false,
        }
    }

    /// Up to so many rows, in at least one batch, with types that polars takes.
    pub fn read(&mut self, mut rows: usize) -> Result<Vec<RecordBatch>> {
        let mut batches = vec![RecordBatch::new_empty(self.reader.schema())];
        let mut bytes = 0;
        while rows > 0 && bytes < MOST_BYTES && !self.has_ended {
            if self.rest.num_rows() == 0 {
                // Its memory is let go before the producer takes more.
                self.rest = batches[0].clone();
                match self.reader.next().transpose()? {
                    Some(batch) => self.rest = batch,
                    None => self.has_ended = true,
                }
            }
            let size = rows.min(self.rest.num_rows());
            if size > 0 {
                let batch = self.rest.slice(0, size);
                for array in batch.columns() {
                    bytes += ARRAY_BYTES + array.to_data().get_slice_memory_size()?;
                }
                batches.push(batch);
            }
            (self.rest, rows) = (
                self.rest.slice(size, self.rest.num_rows() - size),
                rows - size,
            );
        }
        let filled = batches.iter().skip(usize::from(batches.len() > 1));
        filled.map(|batch| converted(batch, for_polars)).collect()
    }
}

/// With text that is not in views, which some drivers do not take.
pub fn for_databases(batch: &RecordBatch) -> Result<RecordBatch> {
    converted(batch, |_, array| {
        Ok(match array.as_string_view_opt() {
            Some(texts) => Arc::new(texts.iter().collect::<LargeStringArray>()),
            None => array.clone(),
        })
    })
}

/// polars knows the zones of places only. The instants stay the same.
pub fn with_known_zone(data_type: &DataType) -> DataType {
    match data_type {
        DataType::Timestamp(unit, Some(zone)) if !zone.contains('/') => {
            DataType::Timestamp(*unit, Some("UTC".into()))
        }
        other => other.clone(),
    }
}

type Speller = fn(&[u8]) -> Option<String>;

/// PostgreSQL's driver hands these types over as the bytes that the server sent.
fn speller(field: &Field) -> Option<Speller> {
    let keys = ["ADBC:postgresql:typname", "ARROW:extension:name"];
    match keys
        .iter()
        .find_map(|&key| field.metadata().get(key))?
        .as_str()
    {
        "uuid" | "arrow.uuid" => Some(|bytes| {
            let hex = format!("{:032x}", u128::from_be_bytes(bytes.try_into().ok()?));
            Some(
                [0..8, 8..12, 12..16, 16..20, 20..32]
                    .map(|part| &hex[part])
                    .join("-"),
            )
        }),
        // The family, the length of the mask, a flag and the number of bytes come first.
        "inet" | "cidr" => Some(|bytes| {
            let ([_, mask, _, _], address) = bytes.split_first_chunk()?;
            let ip = <[u8; 4]>::try_from(address).map(IpAddr::from);
            let ip = ip
                .or(<[u8; 16]>::try_from(address).map(IpAddr::from))
                .ok()?;
            Some(match usize::from(*mask) == 8 * address.len() {
                true => ip.to_string(),
                false => format!("{ip}/{mask}"),
            })
        }),
        _ => None,
    }
}

fn for_polars(field: &Field, array: &ArrayRef) -> Result<ArrayRef> {
    let cells = (array
        .as_binary_opt::<i32>()
        .map(|cells| Box::new(cells.iter()) as Box<dyn Iterator<Item = _>>))
    .or_else(|| Some(Box::new(array.as_fixed_size_binary_opt()?.iter())));
    if let (Some(spelt), Some(cells)) = (speller(field), cells) {
        let texts = cells.map(|cell| cell.and_then(spelt));
        return Ok(Arc::new(texts.collect::<LargeStringArray>()));
    }
    Ok(match array.data_type() {
        DataType::Timestamp(..) => {
            let data = array.to_data().into_builder();
            make_array(data.data_type(with_known_zone(array.data_type())).build()?)
        }
        // As in PostgreSQL and DuckDB, a month has 30 days.
        DataType::Interval(IntervalUnit::MonthDayNano) => {
            let intervals = array.as_primitive::<IntervalMonthDayNanoType>();
            Arc::new(intervals.unary::<_, DurationMicrosecondType>(|one| {
                let days = 30 * i64::from(one.months) + i64::from(one.days);
                (days.saturating_mul(MICROSECONDS_A_DAY)).saturating_add(one.nanoseconds / 1000)
            }))
        }
        DataType::Struct(fields) => {
            let (fields, arrays) = each(fields, array.as_struct().columns(), for_polars)?;
            let (nulls, rows) = (array.nulls().cloned(), array.len());
            Arc::new(StructArray::try_new_with_length(
                fields, arrays, nulls, rows,
            )?)
        }
        _ => array.clone(),
    })
}

type Conversion = fn(&Field, &ArrayRef) -> Result<ArrayRef>;

fn converted(batch: &RecordBatch, convert: Conversion) -> Result<RecordBatch> {
    let (fields, arrays) = each(batch.schema().fields(), batch.columns(), convert)?;
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    RecordBatch::try_new_with_options(Schema::new(fields).into(), arrays, &options)
}

/// A field loses its notes, so an extension type, such as a driver's NUMERIC, is what it stores.
fn each(
    fields: &Fields,
    arrays: &[ArrayRef],
    convert: Conversion,
) -> Result<(Fields, Vec<ArrayRef>)> {
    let arrays = (fields.iter().zip(arrays)).map(|(field, array)| convert(field, array));
    let arrays = arrays.collect::<Result<Vec<_>>>()?;
    let fields = (fields.iter().zip(&arrays))
        .map(|(field, array)| Field::new(field.name(), array.data_type().clone(), true));
    Ok((fields.collect(), arrays))
}
