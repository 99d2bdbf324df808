//! kustomize's own kustomizations among the objects. No cluster serves that kind, so Flux drops them.

use krustomize_core::{Code, Diagnostic};
use krustomize_yaml::Node;

use crate::object::group;

/// Whether Flux drops `object`. It keeps the group's other kinds, such as `Component`.
pub(crate) fn is_kustomization(object: &Node) -> bool {
    object.text_at(&["kind"]).is_some_and(|kind| kind.eq_ignore_ascii_case("Kustomization"))
        && group(object) == "kustomize.config.k8s.io"
}

pub(crate) fn warning(object: &Node) -> Diagnostic {
    let message = "this object is left out, as it is a kustomization of kustomize's and not of Flux's";
    Diagnostic::coded(Code::IgnoredText, object.span, message).with_help(
        "call its file `kustomization.yaml`, or give it the `apiVersion` `kustomize.toolkit.fluxcd.io/v1`",
    )
}
