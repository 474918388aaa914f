//! The words, strings and numbers of a text file, with their places for messages.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt::Display;

use super::refusal::{Refusal, Result};

/// The nodes, states, parents and terms of means in one file. Each takes far more memory than text.
const MOST_DECLARED: usize = 2_000_000;
const MOST_LISTED: usize = 100_000;
/// The bytes that are passed over as comments, and then turn out not to be.
const MOST_REREAD: usize = 1 << 30;

pub struct Dialect {
    pub line_comment: &'static str,
    /// What ends a word, besides spaces, quotation marks and comments.
    pub punctuation: &'static [u8],
    /// Whether a backslash in a string escapes the next character.
    pub has_escapes: bool,
}

/// A word or string, and the byte at which it starts.
#[derive(Clone)]
pub struct Name<'t> {
    pub text: Cow<'t, str>,
    pub at: usize,
}

impl Name<'_> {
    /// Its start, for a message.
    pub fn shown(&self) -> String {
        let start: String = self.text.chars().take(60).collect();
        start.escape_debug().to_string()
    }
}

impl Display for Name<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "'{}'", self.shown())
    }
}

#[derive(Clone)]
pub struct Scanner<'t> {
    text: &'t str,
    at: usize,
    dialect: &'static Dialect,
    declared: usize,
    reread: usize,
    /// Where the last `*/` ends, so that no search for one is in vain.
    comments_end: usize,
    /// The byte that was last placed, and its place. Counting goes on from there.
    placed: Cell<(usize, (usize, usize))>,
}

impl<'t> Scanner<'t> {
    pub fn new(text: &'t str, dialect: &'static Dialect) -> Self {
        Self {
            text,
            at: 0,
            dialect,
            declared: 0,
            reread: 0,
            comments_end: memchr::memmem::rfind(text.as_bytes(), b"*/").map_or(0, |at| at + 2),
            placed: Cell::new((0, (1, 1))),
        }
    }

    /// A second scanner, which starts at an earlier [`Self::position`].
    pub fn rewound(&self, at: usize) -> Self {
        Self {
            at,
            reread: 0,
            ..self.clone()
        }
    }

    /// The line and column of a byte, counted from 1.
    pub fn place(&self, at: usize) -> (usize, usize) {
        let known = Some(self.placed.get()).filter(|&(start, _)| start <= at);
        let (start, (line, column)) = known.unwrap_or((0, (1, 1)));
        let passed = &self.text[start..at];
        let place = match passed.rsplit_once('\n') {
            Some((above, last)) => (
                line + 1 + above.matches('\n').count(),
                1 + last.chars().count(),
            ),
            None => (line, column + passed.chars().count()),
        };
        self.placed.set((at, place));
        place
    }

    pub fn error(&self, at: usize, message: impl Display) -> Refusal {
        Refusal::Malformed(self.located(at, message))
    }

    pub fn too_large(&self, at: usize, message: impl Display) -> Refusal {
        Refusal::TooLarge(self.located(at, message))
    }

    fn located(&self, at: usize, message: impl Display) -> String {
        let (line, column) = self.place(at);
        format!("line {line}, column {column}: {message}")
    }

    /// Counts what the parser keeps until the end of the file.
    pub fn declare(&mut self, count: usize) -> Result<()> {
        self.declared += count;
        if self.declared > MOST_DECLARED {
            let message = format!(
                "the file passes the limit of {MOST_DECLARED} nodes, states, parents and terms"
            );
            return Err(self.too_large(self.at, message));
        }
        Ok(())
    }

    pub fn unexpected(&mut self, wanted: &str) -> Refusal {
        let (at, next) = (self.position(), self.peek());
        if self.text[at..].starts_with("/*") {
            return self.error(at, "this comment is never closed");
        }
        let found = match (next, self.word()) {
            (None, _) => "the end of the file".into(),
            (_, Some(word)) => word.to_string(),
            (Some(sign), None) => format!("'{}'", char::from(sign).escape_debug()),
        };
        self.error(at, format!("expected {wanted}, but found {found}"))
    }

