//! Post-build substitution.
//!
//! Flux prints an object, substitutes in the text and parses it again. People rely on that, since it lets a
//! variable be a number or a list. But it also retypes strings, cuts values and fails. So each key and value
//! is [read](reading) in that way on its own, and is the plain text of its expansion where that does harm.

mod grammar;
mod operator;
mod path;
mod reading;
mod report;

use foldhash::HashSet;
use krustomize_core::schema::Cursor;
use krustomize_core::{Diagnostic, Result, Schema, Sink};
use krustomize_yaml::{Entry, MAX_EXPANSION, Map, Meter, Node, Settler, Sources, Span, Value};

use crate::spec::CommonMetadata;
use crate::{GROUP, Kustomization, Variables, mask};
pub use grammar::SubstitutionError;
use grammar::{ErrorKind, Rules, expand};
use path::{Path, Step};
use reading::{Role, Site, Substituted, Wanted};
use report::Reporter;

/// Expands the `${...}` expressions of `text`, which is plain text and is not read as YAML.
///
/// The grammar is Flux's, but `:+`, `:?`, `${v: -1}` and `${v/#a/}` work as in a shell. If `strict`
/// holds, an unset variable with no default is an error, and otherwise it is empty.
pub fn substitute(text: &str, variables: &Variables, strict: bool) -> Result<String, SubstitutionError> {
    expand(text, variables, Rules::ours(strict)).map(|expansion| mask::reveal(&expansion.text))
}

/// Substitutes in the objects of one Kustomization.
pub(crate) struct Substituter<'a> {
    pub(crate) variables: &'a Variables,
    /// The same without the masks of Secrets, if there are any. A mask must not hide a warning.
    pub(crate) unmasked: Option<Variables>,
    pub(crate) strict: bool,
    /// What substitution has added to all the objects.
    pub(crate) meter: Meter,
    pub(crate) schema: Schema,
    /// The labels and annotations that will be overwritten, so that a difference there does not last.
    pub(crate) common_metadata: &'a CommonMetadata,
    /// Any text may have been decrypted, so no message quotes one.
    pub(crate) decrypts: bool,
    pub(crate) sources: &'a Sources,
    pub(crate) sink: &'a Sink,
}

impl Substituter<'_> {
    /// `built` is `object` before it was decrypted, which is what a message may name it by.
    pub(crate) fn apply(&self, object: &mut Node, built: &Node) -> Result<()> {
        if is_exempt(object) || !has_expression(object) {
            return Ok(());
        }
        object.mark_secrets();
        let mut walk = Walk {
            substituter: self,
            built,
            path: Path::default(),
            place: Cursor::default(),
            room: MAX_EXPANSION,
        };
        walk.place.start(&self.type_of(object));
        *object = walk.node(object)?;
        Ok(Settler::default().settle(object)?)
    }

    /// The `apiVersion` and `kind` that `object` will have. They may hold variables too.
    fn type_of(&self, object: &Node) -> Node {
        let field = |key| {
            let text = substitute(object.text_at(&[key])?, self.variables, false).ok()?;
            Some((key, Node::string(text, Span::NONE)))
        };
        Node::map(["apiVersion", "kind"].into_iter().filter_map(field), Span::NONE)
    }
}

/// The way through one object.
struct Walk<'a> {
    substituter: &'a Substituter<'a>,
    built: &'a Node,
    path: Path,
    place: Cursor,
    /// How much substitution may still add to the object.
    room: usize,
}

