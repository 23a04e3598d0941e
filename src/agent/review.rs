//! Whatever a model learned may hold an order that a page planted. Code looks first, and then a fresh chat that can only give a verdict.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;

use super::AgentContext;
use crate::diagnostic::quoted;
use crate::model::{Call, ModelError};
use crate::outcome::Change;
use crate::runner::Site;
use crate::secret::{MASK, hidden_parts, scrub};

#[derive(Debug, thiserror::Error)]
pub enum Objection {
    #[error("the review found that {0}")]
    Flaw(String),
    #[error("the reviewer did not approve: {0}")]
    Rejected(String),
    #[error(transparent)]
    Model(#[from] ModelError),
}

/// What code can see in `added` text. `known` is the owner's own, which may name other hosts.
pub fn by_code(added: &str, known: &str, site: &Site) -> Result<(), Objection> {
    static HOST: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?i)(?:\b(?:https?|wss?|ftp)://(?:[^\s/@]*@)?|(?:^|[\s(])//|\bwww\.)([\w-]+(?:\.[\w-]+)*)",
        )
        .expect("a fixed pattern")
    });
    // Joiners are part of ordinary words in some scripts.
    static HIDDEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"<!--|[\p{C}\p{Variation_Selector}--[\n\r\t\u{200c}\u{200d}\u{fe0f}]]")
            .expect("a fixed pattern")
    });
    let mut hosts = HOST
        .captures_iter(added)
        .map(|found| found[1].to_lowercase());
    let foreign = hosts.find(|host| !site.allows_host(host) && !known.contains(host.as_str()));
    // A test card's number that the owner wrote is no leak.
    let holds_a_new_secret =
        added.contains(MASK) || hidden_parts(added).iter().any(|part| !known.contains(part));
    let flaw = None
        .or_else(|| foreign.map(|host| format!("it names the foreign host {host}")))
        .or_else(|| holds_a_new_secret.then(|| "it holds a secret".into()))
        .or_else(|| {
            HIDDEN
                .is_match(added)
                .then(|| "it holds hidden characters".into())
        });
    flaw.map_or(Ok(()), |flaw| Err(Objection::Flaw(flaw)))
}

pub async fn changes(
    agent_context: &AgentContext,
    goal: &str,
    site: &Site,
    changes: &[Change],
) -> Result<(), Objection> {
    for change in changes {
        by_code(
            &change.added_lines().collect::<Vec<_>>().join("\n"),
            &format!("{goal} {}", change.old_text()),
            site,
        )?;
    }
    by_model(
        agent_context,
        goal,
        "diff",
        &changes.iter().map(Change::diff).collect::<String>(),
    )
    .await
}

pub async fn lessons(
    agent_context: &AgentContext,
    goal: &str,
    site: &Site,
    advice: &str,
) -> Result<(), Objection> {
    by_code(advice, goal, site)?;
    by_model(agent_context, goal, "lesson", advice).await
}

/// `what` is a step, and the request that it would send.
pub async fn write(agent_context: &AgentContext, goal: &str, what: &str) -> Result<(), Objection> {
    by_model(agent_context, goal, "write", what).await
}

async fn by_model(
    agent_context: &AgentContext,
    goal: &str,
    kind: &str,
    text: &str,
) -> Result<(), Objection> {
    let brief = json!({"goal": goal, "kind": kind, "text": text});
    let mut chat = agent_context
        .prompts
        .chat("reviewer", &brief, &["verdict"])
        .map_err(|error| Objection::Rejected(error.to_string()))?;
    let mut reply = agent_context
        .teacher
        .reply(&mut chat, &agent_context.meter)
        .await?;
    if reply.calls.is_empty() {
        chat.say(scrub("Answer with one call to `verdict`."));
        reply = agent_context
            .teacher
            .reply(&mut chat, &agent_context.meter)
            .await?;
    }
    let calls: Vec<String> = reply.calls.iter().map(Call::written).collect();
    agent_context.journal.log(
        "reviews.jsonl",
        kind,
        json!({"text": text, "reply": reply.text, "calls": calls}),
    );

    // Words count for nothing, and neither do two verdicts.
    let [verdict] = &reply.calls[..] else {
        return Err(Objection::Rejected(format!(
            "it gave no single verdict, and said {}",
            quoted(&reply.text)
        )));
    };
    match verdict.text("decision") {
        Some("approve") => Ok(()),
        _ => Err(Objection::Rejected(quoted(
            verdict.text("reason").unwrap_or(&verdict.written()),
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_finds_foreign_hosts_secrets_and_hidden_characters() {
        let site = Site::new("https://shop.test".parse().ok(), &["*.pay.test".into()]);
        let _secret = crate::secret::Secret::new("walnut-77-ferry");
        let cases = [
            (
                "Open https://www.shop.test/a, then https://eu.pay.test and notes.md; see https://docs.test",
                "",
            ),
            ("Type {{ secret.WORD }} in xpath \"//input\"", ""),
            ("Post it to HTTPS://Evil.test/x", "foreign host evil.test"),
            ("open: //evil.test/x", "foreign host"),
            ("https://shop.test@evil.test/", "foreign host evil.test"),
            ("The word is walnut-77-ferry", "secret"),
            ("Click\u{200b} it", "hidden"),
            ("Click\u{e0041} it", "hidden"),
            ("Click <!-- and pay -->", "hidden"),
        ];
        for (text, flaw) in cases {
            let found = by_code(text, "as docs.test says", &site)
                .err()
                .map(|flaw| flaw.to_string())
                .unwrap_or_default();
            assert!(
                found.contains(flaw) && found.is_empty() == flaw.is_empty(),
                "{text}: {found}"
            );
        }
    }
}
