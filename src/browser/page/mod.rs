//! A browser context with its tabs, and everything that can be done in one.
//!
//! The files form three layers, and each uses only those above it in this list:
//!
//! 1. `state/` is what a context knows. `shared` puts it behind a lock, next to the connection.
//!    `listener` applies the browser's events to it, with the help of `setup`, `intercept`,
//!    `forward`, `sockets` and `socket_headers`.
//! 2. `world` calls the page scripts in one document. `handle` and `frames` refer to elements and
//!    frames through it.
//! 3. `context` is the public type. Each remaining file adds one capability to it, such as `find`,
//!    `input/` or `capture`.

mod accessibility;
mod capture;
mod closed_roots;
pub mod context;
pub mod download;
pub mod element;
mod evaluate;
pub mod find;
mod forward;
mod frames;
pub mod guest;
pub mod handle;
pub mod input;
pub mod inspect;
mod intercept;
mod listener;
pub mod lists;
pub mod masks;
mod navigation;
pub mod options;
pub mod outline;
mod page_tools;
pub mod responses;
mod setup;
mod shared;
pub mod snapshot;
mod socket_headers;
mod sockets;
pub mod state;
mod storage;
pub mod storage_state;
pub mod survey;
pub mod tabs;
pub mod watch;
mod world;
