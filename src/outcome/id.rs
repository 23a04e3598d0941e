//! Generates ids for runs, and random names.

use crate::clock::Time;

const DIGITS: &[u8; 36] = b"0123456789abcdefghijklmnopqrstuvwxyz";
const BASE: u64 = DIGITS.len() as u64;

/// The index of `a` in [`DIGITS`].
const FIRST_LETTER: usize = 10;

const TIMESTAMP_LENGTH: u32 = 9;
const SUFFIX_LENGTH: usize = 4;

/// Returns a new run id: the start time in base 36, and a random suffix.
///
/// Ids sort by time, so that the store lists runs in order.
pub fn new_run_id(started_at: Time) -> String {
    id_at(started_at.timestamp_millis().unsigned_abs())
}

/// Returns a new run id that sorts after `latest`, even if the clock has since been set back.
pub fn new_run_id_after(latest: &str, started_at: Time) -> String {
    let millis = started_at.timestamp_millis().unsigned_abs();
    match timestamp_of(latest) {
        Some(latest_millis) => id_at(millis.max(latest_millis + 1)),
        None => id_at(millis),
    }
}

/// Returns the milliseconds that a run id starts with.
fn timestamp_of(id: &str) -> Option<u64> {
    let digits = id.get(..TIMESTAMP_LENGTH as usize)?;
    u64::from_str_radix(digits, BASE as u32).ok()
}

fn id_at(millis: u64) -> String {
    let mut id = String::new();
    for place in (0..TIMESTAMP_LENGTH).rev() {
        let digit = millis / BASE.pow(place) % BASE;
        id.push(char::from(DIGITS[digit as usize]));
    }
    id + &random_id(SUFFIX_LENGTH)
}

/// Returns `length` random lower-case letters and digits.
///
/// The first is always a letter, so that a site accepts the id wherever it asks for a name.
pub fn random_id(length: usize) -> String {
    let mut id = String::with_capacity(length);
    for position in 0..length {
        let lowest = if position == 0 { FIRST_LETTER } else { 0 };
        let digit = rand::random_range(lowest..DIGITS.len());
        id.push(char::from(DIGITS[digit]));
    }
    id
}
