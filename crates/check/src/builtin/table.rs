//! Kubernetes' own types, from the table that `tools/kubernetes_schema.py` writes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use foldhash::HashMap;

use super::rules::rule_of;
use super::shape::{Limit, Member, Presence, Shape, Struct};
use crate::form::Form;
use crate::release::{Release, Releases};
use crate::scalar::Primitive;

#[derive(Debug, Default)]
pub(crate) struct Kubernetes {
    /// By kind, then by `apiVersion`.
    kinds: BTreeMap<&'static str, BTreeMap<&'static str, (usize, Releases)>>,
    pub(super) structs: Vec<Struct>,
    numbers: HashMap<&'static str, usize>,
}

impl Kubernetes {
    /// The table is read on first use, so other commands do not pay for it.
    pub(crate) fn get() -> &'static Self {
        static ONE: LazyLock<Kubernetes> = LazyLock::new(Kubernetes::read);
        &ONE
    }

    /// The releases that serve a kind in one version, if any does.
    pub(crate) fn releases(&self, api_version: &str, kind: &str) -> Option<Releases> {
        Some(self.kinds.get(kind)?.get(api_version)?.1)
    }

    /// Every `apiVersion` and kind that `release` serves.
    pub(crate) fn served(&self, release: Release) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.kinds.iter().flat_map(move |(kind, versions)| {
            versions
                .iter()
                .filter(move |(_, (_, releases))| releases.contains(release))
                .map(|(version, _)| (*version, *kind))
        })
    }

    pub(super) fn kind(&self, api_version: &str, kind: &str) -> Option<&Struct> {
        self.structs.get(self.kinds.get(kind)?.get(api_version)?.0)
    }

    /// The keys and the values that may stand at the end of `path`.
    pub(crate) fn allowed_at(
        &self,
        (api_version, kind): (&str, &str),
        path: &[Option<&str>],
        release: Release,
    ) -> Option<(Vec<String>, Vec<String>)> {
        let top = Shape::Struct(self.kinds.get(kind)?.get(api_version)?.0);
        let shape = path.iter().try_fold(&top, |shape, key| match (shape, key) {
            (Shape::Struct(number), Some(key)) => Some(&self.structs[*number].members.get(key)?.shape),
            (Shape::Map(inner), Some(_)) | (Shape::List(inner), None) => Some(&**inner),
            _ => None,
        })?;
        let owned = |names: &[&str]| names.iter().map(|name| (*name).to_owned()).collect();
        Some(match shape {
            Shape::Struct(number) => {
                let served =
                    self.structs[*number].members.iter().filter(|(_, one)| one.releases.contains(release));
                (served.map(|(name, _)| (*name).to_owned()).collect(), Vec::new())
            }
            Shape::Scalar(_, Limit::Choices(choices)) => (Vec::new(), owned(choices)),
            Shape::Scalar(Primitive::Boolean, _) => (Vec::new(), owned(&["true", "false"])),
            _ => return None,
        })
    }

    pub(super) fn number_of(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).copied()
    }

    fn read() -> Self {
        let mut all = Self::default();
        for line in krustomize_core::kubernetes::TYPES.lines().skip(2) {
            let mut cells = line.split('\t');
            let [owner, name, shape, rule, choices, form, releases] =
                std::array::from_fn(|_| cells.next().unwrap_or("-"));
            let releases = Releases::from_cell(releases);
            if rule == "kind" {
                let number = all.intern(shape);
                all.kinds.entry(name).or_default().insert(owner, (number, releases));
                continue;
            }
            let (shape, number) = (all.shape(shape, limit(choices, form)), all.intern(owner));
            let owner = &mut all.structs[number];
            owner.members.insert(name, Member { shape, releases });
            match rule {
                "required" => owner.required.push((name, Presence::Set)),
                "filled" => owner.required.push((name, Presence::Filled)),
                _ => {}
            }
        }
        all
    }

    fn intern(&mut self, name: &'static str) -> usize {
        *self.numbers.entry(name).or_insert_with(|| {
            self.structs.push(Struct { name, rule: rule_of(name), ..Struct::default() });
            self.structs.len() - 1
        })
    }

    fn shape(&mut self, cell: &'static str, limit: Limit) -> Shape {
        if let Some(item) = cell.strip_prefix("[]") {
            return Shape::List(Box::new(self.shape(item, limit)));
        }
        if let Some(value) = cell.strip_prefix("{}") {
            return Shape::Map(Box::new(self.shape(value, limit)));
        }
        let primitive = match cell {
            "any" => return Shape::Any,
            "string" => Primitive::String,
            "bytes" => Primitive::Bytes,
            "boolean" => Primitive::Boolean,
            "int32" => Primitive::Int32,
            "int64" => Primitive::Int64,
            "number" => Primitive::Number,
            "int-or-string" => Primitive::IntOrString,
            "quantity" => Primitive::Quantity,
            name => return Shape::Struct(self.intern(name)),
        };
        Shape::Scalar(primitive, limit)
    }
}

fn limit(choices: &'static str, form: &str) -> Limit {
    if choices != "-" {
        return Limit::Choices(choices.split(',').collect());
    }
    match form.split_once("..") {
        Some((least, most)) => {
            Limit::Range(least.parse().unwrap_or(0.0), most.parse().unwrap_or(f64::INFINITY))
        }
        None => Form::named(form).map_or(Limit::None, Limit::Form),
    }
}

#[cfg(test)]
mod tests {
    use super::super::rules::RULES;
    use super::*;

    /// A name that led nowhere would refuse every field, or leave a rule unused.
    #[test]
    fn every_name_is_in_the_table() {
        let all = Kubernetes::get();
        let empty = all.structs.iter().filter(|one| one.members.is_empty()).map(|one| one.name);
        let unused = RULES.iter().map(|(name, _)| *name).filter(|name| all.number_of(name).is_none());
        assert_eq!(empty.chain(unused).collect::<Vec<_>>(), [""; 0]);
    }

    #[test]
    fn every_form_is_known() {
        let forms =
            krustomize_core::kubernetes::TYPES.lines().skip(1).filter_map(|row| row.split('\t').nth(5));
        let unknown = forms.filter(|form| *form != "-" && matches!(limit("-", form), Limit::None));
        assert_eq!(unknown.collect::<Vec<_>>(), [""; 0]);
    }
}
