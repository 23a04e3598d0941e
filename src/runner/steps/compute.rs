//! The `compute` step.

use serde_json::Map;

use super::context::StepContext;
use crate::diagnostic::Diagnostic;
use crate::runner::fault::Fault;
use crate::template::{DecimalMark, Expr, Formula, FormulaError};

pub fn compute(
    context: &mut StepContext<'_>,
    formula: &Formula,
    output: &str,
) -> Result<(), Fault> {
    let scope = &*context.scope;

    let mut values = Map::new();
    for name in formula.names() {
        // The scrubber would not know a secret once it is transformed.
        if !scope.outputs.contains_key(name) && scope.holds_secret(&Expr::Name(name.clone()).into())
        {
            let error = Diagnostic::new(format!(
                "`{name}` holds a secret, which `compute` cannot use"
            ));
            return Err(error
                .help("keep the secret in the form that the site needs")
                .into());
        }

        // An output that no step has set, as in a branch that was not taken, is undefined.
        if let Ok(value) = scope.value_of(name) {
            values.insert(name.clone(), value);
        }
    }

    let mark = scope.decimal_mark_of(formula.names());
    let value = formula
        .evaluate(&values, mark)
        .map_err(|error| match error {
            FormulaError::UnfitValues(reason) => Fault::Uncomputable(reason),
            FormulaError::Mistake(reason) => {
                Diagnostic::new(format!("this cannot be computed: {reason}"))
                    .help("use MiniJinja's built-in filters, and `number`")
                    .into()
            }
        })?;

    // A text that is picked out of others is still written as its page wrote it.
    let first_text = if value.is_array() { &value[0] } else { &value };
    let keeps_mark = !first_text.is_number() && mark != DecimalMark::Point;
    context.set_output(output, value)?;
    if keeps_mark {
        context.scope.page_marks.insert(output.to_owned(), mark);
    }
    Ok(())
}
