//! The binary as a user runs it, a module for each subject.

mod all_errors;
mod build;
mod build_many;
#[cfg(unix)]
mod by_hand;
mod cfg;
mod check;
mod deps;
mod diff;
mod edit;
mod explain;
mod flux;
#[cfg(unix)]
mod fn_run;
#[cfg(unix)]
mod forgery;
#[cfg(unix)]
mod helm;
mod help;
#[cfg(unix)]
mod lsp;
#[cfg(unix)]
mod odd_files;
mod openapi;
#[cfg(unix)]
mod output;
#[cfg(unix)]
mod plugins;
#[cfg(unix)]
mod programs;
mod recipes;
mod remote;
#[cfg(unix)]
mod review;
mod secrets;
#[cfg(unix)]
mod stdin;
mod support;
#[cfg(unix)]
mod switching;
mod transcript;
mod version;
mod warnings;
