//! Completion in a kustomization, and in the same fields of Flux's and Argo CD's specs.

use std::collections::BTreeSet;
use std::path::Path;

use krustomize_build::FileKind;
use krustomize_core::{Id, Sink};
use krustomize_kustomization::{Image, Kustomization, Strictness, is_kustomization};
use krustomize_yaml::Node;

use super::offer::{CompletionKind, MARK, Offer, Site};
use crate::editor::includes::paths_in;
use crate::editor::objects::{is_public, selector_at};
use crate::editor::session::Session;

impl Session {
    pub(super) fn offers_in_kustomization(&self, site: &Site) -> Vec<Offer> {
        let Site { file, cursor, level, .. } = *site;
        if cursor.host.is_some() {
            return Vec::new();
        }
        if site.is_key {
            let key = level.parent.entries().get(level.index).filter(|_| file.is_kustomization());
            return key
                .map(|key| site.fields(Kustomization::fields_at(&cursor.document, key.span)))
                .unwrap_or_default();
        }
        match cursor.keys()[..] {
            _ if file.is_kustomization() && names_path(site) => self.paths(site, file.directory()),
            ["spec", "path"] | [.., "source" | "sources", "path"] if is_deployer(&cursor.id()) => {
                let mut paths = self.paths(site, &self.workspace().renderer().checkout().top);
                paths.retain(|offer| offer.kind == CompletionKind::Directory);
                paths
            }
            ["images", "name"] | ["spec", "images", "name"] => self.images(site),
            ["kind"] if file.is_kustomization() => Offer::values(["Kustomization", "Component"]),
            [_, "behavior"] if file.is_kustomization() => Offer::values(["create", "merge", "replace"]),
            [.., key] if selector_at(cursor).is_some() => self.identities(site, key),
            _ => Vec::new(),
        }
    }

    /// What lies in the directory that has been typed so far, which starts from `base`.
    fn paths(&self, site: &Site, base: &Path) -> Vec<Offer> {
        // A generator's entry may have a key before its path.
        let start = site.typed.find('=').map_or(0, |at| at + 1);
        let kept = site.last_segment().max(start);
        let renderer = self.scratch_renderer();
        let loader = renderer.engine().loader();
        let Ok(directory) = loader.locate_argument(&base.join(&site.typed[start..kept])) else {
            return Vec::new();
        };
        let is_listed = |name: &str| {
            let path = format!("{}{name}", &site.typed[..kept]);
            site.level
                .parent
                .items()
                .iter()
                .any(|item| item.text().is_some_and(|text| text.trim_end_matches('/') == path))
        };
        let names = loader
            .names_in(&directory)
            .unwrap_or_default()
            .into_iter()
            .filter_map(|name| name.into_string().ok());
        let names = names.filter(|name| !name.starts_with('.') || site.typed[kept..].starts_with('.'));
        let offer = |name: String| {
            let found = loader.locate_argument(&directory.path.join(&name)).ok()?;
            let kind = if found.kind == FileKind::Directory {
                CompletionKind::Directory
            } else {
                CompletionKind::File
            };
            (!is_kustomization(&found.path) && !is_listed(&name))
                .then(|| Offer { kept, ..Offer::new(name, kind) })
        };
        let up = (kept == start).then(|| Offer { kept, ..Offer::new("..", CompletionKind::Directory) });
        names.filter_map(offer).chain(up).collect()
    }

    fn images(&self, site: &Site) -> Vec<Offer> {
        let mut names = BTreeSet::new();
        for seen in self.objects_at(site.file, site.cursor) {
            if seen.history.name().kind == "CustomResourceDefinition" {
                continue;
            }
            seen.node.any(&mut |node| {
                let image = node.get("image").filter(|image| is_public(image)).and_then(Node::text);
                names.extend(image.map(|image| Image::split(image).0.to_owned()));
                false
            });
        }
        Offer::values(names)
    }

    /// The values that the field `key` of a selector may have, given its other fields.
    fn identities(&self, site: &Site, key: &str) -> Vec<Offer> {
        let part_of = |id: &Id, key: &str| -> Option<String> {
            let part = match key {
                "kind" => &id.kind,
                "name" => &id.name,
                "namespace" => &id.namespace,
                "apiVersion" => &id.api_version,
                "group" => id.group(),
                "version" => id.version(),
                _ => return None,
            };
            Some(part.to_owned())
        };
        let counts_replicas = site.cursor.keys().first() == Some(&"replicas");
        let mut offers = Vec::new();
        for seen in self.objects_at(site.file, site.cursor) {
            // A secret name is masked in the history, and is then not found.
            let Some(id) = seen.names().find(|had| **had == Id::of(seen.node)) else { continue };
            let agrees = |other: &str| {
                let given = site.level.parent.text_at(&[other]).filter(|given| *given != MARK);
                given
                    .is_none_or(|given| seen.names().any(|had| part_of(had, other).as_deref() == Some(given)))
            };
            let has_replicas = matches!(
                id.kind.as_str(),
                "Deployment" | "StatefulSet" | "ReplicaSet" | "ReplicationController"
            );
            if agrees("kind") && agrees("name") && (has_replicas || !counts_replicas) {
                let detail = (key == "name").then(|| id.kind.to_string());
                let text = part_of(id, key).filter(|text| !text.is_empty());
                offers.extend(text.map(|text| Offer { detail, ..Offer::new(text, CompletionKind::Value) }));
            }
        }
        offers.sort_by(|a, b| a.text.cmp(&b.text));
        offers
    }
}

/// Whether a kustomization takes the mark for a path.
fn names_path(site: &Site) -> bool {
    let kustomization = Kustomization::parse(
        &site.cursor.document,
        Strictness::Lenient,
        &site.file.sources,
        &Sink::default(),
    );
    let references = kustomization.references();
    references
        .iter()
        .flat_map(|reference| paths_in(&reference.named))
        .any(|path| path.span == site.level.value.span)
}

fn is_deployer(id: &Id) -> bool {
    matches!(id.group(), "kustomize.toolkit.fluxcd.io" | "argoproj.io")
}
