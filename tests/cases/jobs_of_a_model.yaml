a break that search cannot repair goes to the model, and the diff is the smallest:
  pages:
    /: <form method=post action=/done><button>Hold</button></form>
    /done: <h1>Reserved</h1>
  later: &riddle
    /: |
      <a href=/help>Help</a><p>Type the name of our town, Leeds, to go on.</p>
      <input aria-label=Town oninput="rest.hidden = this.value != 'Leeds'">
      <form id=rest hidden method=post action=/done><button>Hold</button></form>
    /help: <h1>Help</h1>
  route: &hold |
    # Holds any room
    - open: /
    - click: button "Hold"
  check: &reserved "goal: Hold a room\nstep_timeout: 1s\nexpect: [{see: Reserved}]"
  model:
    doer:
      - [follow: {from: 1}]
      - [click: {target: '@link "Help"'}, go: {direction: back}]
      - [fill: {target: '@textbox "Town"', with: Leeds}, follow: {from: 2}, finish: {}]
  gives: {by: model}
  becomes: |
    # Holds any room
    - open: /
    - fill: textbox "Town"
      with: Leeds
    - click: button "Hold"

with --no-model none is called:
  pages: {/: <form method=post action=/done><button>Hold</button></form>, /done: <h1>Reserved</h1>}
  later: *riddle
  route: *hold
  check: *reserved
  command: heal job --no-model
  model: {}
  unheard: [.]

a model cannot jump by address past a control that is broken:
  pages: {/: <a href=/done>Hold</a>, /done: <h1>Reserved</h1>}
  later: {/: '<a href="#">Hold</a>'}
  route: "- open: /\n- click: link \"Hold\"\n"
  check: *reserved
  model: {doer: [[follow: {from: 1, to: 1}, open: {url: /done}, finish: {}]]}
  says: [no visitor goes]

a model cannot read a neighbour in place of a value that is gone:
  pages: {/: <dl><dt>Price<dd id=price>$5<dt>Shipping<dd id=post>$2</dl>}
  later: {/: <dl><dt>Shipping<dd id=post>$2</dl>}
  route: "- open: /\n- read: css \"#price\"\n  as: price\n"
  check: "step_timeout: 1s\nexpect: [{output: price, matches: '^\\$'}]"
  model: {doer: [[follow: {from: 1, to: 1}], [read: {target: "@$2", as: price}, finish: {}]]}
  says: ['`read: definition near "Shipping"` was ruled out']

a model cannot read the active tab by anything but its state:
  pages: {/: <ul class=tabs><li><a href=/edit>Edit</a><li class=active><a>Details</a></ul>}
  later: {/: <ul class=tabs><li><a href=/edit>Edit</a><li><a class=last>Details</a></ul>}
  route: "- open: /\n- read: css \".tabs li.active\"\n  as: tab\n"
  check: "step_timeout: 1s\nexpect: [{output: tab, equals: Details}]"
  model: {doer: [[follow: {from: 1, to: 1}], [read: {target: 'css "a.last"', as: tab}, finish: {}]]}
  says: [would not pick its element by its state]

a wait for an icon's tooltip becomes one for the same state in the markup:
  pages: {/: '<div title="Sync done" style="width:9px;height:9px"></div><h1>Reserved</h1>'}
  # Beside an alert, search does not simply leave the wait out.
  later: {/: '<div class=lamp data-state=done style="width:9px;height:9px"></div><h1>Reserved</h1><p role=alert>New look'}
  route: "- open: /\n- wait: title \"Sync done\"\n- read: heading\n  as: state\n"
  check: "step_timeout: 1s\nexpect: [{output: state, equals: Reserved}]"
  model:
    doer:
      - [follow: {from: 1, to: 1}, wait: {target: 'css "[data-state=done]"'}, follow: {from: 3}, finish: {}]
  becomes: "- open: /\n- wait: css \"[data-state=done]\"\n- read: heading\n  as: state\n"

a write that the baseline lacks needs the reviewer, and the proposal names it:
  pages: {/: <form method=post action=/done><button>Hold</button></form>, /done: <h1>Reserved</h1>}
  later:
    /: <form method=post action=/dates><button>Choose dates</button></form>
    /dates: <form method=post action=/done><button>Hold</button></form>
  route: "- open: /\n- click: button \"Hold\"\n"
  check: *reserved
  model:
    doer:
      - [follow: {from: 1, to: 1}, click: {target: button "Choose dates"}]
      - [follow: {from: 1, to: 1}, click: {target: button "Choose dates"}, follow: {from: 2}, finish: {}]
  heard: [^reviewer.*POST /dates]
  gives: {/proof/caveats/0: "The model's attempts sent POST /dates, which the old route never did. A model reviewed and approved that write."}
  becomes: "- open: /\n- click: button \"Choose dates\"\n- click: button \"Hold\"\n"

