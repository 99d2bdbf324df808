//! Labels and annotations.

mod custom;

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashSet;
use krustomize_core::{Cause, Code, Diagnostic, Gvk, Result, Sink};
use krustomize_kustomization::{Pairs, Reach};
use krustomize_patch::{Effects, FieldSpec, Sharing};
use krustomize_yaml::{Entry, Link, Map, Node, Span, Text, Type};

use crate::context::Context;
use crate::replay::needs_correction;
use crate::resource::{Pending, Pods, Resource, ResourceList};
use crate::step::{Action, Step};
use crate::tables::{Table, Tables, append_new, specs_for};
pub(crate) use custom::widen_selectors;
use custom::{Custom, Workloads};

const CLAIM_LABELS: &str = "spec/volumeClaimTemplates[]/metadata/labels";

pub(super) fn kind_name(step: &Pairs) -> &'static str {
    if step.reach == Reach::CommonAnnotations { "AnnotationsTransformer" } else { "LabelTransformer" }
}

pub(super) fn action(step: &Pairs) -> Action {
    let annotates = step.reach == Reach::CommonAnnotations
        || step.specs.first().is_some_and(|spec| spec.path.ends_with("annotations"));
    let span = step.pairs.first().map_or(Span::NONE, |pair| pair.span);
    Action::new(if annotates { Step::Annotations } else { Step::Labels }, span)
}

fn all_specs<'a>(step: &'a Pairs, tables: &'a Tables, sink: &Sink) -> Result<Cow<'a, [FieldSpec]>> {
    let (selectors, templates, claims) = match step.reach {
        Reach::Own => return Ok(Cow::Borrowed(&step.specs)),
        Reach::CommonLabels => return Ok(Cow::Borrowed(tables.get(Table::CommonLabels))),
        Reach::CommonAnnotations => return Ok(Cow::Borrowed(tables.get(Table::CommonAnnotations))),
        Reach::Labels { selectors, templates, claims } => (selectors, templates, claims),
    };
    let mut specs = step.specs.clone();
    append_new(&mut specs, tables.get(Table::Labels), sink)?;
    if selectors {
        append_new(&mut specs, tables.get(Table::CommonLabels), sink)?;
        return Ok(Cow::Owned(specs));
    }
    if templates.is_some() {
        append_new(&mut specs, tables.get(Table::TemplateLabels), sink)?;
    }
    match claims {
        Some(true) => append_new(&mut specs, tables.get(Table::VolumeClaimTemplateLabels), sink)?,
        Some(false) => specs.retain(|spec| !(spec.is_built_in() && spec.path == CLAIM_LABELS)),
        None => {}
    }
    append_new(&mut specs, &[metadata_labels()], sink)?;
    Ok(Cow::Owned(specs))
}

