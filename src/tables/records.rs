//! CSV records as fields. `csv_core` undoes the quoting; it forgives a stray mark, which we do not.

use std::ops::Range;

use csv_core::{Reader, ReaderBuilder};
use memchr::{memchr_iter, memchr3, memrchr2};

use super::block::{Ending, Text, after_line_end, line_at};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Copy)]
pub struct Dialect {
    pub separator: u8,
    /// Whether the file has a space after each separator, which is then no part of a cell.
    pub is_padded: bool,
}

#[derive(Clone, Copy)]
pub struct Record {
    /// Where it ends, and where the next one starts.
    pub end: usize,
    pub next: usize,
    /// How many it has. It has none if a quotation mark is out of place.
    pub fields: usize,
    is_quoted: bool,
}

/// It keeps the fields of the records that it has split, until it is cleared.
pub struct Splitter {
    dialect: Dialect,
    reader: Reader,
    /// Each one's place in the text or, if its record has quotation marks, in `unquoted`.
    pub fields: Vec<Range<usize>>,
    unquoted: Vec<u8>,
    /// How much of `unquoted` is in use.
    length: usize,
    /// A quote that is left open before here would run into a fault that has been found already.
    last_fault: usize,
}

/// Why a record with quotation marks was not split.
enum Stop {
    Open,
    /// At the end of the field.
    Misplaced(usize),
}

impl Splitter {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            reader: ReaderBuilder::new().delimiter(dialect.separator).build(),
            fields: Vec::new(),
            unquoted: Vec::new(),
            length: 0,
            last_fault: 0,
        }
    }

    pub fn clear(&mut self) {
        self.fields.clear();
        self.length = 0;
    }

    /// What the places of this record's fields refer to.
    #[inline(always)]
    pub fn content<'a>(&'a self, text: Text<'a>, record: &Record) -> &'a [u8] {
        if record.is_quoted {
            &self.unquoted
        } else {
            text.bytes
        }
    }

    /// The record at `start`, unless it goes on after the text. A faulty one is its first line.
    #[inline(always)]
    pub fn split(&mut self, text: Text, start: usize) -> Option<Record> {
        let (bytes, first) = (text.bytes, self.fields.len());
        let mut end =
            memchr3(b'\n', b'\r', b'"', &bytes[start..]).map_or(bytes.len(), |at| start + at);
        let is_quoted = bytes.get(end) == Some(&b'"');
        match is_quoted {
            true => end = self.split_quoted(text, start)?,
            false => self.split_plain(bytes, after_byte_order_marks(bytes, start)..end),
        }
        if self.dialect.is_padded {
            let content = if is_quoted { &self.unquoted } else { bytes };
            for field in &mut self.fields[first..] {
                field.start += spaces(content[field.clone()].iter());
            }
        }
        let (next, fields) = (after_line_end(bytes, end), self.fields.len() - first);
        Some(Record {
            end,
            next,
            fields,
            is_quoted,
        })
    }

    /// A line with no quotation mark needs no parser, only the places of its separators.
    #[inline(always)]
    fn split_plain(&mut self, bytes: &[u8], line: Range<usize>) {
        let mut start = line.start;
        for first in line.clone().step_by(64) {
            let mut found = places_of(self.dialect.separator, &bytes[first..]);
            found &= u64::MAX >> 64usize.saturating_sub(line.end - first);
            self.fields.extend((0..found.count_ones()).map(|_| {
                let end = first + found.trailing_zeros() as usize;
                found &= found - 1;
                std::mem::replace(&mut start, end + 1)..end
            }));
        }
        self.fields.push(start..line.end);
    }

    /// Gives the record's end.
    fn split_quoted(&mut self, text: Text, start: usize) -> Option<usize> {
        let is_alone = start < self.last_fault;
        let bytes = if is_alone {
            &text.bytes[..line_at(text.bytes, start).0]
        } else {
            text.bytes
        };
        let may_go_on = text.ending == Ending::More || (text.ending == Ending::Limit && start > 0);
        let first = self.fields.len();
        let outcome = self.unquote(bytes, after_byte_order_marks(bytes, start));
        if outcome.is_err() {
            self.fields.truncate(first);
        }
        let reach = match outcome {
            Ok(end) => return Some(end),
            Err(Stop::Open) if may_go_on && !is_alone => return None,
            Err(Stop::Open) => bytes.len(),
            Err(Stop::Misplaced(end)) => memrchr2(b'\n', b'\r', &bytes[..end]).unwrap_or(0),
        };
        self.last_fault = self.last_fault.max(reach);
        Some(line_at(text.bytes, start).0)
    }

    fn unquote(&mut self, bytes: &[u8], mut at: usize) -> Result<usize, Stop> {
        self.reader.reset();
        loop {
            let padding = spaces(bytes[at..].iter());
            let is_quoted = bytes.get(at + padding) == Some(&b'"');
            let (start, first) = (if is_quoted { at + padding } else { at }, self.length);
            let end = self.read_field(bytes, start);
            let (raw, field) = (
                &bytes[start..end.unwrap_or(bytes.len())],
                &self.unquoted[first..self.length],
            );
            if is_quoted {
                let padding = spaces(raw.iter().rev());
                let is_closed = raw[..raw.len() - padding].ends_with(b"\"");
                if !is_closed || raw.len() != field.len() + memchr_iter(b'"', field).count() + 2 {
                    return Err(end.map_or(Stop::Open, Stop::Misplaced));
                }
                self.length -= padding;
            }
            self.fields.push(first..self.length);
            match end {
                Some(end) if bytes[end] == self.dialect.separator => at = end + 1,
                _ => return Ok(end.unwrap_or(bytes.len())),
            }
        }
    }

    /// Adds a field to `unquoted`, and finds the byte that ends it.
    fn read_field(&mut self, bytes: &[u8], mut at: usize) -> Option<usize> {
        while at < bytes.len() {
            // With room for one end, the reader stops after a field, and copies it the quick way.
            let room = &mut self.unquoted[self.length..];
            let (_, read, written, ended) = self.reader.read_record(&bytes[at..], room, &mut [0]);
            (at, self.length) = (at + read, self.length + written);
            if ended == 1 {
                return Some(at - 1);
            }
            if self.length == self.unquoted.len() {
                self.unquoted.resize(2 * self.length + 256, 0);
            }
        }
        None
    }
}

