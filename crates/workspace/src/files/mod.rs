//! The files of a workspace: their ids, their unsaved text, and which of them a rendering has looked at.

mod ids;
mod overlay;
mod recorder;

pub use ids::FileId;
pub(crate) use ids::FileIds;
pub(crate) use overlay::Overlay;
pub(crate) use recorder::{Lookups, Recheck, Recorder, Recording};
