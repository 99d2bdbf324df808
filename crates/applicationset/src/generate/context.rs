//! What all generators are given, and what they give back.

use gotmpl::Value;
use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::{Node, Span};

use crate::inputs::Inputs;
use crate::params::Params;
use crate::stop::Outcome;
use crate::template::Renderer;
use crate::{fields, limits};

pub(crate) struct Context<'a> {
    pub(crate) inputs: &'a Inputs<'a>,
    pub(crate) renderer: &'a Renderer,
}

#[derive(Default)]
pub(crate) struct Generated {
    pub(crate) sets: Vec<Params>,
    /// Why Argo CD may have more sets than these.
    pub(crate) gaps: Vec<String>,
}

impl From<Vec<Params>> for Generated {
    fn from(sets: Vec<Params>) -> Self {
        Self { sets, gaps: Vec::new() }
    }
}

/// Runs one item of a `matrix` or `merge`, after filling in the given parameters.
pub(super) type Child<'a> = dyn Fn(&Node, &Params) -> Outcome<Generated> + 'a;

impl Context<'_> {
    /// Whether parameters are nested, as Go templates want them, or flat with dots in their keys.
    pub(super) fn is_nested(&self) -> bool {
        self.renderer.is_go()
    }

    pub(super) fn charge(&self, params: &Params, span: Span) -> Result<()> {
        let size = limits::weigh(&params.clone().into()).map_err(|cause| Diagnostic::error(span, cause))?;
        self.renderer.work().charge_at(size, span)
    }

    /// Finishes a set by adding the `values` of the generator `spec`. They see the set, but not each other.
    pub(super) fn with_values(&self, mut params: Params, spec: &Node) -> Outcome<Params> {
        self.charge(&params, spec.span)?;
        let data = Value::from(params.clone());
        let mut values = Params::new();
        for entry in fields::entries(spec, "values")? {
            let text = self.renderer.text(fields::string(&entry.value)?, entry.value.span, &data)?;
            values.insert(entry.key.as_str().into(), text.into());
        }
        if !self.is_nested() {
            params.extend(values.into_iter().map(|(key, value)| (format!("values.{key}").into(), value)));
        } else if !values.is_empty() {
            params.insert("values".into(), self.renderer.string_map(values));
        }
        Ok(params)
    }
}