a write that was approved twice may go on with each new number that the site gives its draft:
  pages: {/: <form method=post action=/done><button>Hold</button></form>, /done: <h1>Reserved</h1>}
  later:
    /: |
      <form method=post action=/dates><input type=hidden name=draft id=draft><button>Choose dates</button></form>
      <script>draft.value = 'Untitled ' + Date.now() % 1000000</script>
    /dates: <form method=post action=/done><button>Hold</button></form>
  route: "- open: /\n- click: button \"Hold\"\n"
  check: *reserved
  model:
    doer:
      - [follow: {from: 1, to: 1}, click: {target: button "Choose dates"}]
      - [open: {url: /}, click: {target: button "Choose dates"}]
      - [open: {url: /}, click: {target: button "Choose dates"}, follow: {from: 2}, finish: {}]
  becomes: "- open: /\n- click: button \"Choose dates\"\n- click: button \"Hold\"\n"

a page flow becomes the request that the page makes, and the proof says what is lost:
  pages:
    /: |
      <input aria-label=Part id=field><button onclick="fetch('/api?part=' + field.value).then(r => r.json()).then(d => out.textContent = d.price)">Find</button>
      <output id=out></output>
    /api: '{"price": "${{ part | length }}"}'
  route: |
    - open: /
    - fill: textbox "Part"
      with: "{{ part }}"
    - click: button "Find"
    - read: css "#out"
      as: price
  check: "inputs: {part: Anvil}\nexpect: [{output: price, matches: '^\\$'}]\ncases: [{inputs: {part: Saw}}]"
  command: optimize job --for turns --apply
  model:
    doer:
      - [follow: {from: 1}, requests: {}]
      - [request: {url: "/api?part=Anvil", read: {price: /price}}, finish: {}]
  heard: ['^doer.*GET /api\?part=Anvil\n  reply']
  gives: {result: improved, /proof/caveats/0: "The new route calls the site's API and opens no page, so a check no longer tests the page."}
  becomes: |
    - request: /api?part={{ part }}
      read: {price: /price}

a new skill gets a draft contract that expects what was read:
  pages: &stock {/: "<p>Shop</p><dl><dt>In stock<dd>4</dl>"}
  check: *reserved
  command: [learn, shop/stock, --goal, Count the stock, --site, "{{ env.SITE }}", --see, Shop, --apply]
  model: {doer: [&count [read: {target: '@"4"', as: units}, finish: {}]]}
  gives: {result: learned}
  files_become:
    skills/shop/stock/check.yaml: &drafted |
      goal: Count the stock
      site: "{{ env.SITE }}"
      expect:
        - see: Shop
        - output: units
      # Make `expect` say all that must be true when the job is done. Then delete the next line, and checks begin.
      draft: true

no contract is written over another:
  check: *reserved
  command: learn job --goal Other --site http://127.0.0.1:9 --apply
  model: {}
  gives: {cause: config}
  says: [these options do not change]

a contract that holds on the front page costs no call:
  pages: {/: <h1>Reserved</h1>}
  check: *reserved
  command: learn job
  model: {}
  gives: {result: unchanged, model_calls: 0}
  says: [too weak]

the form kit fills from inputs and the profile, and an unfit form is not sent:
  pages:
    /: |
      <form method=post action=/done>
        <label>Who are you? <input name=f1 autocomplete=name required></label>
        <label>E-mail address * <input name="user[mail]" type=email required></label>
        <label>How did you hear about us? <select name=source><option><option>A friend</select></label>
        <label>Shoe size <input name=shoe required></label>
        <button>Hold</button>
      </form>
    /done: <h1>Reserved</h1>
  check: "inputs: {name: Ada King}\nstep_timeout: 1s\nexpect: [{see: Reserved}]"
  files: {profile.yaml: "values: {email: ada@shop.test}\nanswers: {hear about us: A friend}"}
  command: learn job --apply
  model:
    doer:
      - [fill_form: {}, click: {target: '@button "Hold"'}]
      - [fill: {target: '@textbox "Shoe size"', with: 38}, click: {target: '@button "Hold"'}, finish: {}]
  heard: ['Fields with no value: textbox "Shoe size".*The form was not sent.*Shoe size']
  gives: {result: learned}
  requests: [f1=Ada\+King&user%5Bmail%5D=ada%40shop.test&source=A\+friend&shoe=38]

