//! Why the API server has refused an object that holds a secret, in words that cannot quote it.
//!
//! The server quotes what it refuses, in any spelling that its Go types give it. So its text only picks
//! among our own phrases, and is passed on for nothing but a single field that is known to be public.

use krustomize_yaml::Node;
use kube::core::Status;
use kube::core::response::StatusCause;

/// A phrase of the server's, and what it means.
const MEANINGS: [(&str, &str); 21] = [
    ("field is immutable", "it cannot be changed"),
    ("updates to ", "it cannot be changed"),
    ("may not be changed", "it cannot be changed"),
    ("does not match template `labels`", "the selector does not match the template's labels"),
    ("RFC 1123", "it must be a DNS name, of lower-case letters, digits, `-` and `.`"),
    ("a valid config key", "a key may have only letters, digits, `-`, `_` and `.`"),
    ("a valid label must", "a label may have only letters, digits, `-`, `_` and `.`"),
    ("must be no more than", "it is too long"),
    ("illegal base64", "a value of `data` is not base64"),
    ("quantities must match", "a quantity is not well-formed"),
    ("field not declared in schema", "the schema has no such field"),
    ("expected string", "it must be a string"),
    ("expected numeric", "it must be a number"),
    ("expected boolean", "it must be a boolean"),
    ("expected list", "it must be a list"),
    ("expected map", "it must be a map"),
    ("duplicate entries for key", "two items have one key"),
    ("is forbidden: User ", "the account lacks the right to do that"),
    ("exceeded quota", "it exceeds a quota"),
    ("violates PodSecurity", "it violates the namespace's Pod Security level"),
    ("is being terminated", "its namespace is being deleted"),
];

pub(super) fn describe(status: &Status, object: &Node) -> String {
    let details = status.details.as_ref();
    let causes = details.map_or(&[][..], |details| &details.causes);
    let described: Vec<String> =
        causes.iter().filter(|it| !it.field.is_empty()).map(|it| describe_cause(it, object)).collect();
    if !described.is_empty() {
        return described.join("; ");
    }
    if status.code == 404 && details.is_some_and(|details| details.kind == "namespaces") {
        return "its namespace does not exist".to_owned();
    }
    let message = status.message.lines().next().unwrap_or_default();
    let webhook = ["admission webhook \"", "failed calling webhook \""].into_iter().find_map(|start| {
        let webhook =
            message.trim_start_matches("Internal error occurred: ").strip_prefix(start)?.split('"').next()?;
        let did = if start.starts_with("failed") { "cannot be reached" } else { "denies it" };
        Some(format!("the webhook `{webhook}` {did}"))
    });
    // A value of the wrong type is refused as `failed to create typed patch object (...): .spec.replicas: ...`.
    let field = message.split_once("): .").and_then(|(_, rest)| rest.split_once(": ")).map(|(path, _)| path);
    let field = field.map(|path| format!("`{}`", Field::find(path, object).path));
    let subject = webhook.or(field).unwrap_or_else(|| format!("the API server answers {}", status.code));
    match meaning(message) {
        Some(meaning) => format!("{subject}: {meaning}"),
        None => format!("{subject}; its words are not shown, since the object holds a secret"),
    }
}

fn meaning(message: &str) -> Option<&'static str> {
    MEANINGS.iter().find(|(phrase, _)| message.contains(phrase)).map(|(_, meaning)| *meaning)
}

fn describe_cause(cause: &StatusCause, object: &Node) -> String {
    let Field { path, value } = Field::find(&cause.field, object);
    let line = cause.message.lines().next().unwrap_or_default();
    if value.is_some_and(|value| value.as_scalar().is_some() && !value.marks().is_secret()) {
        return format!("{path}: {line}");
    }
    let verdict = match cause.reason.as_str() {
        "FieldValueRequired" => "is required",
        "FieldValueNotFound" => "names something that is not there",
        "FieldValueDuplicate" => "repeats another value",
        "FieldValueForbidden" => "is not allowed",
        "FieldValueTooLong" | "FieldValueTooMany" => "is too large",
        "FieldValueTypeInvalid" => "has the wrong type",
        "FieldValueNotSupported" => "is not one of its choices",
        _ => "is invalid",
    };
    // The choices come after the value, so the last such text is the server's own.
    let choices =
        line.rsplit_once(": supported values: ").filter(|_| cause.reason == "FieldValueNotSupported");
    match choices.map(|(_, choices)| choices).or_else(|| meaning(line)) {
        Some(detail) => format!("`{path}` {verdict}: {detail}"),
        None => format!("`{path}` {verdict}"),
    }
}

