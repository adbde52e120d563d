// SPDX-License-Identifier: MIT
// The panels and variables that the dashboards are made of.
import * as common from '@grafana/grafana-foundation-sdk/common';
import * as model from '@grafana/grafana-foundation-sdk/dashboard';
import * as heatmaps from '@grafana/grafana-foundation-sdk/heatmap';
import * as prometheus from '@grafana/grafana-foundation-sdk/prometheus';
import * as stats from '@grafana/grafana-foundation-sdk/stat';
import * as tables from '@grafana/grafana-foundation-sdk/table';
import * as timeseries from '@grafana/grafana-foundation-sdk/timeseries';
import { events } from './annotations.js';
import { fromRow, headerLinks, lineToNode, toPanel } from './links.js';

const datasource = { type: 'prometheus', uid: '${datasource}' };

const query = (expression, index = 0) =>
  new prometheus.DataqueryBuilder().datasource(datasource).refId('ABCDEF'[index]).expr(expression);

const panel = (kind, title, description, unit) =>
  new kind.PanelBuilder().title(title).description(description).unit(unit).datasource(datasource).height(8).span(12);

// `lines` maps each legend to its query. `exemplarsOf` is the legend of one that also shows its exemplars.
// A line whose legend names its node leads to it.
export const graph = (title, description, unit, lines, { exemplarsOf } = {}) => {
  const builder = panel(timeseries, title, description, unit)
    .min(0)
    .legend(new common.VizLegendOptionsBuilder().showLegend(true).displayMode('list').placement('bottom'))
    .tooltip(new common.VizTooltipOptionsBuilder().mode('multi').sort('desc'))
    .targets(Object.entries(lines).map(([legend, expression], i) => {
      const line = query(expression, i).range().legendFormat(legend);
      return legend === exemplarsOf ? line.exemplar(true) : line;
    }));

  return Object.keys(lines).every((legend) => legend.includes('{{instance}}')) ? builder.overrideByFieldType('number', lineToNode) : builder;
};

export const figure = (title, description, unit, expression) =>
  panel(stats, title, description, unit)
    .height(4)
    .span(4)
    .graphMode('none')
    .colorMode('none')
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(['lastNotNull']))
    .withTarget(query(expression).instant());

const GREY = '#808080';

// A count of things that are wrong, which leads to the table `names`. Without data, it has the base colour.
export const alarm = (title, description, names, expression) =>
  Object.assign(figure(title, description, 'short', expression), { names })
    .colorMode('background')
    .noValue('Not measured')
    .mappings([{ type: 'value', options: { '-1': { text: '0 where measured', color: GREY, index: 0 } } }])
    .thresholds(
      new model.ThresholdsConfigBuilder().mode('absolute').steps([
        { value: null, color: GREY },
        { value: 0, color: 'green' },
        { value: 1, color: 'red' },
      ]),
    );

// A link can read only a column that is hidden this way, not one that a transformation has dropped.
// The first property is that of older releases.
const HIDDEN = [{ id: 'custom.hidden', value: true }, { id: 'custom.hideFrom.viz', value: true }];

// `columns` are labels, and `value` heads the figures, which are otherwise left out. It is sorted by those, unless by
// the column `ascending`. A row leads to the dashboard `opens`, with its node and the variables of `link`.
export const table = (title, description, rows, { columns, hidden = [], value, unit = 'short', top, ascending, link = {}, opens }) => {
  const grouped = `max by (${[...columns, ...hidden].join(', ')}) (${rows})`;
  const expression = top ? `topk(${top}, ${grouped})` : grouped;
  const sortedBy = ascending ?? value;
  const builder = panel(tables, title, description, 'none')
    .withTarget(query(expression).instant().format('table'))
    .withTransformation({
      id: 'organize',
      options: {
        excludeByName: { Time: true, Value: !value },
        indexByName: Object.fromEntries([...columns, 'Value', ...hidden].map((name, index) => [name, index])),
        renameByName: value ? { Value: value } : {},
      },
    })
    .sortBy(sortedBy ? [new common.TableSortByFieldStateBuilder().displayName(sortedBy).desc(!ascending)] : []);

  if (value) builder.overrideByName(value, [{ id: 'unit', value: unit }]);
  hidden.forEach((name) => builder.overrideByName(name, HIDDEN));
  if (columns.includes('instance'))
    columns.filter((name) => ['instance', 'subject', 'device'].includes(name))
      .forEach((name) => builder.overrideByName(name, fromRow(link, opens)));
  return Object.assign(builder, { expression });
};

