//! `rutter lsp`, over its protocol, on a copy of `fixtures/editor`.
#![cfg(unix)]

mod neovim;
mod protocol;
mod resilience;
mod session;
#[path = "../support/mod.rs"]
mod support;
