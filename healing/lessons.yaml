# The lessons that are in every prompt from the start. They are never pruned.
- {tool: click, kind: covered, advice: "If an overlay covers an element and has no button to close it, press Escape."}
- {tool: click, kind: missing, advice: "If a search box has no button, press Enter."}
- {tool: fill, kind: not_editable, advice: "If `fill` fails, click the field and `type`."}
