//! What extends the API server: webhooks, CustomResourceDefinitions and APIServices.

use krustomize_core::Code;

use super::storage::absolute;
use crate::fault::{Fault, Faults};
use crate::field::Field;
use crate::form::Form;

pub(super) fn webhooks<'n>(configuration: Field<'n>, faults: &mut Faults<'n>) {
    faults.unique(configuration.get("webhooks").each("name"), "webhooks");
}

pub(super) fn webhook<'n>(webhook: Field<'n>, faults: &mut Faults<'n>) {
    let name = webhook.get("name");
    faults.form(name, Form::DnsName);
    if name.text().is_some_and(|name| name.split('.').count() < 3) {
        faults.invalid(name, "must have at least three parts, as in `check.example.com`");
    }
    faults.require(webhook, "clientConfig");
    faults.choice(webhook.get("sideEffects"), &["None", "NoneOnDryRun"]);
    review_versions(webhook.get("admissionReviewVersions"), faults);
}

fn review_versions<'n>(versions: Field<'n>, faults: &mut Faults<'n>) {
    for version in versions.items() {
        faults.form(version, Form::ServiceName);
    }
    faults.unique_by(versions.items().filter_map(|one| Some((one.text()?, one))), |_| {
        "a version is listed twice".to_owned()
    });
    if versions.is_filled()
        && versions.is_known()
        && !versions.items().any(|one| one.is("v1") || one.is("v1beta1"))
    {
        faults.invalid(versions, "must have `v1` or `v1beta1`");
    }
}

pub(super) fn client<'n>(client: Field<'n>, faults: &mut Faults<'n>) {
    faults.exactly_one(client, &["service", "url"]);
    if client.get("url").text().is_some_and(|url| !url.starts_with("https://")) {
        faults.invalid(client.get("url"), "must start with `https://`");
    }
    if client.get("service").is_set() {
        faults.require(client.get("service"), "name");
        faults.require(client.get("service"), "namespace");
    }
    let path = client.at(&["service", "path"]);
    absolute(path, faults);
    let is_plain = |path: &str| path.trim_matches('/').split('/').all(|part| Form::DnsName.fits(part));
    if path.text().is_some_and(|path| path != "/" && !is_plain(path)) {
        faults.invalid(path, "can have only DNS names between its slashes");
    }
}

pub(super) fn operations<'n>(rule: Field<'n>, faults: &mut Faults<'n>) {
    for list in ["operations", "apiGroups", "apiVersions"].map(|key| rule.get(key)) {
        if list.items().count() > 1 && list.items().any(|item| item.is("*")) {
            faults.conflict(list, "cannot have anything beside `*`");
        }
    }
    for item in
        rule.get("apiVersions").items().chain(rule.get("resources").items()).filter(|item| !item.is_filled())
    {
        faults.invalid(item, "cannot be empty");
    }
}

pub(super) fn definition<'n>(crd: Field<'n>, faults: &mut Faults<'n>) {
    let spec = crd.get("spec");
    let (group, names, versions) = (spec.get("group"), spec.get("names"), spec.get("versions"));
    composed_name(crd, names.get("plural"), group, faults);
    faults.form(group, Form::DnsName);
    if group.text().is_some_and(|group| !group.contains('.')) {
        faults.invalid(group, "must have a dot");
    }
    let lists = ["shortNames", "categories"].into_iter().flat_map(|key| names.get(key).items());
    for name in lists.chain([names.get("plural"), names.get("singular")]).chain(versions.each("name")) {
        faults.form(name, Form::ServiceName);
    }
    for kind in [names.get("kind"), names.get("listKind")] {
        if kind.text().is_some_and(|kind| !Form::ServiceName.fits(&kind.to_ascii_lowercase())) {
            faults.invalid(kind, "must be a word of at most 63 letters and digits");
        }
    }
    faults.unique(versions.each("name"), "versions");
    if versions.each("storage").all(Field::is_known)
        && versions.each("storage").filter(|one| one.is("true")).count() != 1
    {
        faults.conflict(versions, "must have exactly one version with `storage: true`");
    }
    for version in versions.items() {
        faults.require(version, "schema");
        let root = version.at(&["schema", "openAPIV3Schema"]);
        if root.is_set() {
            structural(root, faults);
            faults.choice(root.get("type"), &["object"]);
        }
    }
    if spec.get("preserveUnknownFields").is("true") {
        faults.invalid(spec.get("preserveUnknownFields"), "cannot be true");
    }
    let is_reserved = |group: &str| {
        ["k8s.io", "kubernetes.io"].iter().any(|own| format!(".{group}").ends_with(&format!(".{own}")))
    };
    if group.text().is_some_and(is_reserved) {
        faults.require(crd.at(&["metadata", "annotations"]), "api-approved.kubernetes.io");
    }
}

