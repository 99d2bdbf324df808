//! Whole builds on trees in memory, a module for each subject.

mod all_errors;
mod amendments;
mod corrections;
mod files;
mod generators;
mod history;
mod json_patch;
mod limits;
mod manual;
mod merge;
mod messages;
mod mistakes;
mod patterns;
mod programs;
mod properties;
mod remote;
mod repairs;
mod replacements;
mod resources;
mod side_effects;
mod support;
mod threads;
mod transformers;
