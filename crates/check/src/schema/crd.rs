//! The shapes of custom resources, as the API server reads them from CustomResourceDefinitions.

use std::cell::OnceCell;

use foldhash::HashMap;
use krustomize_core::{Crd, CrdVersion, split_api_version};
use krustomize_yaml::{Node, Text};

use super::{Field, Object, Presence, Primitive, Shape};

/// The definitions at hand, by group and kind. A version's schema is read when it is first needed.
pub(crate) struct Crds<'n>(HashMap<(&'n str, &'n str), Vec<Served<'n>>>);

struct Served<'n> {
    version: CrdVersion<'n>,
    shape: OnceCell<Option<Shape>>,
}

impl<'n> Crds<'n> {
    /// Finds the definitions among `objects`. Of two for one kind, the later holds.
    pub(crate) fn among(objects: impl Iterator<Item = &'n Node>) -> Self {
        let definition = |crd: Crd<'n>| {
            let served = crd.versions().filter(|version| version.is_served);
            (
                (crd.group, crd.kind),
                served.map(|version| Served { version, shape: OnceCell::new() }).collect(),
            )
        };
        Self(objects.filter_map(Crd::read).map(definition).collect())
    }

    pub(crate) fn kind<'s>(&'s self, api_version: &'n str, kind: &'n str) -> Option<&'s Shape> {
        let (group, name) = split_api_version(api_version);
        let served = self.0.get(&(group, kind))?.iter().find(|served| served.version.name == name)?;
        served.shape.get_or_init(|| root(served.version)).as_ref()
    }

    /// The versions in which a kind is served, if it is defined at all.
    pub(crate) fn served(&self, group: &'n str, kind: &'n str) -> Option<Vec<&'n str>> {
        Some(self.0.get(&(group, kind))?.iter().map(|served| served.version.name).collect())
    }
}

fn is_set(node: &Node, key: &str) -> bool {
    node.text_at(&[key]) == Some("true")
}

fn root(version: CrdVersion) -> Option<Shape> {
    let schema = version.schema?;
    let mut root = object(schema, is_set(schema, PRESERVE));
    add_identity(&mut root, Presence::Optional);
    // With this subresource a manifest's `status` is dropped unread, once its fields have proved known.
    if version.has_status
        && let Some(status) = root.fields.iter_mut().find(|field| field.name == "status")
    {
        relax(&mut status.shape);
    }
    Some(Shape::Object(Box::new(root)))
}

const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";

/// `open` says that unknown fields are kept, which a list hands down to its items.
fn shape(schema: &Node, open: bool) -> Shape {
    let open = open || is_set(schema, PRESERVE);
    let primitive = match schema.text_at(&["type"]) {
        _ if is_set(schema, "x-kubernetes-int-or-string") => Primitive::IntOrString,
        Some("string") => Primitive::String,
        Some("boolean") => Primitive::Boolean,
        Some("integer") => Primitive::Int64,
        Some("number") => Primitive::Number,
        Some("array") => {
            let Some(item) = schema.get("items") else { return Shape::List(Box::new(Shape::Any), true) };
            let nullable = is_set(item, "nullable") || item.get("default").is_some();
            return Shape::List(Box::new(shape(item, open)), nullable);
        }
        Some("object") => return Shape::Object(Box::new(object(schema, open))),
        _ => return Shape::Any,
    };
    let choices = schema.get("enum").into_iter().flat_map(Node::items).filter_map(Node::text);
    Shape::Scalar(primitive, choices.cloned().collect())
}

fn object(schema: &Node, open: bool) -> Object {
    let required: Vec<&Text> =
        schema.get("required").into_iter().flat_map(Node::items).filter_map(Node::text).collect();
    let properties = schema.get("properties").map_or(&[][..], Node::entries);
    let field = |name: &Text, schema: &Node| {
        let presence = if !required.contains(&name) || schema.get("default").is_some() {
            Presence::Optional
        } else if is_set(schema, "nullable") {
            Presence::Nullable
        } else {
            Presence::Required
        };
        Field { name: name.clone(), shape: shape(schema, false), presence }
    };
    let others =
        schema.get("additionalProperties").filter(|others| others.text().is_none_or(|text| text != "false"));
    let mut object = Object {
        fields: properties.iter().map(|entry| field(&entry.key, &entry.value)).collect(),
        others: others.map(|others| shape(others, false)).or(open.then_some(Shape::Any)),
    };
    if is_set(schema, "x-kubernetes-embedded-resource") {
        add_identity(&mut object, Presence::Required);
    }
    object
}

/// Gives a whole or embedded resource the fields that it has whatever its schema says.
fn add_identity(object: &mut Object, type_fields: Presence) {
    let string = || Shape::Scalar(Primitive::String, Vec::new());
    let identity = [
        Field { name: "apiVersion".into(), shape: string(), presence: type_fields },
        Field { name: "kind".into(), shape: string(), presence: type_fields },
        Field {
            name: "metadata".into(),
            shape: Shape::Named("meta.v1.ObjectMeta"),
            presence: Presence::Optional,
        },
    ];
    object.fields.retain(|field| identity.iter().all(|known| known.name != field.name));
    object.fields.extend(identity);
}

/// Leaves only the names of the fields to be checked.
fn relax(shape: &mut Shape) {
    match shape {
        Shape::Scalar(..) => *shape = Shape::Any,
        Shape::List(item, nullable) => {
            *nullable = true;
            relax(item);
        }
        Shape::Object(object) => {
            if let Some(others) = &mut object.others {
                relax(others);
            }
            for field in &mut object.fields {
                field.presence = Presence::Optional;
                relax(&mut field.shape);
            }
        }
        Shape::Any | Shape::Named(_) => {}
    }
}
