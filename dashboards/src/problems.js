// SPDX-License-Identifier: MIT
// Things that are wrong. Each is one query, shown both as a count and as a table that names them.
import { alarm, table } from './layout.js';
import { labelled, named, select } from './promql.js';

export const NEEDS_HEALTH = 'Needs --with health.';
export const DRIVE = { device: 'device' };
export const ARRAY = { array: 'device' };

const up = select('instance:nvmescope_up');
const gone = select('instance:nvmescope_gone');
const nodes = `(${up} or ${gone})`;
const works = (collector) => `${select('nvmescope_collector_up', `collector="${collector}"`)} == 1`;
const answers = select('nvmescope_build_info');

// `measured` has a series for each node on which such things would be seen. The count is 0 only if every node has one,
// and -1 if only some have. If none has, or the recording rules are not loaded, there is no data.
const problem = (title, description, { rows, measured, columns, ...options }) => {
  const names = table(title, `${description} An empty table means none only where the count is green.`, rows,
    { columns: ['instance', ...columns, 'region', 'rack'], ...options });
  const count = alarm(title, description, names,
    `count(${names.expression})`
    + ` or (clamp_min(-count(${nodes} unless on (job, instance) (${measured})), -1) and count(${measured}))`
    + ` or 0 * count(${nodes} and on (job, instance) (${measured}))`);

  return { count, names };
};

const SEVERE = 'severity=~"warning|critical"';
const started = select('nvmescope_finding_start_time_seconds', SEVERE);
const holds = `${select('nvmescope_finding', SEVERE)} == 1`;

// A link cannot leave a variable out, so a subject that is no drive or no array selects "All".
const subjectAs = (label, pattern, expression) =>
  `label_replace(${labelled(label, 'All', expression)}, "${label}", "$1", "subject", "(${pattern})")`;

const findingRows = (starts) => ({
  rows: subjectAs('device', 'nvme[0-9]+n[0-9]+|(?:s|v|xv)d[a-z]|loop[0-9]+',
    subjectAs('array', 'md[0-9]+', named('subject', `1000 * (${starts})`))),
  value: 'Since',
  unit: 'dateTimeAsIso',
  hidden: ['device', 'array'],
  link: { device: 'device', array: 'array' },
  ascending: 'severity',
});

const FINDING_COLUMNS = ['subject', 'severity', 'id', 'name'];
const EVIDENCE = 'On the node, `nvmescope diagnose --since` has the evidence. `name` is the pod or the unit of a cgroup.';

export const findings = () =>
  problem('Findings', `What the rules of diagnose raise now. ${EVIDENCE}`,
    { ...findingRows(`${started} and ${holds}`), measured: works('device'), columns: FINDING_COLUMNS });

export const earlierFindings = () => {
  const { rows, ...options } = findingRows(`last_over_time(${started}[$__range]) unless ${holds}`);

  return table('Earlier findings', `Those of the time range that are no longer raised. ${EVIDENCE}`, rows,
    { ...options, columns: ['instance', ...FINDING_COLUMNS], ascending: undefined });
};

export const exporters = () =>
  problem('Exporters down', 'Targets that do not answer, or that service discovery dropped in the last hour. Nothing is known of them.', {
    rows: `${labelled('state', 'down', `${up} == 0`)} or ${labelled('state', 'gone', gone)}`,
    measured: nodes,
    columns: ['state'],
  });

export const collectors = () =>
  problem('Collectors broken or off', 'Their figures are missing or incomplete. The node\'s /health says why one is broken. '
    + 'One that is off counts if recording.yml requires it, or if most nodes have it on.', {
    rows: `${labelled('state', 'broken', `${select('nvmescope_collector_up')} == 0`)}`
      + ` or ${labelled('state', 'off', select('instance:nvmescope_collector_off'))}`,
    measured: select('nvmescope_collector_enabled', 'collector="device"'),
    columns: ['collector', 'state'],
  });

export const stuckDrives = () =>
  problem('Stuck drives', 'Drives with a request that is stuck for over five seconds.', {
    rows: `${select('nvmescope_stuck_request_age_seconds')} > 5`,
    measured: works('in_flight'),
    columns: ['device', 'path'],
    value: 'Age',
    unit: 's',
    link: DRIVE,
  });

