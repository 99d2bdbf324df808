//! A place in an object, which may be empty.

use krustomize_yaml::{Entry, Node, Span, Type};

/// A value of an object, or the place of one that is absent or null. The server takes those two for the same.
///
/// Its accessors give nothing for a value that is only [filled in later](is_deferred), so no rule judges one.
#[derive(Clone, Copy)]
pub(crate) struct Field<'n> {
    /// The key of the value, or of the list that it is an item of. It is empty for the object itself.
    pub(crate) key: &'n str,
    pub(crate) node: Option<&'n Node>,
    is_item: bool,
    /// The value, even a null one, or else the nearest thing around it.
    pub(crate) anchor: &'n Node,
    /// Where the key or the item starts, or else the nearest thing around it.
    pub(crate) head: Span,
}

impl<'n> Field<'n> {
    pub(crate) fn top(object: &'n Node) -> Self {
        Self { key: "", node: Some(object), is_item: false, anchor: object, head: object.span }
    }

    pub(crate) fn get(self, key: &'n str) -> Self {
        match self.node.and_then(Node::as_map).and_then(|map| map.entry(key)) {
            Some(entry) => self.entry(entry),
            None => Self { key, node: None, is_item: false, ..self },
        }
    }

    pub(crate) fn at(self, keys: &[&'n str]) -> Self {
        keys.iter().fold(self, |field, key| field.get(key))
    }

    fn entry(self, Entry { key, span, value, .. }: &'n Entry) -> Self {
        let node = Some(value).filter(|value| !value.is_null());
        Self { key, node, is_item: false, anchor: value, head: span.or(self.head) }
    }

    pub(crate) fn entries(self) -> impl Iterator<Item = Self> + Clone {
        self.node.map_or(&[][..], Node::entries).iter().map(move |entry| self.entry(entry))
    }

    pub(crate) fn items(self) -> impl Iterator<Item = Self> + Clone {
        self.node.map_or(&[][..], Node::items).iter().map(move |item| Self {
            key: self.key,
            node: Some(item).filter(|item| !item.is_null()),
            is_item: true,
            anchor: item,
            head: item.span.or(self.head),
        })
    }

    /// The field `key` of each of its items.
    pub(crate) fn each(self, key: &'n str) -> impl Iterator<Item = Self> + Clone {
        self.items().map(move |item| item.get(key))
    }

    /// Whether it is there at all, as `{}` and `false` are.
    pub(crate) fn is_set(self) -> bool {
        self.node.is_some()
    }

    /// Whether it is more than Go's zero value of a string, a list or a map.
    pub(crate) fn is_filled(self) -> bool {
        self.node.is_some_and(|node| node.text().map_or(!node.is_null_or_empty(), |text| !text.is_empty()))
    }

    /// Whether all of it is as the server will get it.
    pub(crate) fn is_known(self) -> bool {
        self.node.is_none_or(|node| !node.any(&mut |part| part.text().is_some_and(|text| is_deferred(text))))
    }

    /// Its text, unless that is empty.
    pub(crate) fn text(self) -> Option<&'n str> {
        Some(self.node?.text()?.as_str()).filter(|text| !text.is_empty() && !is_deferred(text))
    }

    /// Its text, or `default` if it has none.
    pub(crate) fn text_or(self, default: &'n str) -> Option<&'n str> {
        if self.is_filled() { self.text() } else { Some(default) }
    }

    pub(crate) fn is(self, text: &str) -> bool {
        self.text() == Some(text)
    }

    pub(crate) fn number(self) -> Option<f64> {
        let scalar = self.node?.as_scalar().filter(|scalar| matches!(scalar.ty, Type::Int | Type::Float))?;
        scalar.text.parse().ok()
    }

    /// Where a message about it points: at a scalar, but at the key of anything larger.
    pub(crate) fn span(self) -> Span {
        self.node.filter(|node| node.as_scalar().is_some()).map_or(self.head, |node| node.span.or(self.head))
    }

    /// What a sentence calls it.
    pub(crate) fn subject(self) -> String {
        match self.key {
            "" => "the object".to_owned(),
            key if self.is_item => format!("an item of `{key}`"),
            key => format!("`{key}`"),
        }
    }
}

/// Whether the real value comes later: from Flux's `${var}`, from decrypting with SOPS, or for a mask from a Secret.
pub(crate) fn is_deferred(text: &str) -> bool {
    memchr::memchr3(b'$', b'[', b'*', text.as_bytes()).is_some()
        && (text.split_once("${").is_some_and(|(_, rest)| rest.contains('}'))
            || text.starts_with("ENC[")
            || ["**SOPS**", "**SECRET**"].iter().any(|mask| text.contains(mask)))
}

/// Flux substitutes text before it parses, so a variable on its own can also become a list or a map.
pub(crate) fn is_lone_variable(text: &str) -> bool {
    text.starts_with("${") && text.ends_with('}')
}

/// SOPS keeps its keys in this field of an object, and takes it out as it decrypts.
pub(crate) fn is_sops_metadata(field: Field) -> bool {
    field.key == "sops" && field.get("mac").is_set()
}
