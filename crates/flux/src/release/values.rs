//! Merges a HelmRelease's `valuesFrom` and `values`.

use krustomize_build::Engine;
use krustomize_core::{Code, Diagnostic, Id, Result, Setting, secret};
use krustomize_helm::merge_values;
use krustomize_yaml::{Dialect, Entry, Node, Settler, Source, Sources, Span, read};

use super::set::{Assignment, Segment, assignments};
use super::spec::{is_set, text};
use super::written;
use crate::cluster::{Catalog, VariableFiles};
use crate::object::{items, referenced_id};
use crate::{mask, sops};

/// The values of a release.
pub(super) struct Merged {
    pub(super) values: Node,
    /// Each entry of `valuesFrom` that was read, and what the values would be if it were the last.
    pub(super) stages: Vec<(Span, Node)>,
    /// A warning for each entry that is left out.
    pub(super) gaps: Vec<Diagnostic>,
    /// Whether a variable file has supplied an entry.
    pub(super) is_given: bool,
}

/// Where the entries of `valuesFrom` are looked up.
pub(super) struct Lookup<'a> {
    pub(super) catalog: &'a Catalog,
    pub(super) variable_files: &'a VariableFiles,
    pub(super) engine: &'a Engine,
}

/// The text that an entry names.
struct Content {
    text: String,
    span: Span,
    /// Where its key is. Substitution does not move that.
    key: Span,
    is_secret: bool,
}

enum Found {
    Content(Content),
    /// It is optional, and not there.
    Nothing,
    /// Why it cannot be known.
    Unknown(&'static str),
}

impl Lookup<'_> {
    pub(super) fn merge(&self, spec: &Node, namespace: &str) -> Result<Merged> {
        let mut own = spec.get("values").cloned().unwrap_or(Node::map([], spec.span));
        let mut merged =
            Merged { values: own.clone(), stages: Vec::new(), gaps: Vec::new(), is_given: false };
        let mut below = Node::map([], own.span);
        for entry in items(spec, "valuesFrom") {
            let id = referenced_id(entry, "", namespace);
            let content = match self.find(entry, &id)? {
                Found::Content(content) => content,
                Found::Nothing => continue,
                Found::Unknown(why) => {
                    merged.gaps.push(gap(entry, &id, why));
                    continue;
                }
            };
            merged.is_given |= self.variable_files.objects.get(&id).is_some()
                || self.variable_files.holds(content.span)
                || self.variable_files.values_in(&content.text).next().is_some();
            match text(entry, "targetPath") {
                Some(target) => set_path(&mut below, &mut own, entry, target, &content)?,
                None => merge_values(&mut below, &self.parse(&content, entry, &id)?),
            }
            merged.values = below.clone();
            merge_values(&mut merged.values, &own);
            merged.stages.push((entry.span, merged.values.clone()));
        }
        Ok(merged)
    }

    fn find(&self, entry: &Node, id: &Id) -> Result<Found> {
        let is_optional = is_set(entry, &["optional"]);
        let Some(object) = self.variable_files.objects.get(id).or_else(|| self.catalog.get(id)) else {
            return Ok(match self.catalog.is_promised(id) {
                true => Found::Unknown("another controller makes it"),
                false if is_optional => Found::Nothing,
                false => Found::Unknown("no Kustomization renders it"),
            });
        };
        let (key, is_secret) = (text(entry, "valuesKey").unwrap_or("values.yaml"), id.kind == "Secret");
        let value_in = |field| object.get(field)?.as_map()?.entry(key);
        let plain = value_in(if is_secret { "stringData" } else { "data" });
        let Some(Entry { value, span: key_span, .. }) = plain.or_else(|| value_in("data")) else {
            let missing = Diagnostic::error(entry.span, format!("{} has no key `{key}`", id.slashed()));
            return if is_optional { Ok(Found::Nothing) } else { Err(missing) };
        };
        let written = value.text().filter(|_| !value.is_null()).map_or("", |text| text);
        let text = match plain {
            Some(_) => Some(written.to_owned()),
            None => secret::decode(written).and_then(|bytes| String::from_utf8(bytes).ok()),
        };
        match text {
            _ if sops::is_encrypted(text.as_deref().unwrap_or(written)) => {
                Ok(Found::Unknown("it is encrypted"))
            }
            Some(text) => {
                let is_secret = is_secret || value.marks().is_secret();
                Ok(Found::Content(Content { text, span: value.span, key: *key_span, is_secret }))
            }
            None if mask::shows_in(written) => Ok(Found::Unknown("a secret variable gives it")),
            None => {
                let message = format!("`{key}` in {} is not text in base64", id.slashed());
                Err(Diagnostic::error(entry.span, message))
            }
        }
    }

