//! The inputs that a `use` step passes to the route that it runs.

use std::sync::Arc;

use indexmap::IndexMap;

use super::text::Template;

/// The inputs of one used route. Nested `use` steps form a chain, from the innermost outwards.
#[derive(Debug, PartialEq, Eq)]
pub struct Bindings {
    /// The value of each input, written in the caller's names.
    pub inputs: IndexMap<String, Template>,

    /// The inputs that the step left out, which have the used skill's example values.
    pub examples: Vec<String>,

    /// The caller's own bindings, if the caller is a used route too.
    pub outer: Option<Arc<Bindings>>,
}

impl Bindings {
    /// Returns the first input through which `template` gets a used skill's example value.
    pub fn example_in(&self, template: &Template) -> Option<String> {
        template.names().find_map(|name| self.example_behind(name))
    }

    /// Follows `name` outwards through the callers, until it reaches an example value.
    fn example_behind(&self, name: &str) -> Option<String> {
        if self.examples.iter().any(|example| example == name) {
            return Some(name.to_owned());
        }

        let outer = self.outer.as_ref()?;
        match self.inputs.get(name) {
            Some(given) => outer.example_in(given),
            None => outer.example_behind(name),
        }
    }
}
