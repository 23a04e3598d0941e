//! One-time codes. Each is used once, across machines, and never when it is about to lapse.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use totp_rs::{Algorithm, Builder, Totp};
use url::Url;

use super::Fault;
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::secret::Secret;
use crate::store::{Record, Store};

/// A code must last until the site has it.
const MARGIN_SECONDS: u64 = 4;

/// When the last code of a key was for, kept under the key's stamp.
#[derive(Serialize, Deserialize)]
pub struct Spent {
    at: u64,
}

impl Record for Spent {
    const KIND: &'static str = "spent-code";
}

pub async fn fresh_code(store: &Store, name: &str, seed: &Secret) -> Result<String, Fault> {
    let totp = generator(seed.expose()).ok_or_else(|| {
        Diagnostic::new(format!("the secret {name} is not a TOTP key"))
            .help("give the base32 key, or the otpauth:// address of the QR code")
    })?;
    let (now, at) = (
        clock::now().timestamp().unsigned_abs(),
        AtomicU64::default(),
    );
    let spend = |spent: Option<Spent>| {
        at.store(
            usable_from(now, totp.step(), spent.map(|spent| spent.at)),
            Ordering::Relaxed,
        );
        Some(Spent {
            at: at.load(Ordering::Relaxed),
        })
    };
    store.update(&seed.stamp(), spend).await?;
    let at = at.into_inner();
    tokio::time::sleep(Duration::from_secs(at - now)).await;
    Ok(totp.generate(at).to_string())
}

/// The first second at which there is a code that is unspent and will last.
fn usable_from(now: u64, period: u64, spent_at: Option<u64>) -> u64 {
    let next = |time: u64| (time / period + 1) * period;
    let lasting = if next(now) - now <= MARGIN_SECONDS.min(period / 2) {
        next(now)
    } else {
        now
    };
    // A record from far ahead means that the clock was set back.
    spent_at
        .filter(|&spent| spent < now + 10 * period)
        .map_or(lasting, |spent| lasting.max(next(spent)))
}

fn generator(seed: &str) -> Option<Totp> {
    let address = Url::parse(seed).ok();
    let setting = |name: &str| {
        address
            .iter()
            .flat_map(Url::query_pairs)
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.into_owned())
    };
    let key = setting("secret")
        .unwrap_or_else(|| seed.to_owned())
        .replace([' ', '-', '='], "")
        .to_uppercase();
    let algorithm = match setting("algorithm")
        .unwrap_or_default()
        .to_uppercase()
        .as_str()
    {
        "SHA256" => Algorithm::SHA256,
        "SHA512" => Algorithm::SHA512,
        _ => Algorithm::SHA1,
    };
    let builder = Builder::new()
        .with_secret(totp_rs::Secret::try_from_base32(key).ok()?)
        .with_algorithm(algorithm)
        .with_digits(setting("digits").map_or(Some(6), |digits| {
            digits
                .parse()
                .ok()
                .filter(|digits| (6..=8).contains(digits))
        })?)
        .with_step_duration(setting("period").map_or(Some(30), |period| {
            period.parse().ok().filter(|&period| period > 0)
        })?);
    // Many sites hand out 80-bit keys, which the standard frowns on.
    Some(builder.build_noncompliant())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spent_or_lapsing_code_is_waited_out() {
        for (now, spent_at, wanted) in [
            (65, None, 65),
            (87, None, 90),
            (65, Some(61), 90),
            (65, Some(59), 65),
            (65, Some(90), 120),
        ] {
            assert_eq!(usable_from(now, 30, spent_at), wanted);
        }
    }

    #[test]
    fn keys_give_the_codes_of_rfc_6238() {
        let key = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ";
        let code = |seed: &str| generator(seed).unwrap().generate(59).to_string();
        assert_eq!(code("gezd gnbv gy3t qojq gezd gnbv gy3t qojq"), "287082");
        assert_eq!(
            code(&format!("otpauth://totp/a?secret={key}&digits=8")),
            "94287082"
        );
    }
}
