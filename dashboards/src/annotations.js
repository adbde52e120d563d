// SPDX-License-Identifier: MIT
// The events that are marked on every graph.
import { select } from './promql.js';

const filter = select('nvmescope_filter_info');
const earlier = `${filter} offset $__rate_interval`;
const policies = (expression) => `group by (job, instance, mode, policy_hash) (${expression})`;

// Scrubs would cover a fleet's graphs, so they are marked only for one node.
export const events = (allNodes) => [
  {
    name: 'Rebuilds',
    color: 'purple',
    title: '{{sync_action}} of {{device}}',
    expression: `group by (instance, device, sync_action) (${select('nvmescope_array_info',
      `sync_action=~"recover|resync|reshape${allNodes ? '' : '|check|repair'}"`)})`,
  },
  {
    name: 'Resets',
    color: 'red',
    title: 'reset of {{controller}}',
    // Without --with errors, only a reset that a scrape falls into is seen.
    expression: `group by (instance, controller) (increase(${select('nvmescope_nvme_events_total', 'kind="reset"')}[$__rate_interval]) > 0`
      + ` or last_over_time(${select('nvmescope_controller_live', 'state=~"resetting|connecting"')}[$__rate_interval]))`,
  },
  {
    name: 'Policy changes',
    color: 'blue',
    title: 'filter: mode {{mode}}, policy {{policy_hash}}',
    expression: `(${policies(filter)} unless ${policies(earlier)}) and on (job, instance) ${earlier}`,
  },
];
