# Skills with no route, whose SKILL.md the doer follows.

a dead address that the guide names is a warning:
  pages: &stock
    /: <a href=/stock>Stock</a>
    /stock: <dl><dt>In stock<dd>417</dl>
  check: &count "goal: Count the stock\nstep_timeout: 1s\nexpect: [{output: units, equals: 417}]"
  files: &stale {skills/job/SKILL.md: "Open /levels and read the number.\n"}
  model:
    doer:
      - &dead [open: {url: /levels}]
      - &found [open: {url: /stock}, read: {target: definition, as: units}, finish: {}]
  gives: {warnings: [stale_guide]}
  says: ['it names "/levels", which is gone']
  heard: ["status: 404"]

a dead address that the doer has guessed is none:
  pages: *stock
  check: *count
  files: {skills/job/SKILL.md: "Open /stock and read the number.\n"}
  model: {doer: [*dead, *found]}
  gives: {warnings: []}

an address is not dead because one case asks for an unknown record:
  pages: {/: Shop, /items/1: "<dl><dt>In stock<dd>417</dl>"}
  check: "inputs: {item: 1}\nexpect: [{url: '/items/{{ item }}'}]\ncases: [{inputs: {item: 2}}]"
  files: {skills/job/SKILL.md: "Open /items/NUMBER.\n"}
  model:
    doer:
      - [open: {url: "/items/{{ item }}"}, finish: {}]
      - [open: {url: "/items/{{ item }}"}]
      - [finish: {}]
  gives: {warnings: []}

a control that the doer reports counts only if the guide names it and no page shows it:
  pages: *stock
  check: *count
  files: {skills/job/SKILL.md: "Press \"Inventory\", or else \"Stock\".\n"}
  model:
    doer:
      - [report_stale: {name: Basket}]
      - [report_stale: {name: Stock}, report_stale: {name: Inventory}]
      - *found
  gives: {warnings: [stale_guide], message: 'SKILL.md is out of date: it names "Inventory", which is gone'}

a pass that takes far more turns than usual is a warning:
  pages: *stock
  check: *count
  files: {skills/job/SKILL.md: "Read the stock.\n"}
  before: [check job, check job, check job]
  model:
    doer: [*found, *found, *found, [text: {}], [snapshot: {}], [requests: {}], *found]
  gives: {warnings: [stale_guide]}
  says: ["it took 4 turns, and usually takes 1"]

the doer reads the guide's files, and sees no strategy that an agent would not load:
  pages: *stock
  check: *count
  files:
    skills/job/SKILL.md: "See references/places.md.\n"
    skills/job/references/places.md: "The numbers are on the zebra page.\n"
    skills/job/strategy.md: "Go by the quagga.\n"
  model:
    doer:
      - [read_file: {path: check.yaml}]
      - [read_file: {path: references/places.md}]
      - *found
  heard: [zebra page, not one of the files]
  unheard: [quagga, "equals"]

a stale guide that passes is repaired in its reference:
  pages: *stock
  check: *count
  files:
    skills/job/SKILL.md: "See references/places.md.\n"
    skills/job/references/places.md: "# Places\r\nThe stock is at /levels.\r\n"
  command: heal job --apply
  model:
    doer: [*dead, *found, *dead, *found, *found, *found]
    teacher:
      - [revise: {turn: 1, hypothesis: It has moved, edits: [{file: references/places.md, old: /levels, new: /stock}]}]
  gives: {result: repaired, /proof/reasons: [It has moved], /proof/gains/0: {what: turns, before: "2", after: "1"}}
  files_become:
    skills/job/references/places.md: "# Places\r\nThe stock is at /stock.\r\n"

neither a strategy nor the answer repairs a guide:
  pages: *stock
  check: *count
  files: *stale
  command: heal job --apply
  model:
    teacher:
      - [revise: {turn: 1, hypothesis: It has moved, fast_path: "- Open /stock"}]
      - [revise: {turn: 1, hypothesis: It is known, skill_md: "Say that there are 417."}]
  gives: {result: not_repaired}
  heard: [An agent loads no strategy, Write no answers]
