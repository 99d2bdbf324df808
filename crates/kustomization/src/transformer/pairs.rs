//! Labels and annotations.

use krustomize_core::{Code, Diagnostic};
use krustomize_patch::FieldSpec;
use krustomize_yaml::{Entry, Span};

use crate::Fields;

/// Labels or annotations to add.
#[derive(Clone, Debug)]
pub struct Pairs {
    /// The keys and values, in the order of the keys.
    pub pairs: Vec<Entry>,
    /// The field specs that are written beside them.
    pub specs: Vec<FieldSpec>,
    /// Where else they go.
    pub reach: Reach,
}

/// Which of the build's tables add to the field specs of some [`Pairs`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// None.
    Own,
    /// That of `commonLabels`.
    CommonLabels,
    /// That of `commonAnnotations`.
    CommonAnnotations,
    /// Those that an entry of `labels` asks for.
    Labels {
        /// `includeSelectors`.
        selectors: bool,
        /// The place of `includeTemplates: true`.
        templates: Option<Span>,
        /// `includeVolumeClaimTemplates`, if it is given.
        claims: Option<bool>,
    },
}

impl Pairs {
    /// Pairs for the fields that `specs` name, and no others.
    pub fn at(pairs: Vec<Entry>, specs: Vec<FieldSpec>) -> Self {
        Self { pairs, specs, reach: Reach::Own }
    }

    /// Whether it was asked to label selectors, as the built-in table has them.
    pub fn labels_selectors(&self) -> bool {
        matches!(self.reach, Reach::CommonLabels | Reach::Labels { selectors: true, .. })
    }

    /// Whether it was asked to label pod templates, as the built-in tables have them.
    pub fn labels_templates(&self) -> bool {
        self.labels_selectors() || matches!(self.reach, Reach::Labels { templates: Some(_), .. })
    }

    /// `labels`, `commonLabels` and `commonAnnotations`.
    pub(super) fn read_all(fields: &mut Fields) -> Vec<Self> {
        let mut all = fields.maps("labels", Self::read_labels);
        let labels = fields.pairs("commonLabels");
        // `commonLabels` runs even if it is empty, which shows in `transformerAnnotations`.
        if !all.is_empty() || !labels.is_empty() {
            all.push(Self { pairs: labels, specs: Vec::new(), reach: Reach::CommonLabels });
        }
        let annotations = fields.pairs("commonAnnotations");
        if !annotations.is_empty() {
            all.push(Self { pairs: annotations, specs: Vec::new(), reach: Reach::CommonAnnotations });
        }
        all
    }

    fn read_labels(fields: &mut Fields) -> Self {
        let claims = fields.entry("includeVolumeClaimTemplates");
        if let Some(entry) = claims {
            let message = "this field is newer than kustomize 5.8.1";
            fields.parser.warn(Diagnostic::coded(Code::NewerField, entry.span, message));
        }
        let templates = fields.entry("includeTemplates").filter(|entry| fields.parser.flag(&entry.value));
        let reach = Reach::Labels {
            selectors: fields.flag("includeSelectors"),
            templates: templates.map(|entry| entry.span),
            claims: claims.map(|entry| fields.parser.flag(&entry.value)),
        };
        Self { pairs: fields.pairs("pairs"), specs: fields.field_specs("fields"), reach }
    }
}
