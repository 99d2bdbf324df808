//! Anchors, aliases and tags, and the directives that give tags their prefixes.
//!
//! Their names end where YAML 1.2 ends them. kustomize ends some elsewhere, and those are noted.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

use super::cursor::{Cursor, Result};
use super::leaf::{Anchor, Leaf};
use crate::{ErrorKind, Type};

const CORE_PREFIX: &str = "tag:yaml.org,2002:";

/// What a tag asks for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tag {
    /// A lone `!`, which changes nothing.
    Any,
    Binary,
    /// A tag of the author's own asks for a string.
    Type(Type),
}

/// What stands before a node.
#[derive(Clone, Copy, Default)]
pub(super) struct Properties {
    pub(super) anchor: Option<Anchor>,
    pub(super) tag: Option<Tag>,
}

impl Properties {
    #[inline(always)]
    pub(super) fn is_empty(self) -> bool {
        self.anchor.is_none() && self.tag.is_none()
    }

    /// Adds those of the same node that were written later, at the cursor.
    #[inline(always)]
    pub(super) fn and(self, later: Self, cursor: &Cursor) -> Result<Self> {
        if (self.anchor.is_some() && later.anchor.is_some()) || (self.tag.is_some() && later.tag.is_some()) {
            return Err(cursor.invalid(cursor.at, "a value can have only one anchor and one tag"));
        }
        Ok(Self { anchor: self.anchor.or(later.anchor), tag: self.tag.or(later.tag) })
    }
}

/// The names that a text has defined so far.
#[derive(Default)]
pub(super) struct Names<'a> {
    anchors: BTreeMap<&'a str, Anchor>,
    last_anchor: Option<Anchor>,
    /// The prefix of each handle of the current document.
    handles: BTreeMap<&'a str, &'a str>,
    /// The first anchor or tag that kustomize would end elsewhere.
    pub(super) odd: Option<usize>,
}

impl<'a> Names<'a> {
    /// The anchor or tag at the cursor.
    pub(super) fn property(&mut self, cursor: &mut Cursor<'a>, in_flow: bool) -> Result<Properties> {
        let (start, mut found) = (cursor.at, Properties::default());
        let is_odd = if cursor.peek() == b'&' {
            let name = name(cursor)?;
            let anchor = self.last_anchor.map_or(Anchor::MIN, |last| last.saturating_add(1));
            self.anchors.insert(name, anchor);
            (found.anchor, self.last_anchor) = (Some(anchor), Some(anchor));
            name.contains([':', '?'])
        } else {
            found.tag = Some(self.tag(cursor)?);
            matches!(cursor.peek(), b',' | b'[')
        };
        if is_odd {
            self.odd.get_or_insert(start);
        }
        if !(cursor.is_space(cursor.at) || in_flow && matches!(cursor.peek(), b',' | b']' | b'}')) {
            return Err(cursor.invalid(cursor.at, "expected a space after the anchor or tag"));
        }
        Ok(found)
    }

    pub(super) fn alias(&self, cursor: &mut Cursor<'a>) -> Result<Leaf> {
        let start = cursor.at;
        let mut name = name(cursor)?;
        // YAML 1.2 takes the colon of `*name: value` for a part of the name.
        if !self.anchors.contains_key(name)
            && let Some((before, _)) = name.split_once(':')
        {
            (name, cursor.at) = (before, start + 1 + before.len());
        }
        match (self.anchors.get(name), self.odd) {
            (Some(&anchor), _) => Ok(Leaf { alias: Some(anchor), ..cursor.plain_leaf(start..cursor.at) }),
            (None, Some(odd)) => Err(cursor.error(odd, ErrorKind::OddProperty)),
            (None, None) => Err(cursor.invalid(
                start,
                "this alias names no anchor above it, and text that starts with `*` needs quotes",
            )),
        }
    }

