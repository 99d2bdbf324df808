//! Objects of a kind or version that the cluster does not have.

use krustomize_core::{Code, split_api_version};
use krustomize_yaml::Node;

use crate::builtin::Kubernetes;
use crate::fault::Fault;
use crate::field::{Field, is_deferred};
use crate::release::Release;
use crate::schemas::{Definitions, deployer_kinds};

/// What is wrong with an object of no built-in kind, unless it may well be a custom resource.
///
/// If `is_certain`, the cluster is known to run `release`, so an API that is gone there is an error.
pub(crate) fn unserved<'n>(
    object: &'n Node,
    crds: &Definitions<'n>,
    release: Release,
    is_certain: bool,
) -> Option<Fault<'n>> {
    let top = Field::top(object);
    let [api_version, kind] = ["apiVersion", "kind"].map(|key| object.text_at(&[key]).unwrap_or_default());
    if is_deferred(api_version) || is_deferred(kind) {
        return None;
    }
    if api_version.is_empty() {
        let message = "the object lacks the required field `apiVersion`".to_owned();
        return Some(Fault::saying(Code::MissingField, top, message).at(top.get("kind").span()));
    }
    let fault = |key, message| Fault::saying(Code::UnservedKind, top, message).at(top.get(key).span());
    let served = |versions: &[&str]| {
        (!versions.is_empty()).then(|| format!("it is served as `{}`", versions.join("`, `")))
    };
    let (group, version) = split_api_version(api_version);
    if let Some(versions) = crds.served(group, kind) {
        let message = format!("the CustomResourceDefinition of {kind} does not serve `{version}`");
        return (!versions.contains(&version)).then(|| fault("apiVersion", message).help(served(&versions)));
    }

    let kubernetes = Kubernetes::get();
    // The group of a custom resource has a dot, and may even be one of Kubernetes' own.
    let may_be_custom = group.contains('.');
    let message = format!("Kubernetes {release} has no {kind} in `{api_version}`");
    let namesakes =
        kubernetes.served(release).filter(|(_, known)| *known == kind).map(|(version, _)| version);
    let versions: Vec<&str> =
        namesakes.filter(|known| !may_be_custom || split_api_version(known).0 == group).collect();
    let elsewhere =
        kubernetes.releases(api_version, kind).and_then(|releases| releases.explain_absence(release));
    let fault = if !versions.is_empty() || elsewhere.is_some() {
        fault("apiVersion", message).help(served(&versions).or(elsewhere))
    } else {
        let siblings = kubernetes.served(release).filter(|(known, _)| *known == api_version);
        let fault = fault("kind", message).suggest(kind, siblings.map(|(_, kind)| kind));
        if may_be_custom {
            return fault.help.is_some().then_some(fault);
        }
        fault
    };
    Some(if is_certain { fault.refused() } else { fault })
}

/// What is wrong with an object that has no schema, if it is nearly of one of Flux's or Argo CD's kinds.
pub(crate) fn unserved_by_deployer(object: &Node) -> Option<Fault<'_>> {
    let top = Field::top(object);
    let (api_version, kind) = top.get("apiVersion").text().zip(top.get("kind").text())?;
    let known = deployer_kinds(api_version);
    let fault = |key| {
        Fault::saying(Code::UnservedKind, top, format!("no {kind} is known in `{api_version}`"))
            .at(top.get(key).span())
    };
    let versions: Vec<&str> =
        known.iter().filter(|(_, other)| *other == kind).map(|(version, _)| *version).collect();
    if versions.is_empty() {
        return Some(fault("kind").suggest(kind, known.iter().map(|(_, kind)| *kind)))
            .filter(|fault| fault.help.is_some());
    }
    Some(
        fault("apiVersion")
            .help(Some(format!("it is known in `{}`; a newer version needs its CRD", versions.join("`, `")))),
    )
}
