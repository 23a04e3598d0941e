//! The rules of the proof that can be read off the two routes, with no trial.

use crate::locator::similarity::mentions;
use crate::repair::draft::Link;
use crate::repair::rewrite::Rewrite;
use crate::secret::scrub;
use crate::skills::{Action, Expectation, Planned, Skill, Step};
use crate::template::{Expr, Template, escape};

pub fn check(skill: &Skill, links: &[Link], rewrites: &[Rewrite]) -> Result<(), String> {
    let added = rewrites.iter().flat_map(|rewrite| {
        rewrite
            .change
            .added_lines()
            .map(move |line| (rewrite, line))
    });
    // A word that the file already held gives nothing away, even if it is also a password.
    let masks = |text: &str| scrub(text).matches("[secret]").count();
    if added.into_iter().any(|(rewrite, line)| {
        masks(line) > 0 && masks(&rewrite.change.after) > masks(rewrite.change.old_text())
    }) {
        return Err("the new route would hold a secret".into());
    }
    let (old, new): (Vec<&Step>, Vec<&Step>) = (
        skill.steps.iter().map(|planned| &planned.step).collect(),
        links.iter().map(Link::step).collect(),
    );
    uses_all_of(&old, &new)?;
    bakes_nothing_in(skill, &old, &new)?;
    let was_irreversible = |link: &Link| link.origin.is_some_and(|origin| old[origin].irreversible);
    if let Some(link) = links
        .iter()
        .find(|link| link.step().irreversible && !was_irreversible(link))
    {
        return Err(format!(
            "`{}` would be a new irreversible step",
            link.step()
        ));
    }
    for (origin, was) in old.iter().enumerate() {
        match links
            .iter()
            .find(|link| link.origin == Some(origin))
            .map(Link::step)
        {
            now if was.irreversible && now.is_none_or(|now| !now.irreversible) => {
                return Err(format!("`{was}` would lose its irreversible mark"));
            }
            Some(now) if now.optional && !was.optional => {
                return Err(format!("`{was}` would become optional"));
            }
            _ => {}
        }
    }
    let is_jump = |action: &Action| {
        matches!(
            action,
            Action::Open(_) | Action::Go(_) | Action::Eval { .. } | Action::Request(_)
        )
    };
    let is_dropped = |at: usize| {
        at < old.len() && old[at].action.acts() && links.iter().all(|link| link.origin != Some(at))
    };
    // A new address in place of an old one is a jump too, if the step that led on from there is left out.
    let jumps = |link: &&Link| {
        is_jump(&link.step().action)
            && link.origin.is_none_or(|origin| {
                old[origin].action.verb() != link.step().action.verb()
                    || (link.changed && is_dropped(origin + 1))
            })
    };
    links.iter().find(jumps).map_or(Ok(()), |link| {
        Err(format!(
            "`{}` would go a way that no visitor goes",
            link.step()
        ))
    })
}

/// For a first route or a better one. It gives what a reviewer should know.
pub fn check_improvement(old: &Skill, new: &Skill) -> Result<Vec<String>, String> {
    let [before, after] =
        [old, new].map(|skill| Vec::from_iter(skill.steps.iter().map(|planned| &planned.step)));
    uses_all_of(&before, &after)?;
    let own = new
        .steps
        .iter()
        .filter(|planned| planned.owner.id == new.id());
    bakes_nothing_in(
        old,
        &before,
        &Vec::from_iter(own.map(|planned| &planned.step)),
    )?;
    let marks = |steps: &[&Step]| steps.iter().filter(|step| step.irreversible).count();
    if marks(&after) != marks(&before) && !before.is_empty() {
        return Err("the new route would not have the old one's irreversible steps".into());
    }
    let is_new_script = |planned: &Planned| {
        matches!(planned.step.action, Action::Eval { .. })
            && planned.owner.id == new.id()
            && !before.contains(&&planned.step)
    };
    if new.steps.iter().any(is_new_script) {
        return Err("the new route would run a script, or a tool of the page's".into());
    }
    let contract = new.contract();
    let given = new
        .files
        .route
        .iter()
        .flat_map(|route| &route.steps)
        .flat_map(|written| written.step.action.templates());
    let of_contract = contract
        .site
        .iter()
        .chain(contract.inputs.values())
        .chain(contract.headers.values())
        .map(|it| it.value.clone());
    let used: Vec<Template> = given.chain(of_contract).collect();
    let names = |template: &Template, name: &str| {
        template
            .values()
            .any(|expr| matches!(expr, Expr::Name(used) if used == name))
    };
    let mut caveats = Vec::new();
    for name in contract
        .inputs
        .keys()
        .filter(|name| before.is_empty() && !used.iter().any(|template| names(template, name)))
    {
        if !contract
            .expectations()
            .flat_map(Expectation::templates)
            .any(|template| names(template, name))
        {
            return Err(format!("the route would not use the input `{name}`"));
        }
        caveats.push(format!(
            "The route does not use the input `{name}`. Only the contract does."
        ));
    }
    for step in after.iter().filter(|step| !before.contains(step)) {
        let Action::Request(request) = &step.action else {
            continue;
        };
        let by_place = request.read.values().filter(|pointer| {
            pointer
                .outline("x")
                .split('/')
                .any(|part| part.parse::<usize>().is_ok())
        });
        caveats.extend(by_place.map(|pointer| {
            format!(
                "`{pointer}` takes an item by its place, and would give another if the list's order changed."
            )
        }));
    }
    if !contract.inputs.is_empty() && contract.every_case().len() == 1 {
        caveats.push("It was proven with one set of inputs. A `cases` entry in check.yaml would prove it with another.".into());
    }
    Ok(caveats)
}