    /// Where the next token starts.
    pub fn position(&mut self) -> usize {
        loop {
            let rest = self.text[self.at..].trim_start();
            self.at = self.text.len() - rest.len();
            let length = if rest.starts_with(self.dialect.line_comment) {
                Some(rest.find('\n').unwrap_or(rest.len()))
            } else {
                // One that is never closed stays, to be refused: it would hide the rest of the file.
                rest.strip_prefix("/*")
                    .filter(|_| self.at + 4 <= self.comments_end)
                    .and_then(|inside| inside.find("*/"))
                    .map(|end| end + 4)
            };
            match length {
                Some(length) => self.at += length,
                None => return self.at,
            }
        }
    }

    pub fn peek(&mut self) -> Option<u8> {
        self.text.as_bytes().get(self.position()).copied()
    }

    /// Moves past an ASCII sign if it comes next.
    pub fn take(&mut self, sign: u8) -> bool {
        let is_next = self.peek() == Some(sign);
        self.at += usize::from(is_next);
        is_next
    }

    pub fn take_word(&mut self, keyword: &str) -> bool {
        let at = self.position();
        let is_next = self.text[at..].starts_with(keyword)
            && self.word().is_some_and(|word| word.text == keyword);
        if !is_next {
            self.at = at;
        }
        is_next
    }

    pub fn expect(&mut self, sign: u8) -> Result<()> {
        if self.take(sign) {
            Ok(())
        } else {
            Err(self.unexpected(&format!("'{}'", char::from(sign))))
        }
    }

