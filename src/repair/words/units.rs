//! Finds the units of measure and the currencies in a name.

use super::lexicon::class;
use super::text::words;
use super::veto::Veto;

/// Finds another unit, or another order of day and month.
pub fn other_format(old: &str, new: &str) -> Option<Veto> {
    match (has_day_first(old), has_day_first(new)) {
        (Some(old_order), Some(new_order)) => {
            (old_order != new_order).then_some(Veto::OtherDateOrder)
        }
        _ => other_unit(old, new),
    }
}

/// Returns whether a hint such as `DD/MM/YYYY` has the day before the month, if there is one.
fn has_day_first(text: &str) -> Option<bool> {
    let words = words(text);
    let position_of = |part: &str| words.iter().position(|word| word == part);
    Some(position_of("dd")? < position_of("mm")?)
}

/// Finds a unit that another has replaced. One that was only added or dropped changes nothing.
fn other_unit(old: &str, new: &str) -> Option<Veto> {
    let old_units = units_in(old);
    let new_units = units_in(new);

    let lost = old_units.iter().find(|unit| !new_units.contains(unit))?;
    let gained = new_units.iter().find(|unit| !old_units.contains(unit))?;
    Some(Veto::OtherUnit {
        old: (*lost).to_owned(),
        new: (*gained).to_owned(),
    })
}

/// Returns each unit of a text, in the first of its spellings.
fn units_in(text: &str) -> Vec<&'static str> {
    let words = words(text);
    let occurs = |spelling: &str| {
        let is_sign = !spelling.contains(char::is_alphabetic);
        (is_sign && text.contains(spelling)) || words.iter().any(|word| word == spelling)
    };

    class("units")
        .filter(|spellings| spellings.split(' ').any(occurs))
        .filter_map(|spellings| spellings.split(' ').next())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_unit_in_place_of_another_is_vetoed() {
        for (old, new, is_vetoed) in [
            ("Weight (kg)", "Weight (lb)", true),
            ("Amount ($)", "Amount in cents", true),
            ("Bill monthly", "Bill annually", true),
            ("Weight (kg)", "Weight in kilograms", false),
            ("Price (€)", "Price, EUR", false),
            ("Weight", "Weight (kg)", false),
        ] {
            assert_eq!(other_unit(old, new).is_some(), is_vetoed, "{new}");
        }
    }
}
