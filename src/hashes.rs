//! A hash for each row of a table.

use std::hash::BuildHasher;
use std::hint::select_unpredictable;

use arrow_array::builder::make_view;
use arrow_array::{Array, StringViewArray};
use foldhash::quality::FixedState;

use crate::columns::kinds::{UNREAD, short_counts};
use crate::columns::{Cell, Chunk, Short, TILE, Table};
use crate::error::Result;
use crate::parallel::Workers;
use crate::simd::{ROUNDER, vectorised};

/// The bits of a blank or empty cell.
const BLANK: u64 = f64::NAN.to_bits();
/// For a text that no shortcut takes.
const UNKNOWN: u64 = u64::MAX;

#[derive(Clone, Copy)]
pub enum Hashing {
    /// Of cells as they are stored. A number hashes alike whatever its type, and so does its text.
    Cells,
    /// Of values that have been read. Saved models hold these hashes, so they may never change.
    Values,
    /// Of ids, with all 64 bits. Saved models hold these too.
    Names,
}

/// Mixes every cell of each row into its entry of `hashes`.
pub fn hash_rows(
    table: &Table,
    hashing: Hashing,
    hashes: &mut [u64],
    workers: &Workers,
) -> Result<()> {
    let jobs = table.blocks().zip(hashes.chunks_mut(table.block_rows()));
    workers.for_each(jobs, |(rows, hashes)| {
        for column in table.columns() {
            let (mut first, mut hashes) = (rows.start, &mut *hashes);
            for chunk in column.chunks() {
                let count = chunk.rows().saturating_sub(first).min(hashes.len());
                let part = hashes.split_off_mut(..count).unwrap_or_default();
                match (hashing, chunk) {
                    _ if part.is_empty() => {}
                    (Hashing::Cells, Chunk::TextViews(texts)) => mix_in_texts(texts, first, part),
                    (Hashing::Cells, _) => mix_in(chunk, first, part, of_cell),
                    (Hashing::Values, Chunk::Numbers(..)) => mix_in_numbers(chunk, first, part),
                    (Hashing::Values, _) => mix_in(chunk, first, part, of_value),
                    (Hashing::Names, Chunk::TextViews(texts)) if texts.null_count() == 0 => {
                        for (row, hash) in (first..).zip(part) {
                            let name = Cell::Text(texts.value(row).into());
                            *hash = mixed(hash.wrapping_add(of_name(&name)));
                        }
                    }
                    (Hashing::Names, _) => mix_in(chunk, first, part, of_name),
                }
                first = first.saturating_sub(chunk.rows());
            }
        }
        Ok(())
    })
}

/// That of a row with only this name.
pub fn hash_name(name: &str) -> u64 {
    mixed(of_name(&Cell::Text(name.into())))
}

#[inline(always)]
fn mix_in(chunk: &Chunk, first: usize, hashes: &mut [u64], bits: impl Fn(&Cell) -> u64) {
    for (row, hash) in (first..).zip(hashes) {
        *hash = mixed(hash.wrapping_add(bits(&chunk.cell(row))));
    }
}

/// As [`mix_in`] with [`of_cell`], but short counts, words and dates need no parse.
fn mix_in_texts(texts: &StringViewArray, first: usize, hashes: &mut [u64]) {
    let (mut counts, mut bits) = ([0.0; TILE], [0; TILE]);
    for (first, hashes) in (first..).step_by(TILE).zip(hashes.chunks_mut(TILE)) {
        let shorts = Short::of_rows(texts, first..first + hashes.len());
        short_counts(&shorts, f64::NAN, &mut counts);
        vectorised(
            #[inline(always)]
            || {
                for ((bits, &count), short) in bits.iter_mut().zip(&counts).zip(&shorts) {
                    *bits = of_short(*short, count);
                }
            },
        );
        for (row, bits) in (first..).zip(&mut bits[..hashes.len()]) {
            if *bits == UNKNOWN {
                *bits = of_cell(&Cell::Text(texts.value(row).into()));
            }
        }
        mix_all(hashes, &bits, |bits| bits);
    }
}