const cells = (title, description, rowUnit) =>
  panel(heatmaps, title, description, 'iops')
    .calculate(false)
    .maxDataPoints(120)
    .color(new heatmaps.HeatmapColorOptionsBuilder().mode('scheme').scheme('Oranges').fill('dark-orange').exponent(0.5).steps(64))
    .yAxis(new heatmaps.YAxisConfigBuilder().unit(rowUnit));

export const latencyMap = (title, description, expression) =>
  cells(title, description, 's').withTarget(query(expression).range().format('heatmap').legendFormat('{{le}}'));

// One row per series.
export const rowMap = (title, description, legend, expression) =>
  cells(title, description, 'none').withTarget(query(expression).range().legendFormat(legend));

const ALL = { text: 'All', value: '$__all' };

// "All" of an `optional` label also matches the series that lack it.
export const variable = (name, selector, { several = true, all = true, first, optional = false } = {}) => {
  const builder = new model.QueryVariableBuilder(name)
    .label(name[0].toUpperCase() + name.slice(1))
    .datasource(datasource)
    .query(`label_values(${selector}, ${name})`)
    .refresh(model.VariableRefresh.OnTimeRangeChanged)
    .sort(model.VariableSort.NaturalAsc)
    .multi(several)
    .includeAll(all)
    .allValue(optional ? '.*' : '.+');
  if (first) return builder.current({ text: first, value: first });
  return all ? builder.current(ALL) : builder;
};

export const choice = (name, label, chosen, others) =>
  new model.CustomVariableBuilder(name)
    .label(label)
    .values([...chosen, ...others].join(','))
    .options([...chosen, ...others].map((value) => ({ text: value, value, selected: chosen.includes(value) })))
    .current({ text: chosen, value: chosen })
    .multi(true);

// Not by the SDK's builder, which puts annotations and links in a menu that some releases do not draw.
const annotation = ({ name, color, title, expression }) => ({
  name,
  datasource,
  enable: true,
  hide: false,
  iconColor: color,
  expr: expression,
  step: '30s',
  titleFormat: title,
  textFormat: '{{instance}}',
  useValueForTime: false,
});

// `rows` maps each heading to its panels.
export const dashboard = ({ name, title, description, allNodes, variables = [], rows }) => {
  const nodes = (...labels) => `nvmescope_build_info{${labels.map((label) => `${label}=~"$${label}"`).join(', ')}}`;
  const builder = new model.DashboardBuilder(`nvmescope / ${title}`)
    .uid(`nvmescope-${name}`)
    .id(null)
    .description(description)
    .tags(['nvmescope'])
    .readonly()
    .refresh('1m')
    .time({ from: 'now-1h', to: 'now' })
    .timezone('browser')
    .tooltip(model.DashboardCursorSync.Crosshair)
    .variables([
      new model.DatasourceVariableBuilder('datasource').label('Data source').type('prometheus'),
      variable('job', 'nvmescope_build_info'),
      variable('region', nodes('job'), { optional: true }),
      variable('rack', nodes('job', 'region'), { optional: true }),
      variable('instance', nodes('job', 'region', 'rack'), { all: allNodes }),
      ...variables,
    ]);
  const panels = Object.values(rows).flat();
  const idOf = (each) => panels.indexOf(each) + 1;

  Object.entries(rows).forEach(([heading, inRow], row) => {
    builder.withRow(new model.RowBuilder(heading).id(panels.length + row + 1));
    for (const each of inRow) {
      if (each.names) each.overrideByFieldType('number', toPanel(name, idOf(each.names)));
      builder.withPanel(each.id(idOf(each)));
    }
  });
  return { ...builder.build(), links: headerLinks(name), annotations: { list: events(allNodes).map(annotation) } };
};
