// SPDX-License-Identifier: MIT
// It reads each node's totals and the recording rules, so that no query visits every drive's buckets.
import { fleetHealth } from './health.js';
import { choice, dashboard, figure, graph, latencyMap, table, variable } from './layout.js';
import * as problems from './problems.js';
import { FOREGROUND, LATENCY, READ_WRITE, count, distribution, live, quantile, rate, select, sum } from './promql.js';

const CLASSES = 'device_class=~"$device_class"';
const chosen = ['stage="$stage"', CLASSES, READ_WRITE, FOREGROUND];
const latency = live('nvmescope_class_io_latency_seconds', ...chosen);
const fromTarget = (label) => `The label '${label}' comes from the scrape configuration.`;

const findings = problems.findings();
const others = [
  problems.exporters(), problems.collectors(), problems.stuckDrives(), problems.degradedArrays(), problems.exposedArrays(),
  problems.missedObjectives(), problems.warningDrives(), problems.unreadDrives(),
];

export default dashboard({
  name: 'fleet',
  title: 'Fleet',
  description: 'All nodes. It needs the recording rules.',
  allNodes: true,
  variables: [
    variable('stage', select('nvmescope_class_io_bytes_total'), { several: false, all: false, first: 'device' }),
    choice('device_class', 'Class of device', ['local', 'array', 'fabric', 'cloud', 'other'], ['boot']),
  ],
  rows: {
    Now: [
      findings.names.span(24),
      findings.count,
      ...others.map((each) => each.count),
      figure('Nodes', 'Exporters that answer.', 'short', `count(${select('nvmescope_build_info')})`),
      figure('IOPS', 'Reads and writes in the chosen stage and classes of device.', 'iops', count('', latency)),
      figure('p99', 'Of all those I/Os together.', 's', quantile(0.99, '', latency)),
    ],
    Which: [
      ...others.map((each) => each.names),
      problems.earlierFindings(),
      table('Alerts', 'Those that fire, other than findings.',
        select('ALERTS', 'alertname=~"Nvmescope.*"', 'alertname!="NvmescopeFinding"', 'alertstate="firing"'),
        { columns: ['instance', 'alertname', 'severity', 'device'], ascending: 'severity' }),
    ],
    'Regions and racks': [
      graph('IOPS by region', fromTarget('region'), 'iops', { '{{region}}': count('region', latency) }),
      graph('p99 by region', fromTarget('region'), 's', { '{{region}} {{op}}': quantile(0.99, 'region, op', latency) }),
      graph('IOPS by rack', fromTarget('rack'), 'iops', { '{{region}} {{rack}}': count('region, rack', latency) }),
      graph('p99 by rack', fromTarget('rack'), 's', { '{{region}} {{rack}} {{op}}': quantile(0.99, 'region, rack, op', latency) }),
      graph('Bandwidth by region', fromTarget('region'), 'Bps',
        { '{{region}} {{op}}': sum('region, op', rate('nvmescope_class_io_bytes_total', ...chosen)) }),
      latencyMap('Latency', 'Reads and writes of all chosen nodes.', distribution(latency)),
      // Each point reads every node's buckets.
    ].map((each) => each.maxDataPoints(60)),
    Worst: [
      table('Nodes by p99', 'The ten highest over the last five minutes.', select(`class:${LATENCY}:p99_rate5m`, ...chosen), {
        columns: ['instance', 'device_class', 'stage', 'op', 'region', 'rack'], value: 'p99', unit: 's', top: 10, link: { stage: 'stage' },
      }),
      table('Drives by p99', 'The ten highest over the last five minutes, in the device stage.',
        problems.withSerial(`${select(`device:${LATENCY}:p99_rate5m`, 'stage="device"', READ_WRITE)}`
          + ` and on (job, instance, device, path) ${select('nvmescope_device_class_info', CLASSES)}`),
        { columns: ['instance', 'device', 'path', 'op', 'serial', 'model'], value: 'p99', unit: 's', top: 10, link: problems.DRIVE }),
      table('Error budget used', 'The ten highest over the last 30 days, or as long as Prometheus keeps data.',
        select('class:nvmescope_budget_used:ratio_30d', CLASSES),
        { columns: ['instance', 'device_class', 'stage', 'op'], value: 'Used', unit: 'percentunit', top: 10, link: { stage: 'stage' } }),
      table('Objectives', 'As set in recording.yml, at the nearest edge of a bucket.', 'device_class:nvmescope_objective_edge:seconds',
        { columns: ['device_class'], value: 'Objective', unit: 's' }),
    ],
    Health: fleetHealth(),
  },
});
