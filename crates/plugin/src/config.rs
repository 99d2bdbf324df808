//! Makes the config of a function that is named directly, not in a file.

use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::{Map, Node, Scalar, Span, Type, to_yaml};

/// What runs a function.
#[derive(Clone, Copy, Debug)]
pub enum Runtime<'a> {
    /// A container.
    Container {
        /// Its image.
        image: &'a str,
        /// Whether it asks for the network.
        network: bool,
    },
    /// The program at this path.
    Exec(&'a str),
}

/// The YAML for [`Pipeline::function`](crate::Pipeline::function).
///
/// `words` are the config's kind, if that is not ConfigMap, and then its data as `KEY=VALUE`.
pub fn function_config(runtime: Runtime, words: &[String]) -> Result<String> {
    let (kind, pairs) = match words.split_first() {
        Some((kind, pairs)) if !kind.contains('=') => (kind.as_str(), pairs),
        _ => ("ConfigMap", words),
    };
    let mut data = Map::default();
    for pair in pairs {
        let Some((key, value)) = pair.split_once('=') else {
            return Err(Diagnostic::unplaced(format!("expected KEY=VALUE, not `{pair}`")));
        };
        // As in kustomize, a number or a boolean arrives as one.
        let is_typed = matches!(Type::of(value), Type::Int | Type::Float | Type::Bool);
        data.insert(key, if is_typed { plain(value) } else { string(value) });
    }
    let annotations = map([("config.kubernetes.io/function", string(&to_yaml(&spec(runtime))))]);
    Ok(to_yaml(&map([
        ("apiVersion", string("v1")),
        ("kind", string(kind)),
        ("metadata", map([("name", string("function-input")), ("annotations", annotations)])),
        ("data", Node::new(data, Span::NONE)),
    ])))
}

fn spec(runtime: Runtime) -> Node {
    match runtime {
        Runtime::Container { image, network } => {
            let mut fields = vec![("image", string(image))];
            if network {
                fields.push(("network", plain("true")));
            }
            map([("container", map(fields))])
        }
        Runtime::Exec(path) => map([("exec", map([("path", string(path))]))]),
    }
}

fn map(fields: impl IntoIterator<Item = (&'static str, Node)>) -> Node {
    Node::map(fields, Span::NONE)
}

fn string(text: &str) -> Node {
    Node::string(text, Span::NONE)
}

fn plain(text: &str) -> Node {
    Node::new(Scalar::plain(text), Span::NONE)
}
