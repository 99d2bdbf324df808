//! What the schemas say of one place: Kubernetes' own, the CRDs and the `openapi` file.

use krustomize_yaml::{Node, Text, Type};

use super::cursor::{Cursor, Step};
use super::openapi::list_field;
use super::{Field, Schema, Strategy};
use crate::deployers;
use crate::kubernetes::{self, OBJECT_META, POD_SPEC, POD_TEMPLATE};

/// The type that a schema asks of a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    /// `Float` stands for any number.
    Only(Type),
    /// A number and its text come to the same, as in a quantity.
    Either,
}

/// The keys of a list that kustomize does not know to merge.
#[derive(Debug)]
pub struct ListKeys {
    /// The fields that tell its items apart.
    pub keys: Vec<Text>,
    /// See [`Field::defaults`](super::Field::defaults).
    pub defaults: Vec<(Text, Text)>,
    /// Whether a CRD or an `openapi` file gives them, and not a newer Kubernetes.
    pub from_crd: bool,
}

/// A schema's description of one value.
#[derive(Clone, Copy)]
enum Shape<'s> {
    /// As the table of Kubernetes' types writes it, with the type and the field that have it.
    BuiltIn {
        shape: &'static str,
        owner: &'static str,
        field: &'s str,
    },
    OpenApi(&'s Node),
}

impl Shape<'_> {
    fn named(shape: &'static str) -> Self {
        Self::BuiltIn { shape, owner: "", field: "" }
    }
}

impl Schema {
    /// The type of the scalar at `cursor`, if a schema allows only one.
    pub fn expected(&self, cursor: &Cursor) -> Option<Expected> {
        // Every annotation ends as the string of its text.
        if cursor.is_annotation() {
            return Some(Expected::Either);
        }
        self.scalar_shapes(cursor).find_map(|shape| match shape {
            Shape::BuiltIn { shape, .. } => expected(shape),
            Shape::OpenApi(schema) if allows_int_or_string(schema) => None,
            Shape::OpenApi(schema) => expected(schema.text_at(&["type"])?),
        })
    }

    /// Whether a schema makes the value at `cursor` a string, and allows nothing else.
    pub fn wants_string(&self, cursor: &Cursor) -> bool {
        cursor.is_annotation() || self.expected(cursor) == Some(Expected::Only(Type::Str))
    }

    /// Whether the value at `cursor` may be a number or a name, as a `targetPort` may.
    pub fn takes_int_or_string(&self, cursor: &Cursor) -> bool {
        self.scalar_shapes(cursor).any(|shape| match shape {
            Shape::BuiltIn { shape, .. } => shape == "int-or-string",
            Shape::OpenApi(schema) => allows_int_or_string(schema),
        })
    }

    /// Whether a CRD allows only some texts at `cursor`.
    pub fn limits_text(&self, cursor: &Cursor) -> bool {
        self.scalar_shapes(cursor).any(|shape| match shape {
            Shape::BuiltIn { .. } => false,
            Shape::OpenApi(schema) => {
                ["enum", "minLength", "pattern"].iter().any(|limit| schema.get(limit).is_some())
            }
        })
    }

    /// Whether `cursor` has just gone down to a field that one of Kubernetes' own kinds does not have there.
    pub fn has_left_built_in(&self, cursor: &Cursor) -> bool {
        let [Step::Object { api_version, kind }, way @ .., Step::Key(key)] = &cursor.steps[..] else {
            return false;
        };
        // A version that is no longer served borrows the fields of a later one.
        let Some(root) =
            kubernetes::root(api_version, kind).filter(|_| kubernetes::serves(api_version, kind))
        else {
            return false;
        };
        let owner = way.iter().try_fold(Shape::named(root), |shape, step| self.below(shape, step));
        // Only the names of types have a dot, and only those of maps and lists a bracket.
        matches!(owner, Some(Shape::BuiltIn { shape, .. })
            if shape.contains('.') && !shape.starts_with(['{', '[']) && kubernetes::field(shape, key).is_none())
    }

    /// The keys of the list at `cursor`, if current Kubernetes or a CRD has any.
    pub fn list_keys(&self, cursor: &Cursor) -> Option<ListKeys> {
        self.shapes(cursor).find_map(|shape| match shape {
            // A custom resource's `finalizers` are replaced by the API server's own patches too.
            Shape::BuiltIn { owner: OBJECT_META, .. } if self.is_custom_metadata(cursor) => None,
            Shape::BuiltIn { owner, field, .. } => {
                let keys = kubernetes::merge_keys(owner, field)?.map(Text::from).collect();
                Some(ListKeys { keys, defaults: Vec::new(), from_crd: false })
            }
            Shape::OpenApi(schema) => {
                let (api_version, kind) = cursor.object()?;
                let (kind, Field { keys, strategy, .. }) =
                    (self.kind(api_version, kind)?, list_field(schema));
                let merges = kind.crd_scope.is_some() || (kind.root.is_none() && strategy == Strategy::Merge);
                let default = |key: &Text| {
                    Some((key.clone(), schema.at(&["items", "properties", key, "default"])?.text()?.clone()))
                };
                let defaults = keys.iter().filter_map(default).collect();
                (merges && !keys.is_empty()).then_some(ListKeys { keys, defaults, from_crd: true })
            }
        })
    }

    /// Whether some schema has a field at `cursor`.
    pub fn describes(&self, cursor: &Cursor) -> bool {
        self.shapes(cursor).next().is_some()
    }

