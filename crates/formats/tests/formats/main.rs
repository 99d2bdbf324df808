//! Edits to a file of each format.

mod examples;
mod properties;

use krustomize_core::Result;
use krustomize_formats::{File, Format};
use krustomize_yaml::{Dialect, Node, Sources, Span, Value, read};

struct Edit {
    sources: Sources,
    file: File,
    tree: Node,
}

impl Edit {
    #[track_caller]
    fn new(format: Format, text: &str) -> Self {
        let sources = Sources::default();
        let file = File::read(format, text.into(), |text| sources.add("file", text));
        let file = file.unwrap_or_else(|error| panic!("{error} in\n{text}"));
        Self { sources, tree: file.tree().clone(), file }
    }

    /// Sets or, with no `value`, removes what the slashed `path` names. An index after `+` is inserted at.
    fn put(mut self, path: &str, value: Option<Node>) -> Self {
        let (parents, last) = path.rsplit_once('/').unwrap_or(("", path));
        let index = |part: &str| part.parse::<usize>().expect("a list's items have numbers");
        let parent = parents.split_terminator('/').fold(&mut self.tree, |node, part| match &mut node.value {
            Value::List(list) => &mut list.items_mut()[index(part)],
            Value::Map(map) => map.get_or_insert_with(part, || Node::map([], Span::NONE)),
            Value::Scalar(_) => panic!("`{path}` leads through a scalar"),
        });
        match (&mut parent.value, value) {
            (Value::Map(map), Some(value)) => map.insert(last, value),
            (Value::Map(map), None) => drop(map.remove(last)),
            (Value::List(list), Some(value)) if last.starts_with('+') => list.insert(index(last), value),
            (Value::List(list), Some(value)) => list.items_mut()[index(last)] = value,
            (Value::List(list), None) => drop(list.remove(index(last))),
            (Value::Scalar(_), _) => panic!("`{path}` leads through a scalar"),
        }
        self
    }

    fn set(self, path: &str, yaml: &str) -> Self {
        let source = self.sources.add("value", format!("[{yaml}]"));
        let value = read(&source, Dialect::Resource).expect("it is YAML").documents[0].items()[0].clone();
        self.put(path, Some(value))
    }

    fn remove(self, path: &str) -> Self {
        self.put(path, None)
    }

    fn result(&self) -> Result<String> {
        Ok(String::from_utf8(self.file.rewrite(&self.tree)?).expect("it stays UTF-8"))
    }

    #[track_caller]
    fn text(&self) -> String {
        self.result().expect("the edit can be made")
    }
}
