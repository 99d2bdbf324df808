//! Decryption, tried on what the real sops has written.

mod failures;
mod files;
mod keys;
mod objects;
mod reference;
mod support;
