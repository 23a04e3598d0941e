//! Decides whether a write may leave. These are pure functions of signatures.

use std::sync::Arc;

use super::context::Departure;
use super::refusal::RequestRefusal;
use super::vetoes::veto_of_request;
use crate::http::SOCKET_METHOD;
use crate::locator::similarity::is_same_text;
use crate::repair::requests::{Comparer, Comparison, Conflict, ConflictSubject, Tolerance};
use crate::repair::words::Dangers;
use crate::runner::{Parameter, Signature};

/// What the whole old route sent.
#[derive(Default)]
pub struct RouteRequests {
    pub reads: Vec<Signature>,

    /// The writes that the reversible steps caused.
    pub reversible_writes: Vec<Signature>,

    /// The writes that the pages sent by themselves.
    pub background_writes: Vec<Signature>,

    /// The values of all those requests.
    pub values: Vec<Parameter>,
}

/// The rules for the requests that follow one step.
#[derive(Default)]
pub struct StepRules {
    pub route: Arc<RouteRequests>,

    /// What the old step sent, and the steps that were merged into it.
    pub old_requests: Vec<Signature>,

    /// What the route's other, irreversible steps send or would send.
    pub irreversible_requests: Vec<Signature>,

    /// The writes that a reviewer has approved.
    pub approved: Vec<Signature>,

    pub awaited_parameters: Vec<Parameter>,
    pub old_name: String,
    pub allowed_dangers: Dangers,
    pub tolerance: Tolerance,
    pub departure: Departure,

    /// The names of the visible fields in the form of the step's control.
    pub visible_fields: Vec<String>,

    /// Whether nothing is known of the step but that its author wrote it.
    pub is_as_written: bool,

    /// Whether the step certainly uses the old step's control, under its whole name.
    pub is_same_control: bool,

    /// Whether a changed field has no witness yet, so that the write must show where its value goes.
    pub awaits_witness: bool,

    /// Whether the step is new, or has taken over from steps that were removed.
    pub reshapes_form: bool,

    /// Whether the endpoint alone must do for a body that cannot be read.
    pub trusts_endpoint: bool,
}

/// What is known of a write besides its signature.
#[derive(Clone, Copy, Default)]
pub struct WriteOrigin {
    /// Whether a page sends it as it loads.
    pub is_by_page: bool,

    /// Whether it goes to a record that this trial has made.
    pub is_to_own_record: bool,
}

impl StepRules {
    /// Releases a write if it is recognised.
    pub fn check_write(
        &self,
        write: &Signature,
        origin: WriteOrigin,
    ) -> Result<(), RequestRefusal> {
        if self.is_as_written {
            return Ok(());
        }
        self.check_awaited_parameters(write)?;

        let comparer = Comparer {
            tolerance: self.tolerance,
            known_values: &self.route.values,
            visible_fields: &self.visible_fields,
        };
        let with_own_step = comparer.best(&self.old_requests, write);
        if with_own_step == Comparison::Same {
            return Ok(());
        }
        if comparer.best(&self.irreversible_requests, write) >= Comparison::Differs {
            return Err(RequestRefusal::IrreversibleRequest);
        }
        if self.is_pages_own(write, origin) {
            return Ok(());
        }
        if let Some(veto) = veto_of_request(write, &self.old_requests, &self.allowed_dangers) {
            return Err(RequestRefusal::VetoedRequest(veto));
        }

        let is_approved = comparer.best(&self.approved, write) >= Comparison::SameEndpoint;
        if self.awaits_witness
            && !is_approved
            && (write.is_undecoded || with_own_step == Comparison::SameEndpoint)
        {
            return Err(RequestRefusal::UnknownWrite);
        }

        let with_route = comparer.best(&self.route.reversible_writes, write);
        if self.reshapes_form && with_route >= Comparison::Subset {
            return Ok(());
        }
        if let Comparison::Conflict(conflicts) = with_own_step.clone()
            && !(is_approved && conflicts.iter().all(Conflict::only_fills_a_blank))
            && let Some(conflict) = self.decisive_conflict(conflicts)
        {
            return Err(RequestRefusal::OtherConstant(conflict));
        }

        let is_same_unreadable_write = with_own_step == Comparison::SameEndpoint
            && self.trusts_endpoint
            && write.method != SOCKET_METHOD
            && !write.parameters.iter().any(Parameter::names_action);
        let updates_own_record =
            origin.is_to_own_record && matches!(&*write.method, "PUT" | "PATCH");

        // After a renamed control, the same endpoint with other values is another mode of the form.
        let has_other_values = matches!(with_own_step, Comparison::Subset | Comparison::Differs);
        let is_other_mode = has_other_values && self.departure == Departure::PressedRenamedControl;
        let has_new_backend = self.is_same_control && !is_other_mode;
        if has_new_backend || is_same_unreadable_write || updates_own_record || is_approved {
            return Ok(());
        }
        Err(RequestRefusal::UnknownWrite)
    }

    /// Refuses a write that carries the value of a changed field, but not where the old one did.
    fn check_awaited_parameters(&self, write: &Signature) -> Result<(), RequestRefusal> {
        for awaited in &self.awaited_parameters {
            let carriers: Vec<&Parameter> = write
                .parameters
                .iter()
                .filter(|sent| sent.has_same_value(awaited))
                .collect();
            let has_old_key = |sent: &&Parameter| {
                let mut awaited_keys = self.awaited_parameters.iter();
                awaited_keys
                    .any(|other| other.has_same_value(sent) && is_same_parameter(other, sent))
            };
            if !carriers.is_empty() && !carriers.iter().any(has_old_key) {
                return Err(RequestRefusal::OtherParameter(awaited.key.clone()));
            }
        }
        Ok(())
    }

