//! `namespace`.

use krustomize_compat::Code;
use krustomize_patch::{Cause, Effects, Scope};
use krustomize_yaml::Node;

use crate::config::{Fields, Word, expected};
use crate::resource::{Pending, Resource, ResourceList};
use crate::run::Run;
use crate::tables::{FieldSpec, Specs, Table, Tables, specs_for};
use crate::{Diagnostic, Result};

#[derive(Debug)]
pub(crate) struct Namespace {
    pub(super) name: Word,
    specs: Specs,
    unset_only: bool,
    subjects: Subjects,
}

/// Which subjects of a role binding get the namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Subjects {
    NamedDefault,
    ServiceAccounts,
    None,
}

impl Namespace {
    pub(crate) fn new(name: Word, specs: Specs) -> Self {
        Self { name, specs, unset_only: false, subjects: Subjects::NamedDefault }
    }

    /// Reads the options that only `NamespaceTransformer` has.
    pub(crate) fn with_options(self, fields: &mut Fields) -> Result<Self> {
        let mode = fields.word("setRoleBindingSubjects")?;
        let subjects = match mode.as_str() {
            "" | "defaultOnly" => Subjects::NamedDefault,
            "allServiceAccounts" => Subjects::ServiceAccounts,
            "none" => Subjects::None,
            _ => {
                return Err(Diagnostic::error(
                    mode.span,
                    "expected `defaultOnly`, `allServiceAccounts` or `none`",
                ));
            }
        };
        Ok(Self { unset_only: fields.flag("unsetOnly")?, subjects, ..self })
    }

    pub(super) fn apply(
        &self,
        run: &Run,
        resources: &mut ResourceList,
        tables: &Tables,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        if self.name.is_empty() {
            return Ok(());
        }
        for resource in resources.iter_mut() {
            if resource.state.from_helm {
                run.place_in_release(resource, &self.name);
            } else {
                resource.remember_id();
                self.place(run, resource, self.specs.or_table(tables, Table::Namespace), notices)?;
            }
        }
        resources.check_unique(self.name.span, notices)
    }

    pub(super) fn place(
        &self,
        run: &Run,
        resource: &mut Resource,
        specs: &[FieldSpec],
        notices: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let id = resource.id.clone();
        if run.schema().scope_in_kustomize(&id.api_version, &id.kind).is_none() {
            remember_namespace(resource, &self.name);
        }
        let is_binding = |kind: &str| matches!(kind, "RoleBinding" | "ClusterRoleBinding");
        let handled = |spec: &FieldSpec| match spec.path.as_str() {
            "metadata/namespace" => true,
            "metadata/name" => id.api_version != "v1",
            "subjects/namespace" => is_binding(&spec.gvk.kind),
            _ => false,
        };
        run.edit(resource, notices, |object, effects| {
            if !id.cluster_scoped {
                self.set_in(object, &["metadata"], effects)?;
            }
            if is_binding(&id.kind) {
                self.set_subjects(object, effects)?;
            }
            specs_for(specs, &id).into_iter().filter(|spec| !handled(spec)).try_for_each(|spec| {
                spec.edit_with_nulls(object, self.name.span, &mut |field| {
                    self.set(field, spec.create, effects)
                })
            })
        })
    }

    fn set_subjects(&self, binding: &mut Node, effects: &mut Effects) -> Result<()> {
        let chosen = |subject: &Node| match self.subjects {
            Subjects::NamedDefault => subject.text_at(&["name"]) == Some("default"),
            Subjects::ServiceAccounts => subject.text_at(&["kind"]) == Some("ServiceAccount"),
            Subjects::None => false,
        };
        let Some(subjects) = binding.get_mut("subjects").and_then(Node::as_list_mut) else { return Ok(()) };
        subjects
            .items_mut()
            .iter_mut()
            .filter(|subject| chosen(subject))
            .try_for_each(|subject| self.set_in(subject, &[], effects))
    }

    fn set_in(&self, node: &mut Node, keys: &[&str], effects: &mut Effects) -> Result<()> {
        let span = self.name.span;
        match node.make_map(keys, span) {
            Some(map) => self.set(map.get_or_insert_with("namespace", || Node::null(span)), true, effects),
            None => Ok(()),
        }
    }

    fn set(&self, field: &mut Node, create: bool, effects: &mut Effects) -> Result<()> {
        field.as_scalar().ok_or_else(|| expected("a namespace", field))?;
        if !self.unset_only || field.text().is_none_or(|text| text.is_empty()) {
            effects.overwrite(field, &self.name.to_node(), create);
        }
        Ok(())
    }
}

/// An object whose kind proves to be cluster-scoped gets its old namespace back at the end. Until then
/// it keeps the new one, by which later patches may select it.
fn remember_namespace(resource: &mut Resource, namespace: &Word) {
    let before = resource.node.at(&["metadata", "namespace"]).cloned();
    resource.pending.push(Pending::Namespace { span: namespace.span, before });
}

impl Run<'_> {
    /// Gives a chart's object `namespace`, as `helm install` would, unless the chart has written one.
    pub(crate) fn place_in_release(&self, resource: &mut Resource, namespace: &Word) {
        let scope = self.schema().scope(&resource.id.api_version, &resource.id.kind);
        let is_cluster_scoped = scope == Some(Scope::Cluster)
            || self.schema().may_be_cluster_scoped(&resource.id.api_version, &resource.id.kind);
        if namespace.is_empty() || !resource.id.namespace.is_empty() || is_cluster_scoped {
            return;
        }
        resource.remember_id();
        if scope.is_none() {
            remember_namespace(resource, namespace);
        }
        let reason = "kustomize leaves a chart's objects as helm prints them";
        let mut value = namespace.to_node();
        self.differences().mark_absent(&mut value, Cause::new(Code::ChartNamespace, namespace.span, reason));
        if let Some(metadata) = resource.node.make_map(&["metadata"], namespace.span) {
            metadata.insert("namespace", value);
        }
        resource.refresh(self.schema());
    }
}
