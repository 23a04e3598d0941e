#!/usr/bin/env node
// Serves three small jobs, each with one trap. See ../README.md.
import { fileURLToPath } from "node:url";
import { serve } from "../lib/server.mjs";

const PARCELS = new Map([
  ["PX-4471", "Held at the Leeds depot"],
  ["PX-9020", "Out for delivery"],
]);

const POSTAGE = new Map([
  ["EH1 2NG", "£7.45"],
  ["N1 9GU", "£3.20"],
]);

const BRANCHES = [
  { name: "Durham", region: "North", hours: "09:00 to 17:00" },
  { name: "York", region: "North", hours: "08:30 to 18:00" },
  { name: "Brighton", region: "South", hours: "10:00 to 19:00" },
  { name: "Exeter", region: "South", hours: "07:45 to 16:15" },
];

serve({
  folder: fileURLToPath(new URL("public", import.meta.url)),
  delay: 50,
  calls: {
    "/a/answer": (query) => PARCELS.get(query.get("parcel") ?? "") ?? "No such parcel",
    "/b/answer": (query) => POSTAGE.get(query.get("postcode") ?? "") ?? "We do not deliver there",
    "/c/answer": (query) => BRANCHES.find(({ name }) => name === query.get("branch"))?.hours ?? "Choose a branch",
    "/c/branches": (query) =>
      BRANCHES.filter(({ region }) => [region, "All regions"].includes(query.get("region") ?? "")).map(
        ({ name }) => name,
      ),
  },
});
