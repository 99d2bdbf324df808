//! All that the objects of a HelmRelease depend on.

use std::fmt;
use std::sync::Arc;

use krustomize_core::{Diagnostic, Id};
use krustomize_helm::{Charts, Release, Values};
use krustomize_yaml::{Node, Sources, Span, to_yaml};

use super::chart::Found;
use super::hooks::Hooks;
use super::post::PostRendering;
use super::scopes::Scopes;
use super::secrets::{altered, conceal, texts_in};
use super::spec::{is_set, release_name, text};
use super::values::Merged;
use crate::cluster::VariableFiles;
use crate::mask;
use crate::object::namespaced_name;

/// A HelmRelease with its chart and values worked out. See [`Renderer::render_release`](crate::Renderer::render_release).
#[derive(Clone)]
pub struct ReleasePlan {
    /// The HelmRelease's `namespace/name`.
    pub(super) name: String,
    pub(super) release: Release,
    /// Those of `release`, with their marks.
    pub(super) values: Node,
    /// The version that the chart must have.
    pub(super) tagged: Option<String>,
    pub(super) post: PostRendering,
    pub(super) hooks: Hooks,
    pub(super) scopes: Arc<Scopes>,
    pub(super) warnings: Vec<Diagnostic>,
    /// The warnings about values that are left out.
    pub(super) gaps: Vec<Diagnostic>,
}

impl ReleasePlan {
    pub(super) fn new(
        id: &Id,
        span: Span,
        spec: &Node,
        found: Found,
        merged: Merged,
        scopes: Arc<Scopes>,
    ) -> Self {
        let namespace = text(spec, "targetNamespace").unwrap_or(&id.namespace);
        let actions = ["install", "upgrade"];
        let mut release = Release::new(release_name(id, spec), namespace, found.chart, found.span);
        release.defaults = found.defaults;
        release.values = as_file(&merged.values);
        release.include_crds = actions.iter().any(|action| spec.text_at(&[action, "crds"]) != Some("Skip"));
        release.skip_schema_validation =
            actions.iter().any(|action| is_set(spec, &[action, "disableSchemaValidation"]));
        release.is_private = merged.is_given || spec.has_secret() || merged.values.has_secret();
        Self {
            name: namespaced_name(id),
            release,
            values: merged.values,
            tagged: found.tagged,
            post: PostRendering::of(spec, id, span),
            hooks: Hooks::of(spec),
            scopes,
            warnings: Vec::new(),
            gaps: merged.gaps,
        }
    }

    /// Keeps what its values have from Secrets and variable files out of messages and caches.
    pub(super) fn protect(&mut self, files: &VariableFiles, sources: &Sources) {
        let mut private: Vec<String> = texts_in(&self.values).iter().map(ToString::to_string).collect();
        self.values.any(&mut |part| {
            let is_given =
                sources.resolve(part.span).is_some_and(|(source, at)| files.holds(source.span(at)));
            let text = part.text().filter(|text| !mask::is_all(text) && *text != "true" && *text != "false");
            private.extend(text.filter(|_| is_given).map(ToString::to_string));
            for text in part.text().into_iter().chain(part.entries().iter().map(|entry| &entry.key)) {
                private.extend(files.values_in(text).map(str::to_owned));
            }
            false
        });
        self.release.is_private |= !private.is_empty();
        for text in private {
            conceal(&text, sources);
        }
    }

    /// Whether the two give the same objects, wherever they are written.
    pub fn same_as(&self, other: &Self) -> bool {
        self.release.same_as(&other.release)
            && self.post.same_as(&other.post)
            && (&self.hooks, &self.tagged) == (&other.hooks, &other.tagged)
            && self.gaps.iter().map(Diagnostic::message).eq(other.gaps.iter().map(Diagnostic::message))
    }

    /// Whether two renders of it can differ. Ask this only of one that has been rendered.
    pub fn may_vary(&self, charts: &Charts) -> bool {
        charts.may_vary(&self.release, self.hooks.runs_tests)
    }

    /// What helm is asked for.
    pub fn release(&self) -> &Release {
        &self.release
    }

    /// The same with other values in the place of the secret ones, if there are any.
    pub(super) fn with_secrets_altered(&self) -> Option<Release> {
        let values = altered(&self.values);
        let mut release = (values != self.values).then(|| self.release.clone())?;
        release.values = as_file(&values);
        Some(release)
    }

    pub(super) fn has_mask(&self) -> bool {
        self.values.any(&mut |part| {
            let keys = part.entries().iter().map(|entry| &entry.key);
            part.text().into_iter().chain(keys).any(|text| mask::shows_in(text))
        })
    }
}

fn as_file(values: &Node) -> Vec<Values> {
    vec![Values::File { name: "the release's values".to_owned(), content: to_yaml(values).into_bytes() }]
}

/// Shows the name alone, since the values may be secret.
impl fmt::Debug for ReleasePlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ReleasePlan").field(&self.name).finish()
    }
}
