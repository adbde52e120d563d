// SPDX-License-Identifier: MIT
// PromQL that gives the same answer from classic and from native histograms.

export const LATENCY = 'nvmescope_io_latency_seconds';
export const FOREGROUND = 'class!="background"';
export const READ_WRITE = 'op=~"read|write"';

export const select = (metric, ...matchers) =>
  `${metric}{${['job=~"$job"', 'instance=~"$instance"', 'region=~"$region"', 'rack=~"$rack"', ...matchers].join(', ')}}`;

export const labelled = (label, value, expression) => `label_replace(${expression}, "${label}", "${value}", "instance", ".*")`;

export const copied = (label, from, expression) => `label_replace(${expression}, "${label}", "$1", "${from}", "(.*)")`;

// Adds the label `name`, a pod's or a unit's, to the series whose `label` is the path of a cgroup that has one.
export const named = (label, expression, otherwise = expression) =>
  `(${expression}) * on (job, instance, ${label}) group_left (name) topk by (job, instance, ${label})`
  + ` (1, ${copied(label, 'cgroup', select('nvmescope_cgroup_info', 'name!=""'))}) or ignoring (name) (${otherwise})`;

export const rate = (metric, ...matchers) => `rate(${select(metric, ...matchers)}[$__rate_interval])`;

export const sum = (by, expression) => (by ? `sum by (${by}) (${expression})` : `sum(${expression})`);

// A histogram's rate in both forms.
export const live = (metric, ...matchers) => ({
  native: rate(metric, ...matchers),
  buckets: rate(`${metric}_bucket`, ...matchers),
  count: rate(`${metric}_count`, ...matchers),
  sum: rate(`${metric}_sum`, ...matchers),
});

const sumBuckets = (by, histogram) => sum(by ? `${by}, le` : 'le', histogram.buckets);

export const count = (by, histogram) => sum(by, `histogram_count(${histogram.native}) or ${histogram.count}`);

export const total = (by, histogram) => sum(by, `histogram_sum(${histogram.native}) or ${histogram.sum}`);

// An idle device has no quantile: `> 0` drops its NaN.
export const quantile = (q, by, histogram) =>
  `(histogram_quantile(${q}, ${sum(by, histogram.native)}) or histogram_quantile(${q}, ${sumBuckets(by, histogram)})) > 0`;

// An idle device's native histogram has no buckets, and some releases of Grafana hang on such a heat map.
export const distribution = (histogram) => {
  const native = sum('', histogram.native);

  return `(${native} and histogram_count(${native}) > 0) or on () ${sumBuckets('', histogram)}`;
};
