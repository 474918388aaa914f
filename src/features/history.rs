//! The recent arrivals of each group, for counting as accounts sign up one by one.

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashMap;

use crate::error::{Result, ensure};

/// The present is the median time of so many latest additions, so a wrong clock loses nothing.
pub const WITNESSES: usize = 31;
/// An account that is reported up to an hour late still gets its full counts.
const GRACE: i64 = 3_600_000_000;

/// Ids and keys are hashes, with 0 for a blank. Times are in microseconds.
pub struct Arrival<'a> {
    pub id: u64,
    pub time: Option<i64>,
    pub keys: &'a [u64],
}

/// The time, and then the order of adding.
type Place = (i64, u64);

pub struct History {
    /// For each sort of key, its windows, and each group's times in order.
    windows: Vec<Vec<i64>>,
    groups: Vec<HashMap<u64, VecDeque<i64>>>,
    /// Each account's id and keys.
    arrivals: BTreeMap<Place, (u64, Box<[u64]>)>,
    places: HashMap<u64, Place>,
    added: u64,
    latest: VecDeque<i64>,
    last_forgotten: i64,
}

impl History {
    pub fn new(windows: Vec<Vec<i64>>) -> Self {
        Self {
            groups: vec![HashMap::default(); windows.len()],
            windows,
            arrivals: BTreeMap::new(),
            places: HashMap::default(),
            added: 0,
            latest: VecDeque::new(),
            last_forgotten: i64::MIN,
        }
    }

    pub fn size(&self) -> usize {
        self.arrivals.len()
    }

    /// For how long an arrival is kept.
    pub fn span(&self) -> i64 {
        GRACE.saturating_add(self.longest())
    }

    /// It takes the place of any earlier one with its id.
    pub fn add(&mut self, arrival: &Arrival) -> Result<()> {
        self.check(arrival)?;
        let earlier = self.places.get(&arrival.id).copied();
        if let Some(place) = earlier {
            self.remove(place);
        }
        let Some(time) = arrival.time else {
            return Ok(());
        };
        self.added += 1;
        let (place, keys) = ((time, self.added), arrival.keys);
        self.arrivals.insert(place, (arrival.id, keys.into()));
        self.places
            .extend((arrival.id != 0).then_some((arrival.id, place)));
        for (groups, &key) in self.groups.iter_mut().zip(keys).filter(|one| *one.1 != 0) {
            let times = groups.entry(key).or_default();
            times.insert(times.partition_point(|&one| one <= time), time);
        }
        // A retry is no further witness.
        if earlier.is_none() {
            self.forget(time);
        }
        Ok(())
    }

    /// By key and then by window: the others with its key and with `time - window <= t < time`.
    pub fn counts(&self, arrival: &Arrival) -> Result<Vec<Option<usize>>> {
        self.check(arrival)?;
        let own = (self.places.get(&arrival.id)).map(|place| (place.0, &self.arrivals[place].1));
        let mut counts = Vec::new();
        for (sort, &key) in arrival.keys.iter().enumerate() {
            let times = self.groups[sort].get(&key);
            let own = own.filter(|(_, keys)| keys[sort] == key);
            let before = |end: i64| {
                let all = times.map_or(0, |times| times.partition_point(|&one| one < end));
                all - usize::from(own.is_some_and(|(time, _)| time < end))
            };
            counts.extend(self.windows[sort].iter().map(|&window| {
                let time = arrival.time.filter(|_| key != 0)?;
                Some(before(time) - before(time.saturating_sub(window)))
            }));
        }
        Ok(counts)
    }

    /// Whether it has forgotten arrivals that an account of this time might count.
    pub fn has_forgotten(&self, time: i64) -> bool {
        time.saturating_sub(self.longest()) <= self.last_forgotten
    }

    fn longest(&self) -> i64 {
        self.windows.iter().flatten().copied().max().unwrap_or(0)
    }

    fn check(&self, arrival: &Arrival) -> Result<()> {
        ensure!(
            arrival.keys.len() == self.groups.len(),
            "an account needs a key of each sort"
        );
        Ok(())
    }

    fn forget(&mut self, time: i64) {
        self.latest.truncate(WITNESSES - 1);
        self.latest.push_front(time);
        let (mut times, middle) = (Vec::from(self.latest.clone()), (self.latest.len() - 1) / 2);
        let start = times
            .select_nth_unstable(middle)
            .1
            .saturating_sub(self.span());
        while let Some(&oldest) = self.arrivals.keys().next().filter(|one| one.0 < start) {
            self.last_forgotten = self.last_forgotten.max(oldest.0);
            self.remove(oldest);
        }
    }

    fn remove(&mut self, place: (i64, u64)) {
        let (id, keys) = self.arrivals.remove(&place).unwrap_or_default();
        self.places.remove(&id);
        for (groups, key) in self.groups.iter_mut().zip(&keys) {
            if let Some(times) = groups.get_mut(key) {
                times.remove(times.partition_point(|&one| one < place.0));
                if times.is_empty() {
                    groups.remove(key);
                }
            }
        }
    }
}
