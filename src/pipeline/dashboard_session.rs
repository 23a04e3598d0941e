//! Who is signed in to the dashboard. This is in the store, so that it holds across restarts and machines.

use serde::{Deserialize, Serialize};

use crate::clock::Time;
use crate::store::Record;

/// Kept under a signature of its cookie, so that neither the store nor a backup can sign anybody in.
#[derive(Serialize, Deserialize)]
pub struct DashboardSession {
    pub expires_at: Time,
}

impl Record for DashboardSession {
    const KIND: &'static str = "dashboard-session";
}
