//! Who is signed in to the dashboard. The store keeps this across restarts and machines.

use serde::{Deserialize, Serialize};

use crate::clock::Time;
use crate::store::Record;

/// One person's session.
///
/// It is kept under a signature of its cookie, so that neither the store nor a backup can be used
/// to sign in.
#[derive(Serialize, Deserialize)]
pub struct DashboardSession {
    pub expires_at: Time,
}

impl Record for DashboardSession {
    const KIND: &'static str = "dashboard-session";
    const IS_SHARED: bool = true;
}
