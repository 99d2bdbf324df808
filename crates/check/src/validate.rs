//! Walks an object beside its shape. The walk is over the build's own tree, so every key and value
//! still has the span of the resource, patch or kustomization that wrote it.

use std::fmt::Write;

use krustomize_core::{Code, nearest};
use krustomize_yaml::{Entry, Node, Span, Text};

use crate::scalar;
use crate::schema::{Field, Object, Presence, Shape};

/// Something that is wrong with an object.
pub(crate) struct Fault {
    pub(crate) code: Code,
    pub(crate) span: Span,
    pub(crate) message: String,
    pub(crate) help: Option<String>,
    /// Where in the object, as `explain` takes it. Empty for the object as a whole.
    pub(crate) path: String,
}

/// A value, and the way to it from the top of its object.
#[derive(Clone, Copy)]
pub(crate) struct At<'a> {
    pub(crate) node: &'a Node,
    parent: Option<(&'a At<'a>, Step<'a>)>,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Key(&'a Entry),
    Index(usize),
}

impl<'a> At<'a> {
    pub(crate) fn top(node: &'a Node) -> Self {
        Self { node, parent: None }
    }

    pub(crate) fn entry(&'a self, entry: &'a Entry) -> Self {
        Self { node: &entry.value, parent: Some((self, Step::Key(entry))) }
    }

    pub(crate) fn items(&'a self) -> impl Iterator<Item = Self> {
        let items = self.node.items().iter().enumerate();
        items.map(move |(index, node)| Self { node, parent: Some((self, Step::Index(index))) })
    }

    pub(crate) fn fault(&self, code: Code, span: Span, message: String, help: Option<String>) -> Fault {
        Fault { code, span: span.or(self.span()), message, help, path: self.path() }
    }

    /// The value's span or, if no text wrote it, that of the nearest thing around it.
    fn span(&self) -> Span {
        self.node.span.or(self.parent.map_or(Span::NONE, |(parent, _)| parent.span()))
    }

    /// Where a message about a collection as a whole points: at its key, not at its first field.
    fn head(&self) -> Span {
        match self.parent {
            Some((_, Step::Key(entry))) => entry.span,
            _ => self.node.span,
        }
    }

    fn path(&self) -> String {
        let Some((parent, step)) = self.parent else { return String::new() };
        let mut path = parent.path();
        // Writing to a string cannot fail.
        let _ = match (step, self.node.text_at(&["name"])) {
            (Step::Key(entry), _) if entry.key.contains('.') => write!(path, ".[{}]", entry.key),
            (Step::Key(entry), _) if path.is_empty() => write!(path, "{}", entry.key),
            (Step::Key(entry), _) => write!(path, ".{}", entry.key),
            (Step::Index(_), Some(name)) => write!(path, "[name={name}]"),
            (Step::Index(index), None) => write!(path, "[{index}]"),
        };
        path
    }

    /// What a sentence calls the value.
    fn subject(&self) -> String {
        match self.parent {
            None => "the object".to_owned(),
            Some((_, Step::Key(entry))) => format!("`{}`", entry.key),
            Some((list, Step::Index(_))) => format!("an item of {}", list.subject()),
        }
    }
}

/// The faults of `object`, in the order of its fields.
pub(crate) fn validate(object: &Node, shape: &Shape) -> Vec<Fault> {
    let mut walk = Walk { faults: Vec::new(), around: Vec::new() };
    walk.value(&At::top(object), shape);
    walk.faults
}

struct Walk<'s> {
    faults: Vec<Fault>,
    /// The shapes of the maps that enclose the one in hand, outermost first.
    around: Vec<&'s Object>,
}

