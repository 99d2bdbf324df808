//! Labels for a custom resource.
//!
//! kustomize's built-in field specs go by the kind's name alone. So a custom `Service` gets a selector
//! that it has no use for, and a `Rollout`'s pods get no label. Here the object's shape decides.

use std::sync::LazyLock;

use foldhash::HashSet;
use krustomize_core::schema::is_embedded_pod_spec;
use krustomize_core::{Cause, Code, Diagnostic, Gvk, kubernetes};
use krustomize_kustomization::Pairs;
use krustomize_patch::{Differences, Effects, FieldSpec};
use krustomize_yaml::{Entry, Node, Span, Text};
use smallvec::SmallVec;

use super::Writer;
use crate::resource::{Resource, ResourceList};
use crate::tables::{Table, Tables};

/// Below these keys lie pieces of other objects, as in a policy's rules or a chart's values.
const FOREIGN: [&str; 7] = ["values", "valuesObject", "patches", "mutate", "validate", "generate", "status"];

/// A Deployment's field specs for its pod template, as seen from the template.
static IN_TEMPLATE: LazyLock<Vec<FieldSpec>> = LazyLock::new(|| {
    let specs = Tables::defaults().get(Table::CommonLabels).iter();
    let specs = specs.filter(|spec| spec.gvk.kind == "Deployment" && spec.path.starts_with("spec/template/"));
    specs.map(|spec| spec.below(2)).collect()
});

/// The workloads whose pod template a Rollout's `workloadRef` may borrow: their namespaces, kinds and names.
#[derive(Default)]
pub(super) struct Workloads(HashSet<[Text; 3]>);

impl Workloads {
    pub(super) fn of(resources: &ResourceList) -> Self {
        let mut workloads = Self::default();
        if resources.iter().any(|resource| Self::borrowed_by(resource).is_some()) {
            for resource in resources.iter() {
                let namespace = resource.id.effective_namespace();
                workloads
                    .0
                    .extend(resource.names().map(|had| [namespace, had.kind, had.name].map(Text::from)));
            }
        }
        workloads
    }

    fn borrowed_by(rollout: &Resource) -> Option<[Text; 3]> {
        if rollout.id.kind != "Rollout" {
            return None;
        }
        let reference = rollout.node.at(&["spec", "workloadRef"])?;
        let (kind, name) = (reference.text_at(&["kind"])?, reference.text_at(&["name"])?);
        Some([rollout.id.effective_namespace(), kind, name].map(Text::from))
    }

    fn lend_to(&self, rollout: &Resource) -> bool {
        Self::borrowed_by(rollout).is_some_and(|workload| self.0.contains(&workload))
    }
}

/// Where a custom resource is labelled otherwise than in kustomize.
pub(super) struct Custom<'s> {
    /// The built-in specs that only fit the name of its kind.
    stray: Vec<&'s FieldSpec>,
    /// Whether it has pod templates to label.
    templates: bool,
    /// Whether its selector picks the pods of another object's template, which the step labels.
    borrows_template: bool,
}

