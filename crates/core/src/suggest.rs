//! Finds the name that a misspelt one stands for.

/// The name among `known` that `given` is most likely a misspelling of.
pub fn nearest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Edit distance is quadratic, and nobody mistypes a name this long.
    const LONGEST: usize = 300;
    let limit = (given.len() / 3).max(1);
    let lower = given.to_lowercase();
    known
        .into_iter()
        .filter(|name| *name != given && name.len() < LONGEST && name.len().abs_diff(given.len()) <= limit)
        .map(|name| (strsim::osa_distance(&lower, &name.to_lowercase()), name))
        .filter(|&(distance, _)| distance <= limit && distance < given.len())
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, name)| name)
}
