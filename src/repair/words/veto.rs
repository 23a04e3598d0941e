//! The reasons that words can give to refuse a repair.

/// A reason to believe that new words do not mean what the old step's words meant.
///
/// Its message completes a sentence whose subject is a control, a request or a question.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Veto {
    #[error("says \"{new}\" where the old step said \"{old}\"")]
    Opposite { old: String, new: String },

    #[error("adds or drops a negation, such as \"not\" or \"without\"")]
    Negation,

    /// `old` is empty when the number is an addition, and replaces none.
    #[error("{}", describe_numbers(old, new))]
    OtherNumber { old: String, new: String },

    #[error("has the unit \"{new}\" where the old step had \"{old}\"")]
    OtherUnit { old: String, new: String },

    #[error("has the day and the month in another order")]
    OtherDateOrder,

    #[error("goes in the opposite direction")]
    OtherDirection,

    #[error("says \"{word}\", so the action is done already and pressing it may undo that")]
    AlreadyDone { word: String },

    #[error("says \"{word}\", which covers more than the old step did")]
    WiderScope { word: String },

    #[error("means \"{0}\", which the old step did not")]
    Danger(&'static str),
}

impl Veto {
    /// Returns whether the words are about another thing, even as the label of a value.
    pub fn changes_subject(&self) -> bool {
        !matches!(
            self,
            Self::WiderScope { .. } | Self::AlreadyDone { .. } | Self::Danger(_)
        )
    }
}

fn describe_numbers(old: &str, new: &str) -> String {
    if old.is_empty() {
        format!("says {new}, which the old step did not")
    } else {
        format!("says {new} where the old step said {old}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_completes_a_sentence() {
        let number = |old: &str| Veto::OtherNumber {
            old: old.into(),
            new: "5".into(),
        };
        for (veto, message) in [
            (number("3"), "says 5 where the old step said 3"),
            (number(""), "says 5, which the old step did not"),
            (
                Veto::Danger("pay"),
                "means \"pay\", which the old step did not",
            ),
        ] {
            assert_eq!(veto.to_string(), message);
        }
    }
}
