//! Works out from the traffic what each step of an execution has sent, and where it led.

use itertools::Itertools;

use super::baseline::StepObservation;
use super::exchanges::is_call;
use super::signature::{RunValues, Sender, Signature, SignatureBuilder};
use super::site_client::SiteClient;
use super::writes::action_log::ActionLog;
use crate::browser::{Exchange, ResourceType, SocketMessage};

/// A step keeps this many signatures. Its writes come first.
const MAX_SIGNATURES: usize = 40;

/// Returns the run's own values so far, with the ids that the site has given to its records.
pub fn run_values(client: &SiteClient, actions: &ActionLog) -> RunValues {
    let creations = client.exchanges(|exchange| !exchange.new_ids.is_empty());

    let mut values = actions.values.clone();
    values.new_ids = creations
        .into_iter()
        .flat_map(|exchange| exchange.new_ids)
        .collect();
    values
}

/// Fills in the requests and the destination of each of an execution's observations.
pub fn add_effects(observations: &mut [StepObservation], client: &SiteClient, actions: &ActionLog) {
    let values = run_values(client, actions);
    let exchanges = client.exchanges(|exchange| exchange.kind != ResourceType::Other);
    let messages = match &client.page {
        Some(page) => page.socket_messages(),
        None => Vec::new(),
    };

    // An application may change its address late, so a step leads to where the next one begins.
    let later_pages = observations.iter().skip(1).map(|next| next.page.clone());
    let destinations: Vec<String> = later_pages.chain([client.relative_url()]).collect();

    for (observation, destination) in observations.iter_mut().zip(destinations) {
        let builder = SignatureBuilder::new(client.site.clone(), values.clone(), &observation.page);
        // A link to `#` only runs a script, and leads nowhere.
        let has_moved = destination.trim_end_matches('#') != observation.page.trim_end_matches('#');
        if client.page.is_some() && has_moved {
            observation.destination = builder.of_address(&destination);
        }

        let Some(action) = observation.action else {
            continue;
        };
        let traffic = StepTraffic {
            exchanges: exchanges
                .iter()
                .filter(|sent| sent.action == action)
                .collect(),
            messages: messages
                .iter()
                .filter(|sent| sent.action == action)
                .collect(),
        };
        observation.requests = traffic.endpoints(client);
        observation.signatures = traffic.signatures(client, &builder);
    }
}

/// All that was sent from the start of one action to the start of the next.
struct StepTraffic<'a> {
    exchanges: Vec<&'a Exchange>,
    messages: Vec<&'a SocketMessage>,
}

impl StepTraffic<'_> {
    /// Returns the endpoints of the calls to the site that the action caused.
    fn endpoints(&self, client: &SiteClient) -> Vec<String> {
        self.exchanges
            .iter()
            .filter(|sent| {
                sent.caused_by_action && is_call(sent.kind) && client.site.owns(&sent.url)
            })
            .map(|sent| client.endpoint(sent))
            .unique()
            .take(MAX_SIGNATURES)
            .collect()
    }

    /// Returns the signatures of all writes, and of the reads from the site itself.
    fn signatures(&self, client: &SiteClient, builder: &SignatureBuilder) -> Vec<Signature> {
        let mut signatures = Vec::new();
        let mut has_new_page = false;

        for sent in &self.exchanges {
            let is_own_call = is_call(sent.kind) && client.site.owns(&sent.url);
            if !is_own_call && !sent.is_write() {
                continue;
            }

            // What a new page sends as it loads is its own doing. Its redirects are the action's.
            let is_by_page = !sent.caused_by_action
                || sent.kind == ResourceType::Beacon
                || (has_new_page && !sent.is_page);
            let sender = if is_by_page {
                Sender::Page
            } else {
                Sender::Action
            };
            signatures.push(builder.of_exchange(sent, sender));
            has_new_page |= sent.is_page && sent.kind == ResourceType::Document;
        }

        for message in &self.messages {
            signatures.push(Signature {
                is_background: has_new_page,
                ..builder.of_socket_message(&message.payload)
            });
        }

        signatures.sort_by_key(|signature| (!signature.is_action_write(), signature.is_background));
        signatures.dedup();
        signatures.truncate(MAX_SIGNATURES);
        signatures
    }
}
