//! Labels and annotations.

mod custom;

use std::borrow::Cow;
use std::sync::Arc;

use krustomize_compat::Code;
use krustomize_patch::{Effects, Sharing};
use krustomize_yaml::{Entry, Link, Map, Node, Span, Type};

use crate::config::{Fields, flag};
use crate::history::{Action, Step};
use crate::resource::{Gvk, Pending, Resource, ResourceList};
use crate::run::Run;
use crate::tables::{FieldSpec, Table, Tables, append_new, specs_for};
use crate::{Diagnostic, Result};
use custom::Custom;

const CLAIM_LABELS: &str = "spec/volumeClaimTemplates[]/metadata/labels";

#[derive(Debug)]
pub(crate) struct Pairs {
    pairs: Vec<Entry>,
    own: Vec<FieldSpec>,
    reach: Reach,
}

/// Which tables add to a transformer's own field specs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reach {
    Own,
    Table(Table),
    /// An entry of `labels`.
    Labels {
        selectors: bool,
        /// The place of `includeTemplates: true`.
        templates: Option<Span>,
        /// `includeVolumeClaimTemplates`, if it is given.
        claims: Option<bool>,
    },
}

impl Pairs {
    pub(crate) fn at(pairs: Vec<Entry>, specs: Vec<FieldSpec>) -> Self {
        Self { pairs, own: specs, reach: Reach::Own }
    }

    pub(crate) fn common_labels(pairs: Vec<Entry>) -> Self {
        Self { pairs, own: Vec::new(), reach: Reach::Table(Table::CommonLabels) }
    }

    pub(crate) fn common_annotations(pairs: Vec<Entry>) -> Self {
        Self { pairs, own: Vec::new(), reach: Reach::Table(Table::CommonAnnotations) }
    }

    /// Labels for `metadata.labels` alone.
    pub(crate) fn metadata_labels(pairs: Vec<Entry>) -> Self {
        Self::at(pairs, vec![metadata_labels()])
    }

    pub(crate) fn read_labels(fields: &mut Fields, notices: &mut Vec<Diagnostic>) -> Result<Self> {
        let claims = fields.entry("includeVolumeClaimTemplates");
        if let Some(entry) = claims {
            notices.push(Diagnostic::coded(
                Code::NewerField,
                entry.span,
                "this field is newer than kustomize 5.8.1",
            ));
        }
        let templates = fields.entry("includeTemplates").map(|entry| entry.span);
        let reach = Reach::Labels {
            selectors: fields.flag("includeSelectors")?,
            templates: if fields.flag("includeTemplates")? { templates } else { None },
            claims: claims.map(|entry| flag(&entry.value)).transpose()?,
        };
        Ok(Self { pairs: fields.pairs("pairs")?, own: fields.maps("fields", FieldSpec::read)?, reach })
    }

