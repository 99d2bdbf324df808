//! `IAMPolicyGenerator`: a ServiceAccount that is bound to a Google service account.

use krustomize_yaml::{Node, Span};

use super::{Behavior, Generated};
use crate::config::{Fields, Word};
use crate::run::Run;
use crate::{Diagnostic, Result};

#[derive(Debug)]
pub(crate) struct IamPolicy {
    span: Span,
    name: Word,
    namespace: Word,
    account: String,
}

impl IamPolicy {
    pub(crate) fn read(fields: &mut Fields) -> Result<Self> {
        let span = fields.span;
        let cloud = fields.word("cloud")?;
        if cloud.as_str() != "gke" {
            return Err(Diagnostic::error(cloud.span, "the only `cloud` that this generator knows is `gke`"));
        }
        let (name, namespace) = fields
            .nested("kubernetesService", |service| Ok((service.word("name")?, service.word("namespace")?)))?;
        let (account, project) = fields
            .nested("serviceAccount", |account| Ok((account.word("name")?, account.word("projectId")?)))?;
        if name.is_empty() {
            return Err(Diagnostic::error(span, "this generator needs `kubernetesService.name`"));
        }
        Ok(Self { span, name, namespace, account: format!("{account}@{project}.iam.gserviceaccount.com") })
    }

    pub(super) fn generate(&self, run: &Run) -> Generated {
        let span = self.span;
        let text = |text: &str| Node::string(text, span);
        let annotations = Node::map([("iam.gke.io/gcp-service-account", text(&self.account))], span);
        let namespace =
            self.namespace.clone().non_empty().map(|namespace| ("namespace", namespace.to_node()));
        let metadata = Node::map(
            [("name", self.name.to_node()), ("annotations", annotations)].into_iter().chain(namespace),
            span,
        );
        let object = Node::map(
            [("apiVersion", text("v1")), ("kind", text("ServiceAccount")), ("metadata", metadata)],
            span,
        );
        Generated::new(run.resource(object), Behavior::Create, span)
    }
}