/// No step spells out an input's value, unless the old route did.
fn bakes_nothing_in(skill: &Skill, old: &[&Step], new: &[&Step]) -> Result<(), String> {
    let spells = |step: &Step, value: &str| {
        step.action
            .templates()
            .iter()
            .any(|template| mentions(&template.outline(" "), value))
    };
    for (name, value) in skill
        .contract()
        .inputs
        .iter()
        .filter(|(_, value)| value.is_literal())
    {
        let value = value.outline("");
        let is_telling = value.len() > 2 && !old.iter().any(|step| spells(step, &value));
        if let Some(step) = new.iter().find(|step| is_telling && spells(step, &value)) {
            return Err(format!(
                "`{step}` holds the value of the input `{name}`, and not its template"
            ));
        }
    }
    Ok(())
}

/// Every input, secret, typed value and output of the old route is still there.
fn uses_all_of(old: &[&Step], new: &[&Step]) -> Result<(), String> {
    let values = |steps: &[&Step]| -> Vec<Expr> {
        steps
            .iter()
            .flat_map(|step| step.action.templates())
            .flat_map(|template| template.values().cloned().collect::<Vec<_>>())
            .collect()
    };
    let (used, text) = (
        values(new),
        new.iter()
            .map(|step| step.describe())
            .collect::<Vec<_>>()
            .join("\n"),
    );
    // A value that was typed may now be sent in an address.
    let is_in = |text: &str, value: &str| {
        let form = escape::form("", value);
        [value, &form, &form.replace("%20", "+")]
            .iter()
            .any(|written| text.contains(*written))
    };
    let unused = values(old)
        .into_iter()
        .find(|value| !used.contains(value))
        .map(|value| value.to_string());
    let typed = old
        .iter()
        .filter_map(|step| step.action.value())
        .filter(|value| value.is_literal())
        .map(ToString::to_string);
    let outputs = old
        .iter()
        .flat_map(|step| step.action.outputs())
        .filter(|name| !new.iter().any(|step| step.action.outputs().contains(name)));
    let lost = unused
        .into_iter()
        .chain(typed.filter(|value| !is_in(&text, value)))
        .chain(outputs.map(String::from))
        .next();
    lost.map_or(Ok(()), |lost| {
        Err(format!("the new route would no longer use `{lost}`"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::draft::{Amendment, Change, Draft};

    #[test]
    fn a_candidate_may_lose_nothing_and_take_no_short_cut() {
        let route = "steps:\n- click: link \"{{ item }}\"\n- type: gift\n- read: heading\n  as: title\n- click: button\n  irreversible: true";
        let skill = Skill::from_texts(&[("a", "inputs: {item: Kettle}", route)]).unwrap();
        let step = |at: usize| skill.steps[at].step.clone();
        let open = Step::from(Action::Open("/{{ item }}".parse().unwrap()));
        for (change, wanted) in [
            (
                Change::Replace(0, step(0).aimed_at("link \"Kettle\"".parse().unwrap())),
                "no longer use `item`",
            ),
            (Change::Drop(1), "no longer use `gift`"),
            (Change::Drop(2), "no longer use `title`"),
            (
                Change::Replace(
                    3,
                    Step {
                        irreversible: false,
                        ..step(3)
                    },
                ),
                "irreversible mark",
            ),
            (
                Change::Replace(
                    0,
                    Step {
                        optional: true,
                        ..step(0)
                    },
                ),
                "become optional",
            ),
            (Change::Replace(0, open), "no visitor goes"),
        ] {
            let links = Draft(vec![Amendment::new(1.0, "", [change])]).links(&skill);
            assert!(
                check(&skill, &links, &[]).unwrap_err().contains(wanted),
                "{wanted}"
            );
        }
        assert_eq!(check(&skill, &Draft::default().links(&skill), &[]), Ok(()));
    }
}
