//! Cutting text into tokens. Saved models count on these rules, so they may never change.

use std::ops::Range;

use unicode_normalization::char::is_combining_mark;

use crate::error::{Error, Result};

/// The characters that are read of a text, and the most that a token has.
pub const LONGEST_TEXT: usize = 1000;
pub const LONGEST_TOKEN: usize = 64;
pub const LONGEST_GRAM: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Runs of one to four characters, with a space before and after the text.
    Characters,
    /// Words, signs, and the hosts of addresses and links.
    Words,
    /// Only the hosts.
    Hosts,
    Whole,
}

impl std::str::FromStr for Style {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "characters" => Self::Characters,
            "words" => Self::Words,
            "hosts" => Self::Hosts,
            "whole" => Self::Whole,
            _ => return Err(Error::Invalid(format!("'{name}' is not a style of token"))),
        })
    }
}

#[derive(Clone, Copy)]
pub struct Token {
    pub key: u64,
    start: u16,
    end: u16,
}

/// The distinct tokens of one text at a time.
#[derive(Default)]
pub struct Tokens {
    /// In lower case, between two spaces.
    characters: Vec<char>,
    found: Vec<Token>,
    /// A hash set of the tokens, each as its place in `found`. A free slot has `u16::MAX`.
    slots: Vec<u16>,
}

impl Tokens {
    pub fn read(&mut self, text: &str, style: Style) {
        self.characters.clear();
        self.characters.push(' ');
        let head = &text.as_bytes()[..text.len().min(LONGEST_TEXT)];
        if head.is_ascii() {
            let lowered = head.iter().map(u8::to_ascii_lowercase);
            self.characters.extend(lowered.map(char::from));
        } else {
            (self.characters).extend(text.chars().take(LONGEST_TEXT).map(lower));
        }
        self.characters.push(' ');
        self.found.clear();
        let length = self.characters.len();
        match style {
            Style::Characters => self.add_grams(),
            Style::Words => self.add_words(),
            Style::Hosts => {}
            Style::Whole => self.add(1..length - 1),
        }
        if matches!(style, Style::Words | Style::Hosts) && text.contains(['@', '/', '.']) {
            self.add_hosts();
        }
        self.drop_repeats();
    }

    pub fn found(&self) -> &[Token] {
        &self.found
    }

    pub fn spelt(&self, token: Token) -> String {
        let span = usize::from(token.start)..usize::from(token.end);
        self.characters[span].iter().collect()
    }

    fn add(&mut self, span: Range<usize>) {
        let (start, end) = (span.start, span.end.min(span.start + LONGEST_TOKEN));
        if start < end {
            let key = key_of(self.characters[start..end].iter().copied());
            let (start, end) = (start as u16, end as u16);
            self.found.push(Token { key, start, end });
        }
    }

    fn add_grams(&mut self) {
        for (window, start) in self.characters.windows(LONGEST_GRAM).zip(0..) {
            let (mut key, mut end) = (0, start);
            let grams: [Token; LONGEST_GRAM] = std::array::from_fn(|at| {
                (key, end) = (extended(key, window[at]), end + 1);
                Token { key, start, end }
            });
            self.found.extend(grams);
        }
        let length = self.characters.len();
        for start in length.saturating_sub(LONGEST_GRAM - 1)..length {
            (start + 1..=length).for_each(|end| self.add(start..end));
        }
    }

    /// In a script without spaces, each character and each two neighbours stand in for the words.
    fn add_words(&mut self) {
        let mut start = 0;
        while let Some(&first) = self.characters.get(start) {
            let end = self.end_of_run(start, is_in_word).max(start + 1);
            if first != ' ' {
                self.add(start..end);
            }
            if is_unspaced(first) && is_unspaced(self.characters[end]) {
                self.add(start..end + 1);
            }
            start = end;
        }
    }

    /// A host has a dot, and follows the @ of an address, the // of a link, or www and a dot.
    fn add_hosts(&mut self) {
        let mut start = 1;
        while start < self.characters.len() {
            let is_host = match self.characters[..start] {
                [.., before, '@'] => before != ' ',
                [.., ':', '/', '/'] | [.., 'w', 'w', 'w', '.'] => true,
                _ => false,
            };
            if !is_host || self.characters[start..].starts_with(&['w', 'w', 'w', '.']) {
                start += 1;
                continue;
            }
            let end = self.end_of_run(start, |one| is_in_word(one) || matches!(one, '.' | '-'));
            let host = &self.characters[start..end];
            let length = host.iter().rposition(|&one| one != '.').unwrap_or(0);
            if host[..length].contains(&'.') {
                self.add(start..start + length + 1);
            }
            start = end + 1;
        }
    }

    fn end_of_run(&self, start: usize, belongs: impl Fn(char) -> bool) -> usize {
        let run = self.characters[start..].iter();
        start + run.take_while(|&&one| belongs(one)).count()
    }

    fn drop_repeats(&mut self) {
        let size = (8 * self.found.len()).next_power_of_two();
        self.slots.clear();
        self.slots.resize(size, u16::MAX);
        let (found, slots, mut kept) = (&mut self.found[..], &mut self.slots[..], 0);
        for at in 0..found.len() {
            let token = found[at];
            found[kept] = token;
            // A free slot stands for this token. So a repeat, which is unpredictable, takes no branch.
            let place = |held: u16| usize::from(held).min(kept);
            let mut slot = (token.key >> 40) as usize & (size - 1);
            while found[place(slots[slot])].key != token.key {
                slot = (slot + 1) & (size - 1);
            }
            let first = place(slots[slot]);
            slots[slot] = first as u16;
            kept += usize::from(first == kept);
        }
        self.found.truncate(kept);
    }
}

/// A hash, by which tokens are told apart. It is never saved.
pub fn key_of(characters: impl Iterator<Item = char>) -> u64 {
    characters.fold(0, extended)
}

#[inline(always)]
fn extended(key: u64, character: char) -> u64 {
    let product = u128::from(key ^ (u64::from(character) + 1) << 1) * 0x9E37_79B9_7F4A_7C15;
    (product as u64 ^ (product >> 64) as u64) | 1
}

#[inline(always)]
pub fn lower(character: char) -> char {
    match character.is_ascii() {
        true => character.to_ascii_lowercase(),
        false => character.to_lowercase().next().unwrap_or(character),
    }
}

#[inline(always)]
pub fn is_in_word(character: char) -> bool {
    match character.is_ascii() {
        true => character.is_ascii_alphanumeric() || character == '_',
        false => {
            !is_unspaced(character) && (character.is_alphanumeric() || is_combining_mark(character))
        }
    }
}

/// Thai, Lao, Tibetan and Myanmar; Khmer; kana; and Han.
#[inline(always)]
pub fn is_unspaced(character: char) -> bool {
    matches!(
        u32::from(character),
        0xE00..=0x109F | 0x1780..=0x17FF | 0x3040..=0x30FF | 0x3400..=0x9FFF | 0x20000..=0x3FFFF
    )
}
