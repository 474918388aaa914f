//! JSON Lines, or one array of objects. A field within an object is a column with a dotted name.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use serde::de::IgnoredAny;

use super::block::{Format, MOST_CELLS, Piece, Text, line_at};
use super::json_values::{MAX_DEPTH, cell, for_entries};
use crate::columns::Cell;

pub struct Json {
    is_array: bool,
    /// Whether every key is reported, and not only those that are wanted read.
    lists_keys: bool,
    width: usize,
    wanted: HashMap<String, Wanted>,
}

#[derive(Default)]
struct Wanted {
    columns: Vec<usize>,
    has_wanted_fields: bool,
}

/// One thread's working memory.
#[derive(Default)]
struct Walk {
    path: String,
    /// The keys that have been reported: without fields, and with.
    listed: [HashSet<String>; 2],
}

impl Json {
    pub fn new(keys: &[String], is_array: bool, lists_keys: bool) -> Self {
        let mut wanted = HashMap::<String, Wanted>::default();
        for (column, key) in keys.iter().enumerate() {
            wanted.entry(key.clone()).or_default().columns.push(column);
            for (dot, _) in key.match_indices('.').take(MAX_DEPTH) {
                wanted
                    .entry(key[..dot].into())
                    .or_default()
                    .has_wanted_fields = true;
            }
        }
        Self {
            is_array,
            lists_keys,
            width: keys.len(),
            wanted,
        }
    }

    fn push(&self, bytes: &[u8], span: Range<usize>, walk: &mut Walk, piece: &mut Piece) {
        let record = String::from_utf8_lossy(&bytes[span.clone()]);
        if record.trim().is_empty() {
            return;
        }
        piece.spans.push(span);
        let (mut values, known) = (vec!["null"; self.width], piece.keys.len());
        let rows = &mut piece.rows;
        if let Err(error) = self.collect(&record, 0, walk, &mut values, &mut piece.keys) {
            for (key, has_fields) in piece.keys.drain(known..) {
                walk.listed[usize::from(has_fields)].remove(&key);
            }
            return rows.push_fault(self.fault(&record, &error).into());
        }
        let Some(cells) = values.into_iter().map(cell).collect::<Option<Vec<Cell>>>() else {
            let fault = format!("it is nested too deeply; the limit is {MAX_DEPTH} levels");
            return rows.push_fault(fault.into());
        };
        for (column, cell) in cells.iter().enumerate() {
            match (&record, cell) {
                (Cow::Owned(_), Cell::Text(text)) if text.contains(char::REPLACEMENT_CHARACTER) => {
                    rows.push_garbled(rows.count, column, cell)
                }
                _ => rows.push(rows.count, column, cell),
            }
        }
        rows.count += 1;
    }

    /// Puts each wanted value of an object in its place among `values`.
    fn collect<'a>(
        &self,
        object: &'a str,
        depth: usize,
        walk: &mut Walk,
        values: &mut [&'a str],
        keys: &mut Vec<(String, bool)>,
    ) -> serde_json::Result<()> {
        let parent = walk.path.len();
        for_entries(object, |key, value| {
            walk.path.push_str(&key);
            let (wanted, has_fields) = (self.wanted.get(&walk.path), value.starts_with('{'));
            for &column in wanted.iter().flat_map(|wanted| &wanted.columns) {
                values[column] = value;
            }
            let listed = &mut walk.listed[usize::from(has_fields)];
            if self.lists_keys && !listed.contains(&walk.path) {
                listed.insert(walk.path.clone());
                keys.push((walk.path.clone(), has_fields));
            }
            let is_needed = self.lists_keys || wanted.is_some_and(|one| one.has_wanted_fields);
            if has_fields && is_needed && depth < MAX_DEPTH {
                walk.path.push('.');
                // Its syntax was checked with the object around it.
                let _ = self.collect(value, depth + 1, walk, values, keys);
            }
            walk.path.truncate(parent);
        })
    }

    fn fault(&self, record: &str, error: &serde_json::Error) -> String {
        let rule = match self.is_array {
            true => "each item of the array must be a JSON object",
            false => "each line must be one JSON object",
        };
        let rest = record.get(error.column().saturating_sub(1)..).unwrap_or("");
        match error.is_data() {
            true => format!("{rule}, not an array or a lone value"),
            false if rest.starts_with("NaN") => format!("{rule} (JSON has no NaN; write null)"),
            false => format!("{rule} ({})", error.to_string().replace(" line 1 ", " ")),
        }
    }

    /// Stops at the closing bracket, or at an item that is cut short or is not JSON.
    fn read_array(&self, text: Text, starts: Range<usize>, piece: &mut Piece) -> usize {
        let (bytes, mut start, mut walk) = (text.bytes, starts.start, Walk::default());
        while start < starts.end && piece.rows.count * self.width.max(8) < MOST_CELLS {
            if bytes[start].is_ascii_whitespace() || b"[,".contains(&bytes[start]) {
                start += 1;
                continue;
            }
            let mut items =
                serde_json::Deserializer::from_slice(&bytes[start..]).into_iter::<IgnoredAny>();
            let Some(Ok(_)) = items.next() else {
                break;
            };
            let end = start + items.byte_offset();
            self.push(bytes, start..end, &mut walk, piece);
            start = end;
        }
        start
    }
}

impl Format for Json {
    fn has_lines(&self) -> bool {
        !self.is_array
    }

    fn read(&self, text: Text, starts: Range<usize>, piece: &mut Piece) -> usize {
        if self.is_array {
            return self.read_array(text, starts, piece);
        }
        let (mut start, mut walk) = (starts.start, Walk::default());
        while start < starts.end {
            let (end, next) = line_at(text.bytes, start);
            self.push(text.bytes, start..end, &mut walk, piece);
            start = next;
        }
        start
    }
}
