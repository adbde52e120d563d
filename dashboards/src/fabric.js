// SPDX-License-Identifier: MIT
import { alarm, dashboard, figure, graph, latencyMap, table } from './layout.js';
import { LATENCY, READ_WRITE, count, distribution, live, quantile, rate, select, sum } from './promql.js';

const target = live(LATENCY, 'stage="target"', READ_WRITE);
const initiators = live('nvmescope_initiator_io_latency_seconds', READ_WRITE);
const paths = live(LATENCY, 'stage="device"', 'path!=""', READ_WRITE);
const frames = (...matchers) => rate('nvmescope_filter_frames_total', ...matchers);
const accounting = 'Needs the filter\'s --accounting.';

export default dashboard({
  name: 'fabric',
  title: 'Fabric and filter',
  description: 'The NVMe target, multipath paths, and the XDP filter.',
  allNodes: true,
  rows: {
    Filter: [
      figure('Filtered nodes', 'Those with the filter on any interface.', 'short', sum('', select('nvmescope_filter_attached'))).span(6),
      figure('Enforcing nodes', 'The others only count.', 'short', sum('', select('nvmescope_filter_enforcing'))).span(6),
      alarm('Unfiltered interfaces', 'Saved for boot, or a way to a protected port, and without the filter.',
        sum('', `1 - ${select('nvmescope_filter_interface_attached')}`)).span(6),
      alarm('Drifted nodes', 'A reboot would change their policy or mode.', sum('', select('nvmescope_filter_drifted'))).span(6),
      graph('Refused frames', '\'nvmescope filter status\' names the sources.', 'pps',
        { '{{verdict}} {{reason}}': sum('verdict, reason', frames('verdict!="passed"')) }),
      graph('Passed frames', 'By why they passed.', 'pps', { '{{reason}}': sum('reason', frames('verdict="passed"')) }),
      graph('New connections', 'And what their first bytes were.', 'ops',
        { '{{outcome}}': sum('outcome', rate('nvmescope_filter_handshakes_total')) }),
      table('Policies', 'Nodes with the same hash have the same policy.',
        `count by (state, mode, policy_hash) (${select('nvmescope_filter_info')})`, 'nodes'),
      graph('Commands on the wire', accounting, 'ops',
        { '{{queue_kind}} {{opcode}}': sum('queue_kind, opcode', rate('nvmescope_filter_commands_total')) }),
      table('Hosts', accounting, `count by (address, initiator) (${select('nvmescope_filter_host_info')})`, 'nodes'),
    ],
    'Target (needs the stage target)': [
      latencyMap('Latency', 'From a parsed command to its answer, without the network.', distribution(target)),
      graph('p99 by namespace', 'The ten highest at each moment.', 's',
        { '{{instance}} {{subsystem}} {{nsid}} {{op}}': `topk(10, ${quantile(0.99, 'instance, subsystem, nsid, op', target)})` }),
      graph('IOPS by initiator', 'Needs --by initiator. The ten busiest at each moment.', 'iops',
        { '{{initiator}}': `topk(10, ${count('initiator', initiators)})` }),
      graph('p99 by initiator', 'Needs --by initiator. The ten highest at each moment.', 's',
        { '{{initiator}} {{op}}': `topk(10, ${quantile(0.99, 'initiator, op', initiators)})` }),
    ],
    'Paths (on initiators)': [
      graph('p99 by path', 'With the network. The ten highest at each moment.', 's',
        { '{{instance}} {{path}}': `topk(10, ${quantile(0.99, 'instance, path', paths)})` }).span(8),
      graph('Failovers', 'I/O moved to another path.', 'ops', { '{{instance}}': sum('instance', rate('nvmescope_io_failovers_total')) }).span(8),
      table('Path states', 'Any other than live carries no I/O.',
        `count by (state, ana_state) (${select('nvmescope_controller_live', 'path!=""')})`, 'paths').span(8),
    ],
  },
});
