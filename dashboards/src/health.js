// SPDX-License-Identifier: MIT
// The panels of the drives' health, for the fleet and for a node.
import { graph, table } from './layout.js';
import { ARRAY, DRIVE, NEEDS_HEALTH as NEEDS, ofRedundantArrays, withSerial } from './problems.js';
import { rate, select } from './promql.js';

const drive = (metric) => select(`nvmescope_drive_${metric}`);

const worst = (title, description, metric, value, unit) =>
  table(title, `${NEEDS} ${description}`, withSerial(drive(metric)),
    { columns: ['instance', 'device', 'serial', 'model'], value, unit, top: 10, link: DRIVE }).span(8);

export const fleetHealth = () => [
  worst('Hottest drives', 'The ten highest.', 'temperature_celsius', 'Temperature', 'celsius'),
  worst('Most worn drives', 'The ten that have used most of their rated endurance.', 'wear_ratio', 'Used', 'percentunit'),
  table('Arrays by failures that they survive', 'The ten redundant arrays that can lose the fewest drives.',
    `bottomk(10, ${ofRedundantArrays(select('nvmescope_array_tolerated_failures'))})`,
    { columns: ['instance', 'device'], value: 'Survives', ascending: 'Survives', link: ARRAY }).span(8),
];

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
