//! Tells what a chart fills at random, such as a password or a time, from what a change has done.
//!
//! Each side is rendered twice. A difference is noise only if both sides vary there, so that a password which a
//! change fixes still shows. Texts are looked at word by word, so that one random word hides no other.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use foldhash::HashMap;
use krustomize_core::{Id, secret};
use krustomize_yaml::Node;

/// Two renders of one side, of which the first counts.
type Twice<T> = [T; 2];

/// The first render of `new`, with the value from the first of `old` wherever they differ only by chance.
///
/// The second renders must have been made after both first ones, so that the time varies in them too.
pub fn without_noise(old: Twice<&[Node]>, new: Twice<&[Node]>) -> Vec<Node> {
    let mut before: HashMap<Id, Twice<&Node>> = twins(old).map(|twins| (steady_id(twins), twins)).collect();
    let quiet = |new: Twice<&Node>| {
        let is_secret = new[0].text_at(&["kind"]) == Some("Secret");
        let old = before.remove(&steady_id(new));
        old.and_then(|old| quiet(old, new, is_secret)).unwrap_or_else(|| new[0].clone())
    };
    twins(new).map(quiet).collect()
}

/// Each object of the first render with itself in the second. One with a random name is known by its kind.
fn twins([first, second]: Twice<&[Node]>) -> impl Iterator<Item = Twice<&Node>> {
    let mut by_id: HashMap<Id, &Node> = second.iter().map(|object| (Id::of(object), object)).collect();
    let same: Vec<Option<&Node>> = first.iter().map(|object| by_id.remove(&Id::of(object))).collect();
    let mut renamed: Vec<&Node> =
        second.iter().filter(|object| by_id.contains_key(&Id::of(object))).collect();
    first.iter().zip(same).map(move |(object, same)| {
        let mut of_its_kind = || {
            let at = renamed.iter().position(|other| other.get("kind") == object.get("kind"))?;
            Some(renamed.remove(at))
        };
        [object, same.or_else(&mut of_its_kind).unwrap_or(object)]
    })
}

/// An object's identity, without the parts of its name that vary.
fn steady_id([first, second]: Twice<&Node>) -> Id {
    let (id, other) = (Id::of(first), Id::of(second));
    let steady = id.name.split('-').zip(other.name.split('-')).take_while(|(one, other)| one == other);
    let name = steady.map(|(part, _)| part).collect::<Vec<_>>().join("-");
    Id { name: name.into(), api_version: id.group().into(), ..id }
}

/// What takes the place of `new[0]`, if any of it is noise.
fn quiet(old: Twice<&Node>, new: Twice<&Node>, may_be_encoded: bool) -> Option<Node> {
    if old[0] == new[0] {
        return None;
    }
    if let (Some(old_texts), Some(new_texts)) = (both(old, Node::text), both(new, Node::text)) {
        let [old_texts, new_texts] = [old_texts, new_texts].map(|texts| texts.map(|text| text.as_str()));
        let text = quiet_value(old_texts, new_texts, may_be_encoded);
        if text == old_texts[0] && old_texts[0] != new_texts[0] {
            return Some(old[0].clone());
        }
        let mut node = new[0].clone();
        node.as_scalar_mut()?.text = text.into();
        return Some(node);
    }
    let mut next = 0;
    new[0].with_children(|entry, child| {
        let at = next;
        next += 1;
        let counterpart = |node| match (entry, child.get("name")) {
            (Some(entry), _) => Node::get(node, &entry.key),
            (None, name) => {
                let items = Node::items(node);
                let named = items.get(at).into_iter().chain(items).find(|item| item.get("name") == name);
                named.or(items.get(at))
            }
        };
        let others = both(old, counterpart).zip(counterpart(new[1]));
        others.and_then(|(old, again)| quiet(old, [child, again], may_be_encoded))
    })
}

fn both<T, U>([first, second]: Twice<T>, part: impl Fn(T) -> Option<U>) -> Option<Twice<U>> {
    Some([part(first)?, part(second)?])
}

