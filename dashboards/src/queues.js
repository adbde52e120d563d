// SPDX-License-Identifier: MIT
import { dashboard, graph, rowMap, table, variable } from './layout.js';
import { FOREGROUND, READ_WRITE, live, quantile, rate, select, sum } from './promql.js';

const device = 'device=~"$device"';
const ios = rate('nvmescope_queue_ios_total', device);
const drive = 'instance, device, path';
const name = '{{device}} {{path}}';
const driver = (metric) => sum('context', rate(`nvmescope_driver_${metric}_total`));

export default dashboard({
  name: 'queues',
  title: 'Queues',
  description: 'One node\'s hardware queues, and what the driver costs. --compact leaves out the queues.',
  allNodes: false,
  variables: [variable('device', select('nvmescope_queue_ios_total'))],
  rows: {
    Load: [
      rowMap('IOPS by queue', 'A row per queue number, summed over the chosen drives.', '{{queue}}', sum('queue', ios)).span(24).height(12),
      graph('Share of the busiest queue', 'Near 100%, one CPU does all the submitting.', 'percentunit',
        { [name]: `max by (${drive}) (${ios}) / (${sum(drive, ios)} > 0)` }).max(1).span(8),
      graph('Active queues', 'Those that completed any request.', 'short', { [name]: sum(drive, `${ios} > bool 0`) }).span(8),
      graph('IOPS by type', 'Default, read and poll queues.', 'iops', { '{{type}}': sum('type', ios) }).span(8),
    ],
    Latency: [
      graph('Mean, slowest queues', 'The ten highest at each moment.', 's',
        { [`${name} queue {{queue}}`]: `topk(10, ${rate('nvmescope_queue_io_seconds_total', device)} / (${ios} > 0))` }),
      graph('p99, slowest queues', 'Needs --by queue. The ten highest at each moment.', 's', {
        [`${name} queue {{queue}} {{op}}`]: `topk(10, ${quantile(0.99, `${drive}, queue, op`,
          live('nvmescope_queue_io_latency_seconds', 'stage="device"', device, READ_WRITE, FOREGROUND))})`,
      }),
      graph('Old requests', 'Empty unless a request is over half a second old: stuck, or in a deep queue.', 's',
        { [`${name} queue {{queue}}`]: select('nvmescope_queue_oldest_request_age_seconds', device) }),
      table('Busiest queues', 'With the CPUs that submit to them.', ios,
        { columns: ['instance', 'device', 'path', 'queue', 'type', 'cpus'], value: 'IOPS', unit: 'iops', top: 20, link: { device: 'device' } }),
    ],
    'Driver cost (needs --with cpu)': [
      graph('Share of busy CPU', 'Time in the NVMe PCIe driver.', 'percentunit',
        { '{{context}}': `${driver('cpu_seconds')} / on () group_left () (${sum('', rate('nvmescope_node_busy_cpu_seconds_total'))} > 0)` }).span(8),
      graph('Commands per call', 'Larger batches cost less per I/O.', 'short',
        { '{{context}}': `${driver('commands')} / (${driver('calls')} > 0)` }).span(8),
      graph('Remote completions', 'Completed on another CPU than the submitter\'s.', 'iops',
        { [name]: sum(drive, rate('nvmescope_io_remote_completions_total', device)) }).span(8),
    ],
  },
});
