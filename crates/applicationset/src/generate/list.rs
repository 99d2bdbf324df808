//! The `list` generator.

use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::Node;

use super::context::Context;
use crate::fields;
use crate::params::{self, Params};

pub(super) fn generate(spec: &Node, context: &Context) -> Result<Vec<Params>> {
    let mut sets = Vec::new();
    for element in fields::items(spec, "elements")? {
        let entries = fields::map(element)?.entries();
        sets.push(if context.is_nested() { params::from_entries(entries) } else { flat(element)? });
    }
    if let Some(source) = spec.get("elementsYaml") {
        let elements = params::parse(fields::string(source)?, source.span).map_err(|cause| {
            Diagnostic::error(source.span, format!("`elementsYaml` is not valid YAML: {cause}"))
        })?;
        if elements.as_list().is_none() && !elements.is_null() {
            return Err(Diagnostic::expected("a list of maps", &elements));
        }
        for element in elements.items() {
            sets.push(params::from_entries(fields::map(element)?.entries()));
        }
    }
    for set in &sets {
        context.charge(set, spec.span)?;
    }
    Ok(sets)
}

fn flat(element: &Node) -> Result<Params> {
    let string =
        |node| fields::string(node).map_err(|error| error.with_note("other types need `goTemplate: true`"));
    let mut set = Params::new();
    for entry in element.entries().iter().filter(|entry| entry.key != "values") {
        set.insert(entry.key.as_str().into(), string(&entry.value)?.into());
    }
    for entry in fields::entries(element, "values")? {
        set.insert(format!("values.{}", entry.key).into(), string(&entry.value)?.into());
    }
    Ok(set)
}
