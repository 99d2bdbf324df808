//! Decryption, tried on what the real sops has written.

mod edited;
mod failures;
mod files;
mod keys;
mod objects;
mod pgp;
mod reference;
mod support;
mod vault;
mod vault_server;
