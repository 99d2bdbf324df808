//! Roles and their bindings.

use crate::fault::Faults;
use crate::field::Field;
use crate::form::Form;

const GROUP: &str = "rbac.authorization.k8s.io";

pub(super) fn role<'n>(role: Field<'n>, faults: &mut Faults<'n>) {
    for urls in role.get("rules").each("nonResourceURLs") {
        faults.forbid(urls, "in a Role, only in a ClusterRole");
    }
    rules(role, faults);
}

pub(super) fn cluster_role<'n>(role: Field<'n>, faults: &mut Faults<'n>) {
    if role.get("aggregationRule").is_set() {
        faults.require(role.get("aggregationRule"), "clusterRoleSelectors");
    }
    rules(role, faults);
}

fn rules<'n>(role: Field<'n>, faults: &mut Faults<'n>) {
    for rule in role.get("rules").items() {
        if rule.get("nonResourceURLs").is_filled() {
            for key in ["apiGroups", "resources", "resourceNames"] {
                faults.forbid(rule.get(key), "beside `nonResourceURLs`");
            }
        } else {
            faults.require(rule, "apiGroups");
            faults.require(rule, "resources");
        }
    }
}

pub(super) fn cluster_binding<'n>(binding: Field<'n>, faults: &mut Faults<'n>) {
    faults.choice(binding.at(&["roleRef", "kind"]), &["ClusterRole"]);
    for account in binding.get("subjects").items().filter(|subject| subject.get("kind").is("ServiceAccount"))
    {
        faults.require(account, "namespace");
    }
}

pub(super) fn subject<'n>(subject: Field<'n>, faults: &mut Faults<'n>) {
    match subject.get("kind").text() {
        Some("ServiceAccount") => {
            faults.form(subject.get("name"), Form::DnsName);
            faults.forbid(subject.get("apiGroup"), "for a ServiceAccount");
        }
        Some("User" | "Group") => faults.choice(subject.get("apiGroup"), &[GROUP]),
        _ => {}
    }
}
