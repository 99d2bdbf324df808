//! Finds the name that a misspelt one stands for.

use crate::text::shared_ends;

/// The name among `known` that `given` is most likely a misspelling of.
pub fn nearest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Edit distance is quadratic, and nobody mistypes a name this long.
    const LONGEST: usize = 300;
    let limit = (given.len() / 3).max(1);
    let lower = given.to_lowercase();
    known
        .into_iter()
        .filter(|name| *name != given && name.len() < LONGEST && name.len().abs_diff(given.len()) <= limit)
        .map(|name| (distance(&lower, &name.to_lowercase()), name))
        .filter(|&(distance, _)| distance <= limit && distance < given.len())
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, name)| name)
}

/// Whether `given` can hardly be anything but a slip for `name`. Names that are alike on purpose differ in
/// a number, as `ipv4` and `ipv6` do, or start differently, as `ingress` and `egress` do.
pub fn is_slip(given: &str, name: &str) -> bool {
    let digits = |text: &str| text.matches(|c: char| c.is_ascii_digit()).collect::<String>();
    if nearest(given, [name]).is_none() || digits(given) != digits(name) {
        return false;
    }
    let (given, name) = (given.to_lowercase(), name.to_lowercase());
    given.chars().next() == name.chars().next() || distance(&given, &name) == 1
}

/// The edit distance. What the two start and end with adds nothing to it, and is most of an image's name.
fn distance(a: &str, b: &str) -> usize {
    let (start, end) = shared_ends(a, b);
    strsim::osa_distance(&a[start..a.len() - end], &b[start..b.len() - end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cutting_what_is_shared_leaves_the_distance_as_it_is() {
        let words = ["", "a", "ab", "ba", "aab", "aba", "abab", "éa", "aé", "web/api", "wbe/api"];
        for (a, b) in words.iter().flat_map(|a| words.iter().map(move |b| (a, b))) {
            assert_eq!(distance(a, b), strsim::osa_distance(a, b), "{a} {b}");
        }
    }
}
