//! The files of a workspace: their ids, their unsaved text, and which of them a rendering has looked at.

mod ids;
mod overlay;
mod recorder;
mod snapshot;

pub use ids::FileId;
pub(crate) use ids::{Changes, FileIds};
pub(crate) use overlay::Overlay;
pub(crate) use recorder::{Lookups, Recheck, Recorder, Recording};
pub(crate) use snapshot::Snapshot;
