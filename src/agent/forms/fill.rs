//! The `fill_form` tool.

use super::matching::{Offer, place};
use crate::agent::attempt::Setback;
use crate::agent::doer::Doer;
use crate::browser::{Element, Handle};
use crate::diagnostic::quoted;
use crate::locator::generator::Use;
use crate::locator::similarity::same;
use crate::model::Call;
use crate::skills::{Action, Gesture};
use crate::template::{Expr, Template};

const FIELD_ROLES: [&str; 7] = [
    "textbox",
    "searchbox",
    "combobox",
    "spinbutton",
    "checkbox",
    "radio",
    "switch",
];

impl Doer<'_, '_> {
    pub(in crate::agent) async fn fill_form(&mut self, call: &Call) -> Result<String, Setback> {
        let region = match call.text("target") {
            Some(target) => Some(self.handle(target).await?),
            None => None,
        };
        let (mut handles, mut fields) = (Vec::new(), Vec::new());
        for (line, handle) in self.execution.need_page()?.lines(region.as_ref()).await? {
            if FIELD_ROLES.contains(&line.role.as_str())
                && !line.states.iter().any(|state| state == "disabled")
            {
                fields.push(handle.describe().await?);
                handles.push((handle, !line.value.is_empty()));
            }
        }
        let offers = self.offers();
        let placed = place(&fields, &offers);
        let (mut told, mut empty) = (Vec::new(), Vec::new());
        for (((handle, has_value), field), offer) in handles.iter().zip(&fields).zip(&placed) {
            let is_answered = |(other, offer): (&Element, &Option<_>)| {
                offer.is_some() && other.attribute("name") == field.attribute("name")
            };
            match offer.filter(|_| field.attribute("type") != "password") {
                Some(offer) => match self.enter(handle, field, offer).await {
                    Ok(step) => told.push(step),
                    Err(Setback::Error { detail, .. }) => {
                        told.push(format!("{} failed: {detail}", field.brief()))
                    }
                    Err(ended) => return Err(ended),
                },
                None if *has_value
                    || (field.role == "radio" && fields.iter().zip(&placed).any(is_answered)) => {}
                None => empty.push(field.brief()),
            }
        }
        let is_left_over = |offer: &&Offer| {
            !offer.template.is_literal() && placed.iter().flatten().all(|it| it.name != offer.name)
        };
        let left_over: Vec<&str> = offers
            .iter()
            .filter(is_left_over)
            .map(|offer| offer.name.as_str())
            .collect();
        told.extend(
            (!empty.is_empty()).then(|| format!("Fields with no value: {}", empty.join(", "))),
        );
        told.extend(
            (!left_over.is_empty())
                .then(|| format!("Inputs with no field: {}", left_over.join(", "))),
        );
        Ok(if fields.is_empty() {
            "There are no fields.".into()
        } else {
            told.join("\n")
        })
    }

    fn offers(&self) -> Vec<Offer> {
        let (scope, profile) = (&self.execution.scope, &self.agent_context.profile);
        let inputs = scope.inputs.iter().map(|(name, text)| Offer {
            name: name.clone(),
            text: text.clone(),
            template: Expr::Name(name.clone()).into(),
            is_answer: false,
        });
        let stock = [(&profile.values, false), (&profile.answers, true)]
            .into_iter()
            .flat_map(|(texts, is_answer)| {
                texts.iter().map(move |(name, text)| Offer {
                    name: name.clone(),
                    text: text.clone(),
                    template: Template::literal(text),
                    is_answer,
                })
            });
        // With no site, the page is a stranger's, and gets nothing of the user's.
        let stock = stock.filter(|_| self.execution.site.base().is_some());
        inputs
            .filter(|offer| !scope.holds_secret(&offer.template))
            .chain(stock)
            .collect()
    }

    async fn enter(
        &mut self,
        handle: &Handle,
        field: &Element,
        offer: &Offer,
    ) -> Result<String, Setback> {
        let (target, value) = (self.name(handle, Use::Act).await?, offer.template.clone());
        let is_yes = ["yes", "true", "on"]
            .iter()
            .any(|yes| same(yes, &offer.text));
        let action = match field.role.as_str() {
            "radio" => Action::Point(Gesture::Check, target),
            "checkbox" | "switch" => Action::Point(
                if is_yes {
                    Gesture::Check
                } else {
                    Gesture::Uncheck
                },
                target,
            ),
            _ if field.editable => Action::Fill(target, value),
            _ => Action::Select(target, value),
        };
        let is_typed = matches!(action, Action::Fill(..));
        let step = self.take_own(action.into()).await?;
        // A mask may add its own punctuation. The other steps check their own result.
        let shown: String = Handle::read(std::slice::from_ref(handle), None)
            .await?
            .into_iter()
            .flatten()
            .collect();
        Ok(if is_typed && !same(&shown, &offer.text) {
            format!("{step}, but it now shows {}", quoted(&shown))
        } else {
            step
        })
    }
}
