//! The kinds that a part of a target can start with: ARIA roles and a few keywords.

/// The kinds that are not roles.
pub(super) const KEYWORDS: [&str; 8] = [
    "text",
    "label",
    "placeholder",
    "title",
    "testid",
    "name",
    "css",
    "xpath",
];

/// The concrete roles of WAI-ARIA 1.3, separated by spaces.
const ROLES: &str = "\
    alert alertdialog application article banner blockquote button caption cell checkbox code \
    columnheader combobox comment complementary contentinfo definition deletion dialog document \
    emphasis feed figure form generic grid gridcell group heading image img insertion link list \
    listbox listitem log main mark marquee math menu menubar menuitem menuitemcheckbox \
    menuitemradio meter navigation note option paragraph progressbar radio radiogroup region row \
    rowgroup rowheader scrollbar search searchbox sectionfooter sectionheader separator slider \
    spinbutton status strong subscript suggestion superscript switch tab table tablist tabpanel \
    term textbox time timer toolbar tooltip tree treegrid treeitem";

pub(super) fn roles() -> impl Iterator<Item = &'static str> {
    ROLES.split_whitespace()
}

/// Returns the roles, and then the keywords.
pub(super) fn all() -> impl Iterator<Item = &'static str> {
    roles().chain(KEYWORDS)
}
