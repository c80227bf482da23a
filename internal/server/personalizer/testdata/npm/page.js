// Drives Microsoft's REST client until it has learned the best page of two
// slots for each reader, and prints what it did as JSON.
//
//   node page.js ENDPOINT KEY
"use strict";

const assert = require("node:assert/strict");
const { default: createClient } = require("@azure-rest/ai-personalizer");

const [endpoint, key] = process.argv.slice(2);
const client = createClient(endpoint, { key }, { allowInsecureConnection: true });

const actions = ["sport", "politics", "science", "food", "gossip"].map((id) => ({ id, features: [{ long: id === "science" }] }));
const slots = [
  { id: "main", features: [{ size: "large" }], excludedActions: ["gossip"], baselineAction: "politics" },
  { id: "side bar", features: [{ size: "small" }], baselineAction: "food" },
];
const attention = { main: 1, "side bar": 0.6 };
const appeal = { fan: { sport: 0.9, food: 0.5 }, student: { gossip: 0.9, science: 0.7 } };
const best = { fan: "sport,food", student: "science,gossip" };
const batch = 100;
const maxEvents = 4000;
// A fifth of each slot's draws are uniform, so no more than 0.72 of pages can be best.
const learnedAt = 0.6;

let seed = 1;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;

const did = { ranked: 0, hidden: 0, rewarded: 0, bestShare: 0 };

async function call(status, request) {
  const response = await request;
  assert.equal(response.status, status, JSON.stringify(response.body));
  return response.body;
}

// visit reports whether the page was the best one.
async function visit() {
  const reader = random() < 0.5 ? "fan" : "student";
  const deferActivation = random() < 0.3;
  const body = { contextFeatures: [{ reader }], actions, slots, deferActivation };
  const page = await call("201", client.path("/multislot/rank").post({ body }));
  did.ranked++;
  const shown = page.slots.map((slot) => slot.rewardActionId);
  assert.deepEqual(page.slots.map(({ id }) => id), ["main", "side bar"]);
  assert.ok(shown[0] !== shown[1] && shown[0] !== "gossip", shown);

  if (deferActivation && random() < 0.3) {
    did.hidden++;
  } else {
    if (deferActivation) await call("204", client.path("/multislot/events/{eventId}/activate", page.eventId).post());
    const reward = page.slots
      .filter(({ id, rewardActionId }) => random() < attention[id] * (appeal[reader][rewardActionId] ?? 0.1))
      .map(({ id }) => ({ slotId: id, value: 1 }));
    if (reward.length > 0) await call("204", client.path("/multislot/events/{eventId}/reward", page.eventId).post({ body: { reward } }));
    did.rewarded += reward.length;
  }
  return shown.join() === best[reader];
}

async function main() {
  while (did.bestShare < learnedAt) {
    assert.ok(did.ranked < maxEvents, `nothing was learned: ${JSON.stringify(did)}`);
    let right = 0;
    for (let i = 0; i < batch; i++) right += await visit();
    did.bestShare = right / batch;
    console.log("wait"); // the test lets the reward wait pass, and then answers
    await new Promise((resume) => process.stdin.once("data", resume));
  }
  const refusal = await call("400", client.path("/multislot/rank").post({ body: { actions, slots: [] } }));
  assert.equal(refusal.error.code, "InvalidRankRequest");
  console.log(JSON.stringify(did));
  process.stdin.destroy();
}

main();
