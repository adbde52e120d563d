// SPDX-License-Identifier: MIT
import { nodeHealth } from './health.js';
import { dashboard, graph, latencyMap, table, variable } from './layout.js';
import * as problems from './problems.js';
import { FOREGROUND, LATENCY, READ_WRITE, copied, count, distribution, labelled, live, named, quantile, rate, select, sum, total } from './promql.js';

const device = 'device=~"$device"';
const chosen = ['stage="$stage"', device];
const latency = (...matchers) => live(LATENCY, ...chosen, FOREGROUND, ...matchers);
const each = 'instance, device, path';
const name = '{{device}} {{path}}';
const lag = live('nvmescope_mirror_lag_seconds', 'array=~"$array"');
const member = 'instance, array, device';

const byCgroup = count('job, instance, cgroup', live('nvmescope_cgroup_io_latency_seconds', ...chosen));

const collector = (state, metric, value) => labelled('state', state, `${select(`nvmescope_collector_${metric}`)} == ${value}`);
const collectorStates = [
  collector('off', 'enabled', 0), collector('broken', 'up', 0), collector('nothing to measure', 'active', 0), collector('measuring', 'active', 1),
].join(' or ignoring (state) ');

const findings = problems.findings();
const exporters = problems.exporters();
const collectors = problems.collectors();

const arrayAndMembers = (op) => {
  const p99 = (...matchers) => quantile(0.99, 'instance, device', live(LATENCY, ...matchers, `op="${op}"`, FOREGROUND));
  return graph(`Array and members: ${op} p99`, 'A member far above the rest holds up the array. An array far above all members waits in md.', 's', {
    '{{device}} (array)': p99('stage="array"', 'device=~"$array"'),
    '{{device}}': `${p99('stage="device"')} and on (instance, device) ${select('nvmescope_array_member_info', 'array=~"$array"')}`,
  }).overrideByQuery('A', [{ id: 'custom.lineWidth', value: 3 }]);
};

