//! Keys that may be a piece of a secret, as when a value of several lines is read line by line.

use foldhash::HashMap;

use crate::{Entry, Node, Text, Value};

/// Whether Kubernetes accepts `key` in a ConfigMap or a Secret.
pub fn is_key_name(key: &str) -> bool {
    key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
}

/// Whether a Secret's key is not a valid name, or is a line of base64 whose value is only its padding.
pub(super) fn may_be_value(Entry { key, value, .. }: &Entry) -> bool {
    let has = |test: fn(&u8) -> bool| key.as_bytes().iter().any(test);
    let is_random = !has(u8::is_ascii_punctuation)
        && has(u8::is_ascii_uppercase)
        && (has(u8::is_ascii_digit) || key.len() >= 16);
    let is_padding = value.is_null() || value.text().is_some_and(|text| matches!(&**text, "" | "=" | "PQ=="));
    !is_key_name(key) || (is_random && is_padding)
}

/// Replaces the keys that are marked as secret. Equal keys get one mask, which says nothing else of them.
#[derive(Default)]
pub struct KeyMasks(HashMap<Text, usize>);

impl KeyMasks {
    /// Renames each secret key in `node` to `mask` with a number.
    pub fn apply(&mut self, node: &mut Node, mask: &str) {
        if node.any(&mut |part| part.marks().has_secret_key()) {
            self.rename(node, mask);
        }
    }

    fn rename(&mut self, node: &mut Node, mask: &str) {
        match &mut node.value {
            Value::Scalar(_) => {}
            Value::List(list) => {
                for item in list.items_mut() {
                    self.rename(item, mask);
                }
            }
            Value::Map(map) => {
                for Entry { key, value, .. } in map.entries_mut() {
                    if value.marks().has_secret_key() {
                        let next = self.0.len() + 1;
                        *key = format!("{mask}({})", self.0.entry(key.clone()).or_insert(next)).into();
                    }
                    self.rename(value, mask);
                }
            }
        }
    }
}
