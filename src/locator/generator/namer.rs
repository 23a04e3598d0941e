//! Writes the target that a careful person would: role and name first, scoped if need be, with templates put back.

use indexmap::IndexMap;

use super::Finder;
use crate::browser::{Element, Handle, Level, TEST_IDS};
use crate::locator::similarity::{find_whole, mentions, same, words};
use crate::locator::syntax::Target;
use crate::locator::syntax::{Filter, Part, Words};
use crate::secret::scrub;
use crate::template::{Expr, Part as Piece, Template, escape};

const LONGEST_NAME: usize = 80;
/// Roles that say too little to find an element by.
const VAGUE: [&str; 4] = ["generic", "rowgroup", "document", "main"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Act,
    /// A value is never found by its own text.
    Read,
    ReadAll,
}

pub struct LocatorGenerator<'a> {
    pub finder: &'a dyn Finder,
    pub purpose: Use,
    /// The target that is being replaced. Its form is kept where it still serves.
    pub old: Option<&'a Target>,
    /// The templates that the new target must go on using, with their values.
    pub required: IndexMap<String, Expr>,
    /// What the old step called its control, which a new name may start with.
    pub known_as: &'a str,
}

impl LocatorGenerator<'_> {
    /// The best target that matches this element alone, or for [`Use::ReadAll`] every target that includes it.
    pub async fn targets(&self, handle: &Handle, element: &Element) -> Vec<Target> {
        let Ok(levels) = handle.surroundings().await else {
            return Vec::new();
        };
        let Some((own, ancestors)) = levels.split_first() else {
            return Vec::new();
        };
        let (scopes, mut found) = (self.scopes(ancestors), Vec::new());
        let is_in_a_row = self.purpose == Use::Read && element.in_column;
        for name in self.names(element, own) {
            let alone = (!is_in_a_row).then(|| name.clone());
            let scoped = scopes.iter().filter(|scope| {
                !is_in_a_row || scope.last().name.is_some() || !scope.last().filters.is_empty()
            });
            for target in alone.into_iter().chain(scoped.map(|scope| Target {
                parts: [&scope.parts[..], &name.parts].concat(),
            })) {
                let uses = |expr: &Expr| {
                    target
                        .templates()
                        .any(|template| template.values().any(|used| used == expr))
                };
                if self.required.values().all(uses) && self.picks(&target, handle).await {
                    found.push(target);
                    if self.purpose != Use::ReadAll {
                        return found;
                    }
                }
            }
        }
        found
    }

    /// The last resort: by its place among those that have the same name, role or tag.
    pub async fn by_position(&self, handle: &Handle, element: &Element) -> Option<Target> {
        let own = handle.surroundings().await.ok()?.into_iter().next()?;
        for mut target in self.names(element, &own).into_iter().chain([Part::named(
            "css",
            Template::literal(&own.tag),
        )
        .into()])
        {
            let found = self.finder.find(&target).await?;
            if let Some(at) = found.iter().position(|other| other == handle) {
                target.parts.last_mut()?.nth = Some(at + 1);
                return Some(target);
            }
        }
        None
    }

    async fn picks(&self, target: &Target, handle: &Handle) -> bool {
        match self.finder.find(target).await.as_deref() {
            Some(all) if self.purpose == Use::ReadAll => all.contains(handle),
            Some([only]) => {
                only == handle
                    || (self.purpose == Use::Act
                        && target.last().kind == "text"
                        && only.is_nested_with(handle).await.unwrap_or(false))
            }
            _ => false,
        }
    }

    /// Ways to name the element itself, the sturdiest first.
    fn names(&self, element: &Element, own: &Level) -> Vec<Target> {
        let role = Some(element.role.as_str())
            .filter(|role| Part::knows_role(role) && !VAGUE.contains(role));
        let named = |kind: &str, text: &str| {
            Some(Part {
                name: Some(self.words(text)?),
                ..Part::bare(kind)
            })
        };
        let old = self
            .old
            .map(Target::last)
            .filter(|part| !part.is_selector());
        // The old words in a new kind keep a pattern or a template exactly as their author wrote it.
        let recast = |kind: &str| {
            old.filter(|old| old.name.is_some()).map(|old| Part {
                kind: kind.into(),
                nth: None,
                ..old.clone()
            })
        };
        let test_id = TEST_IDS
            .into_iter()
            .find_map(|name| self.fixed(element.attribute(name)));
        let test_id = test_id.map(|id| Part::named("testid", id));
        let selectors = own
            .selectors
            .iter()
            .filter_map(|selector| Some(Part::named("css", self.fixed(selector)?)));
        let anything = role.map_or_else(
            || Part::named("css", Template::literal(&own.tag)),
            Part::bare,
        );
        // What starts with a figure, such as a size or an age, is the data beside it and no label.
        let is_label = element.in_column || !element.caption.starts_with(char::is_numeric);
        let beside = |part: Part| {
            Some(part.filtered(
                if element.in_column {
                    Filter::Under
                } else {
                    Filter::Near
                },
                self.fixed(&element.caption).filter(|_| is_label)?,
            ))
        };

        let mut parts: Vec<Option<Part>> = Vec::new();
        if self.purpose == Use::Act {
            let keeps_label = old.is_some_and(|old| old.kind == "label");
            parts.extend([
                named("label", &element.name).filter(|_| keeps_label),
                role.and_then(recast),
                role.and_then(|role| named(role, &element.name)),
            ]);
            parts.extend([
                named("label", &element.caption).filter(|_| element.editable),
                named("placeholder", element.attribute("placeholder")),
            ]);
            parts.extend([
                test_id,
                recast("text"),
                named("text", &element.text),
                named("title", element.attribute("title")),
            ]);
        } else {
            let in_words = [role.and_then(recast), recast("text")];
            let own_words = in_words.iter().flatten().cloned().map(|part| {
                if self.purpose == Use::Read {
                    beside(part)
                } else {
                    None
                }
            });
            parts.extend(own_words.collect::<Vec<_>>().into_iter().chain(in_words));
            parts.extend([
                beside(anything.clone()).filter(|_| element.in_column || role.is_some()),
                test_id,
            ]);
        }
        let mut names: Vec<Target> = parts.into_iter().flatten().map(Target::from).collect();
        // A card that is one link holds the name among other words.
        let inner = self
            .required
            .keys()
            .filter(|value| element.pieces.iter().any(|piece| same(piece, value)));
        names.extend(
            inner
                .filter(|_| self.purpose == Use::Act)
                .filter_map(|value| {
                    Some(Target::from(named("text", value)?).inside(anything.clone()))
                }),
        );
        let is_telling = role.is_some_and(|role| {
            matches!(
                role,
                "status" | "alert" | "searchbox" | "heading" | "dialog"
            ) || self.purpose == Use::ReadAll
        });
        let last_resorts = [Some(anything.clone()).filter(|_| is_telling)]
            .into_iter()
            .chain(selectors.map(Some));
        names.extend(
            last_resorts
                .chain([
                    beside(anything.clone()),
                    Some(anything)
                        .filter(|_| !self.required.is_empty() || self.purpose == Use::ReadAll),
                ])
                .flatten()
                .map(Target::from),
        );
        names
    }

    /// Ways to name what the element stands in: the old scope, then rows that show an input, then what has a name, then markup.
    fn scopes(&self, ancestors: &[Level]) -> Vec<Target> {
        let role = |level: &Level| {
            Some(Part::bare(&level.role))
                .filter(|_| Part::knows_role(&level.role) && !VAGUE.contains(&level.role.as_str()))
        };
        let selectors = |level: &Level| {
            level
                .selectors
                .iter()
                .filter_map(|selector| Some(Part::named("css", self.fixed(selector)?)))
                .take(2)
                .collect::<Vec<_>>()
        };
        let keyed = ancestors.iter().flat_map(|level| {
            let shown = self
                .required
                .iter()
                .filter(|(value, _)| level.pieces.iter().any(|piece| mentions(piece, value)));
            let keys: Vec<_> = shown
                .map(|(value, expr)| self.key(level, value, expr))
                .collect();
            let kinds: Vec<Part> = role(level)
                .into_iter()
                .chain(selectors(level))
                .filter(|_| !keys.is_empty())
                .collect();
            kinds.into_iter().map(move |part| Part {
                filters: [part.filters, keys.clone()].concat(),
                ..part
            })
        });
        let named = ancestors
            .iter()
            .filter(|level| level.role != "row")
            .filter_map(|level| {
                Some(Part {
                    name: Some(self.words(&level.name)?),
                    ..role(level)?
                })
            });
        let titled = ancestors.iter().filter_map(|level| {
            let title = if level.role == "row" {
                level
                    .pieces
                    .iter()
                    .find(|piece| piece.contains(char::is_alphabetic))
            } else {
                level.labels.first()
            };
            Some(role(level)?.filtered(Filter::Has, self.fixed(title?)?))
        });
        let all = keyed
            .chain(named)
            .chain(ancestors.iter().filter_map(role))
            .chain(titled)
            .chain(ancestors.iter().flat_map(selectors));
        let old = self
            .old
            .filter(|old| old.parts.len() > 1)
            .map(|old| Target {
                parts: old.parts[..old.parts.len() - 1].to_vec(),
            });
        old.into_iter()
            .chain(all.take(24).map(Target::from))
            .collect()
    }

    /// Picks the record that shows a value, and not one that shows a longer value, unless the route's author allowed that.
    fn key(&self, record: &Level, value: &str, expr: &Expr) -> (Filter, Words) {
        let mut old_filters = self
            .old
            .iter()
            .flat_map(|old| &old.parts)
            .flat_map(|part| &part.filters);
        let whole = Words::Whole(expr.clone().into());
        if let Some(old) =
            old_filters.find(|(filter, words)| *filter == Filter::Has && *words == whole)
        {
            old.clone()
        } else if record
            .pieces
            .iter()
            .any(|piece| piece.to_lowercase() == value.trim().to_lowercase())
        {
            (Filter::Holds, whole)
        } else if value.starts_with(|c: char| c.is_ascii_alphanumeric())
            && value.ends_with(|c: char| c.is_ascii_digit())
        {
            let edge = || Piece::Text(r"\b".into());
            let source = Template::from_iter([edge(), Piece::Value(expr.clone()), edge()]);
            (
                Filter::Has,
                Words::Pattern {
                    source,
                    ignore_case: true,
                },
            )
        } else {
            (Filter::Has, whole)
        }
    }

    /// A name as it should be written: with templates for inputs, and a pattern where part of it will change.
    fn words(&self, text: &str) -> Option<Words> {
        let pattern = |source| {
            Some(Words::Pattern {
                source,
                ignore_case: false,
            })
        };
        let shows_state = text
            .get(self.known_as.len()..)
            .is_some_and(|rest| rest.starts_with(':') && rest.len() > 2);
        if !self.known_as.is_empty() && text.starts_with(self.known_as) && shows_state {
            return pattern(Template::literal(&format!(
                "^{}:",
                escape::pattern("", self.known_as)
            )));
        }
        let template = self.templated(text)?;
        // A count in brackets, or a price, is today's. A number within words, as in "Address line 1", is part of the name.
        let varying = regex::Regex::new(r"\\?\(\d+\\?\)|\\?\p{Sc} ?\d[\d,]*(\\?\.\d+)?|^\d+\b")
            .expect("a fixed pattern");
        let fixed_text = template.outline(" x ");
        if !varying.is_match(&fixed_text) {
            return Some(Words::Whole(template));
        }
        let digits = regex::Regex::new(r"\d[\d,]*(\\\.\d+)?").expect("a fixed pattern");
        let loose = template.map_text(|text| {
            digits
                .replace_all(&escape::pattern("", text), r"[\d.,]+")
                .into_owned()
        });
        pattern(
            [Piece::Text("^".into())]
                .into_iter()
                .chain(loose.parts().iter().cloned())
                .chain([Piece::Text("$".into())])
                .collect(),
        )
    }

    /// Text with a template for each required value, unless it holds something else that belongs to this run.
    fn templated(&self, text: &str) -> Option<Template> {
        let template = put_back(text, &self.required);
        let rest = template.outline(" ");
        let scope = self.finder.scope();
        let is_of_this_run = |value: &String| {
            let local_part = value.split_once('@').is_some_and(|(name, _)| {
                words(name)
                    .iter()
                    .any(|word| word.len() > 2 && mentions(&rest, word))
            });
            (value.len() > 2 && mentions(&rest, value)) || local_part
        };
        let is_fit = !text.is_empty()
            && text.len() <= LONGEST_NAME
            && *scrub(text) == text
            && !rest.contains(&scope.run_id);
        (is_fit && !scope.named_values().values().any(is_of_this_run)).then_some(template)
    }

    fn fixed(&self, text: &str) -> Option<Template> {
        self.templated(text).filter(Template::is_literal)
    }
}

/// Replaces each of the values that `text` shows with the template that gives it.
pub fn put_back(text: &str, values: &IndexMap<String, Expr>) -> Template {
    let found = values
        .iter()
        .filter_map(|(value, expr)| Some((find_whole(text, value)?, expr)))
        .max_by_key(|(span, _)| span.len());
    let Some((span, expr)) = found else {
        return Template::literal(text);
    };
    let [before, after] = [&text[..span.start], &text[span.end..]]
        .map(|side| put_back(side, values).parts().to_vec());
    before
        .into_iter()
        .chain([Piece::Value(expr.clone())])
        .chain(after)
        .collect()
}
