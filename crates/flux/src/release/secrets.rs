//! Follows secret values through helm, which knows no marks.
//!
//! A chart can encode, cut or hash a value, so searching its output would miss some. Instead it is rendered
//! again with other values in their place, and whatever changes is marked.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use foldhash::{HashMap, HashSet};
use krustomize_core::Id;
use krustomize_yaml::{Node, Scalar, Sources, Span, Text, Type};

use crate::mask;

/// A shorter text is in many names by chance.
const MIN_LENGTH: usize = 4;

/// The secret texts in `values`, apart from booleans, which are words of any message.
pub(super) fn texts_in(values: &Node) -> Vec<Text> {
    let mut texts = Vec::new();
    values.any(&mut |part| {
        let scalar = part.as_scalar().filter(|scalar| is_secret(scalar) && scalar.ty != Type::Bool);
        texts.extend(scalar.map(|scalar| scalar.text.clone()));
        let secret_keys = part.entries().iter().filter(|entry| entry.value.marks().has_secret_key());
        texts.extend(secret_keys.filter(|_| !part.marks().is_secret()).map(|entry| entry.key.clone()));
        false
    });
    texts
}

/// Keeps `text` out of messages, in the forms in which helm is likely to quote it.
pub(super) fn conceal(text: &str, sources: &Sources) {
    let quoted = format!("{text:?}");
    let forms = [text, quoted.trim_matches('"'), &BASE64_STANDARD.encode(text)].map(str::to_owned);
    let forms = forms.into_iter().chain(text.lines().map(|line| line.trim().to_owned()));
    let mut copy = Node::list(forms.map(|form| Node::string(form, Span::NONE)), Span::NONE);
    copy.mark_secret();
    sources.conceal_copy(&copy);
}

/// Whether it is marked, and says more than a mask does.
fn is_secret(scalar: &Scalar) -> bool {
    scalar.marks.is_secret()
        && scalar.ty != Type::Null
        && !scalar.text.is_empty()
        && !mask::is_all(&scalar.text)
}

/// `values` with every secret changed in each of its parts, but of the same type and shape.
pub(super) fn altered(values: &Node) -> Node {
    let Some(scalar) = values.as_scalar() else {
        let new = values.with_children(|_, child| Some(altered(child)));
        let mut new = new.unwrap_or_else(|| values.clone());
        // In a map that is secret as a whole, the keys are the chart's own.
        let entries = new.as_map_mut().filter(|_| !values.marks().is_secret()).map(|map| map.entries_mut());
        for entry in entries.unwrap_or_default().iter_mut().filter(|it| it.value.marks().has_secret_key()) {
            entry.key = altered_text(&entry.key).into();
        }
        return new;
    };
    let scalar = match scalar.ty {
        _ if !is_secret(scalar) => scalar.clone(),
        Type::Bool => Scalar::plain(if scalar.text == "true" { "false" } else { "true" }),
        ty if ty.is_number_or_bool() => {
            let (digits, exponent) =
                scalar.text.split_at(scalar.text.find(['e', 'E']).unwrap_or(scalar.text.len()));
            Scalar::plain(altered_text(digits) + exponent)
        }
        _ => Scalar::string(altered_text(&scalar.text)),
    };
    Node::new(scalar, values.span)
}

fn altered_text(text: &str) -> String {
    let other = |old: char| match old {
        '9' => '1',
        'z' => 'a',
        'Z' => 'A',
        _ if old.is_ascii_alphanumeric() => char::from(old as u8 + 1),
        _ if old.is_ascii() => old,
        _ => 'x',
    };
    let new: String = text.chars().map(other).collect();
    if new == text { new + "x" } else { new }
}

/// Marks what `objects` do not have in common with `others`, which have come of the altered `secrets`.
pub(super) fn mark_differences(objects: &mut [Node], others: &[Node], secrets: &[Text]) {
    let own: HashSet<Id> = objects.iter().map(Id::of).collect();
    let by_id: HashMap<Id, &Node> = others.iter().map(|other| (Id::of(other), other)).collect();
    let mut renamed: Vec<&Node> = others.iter().filter(|other| !own.contains(&Id::of(other))).collect();
    for object in objects {
        let twin = by_id.get(&Id::of(object)).copied().or_else(|| {
            let at = renamed.iter().position(|other| other.get("kind") == object.get("kind"))?;
            Some(renamed.remove(at))
        });
        match twin {
            Some(twin) => mark_unlike(object, twin),
            None => mark_content(object, secrets),
        }
    }
}

fn mark_unlike(node: &mut Node, other: &Node) {
    if node == other {
        return;
    }
    if let (Some(others), Some(map)) = (other.as_map(), node.as_map_mut()) {
        let places = others.positions(map.iter().map(|entry| entry.key.as_str()));
        for (entry, place) in map.entries_mut().iter_mut().zip(places) {
            if let Some(at) = place {
                mark_unlike(&mut entry.value, &others[at].value);
            } else {
                entry.value.mark_secret();
                entry.value.marks_mut().add_secret_key(true);
            }
        }
    } else if let (Some(others), Some(list)) = (other.as_list(), node.as_list_mut()) {
        for (at, item) in list.items_mut().iter_mut().enumerate() {
            match others.get(at) {
                Some(other) => mark_unlike(item, other),
                None => item.mark_secret(),
            }
        }
    } else {
        node.mark_secret();
    }
}

/// Marks all of `object` but its identity, and that too where it spells one of `secrets`.
fn mark_content(object: &mut Node, secrets: &[Text]) {
    let spells_secret =
        |text: &Text| secrets.iter().any(|it| it.len() >= MIN_LENGTH && text.contains(it.as_str()));
    let mark_except = |node: &mut Node, kept: &[&str]| {
        for entry in node.as_map_mut().map(|map| map.entries_mut()).unwrap_or_default() {
            if !kept.contains(&entry.key.as_str()) || entry.value.text().is_some_and(spells_secret) {
                entry.value.mark_secret();
            }
        }
    };
    mark_except(object, &["apiVersion", "kind", "metadata"]);
    if let Some(metadata) = object.get_mut("metadata") {
        mark_except(metadata, &["name", "namespace"]);
    }
}

/// Gives `new` the marks of `old`, from which it was made by way of text.
pub(super) fn carry_marks(new: &mut Node, old: &Node) {
    let mut marked = HashSet::default();
    old.any(&mut |part| {
        marked.extend(part.text().filter(|_| part.marks().is_secret()).cloned());
        false
    });
    new.rewrite_scalars(&mut |scalar, span| {
        let mut copy = marked.contains(&scalar.text).then(|| Node::new(scalar.clone(), span))?;
        copy.mark_secret();
        Some(copy)
    });
}
