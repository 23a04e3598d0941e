//! One-time codes. Each is used once, across machines, and never when it is about to expire.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use totp_rs::{Algorithm, Builder, Totp};
use url::Url;

use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::runner::fault::Fault;
use crate::secret::Secret;
use crate::store::{Record, Store};

/// A code must stay valid for longer than this, so that it lasts until the site has it.
const EXPIRY_MARGIN_SECONDS: u64 = 4;

/// A code that was spent this many periods in the future means that the clock was set back.
const MAX_PERIODS_AHEAD: u64 = 10;

const DEFAULT_PERIOD_SECONDS: u64 = 30;
const DEFAULT_DIGITS: u8 = 6;
const ALLOWED_DIGITS: RangeInclusive<u8> = 6..=8;

/// The latest code that was used of a TOTP key. It is stored under the key's stamp.
#[derive(Serialize, Deserialize)]
pub struct SpentCode {
    /// The Unix time that the code was generated for.
    at: u64,
}

impl Record for SpentCode {
    const KIND: &'static str = "spent-code";
    const IS_SHARED: bool = true;
}

/// Reserves a code that no run has used, waits until it is valid, and returns it.
pub async fn fresh_code(store: &Store, secret_name: &str, key: &Secret) -> Result<String, Fault> {
    let totp = parse_key(key.expose()).ok_or_else(|| {
        Diagnostic::new(format!("the secret {secret_name} is not a TOTP key"))
            .help("give the base32 key, or the otpauth:// address of the QR code")
    })?;
    let now = clock::now().timestamp().unsigned_abs();

    // The store calls `reserve` again after a conflict, and the last call is the one that counts.
    let reserved_time = AtomicU64::default();
    let reserve = |spent: Option<SpentCode>| {
        let time = first_usable_time(now, totp.step(), spent.map(|spent| spent.at));
        reserved_time.store(time, Ordering::Relaxed);
        Some(SpentCode { at: time })
    };
    store.update(&key.fingerprint(), reserve).await?;

    let time = reserved_time.into_inner();
    tokio::time::sleep(Duration::from_secs(time - now)).await;
    Ok(totp.generate(time).to_string())
}

/// Returns the first second at which there is a code that is unspent and will last.
fn first_usable_time(now: u64, period: u64, spent_at: Option<u64>) -> u64 {
    let next_period = |time: u64| (time / period + 1) * period;

    let seconds_left = next_period(now) - now;
    let is_about_to_expire = seconds_left <= EXPIRY_MARGIN_SECONDS.min(period / 2);
    let earliest = if is_about_to_expire {
        next_period(now)
    } else {
        now
    };

    if let Some(spent_at) = spent_at
        && spent_at < now + MAX_PERIODS_AHEAD * period
    {
        return earliest.max(next_period(spent_at));
    }
    earliest
}

/// Parses a base32 key, or an `otpauth://` URL with its settings.
fn parse_key(text: &str) -> Option<Totp> {
    let url = Url::parse(text).ok();
    let setting = |name: &str| {
        let (_, value) = url.as_ref()?.query_pairs().find(|(key, _)| key == name)?;
        Some(value.into_owned())
    };

    let base32 = setting("secret")
        .unwrap_or_else(|| text.to_owned())
        .replace([' ', '-', '='], "")
        .to_uppercase();
    let secret = totp_rs::Secret::try_from_base32(base32).ok()?;

    let algorithm_name = setting("algorithm").unwrap_or_default().to_uppercase();
    let algorithm = match algorithm_name.as_str() {
        "SHA256" => Algorithm::SHA256,
        "SHA512" => Algorithm::SHA512,
        _ => Algorithm::SHA1,
    };
    let digits = match setting("digits") {
        Some(digits) => digits.parse().ok()?,
        None => DEFAULT_DIGITS,
    };
    let period = match setting("period") {
        Some(period) => period.parse().ok()?,
        None => DEFAULT_PERIOD_SECONDS,
    };
    if !ALLOWED_DIGITS.contains(&digits) || period == 0 {
        return None;
    }

    let builder = Builder::new()
        .with_secret(secret)
        .with_algorithm(algorithm)
        .with_digits(digits)
        .with_step_duration(period);

    // Many sites hand out 80-bit keys, which are shorter than the standard allows.
    Some(builder.build_noncompliant())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spent_or_expiring_code_is_waited_out() {
        for (now, spent_at, expected) in [
            (65, None, 65),
            (87, None, 90),
            (65, Some(61), 90),
            (65, Some(59), 65),
            (65, Some(90), 120),
        ] {
            assert_eq!(first_usable_time(now, 30, spent_at), expected);
        }
    }

    #[test]
    fn keys_give_the_codes_of_rfc_6238() {
        let key = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ";
        let code = |text: &str| parse_key(text).unwrap().generate(59).to_string();
        assert_eq!(code("gezd gnbv gy3t qojq gezd gnbv gy3t qojq"), "287082");
        assert_eq!(
            code(&format!("otpauth://totp/a?secret={key}&digits=8")),
            "94287082"
        );
    }
}
