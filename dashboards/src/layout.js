// SPDX-License-Identifier: MIT
// The panels and variables that the dashboards are made of.
import * as common from '@grafana/grafana-foundation-sdk/common';
import * as model from '@grafana/grafana-foundation-sdk/dashboard';
import * as heatmaps from '@grafana/grafana-foundation-sdk/heatmap';
import * as prometheus from '@grafana/grafana-foundation-sdk/prometheus';
import * as stats from '@grafana/grafana-foundation-sdk/stat';
import * as tables from '@grafana/grafana-foundation-sdk/table';
import * as timeseries from '@grafana/grafana-foundation-sdk/timeseries';

const datasource = { type: 'prometheus', uid: '${datasource}' };

const query = (expression, index = 0) =>
  new prometheus.DataqueryBuilder().datasource(datasource).refId('ABCDEF'[index]).expr(expression);

const panel = (kind, title, description, unit) =>
  new kind.PanelBuilder().title(title).description(description).unit(unit).datasource(datasource).height(8).span(12);

// `lines` maps each legend to its query. `exemplarsOf` is the legend of one that also shows its exemplars.
export const graph = (title, description, unit, lines, { exemplarsOf } = {}) =>
  panel(timeseries, title, description, unit)
    .min(0)
    .legend(new common.VizLegendOptionsBuilder().showLegend(true).displayMode('list').placement('bottom'))
    .tooltip(new common.VizTooltipOptionsBuilder().mode('multi').sort('desc'))
    .targets(Object.entries(lines).map(([legend, expression], i) => {
      const line = query(expression, i).range().legendFormat(legend);
      return legend === exemplarsOf ? line.exemplar(true) : line;
    }));

export const figure = (title, description, unit, expression) =>
  panel(stats, title, description, unit)
    .height(4)
    .span(4)
    .graphMode('none')
    .colorMode('none')
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(['lastNotNull']))
    .withTarget(query(expression).instant());

// A count of things that are wrong.
export const alarm = (title, description, expression) =>
  figure(title, description, 'short', expression)
    .colorMode('background')
    .thresholds(
      new model.ThresholdsConfigBuilder().mode('absolute').steps([
        { value: null, color: 'green' },
        { value: 1, color: 'red' },
      ]),
    );

// With no `value`, the table shows only the labels.
export const table = (title, description, expression, value, unit = 'short') =>
  panel(tables, title, description, 'none')
    .withTarget(query(expression).instant().format('table'))
    .withTransformation({
      id: 'organize',
      options: {
        excludeByName: { Time: true, __name__: true, job: true, Value: !value },
        renameByName: value ? { Value: value } : {},
      },
    })
    .overrideByName(value ?? 'Value', [{ id: 'unit', value: unit }])
    .sortBy(value ? [new common.TableSortByFieldStateBuilder().displayName(value).desc(true)] : []);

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

export const variable = (name, selector, { several = true, all = true, first } = {}) => {
  const builder = new model.QueryVariableBuilder(name)
    .label(name[0].toUpperCase() + name.slice(1))
    .datasource(datasource)
    .query(`label_values(${selector}, ${name})`)
    .refresh(model.VariableRefresh.OnTimeRangeChanged)
    .sort(model.VariableSort.NaturalAsc)
    .multi(several)
    .includeAll(all)
    .allValue('.+');
  return first ? builder.current({ text: first, value: first }) : builder;
};

// `rows` maps each heading to its panels.
export const dashboard = ({ name, title, description, allNodes, variables = [], rows }) => {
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
    .link(new model.DashboardLinkBuilder('nvmescope').type('dashboards').tags(['nvmescope']).keepTime(true))
    .variables([
      new model.DatasourceVariableBuilder('datasource').label('Data source').type('prometheus'),
      variable('job', 'nvmescope_build_info'),
      variable('instance', 'nvmescope_build_info{job=~"$job"}', { all: allNodes }),
      ...variables,
    ]);
  let id = 0;

  for (const [heading, panels] of Object.entries(rows)) {
    builder.withRow(new model.RowBuilder(heading).id(++id));
    panels.forEach((each) => builder.withPanel(each.id(++id)));
  }
  return builder.build();
};
