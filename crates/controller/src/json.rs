//! Reading the Kubernetes objects that have no type here.

use krustomize_core::secret;
use krustomize_flux::GROUP;
use krustomize_yaml::{Entry, Map, Node, Scalar, Span, Style};
use serde_json::Value;

/// Look-ups by JSON pointer, which read an absent or ill-typed field as an empty one.
pub(crate) trait Fields {
    fn text(&self, pointer: &str) -> &str;

    fn number(&self, pointer: &str) -> Option<i64>;

    fn items(&self, pointer: &str) -> &[Value];

    fn entries(&self, pointer: &str) -> impl Iterator<Item = (&String, &Value)>;

    /// The condition of this type, if it has this status.
    fn condition(&self, kind: &str, status: &str) -> Option<&Value> {
        let is_it = |condition: &&Value| condition["type"] == kind && condition["status"] == status;
        self.items("/status/conditions").iter().find(is_it)
    }

    /// Whether a label or annotation of Flux's, such as `prune`, has this value in any case.
    fn is_marked(&self, mark: &str, value: &str) -> bool {
        ["labels", "annotations"]
            .iter()
            .any(|field| self.text(&format!("/metadata/{field}/{GROUP}~1{mark}")).eq_ignore_ascii_case(value))
    }

    /// Whether it is to be neither applied nor pruned.
    fn is_left_alone(&self) -> bool {
        self.is_marked("reconcile", "disabled") || self.is_marked("ssa", "Ignore")
    }

    /// The namespace and the name of the Kustomization that has labelled it.
    fn owner(&self) -> Option<(&str, &str)> {
        let label = |key| self.text(&format!("/metadata/labels/{GROUP}~1{key}"));
        Some((label("namespace"), label("name"))).filter(|(_, name)| !name.is_empty())
    }

    fn is_secret(&self) -> bool {
        self.text("/kind") == "Secret" && self.text("/apiVersion") == "v1"
    }

    /// The entries of a Secret's `data`, decoded.
    fn secret_data(&self) -> impl Iterator<Item = (&str, Vec<u8>)> {
        self.entries("/data")
            .filter_map(|(key, value)| Some((key.as_str(), secret::decode(value.as_str()?)?)))
    }
}

impl Fields for Value {
    fn text(&self, pointer: &str) -> &str {
        self.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }

    fn number(&self, pointer: &str) -> Option<i64> {
        self.pointer(pointer)?.as_i64()
    }

    fn items(&self, pointer: &str) -> &[Value] {
        self.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    fn entries(&self, pointer: &str) -> impl Iterator<Item = (&String, &Value)> {
        self.pointer(pointer).and_then(Value::as_object).into_iter().flatten()
    }
}

/// `value` as a tree. `place` is asked for the span of each key and value, in order.
pub(crate) fn to_node(value: &Value, place: &mut impl FnMut() -> Span) -> Node {
    let span = place();
    match value {
        Value::Null | Value::Bool(_) | Value::Number(_) => Node::new(Scalar::plain(value.to_string()), span),
        Value::String(text) => {
            let mut scalar = Scalar::string(text.as_str());
            scalar.style = Style::Double;
            Node::new(scalar, span)
        }
        Value::Array(items) => Node::list(items.iter().map(|item| to_node(item, place)), span),
        Value::Object(fields) => {
            let entries =
                fields.iter().map(|(key, value)| Entry::new(key.as_str(), place(), to_node(value, place)));
            Node::new(entries.collect::<Map>(), span)
        }
    }
}

/// JSON that a YAML parser reads as the same value. It would fold or refuse some characters that JSON leaves bare.
pub(crate) fn as_yaml(value: &Value) -> String {
    let is_special =
        |c| matches!(c, '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    let json = value.to_string();
    let (mut escaped, mut done) = (String::with_capacity(json.len()), 0);
    for (at, special) in json.char_indices().filter(|(_, c)| is_special(*c)) {
        escaped.extend([&json[done..at], &format!("\\u{:04x}", u32::from(special))]);
        done = at + special.len_utf8();
    }
    escaped + &json[done..]
}
