//! The `sops` section: who can decrypt, and which values are encrypted.

use std::collections::BTreeMap;

use regex::Regex;

use crate::cipher::DataKey;
use crate::tree::{Item, Value};
use crate::{Cause, Fault, Keys, shamir};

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

/// The keys that each open the same secret.
#[derive(Default)]
struct Group<'a> {
    age: Vec<&'a str>,
    recipients: Vec<&'a str>,
    /// The first kind of key that is not age.
    other: Option<&'a str>,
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
            Value::Map(items) => items.iter().filter_map(Item::entry).for_each(|(key, value)| {
                self.add(if name.is_empty() { key.to_owned() } else { format!("{name}__map_{key}") }, value);
            }),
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

    fn groups(&self) -> Vec<Group<'_>> {
        let mut groups: BTreeMap<&str, Group> = BTreeMap::new();
        for (name, value) in &self.0 {
            let grouped = name.strip_prefix("key_groups__list_").and_then(|rest| rest.split_once("__map_"));
            let (group, name) = grouped.unwrap_or(("", name));
            let Some((kind, rest)) = name.split_once("__list_") else { continue };
            let group = groups.entry(group).or_default();
            match (kind, rest.split_once("__map_")) {
                ("age", Some((_, "enc"))) => group.age.push(value),
                ("age", Some((_, "recipient"))) => group.recipients.push(value),
                ("age", _) => {}
                _ => group.other = group.other.or(Some(kind)),
            }
        }
        groups.into_values().collect()
    }

    pub(crate) fn data_key(&self, keys: &Keys) -> Result<DataKey, Fault> {
        let groups = self.groups();
        let threshold = self.get("shamir_threshold").and_then(|number| number.parse().ok());
        let needed = threshold.filter(|&number| number > 1 && groups.len() > 1).unwrap_or(groups.len());
        let damaged = || Fault::damaged("the data key in `sops.age` is damaged");
        let (mut shares, mut closed, mut is_damaged) = (Vec::new(), Vec::new(), false);
        for group in &groups {
            let open = |armored: &&str| {
                // Older versions escape the line breaks in an INI file too.
                keys.open(&armored.replace("\\n", "\n")).inspect_err(|_| is_damaged = true).ok()?
            };
            match group.age.iter().find_map(open) {
                Some(share) => shares.push(share),
                None => closed.push(group),
            }
        }
        if shares.len() >= needed.max(1) {
            // A byte tells the shares apart, so more than this many are not worth the quadratic work.
            shares.truncate(u8::MAX.into());
            let key = if groups.len() > 1 { shamir::combine(&shares) } else { shares.concat() };
            return DataKey::new(&key).ok_or_else(damaged);
        }
        let wanted: Vec<String> =
            closed.iter().flat_map(|group| &group.recipients).map(|&one| one.into()).collect();
        Err(match closed.iter().find_map(|group| group.other) {
            Some(kind) => Fault::Unsupported(format!("sops.{kind}")),
            None if is_damaged => damaged(),
            None if wanted.is_empty() => Fault::damaged("`sops` lists too few keys"),
            None => Fault::Failed(Cause::NoKey(wanted)),
        })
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