/// `count` is what [`short_counts`] made of the text.
#[inline(always)]
fn of_short(text: Short, count: f64) -> u64 {
    let (first, fifth) = (text.head() as u8, (text.head() >> 32) as u8);
    let is_padded = (first == b'0') & ((text.head() >> 8) as u8).is_ascii_digit();
    let is_word = (first > b'9') | (fifth == b'-') & ((text.head() >> 24) as u8).is_ascii_digit();
    let whole = (count + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits());
    let bits = select_unpredictable(count == UNREAD, UNKNOWN, whole);
    let bits = select_unpredictable(is_padded | is_word, of_view(text.view()), bits);
    let bits = select_unpredictable(text.length() == 0, BLANK, bits);
    select_unpredictable(text.length() > Short::MOST_BYTES as u64, UNKNOWN, bits)
}

#[inline(always)]
fn mix_all<T: Copy>(hashes: &mut [u64], cells: &[T], bits: impl Fn(T) -> u64) {
    vectorised(
        #[inline(always)]
        || {
            for (hash, &cell) in hashes.iter_mut().zip(cells) {
                *hash = mixed(hash.wrapping_add(bits(cell)));
            }
        },
    );
}

/// As [`mix_in`] with [`of_value`], a tile of numbers at a time.
fn mix_in_numbers(chunk: &Chunk, first: usize, hashes: &mut [u64]) {
    let mut numbers = [0.0; TILE];
    for (first, hashes) in (first..).step_by(TILE).zip(hashes.chunks_mut(TILE)) {
        let numbers = &mut numbers[..hashes.len()];
        chunk
            .read_numbers(first, numbers)
            .expect("they are numbers");
        mix_all(hashes, numbers, of_number);
    }
}

/// One step of SplitMix64.
#[inline(always)]
fn mixed(bits: u64) -> u64 {
    crate::random::mixed(bits.wrapping_add(crate::random::STEP))
}

#[inline]
fn of_cell(cell: &Cell) -> u64 {
    match cell {
        Cell::Missing => BLANK,
        Cell::Flag(flag) => of_text(if *flag { "true" } else { "false" }),
        Cell::Whole(whole) => *whole as u64,
        Cell::Real(real) => real.to_bits(),
        Cell::Text(text) if text.is_empty() => BLANK,
        Cell::Text(text) => as_number(text).unwrap_or_else(|| of_text(text)),
    }
}

#[inline(always)]
fn of_text(text: &str) -> u64 {
    match text.len() {
        ..=Short::MOST_BYTES => of_view(make_view(text.as_bytes(), 0, 0)),
        _ => FixedState::default().hash_one(text.as_bytes()),
    }
}

#[inline(always)]
fn of_view(view: u128) -> u64 {
    mixed(view as u64).wrapping_add((view >> 64) as u64)
}

/// Only for a number's usual spelling: 007 and 7, or 1.10 and 1.1, may be different names.
#[inline(always)]
fn as_number(text: &str) -> Option<u64> {
    let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
    if !digits.first()?.is_ascii_digit() || matches!(digits, [b'0', b'0'..=b'9', ..]) {
        return None;
    }
    text.parse::<i64>()
        .map_or_else(|_| as_long_or_real(text), |whole| Some(whole as u64))
}

fn as_long_or_real(text: &str) -> Option<u64> {
    if text.ends_with('0') && text.contains('.') && !text.ends_with(".0") && !text.contains('e') {
        return None;
    }
    let number = (text.parse().map(Cell::Whole)).or_else(|_| text.parse().map(Cell::from_float));
    number.ok().map(|number| of_cell(&number))
}

#[inline(always)]
fn of_value(cell: &Cell) -> u64 {
    of_number(match cell {
        Cell::Text(text) => crc32fast::hash(text.as_bytes()).into(),
        _ => cell.number().unwrap_or_default(),
    })
}

/// FNV-1a.
#[inline(always)]
fn of_name(cell: &Cell) -> u64 {
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3);
    match cell {
        Cell::Text(text) => text.bytes().fold(0xCBF2_9CE4_8422_2325, step),
        _ => BLANK,
    }
}

/// float32 precision forgives a number that was rounded on its way through a file.
#[inline(always)]
fn of_number(number: f64) -> u64 {
    let number = if number.is_nan() {
        std::f64::consts::PI
    } else {
        number + 0.0
    };
    (number as f32).to_bits().into()
}