a step that pays becomes irreversible, and is not taken:
  pages: &till {/: <a href=/cart>Cart</a>, /cart: <p>Total $5</p><form method=post action=/charge><button>Pay now</button></form>, /charge: Thanks}
  check: "goal: Pay for the cart\nstep_timeout: 1s\nexpect: [{see: Total}]"
  command: learn job --apply
  model: {doer: [&cart [click: {target: '@link "Cart"'}], &pay [click: {target: '@button "Pay now"'}]]}
  gives: {result: learned}
  never: [^POST]
  files_become:
    skills/job/route.yaml: "steps:\n  - open: /\n  - click: link \"Cart\"\n  - click: button \"Pay now\"\n    irreversible: true\n"

a bot wall ends the loop:
  pages: {/: <a href=/wall>Rooms</a>, /wall: {status: 429, body: Too many requests}}
  check: "expect: [{output: n}]"
  command: learn job
  model: {doer: [[click: {target: '@link "Rooms"'}]]}
  gives: {result: unchanged, model_calls: 1}
  exits: 4

a refusal goes to the doer, and always holds for the host:
  pages: {/: <input aria-label=Town><p>Town <b id=n>4</b>}
  check: "expect: [{output: n}]"
  command: learn job --approve hybrid
  types: "n\na\n"
  model:
    doer:
      - [fill: {target: '@textbox "Town"', with: York}]
      - [fill: {target: '@textbox "Town"', with: Leeds}, fill: {target: '@textbox "Town"', with: Hull}, read: {target: 'css "#n"', as: "n"}, finish: {}]
  heard: [The user refused]
  gives: {result: learned}

in agent mode the doer follows SKILL.md, and the contract judges:
  pages: *stock
  check: &units "step_timeout: 1s\nexpect: [{output: units, min: 1}]"
  files: &guide {skills/job/SKILL.md: "---\nname: job\ndescription: Counts.\n---\nLook beside the label.\n"}
  model: {doer: [*count]}
  heard: [^doer.*Look beside the label]
  gives: {outputs: {units: "4"}, /spend/calls: 1}

in agent mode spent turns are drift:
  pages: *stock
  check: *units
  policy: "budget: {turns: 1}"
  model: {doer: [[snapshot: {}], [snapshot: {}]]}
  gives: {cause: drift}

in agent mode a model out of reach is our trouble:
  pages: *stock
  check: *units
  model: {doer: [&down {status: 503, retry_after: "3600"}, *down]}
  gives: {cause: offline}

agent mode needs a model:
  pages: *stock
  check: *units
  gives: {cause: config}

in agent mode a repair edits the text, which must pass twice:
  pages: *stock
  check: *units
  files: *guide
  command: heal job --apply
  model:
    doer: [&lost [give_up: {reason: Lost}], *lost, *lost, *count, *count]
    teacher: [[revise: {turn: 1, hypothesis: It names no label, skill_md: Look beside In stock.}]]
  gives: {result: repaired, /proof/of_text: true, /study/iterations/2/hypothesis: An unchanged repeat.}
  files_become: {skills/job/SKILL.md: "---\nname: job\ndescription: Counts.\n---\nLook beside In stock.\n"}

a model finishes a caller's job whose route broke:
  pages: *stock
  route: "- open: /\n- read: css \"#gone\"\n  as: units\n"
  check: *units
  command: run job --fallback agent
  model: {doer: [*count]}
  gives: {outputs: {units: "4"}, warnings: [fallback]}

no model takes over once an irreversible step was sent:
  pages: *till
  route: "- open: /cart\n- {click: button \"Pay now\", irreversible: true}\n- click: link \"Receipt\"\n"
  check: "irreversible: allow\nstep_timeout: 1s\nexpect: [{see: Receipt}]"
  command: run job --commit --fallback agent
  model: {}
  gives: {cause: drift, committed: true}
  unheard: [.]
  once: [^POST]