/// The name of `object` must be `first`, a dot and `second`.
fn composed_name<'n>(object: Field<'n>, first: Field<'n>, second: Field<'n>, faults: &mut Faults<'n>) {
    let name = object.at(&["metadata", "name"]);
    if let (Some(given), Some(start), Some(end)) = (name.text(), first.text(), second.text_or(""))
        && given != format!("{start}.{end}")
    {
        faults.conflict(name, format!("must be the `{}`, a dot and the `{}`", first.key, second.key));
    }
}

/// Every field that a schema names must have a type, outside of `anyOf` and its like.
fn structural<'n>(schema: Field<'n>, faults: &mut Faults<'n>) {
    let is_free = || {
        ["x-kubernetes-int-or-string", "x-kubernetes-preserve-unknown-fields"]
            .iter()
            .any(|key| schema.get(key).is("true"))
    };
    let kind = schema.get("type");
    if kind.is("array") {
        faults.require(schema, "items");
    } else if !kind.is_filled() && !is_free() {
        faults.require(schema, "type");
    }
    let inner = [schema.get("items"), schema.get("additionalProperties")].into_iter();
    for child in schema
        .get("properties")
        .entries()
        .chain(inner.filter(|one| one.is_set() && one.anchor.as_map().is_some()))
    {
        structural(child, faults);
    }
}

pub(super) fn schema<'n>(schema: Field<'n>, faults: &mut Faults<'n>) {
    for keyword in schema.entries() {
        match keyword.key {
            "type" => faults.choice(keyword, &["array", "boolean", "integer", "number", "object", "string"]),
            "x-kubernetes-map-type" => faults.choice(keyword, &["atomic", "granular"]),
            "x-kubernetes-list-type" if keyword.is("map") => {
                faults.require(schema, "x-kubernetes-list-map-keys")
            }
            "x-kubernetes-list-type" => faults.choice(keyword, &["atomic", "set", "map"]),
            "x-kubernetes-preserve-unknown-fields" if keyword.is("false") => {
                faults.invalid(keyword, "must be true, or left out")
            }
            "uniqueItems" if keyword.is("true") => {
                let fault = Fault::new(Code::InvalidValue, keyword, "cannot be true");
                faults.push(fault.help(Some("write `x-kubernetes-list-type: set`")));
            }
            "additionalProperties" if !keyword.is("true") && schema.get("properties").is_filled() => {
                faults.forbid(keyword, "beside `properties`");
            }
            "$ref" | "$schema" | "id" | "definitions" | "dependencies" | "patternProperties"
            | "additionalItems" => {
                faults.forbid(keyword, "in a CustomResourceDefinition");
            }
            _ => {}
        }
    }
}

pub(super) fn column<'n>(column: Field<'n>, faults: &mut Faults<'n>) {
    faults.choice(column.get("type"), &["boolean", "date", "integer", "number", "string"]);
    faults.choice(
        column.get("format"),
        &["byte", "date", "date-time", "double", "float", "int32", "int64", "password"],
    );
    if column.get("jsonPath").text_or("").is_some_and(|path| !path.starts_with('.')) {
        faults.invalid(column.get("jsonPath"), "must start with `.`");
    }
}

pub(super) fn conversion<'n>(conversion: Field<'n>, faults: &mut Faults<'n>) {
    let webhook = conversion.get("webhook");
    if conversion.get("strategy").is("Webhook") {
        faults.require(webhook, "clientConfig");
        faults.require(webhook, "conversionReviewVersions");
        review_versions(webhook.get("conversionReviewVersions"), faults);
    } else if conversion.get("strategy").is("None") {
        faults.forbid(webhook, "when `strategy` is `None`");
    }
}

pub(super) fn api_service<'n>(service: Field<'n>, faults: &mut Faults<'n>) {
    let spec = service.get("spec");
    faults.require(spec, "version");
    composed_name(service, spec.get("version"), spec.get("group"), faults);
    faults.range(spec.get("groupPriorityMinimum"), 1.0, 20000.0);
    faults.range(spec.get("versionPriority"), 1.0, 1000.0);
}
