//! The steps that an attempt took, and the routes that can be made of them.
//!
//! Everything here is a pure function of the recorded steps.

use crate::skills::{Action, ReadAction, Step};

/// A step that worked. Inspections and failed actions are not recorded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordedStep {
    pub step: Step,

    /// The step's index in the old route, if it is an old step that was taken as written.
    pub origin: Option<usize>,

    /// The index of the old step that this step stands in for.
    pub stands_in_for: Option<usize>,

    /// The URL of the page where the step began.
    pub(super) page: String,

    /// A hash of what that page showed.
    pub(super) page_hash: u64,

    /// Whether the step brought a new page.
    pub(super) navigated: bool,

    /// Whether the step sent a request that writes.
    pub(super) wrote: bool,
}

impl From<Step> for RecordedStep {
    fn from(step: Step) -> Self {
        Self {
            step,
            origin: None,
            stands_in_for: None,
            page: String::new(),
            page_hash: 0,
            navigated: false,
            wrote: false,
        }
    }
}

impl RecordedStep {
    /// Combines the steps of a `use` or an `if` into one record of `use_step`. Returns `None` if
    /// there were none.
    pub(super) fn combine(use_step: Step, inner_steps: Vec<Self>) -> Option<Self> {
        let wrote = inner_steps.iter().any(|inner| inner.wrote);
        let navigated = inner_steps.last()?.navigated;
        let first = inner_steps.into_iter().next()?;
        Some(Self {
            step: use_step,
            wrote,
            navigated,
            ..first
        })
    }

    /// Returns whether leaving the step out could change the result, wherever the route goes next.
    fn has_lasting_effect(&self) -> bool {
        self.wrote
            || self.step.irreversible
            || self.has_outputs()
            || matches!(
                self.step.action,
                Action::Capture { .. }
                    | Action::Download { .. }
                    | Action::Use { .. }
                    | Action::If(_)
                    | Action::Mail(_)
                    | Action::Tab(_)
            )
    }

    fn is_request(&self) -> bool {
        matches!(self.step.action, Action::Request(_))
    }

    fn has_outputs(&self) -> bool {
        !self.step.action.outputs().is_empty()
    }

    fn sets_output(&self, name: &str) -> bool {
        self.step.action.outputs().contains(&name)
    }

    fn uses_output(&self, name: &str) -> bool {
        let is_computed_with = matches!(&self.step.action, Action::Compute { formula, .. } if formula.names().iter().any(|used| used == name));
        is_computed_with || self.step.describe().contains(&format!("{{{{ {name} }}}}"))
    }
}

/// Returns the routes that are worth replaying, the shortest first.
///
/// The longer ones are kept to fall back on, because even a GET can set a cookie that a later step
/// needs. `may_be_requests` says whether the contract can be met without a page.
pub fn candidate_routes(steps: &[RecordedStep], may_be_requests: bool) -> Vec<Vec<RecordedStep>> {
    let whole = without_superseded(steps);
    let reads_from_a_page = whole
        .iter()
        .any(|step| step.has_outputs() && !step.is_request());

    let mut routes = Vec::new();
    if may_be_requests && !reads_from_a_page {
        routes.extend(request_routes(&whole));
    }
    routes.push(without_detours(whole.clone()));
    routes.push(whole);

    routes.retain(|route| !route.is_empty());
    routes.dedup();
    routes
}

/// Returns the routes that get their outputs from `request` steps, the shortest first.
fn request_routes(steps: &[RecordedStep]) -> Vec<Vec<RecordedStep>> {
    let requests = requests_among(steps);
    if requests.is_empty() {
        return Vec::new();
    }

    let mut essential_requests = requests.clone();
    essential_requests.retain(RecordedStep::has_lasting_effect);
    let mut routes = vec![essential_requests, requests];

    // The requests may need a sign-in, which is taken to end at the last write from a page.
    if let Some(sign_in_end) = steps
        .iter()
        .rposition(|step| step.wrote && !step.is_request())
    {
        let (sign_in, rest) = steps.split_at(sign_in_end + 1);
        let mut route = sign_in.to_vec();
        route.extend(requests_among(rest));
        routes.push(without_detours(route));
    }
    routes
}

fn requests_among(steps: &[RecordedStep]) -> Vec<RecordedStep> {
    steps
        .iter()
        .filter(|step| step.is_request())
        .cloned()
        .collect()
}

/// Leaves out each step whose work a later step does again.
fn without_superseded(steps: &[RecordedStep]) -> Vec<RecordedStep> {
    let mut kept = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        if !is_superseded(step, &steps[index + 1..]) {
            kept.push(step.clone());
        }
    }
    kept
}

