//! A CSV file, after a byte of settings. Its records are those of a plain parser, wherever a block
//! ends, and its values are those of `Kind::read`.

#![no_main]

use bayesift::columns::{Cell, Value};
use bayesift::parallel::Workers;
use bayesift::tables::{Block, Csv, Dialect, Ending, Readers, Splitter, Text};
use bayesift_fuzz::{kinds, notations};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&settings, bytes)) = input.split_first() else {
        return;
    };
    let choice = |shift: u8| usize::from(settings >> shift & 3);
    let dialect = Dialect {
        separator: b",;\t|"[choice(0)],
        is_padded: settings >= 128,
    };
    let readers = Readers {
        kinds: kinds(),
        notation: notations()[choice(2)],
    };
    let width = 1 + choice(4);
    let csv = Csv {
        dialect,
        width,
        positions: vec![width - 1; readers.kinds.len()],
    };
    let read = |bytes, ending| {
        Block::read(&csv, Text { bytes, ending }, &readers, &Workers::new(1)).unwrap()
    };
    let block = read(bytes, Ending::End);
    assert_eq!(
        (block.bytes, block.spans().count()),
        (bytes.len(), block.sheet.rows)
    );

    let head = read(&bytes[..bytes.len() / 2], Ending::More);
    let tail = read(&bytes[head.bytes..], Ending::End);
    let moved = tail
        .spans()
        .map(|span| head.bytes + span.start..head.bytes + span.end);
    assert!(
        head.spans()
            .cloned()
            .chain(moved)
            .eq(block.spans().cloned())
    );
    assert_eq!(head.lines + tail.lines, block.lines);

    let (mut splitter, mut cells) = (Splitter::new(dialect), Vec::new());
    for span in block.spans() {
        let text = Text {
            bytes: &bytes[..span.end],
            ending: Ending::End,
        };
        let expected = plain_fields(&bytes[span.clone()], dialect).unwrap_or_default();
        splitter.clear();
        let record = splitter.split(text, span.start).unwrap();
        let content = splitter.content(text, &record);
        let fields: Vec<_> = splitter
            .fields
            .iter()
            .map(|at| &content[at.clone()])
            .collect();
        assert_eq!(fields, expected);
        cells.push(match expected.last() {
            Some(last) if expected.len() == width => Some(Cell::Text(
                String::from_utf8_lossy(last).into_owned().into(),
            )),
            _ => None,
        });
    }
    for (column, kind) in readers.kinds.iter().enumerate() {
        let mut expected = kind.values(0);
        for cell in &cells {
            let value = cell
                .as_ref()
                .and_then(|cell| kind.read(cell, readers.notation).ok());
            expected.push(
                value
                    .filter(|value| *value != Value::Text("".into()))
                    .unwrap_or(Value::Blank),
            );
        }
        let (expected, mut row) = (expected.finish(), 0);
        for found in block.sheet.batches.iter().map(|batch| &batch[column]) {
            assert_eq!(found, &expected.slice(row, found.len()), "{kind:?}");
            row += found.len();
        }
    }
});

/// One record, a byte at a time. `None` if a quotation mark is out of place.
fn plain_fields(mut record: &[u8], dialect: Dialect) -> Option<Vec<Vec<u8>>> {
    while let Some(rest) = record.strip_prefix("\u{feff}".as_bytes()) {
        record = rest;
    }
    let (mut bytes, mut fields) = (record.iter().copied().peekable(), Vec::new());
    loop {
        let mut field = Vec::new();
        field.extend(std::iter::from_fn(|| bytes.next_if_eq(&b' ')));
        if bytes.next_if_eq(&b'"').is_some() {
            field.clear();
            while let Some(byte) = match bytes.next()? {
                b'"' => bytes.next_if_eq(&b'"'),
                byte => Some(byte),
            } {
                field.push(byte);
            }
            while bytes.next_if_eq(&b' ').is_some() {}
        } else {
            field.extend(std::iter::from_fn(|| {
                bytes.next_if(|&byte| byte != dialect.separator)
            }));
        }
        let padding = field
            .iter()
            .take_while(|&&byte| dialect.is_padded && byte == b' ');
        fields.push(field[padding.count()..].to_vec());
        match bytes.next() {
            None => return Some(fields),
            Some(byte) if byte == dialect.separator => {}
            Some(_) => return None,
        }
    }
}
