//! The `sops` section: who can decrypt, and which values are encrypted.

use std::collections::BTreeMap;

use regex::Regex;

use crate::recipient::Recipient;
use crate::tree::{Item, Value};

/// No field that matters has a longer name, and each field below it would repeat it.
const LONGEST_NAME: usize = 128;

/// The fields, flattened as dotenv and INI files have them: `age__list_0__map_enc`.
#[derive(Default)]
pub(crate) struct Metadata(BTreeMap<String, String>);

/// Which values are encrypted, going by the keys that lead to them.
pub(crate) enum Rule {
    All,
    Only(Regex),
    AllBut(Regex),
    /// Comments decide it, or a pattern that only Go reads. So each value is taken for what it looks like.
    Unknown,
}

impl Metadata {
    pub(crate) fn new(section: &Value) -> Self {
        let mut metadata = Self::default();
        metadata.add(String::new(), section);
        metadata
    }

    fn add(&mut self, name: String, value: &Value) {
        match value {
            _ if name.len() > LONGEST_NAME => {}
            Value::Map(items) => {
                for (key, value) in items.iter().filter_map(Item::entry) {
                    self.add(
                        if name.is_empty() { key.to_owned() } else { format!("{name}__map_{key}") },
                        value,
                    );
                }
            }
            Value::List(items) => {
                for (at, (_, value)) in items.iter().filter_map(Item::entry).enumerate() {
                    self.add(format!("{name}__list_{at}"), value);
                }
            }
            scalar => drop(self.0.insert(name, scalar.shown())),
        }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// Whether this is the work of SOPS, and not a field that happens to have its name.
    pub(crate) fn is_genuine(&self) -> bool {
        self.get("mac").is_some_and(|mac| mac.starts_with("ENC["))
    }

    pub(crate) fn rule(&self) -> Rule {
        let pattern = |sense: &str| {
            let suffix = self.get(&format!("{sense}_suffix")).map(|suffix| regex::escape(suffix) + "$");
            self.get(&format!("{sense}_regex"))
                .map(str::to_owned)
                .or(suffix)
                .map(|pattern| Regex::new(&pattern))
        };
        let by_comment = self.get("encrypted_comment_regex").or(self.get("unencrypted_comment_regex"));
        match (by_comment, pattern("encrypted"), pattern("unencrypted")) {
            (None, None, None) => Rule::All,
            (None, Some(Ok(pattern)), None) => Rule::Only(pattern),
            (None, None, Some(Ok(pattern))) => Rule::AllBut(pattern),
            _ => Rule::Unknown,
        }
    }

    /// The recipients, in groups whose members each hold the same secret.
    pub(crate) fn groups(&self) -> Vec<Vec<Recipient>> {
        type Fields<'a> = BTreeMap<&'a str, &'a str>;
        let mut groups: BTreeMap<&str, BTreeMap<(&str, usize), Fields>> = BTreeMap::new();
        for (name, value) in &self.0 {
            let grouped = name.strip_prefix("key_groups__list_").and_then(|rest| rest.split_once("__map_"));
            let (group, name) = grouped.unwrap_or(("", name));
            let Some((list, rest)) = name.split_once("__list_") else { continue };
            let Some((at, field)) = rest.split_once("__map_") else { continue };
            let Ok(at) = at.parse() else { continue };
            groups.entry(group).or_default().entry((list, at)).or_default().insert(field, value);
        }
        let recipient = |((list, _), fields): ((&str, usize), Fields)| Recipient::new(list, &fields);
        groups.into_values().map(|group| group.into_iter().map(recipient).collect()).collect()
    }
}

impl Rule {
    /// Whether the value at `path` is encrypted, if that can be told.
    pub(crate) fn covers(&self, path: &[String]) -> Option<bool> {
        let matches = |pattern: &Regex| path.iter().any(|key| pattern.is_match(key));
        match self {
            Self::All => Some(true),
            Self::Only(pattern) => Some(matches(pattern)),
            Self::AllBut(pattern) => Some(!matches(pattern)),
            Self::Unknown => None,
        }
    }
}