/// Returns whether a step's outputs are read again later, or its field is filled again at once.
fn is_superseded(recorded: &RecordedStep, later_steps: &[RecordedStep]) -> bool {
    match &recorded.step.action {
        Action::Read(ReadAction { output, .. }) | Action::Compute { output, .. } => {
            is_overwritten_before_use(output, later_steps)
        }
        Action::Request(request) if !recorded.wrote && !request.read.is_empty() => {
            let is_read_again =
                |name: &String| later_steps.iter().any(|later| later.sets_output(name));
            request.read.keys().all(is_read_again)
        }
        Action::Fill(target, _) => {
            let next_action = later_steps.first().map(|next| &next.step.action);
            matches!(next_action, Some(Action::Fill(next_target, _)) if next_target == target)
        }
        _ => false,
    }
}

fn is_overwritten_before_use(output: &str, later_steps: &[RecordedStep]) -> bool {
    for later in later_steps {
        if later.uses_output(output) {
            return false;
        }
        if later.sets_output(output) {
            return true;
        }
    }
    false
}

/// Leaves out steps that only come back to where they began, and those that an `open` makes
/// needless.
fn without_detours(steps: Vec<RecordedStep>) -> Vec<RecordedStep> {
    let mut kept = Vec::new();
    for step in steps {
        if let Some(start) = detour_start(&kept, &step) {
            kept.truncate(start);
        }
        kept.push(step);
    }
    kept
}

/// Returns the index from which the steps of `kept` are needless, given that `next` follows them.
fn detour_start(kept: &[RecordedStep], next: &RecordedStep) -> Option<usize> {
    // Nothing up to the last step with a lasting effect may be dropped.
    let last_effect = kept.iter().rposition(RecordedStep::has_lasting_effect);
    let mut droppable = last_effect.map_or(0, |index| index + 1)..kept.len();

    if matches!(next.step.action, Action::Open(_)) {
        // The waits after a step with a lasting effect stay, as they may be waiting for it.
        return droppable
            .find(|&index| last_effect.is_none() || kept[index].step.action.interacts());
    }

    droppable.find(|&index| {
        let began_here = kept[index].page == next.page && kept[index].page_hash == next.page_hash;
        began_here && kept[index..].iter().any(|step| step.page != next.page)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Source;
    use crate::skills::Route;

    /// Parses the page where a step began, followed by `!` if it wrote, and then the step.
    fn parse_line(line: &str, line_number: usize) -> RecordedStep {
        let (page, step) = line.trim().split_once(' ').unwrap();
        let mut route = Route::parse(Source::new("", format!("steps: [{{{step}}}]"))).unwrap();
        RecordedStep {
            origin: Some(line_number),
            page: page.trim_end_matches('!').into(),
            wrote: page.ends_with('!'),
            ..route.steps.remove(0).step.into()
        }
    }

    /// Returns each candidate route of a recording as the numbers of its lines, from 1.
    fn routes(recording: &str, may_be_requests: bool) -> Vec<Vec<usize>> {
        let steps: Vec<RecordedStep> = recording
            .trim()
            .lines()
            .zip(1..)
            .map(|(line, number)| parse_line(line, number))
            .collect();

        candidate_routes(&steps, may_be_requests)
            .iter()
            .map(|route| route.iter().filter_map(|step| step.origin).collect())
            .collect()
    }

    #[test]
    fn a_detour_is_left_out_and_so_is_a_read_that_is_done_again() {
        let recording = r#"
            - open: /
            / click: link "Help"
            /help go: back
            / click: link "Shop"
            /shop read: heading, as: price
            /shop read: status, as: price"#;
        assert_eq!(
            routes(recording, false),
            [vec![1, 4, 6], vec![1, 2, 3, 4, 6]]
        );
    }

    #[test]
    fn an_open_makes_needless_what_came_after_the_last_write() {
        let recording = r#"
            - open: /
            /! click: button "Sign in"
            /home wait: heading
            /home click: link "Orders"
            /orders open: /orders/7
            /orders/7 read: status, as: state"#;
        assert_eq!(routes(recording, false)[0], [1, 2, 3, 5, 6]);
    }

    #[test]
    fn requests_are_tried_alone_and_then_after_the_sign_in() {
        let recording = r#"
            - open: /
            /! click: button "Sign in"
            /home click: link "Orders"
            /orders read: status, as: state
            /orders request: /api/7, read: {state: /state}"#;
        assert_eq!(
            routes(recording, true),
            [vec![5], vec![1, 2, 5], vec![1, 2, 3, 5]]
        );
        assert_eq!(routes(recording, false), [vec![1, 2, 3, 5]]);
    }
}
