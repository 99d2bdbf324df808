//! `edit set replicas`.

use std::str::FromStr;

use krustomize_yaml::{Node, Scalar};

use crate::fields::{self, text};
use crate::{Diagnostic, Editor, Result, sorted};

/// An entry of `replicas`, parsed from `name=count`.
#[derive(Clone, Debug)]
pub struct Replicas {
    name: String,
    count: i64,
}

impl FromStr for Replicas {
    type Err = Diagnostic;

    fn from_str(operand: &str) -> Result<Self> {
        let parts = operand.split_once('=').filter(|(name, _)| !name.is_empty());
        let parsed =
            parts.and_then(|(name, count)| Some(Self { name: name.to_owned(), count: count.parse().ok()? }));
        parsed.ok_or_else(|| Diagnostic::unplaced("expected NAME=COUNT, where COUNT is a whole number"))
    }
}

impl Editor {
    /// Sets entries of `replicas`. Of several for one name, the last counts.
    pub fn set_replicas(&mut self, replicas: &[Replicas]) -> Result<()> {
        let list = fields::list(&mut self.tree, "replicas")?;
        sorted::set(
            list,
            replicas.iter().map(|Replicas { name, count }| (&**name, count)),
            |count, entry| {
                fields::get_or_add(entry, "count")?.value = Scalar::plain(count.to_string()).into();
                Ok(())
            },
        )?;
        let matters = |a, b| sorted::would_swap(list, a, b) && may_name_one_object(&list[a], &list[b]);
        if (0..list.len()).any(|a| (0..list.len()).any(|b| matters(a, b))) {
            sorted::sort(list);
        }
        Ok(())
    }
}

/// An entry finds an object by any name that it has had, so with or without a prefix or suffix.
fn may_name_one_object(a: &Node, b: &Node) -> bool {
    text(a, "name").contains(text(b, "name")) && text(a, "count") != text(b, "count")
}
