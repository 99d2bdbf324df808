//! The changes that lose data.

use krustomize_core::Id;
use krustomize_yaml::Node;

use super::update::Update;
use crate::kinds::built_in;
use crate::risk::{Risk, RiskKind};

pub(super) fn lost_by_deletion(id: &Id, object: &Node) -> Option<Risk> {
    let retains = |field| object.text_at(&["spec", field]) == Some("Retain");
    let reason = match built_in(id)? {
        "PersistentVolumeClaim" | "VolumeSnapshot" => "is deleted",
        "PersistentVolume" if !retains("persistentVolumeReclaimPolicy") => "is deleted",
        "VolumeSnapshotContent" if !retains("deletionPolicy") => "is deleted",
        "Namespace" => "is deleted with everything in it",
        "CustomResourceDefinition" => "is deleted with every object of its kind",
        "StatefulSet" if deletes_claims(object, "whenDeleted") => "is deleted with its claims",
        _ => return None,
    };
    Some(Risk::new(RiskKind::DataLoss, reason))
}

pub(super) fn lost_by_update(update: &Update) -> Option<Risk> {
    match built_in(update.id)? {
        "CustomResourceDefinition" if update.changes("spec.versions") => {
            let [old, new] = update.values("spec.versions").map(|list| list.map_or(&[][..], Node::items));
            let stored = old.iter().find(|version| version.text_at(&["storage"]) == Some("true"))?;
            let name = stored.text_at(&["name"])?;
            let is_dropped = new.iter().all(|version| version.text_at(&["name"]) != Some(name));
            is_dropped
                .then(|| Risk::new(RiskKind::DataLoss, "drops its stored version").about(vec![name.into()]))
        }
        "StatefulSet" if update.changes("spec.replicas") && deletes_claims(update.new, "whenScaled") => {
            let [old, new] =
                update.texts("spec.replicas").map(|count| count.unwrap_or("1").parse::<u64>().ok());
            (new? < old?).then(|| Risk::new(RiskKind::DataLoss, "deletes claims as it scales down"))
        }
        _ => None,
    }
}

fn deletes_claims(set: &Node, when: &str) -> bool {
    set.text_at(&["spec", "persistentVolumeClaimRetentionPolicy", when]) == Some("Delete")
        && set.at(&["spec", "volumeClaimTemplates"]).is_some_and(|claims| !claims.items().is_empty())
}
