//! What a value of a built-in type may be.

use foldhash::HashMap;

use super::rules::Rule;
use crate::form::Form;
use crate::release::Releases;
use crate::scalar::Primitive;

#[derive(Debug)]
pub(super) enum Shape {
    Any,
    Scalar(Primitive, Limit),
    List(Box<Shape>),
    Map(Box<Shape>),
    /// The number of a [`Struct`]. Types are shared, and some hold themselves.
    Struct(usize),
}

/// What a scalar of the right type must also be. The server cannot tell an empty string from an absent one, so that
/// passes.
#[derive(Debug)]
pub(super) enum Limit {
    None,
    Choices(Vec<&'static str>),
    Form(Form),
    Range(f64, f64),
}

#[derive(Debug, Default)]
pub(super) struct Struct {
    pub(super) name: &'static str,
    pub(super) members: HashMap<&'static str, Member>,
    pub(super) required: Vec<(&'static str, Presence)>,
    pub(super) rule: Option<Rule>,
}

#[derive(Debug)]
pub(super) struct Member {
    pub(super) shape: Shape,
    pub(super) releases: Releases,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Presence {
    Set,
    /// Not empty either.
    Filled,
}
