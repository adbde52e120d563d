// SPDX-License-Identifier: MIT
// Links between the dashboards. Each keeps the data source and the time range.

const kept = (...names) => names.map((name) => `\${${name}:queryparam}`);
const address = (name, parameters) => `/d/nvmescope-${name}?${[...kept('datasource', 'job'), ...parameters].join('&')}`;
const links = (title, url) => [{ id: 'links', value: [{ title, url: `${url}&\${__url_time_range}` }] }];

// `columns` maps each of the node dashboard's variables to the table's column that has its value.
export const fromRow = (columns, name = 'node') =>
  links(`Open the ${name} dashboard`, address(name, Object.entries({ instance: 'instance', ...columns })
    .map(([variable, column]) => `var-${variable}=\${__data.fields.${column}:percentencode}`)));

const fromLabel = (label) => `var-${label}=\${__field.labels.${label}:percentencode}`;

export const lineToNode = links('Open the node dashboard', address('node', [fromLabel('instance')]));

export const toPanel = (name, id) =>
  links('Show which', `/d/nvmescope-${name}?viewPanel=${id}&\${__all_variables}`);

// What the header's links carry from one dashboard to another. A dashboard for one node must not be given
// "All" nodes, and the fleet must not be narrowed to one. Grafana adds the time range.
const TITLES = { fleet: 'Fleet', node: 'Node', queues: 'Queues', fabric: 'Fabric and filter' };
const isForOneNode = (name) => name === 'node' || name === 'queues';

const carried = (from, to) => {
  if (isForOneNode(from) && isForOneNode(to)) return ['instance', 'device'];
  if (to === 'fabric') return ['instance'];
  return [];
};

export const headerLinks = (from) =>
  Object.entries(TITLES).filter(([to]) => to !== from).map(([to, title]) => ({
    title,
    type: 'link',
    url: address(to, kept('region', 'rack', ...carried(from, to))),
    icon: 'dashboard',
    tooltip: '',
    tags: [],
    asDropdown: false,
    targetBlank: false,
    includeVars: false,
    keepTime: true,
  }));
