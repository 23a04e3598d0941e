# The tools that a model may be given. Each `needs` some arguments and `takes` others.
# An argument is text, given by its description, or else a JSON Schema.

# Steps of a route
open:
  does: Goes to an address on the site.
  needs: {url: A path or a URL}
go:
  does: Moves through the tab's history.
  needs: {direction: {type: string, enum: [back, forward, reload]}}
click:
  does: Clicks, once the element is ready.
  needs: &target {target: ""}
  takes: &marks
    dialog: {type: string, enum: [accept], description: "Says yes to a confirm() that this opens"}
    optional: {type: boolean, description: "For a banner, which is not always there"}
    irreversible: &irreversible {type: boolean, description: "It pays, sends or deletes"}
double_click: {does: Double-clicks., needs: *target}
hover: {does: Moves the pointer over an element., needs: *target}
check: {does: "Turns a checkbox, radio or switch on.", needs: *target}
uncheck: {does: Turns a checkbox or switch off., needs: *target}
fill:
  does: Replaces the content of a field, or moves a slider to a value.
  needs: {target: "", with: ""}
  takes: {optional: {type: boolean}}
type:
  does: Types key by key into whatever has focus. For editors that `fill` cannot set.
  needs: {text: ""}
press:
  does: Presses a key.
  needs: {key: "Such as Enter, Escape or Control+a"}
  takes: {dialog: {type: string, enum: [accept]}, irreversible: *irreversible}
select:
  does: Chooses an option of a list by its label. It opens the list itself.
  needs: {target: "", with: ""}
upload:
  does: Sets a file from the skill's folder.
  needs: {target: "", with: The file's name}
drag:
  does: Drags one element onto another.
  needs: {target: "", to: ""}
scroll: {does: "Scrolls a list to its end, so that it loads more. Other steps scroll by themselves.", needs: *target}
wait:
  does: Waits until a target is visible, or gone.
  needs: *target
  takes: {until: {type: string, enum: [gone]}, timeout: Such as 30s}
read:
  does: Reads an element's text or value into an output. This is the only way to report what a page says.
  needs: {target: "", as: The output's name}
  takes:
    pattern: "A regular expression. Its first group is kept, as in (\\d+) items"
    attribute: Reads this attribute instead
    all: {type: boolean, description: "Gives a list: of every match, or for a ref of all that are like it"}
    fields: {type: object, additionalProperties: {type: string}, description: "Gives a record for each match. Names and written targets inside it, as in {\"price\": \"cell under \\\"Price\\\"\"}"}
    next: "With `all`, the control for the list's next page. Every page is read"
    empty: "With `all`, a written target for what shows when the list has no members"
compute:
  does: Works out an output from inputs and outputs. `number` reads the number in a text.
  needs: {expression: "A Jinja expression, as in fares | map(attribute=\"price\") | map(\"number\") | min", as: The output's name}
if:
  does: Begins steps that a later run takes only if this element shows, such as a sign-in. It must show now.
  needs: *target
end_if: {does: Ends the steps of the last `if`.}
mail:
  does: Waits for an email that has arrived during this run, and reads it.
  needs: {address: Whom it is to}
  takes: {subject: A part of it, pattern: A regular expression. Its first group is kept, as: The output's name, timeout: Such as 60s}
tab:
  does: Closes this tab, or switches to another. A new tab is followed without this.
  needs: {which: "`close`, or /a pattern of its address/"}
request:
  does: Sends an HTTP request with the browser's cookies, and reads outputs from its JSON reply.
  needs: {url: ""}
  takes:
    method: ""
    headers: {type: object, additionalProperties: {type: string}}
    body: "Text, such as JSON or a=1&b=2"
    read: {type: object, additionalProperties: {type: string}, description: "Output names and JSON pointers, as in {\"price\": \"/items/name={{ product }}/price\"}. In a list, field=value picks an item, and is surer than its number. Write / as ~1"}
    irreversible: *irreversible
download: {does: Clicks and keeps the file., needs: *target, takes: {as: An output for its path}}
pdf: {does: Keeps a print of the page., needs: {name: ""}, takes: {as: An output for its path}}
use:
  does: Takes the steps of one of the routes that the brief lists.
  needs: {skill: ""}
  takes: {inputs: &inputs {type: object, additionalProperties: {type: string}}}
follow:
  does: Takes steps of the old route as they are written, until one fails.
  needs: {from: {type: integer, minimum: 1, description: A step's number}}
  takes: {to: {type: integer, minimum: 1, description: By default the last}}
fill_form:
  does: Fills every field that matches an input, and says which it could not place. It types no secret, and submits nothing.
  takes: {target: "The form, if the page has several"}

# Looks, which leave no step in the route
snapshot:
  does: Looks again, at the page or at one region of it. Every action already gives a new snapshot.
  takes: {target: "", containing: Shows only the rows and items with this text}
text: {does: Gives the whole text of the page or of one region., takes: *target}
requests: {does: "Lists the JSON calls that pages have made, with their replies."}
screenshot:
  does: Gives a picture of the page, labelled with refs. A last resort. With a name, it keeps a plain picture for the user instead.
  takes: {name: "", as: An output for its path}
eval:
  does: Runs JavaScript to look at the page. A last resort. It cannot write to the site, give an output or be replayed.
  needs: {source: ""}
search: {does: Searches the web., needs: {query: ""}}

# For a one-off job
run_skill:
  does: Runs one of the skills that the brief lists, in a browser of its own, and gives its outputs.
  needs: {skill: ""}
  takes: {inputs: *inputs}
page_tool:
  does: Calls a tool that the page offers. It counts as a write to the site.
  needs: {name: ""}
  takes: {arguments: {type: object}}

# Endings
finish: {does: "Says that the job is done. It takes no values: outputs come from steps."}
answer:
  does: Ends the job, and tells the user what was done or found.
  needs: {text: Only what the pages and tools showed}
  takes: {sources: {type: array, items: {type: string}, description: The addresses of the pages that it rests on}}
give_up: {does: Ends a job that cannot be done., needs: {reason: ""}}

# The teacher's
revise:
  does: Replaces the strategy. A part that is left out stays as it is. Each is a Markdown list.
  needs:
    turn: {type: integer, minimum: 0, description: "The first turn that went wrong or was wasted, or 0 if there was no attempt"}
    hypothesis: One cause, and the one change that tests it
  takes:
    fast_path: The shortest known way
    steps: What to do, in order
    site_facts: What is true of the site
    do_not: What was tried, what happened, and the date
    skill_md: The whole body of SKILL.md, only when the brief asks for it
stop: {does: Ends the loop when no change to the strategy could help., needs: {reason: ""}}

# The chooser's
choose:
  does: Names the candidate that takes the old element's place.
  needs:
    number: {type: integer, minimum: 0, description: "The candidate's number, or 0 for none"}

# The reviewer's
verdict:
  does: Gives your decision on what is inside the fence.
  needs:
    decision: {type: string, enum: [approve, reject]}
    reason: One sentence
