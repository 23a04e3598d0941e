//! Tests of the health rules. Each is a timeline, with times given in hours since 1970.

mod fixtures;
mod incident;
mod skill_health;
mod threads;