impl<'s> Custom<'s> {
    /// Takes the stray specs out of `specs`. Gives nothing if kustomize is right about `resource`.
    pub(super) fn find(
        step: &Pairs,
        resource: &Resource,
        specs: &mut SmallVec<[&'s FieldSpec; 12]>,
        workloads: &Workloads,
    ) -> Option<Self> {
        let is_for_a_kind = |spec: &FieldSpec| spec.is_built_in() && !spec.gvk.kind.is_empty();
        if !(step.labels_templates() || specs.iter().any(|spec| is_for_a_kind(spec)))
            || !kubernetes::is_custom(&resource.id.api_version, &resource.id.kind)
        {
            return None;
        }
        let spec = resource.node.get("spec");
        let has_own_template = spec.is_some_and(has_own_template);
        let is_stray = |spec: &FieldSpec| {
            is_for_a_kind(spec) && !(has_own_template && spec.path.starts_with("spec/template/"))
        };
        let stray: Vec<&FieldSpec> = specs.iter().copied().filter(|spec| is_stray(spec)).collect();
        specs.retain(|spec| !is_stray(spec));
        // Knative refuses any change to a template that has a name of its own.
        let is_frozen = resource.id.group() == "serving.knative.dev"
            && spec.is_some_and(|spec| spec.at(&["template", "metadata", "name"]).is_some());
        let templates = step.labels_templates() && !is_frozen && spec.is_some_and(has_template);
        let borrows_template = workloads.lend_to(resource);
        (templates || borrows_template || !stray.is_empty()).then_some(Self {
            stray,
            templates,
            borrows_template,
        })
    }

    pub(super) fn write(&self, step: &Writer, object: &mut Node, effects: &mut Effects) {
        effects.spread(object);
        let mut theirs = object.clone();
        for spec in &self.stray {
            if let Err(error) = effects.aside(|effects| step.write(spec, &mut theirs, effects)) {
                effects.note(Code::Shape, error.span(), "this is no map, and is no place for labels");
            }
        }
        let ours = Writer { in_kustomize: false, ..*step };
        if let Some(spec) = object.get_mut("spec").filter(|_| self.templates) {
            effects.alone(|effects| self.label(&ours, spec, effects));
        } else if self.borrows_template
            && let Some(selector) = object.get_mut("spec").and_then(|spec| spec.get_mut("selector"))
        {
            effects.alone(|effects| keep_matching(&ours, selector, false, effects));
        }
        self.mark(object, theirs, step.span(), effects.differences);
        effects.spread(object);
    }

    fn mark(&self, object: &mut Node, mut theirs: Node, span: Span, differences: &Differences) {
        let missed =
            Cause::new(Code::MissedLabel, span, "kustomize labels the pod templates of built-in kinds only");
        if self.stray.is_empty() {
            return differences.compare(object, &theirs, missed);
        }
        // No stray spec leads into a real template, so what differs there has the other cause.
        if let Some((ours, theirs)) = own_template(object).zip(own_template(&mut theirs)) {
            differences.compare(ours, theirs, missed);
            theirs.clone_from(ours);
        }
        let reason = "kustomize confuses this custom kind with the built-in one of the same name";
        differences.compare(object, &theirs, Cause::new(Code::StrayLabel, span, reason));
    }

    fn label(&self, step: &Writer, node: &mut Node, effects: &mut Effects) {
        if !has_template(node) {
            return;
        }
        if let Some(list) = node.as_list_mut() {
            for item in list.items_mut() {
                self.label(step, item, effects);
            }
            return;
        }
        let Some(map) = node.as_map_mut() else { return };
        let template = map.iter().find(|entry| is_template(entry));
        let has_selected = template.is_some();
        let spared = match (map.get("selector"), template) {
            (Some(selector), Some(template)) if !step.selects => {
                held_by(selector, &template.value, step, effects)
            }
            _ => Vec::new(),
        };
        let step = &Writer { spared: &spared, ..*step };
        for entry in map.entries_mut() {
            // What does not fit a Deployment's shape is left alone.
            if is_template(entry) {
                for spec in IN_TEMPLATE.iter().filter(|spec| step.selects || spec.create) {
                    let _ = step.write(spec, &mut entry.value, effects);
                }
            } else if entry.key == "selector" && has_selected && entry.value.as_map().is_some() {
                let is_plain = is_plain(&entry.value);
                if !step.selects {
                    keep_matching(step, &mut entry.value, is_plain, effects);
                    continue;
                }
                match entry.value.as_map_mut().filter(|_| is_plain) {
                    Some(labels) => step.set(labels, &HashSet::default(), effects),
                    None => {
                        let spec = FieldSpec::new(Gvk::default(), "matchLabels", true, Span::NONE);
                        let _ = step.write(&spec, &mut entry.value, effects);
                    }
                }
            } else if !FOREIGN.contains(&entry.key.as_str()) {
                self.label(step, &mut entry.value, effects);
            }
        }
    }
}

/// Whether `selector` is a map of labels, like a Service's.
fn is_plain(selector: &Node) -> bool {
    selector.entries().iter().any(|field| !field.key.starts_with("match"))
}

/// The keys for which the author of `selector` has asked for another value than the step gives. The Services
/// ask for that value too, and a step that labels no selectors leaves them alone. So the pods must keep it.
fn held_by(selector: &Node, template: &Node, step: &Writer, effects: &mut Effects) -> Vec<Text> {
    let labels = if is_plain(selector) { Some(selector) } else { selector.get("matchLabels") };
    let mut held = Vec::new();
    for pair in step.pairs {
        if let Some(label) = labels.and_then(|labels| labels.get(&pair.key)?.as_scalar())
            && label.link.is_none()
            && template.text_at(&["metadata", "labels", &pair.key]) == Some(label.text.as_str())
            && pair.value.text() != Some(&label.text)
        {
            let message = format!("the pods keep their label `{}`, since the selector asks for it", pair.key);
            let warning = Diagnostic::coded(Code::IgnoredText, pair.span, message)
                .related(selector.span, "the selector")
                .with_help("use `includeSelectors` to change the selectors too");
            effects.diagnostics.push(warning);
            held.push(pair.key.clone());
        }
    }
    held
}

/// Gives the labels that `selector` has already the values that its template is getting.
fn keep_matching(step: &Writer, selector: &mut Node, is_plain: bool, effects: &mut Effects) {
    let labels = if is_plain { Some(selector) } else { selector.get_mut("matchLabels") };
    let Some(labels) = labels else { return };
    for pair in step.pairs.iter().filter(|pair| !step.spared.contains(&pair.key)) {
        if let Some(label) = labels.get_mut(&pair.key) {
            effects.overwrite(label, &pair.value, true);
        }
    }
}

/// Takes a label that only this engine has put into a selector out again, if a later step has taken it from the
/// template beside it. Gives nothing if there is none at or below `node`.
pub(crate) fn widen_selectors(node: &Node, differences: &Differences) -> Option<Node> {
    let template = node.entries().iter().find(|entry| is_template(entry));
    node.with_children(|entry, child| match entry.filter(|entry| entry.key == "selector").and(template) {
        Some(template) => widen(child, &template.value, differences),
        None => widen_selectors(child, differences),
    })
}

fn widen(selector: &Node, template: &Node, differences: &Differences) -> Option<Node> {
    let misses = |label: &Entry| {
        differences.is_absent(&label.value)
            && differences.cause(&label.value).is_some_and(|cause| cause.code == Code::MissedLabel)
            && template.at(&["metadata", "labels", &label.key]) != Some(&label.value)
    };
    let keys: &[&str] = if is_plain(selector) { &[] } else { &["matchLabels"] };
    selector.at(keys)?.entries().iter().find(|label| misses(label))?;
    let mut widened = selector.clone();
    widened.make_map(keys, selector.span)?.retain(|label| !misses(label));
    Some(widened)
}

/// Whether this field is a pod template: a pod's `spec`, with `metadata` beside it or room for that.
fn is_template(Entry { key, value, .. }: &Entry) -> bool {
    let is_named_so = key == "template" || key.ends_with("Template");
    (is_named_so || value.get("metadata").is_some())
        && value.get("kind").is_none()
        && value.get("spec").is_some_and(|spec| is_embedded_pod_spec("spec", spec))
}

fn has_own_template(spec: &Node) -> bool {
    spec.entries().iter().any(|entry| entry.key == "template" && is_template(entry))
}

fn own_template(object: &mut Node) -> Option<&mut Node> {
    object.get_mut("spec").filter(|spec| has_own_template(spec))?.get_mut("template")
}

fn has_template(node: &Node) -> bool {
    let mut own = node.entries().iter().filter(|entry| !FOREIGN.contains(&entry.key.as_str()));
    own.any(|entry| is_template(entry) || has_template(&entry.value)) || node.items().iter().any(has_template)
}
