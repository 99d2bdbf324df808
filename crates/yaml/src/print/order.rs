//! The order of keys in the output, in which `a2` precedes `a10`.

use smallvec::SmallVec;

use crate::{Entry, Map, Text};

#[inline]
pub(super) fn is_sorted(map: &Map) -> bool {
    map.array_windows().all(|[a, b]| precedes(&a.key, &b.key))
}

/// The entries in output order.
#[inline]
pub(super) fn sorted(map: &Map) -> SmallVec<[&Entry; 16]> {
    let mut sorted: SmallVec<_> = map.iter().collect();
    merge_sort(&mut sorted);
    sorted
}

/// The relation has cycles (`9`, `10`, `1a`), on which the standard library's sorts may panic.
fn merge_sort(entries: &mut [&Entry]) {
    if entries.len() <= 8 {
        for sorted in 1..entries.len() {
            let mut at = sorted;
            while at > 0 && precedes(&entries[at].key, &entries[at - 1].key) {
                entries.swap(at, at - 1);
                at -= 1;
            }
        }
        return;
    }
    let mut halves = entries.to_vec();
    let (left, right) = halves.split_at_mut(entries.len() / 2);
    merge_sort(left);
    merge_sort(right);
    let (mut l, mut r) = (0, 0);
    for slot in entries {
        if l == left.len() || (r < right.len() && precedes(&right[r].key, &left[l].key)) {
            *slot = right[r];
            r += 1;
        } else {
            *slot = left[l];
            l += 1;
        }
    }
}

#[inline(always)]
fn precedes(a: &Text, b: &Text) -> bool {
    let first = |key: &Text| key.padded().map_or_else(|| key.as_bytes()[0], |bytes| bytes[0]);
    match (first(a), first(b)) {
        (x @ b'a'..=b'z', y @ b'a'..=b'z') if x != y => x < y,
        _ => precedes_later(a, b),
    }
}

fn precedes_later(a: &str, b: &str) -> bool {
    match a.bytes().zip(b.bytes()).enumerate().find(|(_, (x, y))| x != y) {
        None => a.len() < b.len(),
        Some((_, (x, y))) if x.is_ascii_alphabetic() && y.is_ascii_alphabetic() => x < y,
        Some((at, _)) => precedes_at(a, b, a.floor_char_boundary(at)),
    }
}

/// Compares keys that first differ at `at`, where they are not both ASCII letters.
fn precedes_at(a: &str, b: &str, at: usize) -> bool {
    let (x, y) = (a[at..].chars().next(), b[at..].chars().next());
    match (x.is_some_and(char::is_alphabetic), y.is_some_and(char::is_alphabetic)) {
        (true, true) => return x < y,
        (false, false) => {}
        (_, letter_second) => return letter_second,
    }
    // A zero inside a number is not a leading zero.
    let inside_number = (x == Some('0') || y == Some('0'))
        && a[..at].bytes().rev().take_while(u8::is_ascii_digit).any(|digit| digit != b'0');
    let run = |key: &str| {
        let digits = key[at..].bytes().take_while(u8::is_ascii_digit);
        digits.fold((i64::from(inside_number), 0), |(value, length), digit| {
            (value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')), length + 1)
        })
    };
    (run(a), x) < (run(b), y)
}