struct Field<'n> {
    /// As far as it is public.
    path: String,
    value: Option<&'n Node>,
}

impl<'n> Field<'n> {
    /// Follows one of the server's paths, such as `data[key]` or `.containers[name="app"].env[0]`.
    fn find(path: &str, object: &'n Node) -> Self {
        let (mut shown, mut rest, mut value) = (String::new(), path, Some(object));
        while !rest.is_empty() {
            let end = if rest.starts_with('[') {
                rest.find(']').map_or(rest.len(), |at| at + 1)
            } else {
                rest.match_indices(['.', '[']).map(|(at, _)| at).find(|&at| at > 0).unwrap_or(rest.len())
            };
            let (step, name) = (&rest[..end], rest[..end].trim_matches(['.', '[', ']']));
            let is_in_secret = value.is_some_and(|parent| parent.marks().is_secret());
            let is_data = shown == "data";
            value = value.and_then(|parent| {
                parent.get(name).or_else(|| parent.items().get(name.parse::<usize>().ok()?))
            });
            // A Secret's `stringData` is sent as `data`.
            value = value.or_else(|| object.at(&["stringData", name]).filter(|_| is_data));
            // What the manifest lacks is a field of the schema's, unless it stands where a key or a value may.
            let is_public = match value {
                Some(value) => !is_in_secret && !value.marks().has_secret_key(),
                None => {
                    !is_in_secret
                        && !is_data
                        && !step.starts_with('[')
                        && name.chars().all(char::is_alphanumeric)
                }
            };
            if !is_public {
                return Self { path: shown + "[***]", value: None };
            }
            shown += step;
            rest = &rest[end..];
        }
        Self { path: shown, value }
    }
}

#[cfg(test)]
mod tests {
    use krustomize_yaml::{Dialect, Sources, read};
    use serde_json::{Value, from_value, json};

    use super::*;

    fn described(status: Value) -> String {
        let text = "{kind: Secret, metadata: {name: A}, stringData: {pin: '12', 'TOKEN: ab': ''}}";
        let mut object =
            read(&Sources::default().add("", text), Dialect::Resource).expect("YAML").documents.remove(0);
        object.mark_secrets();
        describe(&from_value(status).expect("a status"), &object)
    }

    #[test]
    fn a_cause_is_quoted_only_for_a_public_value() {
        for (field, reason, message, expected) in [
            ("metadata.name", "Invalid", "Invalid value: \"A\"", "metadata.name: Invalid value: \"A\""),
            (
                "data[pin]",
                "Invalid",
                "Invalid value: 12: field is immutable",
                "`data[pin]` is invalid: it cannot be changed",
            ),
            ("data[TOKEN: ab]", "Invalid", "Invalid value: \"TOKEN: ab\"", "`data[***]` is invalid"),
            (
                "data[pin]",
                "NotSupported",
                "\"12\": supported values: \"a\"",
                "`data[pin]` is not one of its choices: \"a\"",
            ),
            ("metadata", "Invalid", "Invalid value: {12}", "`metadata` is invalid"),
            ("type", "Required", "Required value", "`type` is required"),
        ] {
            let cause = json!({"field": field, "reason": format!("FieldValue{reason}"), "message": message});
            assert_eq!(described(json!({"code": 422, "details": {"causes": [cause]}})), expected);
        }
    }

    #[test]
    fn a_bare_message_is_never_quoted() {
        for (message, expected) in [
            (
                "admission webhook \"a.test\" denied the request: 12 is short",
                "the webhook `a.test` denies it; its words",
            ),
            (
                "failed to create typed patch object (A; /v1): .data.pin: expected string, got 12",
                "`data.pin`: it must be a string",
            ),
            ("12 is odd", "the API server answers 400; its words"),
        ] {
            let text = described(json!({"code": 400, "message": message}));
            assert!(text.starts_with(expected) && !text.contains("12"), "{text}");
        }
    }
}
