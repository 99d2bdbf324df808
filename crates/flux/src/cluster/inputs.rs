//! What one Kustomization is rendered from: its spec, its source and its variables.

use krustomize_core::{Code, Diagnostic, Result, Setting, Sink};
use krustomize_yaml::{Entry, Node};

use super::UnitState;
use super::sources::{MissingSource, Recipe, Sources};
use crate::object::namespaced_name;
use crate::{Kustomization, Source, Variables};

/// All that a result depends on.
#[derive(PartialEq)]
pub(super) struct Inputs {
    pub(super) spec: Node,
    /// Nothing if it has no `sourceRef`.
    pub(super) recipe: Option<Result<Recipe, MissingSource>>,
    /// One for each entry of `substituteFrom`.
    pub(super) lookups: Vec<Lookup>,
}

/// What has been found for an entry of `substituteFrom`.
#[derive(PartialEq)]
pub(super) enum Lookup {
    Found(Node),
    /// It is optional, or bare variables stand in for it.
    NotNeeded,
    /// It may well be in the cluster.
    Unknown,
    Missing,
}

impl Inputs {
    pub(super) fn is_complete(&self) -> bool {
        matches!(self.recipe, Some(Ok(_))) && self.has_all_variables()
    }

    pub(super) fn has_all_variables(&self) -> bool {
        self.lookups.iter().all(|lookup| matches!(lookup, Lookup::Found(_)))
    }

    /// The files to render `kustomization` from, or else what becomes of it.
    pub(super) fn source(
        &self,
        kustomization: &Kustomization,
        sources: &mut Sources,
    ) -> Result<Source, UnitState> {
        let (id, why) = match &self.recipe {
            Some(Ok(recipe)) => return sources.make(recipe).map_err(UnitState::Failed),
            Some(Err(MissingSource::NoDirectory(id))) => (id, "is not available locally"),
            Some(Err(MissingSource::Extracted(id))) => (id, "is unpacked from an archive"),
            None => {
                let error = Diagnostic::error(kustomization.span, "this Kustomization has no `sourceRef`");
                return Err(UnitState::Failed(error));
            }
        };
        let span = kustomization.spec.source_ref.as_ref().map_or(kustomization.span, |source| source.span);
        let message =
            format!("{} is skipped, since {} {why}", namespaced_name(kustomization.id()), id.slashed());
        let warning = Diagnostic::coded(Code::FluxSource, span, message)
            .with_help("name a directory that holds this source")
            .needs(Setting::FluxSource(id.clone()));
        Err(UnitState::Skipped(warning))
    }

    /// The variables of `substituteFrom`, and then the `bare` ones, which stand in for any entry.
    pub(super) fn variables(&self, kustomization: &Kustomization, bare: &[Entry]) -> Result<Variables> {
        let references = kustomization.spec.substitute_from();
        let mut variables = Variables::default();
        for (reference, lookup) in references.iter().zip(&self.lookups) {
            match lookup {
                Lookup::Found(object) => variables.load(reference, object),
                Lookup::Missing => {
                    let message = format!("no Kustomization renders {}", reference.id.slashed());
                    let error = Diagnostic::error(reference.span, message)
                        .with_help("if it is made by other means, provide it or its variables in a file")
                        .needs(Setting::FluxVariables);
                    return Err(kustomization.annotate(error));
                }
                Lookup::NotNeeded | Lookup::Unknown => {}
            }
        }
        if !references.is_empty() {
            // Bare variables may be a Secret's, and then no message may point at them.
            let secret = references.iter().find(|reference| reference.id.kind == "Secret");
            variables.extend(bare, secret.map(|reference| reference.span));
        }
        Ok(variables)
    }

    pub(super) fn warn_of_unknown_variables(&self, kustomization: &Kustomization, sink: &Sink) {
        for (reference, lookup) in kustomization.spec.substitute_from().iter().zip(&self.lookups) {
            if *lookup == Lookup::Unknown {
                let message = format!("the variables of {} are not available", reference.id.slashed());
                let warning = Diagnostic::coded(Code::FluxUnset, reference.span, message)
                    .with_help("provide it or its variables in a file")
                    .needs(Setting::FluxVariables);
                sink.push(warning);
            }
        }
    }
}