impl<'s> Walk<'s> {
    fn value(&mut self, at: &At, shape: &'s Shape) {
        // The server takes a null field for an absent one.
        if at.node.is_null() || at.node.text().is_some_and(|text| stands_in(text, shape)) {
            return;
        }
        match (shape, at.node.as_scalar()) {
            (Shape::Any, _) => {}
            (Shape::Scalar(primitive, choices), Some(value)) if scalar::has_type(value, *primitive) => {
                if let Some(flaw) = scalar::flaw(&value.text, *primitive, choices) {
                    let message = format!("{} {}", at.subject(), flaw.problem);
                    self.faults.push(at.fault(Code::InvalidValue, at.node.span, message, flaw.help));
                }
            }
            (Shape::List(item, nullable), _) if at.node.as_list().is_some() => {
                for at in at.items() {
                    if at.node.is_null() && !nullable && !matches!(**item, Shape::Any) {
                        self.faults.push(wrong_type(&at, item));
                    }
                    self.value(&at, item);
                }
            }
            _ => match shape.as_object().filter(|_| at.node.as_map().is_some()) {
                Some(object) => self.object(at, object),
                None => self.faults.push(wrong_type(at, shape)),
            },
        }
    }

    fn object(&mut self, at: &At, object: &'s Object) {
        let mut meant = Vec::new();
        for entry in at.node.entries() {
            match object.field(&entry.key).map(|field| &field.shape).or(object.others.as_ref()) {
                _ if at.parent.is_none() && is_sops_metadata(entry) => {}
                Some(shape) => {
                    self.around.push(object);
                    self.value(&at.entry(entry), shape);
                    self.around.pop();
                }
                None => {
                    let near = nearest(&entry.key, object.fields.iter().map(|field| field.name.as_str()));
                    meant.extend(near);
                    let help = self.misplaced(&entry.key, object, near);
                    let message = format!("unknown field `{}`", entry.key);
                    self.faults.push(at.fault(Code::UnknownField, entry.span, message, help));
                }
            }
        }
        // A required field that is misspelt is one mistake, and has been told.
        let missing =
            object.fields.iter().filter(|field| lacks(at.node, field) && !meant.contains(&&*field.name));
        for field in missing {
            let null = at.node.as_map().and_then(|map| map.entry(&field.name));
            let message = format!("{} lacks the required field `{}`", at.subject(), field.name);
            self.faults.push(at.fault(
                Code::MissingField,
                null.map_or(at.head(), |null| null.span),
                message,
                None,
            ));
        }
    }

    /// Advice on an unknown field. One that is known a level up or down is most likely misindented.
    fn misplaced(&self, key: &str, object: &Object, near: Option<&str>) -> Option<String> {
        let is_home =
            |field: &&Field| field.shape.as_object().is_some_and(|inner| inner.field(key).is_some());
        let homes: Vec<&Field> =
            object.fields.iter().filter(is_home).filter(|field| field.name != "status").collect();
        let spelling = near.map(|near| format!("did you mean `{near}`?"));
        spelling.or_else(|| match (self.around.last().and_then(|outer| outer.field(key)), &homes[..]) {
            (Some(_), _) => {
                Some("it is a field of the map around this one: is it indented too far?".to_owned())
            }
            (None, [home]) => Some(format!("did you mean to put it under `{}`?", home.name)),
            (None, _) => None,
        })
    }
}

/// Flux substitutes text before it parses, so a variable on its own can also become a list or a map.
fn stands_in(text: &Text, shape: &Shape) -> bool {
    scalar::is_deferred(text)
        && (matches!(shape, Shape::Scalar(..)) || text.starts_with("${") && text.ends_with('}'))
}

/// SOPS keeps its keys in this field, and takes it out as it decrypts.
fn is_sops_metadata(entry: &Entry) -> bool {
    entry.key == "sops" && entry.value.get("mac").is_some()
}

fn lacks(map: &Node, field: &Field) -> bool {
    match field.presence {
        Presence::Optional => false,
        Presence::Required => map.get(&field.name).is_none(),
        Presence::Nullable => map.as_map().is_some_and(|map| map.get(&field.name).is_none()),
    }
}

fn wrong_type(at: &At, shape: &Shape) -> Fault {
    let help = match (shape, at.node.as_scalar()) {
        _ if at.node.is_null() => None,
        (Shape::Scalar(primitive, _), Some(value)) => scalar::requoting(value, *primitive),
        (Shape::List(..), _) => Some("start each item with `- `"),
        _ => None,
    };
    let span = if at.node.as_scalar().is_some() { at.node.span } else { at.head() };
    let message = format!("{} must be {}, not {}", at.subject(), shape.describe(), at.node.describe());
    at.fault(Code::WrongType, span, message, help.map(str::to_owned))
}
