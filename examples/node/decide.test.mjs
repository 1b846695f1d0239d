import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";

import { decide } from "./decide.mjs";

const cases = JSON.parse(readFileSync(new URL("../../docs/new-task-cases.json", import.meta.url), "utf8"));
assert.ok(cases.length > 0);

for (const { name, group, selected, verdict, slot } of cases) {
  test(name, () => {
    assert.deepEqual(decide(group, selected), { verdict, slot });
    assert.deepEqual(decide([...group].reverse(), selected), { verdict, slot });
  });
}
