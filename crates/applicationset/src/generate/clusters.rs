//! The `clusters` generator. Of a Secret's values it reads only `name`, `server` and `project`.

use std::collections::BTreeMap;

use gotmpl::Value;
use krustomize_core::{Diagnostic, Result, secret};
use krustomize_yaml::Node;

use super::context::{Context, Generated};
use crate::fields;
use crate::names::normalize;
use crate::params::{self, Params};
use crate::selector::Selector;
use crate::stop::{Outcome, Stop};

const TYPE_LABEL: &str = "argocd.argoproj.io/secret-type";
const LOCAL_SERVER: &str = "https://kubernetes.default.svc";

/// It holds a copy of the whole Secret, credentials and all.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub(super) fn generate(spec: &Node, context: &Context) -> Outcome<Generated> {
    let selector = Selector::of(spec)?;
    let mut generated = Generated::default();
    let mut clusters = BTreeMap::new();
    context.renderer.work().charge_at(context.inputs.secrets.len(), spec.span)?;
    for secret in context.inputs.secrets {
        let kind = secret.text_at(&["metadata", "labels", TYPE_LABEL]);
        if !kind.is_some_and(|kind| kind == "cluster" || is_encrypted(kind)) {
            continue;
        }
        let labels = pairs(secret, "labels");
        if !any_encrypted(&labels) && !selector.matches(&labels) {
            continue;
        }
        match Cluster::read(secret, labels)? {
            Some(cluster) => drop(clusters.insert(cluster.name.clone(), cluster)),
            None => {
                let name = secret.text_at(&["metadata", "name"]).unwrap_or_default();
                generated.gaps.push(format!("the cluster Secret `{name}` is encrypted"));
            }
        }
    }
    if clusters.is_empty() && generated.gaps.is_empty() {
        generated
            .gaps
            .push("the repository has no cluster Secret that the `clusters` generator matches".into());
    }

    let adds_local = selector.is_empty() && clusters.values().all(|cluster| cluster.server != LOCAL_SERVER);
    for cluster in clusters.into_values() {
        generated.sets.push(context.with_values(cluster.into_params(context), spec)?);
    }
    if adds_local {
        generated.sets.push(context.with_values(identity("in-cluster", LOCAL_SERVER, ""), spec)?);
    }
    if fields::flag(spec, "flatList")? {
        // Here a missing cluster would change an Application, not only leave one out.
        if let Some(reason) = generated.gaps.pop() {
            return Err(Stop::Gap(reason));
        }
        let all = generated.sets.into_iter().map(Value::from).collect();
        generated.sets = vec![params::of([("clusters", Value::List(all))])];
    }
    Ok(generated)
}

struct Cluster {
    name: String,
    server: String,
    project: String,
    labels: Params,
    annotations: Params,
}

impl Cluster {
    /// Gives nothing if a parameter is encrypted.
    fn read(secret: &Node, labels: Params) -> Result<Option<Self>> {
        let annotations = pairs(secret, "annotations");
        if any_encrypted(&labels) || any_encrypted(&annotations) {
            return Ok(None);
        }
        Ok(match (value(secret, "name")?, value(secret, "server")?, value(secret, "project")?) {
            (Some(name), Some(server), Some(project)) => {
                Some(Self { name, server, project, labels, annotations })
            }
            _ => None,
        })
    }

    fn into_params(self, context: &Context) -> Params {
        let mut set = identity(&self.name, &self.server, &self.project);
        let maps = [("labels", self.labels), ("annotations", self.annotations)];
        if context.is_nested() {
            let maps = maps.into_iter().filter(|(_, map)| !map.is_empty());
            let metadata = params::of(maps.map(|(field, map)| (field, context.renderer.string_map(map))));
            set.insert("metadata".into(), metadata.into());
        } else {
            for (field, map) in maps {
                set.extend(
                    map.into_iter().map(|(key, value)| (format!("metadata.{field}.{key}").into(), value)),
                );
            }
        }
        set
    }
}

fn identity(name: &str, server: &str, project: &str) -> Params {
    params::of([
        ("name", name.into()),
        ("nameNormalized", normalize(name).into()),
        ("server", server.into()),
        ("project", project.into()),
    ])
}

fn pairs(secret: &Node, field: &str) -> Params {
    let entries = secret.at(&["metadata", field]).map_or(&[][..], Node::entries);
    let kept = entries.iter().filter(|entry| entry.key != LAST_APPLIED);
    params::of(kept.map(|it| (it.key.as_str(), it.value.text().map_or("", |text| text.as_str()).into())))
}

/// One value of a Secret. It is empty if absent, and `None` if encrypted.
fn value(secret: &Node, key: &str) -> Result<Option<String>> {
    let text = match (secret.text_at(&["stringData", key]), secret.text_at(&["data", key])) {
        (Some(plain), _) => plain.to_owned(),
        (None, Some(encoded)) if is_encrypted(encoded) => return Ok(None),
        (None, Some(encoded)) => {
            // The error is put at the Secret's name, since the line of the value may hold `config` too.
            let span = secret.at(&["metadata", "name"]).unwrap_or(secret).span;
            let decoded = secret::decode(encoded).and_then(|bytes| String::from_utf8(bytes).ok());
            let message = || format!("`data.{key}` of this cluster Secret is not text in base64");
            decoded.ok_or_else(|| Diagnostic::error(span, message()))?
        }
        (None, None) => String::new(),
    };
    Ok((!is_encrypted(&text)).then_some(text))
}

fn any_encrypted(pairs: &Params) -> bool {
    pairs.values().filter_map(Value::as_str).any(is_encrypted)
}

fn is_encrypted(text: &str) -> bool {
    text.starts_with("ENC[")
}
