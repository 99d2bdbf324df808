//! Renders strings, in whichever of the two template languages a set has chosen.

mod blocks;
mod failure;
mod fast;
mod functions;
mod go;
mod prepare;

use std::collections::HashSet;

use gotmpl::{MissingKey, Value};
use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::{Entry, Map, Node, Span};

use self::failure::Failure;
use crate::fields;
use crate::limits::Work;
use crate::params::Params;
use crate::stop::{Outcome, Stop};

pub(crate) struct Renderer {
    /// Absent for the default language, which only has `{{ key }}`.
    go: Option<go::Engine>,
    missing_key: MissingKey,
    work: Work,
}

impl Renderer {
    pub(crate) fn new(spec: &Node) -> Result<Self> {
        let mut renderer = Self { go: None, missing_key: MissingKey::Invalid, work: Work::default() };
        if fields::flag(spec, "goTemplate")? {
            renderer.go = Some(go::Engine::new(&renderer.work));
            for option in fields::items(spec, "goTemplateOptions")? {
                let value = fields::string(option)?.strip_prefix("missingkey=");
                renderer.missing_key = value.and_then(|value| value.parse().ok()).ok_or_else(|| {
                    Diagnostic::error(
                        option.span,
                        "expected `missingkey=` and `error`, `zero`, `default` or `invalid`",
                    )
                })?;
            }
        }
        Ok(renderer)
    }

    pub(crate) fn is_go(&self) -> bool {
        self.go.is_some()
    }

    pub(crate) fn work(&self) -> &Work {
        &self.work
    }

    /// `strings` as a parameter that Argo CD holds as a `map[string]string`.
    pub(crate) fn string_map(&self, strings: Params) -> Value {
        match &self.go {
            Some(go) => go.string_map(strings),
            None => strings.into(),
        }
    }

    pub(crate) fn text(&self, text: &str, span: Span, data: &Value) -> Outcome<String> {
        self.render(text, data, self.missing_key).map_err(|failure| failure.at(span))
    }

    /// Renders each string and each key on its own, so no parameter can change the structure.
    pub(crate) fn tree(&self, node: &Node, data: &Value) -> Outcome<Node> {
        if let Some(list) = node.as_list() {
            let items = list.iter().map(|item| self.tree(item, data)).collect::<Outcome<Vec<_>>>()?;
            return Ok(Node::list(items, node.span));
        }
        if let Some(map) = node.as_map() {
            let (mut rendered, mut keys) = (Map::default(), HashSet::new());
            // Argo CD loses the nulls of a map as it copies it, even in `valuesObject`.
            for entry in map.iter().filter(|entry| !entry.value.is_null()) {
                let key = self.text(&entry.key, entry.span, data)?;
                if !keys.insert(key.clone()) {
                    return Err(Stop::error(entry.span, format!("two keys of this map become `{key}`")));
                }
                rendered.push(Entry::new(key, entry.span, self.tree(&entry.value, data)?));
            }
            return Ok(Node::new(rendered, node.span));
        }
        match fields::as_string(node) {
            Some(text) if text.contains("{{") => Ok(replaced(node, self.text(text, node.span, data)?)),
            _ => Ok(node.clone()),
        }
    }

    /// Renders a string, or leaves it for later if it names a parameter that is not there yet.
    pub(crate) fn if_complete(&self, node: &Node, data: &Value) -> Outcome<Node> {
        match self.render(fields::string(node)?, data, MissingKey::Error) {
            Ok(text) => Ok(replaced(node, text)),
            Err(Failure::Missing(_)) => Ok(node.clone()),
            Err(failure) => Err(failure.at(node.span)),
        }
    }

    fn render(&self, text: &str, data: &Value, missing_key: MissingKey) -> Result<String, Failure> {
        self.work.charge(text.len())?;
        if !text.contains("{{") {
            return Ok(text.to_owned());
        }
        match &self.go {
            Some(go) => go.render(text, data, missing_key),
            None => Ok(fast::render(text, data, &self.work)?),
        }
    }
}

fn replaced(old: &Node, text: String) -> Node {
    let mut node = Node::string(text, old.span);
    node.marks_mut().inherit_secrecy(old.marks());
    node
}
