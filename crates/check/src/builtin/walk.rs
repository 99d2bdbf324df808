//! Walks an object beside its type. The walk is over the build's own tree, so every key and value
//! still has the span of the resource, patch or kustomization that wrote it.

use krustomize_core::{Code, nearest};
use krustomize_yaml::{Scalar, Type};

use super::rules;
use super::shape::{Limit, Presence, Shape, Struct};
use super::table::Kubernetes;
use crate::fault::Help;
use crate::fault::{Fault, Faults};
use crate::field::{Field, is_deferred, is_lone_variable, is_sops_metadata};
use crate::form::Form;
use crate::programs::Programs;
use crate::release::Release;
use crate::scalar::{Primitive, parse_quantity};

pub(crate) struct Walk<'w, 'n> {
    kubernetes: &'static Kubernetes,
    release: Release,
    programs: &'w Programs,
    faults: &'w mut Faults<'n>,
    /// The type of the map that encloses the one in hand.
    around: Option<&'static Struct>,
    /// The server drops the `status` of a new object, once it has parsed it.
    is_dropped: bool,
}

impl<'w, 'n> Walk<'w, 'n> {
    pub(crate) fn new(release: Release, programs: &'w Programs, faults: &'w mut Faults<'n>) -> Self {
        Self { kubernetes: Kubernetes::get(), release, programs, faults, around: None, is_dropped: false }
    }

    /// Checks an object of a built-in kind.
    pub(crate) fn object(&mut self, top: Field<'n>, api_version: &str, kind: &str) {
        if let Some(root) = self.kubernetes.kind(api_version, kind) {
            self.fields(top, root);
            rules::check_identity(top, kind, self.faults);
        }
    }

    /// Checks the `metadata` of a custom resource, or of one that is embedded in another.
    pub(crate) fn metadata(&mut self, resource: Field<'n>) {
        if let Some(number) = self.kubernetes.number_of("meta.v1.ObjectMeta") {
            self.value(resource.get("metadata"), &Shape::Struct(number));
        }
        if resource.key.is_empty() {
            rules::check_identity(resource, "", self.faults);
        }
    }

    fn value(&mut self, field: Field<'n>, shape: &Shape) {
        let Some(node) = field.node else { return };
        match (shape, node.as_scalar()) {
            (Shape::Any, _) => {}
            (Shape::Scalar(Primitive::String, Limit::None), Some(scalar)) if scalar.ty == Type::Str => {}
            (Shape::Scalar(..), Some(scalar)) if is_deferred(&scalar.text) => {}
            (_, Some(scalar)) if is_lone_variable(&scalar.text) => {}
            (Shape::Scalar(primitive, limit), Some(scalar)) if primitive.admits(scalar) => {
                self.scalar(field, scalar, *primitive, limit);
            }
            (Shape::Scalar(primitive, _), scalar) => {
                self.faults.wrong_type(
                    field,
                    primitive.describe(),
                    scalar.and_then(|one| primitive.requoting(one)),
                );
            }
            (Shape::List(item), _) if node.as_list().is_some() => {
                for field in field.items() {
                    self.value(field, item);
                    // Only a field can be absent, so an empty item is no way out of its choices.
                    if let Shape::Scalar(_, Limit::Choices(choices)) = &**item
                        && !field.is_filled()
                        && !self.is_dropped
                        && !choices.contains(&"")
                    {
                        self.faults.not_a_choice(field, "", choices);
                    }
                }
            }
            (Shape::List(_), _) => self.faults.wrong_type(field, "a list", Some("start each item with `- `")),
            (Shape::Map(value), _) if node.as_map().is_some() => {
                for field in field.entries() {
                    self.value(field, value);
                }
            }
            (Shape::Struct(number), _) if node.as_map().is_some() => {
                self.fields(field, &self.kubernetes.structs[*number])
            }
            (Shape::Map(_) | Shape::Struct(_), _) => self.faults.wrong_type(field, "a map", None),
        }
    }

