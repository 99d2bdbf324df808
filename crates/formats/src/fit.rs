//! Gives the values that come from elsewhere the types and spellings that a format has.

use krustomize_core::{Diagnostic, Result};
use krustomize_yaml::{Node, Scalar, Source, Type, old_bool, to_json};

use crate::format::Format;

/// `node` with each scalar that does not lie in `source` made fit for `format`.
///
/// A boolean may have the text `yes` or `off`. It keeps that wherever the format can have it.
pub(crate) fn fit(node: &Node, format: Format, source: &Source) -> Result<Node> {
    let (mut fitted, mut null) = (node.clone(), None);
    fitted.rewrite_scalars(&mut |scalar, span| {
        if source.holds(span) {
            return None;
        }
        let new = match (format, scalar.ty) {
            (Format::Yaml, Type::Bool) if old_bool(&scalar.text).is_some() => {
                Scalar::plain(scalar.text.clone())
            }
            (Format::Yaml, Type::Str) => Scalar::string(scalar.text.clone()),
            (Format::Yaml, _) | (Format::Json | Format::Ini, Type::Null) => return None,
            (Format::Toml, Type::Null) => {
                null.get_or_insert(span);
                return None;
            }
            (Format::Json | Format::Toml, _) => as_in_json(scalar)?,
            (_, Type::Null) => Scalar::string(""),
            _ => Scalar::string(scalar.text.clone()),
        };
        Some(Node::new(new, span))
    });
    match null {
        Some(span) => Err(Diagnostic::error(span, "TOML has no null").with_help("remove the key instead")),
        None => Ok(fitted),
    }
}

/// Another spelling for a number or a boolean that only YAML reads.
fn as_in_json(scalar: &Scalar) -> Option<Scalar> {
    let text = match scalar.ty {
        Type::Bool => old_bool(&scalar.text).unwrap_or(scalar.text.starts_with(['t', 'T'])).to_string(),
        Type::Int | Type::Float if serde_json::from_str::<serde_json::Number>(&scalar.text).is_err() => {
            to_json(&Node::new(scalar.clone(), Default::default()))
        }
        _ => return None,
    };
    Some(Scalar::new(text, scalar.ty))
}
