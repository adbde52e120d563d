// SPDX-License-Identifier: MIT
// The panels of findings and of the drives' health, for the fleet and for a node.
import { alarm, graph, table } from './layout.js';
import { rate, select, sum } from './promql.js';

const NEEDS = 'Needs --with health.';
const problems = 'severity=~"warning|critical"';
const drive = (metric) => select(`nvmescope_drive_${metric}`);
const tolerated = select('nvmescope_array_tolerated_failures');
const redundant = select('nvmescope_array_info', 'level=~"raid(1|4|5|6|10)"');

export const findingsTable = (where) =>
  table('Findings', 'What the rules of diagnose raise now. On the node, `nvmescope diagnose --since` has the evidence.',
    `max by (${where}, severity, id, subject) (1000 * ${select('nvmescope_finding_start_time_seconds', problems)}`
    + ` and ${select('nvmescope_finding', problems)} == 1)`, 'Since', 'dateTimeAsIso').span(24);

export const fleetHealth = (driveInfo, nodeLink) => {
  const worst = (title, description, metric, value, unit) =>
    table(title, `${NEEDS} ${description}`,
      `topk(10, max by (instance, device, serial, model) (${drive(metric)}`
      + ` * on (job, instance, device, path) group_left (serial, model) ${driveInfo}))`, value, unit)
      .overrideByName('instance', [nodeLink]).span(8);

  return [
    alarm('Drives that warn', `${NEEDS} Drives whose SMART log has a critical warning.`,
      sum('', `${drive('critical_warning')} > bool 0`)).span(8),
    alarm('Drives not read', `${NEEDS} Drives whose SMART log could not be read.`, sum('', `1 - ${drive('health_readable')}`)).span(8),
    alarm('Arrays without redundancy', 'Redundant arrays that may lose data if one more drive fails.',
      sum('', `(${tolerated} == bool 0) and on (job, instance, device) ${redundant}`)).span(8),
    worst('Hottest drives', 'The ten highest.', 'temperature_celsius', 'Temperature', 'celsius'),
    worst('Most worn drives', 'The ten that have used most of their rated endurance.', 'wear_ratio', 'Used', 'percentunit'),
    table('Arrays by failures that they survive', 'The ten redundant arrays that can lose the fewest drives.',
      `bottomk(10, max by (instance, device) (${tolerated} and on (job, instance, device) ${redundant}))`, 'Survives')
      .overrideByName('instance', [nodeLink]).span(8),
  ];
};

export const nodeHealth = () => [
  graph('Temperature', `${NEEDS} With the lowest of the drives' limits.`, 'celsius',
    { '{{device}}': drive('temperature_celsius'), limit: `min(${drive('warning_temperature_celsius')})` }).span(8),
  graph('Thermal throttling', `${NEEDS} The share of time, on drives that count it.`, 'percentunit',
    { '{{device}}': rate('nvmescope_drive_throttled_seconds_total') }).span(8),
  graph('Critical warning', `${NEEDS} The bits: 1 spare, 2 temperature, 4 reliability, 8 read-only, 16 backup.`, 'none',
    { '{{device}}': drive('critical_warning') }).span(8),
  graph('Endurance used', `${NEEDS} It can pass 100%.`, 'percentunit', { '{{device}}': drive('wear_ratio') }).span(8),
  graph('Spare left', `${NEEDS} A virtual drive may report none.`, 'percentunit', { '{{device}}': drive('spare_ratio') }).span(8),
  graph('Media errors', `${NEEDS} As the drive counts them.`, 'ops',
    { '{{device}}': rate('nvmescope_drive_media_errors_total') }).span(8),
];
