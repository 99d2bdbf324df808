//! The signs that an object comes from outside the repository, or is made in the cluster.

use foldhash::{HashMap, HashSet};
use krustomize_build::Object;
use krustomize_core::kubernetes::is_custom;
use krustomize_yaml::{Node, Sources};

use super::references::{Reference, is_understood, secret_made_by};
use super::{Contents, Deployer, Part, is_generated};
use crate::containers::pod_specs;
use crate::field::Field;

/// What every cluster has, by kind and name.
const GIVEN: [(&str, &str); 5] = [
    ("ServiceAccount", "default"),
    ("ConfigMap", "kube-root-ca.crt"),
    ("ConfigMap", "openshift-service-ca.crt"),
    ("ConfigMap", "istio-ca-root-cert"),
    ("Service", "kubernetes"),
];

/// Parts of the annotations that have an object copied to other namespaces.
const COPIERS: [&str; 3] = ["reflector.", "replicator.", "kubed."];

/// How the kinds end that describe other objects, and make none. They are often named after the workload.
const DESCRIPTIONS: [&str; 12] = [
    "Autoscaler",
    "Dashboard",
    "Endpoint",
    "Middleware",
    "Monitor",
    "NetworkPolicy",
    "Probe",
    "Rollout",
    "Route",
    "Rule",
    "ScaledObject",
    "VirtualService",
];

pub(super) struct Outside<'a> {
    unrendered: Vec<&'a Part<'a>>,
    /// The namespaces that the repository puts anything into.
    inhabited: HashSet<&'a str>,
    /// The namespaces in which an operator is installed by other means.
    subscribed: HashSet<&'a str>,
    /// By namespace, what operators may name their objects after: each custom resource's name, and its kind.
    stems: HashMap<&'a str, Vec<String>>,
    /// Every word of the texts that may tell a program to make an object.
    mentioned: HashSet<&'a str>,
    /// The kinds that the repository has objects of.
    kinds: HashSet<&'a str>,
    /// Whether the repository has any Secret of its own. If not, they are kept out of it on purpose.
    has_secrets: bool,
}

