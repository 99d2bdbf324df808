//! The fields that a Kustomization's spec may have. Only those that affect the objects have their type checked.

use crate::shape::Shape::{self, Any, Choice, Flag, Keys, List, Pairs, Record, Required, Text};

const NAME: (&str, Shape) = ("name", Required(&Text));

const NAMED: Shape = Keys(&[("name", Any)]);

pub(crate) const TARGET: Shape = Record(&[
    ("group", Text),
    ("version", Text),
    ("kind", Text),
    ("name", Text),
    ("namespace", Text),
    ("labelSelector", Text),
    ("annotationSelector", Text),
]);

const POST_BUILD: Shape = Record(&[
    ("substitute", Pairs),
    (
        "substituteFrom",
        List(&Record(&[("kind", Required(&Choice(&["ConfigMap", "Secret"]))), NAME, ("optional", Flag)])),
    ),
    ("substituteStrategy", Choice(&["WithVariables", "Always"])),
]);

const SOURCE_KIND: Shape = Choice(&["GitRepository", "OCIRepository", "Bucket", "ExternalArtifact"]);

/// A Kustomization's `spec`.
pub(crate) const SCHEMA: Shape = Record(&[
    ("buildMetadata", List(&Choice(&["originAnnotations", "transformerAnnotations"]))),
    ("commonMetadata", Record(&[("labels", Pairs), ("annotations", Pairs)])),
    ("components", List(&Text)),
    ("decryption", Keys(&[("provider", Any), ("secretRef", NAMED), ("serviceAccountName", Any)])),
    ("deletionPolicy", Any),
    ("dependsOn", List(&Record(&[NAME, ("namespace", Text), ("readyExpr", Any)]))),
    ("force", Any),
    (
        "healthCheckExprs",
        Keys(&[("apiVersion", Any), ("kind", Any), ("inProgress", Any), ("failed", Any), ("current", Any)]),
    ),
    ("healthChecks", Keys(&[("apiVersion", Any), ("kind", Any), ("name", Any), ("namespace", Any)])),
    ("ignore", Keys(&[("paths", Any), ("target", TARGET)])),
    ("ignoreMissingComponents", Flag),
    ("images", List(&Record(&[NAME, ("newName", Text), ("newTag", Text), ("digest", Text)]))),
    ("interval", Any),
    ("kubeConfig", Keys(&[("configMapRef", NAMED), ("secretRef", Keys(&[("name", Any), ("key", Any)]))])),
    ("namePrefix", Text),
    ("nameSuffix", Text),
    ("patches", List(&Record(&[("patch", Required(&Text)), ("target", TARGET)]))),
    ("path", Text),
    ("postBuild", POST_BUILD),
    ("prune", Any),
    ("retryInterval", Any),
    ("serviceAccountName", Any),
    (
        "sourceRef",
        Record(&[("apiVersion", Any), ("kind", Required(&SOURCE_KIND)), NAME, ("namespace", Text)]),
    ),
    ("suspend", Any),
    ("targetNamespace", Text),
    ("timeout", Any),
    ("wait", Any),
]);