    fn tag(&self, cursor: &mut Cursor<'a>) -> Result<Tag> {
        let is_uri = |c: char| c.is_ascii_alphanumeric() || "-#;/?:@&=+$_.!~*'()%".contains(c);
        let (start, rest) = (cursor.at, cursor.rest());
        let (prefix, suffix) = if let Some(inner) = rest.strip_prefix("!<") {
            let uri = leading(inner, |c| is_uri(c) || ",[]".contains(c));
            if uri.is_empty() || !inner[uri.len()..].starts_with('>') {
                return Err(cursor.invalid(start, "this tag needs a URI and a closing `>`"));
            }
            cursor.at += uri.len() + "!<>".len();
            ("", uri)
        } else {
            let written = leading(rest, is_uri);
            cursor.at += written.len();
            if written == "!" {
                return Ok(Tag::Any);
            }
            let word = leading(&written[1..], |c| c.is_ascii_alphanumeric() || "-_".contains(c));
            let is_named = written[1 + word.len()..].starts_with('!');
            let (handle, suffix) = written.split_at(if is_named { word.len() + 2 } else { 1 });
            match (self.handles.get(handle), handle) {
                _ if suffix.is_empty() => return Err(cursor.invalid(start, "this tag has no name")),
                (Some(&prefix), _) => (prefix, suffix),
                (None, "!") => ("!", suffix),
                (None, "!!") => (CORE_PREFIX, suffix),
                (None, _) => return Err(cursor.invalid(start, "no `%TAG` line declares this tag's handle")),
            }
        };
        // A long prefix is none of YAML's own, and is not worth a copy for each of its uses.
        if prefix.len() > 3 * CORE_PREFIX.len() {
            return Ok(Tag::Type(Type::Str));
        }
        let whole = [prefix, suffix].concat();
        let whole = percent_decode_str(&whole).decode_utf8_lossy();
        Ok(match whole.strip_prefix(CORE_PREFIX) {
            Some("null") => Tag::Type(Type::Null),
            Some("bool") => Tag::Type(Type::Bool),
            Some("int") => Tag::Type(Type::Int),
            Some("float") => Tag::Type(Type::Float),
            Some("timestamp") => Tag::Type(Type::Timestamp),
            Some("binary") => Tag::Binary,
            None if whole == "!" => Tag::Any,
            _ => Tag::Type(Type::Str),
        })
    }

    /// Reads the `%` lines before a document, if it has any.
    pub(super) fn directives(&mut self, cursor: &mut Cursor<'a>) -> Result<()> {
        self.handles.clear();
        let mut has_version = false;
        while cursor.is_at_directive() {
            let start = cursor.at;
            let mut words = Vec::new();
            while !cursor.ends_line() {
                let word = leading(cursor.rest(), |c| !matches!(c, ' ' | '\t' | '\n'));
                cursor.at += word.len();
                words.push(word);
            }
            let is_valid = match words[..] {
                ["%YAML", version] => !std::mem::replace(&mut has_version, true) && is_version(version),
                ["%TAG", handle, prefix] => {
                    handle.starts_with('!')
                        && handle.ends_with('!')
                        && handle
                            .trim_matches('!')
                            .chars()
                            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
                        && handle.matches('!').count() <= 2
                        && self.handles.insert(handle, prefix).is_none()
                }
                ["%YAML" | "%TAG" | "%", ..] => false,
                _ => true,
            };
            if !is_valid {
                return Err(cursor.invalid(start, "this directive is malformed or repeated"));
            }
            cursor.next_line();
            let opens_document = cursor.is_at_marker() && cursor.peek() == b'-';
            if !opens_document && !cursor.is_at_directive() {
                return Err(cursor.invalid(start, "a line that starts with `%` must be followed by `---`"));
            }
        }
        Ok(())
    }
}

/// The name after the `&` or `*` at the cursor.
fn name<'a>(cursor: &mut Cursor<'a>) -> Result<&'a str> {
    let name = leading(&cursor.rest()[1..], |c| !" \t\n,[]{}".contains(c));
    if name.is_empty() {
        let message =
            format!("`{}` needs a name after it, or quotes if it is text", char::from(cursor.peek()));
        return Err(cursor.invalid(cursor.at, &message));
    }
    cursor.at += 1 + name.len();
    Ok(name)
}

fn leading(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|c| !belongs(c)).unwrap_or(text.len())]
}

fn is_version(word: &str) -> bool {
    let number = word.split('#').next().and_then(|number| number.split_once('.'));
    number.is_some_and(|(major, minor)| major.parse() == Ok(1u32) && minor.parse::<u32>().is_ok())
}