a question is answered with the pages that were seen, and may call a skill:
  pages: {/: <a href=/terms>Terms</a>, /terms: <p>Returns within 30 days, /api: '{"units": 3}'}
  route: "- {request: /api, read: {n: /units}}\n"
  check: "goal: Count the stock\nexpect: [{output: n}]"
  command: [ask, "Can I return it?", --site, "{{ env.SITE }}"]
  model:
    doer:
      - [run_skill: {skill: job}, click: {target: '@link "Terms"'}, screenshot: {name: terms}]
      - [answer: {text: Within 30 days, sources: [/terms, /made-up]}]
  heard: ['"outputs":\{"n":3\}']
  gives: {answer: Within 30 days, cause: null, /sources/1: null, model_calls: 2}
  shows: ['/terms"\]', terms\.png]

a one-off job gives its caller a download that is not text:
  pages:
    /: <a href=/march.pdf download>Invoice</a>
    /march.pdf: "%PDF-1.1"
  check: *units
  command: [ask, Get the invoice, --site, "{{ env.SITE }}"]
  model: {doer: [[download: {target: '@link "Invoice"'}, answer: {text: Done}]]}
  shows: ['downloads/\w+/march\.pdf"', march\.pdf\.not-kept\.txt]

a one-off job stops before it pays:
  pages: *till
  check: *units
  command: [ask, Pay for the cart, --site, "{{ env.SITE }}"]
  model: {doer: [*cart, *pay]}
  gives: {committed: false}
  says: [--commit]
  never: [^POST]

a one-off job pays with --commit:
  pages: *till
  check: *units
  command: [ask, Pay for the cart, --site, "{{ env.SITE }}", --commit]
  model: {doer: [*cart, *pay, [answer: {text: Paid}]]}
  gives: {committed: true}
  once: [^POST]

a one-off job is saved with no second attempt:
  pages: *stock
  check: *units
  command: [ask, Count the stock, --site, "{{ env.SITE }}", --see, Shop, --save, stock]
  model: {doer: [[read: {target: '@"4"', as: units}, answer: {text: Four}]]}
  gives: {model_calls: 2}
  files_become: {skills/stock/check.yaml: *drafted}

a page's own tools are offered:
  pages:
    /: |
      <p>Desk</p><script>
        (document.modelContext ?? navigator.modelContext).registerTool({
          name: "hold_room", description: "Holds a room", inputSchema: {type: "object"},
          execute: async ({room}) => (await fetch("/hold?room=" + room, {method: "POST"})).text(),
        });
      </script>
    /hold: Held {{ room }}
  check: *units
  command: [ask, Hold room 7, --site, "{{ env.SITE }}"]
  model: {doer: [[page_tool: {name: hold_room, arguments: {room: 7}}], [answer: {text: Held}]]}
  heard: ["page tool `hold_room`: Holds a room", Held 7]
  gives: {cause: null}
  once: [^POST /hold]

with no site only what a search finds is read, and nothing is written:
  pages:
    /search: '{"organic": [{"title": "Terms", "link": "{{ other_host }}/terms"}]}'
    /terms: <p>Returns within 30 days</p><form method=post action=/join><button>Join</button></form>
  check: *units
  policy: "search: {url: '{{ env.SITE }}/search'}"
  command: [ask, "Can I return it?"]
  model:
    doer:
      - [open: {url: "SITE/private"}]
      - [open: {url: "OTHER_HOST/terms"}]
      - [click: {target: '@button "Join"'}]
      - [answer: {text: Within 30 days}]
  heard: [no search has found, Returns within 30 days, may only read]
  gives: {cause: null}
  never: [^GET /private, ^POST /join]

an item of a reply is read by its name, though the model gave its place:
  pages: {/: <p>Shop, /api: '{"parts": [{"name": "Saw", "price": 3}, {"name": "Anvil", "price": 5}]}'}
  check: "inputs: {part: Anvil}\nexpect: [{output: price}]\ncases: [{inputs: {part: Saw}, expect: [{output: price, max: 3}]}]"
  command: learn job --apply
  model: {doer: [[request: {url: /api, read: {price: /parts/1/price}}, finish: {}]]}
  gives: {result: learned}
  files_become: {skills/job/route.yaml: "steps:\n  - request: /api\n    read: {price: \"/parts/name={{ part }}/price\"}\n"}

a list is not found by the data beside its items:
  pages: {/: "<ul><li><div class=file><span>a.csv</span></div><i>3 days ago</i><li><div class=file><span>b.csv</span></div><i>3 days ago</i></ul><span>Help</span>"}
  check: "expect: [{output: files}]"
  command: learn job
  model: {doer: [[read: {target: "@a.csv", as: files, all: true}, finish: {}]]}
  gives: {result: learned, /proof/readings/0/after: '["a.csv","b.csv"]'}
  unheard: [^reviewer.*days ago]
