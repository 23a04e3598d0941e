//! Limits that keep a YAML file from exhausting the memory or the stack.

pub(super) const MAX_DEPTH: usize = 32;
pub(super) const MAX_ALIASES: usize = 1000;
pub(super) const MAX_NODES: usize = 100_000;