pub(super) fn apply(step: &Pairs, cx: Context, resources: &mut ResourceList, tables: &Tables) -> Result<()> {
    let specs = all_specs(step, tables, cx.sink())?;
    if step.pairs.is_empty() {
        return Ok(());
    }
    let reaches_pods = specs.iter().any(|spec| spec.path.ends_with("template/metadata/labels"));
    let keys: Arc<[Span]> = step.pairs.iter().map(|pair| pair.span).collect();
    let size = step
        .pairs
        .iter()
        .map(|pair| size_of::<Entry>() + pair.key.len() + pair.value.text().map_or(0, |text| text.len()))
        .sum::<usize>();
    // A step that would use up the budget bit by bit is refused at once.
    if cx.reader.afford(size.saturating_mul(resources.slots().len()), Span::NONE).is_err() {
        let reached = |resource: &&Resource| specs_for(&specs, &resource.id).iter().any(|spec| spec.create);
        cx.reader.afford(
            size.saturating_mul(resources.iter().filter(reached).count()),
            keys.first().copied().unwrap_or_default(),
        )?;
    }
    let workloads = if step.labels_templates() { Workloads::of(resources) } else { Workloads::default() };
    let followers = selectors_to_follow(step, resources);
    let may_differ = !cx.differences().is_empty();
    for (at, resource) in resources.iter_mut().enumerate() {
        let mut specs = specs_for(&specs, &resource.id);
        let custom = Custom::find(step, resource, &mut specs, &workloads);
        // kustomize adds one value to all of an object's places. With one place that cannot show.
        let single = custom.is_none() && matches!(specs[..], [only] if only.path.starts_with("metadata/"));
        let links = (!single).then(|| resource.reserve_links(step.pairs.len()));
        let writer = Writer {
            pairs: &step.pairs,
            size,
            links,
            in_kustomize: true,
            selects: step.labels_selectors(),
            spared: &[],
        };
        if writer.selects
            && (custom.is_some() || matches!(resource.id.kind.as_str(), "Service" | "NetworkPolicy"))
        {
            resource.pending.push(Pending::Selected(Arc::clone(&keys)));
        }
        if let Some(warning) = claim_warning(step, resource, &specs) {
            cx.report(warning);
        }
        cx.edit(resource, |object, effects| {
            if followers.contains(&at) {
                effects.sharing = Sharing::SelectedPods;
            } else if reaches_pods {
                effects.sharing = Sharing::Selectors;
            }
            for spec in &specs {
                let stays_null = step.reach == Reach::Own && !spec.create;
                if (stays_null || may_differ)
                    && let Some(null) = spec.null_on_the_way(object)
                {
                    if stays_null {
                        effects.note(
                            Code::NullAsAbsent,
                            null.span,
                            "without `create`, this null stays empty",
                        );
                    }
                    let cause = why_no_null(null, effects);
                    effects.diagnostics.extend(cause.map(|cause| needs_correction(writer.span(), cause)));
                }
                writer.write(spec, object, effects)?;
            }
            if let Some(custom) = &custom {
                custom.write(&writer, object, effects);
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// Why kustomize has a text in the place of `null`, if it has. It cannot write labels there.
fn why_no_null(null: &Node, effects: &Effects) -> Option<Cause> {
    effects.differences.their_scalar(null).filter(|theirs| theirs.ty != Type::Null)?;
    effects.differences.cause(null)
}

/// The places of the Services and the like whose pods get a new value for a label that an earlier step has put into
/// their selectors. kustomize moves such a selector along only while it shares that value.
fn selectors_to_follow(step: &Pairs, resources: &ResourceList) -> HashSet<usize> {
    const SELECTORS: [&[&str]; 3] = [
        &["spec", "selector", "matchLabels"],
        &["spec", "podSelector", "matchLabels"],
        &["spec", "selector"],
    ];
    let (mut followers, mut pods) = (HashSet::default(), None);
    if !step.labels_templates() || step.labels_selectors() {
        return followers;
    }
    for (at, resource) in resources.iter().enumerate() {
        let Some(selector) = SELECTORS.iter().find_map(|keys| resource.node.at(keys)) else { continue };
        let link = |pair: &Entry| selector.get(&pair.key)?.as_scalar()?.link;
        if step.pairs.iter().filter_map(link).any(|link| !link.is_in_kustomize())
            && pods.get_or_insert_with(|| Pods::of(resources.iter())).has(selector.entries())
        {
            followers.insert(at);
        }
    }
    followers
}

fn claim_warning(step: &Pairs, resource: &Resource, specs: &[&FieldSpec]) -> Option<Diagnostic> {
    let Reach::Labels { selectors: false, templates: Some(span), claims: None } = step.reach else {
        return None;
    };
    specs.iter().find(|spec| spec.is_built_in() && spec.path == CLAIM_LABELS)?;
    resource.node.at(&["spec", "volumeClaimTemplates"])?.items().first()?;
    let message = "this also labels `volumeClaimTemplates`, which cannot change once the StatefulSet exists";
    let help =
        "later kustomize releases stop doing so: set `includeVolumeClaimTemplates` to say which you want";
    Some(resource.blame(Diagnostic::coded(Code::ClaimLabel, span, message).with_help(help)))
}

/// Writes the pairs to the places of one object.
struct Writer<'p> {
    pairs: &'p [Entry],
    /// The bytes that they add to a map.
    size: usize,
    /// The number of the first pair's link. The others follow.
    links: Option<usize>,
    /// Whether kustomize writes to these places too.
    in_kustomize: bool,
    /// Whether the step labels selectors, which from now on go with their pods even where it overwrites a label.
    selects: bool,
    /// The keys of the pairs that are left out.
    spared: &'p [Text],
}

impl Writer<'_> {
    fn span(&self) -> Span {
        self.pairs.first().map_or(Span::NONE, |pair| pair.span)
    }

    fn write(&self, spec: &FieldSpec, root: &mut Node, effects: &mut Effects) -> Result<()> {
        if self.spared.len() == self.pairs.len() {
            return Ok(());
        }
        spec.edit(root, self.span(), &mut |field| {
            let is_ours_alone = !spec.create && effects.differences.is_absent(field);
            let before = effects.differences.cause(field).filter(|_| is_ours_alone);
            let in_kustomize = effects.differences.extra_fields(field).map(|(key, _)| key).collect();
            match field.make_map(&[], self.span()) {
                Some(map) => self.set(map, &in_kustomize, effects),
                None => return Err(spec.mismatch("a map at", field)),
            }
            if let Some(cause) = before {
                effects.differences.mark_absent(field, cause);
            }
            Ok(())
        })
    }

    /// kustomize has the `extra_keys` in `map` too.
    fn set(&self, map: &mut Map, extra_keys: &HashSet<Text>, effects: &mut Effects) {
        if !effects.grow(self.size) {
            return;
        }
        let places = map.positions(self.pairs.iter().map(|pair| pair.key.as_str()));
        for (offset, (pair, place)) in self.pairs.iter().zip(places).enumerate() {
            if self.spared.contains(&pair.key) {
                continue;
            }
            let link = self.links.and_then(|first| Link::new(first + offset, self.in_kustomize));
            let mut value = pair.value.clone();
            if let Some(cause) = effects.lost_key(pair) {
                effects.differences.mark_absent(&mut value, cause);
            }
            if let Some(at) = place {
                let old = &mut map.entries_mut()[at].value;
                effects.overwrite(old, &value, true);
                if let Some(scalar) = old.as_scalar_mut().filter(|_| self.selects) {
                    scalar.link = scalar.link.or(link.map(Link::ours_alone));
                }
                continue;
            }
            if Type::of(&pair.key) != Type::Str {
                effects.note(Code::MapKey, pair.span, "this key is taken as text");
            }
            if let Some(scalar) = value.as_scalar_mut().filter(|_| !extra_keys.contains(&pair.key)) {
                scalar.link = link;
            }
            map.push(Entry::new(pair.key.clone(), pair.span, value));
        }
    }
}

pub(crate) fn metadata_labels() -> FieldSpec {
    FieldSpec::new(Gvk::default(), "metadata/labels", true, Span::NONE)
}