    /// Whether some schema has a list at `cursor`.
    pub fn has_list(&self, cursor: &Cursor) -> bool {
        self.shapes(cursor).next().is_some_and(|shape| match shape {
            Shape::BuiltIn { shape, .. } => shape.starts_with("[]"),
            Shape::OpenApi(schema) => schema.text_at(&["type"]) == Some("array"),
        })
    }

    /// All that is known of a scalar at `cursor`. That is more than of a list, whose keys change a result.
    fn scalar_shapes<'s>(&'s self, cursor: &'s Cursor) -> impl Iterator<Item = Shape<'s>> {
        let deployer = std::iter::once_with(|| self.in_deployer(cursor)).flatten();
        self.in_template(cursor).into_iter().chain(self.shapes(cursor)).chain(deployer)
    }

    /// What a pod template has at `cursor`, if that lies in one.
    fn in_template<'s>(&'s self, cursor: &'s Cursor) -> Option<Shape<'s>> {
        let at = cursor.steps.iter().rposition(|step| matches!(step, Step::PodTemplate))?;
        cursor.steps[at + 1..]
            .iter()
            .try_fold(Shape::named(POD_TEMPLATE), |shape, step| self.below(shape, step))
    }

    /// What one of Flux's or Argo CD's kinds has at `cursor`, unless the build has its CRD.
    fn in_deployer(&self, cursor: &Cursor) -> Option<Shape<'static>> {
        let (api_version, kind) =
            cursor.object().filter(|(api_version, kind)| !self.has_crd(api_version, kind))?;
        let root = deployers::root(api_version, kind)?;
        cursor
            .keys()
            .try_fold(root, |schema, key| deployers::resolved(part(schema, key)?))
            .map(Shape::OpenApi)
    }

    fn is_custom_metadata(&self, cursor: &Cursor) -> bool {
        cursor.depth() == 3
            && cursor.object().is_some_and(|(version, kind)| kubernetes::root(version, kind).is_none())
    }

    /// What each schema has at `cursor`, starting with that of the innermost embedded object.
    fn shapes<'s>(&'s self, cursor: &'s Cursor) -> impl Iterator<Item = Shape<'s>> {
        let steps = &cursor.steps;
        (0..steps.len()).rev().filter_map(move |at| {
            let (start, rest) = match (&steps[at], &steps[at + 1..]) {
                (Step::PodSpec, rest) => (Shape::named(POD_SPEC), rest),
                (Step::Object { .. }, [Step::Key(key), rest @ ..]) if key == "metadata" => {
                    (Shape::named(OBJECT_META), rest)
                }
                (Step::Object { api_version, kind }, rest) => match kubernetes::root(api_version, kind) {
                    Some(root) => (Shape::named(root), rest),
                    None => (Shape::OpenApi(self.kind(api_version, kind)?.definition.as_ref()?), rest),
                },
                (Step::PodTemplate | Step::Key(_) | Step::Item, _) => return None,
            };
            rest.iter().try_fold(start, |shape, step| self.below(shape, step))
        })
    }

    fn below<'s>(&'s self, shape: Shape<'s>, step: &'s Step) -> Option<Shape<'s>> {
        match (shape, step) {
            (_, Step::Object { .. } | Step::PodSpec | Step::PodTemplate) => Some(shape),
            (Shape::BuiltIn { shape, .. }, Step::Item) => shape.strip_prefix("[]").map(Shape::named),
            (Shape::BuiltIn { shape: owner, .. }, Step::Key(field)) => match owner.strip_prefix("{}") {
                Some(values) => Some(Shape::named(values)),
                None => Some(Shape::BuiltIn { shape: kubernetes::field(owner, field)?, owner, field }),
            },
            (Shape::OpenApi(schema), Step::Item) => self.resolved(part(schema, None)?),
            (Shape::OpenApi(schema), Step::Key(key)) => self.resolved(part(schema, Some(key))?),
        }
    }

    fn resolved<'s>(&'s self, schema: &'s Node) -> Option<Shape<'s>> {
        match schema.text_at(&["$ref"]) {
            None => Some(Shape::OpenApi(schema)),
            // Its definition calls it a string, though it takes numbers too.
            Some(name) if name.ends_with(".Quantity") => Some(Shape::named("quantity")),
            Some(name) => self.definitions.get(name.strip_prefix("#/definitions/")?).map(Shape::OpenApi),
        }
    }
}

/// What `schema` says of the field `key`, or with none of its items.
fn part<'s>(schema: &'s Node, key: Option<&str>) -> Option<&'s Node> {
    let Some(key) = key else { return schema.get("items") };
    let others = || schema.get("additionalProperties").filter(|values| values.as_map().is_some());
    schema.at(&["properties", key]).or_else(others)
}

fn allows_int_or_string(schema: &Node) -> bool {
    schema.text_at(&["x-kubernetes-int-or-string"]) == Some("true")
        || schema.text_at(&["format"]) == Some("int-or-string")
}

fn expected(primitive: &str) -> Option<Expected> {
    Some(match primitive {
        "string" | "bytes" => Expected::Only(Type::Str),
        "boolean" => Expected::Only(Type::Bool),
        "integer" | "int32" | "int64" => Expected::Only(Type::Int),
        "number" => Expected::Only(Type::Float),
        "quantity" => Expected::Either,
        _ => return None,
    })
}
