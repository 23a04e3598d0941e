//! A page or an API has moved, or its parameter has another name. The site's own links and forms say where to.

use indexmap::IndexMap;

use super::{Amendment, Edit, Scene};
use crate::browser::Element;
use crate::locator::generator::put_back;
use crate::locator::meaning::dangers_at;
use crate::locator::similarity::{overlap, path_of, same};
use crate::repair::draft::{Change, Link};
use crate::runner::Fault;
use crate::runner::pointer::leaves;
use crate::skills::{Action, Request};
use crate::template::Template;

const MOST_TRIED: usize = 4;
/// Stands for a value while an address is handled as text.
const HOLE: char = '\u{1}';

pub struct MovedAddress;

/// Addresses with holes, each with its cost.
type Leads = Vec<(String, f64)>;

#[async_trait::async_trait]
impl Edit for MovedAddress {
    async fn suggest(&self, scene: &Scene<'_>) -> Option<Vec<Amendment>> {
        let failed_request = scene
            .links
            .get(scene.at)
            .filter(|_| matches!(scene.fault(), Some(Fault::BadReply)));
        let link = failed_request
            .or_else(|| Some(scene.last_action()?.link))
            .filter(|link| !link.changed)?;
        let (old, mut leads) = match &link.step().action {
            Action::Open(address) => (
                address,
                page_leads(scene, link, &address.outline(&HOLE.to_string())),
            ),
            Action::Request(request) if failed_request.is_some() => {
                (&request.url, api_leads(scene, &request.url))
            }
            _ => return None,
        };
        leads.sort_by(|a, b| a.1.total_cmp(&b.1));
        let meant = scene.trial.charge(link).meant();
        let leads: IndexMap<String, f64> = leads
            .into_iter()
            .rev()
            .filter(|(lead, _)| dangers_at(lead).is_subset(&meant))
            .collect();
        let amendments = leads.into_iter().rev().filter_map(|(lead, cost)| {
            let new = refill(&lead, old).filter(|new| new != old)?;
            let action = match &link.step().action {
                Action::Request(request) => Action::Request(Request {
                    url: new.clone(),
                    ..request.clone()
                }),
                _ => Action::Open(new.clone()),
            };
            // With no later step to miss its element, only the page itself can show that it is the same one.
            let is_guess = scene.at == scene.links.len() && matches!(action, Action::Open(_));
            Some(
                Amendment::new(
                    cost,
                    format!("{old} is now {new}."),
                    [Change::Replace(link.origin?, link.step().doing(action))],
                )
                .guessed(is_guess),
            )
        });
        Some(amendments.take(MOST_TRIED).collect())
    }
}

fn page_leads(scene: &Scene, link: &Link, old: &str) -> Leads {
    let Some(last) = scene.last_action() else {
        return Vec::new();
    };
    let elements: Vec<&Element> = scene
        .page
        .iter()
        .map(|item| &item.element)
        .chain(&scene.front_page)
        .collect();
    let (path, query) = (path_of(old), &old[path_of(old).len()..]);
    let landed = last
        .seen
        .after
        .as_ref()
        .map_or("", |after| path_of(&after.url));
    let used_to_land = last
        .old
        .and_then(|old| old.after.as_ref())
        .map_or(path, |after| path_of(&after.url));
    let has_moved = last.seen.status.is_some_and(|status| status >= 400)
        || (landed != used_to_land && !(last.old.is_none() && path.contains(HOLE)));

    // A form that asks for one thing shows how to ask for it by address.
    let asks_one_thing = query.matches(HOLE).count() == 1 && !path.contains(HOLE);
    let forms = elements
        .iter()
        .filter(|field| asks_one_thing && field.editable && !field.attribute("name").is_empty())
        .filter_map(|field| {
            let form = field.form.as_ref().filter(|form| {
                form.method == "GET"
                    && form.action.starts_with('/')
                    && (has_moved || form.action == path)
            })?;
            let pair = |pair: &str| {
                pair.split_once('=')
                    .filter(|_| pair.contains(HOLE))
                    .map_or(pair.to_owned(), |(_, value)| {
                        format!("{}={value}", field.attribute("name"))
                    })
            };
            let pairs: Vec<String> = query.trim_start_matches('?').split('&').map(pair).collect();
            Some((
                format!("{}?{}", form.action, pairs.join("&")),
                if form.action == landed || form.action == path {
                    0.8
                } else {
                    1.0
                },
            ))
        });
    let mut leads: Leads = forms.collect();
    if has_moved {
        let links = elements
            .iter()
            .filter(|element| element.attribute("href").starts_with('/'));
        leads.extend(links.filter_map(|element| {
            link_lead(scene, link, element, path).map(|(lead, cost)| (lead + query, cost))
        }));
        leads.extend(
            (!query.is_empty() && !path.contains(HOLE) && landed != path)
                .then(|| (format!("{landed}{query}"), 1.2)),
        );
    }
    leads
}

