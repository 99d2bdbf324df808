//! Where the schema of a custom resource comes from.

mod catalogue;
mod definitions;
mod deployers;
mod documents;
mod modeline;

pub use catalogue::Catalogue;
pub(crate) use definitions::Definitions;
pub(crate) use deployers::{deployer_kinds, deployer_schema};
pub(crate) use documents::{Address, Documents};
pub(crate) use modeline::Modeline;