    /// A word or a string, which is described as `wanted` if there is none.
    pub fn name(&mut self, wanted: &str) -> Result<Name<'t>> {
        if self.peek() == Some(b'"') {
            return self.string();
        }
        self.word().ok_or_else(|| self.unexpected(wanted))
    }

    /// Names up to the sign `end`, with or without commas between them.
    pub fn names(&mut self, wanted: &str, end: u8) -> Result<Vec<Name<'t>>> {
        let mut names = Vec::new();
        while !self.take(end) {
            if names.len() == MOST_LISTED {
                let message = format!("this list passes the limit of {MOST_LISTED} names");
                return Err(self.too_large(self.at, message));
            }
            names.push(self.name(wanted)?);
            self.take(b',');
        }
        Ok(names)
    }

    /// As [`Self::names`], where `count` are expected. pgmpy writes names bare even if they hold
    /// spaces or brackets, so if the words are not that many, commas alone may part the names.
    pub fn counted_names(&mut self, wanted: &str, end: u8, count: usize) -> Result<Vec<Name<'t>>> {
        let (start, placed) = (self.at, self.placed.get());
        let words = self.names(wanted, end);
        if words.as_ref().is_ok_and(|words| words.len() == count) {
            return words;
        }
        match self.phrases(start, end) {
            Some((phrases, after)) if phrases.len() == count => {
                self.reread += self.at.saturating_sub(after);
                if self.reread > MOST_REREAD {
                    let message = "too many names hold // or /*; put them in quotation marks";
                    return Err(self.too_large(start, message));
                }
                // The words may have been refused further on, and places are only counted forwards.
                self.placed.set(placed);
                self.place(start);
                self.at = after;
                Ok(phrases)
            }
            _ => words,
        }
    }

    /// What lies between the commas outside brackets, up to an `end` in the same line, and the byte
    /// after that. A bracket may close one of the other kind, as in the interval `(0, 5]`.
    fn phrases(&self, mut start: usize, end: u8) -> Option<(Vec<Name<'t>>, usize)> {
        let (mut phrases, mut depth) = (Vec::new(), 0usize);
        for (at, byte) in (start..).zip(self.text[start..].bytes()) {
            match byte {
                _ if phrases.len() == MOST_LISTED => return None,
                _ if depth == 0 && (byte == b',' || byte == end) => {
                    let phrase = self.text[start..at].trim_start();
                    phrases.push(Name {
                        text: Some(phrase.trim_end())
                            .filter(|text| !text.is_empty())?
                            .into(),
                        at: at - phrase.len(),
                    });
                    start = at + 1;
                    if byte == end {
                        return Some((phrases, start));
                    }
                }
                b'(' | b'[' => depth += 1,
                b')' | b']' => depth = depth.checked_sub(1)?,
                b'\n' | b'"' | b';' | b'{' => return None,
                _ => {}
            }
        }
        None
    }

    /// As [`Self::names`], in another dialect.
    pub fn names_in(
        &mut self,
        dialect: &'static Dialect,
        wanted: &str,
        end: u8,
    ) -> Result<Vec<Name<'t>>> {
        let usual = std::mem::replace(&mut self.dialect, dialect);
        let names = self.names(wanted, end);
        self.dialect = usual;
        names
    }

    pub fn has_number(&mut self) -> bool {
        matches!(self.peek(), Some(b'0'..=b'9' | b'.' | b'-' | b'+'))
    }

    pub fn number(&mut self) -> Result<f64> {
        let rest = &self.text[self.position()..];
        let mut previous = b'e';
        let length = rest.bytes().take_while(|&byte| {
            let is_sign = matches!(byte, b'+' | b'-') && matches!(previous, b'e' | b'E');
            previous = byte;
            is_sign || byte.is_ascii_alphanumeric() || byte == b'.'
        });
        let length = length.count();
        let number = rest[..length]
            .parse()
            .map_err(|_| self.unexpected("a number"))?;
        self.at += length;
        Ok(number)
    }

    /// Moves past the next semicolon that is outside strings and comments.
    pub fn skip_statement(&mut self) -> Result<()> {
        while !self.take(b';') {
            match self.peek() {
                None => return Err(self.unexpected("';'")),
                Some(b'/') if self.text[self.at..].starts_with("/*") => {
                    return Err(self.unexpected("';'"));
                }
                Some(b'"') => drop(self.string()?),
                Some(_) if self.word().is_none() => self.at += 1,
                Some(_) => {}
            }
        }
        Ok(())
    }

    /// The same where anything may be written: a web address is no comment, and a quotation mark
    /// opens a string only if another follows in its line. Gives the text before the semicolon.
    pub fn free_text(&mut self) -> Result<&'t str> {
        let start = self.at;
        while let Some(offset) = self.text[self.at..].find([';', '"']) {
            self.at += offset + 1;
            if self.text[..self.at].ends_with(';') {
                return Ok(&self.text[start..self.at - 1]);
            }
            let rest = &self.text[self.at..];
            let end = rest
                .find(['"', '\n'])
                .filter(|&end| rest[end..].starts_with('"'));
            self.at += end.map_or(0, |end| end + 1);
        }
        Err(self.error(start, "this property has no ';' at its end"))
    }

    fn word(&mut self) -> Option<Name<'t>> {
        let at = self.position();
        let rest = &self.text[at..];
        let ends_word = |&(offset, next): &(usize, char)| {
            next.is_whitespace()
                || next == '"'
                || u8::try_from(next).is_ok_and(|byte| self.dialect.punctuation.contains(&byte))
                || [self.dialect.line_comment, "/*"]
                    .iter()
                    .any(|start| rest[offset..].starts_with(start))
        };
        let length = rest
            .char_indices()
            .find(ends_word)
            .map_or(rest.len(), |(offset, _)| offset);
        self.at += length;
        (length > 0).then(|| Name {
            text: rest[..length].into(),
            at,
        })
    }

    fn string(&mut self) -> Result<Name<'t>> {
        let (at, mut text) = (self.at, String::new());
        let mut rest = self.text[at + 1..].chars();
        while let Some(next) = rest.next() {
            match next {
                '"' => {
                    self.at = self.text.len() - rest.as_str().len();
                    return Ok(Name {
                        text: text.into(),
                        at,
                    });
                }
                '\\' if self.dialect.has_escapes => {
                    text.extend(rest.next().map(|escaped| match escaped {
                        'n' => '\n',
                        't' => '\t',
                        other => other,
                    }))
                }
                other => text.push(other),
            }
        }
        Err(self.error(at, "this quotation mark is never closed"))
    }
}
