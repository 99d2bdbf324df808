//! Schemas that are made of others: `allOf`, `anyOf`, `oneOf`, `not` and `if`.

use std::mem;

use krustomize_core::Code;
use krustomize_yaml::Node;

use super::schema::{list, texts};
use super::walk::{Scope, Walk};
use crate::fault::{Fault, Faults};
use crate::field::Field;

impl<'w, 'n> Walk<'w, 'n> {
    pub(super) fn combinations(&mut self, field: Field<'n>, part: &'w Node, mut scope: Scope<'w>) {
        scope.is_partial = true;
        scope.nesting += 1;
        for each in list(part, "allOf") {
            self.value(field, each, scope);
        }
        for key in ["anyOf", "oneOf"] {
            self.alternatives(field, list(part, key), key == "oneOf", scope);
        }
        if let Some(refused) = part.get("not")
            && self.fits(field, refused, scope) == Some(true)
        {
            match texts(refused, "required").collect::<Vec<_>>()[..] {
                [] => self.faults.invalid(field, "has a value that its schema rules out"),
                [key] => self.faults.conflict(field, format!("cannot have `{key}`")),
                ref keys => {
                    self.faults.conflict(field, format!("cannot have all of `{}`", keys.join("`, `")))
                }
            }
        }
        if let Some(holds) = part.get("if").and_then(|condition| self.fits(field, condition, scope))
            && let Some(consequence) = part.get(if holds { "then" } else { "else" })
        {
            self.value(field, consequence, scope);
        }
    }

    fn alternatives(&mut self, field: Field<'n>, forms: &'w [Node], only_one: bool, scope: Scope<'w>) {
        let gaps = self.gap_count();
        let mut misfits = Vec::new();
        for form in forms {
            let faults = self.attempt(field, form, scope);
            match faults.list.is_empty() {
                true if !only_one => return,
                true => {}
                false => misfits.push(faults),
            }
        }
        let keys = forms.iter().flat_map(|form| texts(form, "required")).fold(Vec::new(), |mut keys, key| {
            keys.extend(Some(key).filter(|key| !keys.contains(key)));
            keys
        });
        let given: Vec<&str> = keys.iter().copied().filter(|key| field.anchor.get(key).is_some()).collect();
        let fitting = forms.len() - misfits.len();
        // A value that is not known yet, like a schema that was not read, fits every form.
        if forms.is_empty()
            || fitting == 1
            || (fitting > 1 && (gaps != self.gap_count() || !field.is_known()))
        {
            return;
        }
        if fitting > 1 {
            return match given[..] {
                [_, _, ..] => {
                    self.faults.conflict(field, format!("may have only one of `{}`", given.join("`, `")))
                }
                _ => self.faults.conflict(field, "fits more than one of the forms that its schema allows"),
            };
        }
        // The form that the value got furthest into is the one that was meant.
        let depth =
            |faults: &Faults| faults.list.iter().map(|fault| fault.depth(field.anchor)).min().unwrap_or(0);
        let deepest = misfits.iter().map(depth).max().unwrap_or(0);
        misfits.retain(|faults| {
            depth(faults) == deepest
                && (deepest > 0 || faults.list.iter().all(|one| one.code != Code::WrongType))
        });
        match <[Faults; 1]>::try_from(misfits) {
            Ok([meant]) => meant.list.into_iter().for_each(|fault| self.faults.push(fault)),
            Err(_) if given.is_empty() && !keys.is_empty() && field.anchor.as_map().is_some() => {
                self.faults.push(Fault::new(
                    Code::MissingField,
                    field,
                    format!("needs one of `{}`", keys.join("`, `")),
                ));
            }
            Err(_) => self.faults.invalid(field, "fits none of the forms that its schema allows"),
        }
    }

    /// Nothing if that cannot be told.
    fn fits(&mut self, field: Field<'n>, part: &'w Node, scope: Scope<'w>) -> Option<bool> {
        let gaps = self.gap_count();
        let fits = self.attempt(field, part, scope).list.is_empty();
        (!fits || (gaps == self.gap_count() && field.is_known())).then_some(fits)
    }

    /// The faults that `field` would have under `part`.
    fn attempt(&mut self, field: Field<'n>, part: &'w Node, scope: Scope<'w>) -> Faults<'n> {
        let (told, ruled) = (mem::take(&mut self.faults), self.ruled.len());
        self.value(field, part, scope);
        self.ruled.truncate(ruled);
        mem::replace(&mut self.faults, told)
    }

    fn gap_count(&self) -> usize {
        self.gaps.broken.len() + self.gaps.unsupported.len()
    }
}
