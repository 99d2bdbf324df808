//! The fields of a HelmRelease that bear on its objects.

use krustomize_core::{Diagnostic, Id, Result, Sink};
use krustomize_yaml::{Entry, Map, Node};
use sha2::{Digest, Sha256};

use crate::object::non_empty;
use crate::shape::Shape::{self, Any, Choice, Flag, List, Pairs, Record, Required, Text};
use crate::spec::TARGET;

/// The API group of a HelmRelease, and the prefix of its labels.
pub(super) const GROUP: &str = "helm.toolkit.fluxcd.io";

/// Helm's limit.
const MAX_NAME: usize = 53;

const NAME: (&str, Shape) = ("name", Required(&Text));

const SOURCE_KIND: Shape = Choice(&["HelmRepository", "GitRepository", "Bucket"]);
const CHART_KIND: Shape = Choice(&["OCIRepository", "HelmChart", "ExternalArtifact"]);

/// `chart.spec`, which is also the spec of a HelmChart.
pub(super) const CHART: Shape = Record(&[
    ("chart", Required(&Text)),
    ("ignoreMissingValuesFiles", Flag),
    ("interval", Any),
    ("reconcileStrategy", Any),
    (
        "sourceRef",
        Required(&Record(&[
            ("apiVersion", Any),
            ("kind", Required(&SOURCE_KIND)),
            NAME,
            ("namespace", Text),
        ])),
    ),
    ("suspend", Any),
    ("valuesFile", Text),
    ("valuesFiles", List(&Text)),
    ("verify", Any),
    ("version", Text),
]);

const KUSTOMIZE: Shape = Record(&[
    ("images", List(&Record(&[NAME, ("newName", Text), ("newTag", Text), ("digest", Text)]))),
    ("patches", List(&Record(&[("patch", Required(&Text)), ("target", TARGET)]))),
    ("patchesJson6902", List(&Record(&[("patch", Required(&List(&Any))), ("target", Required(&TARGET))]))),
    ("patchesStrategicMerge", List(&Any)),
]);

const VALUES_FROM: Shape = Record(&[
    ("kind", Required(&Choice(&["ConfigMap", "Secret"]))),
    ("literal", Flag),
    NAME,
    ("optional", Flag),
    ("targetPath", Text),
    ("valuesKey", Text),
]);

const FIELDS: &[(&str, Shape)] = &[
    ("chart", Record(&[("metadata", Any), ("spec", Required(&CHART))])),
    ("chartRef", Record(&[("apiVersion", Any), ("kind", Required(&CHART_KIND)), NAME, ("namespace", Text)])),
    ("commonMetadata", Record(&[("labels", Pairs), ("annotations", Pairs)])),
    ("install", Any),
    ("postRenderStrategy", Choice(&["combined", "separate", "nohooks"])),
    ("postRenderers", List(&Record(&[("kustomize", KUSTOMIZE)]))),
    ("releaseName", Text),
    ("rollback", Any),
    ("targetNamespace", Text),
    ("test", Any),
    ("uninstall", Any),
    ("upgrade", Any),
    ("values", Any),
    ("valuesFrom", List(&VALUES_FROM)),
];

/// The fields of `object`'s spec that rendering reads. A failure holds every error in them.
pub(super) fn read(object: &Node, sink: &Sink) -> Result<Node> {
    let Some(spec) = object.get("spec").filter(|spec| spec.as_map().is_some()) else {
        return Err(Diagnostic::error(object.span, "this HelmRelease has no `spec`"));
    };
    let is_read = |entry: &&Entry| FIELDS.iter().any(|(name, _)| entry.key == *name);
    let read: Map = spec.entries().iter().filter(is_read).cloned().collect();
    let spec = Record(FIELDS).check(&Node::new(read, spec.span), sink);
    if let Some(values) = spec.get("values").filter(|values| values.as_map().is_none()) {
        sink.push(Diagnostic::expected("a map", values));
    }
    if let Some(name) =
        spec.get("releaseName").filter(|name| name.text().is_some_and(|it| it.len() > MAX_NAME))
    {
        sink.push(Diagnostic::error(
            name.span,
            format!("a release's name has at most {MAX_NAME} characters"),
        ));
    }
    sink.take_errors().map(|()| spec)
}

pub(super) fn is_set(node: &Node, keys: &[&str]) -> bool {
    node.text_at(keys) == Some("true")
}

/// The text of a field, unless it is empty.
pub(super) fn text<'n>(node: &'n Node, field: &str) -> Option<&'n str> {
    non_empty(node, field)?.text().map(|text| text.as_str())
}

/// `.Release.Name` for the HelmRelease `id`.
pub(super) fn release_name(id: &Id, spec: &Node) -> String {
    let name = match (text(spec, "releaseName"), text(spec, "targetNamespace")) {
        (Some(name), _) => name.to_owned(),
        (None, Some(target)) => format!("{target}-{}", id.name),
        (None, None) => id.name.to_string(),
    };
    if name.len() <= MAX_NAME {
        return name;
    }
    let hash: String = Sha256::digest(&name).iter().take(6).map(|byte| format!("{byte:02x}")).collect();
    format!("{}-{hash}", &name[..name.floor_char_boundary(40)])
}