    fn parse(&self, content: &Content, entry: &Node, id: &Id) -> Result<Node> {
        let written = || (!content.is_secret).then(|| written::text_of(self.engine, content.key))?;
        let source = Sources::default().add("", mask::disguise(&content.text).replace("\r\n", "\n"));
        let Ok(values) = read_values(&source) else {
            let located = written().and_then(|text| read_values(&text).err());
            let message = format!("the values in {} are not a map in YAML", id.slashed());
            return Err(located.map_or(Diagnostic::error(entry.span, message), |it| it.through(entry.span)));
        };
        let written =
            self.engine.options().history.then(written).flatten().and_then(|it| read_values(&it).ok());
        let mut values = written::placed_as(&revealed(&values), written.as_ref(), content.key);
        if content.is_secret {
            mark_values(&mut values);
        }
        Ok(values)
    }
}

/// A file of values, as Helm reads one.
pub(super) fn read_values(source: &Source) -> Result<Node> {
    let first = read(source, Dialect::Config)?.documents.into_iter().next();
    let mut values = first.filter(|values| !values.is_null()).unwrap_or(Node::map([], source.span(0)));
    if values.as_map().is_none() {
        return Err(Diagnostic::expected("a map of values", &values));
    }
    Settler::default().settle(&mut values)?;
    Ok(values)
}

/// `node` with the masks in its keys and values as they are shown.
fn revealed(node: &Node) -> Node {
    if let Some(text) = node.text() {
        return if mask::is_in(text) { Node::string(mask::reveal(text), node.span) } else { node.clone() };
    }
    let new = node.with_children(|_, child| Some(revealed(child)));
    let mut new = new.unwrap_or_else(|| node.clone());
    for entry in new.as_map_mut().map(|map| map.entries_mut()).unwrap_or_default() {
        if mask::is_in(&entry.key) {
            entry.key = mask::reveal(&entry.key).into();
        }
    }
    new
}

/// Marks the scalars alone. The maps merge with others, whose values stay public.
fn mark_values(values: &mut Node) {
    values.rewrite_scalars(&mut |scalar, span| {
        let mut marked = Node::new(scalar.clone(), span);
        marked.mark_secret();
        Some(marked)
    });
}

/// Carries out an entry with a `targetPath` on `below`, the values so far. It can change the release's `own` too.
fn set_path(below: &mut Node, own: &mut Node, entry: &Node, target: &str, content: &Content) -> Result<()> {
    let fault = |why| Diagnostic::error(entry.span, format!("cannot set `{target}`: {why}"));
    let before = below.clone();
    merge_values(below, own);
    for mut one in
        assignments(target, &content.text, is_set(entry, &["literal"]), content.span).map_err(fault)?
    {
        if content.is_secret {
            mark_values(&mut one.value);
        }
        one.apply(below).map_err(fault)?;
        if writes_through(&one, &before, own) {
            one.apply(own).map_err(fault)?;
        }
    }
    Ok(())
}

/// Whether Flux makes `assignment` in a map or a list that its merge of `own` into `before` has not copied.
///
/// `own` is merged again at the end, so only then does a `targetPath` win over it.
fn writes_through(assignment: &Assignment, mut before: &Node, mut own: &Node) -> bool {
    for (segment, next) in assignment.path.iter().zip(assignment.path.iter().skip(1)) {
        let Segment::Key(key) = segment else { break };
        let Some(inner) = own.get(key) else { break };
        match (before.get(key).filter(|old| old.as_map().is_some()), next) {
            (_, Segment::Index(at)) => return *at < inner.items().len(),
            (Some(old), _) => (before, own) = (old, inner),
            (None, _) => return inner.as_map().is_some(),
        }
    }
    false
}

fn gap(entry: &Node, id: &Id, why: &str) -> Diagnostic {
    let message = format!("the values of {} are left out, since {why}", id.slashed());
    Diagnostic::coded(Code::FluxUnset, entry.span, message)
        .with_help("provide it in a file")
        .needs(Setting::FluxVariables)
}
