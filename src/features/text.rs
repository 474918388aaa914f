//! A text's score: the sum of its tokens' weights, over the square root of their number.

use std::cell::RefCell;
use std::hint::select_unpredictable;
use std::sync::Arc;

use super::tokens::{Token, Tokens};
use super::{Account, Feature, Vocabulary};
use crate::columns::Value;
use crate::error::{Result, ensure};
use crate::simd::prefetch;

/// The most tokens that a reason names.
const NAMED: usize = 3;
/// So many weights are asked for before the first is read, since few are in the cache.
const FETCHED: usize = 32;

thread_local!(static TOKENS: RefCell<Tokens> = RefCell::default());

pub struct Text {
    vocabulary: Arc<Vocabulary>,
    /// With its token's key, in the slots of the vocabulary.
    weights: Vec<(u64, f64)>,
}

impl Text {
    pub fn new(vocabulary: Arc<Vocabulary>, weights: Vec<f64>) -> Result<Self> {
        ensure!(
            weights.len() == vocabulary.size() && weights.iter().all(|one| one.is_finite()),
            "each token needs a finite weight"
        );
        let weights = vocabulary.positions.beside_keys(&weights);
        Ok(Self {
            vocabulary,
            weights,
        })
    }

    /// The tokens that weigh most on one side, none of them a part of another.
    pub fn strongest(&self, text: &str, is_accusing: bool) -> Vec<String> {
        TOKENS.with_borrow_mut(|tokens| {
            tokens.read(text, self.vocabulary.style);
            let sign = if is_accusing { 1.0 } else { -1.0 };
            let weighed = tokens.found().iter().filter_map(|&token| {
                let weight =
                    sign * self.weight_in(self.vocabulary.positions.slot_of(token.key), token);
                (weight > 0.0).then_some((weight, token))
            });
            let mut weighed: Vec<_> = weighed.collect();
            weighed.sort_by(|first, second| second.0.total_cmp(&first.0));
            let mut named = Vec::<String>::with_capacity(NAMED);
            for (_, token) in weighed {
                let spelt = tokens.spelt(token);
                let token = spelt.trim_matches(' ');
                let is_like = |other: &String| other.contains(token) || token.contains(&**other);
                if !token.is_empty() && !named.iter().any(is_like) {
                    named.push(token.into());
                }
                if named.len() == NAMED {
                    break;
                }
            }
            named
        })
    }

    pub fn has_tokens(&self) -> bool {
        self.vocabulary.size() > 0
    }

    fn score(&self, text: &str) -> f64 {
        TOKENS.with_borrow_mut(|tokens| {
            tokens.read(text, self.vocabulary.style);
            let found = tokens.found();
            let mut sum = 0.0;
            for tokens in found.chunks(FETCHED) {
                let mut slots = [0; FETCHED];
                for (slot, token) in slots.iter_mut().zip(tokens) {
                    *slot = self.vocabulary.positions.slot_of(token.key);
                    prefetch(self.weights.as_ptr().wrapping_add(*slot).cast());
                }
                for (&slot, &token) in slots.iter().zip(tokens) {
                    sum += self.weight_in(slot, token);
                }
            }
            sum / (found.len().max(1) as f64).sqrt()
        })
    }

    /// 0 for an unknown token.
    #[inline(always)]
    fn weight_in(&self, slot: usize, token: Token) -> f64 {
        let (key, weight) = self.weights[slot];
        f64::from_bits(select_unpredictable(key == token.key, weight.to_bits(), 0))
    }
}

impl Feature for Text {
    fn value<'a>(&'a self, account: &'a dyn Account) -> Result<Value<'a>> {
        let score = account.text(0).map(|text| self.score(text));
        Ok(score.map_or(Value::Blank, Value::Number))
    }

    fn is_text(&self) -> bool {
        false
    }

    fn inputs(&self) -> usize {
        1
    }
}
