//! A block of a text file, read by several threads at once.
//!
//! Each thread takes some lines, and supposes that a record starts on the first. Where a quoted
//! cell runs across that line end, the record before shows it, and those lines are read from there.

use std::ops::Range;

use memchr::{memchr_iter, memchr2, memrchr2};

use super::{Readers, Rows, Sheet};
use crate::error::Result;
use crate::parallel::Workers;

const PIECE_BYTES: usize = 1 << 19;
/// A short line still becomes a row of every column, so lines are limited as well as bytes.
const PIECE_CELLS: usize = 1 << 19;
pub const MOST_CELLS: usize = 1 << 23;

/// What comes after a block.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    More,
    /// More, but the block is as long as a record may be.
    Limit,
    End,
}

#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub bytes: &'a [u8],
    pub ending: Ending,
}

/// What a format makes of some records.
pub struct Piece<'r> {
    pub rows: Rows<'r>,
    /// Where each row is written.
    pub spans: Vec<Range<usize>>,
    /// Columns that were not known, each with whether it has columns within it.
    pub keys: Vec<(String, bool)>,
}

pub trait Format: Sync {
    /// Whether records end where lines do.
    fn has_lines(&self) -> bool;

    /// Reads the whole records that start within `starts`, and tells where the next one does.
    fn read(&self, text: Text, starts: Range<usize>, piece: &mut Piece) -> usize;
}

pub struct Block {
    pub sheet: Sheet,
    spans: Vec<Vec<Range<usize>>>,
    pub keys: Vec<(String, bool)>,
    /// The bytes that were read, and the line ends among them. The rest begins the next block.
    pub bytes: usize,
    pub lines: usize,
}

impl Block {
    pub fn read(
        format: &impl Format,
        text: Text,
        readers: &Readers,
        workers: &Workers,
    ) -> Result<Self> {
        let text = if format.has_lines() {
            text.whole_lines()
        } else {
            text
        };
        let cuts = match format.has_lines() {
            true => cut(text.bytes, readers.kinds.len()),
            false => vec![(0..text.bytes.len(), 0)],
        };
        let read = |(starts, lines): (Range<usize>, usize)| {
            let (rows, spans) = (Rows::new(readers, lines), Vec::with_capacity(lines));
            let mut piece = Piece {
                rows,
                spans,
                keys: Vec::new(),
            };
            let end = format.read(text, starts.clone(), &mut piece);
            let lines = match format.has_lines() && end == starts.end {
                true => lines,
                false => line_ends(&text.bytes[starts.start..end]),
            };
            Self::of(piece, end, lines)
        };
        let pieces = workers.map(cuts.iter().cloned(), |cut| Ok(read(cut)))?;

        let mut block = read((0..0, 0));
        for ((starts, _), piece) in cuts.into_iter().zip(pieces) {
            if block.bytes == starts.start {
                block.append(piece);
            } else if starts.contains(&block.bytes) {
                workers.heed_interrupt()?;
                let rest = block.bytes..starts.end;
                block.append(read((rest.clone(), line_ends(&text.bytes[rest]))));
            }
        }
        Ok(block)
    }

    fn of(piece: Piece, bytes: usize, lines: usize) -> Self {
        let (sheet, spans) = (piece.rows.finish(), vec![piece.spans]);
        Self {
            sheet,
            spans,
            keys: piece.keys,
            bytes,
            lines,
        }
    }

    fn append(&mut self, later: Self) {
        self.sheet.append(later.sheet);
        self.spans.extend(later.spans);
        self.keys.extend(later.keys);
        (self.bytes, self.lines) = (later.bytes, self.lines + later.lines);
    }

    /// Where each row is written, in order.
    pub fn spans(&self) -> impl Iterator<Item = &Range<usize>> {
        self.spans.iter().flatten()
    }
}

impl Text<'_> {
    /// Without a last line that may go on. A last CR may be the first half of a line end.
    fn whole_lines(self) -> Self {
        if self.ending == Ending::End {
            return self;
        }
        let sure = self.bytes.strip_suffix(b"\r").unwrap_or(self.bytes);
        let bytes = &sure[..memrchr2(b'\n', b'\r', sure).map_or(0, |end| end + 1)];
        Self { bytes, ..self }
    }
}

/// Runs of whole lines, each with the number of its line ends.
fn cut(bytes: &[u8], width: usize) -> Vec<(Range<usize>, usize)> {
    let (mut cuts, mut start, mut cells, mut size) = (Vec::new(), 0, 0, PIECE_BYTES);
    while start < bytes.len() && cells < MOST_CELLS {
        let end = line_at(bytes, bytes.len().min(start + size)).1;
        let lines = line_ends(&bytes[start..end]);
        if lines * width > PIECE_CELLS && size > 1 {
            size /= 2;
        } else {
            cuts.push((start..end, lines));
            (start, cells) = (end, cells + lines * width.max(8));
        }
    }
    cuts
}

/// Where the line that holds `at` ends, and where the next begins.
#[inline]
pub fn line_at(bytes: &[u8], at: usize) -> (usize, usize) {
    let end = memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |offset| at + offset);
    (end, after_line_end(bytes, end))
}

#[inline]
pub fn after_line_end(bytes: &[u8], end: usize) -> usize {
    match bytes[end..] {
        [] => end,
        [b'\r', b'\n', ..] => end + 2,
        _ => end + 1,
    }
}

/// LF, CR LF and a lone CR each count once.
pub fn line_ends(bytes: &[u8]) -> usize {
    let is_lone = |&at: &usize| bytes.get(at + 1) != Some(&b'\n');
    memchr_iter(b'\n', bytes).count() + memchr_iter(b'\r', bytes).filter(is_lone).count()
}
