//! The sets of parents that one node may choose from.

use foldhash::HashSet;

pub struct Candidate {
    pub gain: f64,
    /// Ascending.
    pub parents: Vec<usize>,
    /// Bit `parent % 64` for each parent, which rules out most subsets at a glance.
    signature: u64,
}

impl Candidate {
    fn is_within(&self, other: &Self) -> bool {
        self.signature & !other.signature == 0
            && (self.parents.iter()).all(|parent| other.parents.contains(parent))
    }
}

#[derive(Default)]
pub struct Candidates {
    /// Best first. None scores less than a subset of itself, which any order would allow too.
    pub list: Vec<Candidate>,
    /// Every set that has been scored.
    pub tried: HashSet<Vec<usize>>,
    /// The parents in all of those.
    pub effort: usize,
    /// The sets that have been tried with each further parent on the shortlist.
    pub extended: HashSet<Vec<usize>>,
    pub shortlist: Vec<usize>,
}

impl Candidates {
    /// A set must beat each of its subsets by more than `margin` to stay.
    pub fn add(&mut self, scored: Vec<(f64, Vec<usize>)>, margin: f64) {
        let old = std::mem::take(&mut self.list).into_iter();
        let new = scored.into_iter().map(|(gain, parents)| Candidate {
            gain: gain - margin * parents.len() as f64,
            signature: parents.iter().fold(0, |bits, node| bits | 1 << (node % 64)),
            parents,
        });
        let mut all: Vec<(Candidate, bool)> = old.map(|one| (one, false)).collect();
        all.extend(new.map(|one| (one, true)));
        all.sort_by(|(a, _), (b, _)| b.gain.total_cmp(&a.gain));
        // An old set has already been compared with the other old ones.
        let mut newcomers: Vec<usize> = Vec::new();
        for (candidate, is_new) in all {
            let beats = |better: &Candidate| better.is_within(&candidate);
            let is_beaten = match is_new {
                true => self.list.iter().rev().any(beats),
                false => newcomers.iter().any(|&at| beats(&self.list[at])),
            };
            if !is_beaten {
                newcomers.extend(is_new.then_some(self.list.len()));
                self.list.push(candidate);
            }
        }
    }

    /// The index of the best one from `first` onwards whose parents are all allowed.
    pub fn best(&self, first: usize, is_allowed: impl Fn(usize) -> bool) -> Option<usize> {
        let fits = |&at: &usize| self.list[at].parents.iter().all(|&node| is_allowed(node));
        (first..self.list.len()).find(fits)
    }
}
