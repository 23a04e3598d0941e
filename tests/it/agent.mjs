// Stands in for an agent's program: it does what SKILL.md says, and prints Claude Code's events.
//
// If the guide's address is gone, it follows the link on the front page, where there is one.

import { execFileSync } from "node:child_process";
import { appendFileSync, readdirSync, readFileSync } from "node:fs";

const { SKILLKEEPER_SKILL_DIR: folder, SKILLKEEPER_SITE: site, NOTES: notes } = process.env;
const files = readdirSync(".", { recursive: true });
appendFileSync(notes, `${JSON.stringify({ prompt: process.argv[2], env: process.env, files })}\n`);

const print = (event) => console.log(JSON.stringify(event));
let turns = 1;

async function get(path) {
  const id = `call-${turns++}`;
  const input = { command: `curl -i ${site}${path}` };
  print({ type: "assistant", message: { content: [{ type: "tool_use", id, name: "Bash", input }] } });

  const response = await fetch(site + path).catch(() => new Response("no answer", { status: 500 }));
  const text = await response.text();
  const content = `HTTP/1.1 ${response.status}\n\n${text}`;
  print({ type: "user", message: { content: [{ type: "tool_result", tool_use_id: id, content }] } });
  return response.ok ? text : null;
}

const guide = readFileSync(`${folder}/SKILL.md`, "utf8");
const script = /scripts\/\S+\.sh/.exec(guide)?.[0];
const address = script ? execFileSync("sh", [`${folder}/${script}`], { encoding: "utf8" }) : /`(\/\S+)`/.exec(guide)[1];

let price = await get(address.trim());
if (price === null) {
  const link = /href=([^ >]+)/.exec((await get("/")) ?? "")?.[1];
  price = link ? await get(link) : "$1.00";
}

const usage = { input_tokens: 1000 * turns, output_tokens: 10 };
const result = `Here it is.\n${JSON.stringify({ price })}`;
print({ type: "result", subtype: "success", result, num_turns: turns, total_cost_usd: turns / 100, usage });
