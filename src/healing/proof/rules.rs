//! The rules of the proof that can be read off the two routes, with no trial.

use crate::healing::draft::Link;
use crate::healing::rewrite::Rewrite;
use crate::secret::scrub;
use crate::skills::{Action, Skill, Step};
use crate::template::Expr;

pub fn check(skill: &Skill, links: &[Link], rewrites: &[Rewrite]) -> Result<(), String> {
    let added =
        rewrites.iter().flat_map(|rewrite| rewrite.change.added_lines().map(move |line| (rewrite, line)));
    // A word that the file already held gives nothing away, even if it is also a password.
    let masks = |text: &str| scrub(text).matches("[secret]").count();
    if added.into_iter().any(|(rewrite, line)| {
        masks(line) > 0 && masks(&rewrite.change.after) > masks(&rewrite.change.before)
    }) {
        return Err("the new route would hold a secret".into());
    }
    let (old, new): (Vec<&Step>, Vec<&Step>) =
        (skill.steps.iter().map(|planned| &planned.step).collect(), links.iter().map(Link::step).collect());
    uses_all_of(&old, &new)?;
    for (origin, was) in old.iter().enumerate() {
        match links.iter().find(|link| link.origin == Some(origin)).map(Link::step) {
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
        matches!(action, Action::Open(_) | Action::Go(_) | Action::Eval { .. } | Action::Request(_))
    };
    let jumps = |link: &&Link| {
        is_jump(&link.step().action)
            && link.origin.is_none_or(|origin| old[origin].action.verb() != link.step().action.verb())
    };
    links
        .iter()
        .find(jumps)
        .map_or(Ok(()), |link| Err(format!("`{}` would go a way that no visitor goes", link.step())))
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
    let (used, text) = (values(new), new.iter().map(|step| step.describe()).collect::<Vec<_>>().join("\n"));
    let unused = values(old).into_iter().find(|value| !used.contains(value)).map(|value| value.to_string());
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
        .chain(typed.filter(|value| !text.contains(value)))
        .chain(outputs.map(String::from))
        .next();
    lost.map_or(Ok(()), |lost| Err(format!("the new route would no longer use `{lost}`")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::healing::draft::{Amendment, Change, Draft};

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
            (Change::Replace(3, Step { irreversible: false, ..step(3) }), "irreversible mark"),
            (Change::Replace(0, Step { optional: true, ..step(0) }), "become optional"),
            (Change::Replace(0, open), "no visitor goes"),
        ] {
            let links = Draft(vec![Amendment::new(1.0, "", [change])]).links(&skill);
            assert!(check(&skill, &links, &[]).unwrap_err().contains(wanted), "{wanted}");
        }
        assert_eq!(check(&skill, &Draft::default().links(&skill), &[]), Ok(()));
    }
}
