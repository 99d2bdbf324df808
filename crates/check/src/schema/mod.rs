//! What a value may be: one model for Kubernetes' own types and for custom resources.

mod crd;
mod kubernetes;

use krustomize_yaml::Text;

pub(crate) use crd::Crds;
pub(crate) use kubernetes::Kubernetes;

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Any,
    /// A scalar, and the values that it is limited to, if any.
    Scalar(Primitive, Vec<Text>),
    /// A list, and whether its items may be null.
    List(Box<Shape>, bool),
    Object(Box<Object>),
    /// One of Kubernetes' own types. They are named, since they are shared and some hold themselves.
    Named(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Primitive {
    String,
    /// A string in base64.
    Bytes,
    Boolean,
    Int32,
    Int64,
    Number,
    IntOrString,
    Quantity,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Object {
    pub(crate) fields: Vec<Field>,
    /// The shape of the fields that are not listed. Without one they are refused.
    pub(crate) others: Option<Shape>,
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub(crate) name: Text,
    pub(crate) shape: Shape,
    pub(crate) presence: Presence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Presence {
    Optional,
    Required,
    /// The key must be there, but null will do.
    Nullable,
}

impl Shape {
    fn map_of(values: Self) -> Self {
        Self::Object(Box::new(Object { fields: Vec::new(), others: Some(values) }))
    }

    pub(crate) fn as_object(&self) -> Option<&Object> {
        match self {
            Self::Object(object) => Some(object),
            Self::Named(name) => Kubernetes::get().named(name),
            _ => None,
        }
    }

    /// The shape in words, for messages.
    pub(crate) fn describe(&self) -> &'static str {
        match self {
            Self::Any => "anything",
            Self::Scalar(Primitive::String | Primitive::Bytes, _) => "a string",
            Self::Scalar(Primitive::Boolean, _) => "a boolean",
            Self::Scalar(Primitive::Int32 | Primitive::Int64, _) => "an integer",
            Self::Scalar(Primitive::Number, _) => "a number",
            Self::Scalar(Primitive::IntOrString, _) => "an integer or a string",
            Self::Scalar(Primitive::Quantity, _) => "a quantity",
            Self::List(..) => "a list",
            Self::Object(_) | Self::Named(_) => "a map",
        }
    }
}

impl Object {
    pub(crate) fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }
}