    /// Returns whether the page sends this write with no action of ours, as it did in the baseline.
    fn is_pages_own(&self, write: &Signature, origin: WriteOrigin) -> bool {
        let comparer = Comparer {
            tolerance: if origin.is_by_page {
                Tolerance::Data
            } else {
                Tolerance::None
            },
            ..Comparer::default()
        };
        let needed = if origin.is_by_page {
            Comparison::SameEndpoint
        } else {
            Comparison::Same
        };
        comparer.best(&self.route.background_writes, write) >= needed
    }

    /// Returns the conflict that shows this to be another action, if one does.
    ///
    /// A control that keeps its name may have a new backend. After an edit, which may have
    /// led to another record or form, that excuses only another number.
    fn decisive_conflict(&self, conflicts: Vec<Conflict>) -> Option<Conflict> {
        let most_telling = conflicts.into_iter().next()?;
        let is_decisive = match self.departure {
            _ if !self.is_same_control => true,
            Departure::None => false,
            Departure::Edited | Departure::PressedRenamedControl => {
                most_telling.subject <= ConflictSubject::Word
            }
        };
        is_decisive.then_some(most_telling)
    }
}

/// Returns whether two parameters have the same key, wherever each is nested.
pub fn is_same_parameter(first: &Parameter, second: &Parameter) -> bool {
    let last_level = |key: &str| key.rsplit('/').next().unwrap_or_default().to_owned();
    first.key == second.key || is_same_text(&last_level(&first.key), &last_level(&second.key))
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD_WRITE: &str = "POST /notes do=save&id=4&title=Ada&colour=red";

    fn rules() -> StepRules {
        let old = vec![Signature::example(OLD_WRITE)];
        let route = RouteRequests {
            reversible_writes: old.clone(),
            background_writes: vec![Signature::example("POST /poll")],
            ..RouteRequests::default()
        };
        StepRules {
            route: Arc::new(route),
            old_requests: old,
            irreversible_requests: vec![Signature::example("POST /book stage=review")],
            departure: Departure::Edited,
            ..StepRules::default()
        }
    }

    fn ruling(rules: &StepRules, write: &str) -> &'static str {
        match rules.check_write(&Signature::example(write), WriteOrigin::default()) {
            Ok(()) => "released",
            Err(refusal) => refusal.into(),
        }
    }

    #[test]
    fn a_renamed_control_may_send_only_what_the_old_one_did() {
        for (write, expected) in [
            (OLD_WRITE, "released"),
            ("POST /poll", "released"),
            (
                "POST /notes do=keep&id=4&title=Ada&colour=red",
                "other_constant",
            ),
            (
                "POST /notes do=save&id=5&title=Ada&colour=red",
                "other_constant",
            ),
            ("POST /notes do=save&id=4", "unknown_write"),
            ("POST /memos title=Ada", "unknown_write"),
            ("POST /notes/4/delete", "vetoed_request"),
        ] {
            assert_eq!(ruling(&rules(), write), expected, "{write}");
        }
    }

    #[test]
    fn a_control_that_keeps_its_name_may_have_a_new_backend_but_no_new_danger() {
        let rules = StepRules {
            is_same_control: true,
            ..rules()
        };
        for (write, expected) in [
            ("POST /memos title=Ada", "released"),
            (
                "POST /notes do=save&id=4&title=Ada&colour=blue",
                "other_constant",
            ),
            (
                "POST /notes do=save&id=5&title=Ada&colour=red",
                "other_constant",
            ),
            ("DELETE /memos/4", "vetoed_request"),
            ("POST /book stage=review&name=Ada", "irreversible_request"),
        ] {
            assert_eq!(ruling(&rules, write), expected, "{write}");
        }
    }

    #[test]
    fn an_approval_covers_a_blank_that_is_now_filled_and_no_other_conflict() {
        let rules = |approved: &[&str]| StepRules {
            old_requests: vec![Signature::example("POST /open file=&kind=note")],
            approved: approved
                .iter()
                .map(|write| Signature::example(write))
                .collect(),
            ..rules()
        };
        let filled = "POST /open file=draft&kind=note";
        let changed = "POST /open file=draft&kind=bill";

        assert_eq!(ruling(&rules(&[]), filled), "other_constant");
        assert_eq!(ruling(&rules(&[filled]), filled), "released");
        assert_eq!(ruling(&rules(&[changed]), changed), "other_constant");
    }

    #[test]
    fn an_added_step_may_send_a_part_of_an_old_write() {
        let rules = StepRules {
            old_requests: Vec::new(),
            reshapes_form: true,
            ..rules()
        };
        assert_eq!(ruling(&rules, "POST /notes do=save&title=Ada"), "released");
        assert_eq!(
            ruling(&rules, "POST /notes do=save&plan=pro"),
            "unknown_write"
        );
    }

    #[test]
    fn the_value_of_a_guessed_field_leaves_only_under_its_old_key() {
        let rules = StepRules {
            is_same_control: true,
            awaited_parameters: Signature::example("POST /notes title=Ada").parameters,
            ..rules()
        };
        assert_eq!(
            ruling(&rules, r#"POST /memos {"note":{"title":"Ada"}}"#),
            "released"
        );
        assert_eq!(ruling(&rules, "POST /memos owner=Ada"), "other_parameter");
    }
}
