// SPDX-License-Identifier: MIT
// `make dashboards` runs this to write ../grafana/*.json.
import { writeFileSync } from 'node:fs';

for (const name of ['fleet', 'node', 'queues', 'fabric']) {
  const { default: dashboard } = await import(`./${name}.js`);
  writeFileSync(new URL(`../grafana/${name}.json`, import.meta.url), `${JSON.stringify(dashboard, null, 1)}\n`);
}
