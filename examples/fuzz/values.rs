//! The parsers of single values, and of the files other than routes.

use serde_json::json;
use skillkeeper::internals::{
    Contract, DecimalMark, Formula, FrontMatter, Schedule, Source, Target, Template, number_in,
};

use crate::assert_prints;

pub fn a_target_prints_as_it_parses(text: &str) {
    match text.parse::<Target>() {
        Ok(target) => {
            let reparsed: Target = target.to_string().parse().unwrap();
            assert_eq!(reparsed, target);
        }
        Err(error) => assert_prints(error),
    }
}

pub fn a_value_or_file_is_read_or_explained(text: &str) {
    a_template_prints_as_it_parses(text);
    a_formula_gives_a_value_or_a_reason(text);
    a_number_is_finite(text);

    let source = Source::new("file.yaml", text);
    if let Err(error) = Contract::parse(&source) {
        assert_prints(error);
    }
    if let Err(error) = Schedule::parse(&source) {
        assert_prints(error);
    }
    FrontMatter::parse(text).text("description");
}

fn a_template_prints_as_it_parses(text: &str) {
    match text.parse::<Template>() {
        Ok(template) => {
            let reparsed: Template = template.to_string().parse().unwrap();
            assert_eq!(reparsed, template);
        }
        Err(error) => assert_prints(error),
    }

    let literal = Template::literal(text);
    assert_eq!(literal.to_string().parse::<Template>().unwrap(), literal);
}

fn a_formula_gives_a_value_or_a_reason(text: &str) {
    let formula = match text.parse::<Formula>() {
        Ok(formula) => formula,
        Err(error) => return assert_prints(error),
    };

    let values = json!({"a": "1.299,50 €", "prices": ["$3", "4.50"], "rows": [{"price": "7"}]});
    let values = values.as_object().unwrap();
    if let Err(error) = formula.evaluate(values, DecimalMark::default()) {
        assert_prints(error);
    }
}

fn a_number_is_finite(text: &str) {
    for language in ["", "en", "de"] {
        match number_in(text, DecimalMark::of_language(language)) {
            Ok(number) => assert!(number.is_finite(), "{number}"),
            Err(error) => assert_prints(error),
        }
    }
}
