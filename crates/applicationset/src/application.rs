//! From a template and one set of parameters to an Application.

use krustomize_core::Result;
use krustomize_yaml::{Entry, Node, Type};

use crate::params::{self, Params};
use crate::stop::{Outcome, Stop};
use crate::template::Renderer;
use crate::{fields, patch};

const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

/// The fields of `metadata` that Argo CD takes from a template.
const METADATA: [&str; 4] = ["name", "labels", "annotations", "finalizers"];

/// What the Applications of one generator have in common.
pub(crate) struct Blueprint<'a> {
    application: Node,
    patch: Option<&'a Node>,
    namespace: Option<&'a Node>,
    preserves_resources: bool,
}

impl<'a> Blueprint<'a> {
    pub(crate) fn new(set: &'a Node, generator: &Node) -> Result<Self> {
        let spec = fields::required(set, "spec")?;
        let mut template = fields::map(fields::required(spec, "template")?)?.clone();
        if let Some(own) = generator.get("template") {
            template = fill(fields::map(own)?, &template);
        }
        let span = template.span;
        let mut metadata = fields::map(fields::required(&template, "metadata")?)?.clone();
        if let Some(metadata) = metadata.as_map_mut() {
            metadata.retain(|entry| METADATA.contains(&entry.key.as_str()));
        }
        let application = [
            ("apiVersion", Node::string("argoproj.io/v1alpha1", span)),
            ("kind", Node::string("Application", span)),
            ("metadata", metadata),
            ("spec", fields::map(fields::required(&template, "spec")?)?.clone()),
        ];
        Ok(Self {
            application: Node::map(application, span),
            patch: spec.get("templatePatch"),
            namespace: set.at(&["metadata", "namespace"]),
            preserves_resources: match spec.get("syncPolicy") {
                Some(policy) => fields::flag(policy, "preserveResourcesOnDeletion")?,
                None => false,
            },
        })
    }

    pub(crate) fn render(&self, params: &Params, renderer: &Renderer) -> Outcome<Node> {
        let span = self.application.span;
        let data = params.clone().into();
        renderer.work().charge_at(self.application.weight(), span)?;
        let mut application = self.application.clone();

        // Without parameters Argo CD takes the template as it is, and does not get as far as the finalizer.
        if !params.is_empty() {
            application = renderer.tree(&application, &data)?;
            if !self.preserves_resources
                && let Some(metadata) = application.make_map(&["metadata"], span)
                && metadata.get("finalizers").is_none_or(Node::is_null_or_empty)
            {
                metadata.insert("finalizers", Node::list([Node::string(FINALIZER, span)], span));
            }
        }
        if let Some(source) = self.patch {
            let text = renderer.text(fields::string(source)?, source.span, &data)?;
            let patch = params::parse(&text, source.span).map_err(|cause| {
                Stop::error(source.span, format!("the rendered `templatePatch` is not valid YAML: {cause}"))
            })?;
            renderer.work().charge_at(patch.weight(), source.span)?;
            application = patch::apply(&application, &patch)?;
        }
        if let Some(metadata) = application.make_map(&["metadata"], span) {
            match self.namespace {
                Some(namespace) => metadata.insert("namespace", namespace.clone()),
                None => drop(metadata.remove("namespace")),
            }
        }
        Ok(application)
    }
}

/// A generator's `own` template, with the `common` one wherever it is empty.
fn fill(own: &Node, common: &Node) -> Node {
    let (Some(own_map), Some(common_map)) = (own.as_map(), common.as_map()) else {
        return if is_zero(own) { common } else { own }.clone();
    };
    let places = common_map.positions(own_map.iter().map(|entry| entry.key.as_str()));
    let filled = own_map.iter().zip(places).map(|(entry, place)| match place {
        // Argo CD holds `valuesObject` as one piece of JSON.
        Some(at) if entry.key != "valuesObject" || entry.value.is_null() => {
            Entry::new(entry.key.clone(), entry.span, fill(&entry.value, &common_map[at].value))
        }
        _ => entry.clone(),
    });
    let mut map = common_map.clone();
    map.overlay(&filled.collect::<Vec<_>>());
    Node::new(map, common.span)
}

/// Whether Go cannot tell this from an absent field.
fn is_zero(node: &Node) -> bool {
    node.is_null_or_empty()
        || node.as_scalar().is_some_and(|scalar| match scalar.ty {
            Type::Bool => !fields::is_true(&scalar.text),
            Type::Int => scalar.text == "0",
            _ => scalar.text.is_empty(),
        })
}
