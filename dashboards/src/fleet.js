// SPDX-License-Identifier: MIT
// It reads each node's totals and the recording rules, so that no query visits every drive's buckets.
import { findingsTable, fleetHealth } from './health.js';
import { alarm, dashboard, figure, graph, latencyMap, table, variable } from './layout.js';
import { FOREGROUND, LATENCY, READ_WRITE, count, distribution, live, quantile, rate, select, sum } from './promql.js';

const stage = ['stage="$stage"', READ_WRITE, FOREGROUND];
const latency = live('nvmescope_node_io_latency_seconds', ...stage);
// After a label changes, a drive can have two for a while, which would fail a join.
const driveInfo = `topk by (job, instance, device, path) (1, ${select('nvmescope_device_info')})`;
const nodeLink = { id: 'links', value: [{ title: 'Node', url: '/d/nvmescope-node?var-instance=${__value.raw}&${__url_time_range}' }] };
const fromTarget = (label) => `The label '${label}' comes from the scrape configuration.`;

export default dashboard({
  name: 'fleet',
  title: 'Fleet',
  description: 'All nodes. The tables of the worst need the recording rules.',
  allNodes: true,
  variables: [variable('stage', select('nvmescope_node_io_bytes_total'), { several: false, all: false, first: 'device' })],
  rows: {
    Now: [
      figure('Nodes', 'Exporters that answer.', 'short', `count(${select('nvmescope_build_info')})`),
      figure('IOPS', 'Reads and writes in the chosen stage.', 'iops', count('', latency)),
      figure('p99', 'Of all those I/Os together.', 's', quantile(0.99, '', latency)),
      alarm('Stuck drives', 'Drives with a request that is stuck for over five seconds.',
        sum('', `${select('nvmescope_stuck_request_age_seconds')} > bool 5`)),
      alarm('Degraded arrays', 'Arrays that lack a member, or are inactive or broken.',
        sum('', `${select('nvmescope_array_missing_slots')} + (1 - ${select('nvmescope_array_running')}) > bool 0`)),
      alarm('Broken collectors', 'Their figures are missing or incomplete. The node\'s /health says why.',
        sum('', `1 - ${select('nvmescope_collector_up')}`)),
    ],
    'What is wrong': [
      findingsTable('instance, region, rack').overrideByName('instance', [nodeLink]),
    ],
    'Regions and racks': [
      graph('IOPS by region', fromTarget('region'), 'iops', { '{{region}}': count('region', latency) }),
      graph('p99 by region', fromTarget('region'), 's', { '{{region}} {{op}}': quantile(0.99, 'region, op', latency) }),
      graph('IOPS by rack', fromTarget('rack'), 'iops', { '{{region}} {{rack}}': count('region, rack', latency) }),
      graph('p99 by rack', fromTarget('rack'), 's', { '{{region}} {{rack}} {{op}}': quantile(0.99, 'region, rack, op', latency) }),
      graph('Bandwidth by region', fromTarget('region'), 'Bps',
        { '{{region}} {{op}}': sum('region, op', rate('nvmescope_node_io_bytes_total', ...stage)) }),
      latencyMap('Latency', 'Reads and writes of all chosen nodes.', distribution(latency)),
    ],
    Worst: [
      table('Nodes by p99', 'The ten highest over the last five minutes.',
        `topk(10, max by (region, rack, instance, op) (${select(`instance:${LATENCY}:p99_rate5m`, ...stage)}))`, 'p99', 's')
        .overrideByName('instance', [nodeLink]),
      table('Drives by p99', 'The ten highest over the last five minutes, in the device stage.',
        `topk(10, max by (instance, device, path, op, serial, model) (${select(`device:${LATENCY}:p99_rate5m`, 'stage="device"', READ_WRITE)}`
        + ` * on (job, instance, device, path) group_left (serial, model) ${driveInfo}))`, 'p99', 's')
        .overrideByName('instance', [nodeLink]),
    ],
    Health: fleetHealth(driveInfo, nodeLink),
  },
});