    fn scalar(&mut self, field: Field<'n>, scalar: &Scalar, primitive: Primitive, limit: &Limit) {
        if let Some((problem, help)) = primitive.flaw(&scalar.text) {
            return self.faults.push(Fault::new(Code::InvalidValue, field, problem).help(help));
        }
        match (limit, field.number()) {
            _ if self.is_dropped => {}
            (Limit::None, _) => {}
            (Limit::Choices(choices), _) => self.faults.choice(field, choices),
            // A Service's `targetPort` of 0 is the same as none.
            (Limit::Form(Form::PortName), Some(0.0)) if field.key == "targetPort" => {}
            (Limit::Form(Form::PortName), Some(_)) => self.faults.range(field, 1.0, 65535.0),
            (Limit::Form(_), Some(_)) => self.faults.range(field, 0.0, f64::INFINITY),
            (Limit::Form(form), None) => self.faults.form(field, *form),
            (Limit::Range(least, most), number) => {
                let number = number.or_else(|| parse_quantity(&scalar.text));
                if number.is_some_and(|number| number < *least || number > *most) {
                    self.faults.out_of_range(field, *least, *most);
                }
            }
        }
    }

    fn fields(&mut self, map: Field<'n>, owner: &'static Struct) {
        let (misshapen, around, was_dropped) = (self.faults.misshapen, self.around, self.is_dropped);
        let mut meant = Vec::new();
        for field in map.entries() {
            match owner.members.get(field.key) {
                Some(member) if member.releases.contains(self.release) => {
                    self.around = Some(owner);
                    self.is_dropped |= field.key == "status" && matches!(member.shape, Shape::Struct(_));
                    self.member(field, &member.shape, owner);
                    (self.around, self.is_dropped) = (around, was_dropped);
                }
                Some(member) => {
                    self.faults.unknown(map, field, member.releases.explain_absence(self.release))
                }
                None if self.faults.is_full() || (map.key.is_empty() && is_sops_metadata(field)) => {}
                None => {
                    let mut known: Vec<&str> = owner.members.keys().copied().collect();
                    known.sort_unstable();
                    let near = nearest(field.key, known);
                    meant.extend(near);
                    let spelling = near.map(|near| Help::respell(field.key, near));
                    self.faults.unknown(map, field, spelling.or_else(|| self.misplaced(field.key, owner)));
                }
            }
        }
        if self.is_dropped {
            return;
        }
        // A required field that is misspelt is one mistake, and has been told.
        for (key, presence) in owner.required.iter().filter(|(key, _)| !meant.contains(key)) {
            match presence {
                Presence::Filled => self.faults.require(map, key),
                Presence::Set if map.get(key).is_set() => {}
                Presence::Set => self.faults.missing(map, key),
            }
        }
        if let Some(rule) = owner.rule.filter(|_| self.faults.misshapen == misshapen) {
            rule(map, self.faults);
        }
        if owner.name == rules::SCHEMA {
            self.programs.check_syntax(map, self.faults);
        }
    }

    fn member(&mut self, field: Field<'n>, shape: &Shape, owner: &'static Struct) {
        // These hold a schema or something else, so the table has no type for them.
        if matches!(shape, Shape::Any) && owner.name == rules::SCHEMA {
            match (field.key, field.node) {
                ("additionalProperties", _) if field.is("true") || field.is("false") => {}
                ("additionalProperties" | "items", Some(node)) if node.as_map().is_some() => {
                    // The server reads these with a decoder of their own, which is not strict.
                    let start = self.faults.list.len();
                    self.fields(field, owner);
                    self.faults.accept_unknown_from(start);
                }
                ("additionalProperties" | "items", Some(_)) => self.faults.wrong_type(field, "a map", None),
                _ => {}
            }
        }
        self.value(field, shape);
    }

    /// Advice on an unknown field. One that is known a level up or down is most likely misindented.
    fn misplaced(&self, key: &str, owner: &Struct) -> Option<Help> {
        let holds = |shape: &Shape| matches!(shape, Shape::Struct(number) if self.kubernetes.structs[*number].members.contains_key(key));
        let homes = owner.members.iter().filter(|(name, member)| **name != "status" && holds(&member.shape));
        let is_outer = self.around.is_some_and(|outer| outer.members.contains_key(key));
        crate::fault::misindented(is_outer, &homes.map(|(name, _)| *name).collect::<Vec<_>>())
    }
}