    pub(super) fn kind_name(&self) -> &'static str {
        if self.reach == Reach::Table(Table::CommonAnnotations) {
            "AnnotationsTransformer"
        } else {
            "LabelTransformer"
        }
    }

    pub(crate) fn action(&self) -> Action {
        let annotates = self.reach == Reach::Table(Table::CommonAnnotations)
            || self.own.first().is_some_and(|spec| spec.path.ends_with("annotations"));
        let span = self.pairs.first().map_or(Span::NONE, |pair| pair.span);
        Action::new(if annotates { Step::Annotations } else { Step::Labels }, span)
    }

    fn specs<'a>(
        &'a self,
        tables: &'a Tables,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<Cow<'a, [FieldSpec]>> {
        let (selectors, templates, claims) = match self.reach {
            Reach::Own => return Ok(Cow::Borrowed(&self.own)),
            Reach::Table(table) => return Ok(Cow::Borrowed(tables.get(table))),
            Reach::Labels { selectors, templates, claims } => (selectors, templates, claims),
        };
        let mut specs = self.own.clone();
        append_new(&mut specs, tables.get(Table::Labels), notices)?;
        if selectors {
            append_new(&mut specs, tables.get(Table::CommonLabels), notices)?;
            return Ok(Cow::Owned(specs));
        }
        if templates.is_some() {
            append_new(&mut specs, tables.get(Table::TemplateLabels), notices)?;
        }
        match claims {
            Some(true) => append_new(&mut specs, tables.get(Table::VolumeClaimTemplateLabels), notices)?,
            Some(false) => specs.retain(|spec| !(spec.is_built_in() && spec.path == CLAIM_LABELS)),
            None => {}
        }
        append_new(&mut specs, &[metadata_labels()], notices)?;
        Ok(Cow::Owned(specs))
    }

    /// Whether it was asked to label selectors, as the built-in table has them.
    fn labels_selectors(&self) -> bool {
        matches!(self.reach, Reach::Table(Table::CommonLabels) | Reach::Labels { selectors: true, .. })
    }

    /// Whether it was asked to label pod templates, as the built-in tables have them.
    fn labels_templates(&self) -> bool {
        self.labels_selectors() || matches!(self.reach, Reach::Labels { templates: Some(_), .. })
    }

    pub(crate) fn apply(
        &self,
        run: &Run,
        resources: &mut ResourceList,
        tables: &Tables,
        notices: &mut Vec<Diagnostic>,
    ) -> Result<()> {
        let specs = self.specs(tables, notices)?;
        if self.pairs.is_empty() {
            return Ok(());
        }
        let reaches_pods = specs.iter().any(|spec| spec.path.ends_with("template/metadata/labels"));
        let keys: Arc<[Span]> = self.pairs.iter().map(|pair| pair.span).collect();
        let size = self
            .pairs
            .iter()
            .map(|pair| size_of::<Entry>() + pair.key.len() + pair.value.text().map_or(0, |text| text.len()))
            .sum::<usize>();
        // A step that would use up the budget bit by bit is refused at once.
        if run.afford(size.saturating_mul(resources.end()), Span::NONE).is_err() {
            let reached =
                |resource: &&Resource| specs_for(&specs, &resource.id).iter().any(|spec| spec.create);
            run.afford(
                size.saturating_mul(resources.iter().filter(reached).count()),
                keys.first().copied().unwrap_or_default(),
            )?;
        }
        for resource in resources.iter_mut() {
            let mut specs = specs_for(&specs, &resource.id);
            let custom = Custom::find(self, resource, &mut specs);
            // kustomize adds one value to all of an object's places. With one place that cannot show.
            let single =
                custom.is_none() && matches!(specs[..], [only] if only.path.starts_with("metadata/"));
            let links = (!single).then(|| resource.reserve_links(self.pairs.len()));
            let step = Writer { pairs: &self.pairs, size, links, in_kustomize: true };
            if self.labels_selectors() && matches!(resource.id.kind.as_str(), "Service" | "NetworkPolicy") {
                resource.pending.push(Pending::Selected(Arc::clone(&keys)));
            }
            notices.extend(self.claim_warning(resource, &specs));
            run.edit(resource, notices, |object, effects| {
                if reaches_pods {
                    effects.sharing = Sharing::Selectors;
                }
                for spec in &specs {
                    if self.reach == Reach::Own
                        && !spec.create
                        && let Some(null) = spec.null_on_the_way(object)
                    {
                        effects.note(
                            Code::NullAsAbsent,
                            null.span,
                            "without `create`, this null stays empty",
                        );
                    }
                    step.write(spec, object, effects)?;
                }
                if let Some(custom) = &custom {
                    custom.write(&step, object, effects);
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn claim_warning(&self, resource: &Resource, specs: &[&FieldSpec]) -> Option<Diagnostic> {
        let Reach::Labels { selectors: false, templates: Some(span), claims: None } = self.reach else {
            return None;
        };
        specs.iter().find(|spec| spec.is_built_in() && spec.path == CLAIM_LABELS)?;
        resource.node.at(&["spec", "volumeClaimTemplates"])?.items().first()?;
        let message =
            "this also labels `volumeClaimTemplates`, which cannot change once the StatefulSet exists";
        let help =
            "later kustomize releases stop doing so: set `includeVolumeClaimTemplates` to say which you want";
        Some(resource.blame(Diagnostic::coded(Code::ClaimLabel, span, message).with_help(help)))
    }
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
}

impl Writer<'_> {
    fn span(&self) -> Span {
        self.pairs.first().map_or(Span::NONE, |pair| pair.span)
    }

    fn write(&self, spec: &FieldSpec, root: &mut Node, effects: &mut Effects) -> Result<()> {
        spec.edit(root, self.span(), &mut |field| {
            let is_ours_alone = !spec.create && effects.differences.is_absent(field);
            let before = effects.differences.cause(field).filter(|_| is_ours_alone);
            match field.make_map(&[], self.span()) {
                Some(map) => self.set(map, effects),
                None => return Err(spec.mismatch("a map at", field)),
            }
            if let Some(cause) = before {
                effects.differences.mark_absent(field, cause);
            }
            Ok(())
        })
    }

    fn set(&self, map: &mut Map, effects: &mut Effects) {
        if !effects.grow(self.size) {
            return;
        }
        let places = map.positions(self.pairs.iter().map(|pair| pair.key.as_str()));
        for (offset, (pair, place)) in self.pairs.iter().zip(places).enumerate() {
            let mut value = pair.value.clone();
            if let Some(cause) = effects.lost_key(pair) {
                effects.differences.mark_absent(&mut value, cause);
            }
            if let Some(at) = place {
                effects.overwrite(&mut map.entries_mut()[at].value, &value, true);
                continue;
            }
            if Type::of(&pair.key) != Type::Str {
                effects.note(Code::MapKey, pair.span, "this key is taken as text");
            }
            if let Some(scalar) = value.as_scalar_mut() {
                scalar.link = self.links.and_then(|first| Link::new(first + offset, self.in_kustomize));
            }
            map.push(Entry::new(pair.key.clone(), pair.span, value));
        }
    }
}

fn metadata_labels() -> FieldSpec {
    FieldSpec::new(Gvk::default(), "metadata/labels", true, Span::NONE)
}
