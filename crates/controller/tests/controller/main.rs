//! Runs the controller against a real API server on loopback.
//!
//! All but `command_line` and `deploy` need `python3`, `openssl`, `etcd` and `kube-apiserver` on the `PATH`.

mod adoption;
mod apply;
mod command_line;
mod deletion;
mod dependencies;
mod deploy;
mod failover;
mod health;
mod keys;
mod moves;
mod neighbours;
mod prune;
mod secrets;
mod sources;
mod status;
mod support;
mod tenancy;
#[path = "../../../sops/tests/sops/vault_server.rs"]
mod vault_server;