export const degradedArrays = () =>
  problem('Degraded arrays', 'Arrays that lack a member, or are inactive or broken.', {
    rows: `${select('nvmescope_array_condition')} and on (job, instance, device)`
      + ` (${select('nvmescope_array_missing_slots')} > 0 or ${select('nvmescope_array_running')} == 0)`,
    measured: works('array_state'),
    columns: ['device', 'condition'],
    link: ARRAY,
  });

export const ofRedundantArrays = (expression) =>
  `${expression} and on (job, instance, device) ${select('nvmescope_array_info', 'level=~"raid(1|4|5|6|10)"')}`;

export const exposedArrays = () =>
  problem('Arrays without redundancy', 'Redundant arrays that may lose data if one more drive fails.', {
    rows: ofRedundantArrays(`${select('nvmescope_array_tolerated_failures')} == 0`),
    measured: works('array_state'),
    columns: ['device'],
    link: ARRAY,
  });

export const missedObjectives = () =>
  problem('Objectives missed', 'Reads or writes of a node\'s class of device that used more than their error budget in the last hour.', {
    rows: `${select('class:nvmescope_burn:1h')} > 1`,
    measured: `${select('class:nvmescope_burn:1m')} and on (job, instance) ${answers}`,
    columns: ['device_class', 'stage', 'op'],
    value: 'Burn rate',
    link: { stage: 'stage' },
  });

// After a label changes, a drive can have two info series for a while, which would fail the join.
export const withSerial = (expression) =>
  `(${expression}) * on (job, instance, device, path) group_left (serial, model)`
  + ` topk by (job, instance, device, path) (1, ${select('nvmescope_device_info')})`;

export const warningDrives = () =>
  problem('Drives that warn', `${NEEDS_HEALTH} Drives whose SMART log has a critical warning.`, {
    rows: withSerial(`${select('nvmescope_drive_critical_warning')} > 0`),
    measured: `${works('health')} unless on (job, instance) ${select('nvmescope_drive_health_readable')} == 0`,
    columns: ['device', 'serial'],
    value: 'Bits',
    unit: 'none',
    link: DRIVE,
  });

export const unreadDrives = () =>
  problem('Drives not read', `${NEEDS_HEALTH} Drives whose SMART log could not be read.`, {
    rows: withSerial(`${select('nvmescope_drive_health_readable')} == 0`),
    measured: works('health'),
    columns: ['device', 'serial'],
    link: DRIVE,
  });

export const unfilteredInterfaces = () =>
  problem('Unfiltered interfaces', 'Saved for boot, or a way to a protected port, and without the filter.', {
    rows: select('nvmescope_filter_unfiltered_info'),
    measured: works('filter'),
    columns: ['device', 'reason'],
    opens: 'fabric',
  });

export const driftedFilters = () =>
  problem('Drifted nodes', 'A reboot would change their policy or mode.', {
    rows: `${select('nvmescope_filter_info')} and on (job, instance) ${select('nvmescope_filter_drifted')} == 1`,
    measured: select('nvmescope_filter_drifted'),
    columns: ['mode', 'saved_mode', 'policy_hash', 'saved_policy_hash'],
    opens: 'fabric',
  });

export const observingFilters = () =>
  problem('Observing nodes', 'Their filter only counts, so their ports are open.', {
    rows: `${select('nvmescope_filter_attached')} == 1 and ${select('nvmescope_filter_enforcing')} == 0`,
    measured: works('filter'),
    columns: [],
    opens: 'fabric',
  });

export const failedPaths = () =>
  problem('Paths down', 'Multipath paths whose controller is not live, or that ANA has made inaccessible.', {
    rows: `${select('nvmescope_controller_live', 'path!=""')} == 0`
      + ` or ${select('nvmescope_controller_live', 'ana_state=~"inaccessible|persistent-loss|change"')}`,
    measured: answers,
    columns: ['device', 'path', 'state', 'ana_state'],
    link: DRIVE,
  });
