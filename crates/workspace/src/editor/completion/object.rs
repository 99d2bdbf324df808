//! Completion in a patch or a manifest: from the real object first, and then from its schema.

use jsonptr::Token;
use krustomize_build::Object;
use krustomize_check::Allowed;
use krustomize_core::Id;
use krustomize_yaml::Node;

use super::offer::{CompletionKind, Offer, Site};
use crate::editor::cursor::Level;
use crate::editor::objects::{Seen, is_public};
use crate::editor::session::Session;

/// How many characters of a value stand beside its key.
const LONGEST_DETAIL: usize = 60;

impl Session {
    pub(super) fn offers_in_object(&self, site: &Site) -> Vec<Offer> {
        let patched = self.patched_by(site.file, site.cursor);
        if site.cursor.document.as_list().is_some() {
            let is_patch = site.cursor.host.is_some() || !patched.is_empty();
            return if is_patch { self.offers_in_operation(site, &patched) } else { Vec::new() };
        }
        if !site.is_key
            && let keys @ (["kind" | "apiVersion"] | ["metadata", "name"]) = &site.cursor.keys()[..]
        {
            return self.patchable(site, keys);
        }
        let levels = &site.cursor.levels[..site.cursor.levels.len() - usize::from(site.is_key)];
        let mut offers = Vec::new();
        for node in patched.iter().flat_map(|seen| counterparts(seen.node, levels)) {
            if site.is_key {
                offers.extend(keys_of(node, CompletionKind::Field).filter(|offer| site.lacks(&offer.text)));
            } else {
                offers.extend(Offer::values(short_text(node)));
            }
        }
        let id = patched.first().map_or_else(|| site.cursor.id(), |seen| Id::of(seen.node));
        let allowed =
            self.allowed(site, &id, &Vec::from_iter(levels.iter().map(|level| level.key.as_deref())));
        offers.extend(if site.is_key {
            site.fields(allowed.fields.iter().map(String::as_str))
        } else {
            Offer::values(allowed.values)
        });
        offers
    }

    /// The `kind`, `apiVersion` or name of each object that a patch here could name.
    fn patchable(&self, site: &Site, keys: &[&str]) -> Vec<Offer> {
        let objects = match &site.cursor.host {
            Some(host) => self.objects_at(site.file, host),
            None => (self.entries_leading_to(&site.file.path).iter())
                .filter(|entry| entry.file == site.file.path && entry.is_patch())
                .flat_map(|entry| self.objects_below(&entry.location.path))
                .collect(),
        };
        let kind = site.cursor.document.text_at(&["kind"]).filter(|_| keys != ["kind"]);
        let of_kind =
            objects.iter().filter(|seen| kind.is_none_or(|kind| seen.node.text_at(&["kind"]) == Some(kind)));
        Offer::values(of_kind.filter_map(|seen| short_text(seen.node.at(keys)?)))
    }

    fn offers_in_operation(&self, site: &Site, patched: &[Seen]) -> Vec<Offer> {
        match site.cursor.keys()[..] {
            [_] if site.is_key => site.fields(["op", "path", "value", "from"]),
            ["op"] => Offer::values(["add", "remove", "replace", "move", "copy", "test"]),
            ["path" | "from"] => patched.iter().flat_map(|seen| self.segments(site, seen.node)).collect(),
            _ => Vec::new(),
        }
    }

    /// What may follow the last slash of the JSON pointer that is being typed.
    fn segments(&self, site: &Site, object: &Node) -> Vec<Offer> {
        let kept = site.last_segment();
        let segments = site.typed[..kept].split_terminator('/').skip(1);
        let (mut node, mut path) = (Some(object), Vec::new());
        for segment in segments.map(|segment| {
            Token::from_encoded(segment).map_or(segment.into(), |token| token.decoded().into_owned())
        }) {
            let is_item = node.is_some_and(|node| node.as_list().is_some());
            node = node.and_then(|node| child_at(node, &segment)).filter(|node| !node.marks().is_secret());
            path.push((!is_item).then_some(segment));
        }
        let mut offers =
            Vec::from_iter(node.into_iter().flat_map(|node| keys_of(node, CompletionKind::Value)));
        let allowed = self.allowed(site, &Id::of(object), &Vec::from_iter(path.iter().map(Option::as_deref)));
        offers.extend(Offer::values(allowed.fields));
        for offer in &mut offers {
            offer.text = Token::new(&offer.text).encoded().to_owned();
        }
        if let Some(items) = node.and_then(Node::as_list) {
            for (index, item) in items.iter().enumerate() {
                let name = item.get("name").and_then(short_text);
                offers.push(Offer {
                    detail: name.clone().or(short_text(item)),
                    ..Offer::new(index.to_string(), CompletionKind::Value)
                });
                offers.extend(Offer::values(name.map(|name| format!("[name={name}]"))));
            }
            offers.push(Offer {
                detail: Some("the end of the list".to_owned()),
                ..Offer::new("-", CompletionKind::Value)
            });
        }
        let slash = if kept == 0 { "/" } else { "" };
        offers
            .into_iter()
            .map(|offer| Offer { text: format!("{slash}{}", offer.text), kept, ..offer })
            .collect()
    }

    /// What the schema allows. It may come from a definition in any target of the roots that read the file.
    fn allowed(&self, site: &Site, id: &Id, path: &[Option<&str>]) -> Allowed {
        let parts = self.readers(&site.file.path).flat_map(|(root, analysis)| analysis.parts(root));
        Allowed::at(
            (&id.api_version, &id.kind),
            path,
            parts.flat_map(|part| part.target.objects()).map(Object::node),
        )
    }
}

/// The parts of `object` that a patch reaches by `levels`. An item that has no name yet may be any.
fn counterparts<'n>(object: &'n Node, levels: &[Level]) -> Vec<&'n Node> {
    let mut nodes = vec![object];
    for level in levels {
        nodes.retain(|node| !node.marks().is_secret());
        nodes = match &level.key {
            Some(key) => nodes.into_iter().filter_map(|node| node.get(key)).collect(),
            None => {
                let name = level.value.text_at(&["name"]).filter(|name| *name != super::offer::MARK);
                let items = nodes.into_iter().flat_map(Node::items);
                items.filter(|item| name.is_none() || item.text_at(&["name"]) == name).collect()
            }
        };
    }
    nodes
}

/// The field or item that one segment of a JSON pointer names.
fn child_at<'n>(node: &'n Node, segment: &str) -> Option<&'n Node> {
    let selected = || {
        let (key, value) = segment.strip_prefix('[')?.strip_suffix(']')?.split_once('=')?;
        node.items().iter().find(|item| item.text_at(&[key]) == Some(value))
    };
    node.get(segment).or_else(|| node.items().get(segment.parse::<usize>().ok()?)).or_else(selected)
}

fn keys_of(map: &Node, kind: CompletionKind) -> impl Iterator<Item = Offer> {
    let entries = map
        .entries()
        .iter()
        .filter(|entry| !map.marks().is_secret() && !entry.value.marks().has_secret_key());
    // A build leaves an empty `annotations` behind, which nobody has written.
    let entries = entries.filter(|entry| !entry.value.is_null());
    entries
        .map(move |entry| Offer { detail: short_text(&entry.value), ..Offer::new(entry.key.as_str(), kind) })
}

/// The text of a scalar, if it may be shown and fits in a list of choices.
fn short_text(node: &Node) -> Option<String> {
    let text =
        node.text().filter(|text| is_public(node) && text.len() <= LONGEST_DETAIL && !text.contains('\n'))?;
    Some(text.to_string())
}