export default dashboard({
  name: 'node',
  title: 'Node',
  description: 'One node: its latency by stage, its drives and its arrays.',
  variables: [
    variable('stage', select('nvmescope_io_bytes_total'), { several: false, all: false, first: 'device' }),
    variable('device', select('nvmescope_io_bytes_total', 'stage="$stage"')),
    variable('array', select('nvmescope_array_member_info')),
  ],
  allNodes: false,
  rows: {
    'What is wrong': [
      findings.names.height(6),
      problems.earlierFindings().height(6),
      ...[findings, exporters, collectors].map((each) => each.count.span(8).height(3)),
    ],
    Latency: [
      latencyMap('Reads', 'Of the chosen stage and devices.', distribution(latency('op="read"'))),
      latencyMap('Writes', 'Of the chosen stage and devices.', distribution(latency('op="write"'))),
      graph('Percentiles', 'Of the chosen stage and devices. With --history, each dot is a slow I/O, and has the command that lists it.', 's', {
        'p50 {{op}}': quantile(0.5, 'op', latency()),
        'p99 {{op}}': quantile(0.99, 'op', latency()),
        'p99.9 {{op}}': quantile(0.999, 'op', latency()),
      }, { exemplarsOf: 'p99.9 {{op}}' }),
      graph('p99 by stage', 'Stages overlap, so they do not add up. --stages turns on more.', 's',
        { '{{stage}} {{op}}': quantile(0.99, 'stage, op', live(LATENCY, READ_WRITE, FOREGROUND)) }),
      graph('Burn rate', 'The share of I/O that is slower than its objective, over the error budget. Above 1, the budget runs out.', 'short', {
        '5 m {{device_class}} {{stage}} {{op}}': select('class:nvmescope_burn:5m'),
        '1 h {{device_class}} {{stage}} {{op}}': select('class:nvmescope_burn:1h'),
      }),
      table('Error budget used', 'Over the last 30 days, or as long as Prometheus keeps data.', select('class:nvmescope_budget_used:ratio_30d'),
        { columns: ['device_class', 'stage', 'op'], value: 'Used', unit: 'percentunit' }),
    ],
    Devices: [
      graph('p99', 'Reads and writes.', 's', { [`${name} {{op}}`]: quantile(0.99, `${each}, op`, latency(READ_WRITE)) }),
      graph('IOPS', 'All operations.', 'iops', { [name]: count(each, latency()) }),
      graph('Bandwidth', 'With --with background, rebuilds and checks show apart.', 'Bps',
        { [`${name} {{op}} {{class}}`]: sum(`${each}, op, class`, rate('nvmescope_io_bytes_total', ...chosen, READ_WRITE)) }),
      graph('Mean depth', 'I/Os in the stage at once, by Little\'s law.', 'short', { [name]: total(each, latency()) }),
      graph('In flight', 'At the moment of the scrape.', 'short', { [name]: select('nvmescope_in_flight_requests', device) }),
      graph('Oldest request', 'A hung drive completes nothing, and shows only here.', 's',
        { [name]: select('nvmescope_oldest_request_age_seconds', device) }),
      graph('Errors and requeues', 'I/O that failed, and I/O that was handed back.', 'ops', {
        [`${name} errors`]: sum(each, rate('nvmescope_io_errors_total', ...chosen)),
        [`${name} requeues`]: sum(each, rate('nvmescope_io_requeues_total', ...chosen)),
      }),
      graph('NVMe statuses, retries, timeouts and resets', 'Needs --with errors.', 'ops', {
        '{{device}} {{status}}': rate('nvmescope_nvme_statuses_total', device),
        '{{controller}} {{kind}}': sum('instance, controller, kind', rate('nvmescope_nvme_events_total')),
      }),
      table('Drives', 'For the serial of a drive to pull.', `${select('nvmescope_device_info', device)} * on (job, instance, device, path)`
        + ` group_left (device_class) topk by (job, instance, device, path) (1, ${select('nvmescope_device_class_info')})`, {
        columns: ['instance', 'device', 'path', 'device_class', 'serial', 'model', 'firmware', 'array', 'controller', 'transport', 'address', 'numa_node', 'wwid'],
        link: problems.DRIVE,
      }).span(24),
    ],
    Arrays: [
      arrayAndMembers('read'),
      arrayAndMembers('write'),
      graph('Share of mirrored writes finished last', 'Needs --with mirror. It matters only if the lag is large.', 'percentunit',
        { '{{array}} {{device}}': `${count(member, lag)} / (${sum(member, rate('nvmescope_mirror_writes_total', 'array=~"$array"'))} > 0)` }),
      graph('Mirror lag p99', 'Needs --with mirror. By how long the member was last.', 's', { '{{array}} {{device}}': quantile(0.99, member, lag) }),
      graph('Failures that it survives', 'How many more drives the array is sure to survive losing. At 0, pull none.', 'short',
        { '{{device}}': select('nvmescope_array_tolerated_failures', 'device=~"$array"') }).span(6),
      graph('Missing members', 'Slots without a member that is in sync.', 'short',
        { '{{device}}': select('nvmescope_array_missing_slots', 'device=~"$array"') }).span(6),
      graph('Rebuild or check', 'Progress, while one runs.', 'percentunit',
        { '{{device}}': select('nvmescope_array_sync_progress_ratio', 'device=~"$array"') }).max(1).span(6),
      table('Members', 'With their roles.', select('nvmescope_array_member_info', 'array=~"$array"'),
        { columns: ['instance', 'array', 'slot', 'device', 'member', 'role'], link: { device: 'device', array: 'array' } }).span(6),
    ],
    Health: nodeHealth(),
    'Who and how big': [
      graph('IOPS by cgroup', 'Needs --by cgroup. A pod or a unit is shown by its name.', 'iops',
        { '{{name}}': sum('name', named('cgroup', byCgroup, copied('name', 'cgroup', byCgroup))) }),
      graph('p99 by size', 'Needs --by size. Each class is named by its largest size in bytes.', 's',
        { '{{size}} {{op}}': quantile(0.99, 'size, op', live('nvmescope_size_io_latency_seconds', ...chosen, READ_WRITE)) }),
    ],
    'The exporter': [
      exporters.names.span(8),
      collectors.names.span(8),
      table('Collectors', 'The panels of one that is not measuring are empty.', collectorStates, { columns: ['collector', 'state'], ascending: 'state' }).span(8),
      graph('Not measured', 'I/O that is missing from the figures above, by reason.', 'ops',
        { '{{reason}}': sum('reason', rate('nvmescope_lost_events_total')) }).span(6),
      graph('Broken collectors', '1 while a collector is broken. /health says why.', 'short',
        { '{{collector}}': `1 - ${select('nvmescope_collector_up')}` }).span(6),
      graph('History not written', 'Needs --history. What waits in memory for a slow disk, and what is dropped each second.', 's', {
        waiting: select('nvmescope_history_unwritten_seconds'),
        dropped: rate('nvmescope_history_dropped_seconds_total'),
      }).span(6),
      graph('CPU', 'Of the collector and the server, as a share of a core. The probes run in the kernel and are not in it.', 'percentunit',
        { '{{process}}': rate('nvmescope_process_cpu_seconds_total') }).span(6),
    ],
  },
});
