//! Kubernetes' own types, from the table that `tools/kubernetes_schema.py` writes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use foldhash::HashMap;
use krustomize_yaml::Text;

use super::{Field, Object, Presence, Primitive, Shape};

#[derive(Debug, Default)]
pub(crate) struct Kubernetes {
    pub(crate) release: &'static str,
    /// By kind, then by `apiVersion`.
    pub(crate) kinds: BTreeMap<&'static str, BTreeMap<&'static str, Shape>>,
    types: HashMap<&'static str, Object>,
}

impl Kubernetes {
    /// The table is read on first use, so other commands do not pay for it.
    pub(crate) fn get() -> &'static Self {
        static ONE: LazyLock<Kubernetes> = LazyLock::new(Kubernetes::read);
        &ONE
    }

    fn read() -> Self {
        let mut all = Self::default();
        for line in krustomize_core::kubernetes::TYPES.lines().skip(1) {
            let mut cells = line.split('\t');
            let [owner, name, shape, rule, choices] = std::array::from_fn(|_| cells.next().unwrap_or("-"));
            match rule {
                "release" => all.release = shape,
                "kind" => drop(all.kinds.entry(name).or_default().insert(owner, Shape::Named(shape))),
                _ => all.types.entry(owner).or_default().fields.push(Field {
                    name: name.into(),
                    shape: parse(shape, choices),
                    presence: if rule == "required" { Presence::Required } else { Presence::Optional },
                }),
            }
        }
        all
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Object> {
        self.types.get(name)
    }

    pub(crate) fn kind(&self, api_version: &str, kind: &str) -> Option<&Shape> {
        self.kinds.get(kind)?.get(api_version)
    }
}

fn parse(shape: &'static str, choices: &str) -> Shape {
    if let Some(item) = shape.strip_prefix("[]") {
        return Shape::List(Box::new(parse(item, choices)), true);
    }
    if let Some(value) = shape.strip_prefix("{}") {
        return Shape::map_of(parse(value, choices));
    }
    let primitive = match shape {
        "any" => return Shape::Any,
        "string" => Primitive::String,
        "bytes" => Primitive::Bytes,
        "boolean" => Primitive::Boolean,
        "int32" => Primitive::Int32,
        "int64" => Primitive::Int64,
        "number" => Primitive::Number,
        "int-or-string" => Primitive::IntOrString,
        "quantity" => Primitive::Quantity,
        name => return Shape::Named(name),
    };
    // The server cannot tell an empty string from an absent one, so it is always among the choices.
    let choices = (choices != "-").then(|| choices.split(',').chain([""]).map(Text::from).collect());
    Shape::Scalar(primitive, choices.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A name that led nowhere would let everything below it pass.
    #[test]
    fn every_named_type_is_in_the_table() {
        fn resolves(shape: &Shape) -> bool {
            match shape {
                Shape::Named(_) => shape.as_object().is_some(),
                Shape::List(item, _) => resolves(item),
                Shape::Object(object) => object.others.iter().all(resolves),
                Shape::Any | Shape::Scalar(..) => true,
            }
        }
        let all = Kubernetes::get();
        let fields = all.types.values().flat_map(|object| &object.fields).map(|field| &field.shape);
        let shapes = fields.chain(all.kinds.values().flat_map(BTreeMap::values));
        assert_eq!(
            shapes.filter(|shape| !resolves(shape)).map(|s| format!("{s:?}")).collect::<Vec<_>>(),
            [""; 0]
        );
    }
}