impl<'a> Outside<'a> {
    pub(super) fn of(parts: &'a [Part<'a>], sources: &Sources) -> Self {
        let mut outside = Self {
            unrendered: parts.iter().filter(|part| !matches!(part.contents, Contents::Objects(_))).collect(),
            inhabited: HashSet::default(),
            subscribed: HashSet::default(),
            stems: HashMap::default(),
            mentioned: HashSet::default(),
            kinds: HashSet::default(),
            has_secrets: false,
        };
        for object in parts.iter().flat_map(Part::objects) {
            outside.add(object, sources);
        }
        outside
    }

    fn add(&mut self, object: &'a Object, sources: &Sources) {
        let (node, namespace) = (object.node(), object.namespace().unwrap_or_default());
        self.inhabited.insert(namespace);
        self.kinds.insert(object.kind());
        let secret = secret_made_by(object).or((object.kind() == "Secret").then(|| object.name()));
        self.has_secrets |=
            secret.is_some() && object.kind() != "Certificate" && !is_generated(node, sources);
        if (secret.is_some() || object.kind() == "ConfigMap")
            && COPIERS.iter().any(|mark| mentions(node, mark))
        {
            self.mentioned.insert(secret.unwrap_or(object.name()));
        }
        if object.id().group() == "operators.coreos.com" {
            self.subscribed.insert(namespace);
        }
        let only_describes = DESCRIPTIONS.iter().any(|end| object.kind().ends_with(end));
        if is_custom(object.api_version(), object.kind()) && !is_understood(object) && !only_describes {
            self.stems
                .entry(namespace)
                .or_default()
                .extend([object.name().to_owned(), object.kind().to_lowercase()]);
            self.mentioned.extend(words(node));
        }

        let top = Field::top(node);
        // An annotation or an Ingress may order a certificate, and a program that makes an object is told its name.
        let mut orders = vec![top.at(&["spec", "tls"])];
        orders
            .extend(top.at(&["metadata", "annotations"]).entries().filter(|one| one.key.contains("secret")));
        orders.extend(top.get("rules").each("resourceNames"));
        for container in pod_specs(node)
            .into_iter()
            .flat_map(|pod| pod.get("containers").items().chain(pod.get("initContainers").items()))
        {
            orders.extend([container.get("command"), container.get("args")]);
        }
        self.mentioned.extend(orders.into_iter().filter_map(|field| field.node).flat_map(words));
    }

    /// Whether something that is not rendered here may make what `reference` names. `part` holds the reference.
    ///
    /// If it `looks_misspelt`, a name that is only like an operator's is not enough.
    pub(super) fn may_make(&self, reference: &Reference, part: &Part, looks_misspelt: bool) -> bool {
        let Reference { kind, namespace, name, is_for_flux, .. } = *reference;
        let is_foreign = namespace.starts_with("kube-")
            || namespace.starts_with("openshift")
            || !self.inhabited.contains(namespace);
        let is_operated = || {
            self.subscribed.contains(namespace)
                || self.stems.get(namespace).is_some_and(|stems| stems.iter().any(|stem| name.contains(stem)))
        };
        // Flux's bootstrap names its source after its namespace.
        let is_bootstraps = kind == "GitRepository" && name == namespace && name.starts_with("flux");
        GIVEN.contains(&(kind, name))
            || is_bootstraps
            || (kind == "Secret" && !self.has_secrets)
            || (!is_for_flux && !looks_misspelt && (is_foreign || is_operated()))
            || (self.mentioned.contains(name) && (!is_for_flux || matches!(kind, "Secret" | "ConfigMap")))
            || self.unrendered.iter().any(|other| self.may_hold(other, reference, part))
    }

    /// Whether `unrendered` may hold what `reference` names.
    fn may_hold(&self, unrendered: &Part, reference: &Reference, referrer: &Part) -> bool {
        let short_name = unrendered.name.rsplit('/').next().unwrap_or_default();
        let is_related = || {
            reference.name.contains(short_name)
                || unrendered.setting(&["path"]).is_some_and(|path| path.contains(reference.namespace))
                || referrer
                    .spec
                    .and_then(|spec| spec.get("dependsOn"))
                    .is_some_and(|list| mentions(list, short_name))
        };
        match (unrendered.deployer, unrendered.target_namespace()) {
            // A chart that makes Flux's own objects is written for that, and hardly taken from elsewhere.
            (Deployer::HelmRelease, _) if reference.is_for_flux => false,
            // Nothing comes from a source before that exists.
            _ if unrendered.source() == Some((reference.kind, reference.namespace, reference.name)) => false,
            (Deployer::Application, Some(namespace)) => namespace == reference.namespace || is_related(),
            (_, Some(namespace)) => namespace == reference.namespace,
            (Deployer::Kustomization, None) => {
                matches!(unrendered.contents, Contents::Broken)
                    || !self.kinds.contains(reference.kind)
                    || is_related()
            }
            (_, None) => true,
        }
    }
}

/// The runs of characters in the values of `node` that could each be a name.
pub(super) fn words(node: &Node) -> Vec<&str> {
    let (mut words, mut waiting) = (Vec::new(), vec![node]);
    while let Some(node) = waiting.pop() {
        let text = node.text().map_or("", |text| text.as_str());
        words.extend(
            text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '.')
                .filter(|word| !word.is_empty()),
        );
        waiting.extend(node.children());
    }
    words
}

/// Whether `node` holds `text` anywhere, as a key or in a value.
fn mentions(node: &Node, text: &str) -> bool {
    node.any(&mut |part| {
        part.text().is_some_and(|value| value.contains(text))
            || part.entries().iter().any(|entry| entry.key.contains(text))
    })
}
