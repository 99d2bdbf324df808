//! Volumes and claims.

use super::container::quantity;
use crate::fault::Faults;
use crate::field::Field;
use crate::form::{Form, has_backstep};

/// The fields of a PersistentVolume that do not say where its data lies.
const VOLUME_SETTINGS: [&str; 9] = [
    "accessModes",
    "capacity",
    "claimRef",
    "mountOptions",
    "nodeAffinity",
    "persistentVolumeReclaimPolicy",
    "storageClassName",
    "volumeAttributesClassName",
    "volumeMode",
];

pub(super) fn claim<'n>(claim: Field<'n>, faults: &mut Faults<'n>) {
    let spec = claim.get("spec");
    faults.require(spec, "accessModes");
    if spec.get("resources").is_known() {
        amount(spec.at(&["resources", "requests"]), faults);
    }
    access_modes(spec.get("accessModes"), faults);
}

pub(super) fn volume<'n>(spec: Field<'n>, faults: &mut Faults<'n>) {
    amount(spec.get("capacity"), faults);
    access_modes(spec.get("accessModes"), faults);
    faults.form(spec.get("storageClassName"), Form::DnsName);
    let sources: Vec<&str> =
        spec.entries().map(|field| field.key).filter(|key| !VOLUME_SETTINGS.contains(key)).collect();
    if !faults.at_most_one(spec, &sources) {
        faults.conflict(spec, "does not say where the data lies, as `csi`, `nfs` or `local` would");
    }
    if spec.get("local").is_set() {
        faults.require(spec, "nodeAffinity");
    }
}

fn amount<'n>(amounts: Field<'n>, faults: &mut Faults<'n>) {
    faults.require(amounts, "storage");
    if quantity(amounts.get("storage")).is_some_and(|amount| amount <= 0.0) {
        faults.invalid(amounts.get("storage"), "must be above 0");
    }
}

fn access_modes<'n>(modes: Field<'n>, faults: &mut Faults<'n>) {
    let is_exclusive = |mode: Field| mode.is("ReadWriteOncePod");
    if modes.items().any(is_exclusive) && !modes.items().all(is_exclusive) {
        faults.conflict(modes, "cannot have another mode beside `ReadWriteOncePod`");
    }
}

pub(super) fn host_path<'n>(source: Field<'n>, faults: &mut Faults<'n>) {
    if source.get("path").text().is_some_and(has_backstep) {
        faults.invalid(source.get("path"), "cannot contain `..`");
    }
}

pub(super) fn nfs<'n>(source: Field<'n>, faults: &mut Faults<'n>) {
    absolute(source.get("path"), faults);
}

pub(super) fn absolute<'n>(path: Field<'n>, faults: &mut Faults<'n>) {
    if path.text().is_some_and(|text| !text.starts_with('/')) {
        faults.invalid(path, "must start with `/`");
    }
}

pub(super) fn class<'n>(class: Field<'n>, faults: &mut Faults<'n>) {
    let provisioner = class.get("provisioner");
    if provisioner.text().is_some_and(|name| !Form::LabelKey.fits(&name.to_ascii_lowercase())) {
        faults.form(provisioner, Form::LabelKey);
    }
    faults.choice(class.get("reclaimPolicy"), &["Delete", "Retain"]);
}
