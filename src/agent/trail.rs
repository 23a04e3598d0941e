//! From the steps that an attempt took to the routes that are worth replaying. It is a pure function of them.

use crate::skills::{Action, Step};

/// A step that worked. Looks and failed actions leave none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordedStep {
    pub step: Step,
    /// The old step that it is, taken as written.
    pub origin: Option<usize>,
    /// The old step that it stands in for.
    pub serves: Option<usize>,
    /// The address where it began, and a hash of what that page showed.
    pub(super) page: String,
    pub(super) state: u64,
    /// It brought a new page.
    pub(super) arrived: bool,
    pub(super) wrote: bool,
}

impl From<Step> for RecordedStep {
    fn from(step: Step) -> Self {
        Self {
            step,
            origin: None,
            serves: None,
            page: String::new(),
            state: 0,
            arrived: false,
            wrote: false,
        }
    }
}

impl RecordedStep {
    /// Several as the one step that brings them in.
    pub(super) fn together(step: Step, parts: Vec<Self>) -> Option<Self> {
        let (wrote, arrived) = (parts.iter().any(|part| part.wrote), parts.last()?.arrived);
        Some(Self {
            step,
            wrote,
            arrived,
            ..parts.into_iter().next()?
        })
    }

    /// Whether leaving it out could change the result, wherever the route goes next.
    fn leaves_a_mark(&self) -> bool {
        self.wrote
            || self.step.irreversible
            || !self.step.action.outputs().is_empty()
            || matches!(
                self.step.action,
                Action::Capture { .. } | Action::Download { .. } | Action::Use { .. }
            )
    }
}

/// The shortest first. A GET can set a cookie that a later step needs, so the longer ones are kept to fall back on.
pub fn routes_in(deeds: &[RecordedStep], may_be_requests: bool) -> Vec<Vec<RecordedStep>> {
    let whole = without_repeats(deeds);
    let direct = without_detours(whole.clone());
    let is_request = |deed: &&RecordedStep| matches!(deed.step.action, Action::Request(_));
    let needs_no_page = may_be_requests
        && whole
            .iter()
            .all(|deed| is_request(&deed) || deed.step.action.outputs().is_empty());
    let requests: Vec<RecordedStep> = whole
        .iter()
        .filter(is_request)
        .filter(|_| needs_no_page)
        .cloned()
        .collect();
    let reads = requests
        .iter()
        .filter(|deed| deed.leaves_a_mark())
        .cloned()
        .collect();
    let signed_in = whole
        .iter()
        .rposition(|deed| deed.wrote && !is_request(&deed))
        .filter(|_| !requests.is_empty());
    let after_sign_in = signed_in.map(|last| {
        whole[..=last]
            .iter()
            .chain(whole[last + 1..].iter().filter(is_request))
            .cloned()
            .collect()
    });
    let mut routes = vec![
        reads,
        requests,
        after_sign_in.map(without_detours).unwrap_or_default(),
        direct,
        whole,
    ];
    routes.retain(|route| !route.is_empty());
    routes.dedup();
    routes
}

/// An output that is read again, or a field that is filled again at once, keeps its last step.
fn without_repeats(deeds: &[RecordedStep]) -> Vec<RecordedStep> {
    let is_redone = |at: usize| match &deeds[at].step.action {
        Action::Read(read) => {
            let until = deeds[at + 1..]
                .iter()
                .position(|later| later.step.action.outputs().contains(&read.output.as_str()));
            let is_used = |later: &RecordedStep| {
                later
                    .step
                    .describe()
                    .contains(&format!("{{{{ {} }}}}", read.output))
            };
            until.is_some_and(|until| !deeds[at + 1..=at + 1 + until].iter().any(is_used))
        }
        Action::Request(request) if !deeds[at].wrote && !request.read.is_empty() => {
            request.read.keys().all(|name| {
                deeds[at + 1..]
                    .iter()
                    .any(|later| later.step.action.outputs().contains(&name.as_str()))
            })
        }
        Action::Fill(target, _) => deeds.get(at + 1).is_some_and(
            |next| matches!(&next.step.action, Action::Fill(again, _) if again == target),
        ),
        _ => false,
    };
    (0..deeds.len())
        .filter(|&at| !is_redone(at))
        .map(|at| deeds[at].clone())
        .collect()
}

/// Leaves out a way that comes back to where it began, and whatever an `open` makes needless.
fn without_detours(deeds: Vec<RecordedStep>) -> Vec<RecordedStep> {
    let mut kept: Vec<RecordedStep> = Vec::new();
    for deed in deeds {
        let since = kept
            .iter()
            .rposition(RecordedStep::leaves_a_mark)
            .map_or(0, |at| at + 1);
        let went_away = |from: usize| kept[from..].iter().any(|earlier| earlier.page != deed.page);
        let start = match deed.step.action {
            // What follows a write may be waiting for it to take effect.
            Action::Open(_) => {
                (since..kept.len()).find(|&at| since == 0 || kept[at].step.action.acts())
            }
            _ => (since..kept.len()).find(|&at| {
                kept[at].state == deed.state && kept[at].page == deed.page && went_away(at)
            }),
        };
        kept.truncate(start.unwrap_or(kept.len()));
        kept.push(deed);
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Source;
    use crate::skills::Route;

    /// Each line is the page where a step began, `!` if it wrote, and the step. It gives the lines of each route, from 1.
    fn routes(trail: &str, may_be_requests: bool) -> Vec<Vec<usize>> {
        let deed = |(at, line): (usize, &str)| {
            let (page, step) = line.trim().split_once(' ').unwrap();
            let step = Route::parse(Source::new("", format!("steps: [{{{step}}}]")))
                .unwrap()
                .steps
                .remove(0)
                .step;
            RecordedStep {
                origin: Some(at + 1),
                page: page.trim_end_matches('!').into(),
                wrote: page.ends_with('!'),
                ..step.into()
            }
        };
        let deeds: Vec<RecordedStep> = trail.trim().lines().enumerate().map(deed).collect();
        let lines =
            |route: Vec<RecordedStep>| route.into_iter().filter_map(|deed| deed.origin).collect();
        routes_in(&deeds, may_be_requests)
            .into_iter()
            .map(lines)
            .collect()
    }

    #[test]
    fn a_way_that_comes_back_is_left_out_and_so_is_a_read_that_is_done_again() {
        let trail = r#"
            - open: /
            / click: link "Help"
            /help go: back
            / click: link "Shop"
            /shop read: heading, as: price
            /shop read: status, as: price"#;
        assert_eq!(routes(trail, false), [vec![1, 4, 6], vec![1, 2, 3, 4, 6]]);
    }

    #[test]
    fn an_open_makes_needless_what_came_after_the_last_write() {
        let trail = r#"
            - open: /
            /! click: button "Sign in"
            /home wait: heading
            /home click: link "Orders"
            /orders open: /orders/7
            /orders/7 read: status, as: state"#;
        assert_eq!(routes(trail, false)[0], [1, 2, 3, 5, 6]);
    }

    #[test]
    fn requests_are_tried_alone_and_then_after_the_sign_in() {
        let trail = r#"
            - open: /
            /! click: button "Sign in"
            /home click: link "Orders"
            /orders read: status, as: state
            /orders request: /api/7, read: {state: /state}"#;
        assert_eq!(
            routes(trail, true),
            [vec![5], vec![1, 2, 5], vec![1, 2, 3, 5]]
        );
        assert_eq!(routes(trail, false), [vec![1, 2, 3, 5]]);
    }
}
