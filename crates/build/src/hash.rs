//! The suffix that makes a generated object's name change with its content.

use krustomize_core::Result;
use krustomize_yaml::{Node, Scalar, Settler, Span, Type, concat, to_json};
use sha2::{Digest, Sha256};

use crate::context::Context;
use crate::resource::Resource;

/// Hexadecimal, less the characters that could spell words.
const DIGITS: &[u8; 16] = b"gh2k456789mbcdtf";

/// Appends the hash to the object's name, if it asks for one.
pub(crate) fn append_hash(cx: Context, resource: &mut Resource) -> Result<()> {
    if !resource.needs_hash() {
        return Ok(());
    }
    let data = hashed_data(resource);
    let is_data = data.is_some();
    let mut content = data.unwrap_or_else(|| resource.node.clone());
    let mut settler = Settler::default();
    settler.json_numbers = is_data;
    settler.settle(&mut content).map_err(|error| resource.blame(error.into()))?;
    if is_data {
        // kustomize hashes every number as a float, which rounds an integer above 2^53.
        content.rewrite_scalars(&mut |scalar, span| {
            (scalar.ty == Type::Int)
                .then(|| Node::new(Scalar::new(concat(&[&scalar.text, ".0"]), Type::Float), span))
        });
    }
    let digest = Sha256::digest(to_json(&content));
    let suffix: String = digest[..5]
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .map(|digit| char::from(DIGITS[usize::from(digit)]))
        .collect();
    let hashed = concat(&[&resource.id.name, "-", &suffix]);
    let forgotten = (!resource.state.needs_hash).then(|| resource.forgotten.cause());
    let theirs = if forgotten.is_some() { resource.id.name.clone() } else { hashed.clone() };
    if forgotten.is_none() {
        resource.remember_id();
    }
    cx.edit(resource, |object, effects| {
        if let Some(name) = object.get_mut("metadata").and_then(|metadata| metadata.get_mut("name")) {
            // A name that differs already goes on differing, whatever its hash.
            let (theirs, cause) = match effects.differences.cause(name) {
                Some(cause) if effects.their_text(name, false).as_ref() != name.text() => {
                    (effects.their_text(name, false), Some(cause))
                }
                _ => (Some(theirs), forgotten),
            };
            effects.write_text(name, hashed, theirs, name.span, cause);
        }
        Ok(())
    })
}

/// The part of a ConfigMap or Secret that is hashed.
fn hashed_data(resource: &Resource) -> Option<Node> {
    let (fields, optional) = match resource.id.kind.as_str() {
        "ConfigMap" => (&["kind", "data"][..], "binaryData"),
        "Secret" => (&["kind", "data", "type"][..], "stringData"),
        _ => return None,
    };
    let field = |key: &str| match resource.node.as_map().and_then(|map| map.get(key)) {
        Some(value) if value.as_scalar().is_none() => value.clone(),
        scalar => scalar.map_or(Node::string("", Span::NONE), crate::resource::stringified),
    };
    let optional = resource
        .node
        .get(optional)
        .filter(|value| value.as_map().is_some())
        .map(|value| (optional, value.clone()));
    // kustomize looks for the name at the top of the object, where there is none.
    let fields = fields.iter().map(|&key| (key, field(key))).chain([("name", Node::string("", Span::NONE))]);
    Some(Node::map(fields.chain(optional), Span::NONE))
}