fn quiet_value(old: Twice<&str>, new: Twice<&str>, may_be_encoded: bool) -> String {
    let decode = |text| String::from_utf8(secret::decode(text).filter(|_| may_be_encoded)?).ok();
    let (Some(plain_old), Some(plain_new)) = (both(old, decode), both(new, decode)) else {
        return quiet_text(old, new, &SEPARATORS);
    };
    let [plain_old, plain_new] = [&plain_old, &plain_new].map(|texts| texts.each_ref().map(String::as_str));
    match quiet_text(plain_old, plain_new, &SEPARATORS) {
        text if text == plain_old[0] => old[0].to_owned(),
        text => BASE64_STANDARD.encode(text),
    }
}

/// What ends a line, and then what ends a word.
const SEPARATORS: [&[char]; 2] = [&['\n'], &[' ', '"', ',', '@', '&', ';']];

fn quiet_text(old: Twice<&str>, new: Twice<&str>, separators: &[&[char]]) -> String {
    let varies = |[first, second]: Twice<&str>| first != second;
    // A time can be the same in two renders that follow each other closely.
    let meet = new.iter().any(|text| old.contains(text));
    let (Some((separator, finer)), false) = (separators.split_first(), meet) else {
        let is_time = is_meanwhile(old, new) || is_meanwhile(new, old);
        return if meet || is_time || (varies(old) && varies(new)) { old[0] } else { new[0] }.to_owned();
    };
    let [old_parts, new_parts] = [old, new].map(|texts| texts.map(|text| parts(text, separator)));
    let is_regular = |[first, second]: &Twice<Vec<&str>>| first.len() == second.len();
    if !is_regular(&old_parts) || !is_regular(&new_parts) {
        // Even its length is random, as that of a key may be.
        return quiet_text(old, new, &[]);
    }
    if old_parts[0].len() != new_parts[0].len() {
        return new[0].to_owned();
    }
    let part = |at: usize| {
        quiet_text([old_parts[0][at], old_parts[1][at]], [new_parts[0][at], new_parts[1][at]], finer)
    };
    (0..new_parts[0].len()).map(part).collect()
}

/// Whether `quick` is twice the same time, which the clock passed between the two renders of `slow`.
fn is_meanwhile(quick: Twice<&str>, [first, second]: Twice<&str>) -> bool {
    /// Two times that are seconds apart start with at least as many equal digits, and two random words hardly do.
    const SHARED_DIGITS: usize = 4;
    let shared = first.bytes().zip(second.bytes()).take_while(|(a, b)| a == b);
    quick[0] == quick[1]
        && quick[0].len() == first.len()
        && (first..second).contains(&quick[0])
        && shared.filter(|(byte, _)| byte.is_ascii_digit()).count() >= SHARED_DIGITS
}

/// The pieces of `text`, each with its separator. A PEM block is one piece, since its length varies by chance.
fn parts<'t>(text: &'t str, separator: &[char]) -> Vec<&'t str> {
    let (mut parts, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let end_from = |start: usize| rest[start..].find(separator).map_or(rest.len(), |at| start + at + 1);
        let mut end = end_from(0);
        if rest[..end].contains("-----BEGIN") {
            end = rest.find("-----END ").map_or(rest.len(), end_from);
        }
        parts.push(&rest[..end]);
        rest = &rest[end..];
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_noise_even_if_one_side_has_both_renders_in_one_second() {
        let (quick, slow) = (["at 1700000001 a"; 2], ["at 1700000000 b", "at 1700000002 b"]);
        assert_eq!(quiet_text(quick, slow, &SEPARATORS), "at 1700000001 b");
        assert_eq!(quiet_text(slow, quick, &SEPARATORS), "at 1700000000 a");
    }

    #[test]
    fn a_fixed_word_that_sorts_between_two_random_ones_is_a_change() {
        assert_eq!(quiet_text(["id-11", "id-99"], ["id-42"; 2], &SEPARATORS), "id-42");
    }
}