fn link_lead(scene: &Scene, link: &Link, element: &Element, path: &str) -> Option<(String, f64)> {
    let href = path_of(element.attribute("href"));
    if let Some(hole) = path.find(HOLE) {
        // A link to another record of the same kind shows the new form of the address.
        let tail = &path[path[..hole].rfind('/')?..];
        let start = href
            .rmatch_indices('/')
            .nth(tail.matches('/').count() - 1)
            .map(|(at, _)| at)
            .filter(|&at| at > 0)?;
        let own = scene
            .values_in(link.step().action.templates().iter())
            .into_keys()
            .next()?;
        let form = |text: &str| {
            (
                text.contains(|c: char| c.is_ascii_digit()),
                text.contains(char::is_alphabetic),
            )
        };
        return Some((
            format!("{}{tail}", &href[..start]),
            if form(&own) == form(href[start + 1..].split('/').next()?) {
                1.0
            } else {
                2.0
            },
        ));
    }
    let memory = &scene.trial.memory;
    let had_this_name = memory
        .sightings()
        .flat_map(|sighting| &sighting.company.controls)
        .any(|old| {
            old.href.as_deref().map(path_of) == Some(path) && same(&old.name, element.words())
        });
    let page = memory
        .of_step(link.origin)
        .and_then(|old| old.after.as_ref());
    let titles = page
        .into_iter()
        .flat_map(|page| [&page.heading, &page.title])
        .map(|title| overlap(title, element.words()));
    let likeness = titles
        .chain([
            overlap(path, href),
            overlap(path, element.words()),
            f64::from(u8::from(had_this_name)),
        ])
        .fold(0.0, f64::max);
    (likeness >= 0.4).then(|| (href.to_owned(), 1.9 - likeness))
}

/// An API has no links but those in its replies: the error's own, and earlier ones.
fn api_leads(scene: &Scene, old: &Template) -> Leads {
    let replies = scene
        .trial
        .execution
        .last_reply()
        .into_iter()
        .chain(scene.seen.iter().filter_map(|seen| seen.reply.as_ref()));
    let texts = replies
        .flat_map(|reply| {
            leaves(reply)
                .into_iter()
                .map(|(_, value)| value)
                .chain([reply])
        })
        .filter_map(|value| value.as_str());
    let (values, outline) = (
        scene.values_in([old].into_iter()),
        old.outline(&HOLE.to_string()),
    );
    let addresses = texts
        .flat_map(str::split_whitespace)
        .map(|word| word.trim_matches(['.', ',', '"', '\'', '(', ')', '<', '>']));
    let site = &scene.trial.execution.site;
    let local = addresses
        .filter(|word| word.starts_with('/') || word.starts_with("http"))
        .filter_map(|word| Some(site.local(&site.resolve(word).ok()?)));
    let leads = local
        .filter(|address| address.starts_with('/'))
        .map(|address| {
            let lead = put_back(&address, &values).outline(&HOLE.to_string());
            // A hint may give the path alone, without the query or the id that the request adds.
            let rest = outline
                .find(HOLE)
                .and_then(|hole| outline[..hole].rfind(['?', '/']))
                .filter(|_| !lead.contains(HOLE));
            let lead = rest.map_or(lead.clone(), |at| {
                format!("{}{}", lead.trim_end_matches('/'), &outline[at..])
            });
            (2.0 - overlap(&outline, &lead), lead)
        });
    leads.map(|(cost, lead)| (lead, cost)).collect()
}

/// Puts the old address's templates into the holes, in order.
fn refill(lead: &str, old: &Template) -> Option<Template> {
    use crate::template::Part;
    let values: Vec<&Part> = old
        .parts()
        .iter()
        .filter(|part| matches!(part, Part::Value(_)))
        .collect();
    let texts = lead.split(HOLE).map(|text| Part::Text(text.to_owned()));
    let filled = texts
        .zip(values.iter().map(|&part| Some(part.clone())).chain([None]))
        .flat_map(|(text, value)| [Some(text), value]);
    (lead.matches(HOLE).count() == values.len()).then(|| filled.flatten().collect())
}
