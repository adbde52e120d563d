// SPDX-License-Identifier: MIT
// PromQL that gives the same answer from classic and from native histograms.

export const LATENCY = 'nvmescope_io_latency_seconds';
export const FOREGROUND = 'class!="background"';
export const READ_WRITE = 'op=~"read|write"';

export const select = (metric, ...matchers) =>
  `${metric}{${['job=~"$job"', 'instance=~"$instance"', ...matchers].join(', ')}}`;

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

export const distribution = (histogram) => `${sum('', histogram.native)} or on () ${sumBuckets('', histogram)}`;
