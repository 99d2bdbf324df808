//! Finds names by the patterns that kustomizations write, without trying each.

use std::collections::BTreeMap;
use std::ops::Bound;

use krustomize_yaml::Text;

/// Values by name. In kustomize a name that is looked up is a regular expression, so its dots match any character.
#[derive(Debug, Default)]
pub struct NameIndex<V>(BTreeMap<Text, V>);

impl<V> NameIndex<V> {
    /// The value of `name`, which is added if it is new.
    pub fn entry(&mut self, name: &str) -> &mut V
    where
        V: Default,
    {
        self.0.entry(name.into()).or_default()
    }

    /// The value of exactly `name`.
    pub fn get(&self, name: &str) -> Option<&V> {
        self.0.get(name)
    }

    /// The values of the names that start with exactly `start`.
    pub fn starting_with(&self, start: &str) -> impl Iterator<Item = &V> {
        self.from(start).take_while(move |(name, _)| name.starts_with(start)).map(|(_, value)| value)
    }

    /// The values of the names that are `dotted`, where a dot is any character.
    pub fn like(&self, dotted: &str) -> Vec<&V> {
        self.spellings(dotted).iter().filter_map(|name| self.get(name)).collect()
    }

    /// The values of the names that start like `dotted`.
    pub fn starting_like(&self, dotted: &str) -> Vec<&V> {
        self.spellings(dotted).iter().flat_map(|start| self.starting_with(start)).collect()
    }

    fn from<'s>(&'s self, least: &str) -> impl Iterator<Item = (&'s Text, &'s V)> + use<'s, V> {
        self.0.range::<str, _>((Bound::Included(least), Bound::Unbounded))
    }

    /// `dotted` with each dot replaced by the characters that some name has there.
    fn spellings(&self, dotted: &str) -> Vec<String> {
        let mut pieces = dotted.split('.');
        let mut starts = Vec::from_iter(pieces.next().map(str::to_owned));
        for piece in pieces {
            let longer = |start| self.characters_after(start).map(move |c| format!("{start}{c}{piece}"));
            starts = starts.iter().map(String::as_str).flat_map(longer).collect();
        }
        starts
    }

    fn characters_after(&self, start: &str) -> impl Iterator<Item = char> {
        let at_least = move |least: char| {
            let (name, _) = self.from(&format!("{start}{least}")).next()?;
            name.strip_prefix(start)?.chars().next()
        };
        std::iter::successors(at_least(char::MIN), move |&last| at_least((last..=char::MAX).nth(1)?))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn it_finds_what_trying_each_name_finds(
            names in prop::collection::btree_set("[ab.é]{0,4}", 0..40),
            dotted in "[ab.é]{0,4}",
        ) {
            let mut index = NameIndex::<String>::default();
            for name in &names {
                index.entry(name).push_str(name);
            }
            let start = regex::Regex::new(&format!("^{dotted}")).unwrap();
            let rest = |name: &&String| start.find(name).map(|found| name.len() - found.end());
            let starting: Vec<_> = names.iter().filter(|name| rest(name).is_some()).collect();
            let whole: Vec<_> = names.iter().filter(|name| rest(name) == Some(0)).collect();
            prop_assert_eq!(index.starting_like(&dotted), starting);
            prop_assert_eq!(index.like(&dotted), whole);
        }
    }
}
