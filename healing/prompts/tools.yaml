# The tools that a model may be given. Each `needs` some arguments and `takes` others.
# An argument is text, given by its description, or else a JSON Schema.

# Steps of a route
open: {does: Goes to a path on the site., needs: {url: ""}}
go: {does: Moves through the history., needs: {direction: {type: string, enum: [back, forward, reload]}}}
click:
  does: Clicks. `dialog` says yes to a confirm(). `optional` is for a banner.
  needs: &target {target: ""}
  takes:
    dialog: &accept {type: string, enum: [accept]}
    optional: &flag {type: boolean}
    irreversible: *flag
double_click: {does: Double-clicks., needs: *target}
hover: {does: Hovers., needs: *target}
check: {does: "Turns a checkbox, radio or switch on.", needs: *target}
uncheck: {does: Turns it off., needs: *target}
fill:
  does: Sets a field, or moves a slider to a value.
  needs: {target: "", with: ""}
  takes: {optional: *flag}
type: {does: Types keys into what has focus., needs: {text: ""}}
press:
  does: Presses a key, such as Enter or Control+a.
  needs: {key: ""}
  takes: {dialog: *accept, irreversible: *flag}
select: {does: Opens a list and chooses an option by its label., needs: {target: "", with: ""}}
upload: {does: Sets a file from the skill's folder., needs: {target: "", with: ""}}
drag: {does: Drags one element onto another., needs: {target: "", to: ""}}
scroll: {does: "Scrolls a list to its end, to load more.", needs: *target}
wait:
  does: Waits until a target shows, or is gone.
  needs: *target
  takes: {until: {type: string, enum: [gone]}, timeout: Such as 30s}
read:
  does: Reads text or a value into the output `as`, in place of any earlier read.
  needs: {target: "", as: ""}
  takes:
    pattern: A regex. Its first group is kept
    attribute: ""
    all: {type: boolean, description: "A list of every match, or of all like the ref"}
    fields: {type: object, additionalProperties: {type: string}, description: "A record for each match: names, and written targets inside it"}
    next: The list's next-page control
    empty: What shows if the list is empty
compute:
  does: Works out the output `as` with Jinja. `number` reads the number in a text.
  needs:
    expression: As in (rows | selectattr("kind", "eq", kind) | map("number", "price") | sort(attribute="price") | first).name
    as: ""
if: {does: "Begins steps that a later run takes only if this shows, such as a sign-in. It must show now.", needs: *target}
end_if: {does: Ends the last `if`.}
mail:
  does: Waits for an email that has arrived during this run, and reads it.
  needs: {address: Whom it is to}
  takes: {subject: A part of it, pattern: A regular expression. Its first group is kept, as: The output's name, timeout: Such as 60s}
tab: {does: "Closes or switches tabs. A new tab is followed without this.", needs: {which: "`close`, or /a pattern of its URL/"}}
request:
  does: Sends an HTTP request with the browser's cookies.
  needs: {url: ""}
  takes:
    method: ""
    headers: {type: object, additionalProperties: {type: string}}
    body: ""
    read: {type: object, additionalProperties: {type: string}, description: "Outputs and JSON pointers, as in {\"price\": \"/items/name={{ product }}/price\"}"}
    irreversible: *flag
download: {does: Clicks and keeps the file., needs: *target, takes: {as: ""}}
pdf: {does: Keeps a print of the page., needs: {name: ""}, takes: {as: ""}}
use:
  does: Takes the steps of one of the routes that the brief lists.
  needs: {skill: ""}
  takes: {inputs: &inputs {type: object, additionalProperties: {type: string}}}
follow:
  does: Takes steps of the old route, by default to the last, until one fails.
  needs: {from: &step_number {type: integer, minimum: 1}}
  takes: {to: *step_number}
fill_form: {does: Fills each field that matches an input. It types no secret and submits nothing., takes: *target}

# Looks, which leave no step in the route
snapshot:
  does: Looks again, at a region or at the rows `containing` a text. Every action already gives a snapshot.
  takes: {target: "", containing: ""}
text: {does: Gives the whole text of the page or a region., takes: *target}
requests: {does: Lists the page's JSON calls and their replies.}
screenshot:
  does: Shows the page, as a last resort. With `name`, it keeps a picture for the user.
  takes: {name: "", as: ""}
eval:
  does: Runs JavaScript to look at the page. It gives no output. `keep` makes it a step, only for a control that no other tool moves. It has `inputs`.
  needs: {source: ""}
  takes: {keep: *flag}
read_file: {does: Gives one of the skill's files., needs: {path: ""}}
report_stale: {does: Reports a control that SKILL.md names and the site lacks., needs: {name: As SKILL.md spells it}}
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
finish: {does: Says that the job is done.}
answer:
  does: Ends the job, and tells the user what was done or found.
  needs: {text: Only what the pages and tools showed}
  takes: {sources: {type: array, items: {type: string}, description: The addresses of the pages that it rests on}}
give_up: {does: Ends a job that cannot be done., needs: {reason: ""}}

# The teacher's
revise:
  does: Replaces parts of the strategy, each a Markdown list. If the brief shows SKILL.md, it makes `edits` instead.
  needs:
    turn: {type: integer, minimum: 0, description: "The first turn that went wrong or was wasted, or 0 if the turns have no numbers"}
    hypothesis: One cause, and the one change that tests it
  takes:
    fast_path: The shortest known way
    steps: What to do, in order
    site_facts: What is true of the site
    do_not: What was tried, what happened, and the date
    edits:
      type: array
      description: In each, `old` must occur once in `file`
      items:
        type: object
        properties: {file: {type: string}, old: {type: string}, new: {type: string}}
        required: [file, old, new]
    skill_md: The whole body of SKILL.md, if there is none or most of it is wrong
stop:
  does: Ends the loop when no change could help.
  needs: {reason: ""}
  takes: {gotchas: "When there was no route before, the site's traps that another agent should know of, a line each"}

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
