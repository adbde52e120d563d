// SPDX-License-Identifier: MIT
import { dashboard, figure, graph, latencyMap, table } from './layout.js';
import * as problems from './problems.js';
import { LATENCY, READ_WRITE, count, distribution, live, quantile, rate, select, sum } from './promql.js';

const target = live(LATENCY, 'stage="target"', READ_WRITE);
const initiators = live('nvmescope_initiator_io_latency_seconds', READ_WRITE);
const paths = live(LATENCY, 'stage="device"', 'path!=""', READ_WRITE);
const frames = (...matchers) => rate('nvmescope_filter_frames_total', ...matchers);
const connection = 'instance, side, controller, peer';
const byConnection = '{{instance}} {{side}} {{controller}} {{peer}}';
const tcp = (name) => sum(connection, rate(`nvmescope_tcp_${name}_total`));
const worst = (expression) => ({ [byConnection]: `topk(10, ${expression})` });
const nics = (name) => sum('instance, nic', rate(`nvmescope_nic_${name}_total`));
const tenHighest = 'The ten highest at each moment.';
const accounting = 'Needs the filter\'s --accounting.';
const wrong = [problems.exporters(), problems.failedPaths(), problems.unfilteredInterfaces(), problems.driftedFilters(), problems.observingFilters()];

export default dashboard({
  name: 'fabric',
  title: 'Fabric and filter',
  description: 'The NVMe target, its TCP connections, multipath paths, and the XDP filter.',
  allNodes: true,
  rows: {
    Now: [
      ...wrong.map((each) => each.count),
      figure('Enforcing nodes', 'Those whose filter drops frames.', 'short', sum('', select('nvmescope_filter_enforcing'))),
    ],
    Which: [
      ...wrong.map((each) => each.names.span(8)),
      table('Nodes that refuse frames', 'The ten that refuse most.', `${frames('verdict!="passed"')} > 0`,
        { columns: ['instance', 'verdict', 'reason'], value: 'Frames', unit: 'pps', top: 10, opens: 'fabric' }).span(8),
    ],
    Filter: [
      graph('Refused frames', '\'nvmescope filter status\' names the sources.', 'pps',
        { '{{verdict}} {{reason}}': sum('verdict, reason', frames('verdict!="passed"')) }),
      graph('Passed frames', 'By why they passed.', 'pps', { '{{reason}}': sum('reason', frames('verdict="passed"')) }),
      graph('New connections', 'And what their first bytes were.', 'ops',
        { '{{outcome}}': sum('outcome', rate('nvmescope_filter_handshakes_total')) }),
      table('Policies', 'Nodes with the same hash have the same policy.',
        `count by (state, mode, policy_hash) (${select('nvmescope_filter_info')})`, { columns: ['state', 'mode', 'policy_hash'], value: 'Nodes' }).span(6),
      table('Policy of each node', 'Sort it to find the nodes with a rare one.', select('nvmescope_filter_info'),
        { columns: ['instance', 'state', 'mode', 'policy_hash'], opens: 'fabric' }).span(6),
      graph('Commands on the wire', accounting, 'ops',
        { '{{queue_kind}} {{opcode}}': sum('queue_kind, opcode', rate('nvmescope_filter_commands_total')) }),
      table('Hosts', accounting, `count by (address, initiator) (${select('nvmescope_filter_host_info')})`,
        { columns: ['address', 'initiator'], value: 'Nodes' }),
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
    'TCP (needs the collector tcp)': [
      graph('Round trip', `The network's alone, by pings. ${tenHighest}`, 's', worst(`${tcp('ping_seconds')} / (${tcp('pings')} > 0)`)).span(8),
      graph('Retransmissions', `Of the segments that this end sent. ${tenHighest}`, 'percentunit',
        worst(`${tcp('retransmits')} / (${tcp('sent_segments')} > 0)`)).span(8),
      graph('Out of order', `Of the segments that it received, as after a loss. ${tenHighest}`, 'percentunit',
        worst(`${tcp('out_of_order_segments')} / (${tcp('received_segments')} > 0)`)).span(8),
      graph('Stalled workers', `The share of polls in which a queue's worker had left its work undone. ${tenHighest}`, 'percentunit',
        worst(`${tcp('stalled_polls')} / (${tcp('polls')} > 0)`)).span(8),
      graph("Held by the peer's window", `The mean number of queues that may not send. ${tenHighest}`, 'short',
        worst(tcp('window_limited_seconds'))).span(8),
      graph('Bytes in the sockets', `Unsent bytes wait for the network, and unread ones for this node. ${tenHighest}`, 'short', {
        [`unsent ${byConnection}`]: `topk(10, ${sum(connection, select('nvmescope_tcp_unsent_bytes'))})`,
        [`unread ${byConnection}`]: `topk(10, ${sum(connection, select('nvmescope_tcp_unread_bytes'))})`,
      }).span(8),
      graph('NIC drops and pause frames', `Of all traffic on the NICs that NVMe/TCP uses, where the driver counts them. ${tenHighest}`, 'pps', {
        'dropped in {{instance}} {{nic}}': `topk(10, ${nics('receive_drops')})`,
        'dropped out {{instance}} {{nic}}': `topk(10, ${nics('send_drops')})`,
        'paused {{instance}} {{nic}}': `topk(10, ${nics('pause_frames_received')})`,
      }).span(24),
    ],
    'Paths (on initiators)': [
      graph('p99 by path', 'With the network. The ten highest at each moment.', 's',
        { '{{instance}} {{path}}': `topk(10, ${quantile(0.99, 'instance, path', paths)})` }).span(8),
      graph('Failovers', 'I/O moved to another path.', 'ops', { '{{instance}}': sum('instance', rate('nvmescope_io_failovers_total')) }).span(8),
      table('Path states', 'Any other than live carries no I/O.',
        `count by (state, ana_state) (${select('nvmescope_controller_live', 'path!=""')})`, { columns: ['state', 'ana_state'], value: 'Paths' }).span(8),
    ],
  },
});