impl Walk<'_> {
    fn node(&mut self, node: &Node) -> Result<Node> {
        let mut new = self.value(node)?;
        new.marks_mut().inherit_secrecy(node.marks());
        Ok(new)
    }

    fn value(&mut self, node: &Node) -> Result<Node> {
        match &node.value {
            Value::Scalar(scalar) if is_expression(&scalar.text) => {
                let (value, span) = self.scalar(node, Role::Value)?;
                let mut new = if value == *node { node.clone() } else { placed_at(&value, span) };
                new.marks_mut().inherit_secrecy(value.marks());
                Ok(new)
            }
            Value::Scalar(_) => Ok(node.clone()),
            Value::Map(_) => self.map(node),
            Value::List(items) => {
                let mut new = Vec::with_capacity(items.len());
                for (at, item) in items.iter().enumerate() {
                    let depth = self.place.depth();
                    self.place.item();
                    self.path.push(Step::item(at, item));
                    new.push(self.node(item)?);
                    self.path.pop();
                    self.place.back_to(depth);
                }
                Ok(Node::list(new, node.span))
            }
        }
    }

    fn map(&mut self, map: &Node) -> Result<Node> {
        self.place.enter(map);
        let depth = self.place.depth();
        let mut entries = Vec::with_capacity(map.entries().len());
        for entry in map.entries() {
            let is_secret = map.marks().is_secret() || entry.value.marks().has_secret_key();
            let is_hidden = is_secret || (self.substituter.decrypts && is_expression(&entry.key));
            self.path.push(if is_hidden { Step::SecretKey } else { Step::Key }(entry.key.clone()));
            let key = self.key(entry, is_secret)?;
            // Without a text, a variable has turned the entry's line into a comment.
            if let Some(text) = key.text() {
                self.place.key(text);
                let mut value = self.node(&entry.value)?;
                value.marks_mut().add_secret_key(key.marks().is_secret());
                entries.push((&entry.key, Entry::new(text.clone(), entry.span, value)));
                self.place.back_to(depth);
            }
            self.path.pop();
        }
        if entries.is_empty() && !map.entries().is_empty() {
            return Ok(Node::null(map.span));
        }
        if entries.iter().any(|(written, entry)| **written != entry.key) {
            // Two keys may have become one. Flux prints keys in order, and the later one wins.
            entries.sort_by(|(a, _), (b, _)| b.cmp(a));
            let mut seen = HashSet::default();
            entries.retain(|(_, entry)| seen.insert(entry.key.clone()));
            entries.reverse();
        }
        Ok(Node::new(entries.into_iter().map(|(_, entry)| entry).collect::<Map>(), map.span))
    }

    /// The entry's new key, which is marked if it has been made from a secret.
    fn key(&mut self, entry: &Entry, is_secret: bool) -> Result<Node> {
        let mut written = Node::string(entry.key.clone(), entry.span);
        if !is_expression(&entry.key) {
            return Ok(written);
        }
        written.marks_mut().add_secret(is_secret);
        let (key, span) = self.scalar(&written, Role::Key)?;
        Ok(placed_at(&key, span))
    }

    /// What `written` becomes, and the place that this comes from: its first variable, or else its own.
    fn scalar(&mut self, written: &Node, role: Role) -> Result<(Node, Span)> {
        let Substituter { variables, unmasked, strict, schema, sources, sink, .. } = self.substituter;
        let is_secret = self.substituter.decrypts || written.marks().is_secret();
        let text = written.text().map_or("", |text| text);
        let secret_in = is_secret.then_some(self.built);
        let reporter = Reporter::new(text, written.span, &self.path, secret_in, variables, sources);
        let site = Site::new(written, role, &self.path);
        let wanted = || Wanted::at(&self.place, schema);
        let run =
            |variables| site.substitute(variables, *strict, wanted).map_err(|error| reporter.error(&error));

        let substituted = run(variables)?;
        let unmasked = unmasked.as_ref().filter(|_| substituted.expansion.is_secret);
        let real = unmasked.and_then(|variables| run(variables).ok());
        reporter.warn_of_unset(&substituted.expansion, sink);
        if !self.is_overwritten()
            && let Some(difference) = reporter.difference(real.as_ref().unwrap_or(&substituted))
        {
            sink.push(difference);
        }

        let Substituted { mut value, expansion, .. } = substituted;
        let growth = value.extent().map_or(usize::MAX, |extent| extent.weight.saturating_sub(text.len()));
        let too_large = || Diagnostic::error(written.span, ErrorKind::Size.to_string());
        self.room = self.room.checked_sub(growth).ok_or_else(too_large)?;
        self.substituter.meter.charge(growth).map_err(|kind| kind.at(written.span))?;
        // A mask is there to be shown, unless a real secret stands beside it.
        let is_made_of_secret =
            expansion.holds_secret || (expansion.is_secret && !mask::is_in(&expansion.text));
        value.marks_mut().add_secret(is_made_of_secret || written.marks().is_secret());
        // In another Kustomization's spec it becomes a path, a name or a patch, which messages quote.
        if expansion.holds_secret && Kustomization::is(self.built) {
            for word in expansion.secret_words() {
                sources.conceal_word(word);
            }
        }
        Ok((value, expansion.variable.unwrap_or(written.span)))
    }

    fn is_overwritten(&self) -> bool {
        match self.path.steps() {
            [Step::Key(metadata), Step::Key(field), Step::Key(key) | Step::SecretKey(key)] => {
                metadata == "metadata" && self.substituter.common_metadata.sets(field, key)
            }
            _ => false,
        }
    }
}

fn is_exempt(object: &Node) -> bool {
    let key = format!("{GROUP}/substitute");
    ["labels", "annotations"]
        .iter()
        .any(|field| object.text_at(&["metadata", field, &key]) == Some("disabled"))
}

fn is_expression(text: &str) -> bool {
    text.contains('$') && (text.contains("${") || text.contains("$$"))
}

fn has_expression(object: &Node) -> bool {
    object.any(&mut |node| {
        node.text().is_some_and(|text| is_expression(text))
            || node.entries().iter().any(|entry| is_expression(&entry.key))
    })
}

/// `node` with every part of it at `span`, and with its masks revealed. If it is secret, so is every part.
fn placed_at(node: &Node, span: Span) -> Node {
    fn copy(node: &Node, span: Span, is_secret: bool) -> Node {
        let below = |child| copy(child, span, is_secret);
        let mut new = match &node.value {
            Value::Scalar(scalar) if mask::is_in(&scalar.text) => {
                Node::string(mask::reveal(&scalar.text), span)
            }
            Value::Scalar(scalar) => Node::new(scalar.clone(), span),
            Value::List(items) => Node::list(items.iter().map(below), span),
            Value::Map(map) => {
                let entries = map.iter().map(|old| {
                    let mut value = below(&old.value);
                    value.marks_mut().add_secret_key(is_secret);
                    Entry::new(mask::reveal(&old.key), span, value)
                });
                Node::new(entries.collect::<Map>(), span)
            }
        };
        new.marks_mut().add_secret(is_secret);
        new
    }
    copy(node, span, node.marks().is_secret())
}
