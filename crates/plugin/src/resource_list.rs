//! The `ResourceList` that a function reads, with the bytes that kustomize gives it.

use krustomize_core::kubernetes::LOCAL_CONFIG;
use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::{Dialect, Node, Scalar, Sources, Span, Style, Text, read, reprint, to_yaml};

pub(crate) const LIST_KIND: &str = "ResourceList";

/// Sets an annotation, quoted as kustomize quotes its own.
pub(crate) fn annotate(object: &mut Node, key: &str, value: impl Into<Text>) {
    let mut value = Scalar::string(value);
    value.style = Style::Single;
    if let Some(annotations) = object.make_map(&["metadata", "annotations"], Span::NONE) {
        annotations.insert(key, Node::new(value, Span::NONE));
    }
}

/// A function's input in a build. A generator's only item is its config.
pub(crate) fn for_build(config: &Node, objects: Option<&[Node]>) -> Result<String> {
    // kustomize prints each object, reads it again, adds its annotations and prints it unfolded.
    let text = |object: &Node, annotations: &[(&str, String)]| {
        let source = Sources::default().add("", to_yaml(object));
        let documents =
            read(&source, Dialect::Resource).map_err(|error| error.kind.at(object.span))?.documents;
        let mut object = documents.into_iter().next().unwrap_or(Node::null(Span::NONE));
        for (key, value) in annotations {
            annotate(&mut object, key, value.as_str());
        }
        Ok::<_, Diagnostic>(reprint(&object, &source))
    };
    let numbers = |at: usize| {
        [
            ("config.kubernetes.io/index", at.to_string()),
            ("internal.config.kubernetes.io/index", at.to_string()),
            ("internal.config.kubernetes.io/annotations-migration-resource-id", at.to_string()),
            ("internal.config.kubernetes.io/id", (at + 1).to_string()),
            ("config.k8s.io/id", (at + 1).to_string()),
        ]
    };
    let local = [(LOCAL_CONFIG, "true".to_owned())];
    let items = match objects {
        Some(objects) => objects.iter().enumerate().map(|(at, object)| text(object, &numbers(at))).collect(),
        None => text(config, &[&local[..], &numbers(0)].concat()).map(|item| vec![item]),
    }?;
    Ok(wrap(&items, &text(config, &local)?))
}

/// The text of a `ResourceList`, from the texts of its parts.
pub(crate) fn wrap(items: &[String], config: &str) -> String {
    let mut list = format!("apiVersion: config.kubernetes.io/v1\nkind: {LIST_KIND}\nitems:");
    list += if items.is_empty() { " []\n" } else { "\n" };
    for item in items {
        nest(&mut list, "- ", item);
    }
    list += "functionConfig:\n";
    nest(&mut list, "  ", config);
    list
}

fn nest(out: &mut String, first: &str, text: &str) {
    for (at, line) in text.split_inclusive('\n').enumerate() {
        *out += match (at, line) {
            (0, _) => first,
            (_, "\n") => "",
            _ => "  ",
        };
        *out += line;
    }
}
