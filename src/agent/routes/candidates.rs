//! Lists the routes that can be made of an attempt's steps.

use super::detours::without_detours;
use super::superseded::without_superseded;
use crate::agent::recorded_steps::RecordedStep;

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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::Source;
    use crate::skills::Route;

    /// Parses the page where a step began, followed by `!` if it wrote, then the step, and then
    /// `@` and a name for its element.
    fn parse_line(line: &str, line_number: usize) -> RecordedStep {
        let (page, step) = line.trim().split_once(' ').unwrap();
        let (step, element) = match step.split_once(" @") {
            Some((step, element)) => (step, Some(element)),
            None => (step, None),
        };
        let mut route = Route::parse(Source::new("", format!("steps: [{{{step}}}]"))).unwrap();
        let step = route.steps.remove(0).step;
        RecordedStep {
            stands_in_for: Some(line_number),
            page: page.trim_end_matches('!').into(),
            wrote: page.ends_with('!'),
            element: element.map(String::from),
            is_choice: matches!(step.action.verb(), "fill" | "select" | "check"),
            ..step.into()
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
            .map(|route| route.iter().filter_map(|step| step.stands_in_for).collect())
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

    #[test]
    fn a_step_that_is_taken_again_replaces_its_first_try() {
        let recording = r#"
            / fill: label "From", with: Oslo @from
            / click: option "Oslo (OSL)" @oslo
            / fill: label "To", with: Rome @to
            / fill: label "From", with: Oslo @from
            / click: option has "Oslo" @oslo"#;
        assert_eq!(routes(recording, false), [vec![3, 4, 5]]);
    }

    #[test]
    fn a_step_that_is_meant_twice_stays() {
        let recording = r#"
            / click: button "One more" @more
            / click: button "One more" @more
            / fill: label "Tag", with: red @tag
            / press: Enter
            / fill: label "Tag", with: blue @tag"#;
        assert_eq!(routes(recording, false), [vec![1, 2, 3, 4, 5]]);
    }

    #[test]
    fn an_address_makes_a_form_needless_even_after_a_lookup() {
        let recording = r#"
            - open: /
            / fill: label "City", with: Oslo
            / click: button "Search"
            /fares?city=OSL request: /code, read: {code: /code}
            /fares?city=OSL open: "/fares?city={{ code }}"
            /fares?city=OSL read: status, as: price"#;
        assert_eq!(routes(recording, false)[0], [4, 5, 6]);
    }

    #[test]
    fn a_filter_that_no_address_shows_is_never_left_out() {
        let before_open = r#"
            - open: /
            / check: checkbox "Direct only"
            / fill: label "City", with: "{{ city }}"
            / click: button "Search"
            /fares?city=Oslo open: "/fares?city={{ city }}"
            /fares?city=Oslo read: status, as: price"#;
        assert_eq!(routes(before_open, false), [vec![1, 2, 3, 4, 5, 6]]);

        let on_a_detour = r#"
            /fares click: link "Settings"
            /settings select: label "Stops", with: None
            /settings go: back
            /fares read: status, as: price"#;
        assert_eq!(routes(on_a_detour, false), [vec![1, 2, 3, 4]]);
    }
}