/// Files that were joined have one within. `csv_core` would skip it unseen, and so open a quote
/// that was never checked.
#[inline(always)]
fn after_byte_order_marks(bytes: &[u8], mut start: usize) -> usize {
    while bytes[start..].starts_with(BYTE_ORDER_MARK) {
        start += BYTE_ORDER_MARK.len();
    }
    start
}

fn spaces<'a>(bytes: impl Iterator<Item = &'a u8>) -> usize {
    bytes.take_while(|&&byte| byte == b' ').count()
}

/// A bit for each of the first 64 bytes that equals `byte`.
#[inline(always)]
fn places_of(byte: u8, bytes: &[u8]) -> u64 {
    let Some(window) = bytes.first_chunk::<64>() else {
        return (bytes.iter().rev()).fold(0, |found, &one| found << 1 | u64::from(one == byte));
    };
    let matches = window.map(|one| u8::from(one == byte));
    // The product gathers the lowest bit of each of a word's bytes into its highest byte.
    let gathered =
        |word: &[u8; 8]| u64::from_le_bytes(*word).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    (matches.as_chunks().0.iter().rev()).fold(0, |found, word| found << 8 | gathered(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first record's fields, and the text after it.
    fn split(text: &str) -> (Vec<String>, &str) {
        let mut splitter = Splitter::new(Dialect {
            separator: b',',
            is_padded: false,
        });
        let whole = Text {
            bytes: text.as_bytes(),
            ending: Ending::End,
        };
        let record = splitter.split(whole, 0).unwrap();
        let content = splitter.content(whole, &record);
        let field = |at: &Range<usize>| String::from_utf8_lossy(&content[at.clone()]).into();
        (
            splitter.fields.iter().map(field).collect(),
            &text[record.next..],
        )
    }

    #[test]
    fn a_byte_order_mark_changes_nothing_in_the_record_after_it() {
        for (line, fields) in [
            ("x,y", &["x", "y"][..]),
            ("x,\"y\"", &["x", "y"]),
            ("\"x,y\" ,z", &["x,y", "z"]),
            ("\"x\"y", &[]),
            ("\"open", &[]),
        ] {
            for marks in 0..3 {
                let text = format!("{}{line}\nnext\n", "\u{feff}".repeat(marks));
                let (found, rest) = split(&text);
                assert_eq!(found, fields, "{text:?}");
                assert_eq!(rest, "next\n");
            }
        }
    }
}
